//! The GPU counters that `dcgmi dmon` writes, with the timestamps that Paddle's wrapper adds.
//!
//! A table with one row for each GPU and time goes in. One counter for each GPU and column comes
//! out.

mod reader;
mod stored;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::reader::{Plan, Reader};
use super::counter::Counter;
use super::{Confidence, Detection, Format, Head, Source};
use crate::source::{LineIndex, Problem, Problems};

/// A file with more counters than this is refused.
const MAX_COUNTERS: usize = 10_000;

/// The counters of one file. Once it is finished, each of them is sorted and has a point.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct GpuCounters {
    pub counters: Vec<Arc<Counter>>,
}

pub(crate) struct DcgmFormat;

impl Format for DcgmFormat {
    const NAME: &'static str = "dcgm";
    const HAS_RANGES: bool = true;

    type Plan = Plan;
    type Content = GpuCounters;
    type Stored = stored::Counters;

    fn detect(head: &Head) -> Option<Detection<Plan>> {
        Some(Detection {
            confidence: Confidence::Content,
            plan: Plan::from_head(head.lines)?,
        })
    }

    fn assume(head: &Head) -> Result<Plan, Problem> {
        Plan::from_head(head.lines)
            .unwrap_or_else(|| Err(Problem::unsupported("it has no header of dcgmi dmon")))
    }

    fn read(plan: &Plan, source: &mut Source) -> Result<GpuCounters, Problem> {
        let mut reader = Reader::new(plan);
        source.for_each_line(|line, problems| reader.read_line(line, problems));
        Ok(reader.finish())
    }

    fn append(open: &mut GpuCounters, later: GpuCounters, _lines_before: u64) {
        let key = |counter: &Arc<Counter>| (counter.owner.clone(), counter.name.clone());
        let counters = &mut open.counters;
        let positions: FxHashMap<_, usize> = counters.iter().map(key).zip(0..).collect();
        for later in later.counters {
            if let Some(&position) = positions.get(&key(&later)) {
                let counter = Arc::make_mut(&mut counters[position]);
                counter.curve.append(&later.curve);
            } else if counters.len() <= MAX_COUNTERS {
                counters.push(later);
            }
        }
    }

    fn finish(
        open: &Arc<GpuCounters>,
        _index: &LineIndex,
        _problems: &mut Problems,
    ) -> Result<Arc<GpuCounters>, Problem> {
        if open.counters.len() > MAX_COUNTERS {
            return Err(Problem::over_limit("it has more than 10,000 counters"));
        }
        let mut counters = open.counters.clone();
        counters.retain(|counter| !counter.curve.is_empty());
        if counters.is_empty() {
            return Err(Problem::unsupported("it has no row of DCGM counters"));
        }
        for counter in &mut counters {
            if !counter.curve.is_sorted() {
                Arc::make_mut(counter).curve.sort();
            }
        }
        Ok(Arc::new(GpuCounters { counters }))
    }

    fn store(open: GpuCounters) -> Self::Stored {
        stored::Counters::new(&open)
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<GpuCounters> {
        stored.restore()
    }
}
