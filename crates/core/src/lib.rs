//! The engine of joblens. It has no file system, network, clock, thread or DOM: a host gives it bytes through
//! [`ReadAt`], runs [`open`] and [`read_range`] wherever it likes, and adds the parts to a [`Job`].
//!
//! Internal to joblens; programs should use the CLI and its JSON. docs/architecture.md is the map.

mod analyse;
mod analysis;
mod browse;
mod checkpoints;
mod clock;
mod compare;
mod ctr;
mod health;
mod job;
mod json;
mod logs;
mod outline;
mod paddle;
mod passes;
mod pattern;
mod program;
mod read;
mod runs;
pub mod scan;
mod source;
mod state;
mod stats;
#[cfg(test)]
mod testing;
mod throughput;
mod trace;

/// What scripts ask of donefiles, and add to them.
pub mod donefile {
    pub use crate::checkpoints::{
        Addition, Answer, Appended, Entry, Product, Schedule, Xbox, is_named_donefile, job_id,
    };
}

/// The tables that commands print by themselves.
pub mod tables {
    pub use crate::compare::{CHANGES, COMPARISON, PENDING, SWEEP};
    pub use crate::health::COMPLETION;
}

pub use analysis::{Analysis, Gate};
pub use job::Job;
pub use logs::{check_rule, rule_from_example};
pub use paddle::{PaddleAnalysis, PaddleOutput};
pub use program::Shelf as ProgramShelf;
pub use read::{
    Crowd, Matcher, Opened, Options, Part, Range, excerpt, from_bytes, open, preview, read_range, search,
    timed_excerpt, to_bytes,
};
#[cfg(target_family = "wasm")]
pub use source::lend_decoder;
pub use source::{Input, NO_LINES, ReadAt, lossy, read_text};
pub use state::{Answer as StateAnswer, Entry as StateEntry, Query as StateQuery, Store as StateStore};
pub use trace::{PaddleGroup, Scene, arguments_at, export_part, write_paddle_trace};
