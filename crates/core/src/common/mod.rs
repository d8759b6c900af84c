//! What every stage may use and none owns: times, regular expressions, words and statistics.
//!
//! Nothing here knows a file, a log or a run.

pub(crate) mod clock;
pub(crate) mod pattern;
pub(crate) mod stats;
pub(crate) mod words;
