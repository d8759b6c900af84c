//! Finds the ranks that the others wait for, by what that costs and whether chance explains it.

use std::collections::BTreeMap;

use statrs::distribution::{Binomial, DiscreteCDF};

use super::cause::Explanation;
use super::delays::{Delay, Delays, Tally};
use super::pairing::SharedCollective;
use super::sets::RankTrace;
use crate::common::stats::median_of;
use crate::runs::all_but;

/// A straggler costs at least this share of its traced time.
const MIN_COST_SHARE: f64 = 0.02;
/// Waits of this share of the traced time are told, even if no rank can be blamed for them.
const HIGH_COST_SHARE: f64 = 0.1;
/// A rank stands out if it costs this many times as much as a usual other one.
const MIN_COST_RATIO: f64 = 3.0;
/// The chance that any rank of a healthy set is late often enough to be named.
const FALSE_ALARM_RATE: f64 = 0.05;
/// The longest waits are tried in any number, so each try must be this many times less likely.
const PENALTY_FOR_TRIES: f64 = 10.0;
/// A *stall* is a wait this many times as long as any for another rank.
const STALL_RATIO: f64 = 3.0;
/// So many stalls are a habit. So is one in every step, if there are several steps.
const MIN_STALLS: usize = 3;
/// A lesser wait is no stall beside one that is this many times as long.
const MAX_STALL_SPREAD: f64 = 10.0;
/// Another rank *wins* a step if it causes the most waiting there, and at least this share of what
/// the rank in question causes in a mean step.
const MIN_RIVAL_SHARE: f64 = 0.25;
/// So many of the worst stragglers are compared with the other ranks.
const MAX_EXPLAINED: usize = 3;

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
    /// Where none straggles, a rank that costs much, but is late too seldom to be named.
    pub suspect: Option<Explanation>,
    /// The share of the traced time that the ranks lose waiting for each other, if it is high.
    pub high_loss: Option<f64>,
    /// A long wait at the first collective, which says nothing of the job.
    pub late_start: Option<LateStart>,
    /// There are collectives enough that a rank which was always last would be named.
    pub can_tell: bool,
}

/// A rank whose recording began later than the others'.
pub(crate) struct LateStart {
    pub member: usize,
    /// The nanoseconds that the others waited for it.
    pub wait: f64,
}

/// What one rank's lateness costs the others.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    pub nanoseconds: f64,
    /// The same, as a share of its traced time.
    pub share: f64,
}

impl Waits {
    pub(super) fn new(shared: &[SharedCollective], members: &[RankTrace]) -> Self {
        let delays = Delays::new(shared, members);
        let judge = Judge::new(&delays, members);
        let mut by_cost: Vec<usize> = (0..members.len()).collect();
        by_cost.sort_by(|a, b| judge.costs[*b].share.total_cmp(&judge.costs[*a].share));
        let stragglers = by_cost.iter().copied().filter(|one| judge.straggles(*one));
        let stragglers: Vec<usize> = stragglers.collect();

        let explain = |&position: &usize| {
            let tally = &delays.tallies[position];
            Explanation::new(members, position, tally, judge.costs[position])
        };
        let is_suspect =
            |position: &&usize| stragglers.is_empty() && judge.is_costly_once_begun(**position);
        let can_tell = delays.tallies.iter().any(|tally| {
            let always = tally.collectives;
            chance_of(always, always, tally.expected_times_last) < judge.max_chance
        });
        Self {
            explanations: stragglers.iter().take(MAX_EXPLAINED).map(explain).collect(),
            suspect: by_cost.iter().find(is_suspect).map(explain),
            high_loss: judge.high_loss(),
            late_start: judge.late_start(),
            can_tell,
            stragglers,
            collectives: delays.collectives,
            tallies: delays.tallies,
        }
    }
}

