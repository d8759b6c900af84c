//! Days and passes: their order, their names, and which are missing from a sequence.

use jiff::civil::Date;

/// A day, as YYYYMMDD, and a pass. Pass -1 is the start of the day; day 0 stands for none.
pub(crate) type Slot = (u32, i32);
/// The first and the last.
pub(crate) type Span = [Slot; 2];

pub(crate) fn date_of(day: u32) -> Option<Date> {
    let year = i16::try_from(day / 10_000)
        .ok()
        .filter(|year| *year >= 1000)?;
    Date::new(year, (day / 100 % 100) as i8, (day % 100) as i8).ok()
}

fn number_of(date: Date) -> u32 {
    date.year() as u32 * 10_000 + date.month() as u32 * 100 + date.day() as u32
}

/// A day that is no date is taken for a counter.
pub(crate) fn day_after(day: u32) -> u32 {
    date_of(day)
        .and_then(|date| date.tomorrow().ok())
        .map_or(day.saturating_add(1), number_of)
}

pub(crate) fn day_before(day: u32) -> u32 {
    date_of(day)
        .and_then(|date| date.yesterday().ok())
        .map_or(day.saturating_sub(1), number_of)
}

pub(crate) fn spelled(slot: Slot) -> String {
    match slot {
        (day, ..0) => format!("day {day}"),
        (0, pass) => format!("pass {pass}"),
        (day, pass) => format!("day {day}, pass {pass}"),
    }
}

pub(crate) fn spelled_span([first, last]: Span) -> String {
    if first == last {
        spelled(first)
    } else if first.0 == last.0 {
        format!("{} to {}", spelled(first).replace("pass", "passes"), last.1)
    } else {
        format!("{} to {}", spelled(first), spelled(last))
    }
}

/// What is missing between distinct, ordered slots, each with the position of the slot that follows it.
pub(crate) fn gaps(slots: &[Slot], passes_per_day: Option<i32>) -> Vec<(usize, Span)> {
    let step = usual_step(slots);
    let days: Vec<&[Slot]> = slots.chunk_by(|a, b| a.0 == b.0).collect();
    let (mut found, mut at) = (Vec::new(), 0);
    let mut add = |at, span: Span| found.extend((span[0] <= span[1]).then_some((at, span)));
    let between = |a: Slot, b: Slot| [(b.0, a.1.saturating_add(step)), (b.0, b.1 - step)];
    for (index, passes) in days.iter().enumerate() {
        if index > 0 {
            let (previous, next) = (slots[at - 1], passes[0]);
            // Only the days nearby tell how long a day is, since a job's schedule may change.
            let nearby = &days[index.saturating_sub(2)..=index];
            let first = nearby.iter().fold(next.1, |first, day| first.min(day[0].1));
            let last = passes_per_day.unwrap_or(
                nearby
                    .iter()
                    .fold(0, |last, day| last.max(day[day.len() - 1].1)),
            );
            let from = match previous.1.saturating_add(step) {
                pass if pass <= last => (previous.0, pass),
                _ => (day_after(previous.0), first),
            };
            let to = if next.1 - step >= first {
                (next.0, next.1 - step)
            } else {
                (day_before(next.0), last)
            };
            let counts_on_across_days = next.1 > previous.1 && next.0 == day_after(previous.0);
            add(
                at,
                if counts_on_across_days {
                    between(previous, next)
                } else {
                    [from, to]
                },
            );
        }
        for (offset, pair) in passes.windows(2).enumerate() {
            add(at + offset + 1, between(pair[0], pair[1]));
        }
        at += passes.len();
    }
    found
}

/// The commonest distance, since a job may save or print every nth pass.
fn usual_step(slots: &[Slot]) -> i32 {
    let neighbours = slots.windows(2).filter(|pair| pair[0].0 == pair[1].0);
    let mut steps: Vec<i32> = neighbours.map(|pair| pair[1].1 - pair[0].1).collect();
    steps.sort_by(|a, b| b.cmp(a));
    steps
        .chunk_by(|a, b| a == b)
        .max_by_key(|alike| alike.len())
        .map_or(1, |alike| alike[0])
}
