//! Finds the ranks that the others wait for, and what those do in that time.
//!
//! The last rank to enter a collective has the shortest part in it, whatever the clocks say.

use statrs::distribution::{Binomial, DiscreteCDF};

use super::pairing::{Part, SharedCollective};
use super::sets::RankTrace;
use super::usage::{self, Change, Comparison};
use crate::common::stats::median;
use crate::formats::trace::Interval;

/// A straggler makes the others wait for at least this share of its traced time.
const MIN_CAUSED_SHARE: f64 = 0.02;
/// The chance that any rank of a healthy set is last often enough to be named.
const FALSE_ALARM_RATE: f64 = 0.05;
/// The parts of one collective may miss each other by this many nanoseconds.
const SLACK: i64 = 20_000;
/// So many of the worst stragglers are compared with the other ranks.
const MAX_EXPLAINED: usize = 3;
/// A kernel or operator explains a wait if it grew by more than this share of it.
const MIN_EXPLAINED_SHARE: f64 = 0.2;

/// Who waited for whom in one set.
pub(crate) struct Waits {
    /// There is one for each member.
    pub tallies: Vec<Tally>,
    /// How many collectives were found on several ranks at the same time.
    pub collectives: u64,
    /// The positions of the members that straggle, the worst first.
    pub stragglers: Vec<usize>,
    /// The first few of those, looked at more closely.
    pub explanations: Vec<Explanation>,
    /// There are collectives enough that a rank which was always last would be named.
    pub can_tell: bool,
}

/// One rank's record over the shared collectives. Its times are nanoseconds.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub collectives: u64,
    pub times_last: u64,
    /// How often it would be last by chance.
    expected_times_last: f64,
    /// How long it waited for the last rank.
    pub waited: f64,
    /// How long a usual rank waited when this one was last.
    pub caused: f64,
    /// The longest of those waits, and its time by this rank's clock.
    worst_wait: f64,
    worst_span: Interval,
}

/// How a straggler differs from the other ranks.
pub(crate) struct Explanation {
    /// The straggler's position in its set.
    pub member: usize,
    /// The wait that it caused, as a share of its traced time.
    pub caused_share: f64,
    /// The collective at which the others waited longest, on the common clock.
    pub worst_span: Interval,
    /// The other ranks are the base of this comparison.
    pub comparison: Comparison,
    /// What it does for longer than the others, if that accounts for much of the wait.
    pub cause: Option<Change>,
}

impl Waits {
    pub(super) fn new(shared: &[SharedCollective], members: &[RankTrace]) -> Self {
        let mut tallies = vec![Tally::default(); members.len()];
        let mut collectives = 0;
        for SharedCollective { parts, .. } in shared {
            if were_under_way_together(parts, members) {
                collectives += 1;
                add_to_tallies(parts, &mut tallies);
            }
        }

        let max_chance = FALSE_ALARM_RATE / members.len() as f64;
        let is_straggler = |position: &usize| {
            let tally = &tallies[*position];
            let traced = members[*position].breakdown;
            tally.is_beyond_chance(tally.times_last, max_chance)
                && traced.is_some_and(|traced| tally.caused >= MIN_CAUSED_SHARE * traced.total)
        };
        let mut stragglers: Vec<usize> = (0..members.len()).filter(is_straggler).collect();
        stragglers.sort_by(|a, b| tallies[*b].caused.total_cmp(&tallies[*a].caused));

        let explanations = stragglers
            .iter()
            .take(MAX_EXPLAINED)
            .filter_map(|&position| Explanation::new(members, position, &tallies[position]))
            .collect();
        let can_tell = tallies
            .iter()
            .any(|tally| tally.is_beyond_chance(tally.collectives, max_chance));
        Self {
            tallies,
            collectives,
            stragglers,
            explanations,
            can_tell,
        }
    }
}

/// Parts that were never under way at the same time belong to different collectives.
fn were_under_way_together(parts: &[Part], members: &[RankTrace]) -> bool {
    let corrected = |part: &Part, time: i64| match members[part.member].offset {
        Some(offset) => time.saturating_sub(offset.nanoseconds),
        None => time,
    };
    let last_start = parts.iter().map(|part| corrected(part, part.start)).max();
    let first_end = parts.iter().map(|part| corrected(part, part.end)).min();
    last_start <= first_end.map(|end| end.saturating_add(SLACK))
}

fn add_to_tallies(parts: &[Part], tallies: &mut [Tally]) {
    let length = |part: &Part| part.length() as f64;
    let shortest = parts.iter().map(length).fold(f64::MAX, f64::min);
    let lengths = parts.iter().map(length);
    let longer: Vec<f64> = lengths.filter(|length| *length > shortest).collect();
    let one_is_last = longer.len() + 1 == parts.len();
    for part in parts {
        let tally = &mut tallies[part.member];
        tally.collectives += 1;
        tally.waited += length(part) - shortest;
        tally.expected_times_last += 1.0 / parts.len() as f64;
        if one_is_last && length(part) == shortest {
            tally.add_caused_wait(part, median(&longer) - shortest);
        }
    }
}

impl Tally {
    fn add_caused_wait(&mut self, part: &Part, wait: f64) {
        self.times_last += 1;
        self.caused += wait;
        if wait > self.worst_wait {
            self.worst_wait = wait;
            self.worst_span = [part.start.saturating_sub(wait as i64), part.end];
        }
    }

    /// Whether it is less likely than `max_chance` that luck alone makes this rank last so often.
    fn is_beyond_chance(&self, times_last: u64, max_chance: f64) -> bool {
        let chance_each_time = (self.expected_times_last / self.collectives as f64).min(1.0);
        times_last > 0
            && Binomial::new(chance_each_time, self.collectives)
                .is_ok_and(|by_chance| by_chance.sf(times_last - 1) < max_chance)
    }
}

impl Explanation {
    fn new(members: &[RankTrace], position: usize, tally: &Tally) -> Option<Self> {
        let member = &members[position];
        let others = members[..position].iter().chain(&members[position + 1..]);
        let mut comparison = usage::compare_all(&others.collect::<Vec<_>>(), &[member]);
        let cause = find_cause(&comparison.changes).cloned();
        comparison.keep_largest();
        let corrected = |time: i64| time.saturating_sub(member.correction);
        Some(Self {
            member: position,
            caused_share: tally.caused / member.breakdown?.total,
            worst_span: tally.worst_span.map(corrected),
            comparison,
            cause,
        })
    }
}

/// The others' wait shows as time in communication that the straggler does not spend.
fn find_cause(changes: &[Change]) -> Option<&Change> {
    let communication = changes.iter().filter(|change| change.is_communication);
    let wait: f64 = communication.map(|change| -change.growth()).sum();
    changes
        .iter()
        .find(|change| !change.is_communication && change.growth() > MIN_EXPLAINED_SHARE * wait)
}
