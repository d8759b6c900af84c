//! What a late rank does while the others wait for it.

use super::delays::Tally;
use super::sets::RankTrace;
use super::straggler::Cost;
use super::usage::{self, Change, Comparison, Measure};
use crate::formats::trace::{Device, Interval};
use crate::runs::all_but;

/// A name explains a wait if it takes longer by more than this share of it.
const MIN_EXPLAINED_SHARE: f64 = 0.2;
/// The kernels or the loader settle the question if they explain this share.
const DECISIVE_SHARE: f64 = 0.5;

/// How a late rank differs from the other ranks.
pub(crate) struct Explanation {
    /// The rank's position in its set.
    pub member: usize,
    /// The wait that it caused, as a share of its traced time.
    pub caused_share: f64,
    pub cost: Cost,
    /// The collective at which the others waited longest, on the common clock.
    pub worst_span: Interval,
    /// The other ranks are the base of this comparison, which is the one that shows the cause.
    pub comparison: Comparison,
    /// What it does for longer than the others, if that accounts for much of the wait.
    pub cause: Option<Cause>,
}

pub(crate) enum Cause {
    /// One kernel, or one operator where the traces have no kernels.
    Work(Change),
    /// No kernel stands out, but together they take longer by this many nanoseconds.
    AllKernels(f64),
    Loader(Change),
    /// Something on the CPU, for which the GPU waits.
    Host(Change),
}

impl Explanation {
    pub(super) fn new(members: &[RankTrace], position: usize, tally: &Tally, cost: Cost) -> Self {
        let member = &members[position];
        let others: Vec<&RankTrace> = all_but(members, position).collect();
        let compare = |measure| usage::compare_all(&others, &[member], measure);
        let work = compare(Measure::Work);
        let units = if work.is_per_step {
            member.trace.steps
        } else {
            1
        };
        let (cause, mut comparison) =
            find_cause(work, compare, cost.nanoseconds / f64::from(units));
        comparison.keep_largest();
        let corrected = |time: i64| time.saturating_sub(member.correction);
        let traced = member
            .breakdown
            .map_or(f64::INFINITY, |breakdown| breakdown.total);
        Self {
            member: position,
            caused_share: tally.caused / traced,
            cost,
            worst_span: tally.worst_span.map(corrected),
            comparison,
            cause,
        }
    }
}

/// Slow kernels are looked for first, since they also hold up the CPU. `wait` is in the unit of
/// the comparisons.
fn find_cause(
    work: Comparison,
    compare: impl Fn(Measure) -> Comparison,
    wait: f64,
) -> (Option<Cause>, Comparison) {
    let has_kernels = work.device == Device::Gpu;
    let in_work = grown(&work, MIN_EXPLAINED_SHARE * wait).map(Cause::Work);
    let computing = work.changes.iter().filter(|one| !one.is_communication);
    let growth: f64 = computing.map(Change::growth).sum();
    if has_kernels && growth > DECISIVE_SHARE * wait {
        return (in_work.or(Some(Cause::AllKernels(growth))), work);
    }

    let loading = compare(Measure::Loading);
    if let Some(change) = grown(&loading, DECISIVE_SHARE * wait) {
        return (Some(Cause::Loader(change)), loading);
    }
    if !has_kernels && in_work.is_some() {
        return (in_work, work);
    }
    for measure in [Measure::Host, Measure::WholeOperators] {
        let on_host = compare(measure);
        if let Some(change) = grown(&on_host, MIN_EXPLAINED_SHARE * wait) {
            return (Some(Cause::Host(change)), on_host);
        }
    }
    (in_work, work)
}

/// What grew most, if that is by more than `min_growth`. Communication is only the wait itself.
fn grown(comparison: &Comparison, min_growth: f64) -> Option<Change> {
    let mut changes = comparison.changes.iter();
    let found = changes.find(|change| !change.is_communication && change.growth() > min_growth);
    found.cloned()
}
