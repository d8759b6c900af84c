//! GPU counters as scan files hold them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::GpuCounters;
use crate::formats::counter::StoredCounter;

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Counters(Vec<StoredCounter>);

impl Counters {
    pub(super) fn new(open: &GpuCounters) -> Self {
        let counters = open.counters.iter();
        Self(counters.map(|one| StoredCounter::new(one)).collect())
    }

    pub(super) fn restore(self) -> Option<GpuCounters> {
        let restored = self.0.into_iter().map(|one| one.restore().map(Arc::new));
        let counters = restored.collect::<Option<_>>()?;
        Some(GpuCounters { counters })
    }
}
