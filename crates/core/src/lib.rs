//! The engine of joblens: it turns the bytes of a training job's files into a report.
//!
//! The data goes one way, through the stages below, and a stage imports only from those above it.
//! `cargo xtask lint` checks that, and docs/contributing/architecture.md is the longer map.
//!
//! | Stage | Takes | Gives |
//! |---|---|---|
//! | `common` | | Clocks, patterns, words and statistics, for every stage |
//! | `source` | Bytes | Unpacked, decoded lines |
//! | `formats` | Lines or bytes | One parsed file |
//! | `store` | Parsed files, in any order | The files of the report |
//! | `log_facts` | One log | Its steps, rate, errors, saves and end |
//! | `runs` | All logs | Which of them are one job |
//! | `analysis` | Files and runs | Typed results for each subject |
//! | [`output`] | The analysis | The JSON, the report, gates and exports |
//! | [`compat`] | Any of the above | What five older scripts would print |
//!
//! The engine has no file system, network, clock, thread or DOM. A host gives it bytes through
//! [`ReadAt`], runs [`open`] and [`read_range`] wherever it likes, adds the parts to a
//! [`FileStore`], and makes an [`Analysis`] of that.
//!
//! This crate is internal to joblens. Programs should use the CLI and its JSON.

mod analysis;
mod common;
pub mod compat;
mod formats;
mod log_facts;
pub mod output;
mod runs;
mod source;
mod store;
#[cfg(test)]
mod testing;

pub use self::analysis::Analysis;
pub use self::formats::log::{check_rule, rule_from_example};
pub use self::source::{
    Ancillary, ENVIRONMENT_MARKERS, Input, Problem, ProblemKind, ReadAt, ancillary_folder,
    escaped_name, is_encoding, read_text,
};
pub use self::store::options::Options;
pub use self::store::part::{Part, from_bytes, to_bytes};
pub use self::store::read::{Opened, Range, is_in_left_out_folder, open, read_range};
pub use self::store::{FileStore, FullDetailLogs, scan};
