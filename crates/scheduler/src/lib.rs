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
//! If a reader crashes, its file is reported as unreadable. If the engine crashes, another takes
//! its place and all is read again, except for the file that is suspected of the crash.

mod inputs;
mod messages;
mod pacing;
mod scheduler;
#[cfg(test)]
mod tests;

pub use messages::{Command, EngineWork, Event, Progress, ReadOutcome, ReaderId, Task};
pub use scheduler::Scheduler;

/// The things that the scheduler passes on without looking into them.
pub trait Host {
    type File: Clone;
    /// What a reader makes of a file, or of one range of it.
    type Part;
    type Report;

    /// The file's bytes. A browser asks the disk for them, so the scheduler seldom does.
    fn size(file: &Self::File) -> u64;

    /// Whether two files of one path are the same file, dropped twice.
    fn is_same(a: &Self::File, b: &Self::File) -> bool;
}

/// Why a worker's request failed if the worker crashed.
pub const CRASHED: &str = "the worker stopped, most likely for lack of memory; \
                           drop fewer files at once, or use the command line";
