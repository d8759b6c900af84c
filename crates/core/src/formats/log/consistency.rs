//! What the reader makes sure of and a stored log may lack. See `ParsedFile::is_consistent`.

use super::{Log, Point, ProcessStats, Series};
use crate::formats::pass_metrics::MetricLine;
use crate::source::are_counts;

fn is_in_a_file(point: &Point) -> bool {
    are_counts([point.offset, point.line])
}

fn is_sound(Series { samples, drawn, .. }: &Series) -> bool {
    let (seen, kept, bad_tail) = (
        samples.len(),
        samples.points().len() as u64,
        samples.bad_tail(),
    );
    let mut points = samples.points().iter().chain(samples.first()).chain(drawn);
    samples.is_consistent()
        && are_counts([seen])
        && if samples.is_pooled() {
            kept <= seen
        } else {
            kept == seen
        }
        && samples.first().is_some() == (seen > 0)
        && samples
            .iter()
            .try_fold(seen, |left, (_, pool)| left.checked_sub(pool.count))
            .is_some()
        && points.all(is_in_a_file)
        && bad_tail.is_none_or(|(first, count)| is_in_a_file(&first) && count <= seen)
}

impl Log {
    pub(crate) fn is_consistent(&self) -> bool {
        let mut seen_in = self
            .templates
            .entries
            .iter()
            .flat_map(|entry| &entry.seen_in);
        seen_in.all(|(process, line)| *process < self.processes.len() && are_counts([*line]))
            && self.processes.iter().all(
                |ProcessStats {
                     lines, last_line, ..
                 }| are_counts([*lines, *last_line]),
            )
            && self.events.is_consistent()
            && self.series.iter().all(is_sound)
            && self.doubtful.iter().all(|(.., point)| is_in_a_file(point))
            && self.passes.lines.iter().all(MetricLine::is_consistent)
    }
}
