//! Whether it is too early to call an error fatal, or an end final.

use rustc_hash::FxHashMap;

use super::signs::{SeenLog, Signs};
use super::timer::Timer;
use crate::common::pattern::pattern;
use crate::formats::log::EventKind;
use crate::log_facts::LogId;
use crate::log_facts::incident::Incident;

/// Before its first step, a job has this many seconds to print something after an error.
const START_UP_GRACE: f64 = 30.0;
/// The same after a traceback from the top of the program, which is seldom caught.
const START_UP_CRASH_GRACE: f64 = 5.0;
/// After a sure end, the other ranks and the launcher get this many seconds for their last lines.
const LAST_LINES: f64 = 2.0;
/// Any other end takes at least this many seconds without a write to be final.
const MIN_WAIT_AFTER_END: f64 = 5.0;

/// What may still change in the verdict on a job whose files are being followed.
pub(crate) struct Patience {
    /// For each log, the line of the last error after which the job was seen to go on.
    survived: FxHashMap<LogId, u64>,
    /// The job may yet go on after the other errors.
    pub awaits_steps: bool,
    /// The job was resumed after all of its errors, and is getting ready.
    pub is_resuming: bool,
    /// The files have been quiet for longer than the job's rhythm explains.
    pub is_overdue: bool,
    /// The files have been quiet for long enough after an end that a line states.
    pub is_over_if_sure: bool,
    /// They have been quiet for long enough after any end.
    pub is_over: bool,
}

impl Patience {
    /// A job that is not stepping had stopped before any fresh error.
    pub(super) fn new(signs: &Signs, is_stepping: bool, timer: &Timer) -> Self {
        let Signs {
            logs,
            rhythm,
            written,
            ..
        } = signs;
        let grace = rhythm.time_to_next_write();
        let step_times = logs.iter().filter_map(|seen| {
            let offset = seen.last_step_offset()?;
            seen.file.writes.earliest_time_of(offset)
        });
        let stepped_after = step_times.reduce(f64::max);
        let mut survived = FxHashMap::default();
        let mut open_errors = Vec::new();
        for seen in logs {
            for error in &seen.log.outcome.incidents {
                let time = seen.file.writes.latest_time_of(error.offset);
                if stepped_after.is_some_and(|step| step > time + grace) {
                    survived.insert(seen.log.id, error.line);
                } else {
                    open_errors.push((time, error));
                }
            }
        }
        let first_error = open_errors.iter().map(|(time, _)| *time).reduce(f64::min);
        let deadline = first_error.map(|error| match signs.last_step_time() {
            Some(step) => error.max(step).max(last_count_time(logs)) + grace,
            None if open_errors.iter().any(|(_, error)| error.is_crash()) => {
                written + START_UP_CRASH_GRACE
            }
            None => written + START_UP_GRACE,
        });
        let wait_after_end = rhythm.final_pause().max(grace).max(MIN_WAIT_AFTER_END);
        let is_quiet_after_end =
            !announces_work(&signs.latest) && timer.has_passed(written + wait_after_end);
        Self {
            survived,
            is_resuming: !signs.is_overdue && logs.iter().any(|seen| was_resumed(seen, logs)),
            is_overdue: signs.is_overdue,
            awaits_steps: is_stepping
                && deadline.is_some_and(|deadline| !timer.has_passed(deadline)),
            is_over_if_sure: timer.has_passed(written + LAST_LINES),
            is_over: signs.is_overdue || is_quiet_after_end,
        }
    }

    pub(crate) fn has_survived(&self, error: &Incident) -> bool {
        let last = error.log.and_then(|log| self.survived.get(&log));
        last.is_some_and(|line| error.line <= *line)
    }
}

/// When any loop last counted. An evaluation that goes on also shows that its process is alive.
fn last_count_time(logs: &[SeenLog]) -> f64 {
    let times = logs.iter().filter_map(|seen| {
        // A counter without values beside it makes no loop.
        let counter = pattern!(r"(?:^|[ \[(])\d+/\d+(?:$|[ \]),:])");
        if counter.is_match(last_line(seen)) {
            return Some(seen.file.written);
        }
        let loops = seen.log.loops.all.iter().filter(|one| one.is_substantial());
        let offset = loops.map(|one| one.last().offset).max()?;
        Some(seen.file.writes.latest_time_of(offset))
    });
    times.fold(f64::NEG_INFINITY, f64::max)
}

/// Whether a log says that it resumes, after its steps and after the errors of all logs. A requeued
/// job may append to the log of its last attempt.
fn was_resumed(own: &SeenLog, logs: &[SeenLog]) -> bool {
    let resumes = own.log.log.events.meaning(&[EventKind::Resume]);
    let last = resumes.iter().map(|event| event.offset).max();
    let Some((resume, step)) = last.zip(own.last_step_offset()) else {
        return false;
    };
    let time = own.file.writes.latest_time_of(resume);
    let has_earlier_errors = |other: &SeenLog| {
        let mut offsets = other.log.outcome.incidents.iter().map(|error| error.offset);
        if other.log.id == own.log.id {
            offsets.all(|offset| offset < resume)
        } else {
            offsets.all(|offset| other.file.writes.latest_time_of(offset) < time)
        }
    };
    step < resume && logs.iter().all(has_earlier_errors)
}

/// Whether the last line says that something begins which may take long and fail.
fn announces_work(seen: &SeenLog) -> bool {
    let work = pattern!(r"(?i)\b(?:saving|evaluating|validating|testing|uploading|exporting)\b");
    work.is_match(last_line(seen))
}

fn last_line<'a>(seen: &SeenLog<'a>) -> &'a [u8] {
    let last = seen.log.log.last_process();
    last.map_or(&[], |process| &process.last_text)
}
