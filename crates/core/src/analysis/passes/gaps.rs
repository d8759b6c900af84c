//! Finds the passes that are missing from a sequence.

use crate::formats::pass_metrics::{Slot, Span, day_after, day_before};

/// A day's first and last pass are judged from it and this many days before it, and not from all,
/// since a job's schedule may change.
const NEARBY_DAYS: usize = 2;

#[derive(Debug, PartialEq)]
pub(crate) struct Gap {
    pub missing: Span,
    /// The position of the slot that follows the missing ones.
    pub next: usize,
}

/// The gaps between slots, which must be distinct, in order and without negative passes.
pub(crate) fn find_gaps(slots: &[Slot], passes_per_day: Option<i32>) -> Vec<Gap> {
    let step = usual_step(slots);
    let days: Vec<&[Slot]> = slots.chunk_by(|a, b| a.day == b.day).collect();
    let mut today = 0;
    let mut gaps = Vec::new();
    for position in 1..slots.len() {
        let previous = slots[position - 1];
        let next = slots[position];
        if next.day != previous.day {
            today += 1;
        }
        let counts_across_days = next.pass > previous.pass && next.day == day_after(previous.day);
        let missing = if next.day == previous.day || counts_across_days {
            let first = Slot::new(next.day, previous.pass.saturating_add(step));
            Span::new(first, Slot::new(next.day, next.pass - step))
        } else {
            let nearby = &days[today - today.min(NEARBY_DAYS)..=today];
            DayShape::new(nearby, step, passes_per_day).between(previous, next)
        };
        if missing.first <= missing.last {
            gaps.push(Gap {
                missing,
                next: position,
            });
        }
    }
    gaps
}

/// The passes that a whole day has.
struct DayShape {
    first_pass: i32,
    last_pass: i32,
    step: i32,
}

impl DayShape {
    fn new(nearby: &[&[Slot]], step: i32, passes_per_day: Option<i32>) -> Self {
        let first_passes = nearby.iter().map(|day| day[0].pass);
        let last_passes = nearby.iter().map(|day| day[day.len() - 1].pass);
        Self {
            first_pass: first_passes.min().unwrap_or(0),
            last_pass: passes_per_day.or(last_passes.max()).unwrap_or(0),
            step,
        }
    }

    /// From the slot that is due after `previous` to the one that is due before `next`.
    fn between(&self, previous: Slot, next: Slot) -> Span {
        let first = match previous.pass.saturating_add(self.step) {
            pass if pass <= self.last_pass => Slot::new(previous.day, pass),
            _ => Slot::new(day_after(previous.day), self.first_pass),
        };
        let last = match next.pass - self.step {
            pass if pass >= self.first_pass => Slot::new(next.day, pass),
            _ => Slot::new(day_before(next.day), self.last_pass),
        };
        Span::new(first, last)
    }
}

/// The commonest distance between passes, since a job may save or print every nth pass. Of equally
/// common ones, it is the shortest.
fn usual_step(slots: &[Slot]) -> i32 {
    let neighbours = slots.windows(2).filter(|pair| pair[0].day == pair[1].day);
    let mut steps: Vec<i32> = neighbours.map(|pair| pair[1].pass - pair[0].pass).collect();
    steps.sort_by(|a, b| b.cmp(a));
    let commonest = steps
        .chunk_by(|a, b| a == b)
        .max_by_key(|alike| alike.len());
    commonest.map_or(1, |alike| alike[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slot(day_of_2024: u32, pass: i32) -> Slot {
        Slot::new(20_240_000 + day_of_2024, pass)
    }

    #[test]
    fn gaps_reach_across_midnight_and_a_leap_day() {
        let slots = [
            slot(227, 1),
            slot(227, 2),
            slot(227, 3),
            slot(228, 1),
            slot(228, 2),
            slot(301, 2),
        ];
        let missing = Span::new(slot(228, 3), slot(301, 1));
        assert_eq!(find_gaps(&slots, None), [Gap { missing, next: 5 }]);
        let missing = Span::new(slot(227, 4), slot(227, 4));
        assert_eq!(find_gaps(&slots[..5], Some(4)), [Gap { missing, next: 3 }]);
    }

    #[test]
    fn passes_may_count_on_across_days() {
        let slots = [slot(227, 1), slot(227, 2), slot(228, 3), slot(228, 4)];
        assert_eq!(find_gaps(&slots, None), []);
    }
}
