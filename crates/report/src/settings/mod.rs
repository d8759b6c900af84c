//! The user's corrections to joblens's guesses.
//!
//! [`Settings`] holds them as typed values, with one struct for each subject. The CLI fills these
//! in from its flags. The page shows a [`Control`] for each, and gives what the user typed to
//! [`Settings::set`]. An absent value leaves the choice to joblens.

mod control;
mod key;
mod set;

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray, VariantNames};

pub use self::control::{Control, Input};
pub use self::key::SettingKey;
pub use self::set::InvalidSetting;
use crate::Measurement;
use crate::rules::Rule;

/// The entry of a menu that leaves the choice to joblens.
pub const AUTOMATIC: &str = "(automatic)";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub files: FileSettings,
    pub runs: RunSettings,
    pub metrics: MetricSettings,
    pub throughput: ThroughputSettings,
    pub learning: LearningSettings,
    pub compare: CompareSettings,
    pub completion: CompletionSettings,
    pub traces: TraceSettings,
    pub ctr: CtrSettings,
    pub schedule: ScheduleSettings,
    pub programs: ProgramSettings,
    pub state: StateSettings,
    /// The series that the user taught.
    pub rules: Vec<Rule>,
    /// The rates of report files, to compare with.
    pub baselines: Vec<Measurement>,
}

impl Settings {
    /// Adds the rates of a report file. One whose name is taken gets a number, and one that is here
    /// already is only brought back if it was removed.
    pub fn add_baselines(&mut self, added: Vec<Measurement>) {
        for mut baseline in added {
            let given_name = baseline.name.clone();
            for number in 2.. {
                match self.baselines.iter().find(|own| own.name == baseline.name) {
                    Some(known) if known.runs == baseline.runs => break,
                    Some(_) => baseline.name = format!("{given_name} ({number})"),
                    None => {
                        self.baselines.push(baseline.clone());
                        break;
                    }
                }
            }
            self.files.removed.remove(&baseline.name);
        }
    }

    /// The baselines that were not removed.
    pub fn kept_baselines(&self) -> impl Iterator<Item = &Measurement> {
        let all = self.baselines.iter();
        all.filter(|baseline| !self.files.removed.contains(&baseline.name))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileSettings {
    /// For a file's path, the name of its kind in core's table of formats.
    pub kinds: BTreeMap<String, String>,
    /// The paths of the files that are left out of the report.
    pub removed: BTreeSet<String>,
    /// The encoding of texts without a byte order mark, by its WHATWG label. The default is UTF-8.
    pub encoding: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunSettings {
    /// For a log's path, the run that it belongs to.
    pub run_of_log: BTreeMap<String, String>,
    /// For the name that joblens gave a run, the user's name for it.
    pub names: BTreeMap<String, String>,
    /// For a path, the name of the side of a comparison that all logs under it are on.
    pub sides: BTreeMap<String, String>,
    /// The run whose ranks are shown.
    pub inspected_run: Option<String>,
    /// For a run's name, the rank that is looked at, as the grid of ranks names it.
    pub inspected_ranks: BTreeMap<String, String>,
    /// For the name that joblens gave a run, whether the report has it.
    pub shown: BTreeMap<String, bool>,
    /// The runs that are not in `shown` are hidden.
    pub hides_others: bool,
    /// Words that a run's name or settings must have for it to be listed and shown.
    pub filter: Option<String>,
    /// The setting by which the table of runs is grouped.
    pub grouped_by: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MetricSettings {
    /// Words that a metric's name must have for it to get a chart.
    pub filter: Option<String>,
    /// Which charts are shown where not all fit, as its menu words it.
    pub page: Option<String>,
    pub axis: MetricAxis,
    pub smoothing: Smoothing,
    pub has_log_scale: bool,
    /// The runs that repeat a configuration get a curve each, and no band.
    pub has_single_repeats: bool,
}

/// What the horizontal axis of the metrics' charts counts.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum MetricAxis {
    #[default]
    Step,
    Epoch,
    Time,
    Tokens,
}

impl MetricAxis {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThroughputSettings {
    /// The title of the series that stands for the training loop.
    pub training_loop: PerLog<String>,
    /// The title of the series that the throughput comes from.
    pub series: PerLog<String>,
    pub meaning: PerLog<Meaning>,
    /// What the rate counts in a second, such as `tokens/s`.
    pub unit: PerLog<String>,
    pub scope: PerLog<RateScope>,
    /// The first step of the steady state.
    pub warmup: PerLog<f64>,
    /// The samples in one step, on all devices together.
    pub batch_size: PerLog<f64>,
    pub x_axis: XAxis,
}

/// What the values of the series that gives a throughput mean.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, EnumString, IntoStaticStr, VariantNames,
)]
pub enum Meaning {
    #[strum(serialize = "as logged")]
    AsLogged,
    #[strum(serialize = "average so far")]
    RunningAverage,
    #[strum(serialize = "time so far")]
    TimeSoFar,
    #[strum(serialize = "time since last line")]
    TimeSincePreviousLine,
    /// The values are not used, but the steps and the clock of their lines.
    #[strum(serialize = "clock only")]
    ClockOnly,
}

/// The part of a job whose work a rate counts.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, EnumString, IntoStaticStr, VariantNames,
)]
pub enum RateScope {
    #[strum(serialize = "global")]
    Global,
    #[strum(serialize = "per device")]
    PerDevice,
    #[strum(serialize = "per thread")]
    PerThread,
    #[strum(serialize = "as logged")]
    AsLogged,
}

