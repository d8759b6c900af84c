//! When a run's files were written, and whether that makes it running or silent.

use joblens_report::follow::{Followed, Observation};

use super::Activity;
use super::dates::{MAX_CLOCK_ERROR, is_copy, lag_of_clock};
use super::rhythm::Rhythm;
use super::timer::Timer;
use crate::common::clock::{DAY, HOUR};
use crate::log_facts::AnalysedLog;
use crate::runs::Run;
use crate::source::trackers::listing::Tracker;

/// Files that were found unwritten for longer than this are old, and not silent.
const MAX_SILENCE: f64 = 6.0 * HOUR;
/// The same where the user says that the job is live. It may have hung over a weekend.
const MAX_WATCHED_SILENCE: f64 = 7.0 * DAY;
/// The length of a silence is brought up to date after this many seconds.
const SILENCE_REFRESH: f64 = 10.0;

/// A log, and what the host has seen of its file.
#[derive(Clone, Copy)]
pub(super) struct SeenLog<'a> {
    pub log: &'a AnalysedLog,
    pub file: &'a Followed,
}

/// What the files of one run show of whether it is still being written.
pub(super) struct Signs<'a> {
    pub logs: Vec<SeenLog<'a>>,
    /// The log that gives the rhythm and the plan.
    pub lead: SeenLog<'a>,
    /// The log that was written last.
    pub latest: SeenLog<'a>,
    /// When a log or a checkpoint was last written.
    pub written: f64,
    pub rhythm: Rhythm,
    /// The seconds for which the run may write nothing.
    pub allowed: f64,
    pub is_overdue: bool,
    /// The host saw a write.
    pub is_seen: bool,
    /// The host saw a write, or else the logs' own clock agrees with their files' dates.
    is_confirmed: bool,
}

impl<'a> Signs<'a> {
    /// Gives `None` if the files are old, or if nothing says that they may be live.
    pub(super) fn new(run: &'a Run, observation: &'a Observation, timer: &Timer) -> Option<Self> {
        let logs = seen_logs(run, observation);
        let by_time = |a: &&SeenLog, b: &&SeenLog| a.file.written.total_cmp(&b.file.written);
        let latest = *logs.iter().max_by(by_time)?;
        let saves = checkpoint_files(run, observation).map(|file| file.written);
        let written = saves.fold(latest.file.written, f64::max);
        let is_seen = logs.iter().any(|seen| seen.file.writes.were_seen());
        let max_silence = if observation.is_watched {
            MAX_WATCHED_SILENCE
        } else {
            MAX_SILENCE
        };
        if !is_seen && timer.has_passed(written + max_silence) {
            return None;
        }

        let lead = *logs.iter().rev().max_by_key(|seen| merit(seen.log))?;
        let rhythm = Rhythm::new(lead);
        let allowed = observation.silent_after.unwrap_or(rhythm.allowed_silence());
        let is_overdue = timer.has_passed(written + allowed);
        let lag = lag_of_clock(&logs, latest.file.written, observation.utc_offset);
        // The last lines of a running job may have no time, like those of an evaluation's bar.
        let max_lag = MAX_CLOCK_ERROR + if is_overdue { 0.0 } else { allowed };
        let is_confirmed = is_seen || lag.is_some_and(|lag| lag <= max_lag);
        (is_confirmed || observation.is_watched).then_some(Self {
            logs,
            lead,
            latest,
            written,
            rhythm,
            allowed,
            is_overdue,
            is_seen,
            is_confirmed,
        })
    }

    /// Whether the files' dates are taken for those of the job's writes.
    pub(super) fn is_believed(&self) -> bool {
        self.is_confirmed || !is_copy(self.lead)
    }

    pub(super) fn activity(&self, timer: &Timer) -> Option<Activity> {
        if !self.is_overdue {
            return self.is_believed().then_some(Activity::Running);
        }
        timer.wake_at(timer.now + SILENCE_REFRESH);
        // A file server's clock may be wrong, so an old date alone is not enough.
        let wait_for_write = self.rhythm.time_to_next_write().min(self.allowed);
        let is_sure =
            self.is_confirmed || timer.has_passed(self.latest.file.found + wait_for_write);
        is_sure.then_some(Activity::Silent)
    }

    /// The time by which the last step of any log had been written.
    pub(super) fn last_step_time(&self) -> Option<f64> {
        let times = self.logs.iter().filter_map(|seen| {
            let offset = seen.last_step_offset()?;
            Some(seen.file.writes.latest_time_of(offset))
        });
        times.reduce(f64::max)
    }
}

/// The logs of the last attempt whose growth shows that the job goes on.
fn seen_logs<'a>(run: &'a Run, observation: &'a Observation) -> Vec<SeenLog<'a>> {
    let logs = run.last_attempt().logs.iter();
    let seen = logs.filter_map(|log| {
        let file = observation.inputs.get(&*log.path)?;
        Some(SeenLog { log, file })
    });
    let mut seen: Vec<SeenLog> = seen.collect();
    // W&B goes on recording the machine's load while the job hangs.
    let is_of_job = |seen: &SeenLog| seen.log.log.tracker() != Some(Tracker::Wandb);
    let has_steps = |seen: &SeenLog| seen.log.progress.is_some();
    if seen.iter().any(|log| is_of_job(log) && has_steps(log)) {
        seen.retain(is_of_job);
    }
    seen
}

/// A job that is writing a checkpoint is not silent.
fn checkpoint_files<'a>(
    run: &'a Run,
    observation: &'a Observation,
) -> impl Iterator<Item = &'a Followed> {
    let inputs = &observation.inputs;
    run.attachments.checkpoints.iter().flat_map(|checkpoint| {
        let folder = format!("{}/", checkpoint.path);
        let from_folder = inputs.range(folder.clone()..);
        let within = from_folder.take_while(move |(path, _)| path.starts_with(&folder));
        let itself = inputs.get(&*checkpoint.path);
        within.map(|(_, file)| file).chain(itself)
    })
}

/// A log with steps is best, then one of the job's own lines, and then the longest.
fn merit(log: &AnalysedLog) -> impl Ord + use<> {
    let length = log
        .progress
        .as_ref()
        .map(|progress| progress.series.samples.len());
    let is_own = !log.log.is_metrics_table() && !log.naming.is_echo;
    (length.is_some(), is_own, length)
}

impl SeenLog<'_> {
    pub(super) fn last_step_offset(&self) -> Option<u64> {
        Some(self.log.progress.as_ref()?.points().last()?.offset)
    }
}
