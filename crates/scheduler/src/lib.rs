//! Decides what the page's workers do next.
//!
//! The [`Scheduler`] is a state machine: it takes an [`Event`] and gives [`Command`]s. It has no
//! browser, no clock and no threads, so it is tested natively. The page carries out the commands
//! in their order, and reports their outcomes as further events.
//!
//! Dropped files go to readers, and the parts that those make go to the engine. When reading goes
//! idle, and after each change of the settings, the scheduler asks the engine which inputs must be
//! read again. It has those read, asks again, and has the engine analyse once there are none.
//!
//! While files are followed, the page looks at them whenever nothing else is to do. The engine
//! reads what has changed, and leaves to the readers only large files that are new or rewritten.
//!
//! If a reader crashes, its file is reported as unreadable. If the engine crashes, another takes
//! its place and all is read again, except for the file that is suspected of the crash.

mod following;
mod inputs;
mod messages;
mod pacing;
mod scheduler;
#[cfg(test)]
mod tests;

use joblens_report::follow::FileState;

pub use self::messages::{Command, EngineWork, Event, Look, Progress, ReadOutcome, ReaderId, Task};
pub use self::scheduler::Scheduler;

/// A browser's times are in milliseconds, and those of a report in seconds.
pub const MILLISECONDS_PER_SECOND: f64 = 1000.0;

/// The things that the scheduler passes on without looking into them.
pub trait Host {
    type File: Clone;
    /// What a reader makes of a file, or of one range of it.
    type Part;
    type Report;

    /// A browser asks the disk for this, so the scheduler seldom does.
    fn state(file: &Self::File) -> FileState;

    /// Whether the page can see the file's later states.
    fn can_follow(file: &Self::File) -> bool;

    /// The time at which the report may be out of date though no file changes, in milliseconds.
    fn next_change(report: &Self::Report) -> Option<f64>;
}

/// Why a worker's request failed if the worker crashed.
pub const CRASHED: &str = "the worker stopped, most likely for lack of memory; \
                           drop fewer files at once, or use the command line";
