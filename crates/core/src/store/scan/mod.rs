//! Scan files, which users know as digests.
//!
//! `joblens scan` runs as many tasks. Each reads its share of the inputs and writes what it parsed
//! to one scan file, and a store that is given those merges them. docs/reference/stored-formats.md
//! describes the format.

#[cfg(test)]
mod forgery_tests;
mod format;
mod header;
mod merge;
mod read;
mod stored;
#[cfg(test)]
mod tests;
mod version_1;
mod write;

pub use self::header::{Header, Stamp, Task};
pub(super) use self::merge::merge;
pub(crate) use self::merge::{IncompleteScan, ScanFaults};
pub use self::read::is_current;
pub(super) use self::read::{ScanFile, read_into};
pub use self::write::Writer;
