//! Reads the time of each line and nothing else, for merging logs.

use super::prefix;
use super::shapes::Shapes;

/// Remembers where the lines that it has seen keep their times.
#[derive(Default)]
pub(crate) struct LineTimes {
    shapes: Shapes,
    values: Vec<f64>,
    joined: Vec<u8>,
}

impl LineTimes {
    pub(crate) fn time_of(&mut self, line: &[u8]) -> Option<f64> {
        // A leading number has no time, whether it names a task or a step.
        let has_tasks = true;
        let text = prefix::split(line, has_tasks).dated_body(&mut self.joined);
        let shape = self.shapes.find_or_add(text, &mut self.values);
        let time = shape.layout.stamp?.read(&self.values);
        time.is_finite().then_some(time)
    }
}
