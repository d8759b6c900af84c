//! The lines of Paddle's `print_global_metrics` and `print_global_auc`.
//!
//! This is no format of its own. A log's lines that mention a global AUC go in, and so does the
//! `monitor_data` of a donefile's record. Each comes out as a [`MetricLine`], with the day and the
//! pass that it is about.

mod line;
mod slot;
mod stored;

use joblens_report::text;
use serde::{Deserialize, Serialize};

pub(crate) use self::line::{Metric, MetricLine, Phase};
pub(crate) use self::slot::{Slot, Span, day_after, day_before, to_date};
pub(crate) use self::stored::{StoredMetricLine, StoredMetricLines};
use crate::common::pattern::pattern;
use crate::source::{Line, Problem, Problems, quoted};

/// A log keeps this many lines of metrics. One more is held while it is open, to show the excess.
const MAX_LINES: usize = 1_000_000;

/// An unfinished line whose row count is below this share of the one before has lost digits.
const MIN_WHOLE_COUNT_SHARE: f64 = 0.3;

/// All lines of global metrics in one log.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct MetricLines {
    pub lines: Vec<MetricLine>,
    /// The last of them has no line feed.
    is_unfinished: bool,
}

impl MetricLines {
    /// Takes a line that mentions a global AUC.
    pub(crate) fn read(&mut self, line: Line, problems: &mut Problems) {
        let ends_early = pattern!(r"(?i)(auc|copc|ctr) *[=:] *\d?\.?\d{0,2}$");
        let is_cut_in_value = !line.ended && ends_early.is_match(line.text);
        match MetricLine::parse(line).filter(|_| !is_cut_in_value) {
            Some(_) if self.lines.len() > MAX_LINES => {}
            Some(found) => {
                self.lines.push(found);
                self.is_unfinished = !line.ended;
            }
            None => problems.at_line(line.number, || {
                let reason = "skipped, as a metric is cut, out of range or no number: ";
                Problem::bad_record(text![reason, quoted(line.text)])
            }),
        }
    }

    /// Takes the lines of the range that follows.
    pub(crate) fn append(&mut self, later: Self, lines_before: u64) {
        if !later.lines.is_empty() {
            self.is_unfinished = later.is_unfinished;
        }
        for mut found in later.lines {
            found.line += lines_before;
            self.lines.push(found);
        }
        self.lines.truncate(MAX_LINES + 1);
    }

    /// Settles what needs the whole log. Nothing may be appended afterwards.
    pub(crate) fn close(&mut self, problems: &mut Problems) {
        if self.lines.len() > MAX_LINES {
            self.lines.truncate(MAX_LINES);
            problems.of_file(Problem::over_limit(
                "it has more than a million lines of global metrics; the later ones were left out",
            ));
        }
        // A count that lost digits would pass for an outage.
        if let [.., previous, last] = &mut self.lines[..]
            && self.is_unfinished
            && last.value(Metric::Count) > 0.0
            && last.value(Metric::Count) < MIN_WHOLE_COUNT_SHARE * previous.value(Metric::Count)
        {
            last.values[Metric::Count as usize] = Some(f64::NAN);
            problems.at_line(last.line, || {
                Problem::bad_record("the line is unfinished, so its pass's rows were not judged")
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range_with_metrics_at(number: u64) -> MetricLines {
        let line = Line {
            text: b"global auc = 0.7",
            number,
            offset: 0,
            ended: true,
            is_amid_ascii: false,
        };
        let mut range = MetricLines::default();
        range.read(line, &mut Problems::default());
        range
    }

    #[test]
    fn a_later_range_goes_on_counting_lines() {
        let mut whole = range_with_metrics_at(3);
        whole.append(range_with_metrics_at(2), 10);
        let numbers: Vec<u64> = whole.lines.iter().map(|found| found.line).collect();
        assert_eq!(numbers, [3, 12]);
    }
}
