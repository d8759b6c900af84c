//! The arguments and versions that a job prints as it starts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::common::pattern::pattern;
use crate::source::{for_report, lossy};

/// Bytes of a log in which they are looked for.
pub(super) const START_OF_LOG: u64 = 1 << 20;
const MOST: usize = 2000;

/// The first value of each name.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Arguments(Vec<(String, String, u64)>);

impl Arguments {
    pub(super) fn read(&mut self, line: &[u8], number: u64) {
        let assignment = pattern!(concat!(
            r#"(?:^|[\s(,{])(?:--(?P<flag>[A-Za-z][\w.-]*)[ =]|['"]?(?P<name>[A-Za-z][\w.]*(?: [Vv]ersion| size)?)['"]?(?: \.{3,} | ?[:=] ?)|(?P<product>[A-Za-z]\w* [Vv]ersion) )"#,
            r#"\s*(?P<value>'[^']*'|"[^"]*"|\[[^\]]*\]|[^\s,)}:=-][^\s,)}]*|-\d[^\s,)}]*)"#,
        ));
        for found in assignment.captures_iter(line) {
            let Some(name) = ["flag", "name", "product"]
                .iter()
                .find_map(|group| found.name(group))
            else {
                continue;
            };
            if self.0.len() >= MOST {
                return;
            }
            let (name, value) = (lossy(name.as_bytes()), lossy(&found["value"]));
            // Redaction needs the name to know a secret.
            let safe = for_report(
                format!("{name}={}", value.trim_matches(['"', '\''])).as_bytes(),
                name.len() + 80,
            );
            self.add(
                &name,
                safe.split_once('=').map_or("", |(_, value)| value),
                number,
            );
        }
    }

    fn add(&mut self, name: &str, value: &str, line: u64) {
        if self.0.len() < MOST && !self.0.iter().any(|known| known.0 == name) {
            self.0.push((name.into(), value.into(), line));
        }
    }

    pub(super) fn append(&mut self, later: Self, lines_before: u64) {
        later
            .0
            .iter()
            .for_each(|(name, value, line)| self.add(name, value, line + lines_before));
    }

    /// Each value with its line.
    pub(crate) fn by_name(&self) -> BTreeMap<&str, (&str, u64)> {
        self.0
            .iter()
            .map(|(name, value, line)| (name.as_str(), (value.as_str(), *line)))
            .collect()
    }
}
