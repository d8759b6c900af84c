//! What follows from one log alone.

pub(crate) mod incident;
pub(crate) mod metrics;
pub(crate) mod outcome;
pub(crate) mod role;
mod series_ref;
pub(crate) mod speed;
pub(crate) mod step_axis;

use std::sync::Arc;

use joblens_report::Settings;
use joblens_report::text::file_name;

use self::metrics::Metric;
use self::outcome::LogOutcome;
pub(crate) use self::outcome::Status;
pub(crate) use self::role::ProcessRole;
pub(crate) use self::series_ref::SeriesRef;
use self::speed::Speed;
use self::step_axis::StepAxis;
use crate::formats::File;
use crate::formats::log::{Framework, Log};
use crate::source::for_report;
use crate::source::naming::{Naming, naming};

/// The series that shows how far a log got, with the step of each of its points.
pub(crate) struct Progress {
    pub series: SeriesRef,
    pub step_axis: StepAxis,
}

/// A log with all that follows from it alone.
pub(crate) struct AnalysedLog {
    pub path: Arc<str>,
    pub log: Arc<Log>,
    pub naming: Naming,
    pub formats: Vec<&'static Framework>,
    pub metrics: Vec<Metric>,
    pub speed: Option<Speed>,
    /// The series that shows how far it got.
    pub progress: Option<Progress>,
    pub role: Option<ProcessRole>,
    pub outcome: LogOutcome,
}

impl AnalysedLog {
    pub(crate) fn new(file: &File<Log>, settings: &Settings) -> Self {
        let File { path, content: log } = file;
        let (formats, metrics, mut naming) = (log.formats(), log.metrics(), naming(path));
        let speed = Speed::of(path, &metrics, &formats, settings);
        let headline = speed
            .as_ref()
            .map(|speed| &metrics[speed.metric])
            .filter(|metric| metric.is_series());
        let progress = headline
            .or(speed::headline::progress(&metrics))
            .map(|metric| Progress {
                series: metric.main_ref().clone(),
                step_axis: StepAxis::of(metric.main()),
            });
        let role = ProcessRole::of(file_name(path), log, &formats, settings);
        if role.is_some() {
            // Workers and their parameter servers are one job, whatever their names.
            (naming.run, naming.is_part) = (naming.folder.clone(), true);
        }
        let outcome = LogOutcome::of(path, log, &metrics, progress.as_ref(), naming.rank, role);
        Self {
            path: Arc::clone(path),
            log: Arc::clone(log),
            naming,
            formats,
            metrics,
            speed,
            progress,
            role,
            outcome,
        }
    }

    /// The last with words in it.
    pub(crate) fn last_line(&self) -> Option<(u64, String)> {
        let process = self
            .log
            .processes
            .iter()
            .filter(|process| process.last_line > 0)
            .max_by_key(|process| process.last_line)?;
        Some((process.last_line, for_report(&process.last_text, 400)))
    }

    pub(crate) fn last_time(&self) -> Option<f64> {
        let times = self
            .log
            .processes
            .iter()
            .filter_map(|process| process.last_time);
        times
            .max_by_key(|(offset, _)| *offset)
            .map(|(_, time)| time)
    }
}
