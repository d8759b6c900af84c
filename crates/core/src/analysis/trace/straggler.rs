//! Who the others wait for. The last rank into a collective has the shortest one, whatever the clocks say.

use statrs::distribution::{Binomial, DiscreteCDF};

use super::matching::Match;
use super::sets::Member;
use crate::common::stats::median;

/// Of the traced time.
const SMALLEST_LOSS: f64 = 0.02;
/// Nanoseconds by which the parts of one collective may miss each other.
const SLACK: i64 = 20_000;

#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub collectives: u64,
    pub times_last: u64,
    /// Nanoseconds that it spent waiting for the last.
    pub waited: f64,
    /// Nanoseconds that a usual rank waited when this one was last.
    pub caused: f64,
    /// The collective at which that wait was longest: its length, and its span by this rank's clock.
    pub worst: (f64, [i64; 2]),
    /// How often it would be last by chance.
    expected: f64,
}

#[derive(Default)]
pub(crate) struct Waits {
    /// One for each member.
    pub tallies: Vec<Tally>,
    pub collectives: u64,
    /// Positions of members, the worst first.
    pub stragglers: Vec<usize>,
    /// There are collectives enough that a rank which was always last would be named.
    pub can_tell: bool,
}

impl Waits {
    pub(crate) fn of(matches: &[Match], members: &[Member]) -> Self {
        let mut waits = Self {
            tallies: vec![Tally::default(); members.len()],
            ..Self::default()
        };
        let offset = |member: usize| {
            members[member]
                .offset
                .map_or(0, |offset| offset.nanoseconds)
        };
        for Match { parts, .. } in matches {
            // Parts that were never under way at once are different collectives.
            let latest_start = parts
                .iter()
                .map(|part| part.start.saturating_sub(offset(part.member)))
                .max()
                .unwrap_or(0);
            if parts.iter().any(|part| {
                part.end
                    .saturating_sub(offset(part.member))
                    .saturating_add(SLACK)
                    < latest_start
            }) {
                continue;
            }
            let lengths: Vec<f64> = parts
                .iter()
                .map(|part| (part.end - part.start) as f64)
                .collect();
            let shortest = lengths.iter().copied().fold(f64::MAX, f64::min);
            let longer: Vec<f64> = lengths
                .iter()
                .copied()
                .filter(|length| *length > shortest)
                .collect();
            waits.collectives += 1;
            for (part, length) in parts.iter().zip(&lengths) {
                let tally = &mut waits.tallies[part.member];
                tally.collectives += 1;
                tally.waited += length - shortest;
                tally.expected += 1.0 / parts.len() as f64;
                if *length == shortest && longer.len() + 1 == parts.len() {
                    let wait = median(&longer) - shortest;
                    tally.times_last += 1;
                    tally.caused += wait;
                    if wait > tally.worst.0 {
                        tally.worst = (wait, [part.start.saturating_sub(wait as i64), part.end]);
                    }
                }
            }
        }
        let is_beyond_chance = |tally: &Tally, times: u64| {
            let chance = Binomial::new(
                (tally.expected / tally.collectives as f64).min(1.0),
                tally.collectives,
            );
            times > 0
                && chance.is_ok_and(|chance| chance.sf(times - 1) < 0.05 / members.len() as f64)
        };
        let is_straggler = |position: &usize| {
            let (tally, traced) = (
                &waits.tallies[*position],
                members[*position].trace.activity.breakdown(),
            );
            is_beyond_chance(tally, tally.times_last)
                && traced.is_some_and(|traced| tally.caused >= SMALLEST_LOSS * traced.total)
        };
        waits.stragglers = (0..members.len()).filter(is_straggler).collect();
        waits.stragglers.sort_by(|a, b| {
            waits.tallies[*b]
                .caused
                .total_cmp(&waits.tallies[*a].caused)
        });
        waits.can_tell = waits
            .tallies
            .iter()
            .any(|tally| is_beyond_chance(tally, tally.collectives));
        waits
    }
}
