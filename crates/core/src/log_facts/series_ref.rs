//! A handle on one series of a log.

use std::ops::Deref;
use std::sync::Arc;

use super::points::has_offset_between;
use crate::formats::log::Series;

/// One series of a log, with the places at which the log was launched again. It is cheap to clone.
#[derive(Clone)]
pub(crate) struct SeriesRef {
    series: Arc<Series>,
    /// The byte offsets at which later launches begin, in order.
    launches: Arc<[u64]>,
}

impl SeriesRef {
    pub(super) fn new(series: Arc<Series>, launches: Arc<[u64]>) -> Self {
        Self { series, launches }
    }

    /// The same series, in a log that was also launched again at `offset`.
    pub(super) fn with_launch_at(&self, offset: u64) -> Self {
        let mut launches = self.launches.to_vec();
        launches.insert(launches.partition_point(|other| *other < offset), offset);
        Self::new(Arc::clone(&self.series), launches.into())
    }

    /// Whether a launch begins after the offset `from`, and no later than `to`.
    pub(super) fn has_launch_between(&self, from: u64, to: u64) -> bool {
        has_offset_between(&self.launches, from, to)
    }
}

impl Deref for SeriesRef {
    type Target = Series;

    #[inline]
    fn deref(&self) -> &Series {
        &self.series
    }
}
