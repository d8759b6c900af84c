//! Tells the kinds of line in a file of stacks apart.

use crate::common::pattern::{parsed, pattern};

/// What a line is, by its own text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StackLine {
    /// py-spy begins a process with its id.
    Process(u32),
    /// py-spy names the parent of a process that it found through `--subprocesses`.
    Parent(u32),
    /// A thread begins. Only py-spy says which one is the main thread.
    Thread {
        is_named_main: bool,
    },
    /// A frame, a variable or a remark below a thread.
    Indented,
    /// A heading such as `== rank 3 ==`, from the script that collected the stacks.
    Heading {
        rank: Option<u32>,
    },
    /// A line of either tool that says nothing of use.
    Remark,
    Other,
}

impl StackLine {
    pub(super) fn of(line: &[u8]) -> Self {
        if line.starts_with(b"  ") || line.starts_with(b"\t") {
            return Self::Indented;
        }
        let line = line.trim_ascii_end();
        let thread = pattern!(concat!(
            r"^(?:(?:Current t|T)hread 0x[0-9a-f]+(?: \[.*\])?|Stack) \(most recent call first\):$",
            r#"|^Thread (?:\d+|0x[0-9A-Fa-f]+)(?: \([a-z+]+\))?(?:: ".*")?$"#,
        ));
        if thread.is_match(line) {
            let is_named_main = line.ends_with(b"\"MainThread\"");
            return Self::Thread { is_named_main };
        }
        if let Some(found) = pattern!(r"^(Parent )?Process (\d+): ").captures(line) {
            return match (parsed(&found[2]), found.get(1)) {
                (Some(pid), None) => Self::Process(pid),
                (Some(pid), Some(_)) => Self::Parent(pid),
                (None, _) => Self::Other,
            };
        }
        if pattern!(r"^(?:Python v\d.*|Timeout \([\d:.]+\)!|\.\.\.|-*)$").is_match(line) {
            return Self::Remark;
        }
        if pattern!(r"(?i)^(?:==|--|#|\$ |\W*rank\W?\d+\W*$)").is_match(line) {
            let stated = pattern!(r"(?i)(?:^|[^a-z_])rank[ =:_-]?(\d+)").captures(line);
            let rank = stated.and_then(|found| parsed(&found[1]));
            return Self::Heading { rank };
        }
        Self::Other
    }
}