/// Weighs the delays of one set. A rank is given by its position.
struct Judge<'a> {
    delays: &'a Delays,
    members: &'a [RankTrace],
    costs: Vec<Cost>,
    /// The false alarms that one rank is allowed.
    max_chance: f64,
}

impl<'a> Judge<'a> {
    fn new(delays: &'a Delays, members: &'a [RankTrace]) -> Self {
        let cost_of = |position| cost(members, position, &delays.tallies[position]);
        Self {
            delays,
            members,
            costs: (0..members.len()).map(cost_of).collect(),
            max_chance: FALSE_ALARM_RATE / members.len() as f64,
        }
    }

    fn straggles(&self, position: usize) -> bool {
        let is_often_late =
            self.stands_out(position, MIN_COST_SHARE) && self.is_late_beyond_chance(position);
        let stalls = self.stands_out(position, HIGH_COST_SHARE) && self.keeps_stalling(position);
        (is_often_late || stalls) && self.is_late_across_steps(position)
    }

    /// Whether it costs much even without the wait for its recording to begin.
    fn is_costly_once_begun(&self, position: usize) -> bool {
        let cost = self.costs[position];
        let is_own_start = |delay: &&Delay| delay.is_from_late_start && delay.is_due_to(position);
        let at_start = self.delays.longest_first.iter().filter(is_own_start);
        let wait: f64 = at_start.map(|delay| delay.wait).sum();
        let share_at_start = cost.share * wait / cost.nanoseconds;
        self.stands_out(position, HIGH_COST_SHARE + share_at_start)
    }

    /// One long wait for another rank must not hide this one, so the others count without their
    /// longest.
    fn stands_out(&self, position: usize, min_share: f64) -> bool {
        let tallies = &self.delays.tallies;
        let others = all_but(tallies, position);
        let caused_by_others = others.map(|other| other.caused - other.worst_wait);
        self.costs[position].share >= min_share
            && tallies[position].caused >= MIN_COST_RATIO * median_of(caused_by_others)
    }

    fn delays_with(&self, position: usize) -> impl Iterator<Item = &Delay> {
        let all = self.delays.longest_first.iter();
        all.filter(move |delay| delay.has_rank(position))
    }

    /// Whether it causes too many of all waits, or of the longest ones. Those must also matter by
    /// their median length, or one long wait would name a rank that is always slightly late.
    fn is_late_beyond_chance(&self, position: usize) -> bool {
        let cost = self.costs[position];
        let min_total = MIN_COST_SHARE * cost.nanoseconds / cost.share;
        let mut own_waits: Vec<f64> = Vec::new();
        let matter = |waits: &[f64]| {
            let middle = waits.get(waits.len() / 2);
            middle.is_some_and(|middle| middle * waits.len() as f64 >= min_total)
        };
        let mut tries = 0;
        let mut expected = 0.0;
        for delay in self.delays_with(position) {
            tries += 1;
            expected += delay.chance();
            if delay.is_due_to(position) {
                own_waits.push(delay.wait);
                let chance = || chance_of(own_waits.len() as u64, tries, expected);
                if matter(&own_waits) && chance() * PENALTY_FOR_TRIES < self.max_chance {
                    return true;
                }
            }
        }
        let tally = &self.delays.tallies[position];
        let of_late = chance_of(tally.times_late, tries, expected);
        let of_last = chance_of(
            tally.times_last,
            tally.collectives,
            tally.expected_times_last,
        );
        matter(&own_waits) && of_late.min(of_last) < self.max_chance
    }

    /// The others' longest wait does not count, since profilers start at different times, and the
    /// first collective then waits for any rank.
    fn keeps_stalling(&self, position: usize) -> bool {
        let (own, others): (Vec<&Delay>, Vec<&Delay>) = self
            .delays_with(position)
            .partition(|delay| delay.is_due_to(position));
        let for_others = others.get(1).map_or(0.0, |delay| delay.wait);
        let own_longest = self.delays.tallies[position].worst_wait;
        let is_stall =
            |wait: &f64| *wait > STALL_RATIO * for_others && *wait * MAX_STALL_SPREAD > own_longest;
        let own_waits = own.iter().map(|delay| delay.wait);
        let stalls = own_waits.take_while(is_stall).count();
        let steps = self.members[position].trace.steps as usize;
        stalls >= MIN_STALLS || (steps > 1 && stalls >= steps)
    }

