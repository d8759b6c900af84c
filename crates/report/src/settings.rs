//! The user's corrections to joblens's guesses, and the controls that make them.

use serde::{Deserialize, Serialize};

/// What can be corrected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Knob {
    /// A file's kind.
    Kind,
    /// Leaves a file out of the report.
    Removed,
    /// The series that a log's throughput comes from.
    Series,
    /// The first step of the steady state: of one log, or of all logs of one unit.
    Warmup,
    /// The samples in one of a log's steps, on all devices together.
    BatchSize,
    /// The run that a log belongs to.
    Run,
    /// A run's name, by the name that joblens gave it.
    RunName,
    /// The configuration that a run repeats.
    Configuration,
    /// Makes all logs under a path one configuration, of this name.
    Side,
    Baseline,
    /// In percent: how far single runs are taken to differ by chance.
    NoiseFloor,
    /// In percent: the change that still counts as the same.
    Tolerance,
    SweepMethod,
    /// Steps or time.
    XAxis,
    /// The series in the second chart, and how it is drawn.
    Plotted,
    Smoothing,
    LogScale,
    /// The prediction set that a file belongs to.
    PredictionSet,
    /// The name or number of the column that has a `ColumnRole`.
    Column,
    Buckets,
    /// The model that the others are compared with.
    BaseModel,
    /// The set that a trace belongs to, and the set that is looked at.
    TraceSet,
    InspectedSet,
    /// Microseconds that one rank's clock is ahead, and whether any clock is corrected.
    ClockOffset,
    AlignClocks,
    /// The run whose ranks are shown, and the rank that is looked at.
    InspectedRun,
    InspectedRank,
    /// The texts that end a worker's and a parameter server's log.
    WorkerMarker,
    ServerMarker,
    /// A text that a worker's first line must have.
    FirstLine,
    /// A text in the names of the parameter servers' logs.
    ServerName,
    /// Shows the completion check whatever the logs are.
    Check,
    /// The program that another was pruned from, and the one that saved variables are checked against.
    TrainingProgram,
    SavedProgram,
    /// The program whose tables are shown, a text to find in them, and the variable or operator that is selected.
    ShownProgram,
    ProgramSearch,
    ProgramSelection,
    /// The Paddle whose names the exports use.
    ProgramDialect,
    /// Never set: its subject is the file that a download is made from.
    Export,
    /// The key that the State tab shows, and which of its properties.
    StateKey,
    StateProperty,
    StateIgnore,
    StateMinimal,
    /// An online job's schedule. The interval is in minutes.
    Hours,
    SplitInterval,
    SplitsPerPass,
    HourlyData,
}

/// What a column of predictions is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnRole {
    Label,
    Score,
    SecondScore,
    Q,
    Weight,
    User,
    Id,
    Segment,
}

impl ColumnRole {
    pub const ALL: [Self; 8] =
        [Self::Label, Self::Score, Self::SecondScore, Self::Q, Self::Weight, Self::User, Self::Id, Self::Segment];
    /// In place of a column's name.
    pub const NONE: &'static str = "none";

    pub fn name(self) -> &'static str {
        ["label", "score", "second score", "q", "weight", "user", "id", "segment"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Label", "Score", "Second score", "q", "Weight", "User", "Row id", "Segment"][self as usize]
    }
}

/// A knob, and the file or run that it is turned for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub knob: Knob,
    pub subject: String,
}

impl Knob {
    /// The kind of file that is read again when it changes.
    pub fn kind_to_read(self) -> Option<&'static str> {
        match self {
            Self::WorkerMarker | Self::ServerMarker => Some("log"),
            Self::Column | Self::Buckets => Some("predictions"),
            _ => None,
        }
    }

    pub fn of(self, subject: &str) -> Field {
        Field { knob: self, subject: subject.into() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    values: Vec<(Field, String)>,
    pub rules: Vec<crate::rules::Rule>,
    /// From report files.
    pub baselines: Vec<crate::Measurement>,
}

impl Settings {
    /// An empty value gives the choice back to joblens.
    pub fn set(&mut self, field: Field, value: &str) {
        self.values.retain(|(other, _)| *other != field);
        if !value.trim().is_empty() {
            self.values.push((field, value.trim().into()));
        }
    }

    pub fn get(&self, knob: Knob, subject: &str) -> Option<&str> {
        self.all(knob).find(|(other, _)| *other == subject).map(|(_, value)| value)
    }

    /// The value that was set last for any of the subjects.
    pub fn latest(&self, knob: Knob, subjects: &[&str]) -> Option<f64> {
        let latest = self.all(knob).filter(|(subject, _)| subjects.contains(subject)).last()?;
        self.number(knob, latest.0)
    }

    pub fn number(&self, knob: Knob, subject: &str) -> Option<f64> {
        self.get(knob, subject)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// Each subject for which `knob` is set, with its value.
    pub fn all(&self, knob: Knob) -> impl Iterator<Item = (&str, &str)> {
        let matching = self.values.iter().filter(move |(field, _)| field.knob == knob);
        matching.map(|(field, value)| (field.subject.as_str(), value.as_str()))
    }
}

/// A place to change one setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Control {
    pub label: String,
    pub field: Field,
    pub input: Input,
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    Choice(Vec<String>),
    Text,
    Number,
    Switch,
    Button,
    /// A button that saves the file which the value names.
    Download,
}

impl Control {
    pub fn new(label: impl Into<String>, field: Field, input: Input, value: impl Into<String>) -> Self {
        Self { label: label.into(), field, input, value: value.into() }
    }
}
