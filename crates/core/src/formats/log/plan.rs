//! What the head of a log and the settings say about how to read it.

use serde::{Deserialize, Serialize};

use super::markers::Markers;
use super::metrics_table::MetricsTable;
use super::prefix;
use super::series::MetricKey;
use super::user_rules::UserRule;
use crate::formats::Head;

/// Fewer leading numbers than this may grow by chance.
const MIN_GROWING_NUMBERS: usize = 3;

/// How many values of a series are kept before they are pooled.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Detail {
    /// This holds for rates, times and losses.
    major: u64,
    /// This holds for all other series.
    minor: u64,
}

impl Detail {
    /// The detail of those logs of a large run that are not among its longest.
    pub(super) const COARSE: Self = Self {
        major: 1 << 6,
        minor: 1 << 3,
    };

    pub(super) fn capacity_for(self, key: &MetricKey) -> u64 {
        if key.is_minor() {
            self.minor
        } else {
            self.major
        }
    }
}

/// How to read one log. All of its ranges get the same plan.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// The file's name or the user says that this is a log, whatever is found in it.
    pub(super) is_certain: bool,
    /// A leading `2: ` names a task of `srun -l`, and not a step.
    pub(super) has_task_prefixes: bool,
    pub(super) table: Option<MetricsTable>,
    pub(super) rules: Vec<UserRule>,
    pub(super) markers: Markers,
    pub(super) detail: Detail,
}

impl Plan {
    /// The plan for a file that is surely a log.
    pub(super) fn new(head: &Head, table: Option<MetricsTable>) -> Self {
        Self {
            is_certain: true,
            has_task_prefixes: !leading_numbers_count_steps(head.lines),
            table,
            rules: head.settings.rules.iter().map(UserRule::from).collect(),
            markers: Markers::from_settings(head.settings),
            detail: Detail {
                major: head.limits.major_values,
                minor: head.limits.minor_values,
            },
        }
    }

    /// The same plan at the coarse level of detail.
    pub(crate) fn coarse(&self) -> Self {
        Self {
            detail: Detail::COARSE,
            ..self.clone()
        }
    }
}

/// The numbers of tasks repeat, so a leading number that only ever grows counts steps.
fn leading_numbers_count_steps(lines: &[&[u8]]) -> bool {
    let numbers: Vec<u32> = lines
        .iter()
        .filter_map(|line| prefix::task(line))
        .map(|(number, _)| number)
        .collect();
    numbers.len() >= MIN_GROWING_NUMBERS && numbers.is_sorted_by(|a, b| a < b)
}
