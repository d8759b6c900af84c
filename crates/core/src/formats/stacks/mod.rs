//! The Python stacks that `py-spy dump` and the module `faulthandler` print.
//!
//! A file that holds nothing else goes in, and the main thread of each process comes out. A log
//! with a stack among its lines stays a log.

mod frame;
mod line;
mod reader;
mod stored;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub(crate) use self::frame::Frame;
use self::line::StackLine;
use self::reader::Reader;
pub(crate) use self::stored::StoredFrame;
use self::stored::StoredStacks;
use super::{Confidence, Detection, Format, Head, Source};
use crate::common::pattern::pattern;
use crate::source::{Problem, Problems, head_lines, is_named_log};

/// A file with more processes than this is refused.
const MAX_PROCESSES: usize = 20_000;
/// The innermost frames that are kept of a stack.
const MAX_FRAMES: usize = 200;
/// A file that is not named like a log may have one foreign line, such as a date, in this many.
const LINES_PER_FOREIGN_LINE: usize = 5;

/// The processes of one file, in its order. Of a process that was dumped several times, only the
/// last dump is here.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Stacks {
    pub processes: Vec<Stack>,
}

/// The main thread of one process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stack {
    /// Neither tool states the rank, but a heading above the stack may.
    pub rank: Option<u32>,
    /// Only py-spy states it.
    pub pid: Option<u32>,
    /// The process that started this one. That of a data loader's worker is a rank.
    pub parent: Option<u32>,
    /// The line at which the thread begins.
    pub line: u64,
    /// The innermost comes first, and there is at least one.
    pub frames: Vec<Frame>,
}

pub(crate) struct StacksFormat;

impl Format for StacksFormat {
    const NAME: &'static str = "stacks";

    type Plan = ();
    type Content = Stacks;
    type Stored = StoredStacks;

    fn detect(head: &Head) -> Option<Detection<()>> {
        holds_only_stacks(head).then(|| Confidence::Content.with(()))
    }

    fn assume(_: &Head) -> Result<(), Problem> {
        Ok(())
    }

    fn read(_: &(), source: &mut Source) -> Result<Stacks, Problem> {
        let mut reader = Reader::default();
        source.for_each_line(|line, _| reader.read_line(line));
        reader.finish()
    }

    fn store(open: Stacks) -> StoredStacks {
        StoredStacks::new(open)
    }

    fn restore(stored: StoredStacks, _: &mut Problems) -> Option<Stacks> {
        stored.restore()
    }
}

fn holds_only_stacks(head: &Head) -> bool {
    if !head.lines.iter().any(|line| begins_thread(line)) {
        return false;
    }
    let is_named_stacks = pattern!("stack|spy|faulthandler").is_match(head.name.as_bytes());
    let may_be_log = is_named_log(head.name) && !is_named_stacks;
    // The error of a long log may come after any number of stacks.
    if may_be_log && !head.is_whole {
        return false;
    }
    let mut lines = 0;
    let mut foreign_lines = 0;
    let mut has_frame = false;
    for raw in head.bytes.split_inclusive(|byte| *byte == b'\n') {
        // This takes terminal codes out, and leaves out a line that the head cuts.
        for (_, line) in head_lines(raw, head.is_whole) {
            lines += 1;
            match StackLine::of(&line) {
                StackLine::Other if may_be_log || is_of_log(&line) => return false,
                StackLine::Other => foreign_lines += 1,
                StackLine::Indented => has_frame = has_frame || Frame::parse(&line).is_some(),
                _ => {}
            }
        }
    }
    has_frame && foreign_lines * LINES_PER_FOREIGN_LINE <= lines
}

/// This runs on the head of every text file, so a cheap test comes before the pattern.
fn begins_thread(line: &[u8]) -> bool {
    let openings: [&[u8]; 3] = [b"Thread ", b"Current thread ", b"Stack ("];
    openings.iter().any(|opening| line.starts_with(opening))
        && matches!(StackLine::of(line), StackLine::Thread { .. })
}

/// Whether a line tells of training or of a failure, which only the reader of logs understands.
fn is_of_log(line: &[u8]) -> bool {
    pattern!(r"(?i)error|exception|traceback|loss|step|epoch|iter").is_match(line)
}