/// The logs that a value is set for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LogScope {
    All,
    /// The log at this path.
    Log(String),
    /// The logs whose rate has this unit, which share one chart.
    Unit(String),
}

/// Values for overlapping sets of logs, in the order in which they were set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PerLog<T>(Vec<(LogScope, T)>);

impl<T> Default for PerLog<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> PerLog<T> {
    pub fn set(&mut self, scope: LogScope, value: Option<T>) {
        self.0.retain(|(other, _)| *other != scope);
        self.0.extend(value.map(|value| (scope, value)));
    }

    /// The value that was set last among those that apply to a log. `unit` is that of its rate.
    pub fn get(&self, path: &str, unit: Option<&str>) -> Option<&T> {
        let applies = |scope: &LogScope| match scope {
            LogScope::All => true,
            LogScope::Log(other) => other == path,
            LogScope::Unit(other) => Some(other.as_str()) == unit,
        };
        let (_, value) = self.0.iter().rfind(|(scope, _)| applies(scope))?;
        Some(value)
    }
}

/// What the horizontal axis of a run's charts counts.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum XAxis {
    #[default]
    Step,
    Time,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Smoothing {
    #[default]
    None,
    Light,
    Medium,
    Heavy,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LearningSettings {
    /// The label of the metric that runs are judged by.
    pub metric: Option<String>,
    pub goal: Option<Goal>,
    /// All runs with the same metric are ranked together, whatever their files say of their data.
    pub is_one_task: bool,
}

/// Which end of a metric is the best.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Goal {
    Min,
    Max,
}

