//! Plans the merge of a run's logs by time.

use std::ops::Range;

use joblens_report::protocol::{Merge, MergedLog, UntimedError};

use super::locate::errors_of;
use super::{FileNames, locate};
use crate::Analysis;
use crate::common::clock;
use crate::formats::log::{Log, LogFormat};
use crate::runs::{Attempt, Run};

/// The logs with timestamps that take part. Each is read from disk for every page of the merge.
const MAX_TIMED: usize = 64;
/// The logs that take part with an error that has no timestamp.
const MAX_UNTIMED: usize = 16;
/// The seconds that a merge shows before the line that it starts from.
const LEAD_SECONDS: f64 = 1.0;
/// Such an error is shown from the start of its traceback, if that is at most so many lines above.
const MAX_LINES_ABOVE_ERROR: u64 = 100;
/// The lines that are shown below it.
const LINES_BELOW_ERROR: u64 = 5;

/// Where to start reading each log of a line's run, for what was printed from `time` on, or else
/// around that line.
pub fn merge(analysis: &Analysis, path: &str, line: u64, time: Option<f64>) -> Option<Merge> {
    let run = analysis.runs.of_log(path);
    let cause = run.and_then(|run| analysis.health.of(run.id).verdict.cause.as_ref());
    let cause = cause.map(|cause| (&*cause.path, cause.line));
    let run_logs = run.into_iter().flat_map(|run| &run.logs);
    let others = run_logs.map(|log| &*log.path).filter(|own| *own != path);
    let mut paths: Vec<&str> = [path].into_iter().chain(others).collect();
    // The cause stands above the errors that followed from it.
    paths.sort_by_key(|own| cause.is_none_or(|(cause, _)| cause != *own));

    let mut ends = AttemptEnds {
        run,
        known: Vec::new(),
    };
    let mut parts = Vec::new();
    let mut timed_count = 0;
    let mut untimed_count = 0;
    for own in &paths {
        let Some(log) = analysis.find(own)?.1.content_as::<LogFormat>() else {
            continue;
        };
        let of_cause = cause.filter(|(cause_path, _)| cause_path == own);
        let cause_line = of_cause.map(|(_, line)| line);
        let wanted_line = if *own == path { Some(line) } else { cause_line };
        let mut part = Part {
            path: own,
            clock: None,
            error: None,
        };
        if timed_count < MAX_TIMED {
            part.clock = Clock::of(log);
        }
        if untimed_count < MAX_UNTIMED {
            part.error = untimed_error(log, own, wanted_line, &mut ends);
        }
        timed_count += usize::from(part.clock.is_some());
        untimed_count += usize::from(part.error.is_some());
        if part.clock.is_some() || part.error.is_some() {
            parts.push(part);
        }
    }

    let origin = parts.iter().find(|part| part.path == path);
    // A file that takes no part is taken to belong at the run's end.
    let origin_time = match origin {
        Some(origin) => origin.time_at(line)?,
        None => ends.of(path)?,
    };
    let from = time.unwrap_or(origin_time - LEAD_SECONDS);
    let names = FileNames::new(analysis);
    let logs = parts
        .iter()
        .map(|part| part.planned(analysis, &names, from));
    Some(Merge {
        from,
        logs: logs.collect(),
        log_count: paths.len(),
    })
}

/// A log that takes part.
struct Part<'a> {
    path: &'a str,
    clock: Option<Clock>,
    error: Option<ErrorLines>,
}

struct ErrorLines {
    lines: Range<u64>,
    /// The time after which they are shown.
    time: f64,
}

impl Part<'_> {
    fn time_at(&self, line: u64) -> Option<f64> {
        match (&self.error, &self.clock) {
            (Some(error), None) => Some(error.time),
            (Some(error), _) if line >= error.lines.start => Some(error.time),
            (_, clock) => clock.as_ref().map(|clock| clock.time_at(line)),
        }
    }

    fn planned(&self, analysis: &Analysis, names: &FileNames, from: f64) -> MergedLog {
        let first_line = self.clock.as_ref().and_then(|own| own.line_before(from));
        let error = self.error.as_ref().and_then(|error| {
            Some(UntimedError {
                place: locate(analysis, self.path, error.lines.start)?,
                until: error.lines.end,
                time: error.time,
            })
        });
        MergedLog {
            path: self.path.into(),
            name: names.of(self.path),
            timed: first_line.and_then(|line| locate(analysis, self.path, line)),
            error,
        }
    }
}

