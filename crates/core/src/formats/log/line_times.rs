//! Reads the time of each line and nothing else, for merging logs.

use super::prefix;
use super::shapes::Shapes;

#[derive(Default)]
pub(crate) struct LineTimes {
    shapes: Shapes,
    values: Vec<f64>,
}

impl LineTimes {
    pub(crate) fn time_of(&mut self, line: &[u8]) -> Option<f64> {
        let prefix::Prefixed { date, body, .. } = prefix::split(line, true);
        let joined = (!date.is_empty()).then(|| [date, b" ", body].concat());
        let stamp = self
            .shapes
            .of(joined.as_deref().unwrap_or(body), &mut self.values)
            .layout
            .stamp?;
        Some(stamp.read(&self.values)).filter(|time| time.is_finite())
    }
}
