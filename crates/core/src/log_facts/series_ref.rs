//! A handle on one series of a log.

use std::ops::Deref;
use std::sync::Arc;

use crate::formats::log::{Log, Series};

/// One series of a log. It keeps the log alive, and is cheap to clone.
#[derive(Clone)]
pub(crate) struct SeriesRef {
    log: Arc<Log>,
    index: usize,
}

impl SeriesRef {
    pub(super) fn new(log: &Arc<Log>, index: usize) -> Self {
        Self {
            log: Arc::clone(log),
            index,
        }
    }
}

impl Deref for SeriesRef {
    type Target = Series;

    #[inline]
    fn deref(&self) -> &Series {
        &self.log.series[self.index]
    }
}
