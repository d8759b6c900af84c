//! Sums up the stretch of a scene that the user selected.

use super::scene::Scene;
use super::sets::RankTrace;
use super::usage::{TopUsages, Usages};
use crate::formats::trace::{Breakdown, Interval};

/// So many kernels or operators are listed for a range.
const TOP_COUNT: usize = 10;

pub(crate) struct RangeSummary {
    /// There is one for each member of the scene.
    pub breakdowns: Vec<Breakdown>,
    pub top: TopUsages,
}

impl RangeSummary {
    /// The range is on the common clock.
    pub(crate) fn new(scene: &Scene, range: Interval) -> Self {
        let mut breakdowns = Vec::new();
        let mut usages = Usages::default();
        for member in &scene.members {
            let range = member.on_own_clock(range);
            breakdowns.push(member.trace.activity.breakdown_within(range));
            add_usages(member, range, &mut usages);
        }
        Self {
            breakdowns,
            top: usages.top(TOP_COUNT),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Sum {
    count: u64,
    nanoseconds: f64,
}

/// Adds the parts of the member's slices that lie in a range of its own clock.
fn add_usages(member: &RankTrace, [from, to]: Interval, usages: &mut Usages) {
    let trace = &member.trace;
    let device = trace.activity.device;
    let mut sums = vec![Sum::default(); trace.labels.len()];
    for row in trace.rows() {
        let first = row.partition_point(|slice| slice.end() < from);
        let inside = row[first..].iter().take_while(|slice| slice.start < to);
        for slice in inside.filter(|slice| slice.device == device) {
            let length = slice.end().min(to).saturating_sub(slice.start.max(from));
            let sum = &mut sums[slice.label as usize];
            sum.count += 1;
            sum.nanoseconds += length.max(0) as f64;
        }
    }
    for (label, sum) in trace.labels.iter().zip(sums) {
        usages.add(label, device, sum.count, sum.nanoseconds, None);
    }
}
