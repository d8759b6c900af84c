//! Names one setting.

use serde::{Deserialize, Serialize};

use super::{ColumnRole, LogScope};

/// One field of [`Settings`](super::Settings), with the file or run that it is set for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SettingKey {
    FileKind(String),
    Removed(String),
    Encoding,

    RunOfLog(String),
    RunName(String),
    InspectedRun,
    InspectedRank(String),
    ShownRun(String),
    AllRunsShown,
    RunFilter,
    GroupRunsBy,

    MetricFilter,
    MetricPage,
    MetricAxis,
    Smoothing,
    LogScale,
    RepeatsAsBand,

    TrainingLoop(LogScope),
    Series(LogScope),
    Meaning(LogScope),
    RateUnit(LogScope),
    RateScope(LogScope),
    Warmup(LogScope),
    BatchSize(LogScope),
    XAxis,

    Metric,
    Goal,
    OneTask,

    Configuration(String),
    Baseline,
    NoiseFloor,
    SweepMethod,

    CheckCompletion,
    WorkerMarker,
    ServerMarker,
    FirstLine,
    ServerName,

    TraceSet(String),
    InspectedSet,
    ClockOffset { path: String, rank: u32 },
    AlignClocks,

    PredictionSet(String),
    Column(ColumnRole),
    Buckets,
    BaseModel,
    PaddleMetrics,

    Hours,
    SplitInterval,
    SplitsPerPass,
    HourlyData,

    TrainingProgram(String),
    SavedProgram(String),
    ShownProgram,
    ProgramSearch,
    ProgramSelection(String),
    ProgramDialect,

    StateKey,
    StateProperty,
    StateIgnore,
    StateMinimal,
}

impl SettingKey {
    /// Whether each letter that is typed takes effect at once.
    pub fn is_filter(&self) -> bool {
        matches!(self, Self::RunFilter | Self::MetricFilter)
    }

    /// Whether every chart keeps its horizontal axis, so that a zoom still means the same.
    pub fn keeps_zoom(&self) -> bool {
        matches!(
            self,
            Self::RunName(_)
                | Self::ShownRun(_)
                | Self::AllRunsShown
                | Self::RunFilter
                | Self::MetricFilter
                | Self::MetricPage
                | Self::Smoothing
                | Self::LogScale
                | Self::RepeatsAsBand
        )
    }
}