    /// A rank with a longer batch is late into all collectives of its step, so those are no
    /// separate evidence. Where other ranks win steps, this one must win too many for chance.
    fn is_late_across_steps(&self, position: usize) -> bool {
        let mut steps: BTreeMap<u64, BTreeMap<usize, Vec<f64>>> = BTreeMap::new();
        for delay in self.delays_with(position) {
            let Some(step) = delay.step else {
                continue;
            };
            for &member in delay.late() {
                if member == position || !delay.is_due_to(position) {
                    let waits = steps.entry(step).or_default().entry(member);
                    waits.or_default().push(delay.wait);
                }
            }
        }
        let mean_step = self.delays.tallies[position].caused / steps.len() as f64;
        let mut won = 0;
        let mut lost = 0;
        for mut waits in steps.into_values() {
            let own: f64 = waits.remove(&position).iter().flatten().sum();
            // Another rank's longest wait may be an accident, and is left out.
            let of_rivals = waits.values().map(|waits| waits[1..].iter().sum::<f64>());
            let rival = of_rivals.fold(0.0, f64::max);
            if rival > own.max(MIN_RIVAL_SHARE * mean_step) {
                lost += 1;
            } else if own > MIN_RIVAL_SHARE * mean_step {
                won += 1;
            }
        }
        let tally = &self.delays.tallies[position];
        let expected = (won + lost) as f64 * tally.expected_times_last / tally.collectives as f64;
        lost == 0 || chance_of(won, won + lost, expected) < self.max_chance
    }

    fn late_start(&self) -> Option<LateStart> {
        let mut delays = self.delays.longest_first.iter();
        let delay = delays.find(|delay| delay.is_from_late_start)?;
        let member = delay.late()[0];
        let traced = self.members[member].breakdown?.total;
        let wait = delay.wait;
        (wait >= HIGH_COST_SHARE * traced).then_some(LateStart { member, wait })
    }

    fn high_loss(&self) -> Option<f64> {
        let mut lost = vec![0.0; self.members.len()];
        let delays = self.delays.longest_first.iter();
        for delay in delays.filter(|delay| !delay.is_from_late_start) {
            for &member in &delay.members {
                lost[member] += delay.exposed;
            }
        }
        let of_members = self.members.iter().zip(lost);
        let shares = of_members.filter_map(|(member, lost)| Some(lost / member.breakdown?.total));
        let share = median_of(shares);
        (share >= HIGH_COST_SHARE).then_some(share.min(1.0))
    }
}

/// A wait beside compute is free, unless it pushes later communication past the end of the
/// compute. That shows as time in which the others only communicate and this rank does not.
fn cost(members: &[RankTrace], position: usize, tally: &Tally) -> Cost {
    let Some(own) = members[position]
        .breakdown
        .filter(|breakdown| breakdown.total > 0.0)
    else {
        return Cost::default();
    };
    let others = all_but(members, position).filter_map(|other| other.breakdown);
    let excess = median_of(others.map(|other| other.non_compute())) - own.non_compute();
    let nanoseconds = tally.exposed.max(excess).min(tally.caused);
    Cost {
        nanoseconds,
        share: nanoseconds / own.total,
    }
}

/// The chance of so many hits or more, where luck alone gives `expected` of them.
fn chance_of(hits: u64, tries: u64, expected: f64) -> f64 {
    let each_time = (expected / tries as f64).min(1.0);
    match (hits.checked_sub(1), Binomial::new(each_time, tries)) {
        (Some(fewer), Ok(by_chance)) => by_chance.sf(fewer),
        _ => 1.0,
    }
}
