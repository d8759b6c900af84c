//! Which runs are being written, and which have gone silent. docs/reference/methods/following.md
//! has the method.
//!
//! The [`Runs`] and the host's [`Observation`] go in, and [`Activities`] come out, with a [`Pulse`]
//! for each run that may be live. `signs` gathers when its files were written, `dates` tells a
//! write from a copy, and `rhythm` finds how long the job may take to write again. `patience` says
//! whether it is too early to call an error or an end final, so this subject comes before `health`.

mod dates;
mod gaps;
mod patience;
mod rhythm;
mod signs;
#[cfg(test)]
mod tests;
mod timer;

use joblens_report::RunId;
use joblens_report::follow::Observation;
use serde::Serialize;

pub(crate) use self::patience::Patience;
use self::signs::Signs;
use self::timer::Timer;
use crate::log_facts::extent::Extent;
use crate::log_facts::{LogId, Progress};
use crate::runs::{Run, Runs};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) enum Activity {
    Running,
    Silent,
}

pub(crate) struct Activities {
    /// In the order of the runs' ids.
    pulses: Vec<Option<Pulse>>,
    pub now: f64,
    /// The first time at which any of this changes though no file does.
    pub next_change: Option<f64>,
}

/// What the writes to one run's files show.
pub(crate) struct Pulse {
    /// Whether it is running or silent, unless it has ended. It is absent until that is known.
    pub activity: Option<Activity>,
    /// When any of its files was last written.
    pub written: f64,
    /// The log that was written last.
    pub latest_log: LogId,
    /// Nothing but dates shows that these are the job's own files.
    pub may_be_copies: bool,
    /// Absent unless the log counts steps.
    pub seconds_per_step: Option<f64>,
    /// Present if it has only printed other lines for longer than it may be silent.
    pub seconds_without_step: Option<f64>,
    pub extent: Option<Extent>,
    pub seconds_left: Option<f64>,
    /// Present if the host goes on looking, so that a verdict can wait.
    pub patience: Option<Patience>,
}

impl Activities {
    pub(crate) fn new(runs: &Runs, observation: &Observation) -> Self {
        let timer = Timer::new(observation.now);
        let pulse = |run| Pulse::new(run, observation, &timer);
        Self {
            pulses: runs.all.iter().map(pulse).collect(),
            now: observation.now,
            next_change: timer.next_deadline(),
        }
    }

    pub(crate) fn of(&self, run: RunId) -> Option<&Pulse> {
        self.pulses[run.0].as_ref()
    }
}

impl Pulse {
    /// Gives `None` for a run whose files are old or copies.
    fn new(run: &Run, observation: &Observation, timer: &Timer) -> Option<Self> {
        let signs = Signs::new(run, observation, timer)?;
        let lead = signs.lead.log;
        let last_step = signs.last_step_time();
        let stepless_since = last_step.filter(|time| timer.has_passed(time + signs.allowed));
        let is_stepping = !signs.is_overdue && stepless_since.is_none();
        let pace = signs.rhythm.pace;
        let counts_steps = lead.progress.as_ref().is_some_and(Progress::counts_steps);
        let extent = Extent::of(lead);
        let seconds_left = extent.and_then(|extent| extent.seconds_left(pace));
        let is_followed = signs.is_seen || (observation.is_watched && signs.is_believed());
        Some(Self {
            activity: signs.activity(timer),
            written: signs.written,
            latest_log: signs.latest.log.id,
            may_be_copies: !signs.is_seen && !observation.is_watched,
            seconds_per_step: pace.filter(|_| counts_steps),
            seconds_without_step: stepless_since.map(|time| timer.now - time),
            extent,
            seconds_left: seconds_left.filter(|_| is_stepping),
            patience: is_followed.then(|| Patience::new(&signs, is_stepping, timer)),
        })
    }

    /// Whether nothing more is to be expected of a run that has an end.
    pub(crate) fn is_over(&self, is_end_stated: bool) -> bool {
        let patience = self.patience.as_ref();
        patience
            .is_none_or(|patience| patience.is_over || (is_end_stated && patience.is_over_if_sure))
    }
}
