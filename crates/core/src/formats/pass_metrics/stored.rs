//! Lines of global metrics as scan files hold them.

use serde::{Deserialize, Serialize};

use super::{MetricLine, MetricLines};

/// The stored form of [`MetricLines`].
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct StoredMetricLines {
    lines: Vec<StoredMetricLine>,
    is_unfinished: bool,
}

impl From<MetricLines> for StoredMetricLines {
    fn from(open: MetricLines) -> Self {
        Self {
            lines: open.lines.into_iter().map(Into::into).collect(),
            is_unfinished: open.is_unfinished,
        }
    }
}

impl StoredMetricLines {
    /// Gives `None` if a line has a value that no reader would have kept.
    pub(crate) fn restore(self) -> Option<MetricLines> {
        let lines = self.lines.into_iter().map(StoredMetricLine::restore);
        Some(MetricLines {
            lines: lines.collect::<Option<_>>()?,
            is_unfinished: self.is_unfinished,
        })
    }
}

/// The stored form of one [`MetricLine`].
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredMetricLine {
    line: u64,
    day: Option<u32>,
    pass: Option<i32>,
    label: String,
    /// AUC, COPC, actual CTR, predicted CTR, bucket error, MAE, RMSE, mean Q and the row count.
    values: [Option<f64>; 9],
}

impl From<MetricLine> for StoredMetricLine {
    fn from(line: MetricLine) -> Self {
        Self {
            line: line.line,
            day: line.day,
            pass: line.pass,
            label: line.label,
            values: line.values,
        }
    }
}

impl StoredMetricLine {
    /// Gives `None` if the line has a value that no reader would have kept.
    pub(crate) fn restore(self) -> Option<MetricLine> {
        let line = MetricLine {
            line: self.line,
            day: self.day,
            pass: self.pass,
            label: self.label,
            values: self.values,
        };
        line.is_consistent().then_some(line)
    }
}
