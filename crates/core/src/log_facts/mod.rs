//! The fourth stage: what follows from one log alone.
//!
//! A parsed [`Log`] and the settings go in, and an [`AnalysedLog`] comes out: its metrics, how far
//! and how fast it trained, the checkpoints that it saved and loaded, its errors, and how it ends.
//! Nothing here looks at a second log. Which logs belong together is decided in `runs`.

mod errors;
pub(crate) mod first_cause;
pub(crate) mod incident;
pub(crate) mod loss;
pub(crate) mod metrics;
pub(crate) mod outcome;
mod plan;
pub(crate) mod role;
pub(crate) mod saves;
mod series_ref;
pub(crate) mod speed;
pub(crate) mod step_axis;

use std::sync::Arc;

use joblens_report::Settings;
use joblens_report::text::file_name;

use self::incident::Origin;
use self::metrics::Metric;
use self::outcome::LogOutcome;
pub(crate) use self::outcome::Status;
pub(crate) use self::role::ProcessRole;
use self::saves::{Load, Save};
pub(crate) use self::series_ref::SeriesRef;
use self::speed::{Speed, headline};
use self::step_axis::{StepAxis, StepUnit};
use crate::formats::File;
use crate::formats::log::{Framework, Log, Point, Role};
use crate::source::for_report;
use crate::source::naming::{Naming, naming};

/// The characters of a log's last line that are kept.
const MAX_LAST_LINE: usize = 400;

/// A log's position among all logs, which are in the order of their paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LogId(pub usize);

/// A log with all that follows from it alone.
pub(crate) struct AnalysedLog {
    pub id: LogId,
    pub path: Arc<str>,
    pub log: Arc<Log>,
    pub naming: Naming,
    /// The frameworks whose lines it has.
    pub formats: Vec<&'static Framework>,
    pub metrics: Vec<Metric>,
    pub speed: Option<Speed>,
    pub progress: Option<Progress>,
    /// Present only where each process must print an end of its own.
    pub role: Option<ProcessRole>,
    pub outcome: LogOutcome,
    /// The checkpoints that it wrote, in order.
    pub saves: Vec<Save>,
    /// Its attempts to load a checkpoint, in order.
    pub loads: Vec<Load>,
}

/// The series that shows how far a log got, with the step of each of its points.
pub(crate) struct Progress {
    pub series: SeriesRef,
    pub step_axis: StepAxis,
}

/// The last line of a log that has words in it.
pub(crate) struct LastLine {
    pub line: u64,
    /// Shortened, and without credentials.
    pub text: String,
}

impl AnalysedLog {
    pub(crate) fn new(id: LogId, file: &File<Log>, settings: &Settings) -> Self {
        let File { path, content: log } = file;
        let formats = log.formats();
        let metrics = log.metrics();
        let speed = Speed::of(path, &metrics, &formats, settings);
        let progress = Progress::new(&metrics, speed.as_ref());
        let role = ProcessRole::new(file_name(path), log, &formats, settings);
        let mut naming = naming(path);
        if role.is_some() {
            // Workers and their parameter servers are one job, whatever their names.
            naming.run = naming.folder.clone();
            naming.is_part = true;
        }
        let origin = Origin {
            log: id,
            path,
            rank: naming.rank,
        };
        let outcome = LogOutcome::new(origin, log, &metrics, progress.as_ref(), role);
        Self {
            id,
            path: Arc::clone(path),
            log: Arc::clone(log),
            saves: saves::find_saves(origin, log, progress.as_ref(), &outcome),
            loads: saves::find_loads(log),
            naming,
            formats,
            metrics,
            speed,
            progress,
            role,
            outcome,
        }
    }

    pub(crate) fn last_line(&self) -> Option<LastLine> {
        let processes = self.log.processes.iter();
        let process = processes
            .filter(|process| process.last_line > 0)
            .max_by_key(|process| process.last_line)?;
        Some(LastLine {
            line: process.last_line,
            text: for_report(&process.last_text, MAX_LAST_LINE),
        })
    }

    /// The time of the last line that has one.
    pub(crate) fn last_time(&self) -> Option<f64> {
        let processes = self.log.processes.iter();
        let (_, time) = processes
            .filter_map(|process| process.last_time)
            .max_by_key(|(offset, _)| *offset)?;
        Some(time)
    }
}

impl Progress {
    /// Follows the series that gives the speed, or else the best one that counts steps.
    fn new(metrics: &[Metric], speed: Option<&Speed>) -> Option<Self> {
        let metric = speed
            .map(|speed| &metrics[speed.metric])
            .filter(|metric| metric.is_series())
            .or_else(|| headline::progress(metrics))?;
        Some(Self {
            series: metric.main_ref().clone(),
            step_axis: StepAxis::of(metric.main()),
        })
    }

    pub(crate) fn points(&self) -> &[Point] {
        self.series.samples.points()
    }

    /// Whether the axis counts steps, and not epochs or logged values.
    pub(crate) fn counts_steps(&self) -> bool {
        self.step_axis.unit == StepUnit::Step
    }

    /// Whether it is a progress bar, whose counter and clock start at 0 each time it is shown.
    pub(crate) fn is_bar(&self) -> bool {
        self.series.name.role == Role::Bar
    }

    pub(crate) fn first_of_last_launch(&self) -> &Point {
        &self.points()[self.step_axis.last_launch().start]
    }
}

/// Points and events have NaN for what their line does not say. This turns that into `None`.
fn stated(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