/// The lines of the error at or below `wanted_line`, or else of the last one, unless the log's own
/// timestamps say when it came. They do not if they stop before those of its rank's other logs.
fn untimed_error(
    log: &Log,
    path: &str,
    wanted_line: Option<u64>,
    ends: &mut AttemptEnds,
) -> Option<ErrorLines> {
    let errors = errors_of(log);
    let is_wanted = |line: u64| wanted_line.is_some_and(|wanted| line >= wanted);
    let wanted = errors.iter().find(|error| is_wanted(error.line));
    let wanted = wanted.or(errors.last())?.line;
    let is_near = |line: &u64| line.abs_diff(wanted) <= MAX_LINES_ABOVE_ERROR;
    let near = || errors.iter().map(|error| error.line).filter(is_near);
    let lines = near().min()?..near().max()? + LINES_BELOW_ERROR + 1;
    if let Some(clock) = Clock::of(log) {
        let has_own_time = errors
            .iter()
            .any(|own| is_near(&own.line) && own.time.is_finite());
        let rank_end = ends.of_rank(path).unwrap_or(f64::NEG_INFINITY);
        if has_own_time || clock.end() + LEAD_SECONDS >= rank_end {
            return None;
        }
    }
    let time = ends.of(path)?;
    Some(ErrorLines { lines, time })
}

/// When the attempts of a run last printed a time.
struct AttemptEnds<'a> {
    run: Option<&'a Run>,
    /// By the attempt's position, since finding one takes a pass over all of its logs.
    known: Vec<(usize, Option<f64>)>,
}

impl<'a> AttemptEnds<'a> {
    fn attempt_of(&self, path: &str) -> Option<(usize, &'a Attempt)> {
        let mut attempts = self.run?.attempts.iter().enumerate();
        attempts.rfind(|(_, attempt)| attempt.logs.iter().any(|log| &*log.path == path))
    }

    /// The last time of any rank in a log's attempt, or else of its launcher.
    fn of(&mut self, path: &str) -> Option<f64> {
        let (position, attempt) = self.attempt_of(path)?;
        if let Some((_, end)) = self.known.iter().find(|(own, _)| *own == position) {
            return *end;
        }
        let logs = attempt.logs.iter();
        let of_ranks = logs.clone().filter(|log| !log.identity.has_launcher);
        let end = last_time(of_ranks.map(|log| &*log.log));
        let end = end.or_else(|| last_time(logs.map(|log| &*log.log)));
        self.known.push((position, end));
        end
    }

    /// The last time of the rank whose own log this is.
    fn of_rank(&self, path: &str) -> Option<f64> {
        let (_, attempt) = self.attempt_of(path)?;
        let log = attempt.logs.iter().find(|log| &*log.path == path)?;
        let logs = attempt.rank_table.owner_of(log.id)?.logs.iter();
        let own = logs.filter(|log| !log.identity.has_launcher);
        last_time(own.map(|log| &*log.log))
    }
}

fn last_time<'a>(logs: impl Iterator<Item = &'a Log>) -> Option<f64> {
    let ends = logs.filter_map(Clock::of).map(|clock| clock.end());
    ends.reduce(f64::max)
}

/// A line whose time is known.
struct Moment {
    /// Without its year, since the logs of one job may give that or leave it out.
    time: f64,
    line: u64,
}

/// The known times of a log. There is at least one, and they are in no order.
struct Clock(Vec<Moment>);

impl Clock {
    fn of(log: &Log) -> Option<Self> {
        let moments = log.moments().into_iter().map(|(time, line)| Moment {
            time: clock::without_year(time),
            line,
        });
        let moments: Vec<Moment> = moments.collect();
        (!moments.is_empty()).then_some(Self(moments))
    }

    fn end(&self) -> f64 {
        let times = self.0.iter().map(|moment| moment.time);
        times.fold(f64::NEG_INFINITY, f64::max)
    }

    /// The last time that is known at a line.
    fn time_at(&self, line: u64) -> f64 {
        let earlier = self.0.iter().filter(|moment| moment.line <= line);
        let last = earlier.max_by_key(|moment| moment.line);
        last.unwrap_or(&self.0[0]).time
    }

    /// A line from which all that was printed at `time` or later follows, if anything was.
    fn line_before(&self, time: f64) -> Option<u64> {
        let later = self.0.iter().filter(|moment| moment.time >= time);
        let reached = later.map(|moment| moment.line).min()?;
        let lines = self.0.iter().map(|moment| moment.line);
        Some(lines.filter(|line| *line < reached).max().unwrap_or(1))
    }
}
