//! Keeps a verdict from flickering while the job's files are being written.

use super::incidents::shows_death;
use crate::analysis::activity::Patience;
use crate::log_facts::first_cause::first_cause;
use crate::log_facts::incident::Incident;
use crate::log_facts::loops::Loop;
use crate::log_facts::{AnalysedLog, Standing};
use crate::runs::Attempt;

/// Takes out the errors that the job got past or may yet get past, and gives the first cause among
/// the latter.
pub(super) fn take_errors(incidents: &mut Vec<Incident>, patience: &Patience) -> Option<Incident> {
    if patience.is_resuming {
        incidents.clear();
    }
    if incidents.iter().any(shows_death) {
        return None;
    }
    // A loss that is NaN has no message, and fails a job that goes on.
    let may_be_caught = |error: &Incident| error.message().is_some();
    incidents.retain(|error| !(may_be_caught(error) && patience.has_survived(error)));
    if !patience.awaits_steps {
        return None;
    }
    let open: Vec<Incident> = incidents
        .extract_if(.., |error| may_be_caught(error))
        .collect();
    first_cause(&open).cloned()
}

/// A summary or a "done" may be that of one stage, unless the plan is reached.
pub(super) fn may_go_on_after_end(attempt: &Attempt, patience: &Patience) -> bool {
    let logs = || attempt.logs.iter();
    if logs().any(|log| log.outcome.is_end_certain) {
        return false;
    }
    let mut at_plan = logs()
        .filter(|log| matches!(log.outcome.standing, Standing::Reached(_)))
        .peekable();
    if at_plan.peek().is_none() {
        return !patience.is_over;
    }
    !patience.is_overdue && at_plan.all(|log| may_be_first_epoch(log))
}

/// A single full bar, in a log that names no epochs, may be followed by another.
fn may_be_first_epoch(log: &AnalysedLog) -> bool {
    let is_one_bar = |one: &Loop| one.series.wording.is_unnamed && one.passes().len() == 1;
    log.loops.epochs.is_none() && log.loops.training().is_some_and(is_one_bar)
}
