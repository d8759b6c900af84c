//! The row of dumps in the table of formats.

use super::stored::StoredKeyspace;
use super::{Keyspace, is_dump, rdb, read_dump};
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{Problem, Problems};

pub(crate) struct StateFormat;

impl Format for StateFormat {
    const NAME: &'static str = "state";

    type Plan = ();
    type Content = Keyspace;
    type Stored = StoredKeyspace;

    fn keeps_bytes(head: &[u8]) -> bool {
        rdb::has_opening(head)
    }

    fn detect(head: &Head) -> Option<Detection<()>> {
        is_dump(head.bytes, head.name).then(|| Confidence::Content.with(()))
    }

    fn assume(_: &Head) -> Result<(), Problem> {
        Ok(())
    }

    fn read(_: &(), source: &mut Source) -> Result<Keyspace, Problem> {
        read_dump(source, &|_| true)
    }

    fn store(open: Keyspace) -> StoredKeyspace {
        open.into()
    }

    /// An entry holds no index or line number, so there is nothing to check.
    fn restore(stored: StoredKeyspace, _: &mut Problems) -> Option<Keyspace> {
        Some(stored.into())
    }
}
