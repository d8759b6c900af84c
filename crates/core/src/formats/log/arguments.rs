//! The arguments and versions that a job prints as it starts.

use std::collections::BTreeMap;

use joblens_report::share::Secrets;
use serde::{Deserialize, Serialize};

use crate::common::pattern::pattern;
use crate::source::{Problem, Problems, for_report, lossy};

/// Arguments are looked for in lines that begin before this offset.
pub(super) const MAX_ARGUMENT_OFFSET: u64 = 1 << 20;

/// Arguments past this many are left out.
const MAX_ARGUMENTS: usize = 2000;

/// A value is shortened to about this many characters.
const MAX_VALUE_LENGTH: usize = 80;

/// The same for a name.
const MAX_NAME_LENGTH: usize = 200;

/// One value for each name, in order of appearance.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Arguments {
    pub(super) list: Vec<Argument>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Argument {
    pub name: String,
    pub value: String,
    pub line: u64,
}

impl Arguments {
    /// Adds each assignment in the text of a line.
    pub(super) fn read(&mut self, text: &[u8], line: u64) {
        let assignment = pattern!(concat!(
            r"(?:^|[\s(,{])(?:",
            // `--lr 0.1`
            r"--(?P<flag>[A-Za-z][\w.-]*)[ =]",
            // `lr=0.1`, `'lr': 0.1` and `lr ...... 0.1`
            r#"|['"]?(?P<name>[A-Za-z][\w.]*(?: [Vv]ersion| size)?)['"]?(?: \.{3,} | ?[:=] ?)"#,
            // `NCCL version 2.18`
            r"|(?P<product>[A-Za-z]\w* [Vv]ersion) )",
            r#"\s*(?P<value>'[^']*'|"[^"]*"|\[[^\]]*\]|\([^()=]*\)"#,
            r"|[^\s,()}:=-][^\s,()}]*|-\d[^\s,()}]*)",
        ));
        // PyTorch prints a model as `(qkv): Linear(in_features=512)`, which sets nothing.
        // Neither does the source code that some scripts print.
        let is_code =
            pattern!(r"^\s*\([\w.-]+\): |^\s+(?:#|self\.|(?:return|assert|if|for|with) )|^\s*def ");
        if is_code.is_match(text) {
            return;
        }
        for found in assignment.captures_iter(text) {
            if self.list.len() >= MAX_ARGUMENTS {
                return;
            }
            if is_expression(&text[found.get_match().start()..]) {
                continue;
            }
            let groups = ["flag", "name", "product"];
            if let Some(name) = groups.iter().find_map(|group| found.name(group)) {
                let name = lossy(name.as_bytes());
                let value = value_for_report(&name, &lossy(&found["value"]));
                self.add(&name, &value, line);
            }
        }
    }

    /// Adds a setting that a file states by name. A later value replaces an earlier one.
    pub(in crate::formats) fn set(&mut self, name: &str, value: &str, line: u64) {
        let value = value_for_report(name, value);
        let name = for_report(name.as_bytes(), MAX_NAME_LENGTH);
        self.list.retain(|known| known.name != name);
        self.add(&name, &value, line);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub(in crate::formats) fn note_limit(&self, problems: &mut Problems) {
        if self.list.len() >= MAX_ARGUMENTS {
            problems.of_file(Problem::over_limit(
                "it reaches the limit of 2,000 settings; later ones are not compared",
            ));
        }
    }

    fn add(&mut self, name: &str, value: &str, line: u64) {
        if self.list.len() < MAX_ARGUMENTS && self.list.iter().all(|known| known.name != name) {
            self.list.push(Argument {
                name: name.into(),
                value: value.into(),
                line,
            });
        }
    }

    /// Takes the arguments of the range that follows.
    pub(super) fn append(&mut self, later: &Self, lines_before: u64) {
        for Argument { name, value, line } in &later.list {
            self.add(name, value, line + lines_before);
        }
    }

    /// The value and the line of each argument.
    pub(crate) fn by_name(&self) -> BTreeMap<&str, (&str, u64)> {
        self.list
            .iter()
            .map(|Argument { name, value, line }| (name.as_str(), (value.as_str(), *line)))
            .collect()
    }
}

/// Whether the assignment that a text begins with has a call, a type or a formula for its value.
fn is_expression(text: &[u8]) -> bool {
    let expression = pattern!(concat!(
        r"^[\s(,{]?[\w.]+ ?(?:: (?:int|float|str|bool)\b",
        r"|= (?:[a-zA-Z_][\w.]*(?:[(\[]| [-+*/@] | if )|(?:self|args|torch)\.))",
    ));
    expression.is_match(text)
}

/// The value without its quotes, shortened and redacted. Redaction knows a secret by its name.
fn value_for_report(name: &str, value: &str) -> String {
    let assignment = format!("{name}=“{}”", value.trim_matches(['"', '\'']));
    let safe = Secrets::default().redacted_line(&assignment);
    let value = safe.split_once("=“").map_or("", |(_, value)| value);
    for_report(value.trim_end_matches('”').as_bytes(), MAX_VALUE_LENGTH)
}