impl Goal {
    /// The better value sorts first.
    pub fn order(self, own: f64, other: f64) -> Ordering {
        match self {
            Self::Min => own.total_cmp(&other),
            Self::Max => other.total_cmp(&own),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CompareSettings {
    /// For a run's name, the configuration that it repeats.
    pub configuration_of_run: BTreeMap<String, String>,
    /// The configuration that the others are compared with.
    pub baseline: Option<String>,
    /// How far single runs are taken to differ by chance, in percent.
    pub noise_floor: Option<f64>,
    /// The change that still counts as the same, in percent.
    pub tolerance: Option<f64>,
    /// Setting a method also asks for a sweep where the runs' names suggest none.
    pub sweep_method: Option<SweepMethod>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, EnumString, IntoStaticStr, VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum SweepMethod {
    /// The rate of the steady state.
    Steady,
    /// The numbers of PatrickStar's process_logs.py.
    Classic,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CompletionSettings {
    /// Whether the user switched the completion check on or off.
    pub is_asked: Option<bool>,
    /// The text that ends a worker's log.
    pub worker_marker: Option<String>,
    /// The text that ends a parameter server's log.
    pub server_marker: Option<String>,
    /// A text that a worker's first line must have.
    pub first_line: Option<String>,
    /// A text in the names of the parameter servers' logs.
    pub server_name: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TraceSettings {
    /// For a trace's path, the set that it belongs to.
    pub set_of_file: BTreeMap<String, String>,
    /// The set that is looked at.
    pub inspected_set: Option<String>,
    /// For a trace's path and a rank in it, the microseconds by which that rank's clock is ahead.
    pub clock_offsets: BTreeMap<String, BTreeMap<u32, f64>>,
    /// No clock is corrected.
    pub keeps_own_clocks: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CtrSettings {
    /// For a file's path, the set of predictions that it belongs to.
    pub set_of_file: BTreeMap<String, String>,
    /// For a role, its column's name, its number from 1, or [`ColumnRole::NONE`].
    pub columns: BTreeMap<ColumnRole, String>,
    pub buckets: Option<u64>,
    /// The model that the others are compared with.
    pub base_model: Option<String>,
    /// Whether the metrics that only Paddle has are shown. By default they are for Paddle's files.
    pub shows_paddle: Option<bool>,
}

/// What a column of predictions is for.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum ColumnRole {
    Label,
    Score,
    #[strum(serialize = "second score")]
    SecondScore,
    Q,
    Weight,
    User,
    Id,
    Segment,
}

impl ColumnRole {
    pub const ALL: [Self; 8] = *Self::VARIANTS.first_chunk().unwrap();
    /// Stands in place of a column's name, for a role that no column has.
    pub const NONE: &'static str = "none";

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Label => "Label",
            Self::Score => "Score",
            Self::SecondScore => "Second score",
            Self::Q => "q",
            Self::Weight => "Weight",
            Self::User => "User",
            Self::Id => "Row id",
            Self::Segment => "Segment",
        }
    }
}

/// How an online job cuts a day's data into passes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScheduleSettings {
    /// One hour or a range of them, as fleet_util takes it.
    pub hours: Option<String>,
    pub split_minutes: Option<usize>,
    pub splits_per_pass: Option<usize>,
    /// The data is placed by hour, and not by split.
    pub is_hourly: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramSettings {
    /// For a program, the one that it was pruned from.
    pub training_program: ProgramChoices,
    /// For saved variables, the program that they are checked against.
    pub saved_program: ProgramChoices,
    /// The path of the program whose tables are shown.
    pub shown: Option<String>,
    /// A text to find in those tables.
    pub search: Option<String>,
    /// For a program's path, the variable or operator that is selected.
    pub selections: BTreeMap<String, String>,
    /// The Paddle whose names the exports use.
    pub dialect: Option<PaddleVersion>,
}

/// Which program goes with each file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramChoices {
    pub of_path: BTreeMap<String, ProgramChoice>,
    /// Applies to the paths that have no choice of their own.
    pub of_others: Option<ProgramChoice>,
}

impl ProgramChoices {
    pub fn get(&self, path: &str) -> Option<&ProgramChoice> {
        self.of_path.get(path).or(self.of_others.as_ref())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, EnumString)]
pub enum ProgramChoice {
    #[strum(serialize = "(none)")]
    None,
    #[strum(default)]
    Path(String),
}

impl ProgramChoice {
    /// The entry of a menu that stands for no program.
    pub const NONE: &'static str = "(none)";
}

#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, EnumString, IntoStaticStr, VariantNames,
)]
pub enum PaddleVersion {
    #[strum(serialize = "Paddle 2")]
    Paddle2,
    #[strum(serialize = "Paddle 3")]
    Paddle3,
}

/// What the State tab shows of a parameter server's keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StateSettings {
    pub key: Option<String>,
    pub property: Option<String>,
    /// The properties that are left out.
    pub ignored: Vec<String>,
    /// The properties that are known to be long are left out too.
    pub is_minimal: bool,
}
