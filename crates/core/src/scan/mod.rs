//! Scans by many tasks. Each stores the digests of its share in a *shard*, which users know as a digest file; a job
//! that is given the shards merges them. docs/cluster.md describes the format.

#[cfg(test)]
mod forgery_tests;
mod format;
mod header;
mod merge;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use self::header::{Header, Stamp, Task};
pub(crate) use self::merge::Held;
pub use self::read::is_current;
pub(crate) use self::read::{Shard, read};
pub use self::write::Writer;
