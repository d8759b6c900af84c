//! The fourth stage: what follows from one log alone.
//!
//! A parsed [`Log`] and the settings go in, and an [`AnalysedLog`] comes out: its metrics, how far
//! and how fast it trained, the checkpoints that it saved and loaded, its errors, and how it ends.
//! These are worked out in turn:
//!
//! 1. `launches`: where the log was launched again. The verdict is on the last launch.
//! 2. `counters`: what each counter counts, and `metrics`: the series under their titles.
//! 3. `loops`: which loop is the training, by evidence. With none, there is no step.
//! 4. `speed`: which series gives the rate, and what its values mean by the clock.
//! 5. `outcome`: the errors that count, and whether there is evidence of an end.
//!
//! Three words recur. A *launch* is one start of the job within a log. A *pass* is one run of a
//! counter from its start up, such as the steps of one epoch. An *offset* is a line's byte in the
//! file, by which points and events are ordered.
//!
//! Nothing here looks at a second log. Which logs belong together is decided in `runs`.

mod closing;
mod counters;
mod errors;
mod events;
pub(crate) mod extent;
mod final_errors;
pub(crate) mod first_cause;
pub(crate) mod identity;
pub(crate) mod incident;
mod launches;
pub(crate) mod loops;
pub(crate) mod loss;
pub(crate) mod metrics;
pub(crate) mod outcome;
mod plan;
mod planned_end;
mod points;
mod progress;
pub(crate) mod role;
pub(crate) mod saves;
mod series_ref;
pub(crate) mod speed;
pub(crate) mod step_axis;
mod summary;
#[cfg(test)]
mod tests;
pub(crate) mod traceback;
pub(crate) mod watchdogs;

use std::sync::Arc;

use joblens_report::Settings;
use joblens_report::settings::Meaning;
use joblens_report::text::file_name;

use self::identity::Identity;
use self::incident::Origin;
use self::launches::Launches;
use self::loops::{Context, Loops};
use self::metrics::Metric;
pub(crate) use self::outcome::Status;
use self::outcome::{Course, LogOutcome};
use self::plan::Plan;
pub(crate) use self::planned_end::Standing;
pub(crate) use self::progress::{Position, Progress};
pub(crate) use self::role::ProcessRole;
use self::saves::{Load, Save};
pub(crate) use self::series_ref::SeriesRef;
use self::speed::{Speed, Training};
use crate::formats::File;
use crate::formats::log::{Framework, Log, Point};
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
    pub identity: Identity,
    /// The frameworks whose lines it has.
    pub formats: Vec<&'static Framework>,
    pub metrics: Vec<Metric>,
    pub loops: Loops,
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
        let plan = Plan::new(log);
        let launches = Launches::new(log);
        let launch_starts = launches.all();
        let series = counters::settled_series(log, &plan, &launch_starts);
        let mut metrics = metrics::of(series, &launches.with_ends(log));
        let loops = Loops::new(Context {
            metrics: &metrics,
            plan: &plan,
            launch_start: launch_starts.last().copied().unwrap_or(0),
            chosen: settings
                .throughput
                .training_loop
                .get(path, None)
                .map(String::as_str),
        });
        loops.set_phases(&mut metrics);
        let progress = Progress::new(&loops, &metrics);
        let training = Training {
            log,
            metrics: &metrics,
            loops: &loops,
            progress: progress.as_ref(),
        };
        let speed = Speed::of(path, training, &formats, settings);
        // A tracker's step may count the calls that logged a value, whose pace is no throughput.
        let counts_calls = log
            .tracked
            .as_ref()
            .is_some_and(|own| own.steps_count_calls);
        let speed = speed.filter(|speed| !(counts_calls && speed.meaning == Meaning::ClockOnly));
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
        let course = Course {
            metrics: &metrics,
            progress: progress.as_ref(),
            launches: &launches,
            standing: planned_end::standing(&loops, &metrics, &plan),
        };
        let mut outcome = LogOutcome::new(origin, log, course, role);
        if let Some(step) = log.tracked.as_ref().and_then(|own| own.reached_step) {
            outcome.position.step = Some(step as f64);
        }
        Self {
            id,
            path: Arc::clone(path),
            log: Arc::clone(log),
            saves: saves::find_saves(origin, log, course, &outcome),
            identity: Identity::new(log, &naming, progress.as_ref()),
            loads: saves::find_loads(log),
            naming,
            formats,
            metrics,
            loops,
            speed,
            progress,
            role,
            outcome,
        }
    }

    pub(crate) fn last_line(&self) -> Option<LastLine> {
        let process = self.log.last_process()?;
        Some(LastLine {
            line: process.last_line,
            text: for_report(&process.last_text, MAX_LAST_LINE),
        })
    }

    /// Whether it is a result of evaluation that is printed once, after training began.
    pub(crate) fn is_only_result(&self, metric: &Metric) -> bool {
        let start = self.progress.as_ref().and_then(|own| own.points().first());
        let is_late = |only: &Point| start.is_some_and(|start| only.offset >= start.offset);
        metric.is_result() && matches!(metric.main().samples.points(), [only] if is_late(only))
    }

    /// Whether the last value of its training loss is NaN or infinite.
    pub(crate) fn has_nan_loss(&self) -> bool {
        let loss = loss::training_loss(&self.metrics);
        loss.is_some_and(|series| series.samples.bad_tail().is_some())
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

/// Points and events have NaN for what their line does not say. This turns that into `None`.
fn stated(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
