//! The work of an attempt that its failure undid.

use super::{Cause, Parts};
use crate::analysis::health::RunHealth;
use crate::log_facts::{Progress, Status};
use crate::runs::{Attempt, Run};

/// What is left of an attempt's work.
enum Kept {
    Nothing,
    AllBut {
        steps: f64,
    },
    /// All of it, as far as the files show.
    All,
}

/// Moves what was undone of the attempt at `position` to its cause.
pub(super) fn move_to_cause(parts: &mut Parts, run: &Run, position: usize, health: &RunHealth) {
    let attempt = &run.attempts[position];
    match kept(run, position, health) {
        Kept::Nothing => {
            let hung = parts[Cause::Hangs];
            let failed = parts.total() - hung;
            *parts = Parts::default();
            parts[Cause::Hangs] = hung;
            parts[Cause::FailedJobs] = failed;
        }
        Kept::AllBut { steps } => {
            // The pauses and stalls among those steps have their causes already.
            let log = attempt.timed_log();
            let times = log.and_then(|log| log.speed.as_ref()?.step_times(&log.metrics));
            let lost = times.map_or(0.0, |times| (steps * times.median).clamp(0.0, parts.rest));
            parts.rest -= lost;
            parts[Cause::LostSteps] += lost;
        }
        Kept::All => {}
    }
}

fn kept(run: &Run, position: usize, health: &RunHealth) -> Kept {
    let attempt = &run.attempts[position];
    let later = &run.attempts[position + 1..];
    let status = health
        .verdicts()
        .nth(position)
        .map(|verdict| verdict.status);
    let has_failed = status == Some(Status::Failed);
    // An attempt that another follows is over, even if its logs do not say so.
    if status == Some(Status::Complete) || (later.is_empty() && !has_failed) {
        return Kept::All;
    }
    let has_trained = |attempt: &Attempt| attempt.logs.iter().any(|log| log.progress.is_some());
    if !has_trained(attempt) {
        return if has_failed { Kept::Nothing } else { Kept::All };
    }
    let is_own = |log| attempt.logs.iter().any(|other| other.id == log);
    let saves = &health.saves;
    let last_save = saves
        .all
        .iter()
        .rfind(|save| is_own(save.log) && !save.is_torn());
    let kept_until = match later.iter().find(|next| has_trained(next)) {
        // Where the next attempt went on says more than any line about a save.
        Some(next) => match steps_of(next) {
            Some(next) => Some(resumed_after(next)),
            None => last_save.and_then(|save| save.step),
        },
        None => match &saves.resumable {
            Some(save) => save.step,
            None => return Kept::Nothing,
        },
    };
    let progresses = attempt.logs.iter().filter_map(|log| log.progress.as_ref());
    let last = progresses
        .filter_map(Progress::last_on_axis)
        .reduce(f64::max);
    match (kept_until, last) {
        (Some(0.0), _) if has_failed => Kept::Nothing,
        (Some(kept), Some(last)) if last > kept => Kept::AllBut { steps: last - kept },
        _ => Kept::All,
    }
}

/// The attempt's progress, if that counts the job's own steps. A bar may count from 0 in any case.
fn steps_of(attempt: &Attempt) -> Option<&Progress> {
    let progress = attempt.timed_log()?.progress.as_ref()?;
    let is_within_epochs =
        progress.series.wording.has_own_epoch && !progress.series.wording.has_epoch_after_step;
    (progress.counts_steps() && !progress.is_bar() && !is_within_epochs).then_some(progress)
}

fn resumed_after(progress: &Progress) -> f64 {
    let axis = &progress.step_axis;
    (axis.steps[0] - axis.spacing).max(0.0)
}
