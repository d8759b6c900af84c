//! The place of a pass in an online job's calendar.

use jiff::civil::Date;

/// A day with an earlier year has fewer than eight digits, and is a counter.
const MIN_YEAR: i16 = 1000;

/// A day and a pass of it. Slots are ordered by time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot {
    /// A date as YYYYMMDD, a counter of days, or [`Self::NO_DAY`].
    pub day: u32,
    /// A number that counts from 1, or [`Self::DAY_START`].
    pub pass: i32,
}

impl Slot {
    /// The day of a pass whose line names none.
    pub(crate) const NO_DAY: u32 = 0;
    /// The pass under which Paddle lists what it saves before a day's first pass.
    pub(crate) const DAY_START: i32 = -1;

    pub(crate) fn new(day: u32, pass: i32) -> Self {
        Self { day, pass }
    }

    pub(crate) fn is_day_start(self) -> bool {
        self.pass < 0
    }
}

/// The slots from `first` to `last`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub first: Slot,
    pub last: Slot,
}

impl Span {
    pub(crate) fn new(first: Slot, last: Slot) -> Self {
        Self { first, last }
    }
}

/// The date that a day stands for, if it is one as YYYYMMDD.
pub(crate) fn to_date(day: u32) -> Option<Date> {
    let year = i16::try_from(day / 10_000)
        .ok()
        .filter(|year| *year >= MIN_YEAR)?;
    Date::new(year, (day / 100 % 100) as i8, (day % 100) as i8).ok()
}

fn to_day(date: Date) -> u32 {
    date.year() as u32 * 10_000 + date.month() as u32 * 100 + date.day() as u32
}

/// The next date. A day that is no date is taken for a counter.
pub(crate) fn day_after(day: u32) -> u32 {
    let tomorrow = to_date(day).and_then(|date| date.tomorrow().ok());
    tomorrow.map_or(day.saturating_add(1), to_day)
}

/// The previous date. A day that is no date is taken for a counter.
pub(crate) fn day_before(day: u32) -> u32 {
    let yesterday = to_date(day).and_then(|date| date.yesterday().ok());
    yesterday.map_or(day.saturating_sub(1), to_day)
}
