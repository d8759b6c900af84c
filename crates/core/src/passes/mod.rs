//! The CTR metrics that an online job prints after each pass, and which passes went wrong.

mod episodes;
mod flags;
mod judge;
mod lines;
mod present;
mod slots;
mod streams;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use self::episodes::breach;
pub(crate) use self::flags::Flag;
pub(crate) use self::lines::{MetricLine, MetricLines};
pub(crate) use self::present::add_to;
pub(crate) use self::slots::{Slot, Span, date_of, day_after, day_before, gaps, spelled, spelled_span};
pub(crate) use self::streams::{Stream, logged, streams, to_json, troubles};
