//! The traceback above an error, and what its frames say of the error.

use super::events::is_exit;
use super::stated;
use crate::common::pattern::pattern;
use crate::formats::log::{Event, EventKind, MAX_TRACEBACK_EVENTS};
use crate::formats::stacks::Frame;

#[derive(Debug)]
pub(crate) struct Traceback {
    /// The line at which it begins.
    pub line: u64,
    /// The innermost comes first.
    pub frames: Vec<Frame>,
    /// The text of the innermost frame that is in the job's own code.
    pub own_line: Option<String>,
    /// The time of its first line, or of the logger's line that announces it.
    pub time: Option<f64>,
}

impl Traceback {
    /// `events` are those of the error's log, in order.
    pub(super) fn above(error: &Event, events: &[&Event]) -> Option<Self> {
        if is_exit(error) {
            return None;
        }
        let position = events.partition_point(|event| event.offset < error.offset);
        let above = events[..position].iter().rev().take(MAX_TRACEBACK_EVENTS);
        // Tracebacks of several ranks interleave, so only the same rank's lines count.
        let mut own = above.filter(|event| is_of_same_rank(event, error));
        let mut frames = Vec::new();
        let heading = loop {
            match own.next() {
                Some(event) if event.pattern().means == EventKind::Frame => frames.push(*event),
                Some(event) if event.pattern().means == EventKind::Traceback => break Some(*event),
                Some(event) if event.pattern().kind.is_none() => {}
                _ => break None,
            }
        };
        let first = heading.or(frames.last().copied())?;
        let announcement = own.next().filter(|event| {
            event.pattern().means == EventKind::Complaint && event.line + 1 == first.line
        });
        let parse = |event: &&Event| Frame::parse(event.text.as_bytes());
        let is_own = |event: &&&Event| parse(event).is_none_or(|frame| frame.is_own_code());
        let mut traceback = Self {
            line: first.line,
            own_line: frames.iter().find(is_own).map(|event| event.text.clone()),
            frames: frames.iter().filter_map(parse).collect(),
            time: stated(first.time),
        };
        // A crash may follow an old warning with no line between them.
        if traceback.time.is_none() && !traceback.is_from_top() {
            traceback.time = announcement.and_then(|event| stated(event.time));
        }
        Some(traceback)
    }

    /// Whether it begins at the top of the program, as that of an uncaught exception does.
    pub(crate) fn is_from_top(&self) -> bool {
        let outermost = self.frames.last();
        outermost.is_some_and(|frame| frame.function == "<module>" || frame.file.contains("runpy"))
    }

    /// Whether Python raised it while it cleaned up, and went on.
    pub(crate) fn is_of_clean_up(&self) -> bool {
        let functions = ["_run_finalizers", "_exitfunc", "__del__"];
        let outermost = self.frames.last();
        outermost.is_some_and(|frame| functions.contains(&frame.function.as_str()))
    }

    /// Whether it ended only a thread.
    pub(crate) fn is_of_thread(&self) -> bool {
        let outermost = self.frames.last();
        outermost.is_some_and(|frame| frame.file.ends_with("threading.py"))
    }

    /// Whether no function had been called yet, as while a program imports its modules.
    pub(crate) fn is_at_module_level(&self) -> bool {
        let mut frames = self.frames.iter();
        !self.frames.is_empty() && frames.all(|frame| frame.function == "<module>")
    }

    /// Whether it was raised while reading from a worker process.
    pub(crate) fn is_in_pipe(&self) -> bool {
        let innermost = self.frames.first();
        innermost.is_some_and(|frame| frame.file.ends_with("multiprocessing/connection.py"))
    }

    /// Whether it was raised while a model was being saved.
    pub(crate) fn is_in_save(&self) -> bool {
        let saves = pattern!(r"^_?save_(pretrained|model|checkpoint|ckpt|state|file|weights)");
        self.frames.iter().any(|frame| {
            saves.is_match(frame.function.as_bytes())
                || (frame.function == "save" && frame.file.ends_with("serialization.py"))
        })
    }
}

pub(super) fn is_of_same_rank(one: &Event, other: &Event) -> bool {
    one.process_id.best_rank() == other.process_id.best_rank()
        && one.process_id.host == other.process_id.host
}
