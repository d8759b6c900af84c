//! What is said of a run whose files are being written, or should be.

use joblens_report::follow::{RunState, Standing};
use joblens_report::text::{counted, file_name};
use joblens_report::{Cell, Code, Evidence, Finding, Tab, Tone, number};

use super::health::{MAX_RUNS_WITH_FINDINGS, at_position, names_sentence};
use super::tab::TabContent;
use crate::Analysis;
use crate::analysis::activity::{Activity, Pulse};
use crate::common::clock::{self, DAY, HOUR};
use crate::log_facts::extent::Extent;
use crate::log_facts::{self, Status};
use crate::runs::Run;

const RUNNING: Code = Code::new("run-running");
const SILENT: Code = Code::new("run-silent");
const MANY_RUNNING: Code = Code::new("runs-running");
const MANY_SILENT: Code = Code::new("runs-silent");

/// Less time left than this is not told.
const MIN_SECONDS_LEFT: f64 = 1.0;
/// A silence is also given in usual steps if it is as long as this many.
const MIN_SILENT_STEPS: f64 = 2.0;

const MINUTE: f64 = 60.0;
// From these lengths on, a rough duration is in whole minutes, hours and days.
const IN_MINUTES_FROM: f64 = 2.0 * MINUTE;
const IN_HOURS_FROM: f64 = 10.0 * HOUR;
const IN_DAYS_FROM: f64 = 3.0 * DAY;

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let mut content = TabContent::new(Tab::Health);
    for activity in [Activity::Silent, Activity::Running] {
        let runs = runs_that_are(activity, analysis);
        if runs.len() > MAX_RUNS_WITH_FINDINGS {
            content.findings.push(summary(activity, &runs, analysis));
            continue;
        }
        let findings = runs.into_iter().filter_map(|run| {
            let pulse = analysis.activities.of(run.id)?;
            Some(match activity {
                Activity::Running => running(run, pulse, analysis),
                Activity::Silent => silent(run, pulse, analysis),
            })
        });
        content.findings.extend(findings);
    }
    for finding in &mut content.findings {
        finding.as_of = format!("{} UTC", clock::format_time(analysis.activities.now));
    }
    content
}

pub(super) fn runs_that_are(activity: Activity, analysis: &Analysis) -> Vec<&Run> {
    let runs = analysis.runs.all.iter();
    runs.filter(|run| analysis.activity_of(run.id) == Some(activity))
        .collect()
}

/// Gives "7 of 12 runs are running."
fn summary(activity: Activity, runs: &[&Run], analysis: &Analysis) -> Finding {
    let code = match activity {
        Activity::Running => MANY_RUNNING,
        Activity::Silent => MANY_SILENT,
    };
    let count = number::count(runs.len() as u64);
    let all = counted(analysis.runs.all.len(), "run");
    let text = format!("{count} of {all} are {}.", activity.word());
    Finding::new(code, activity.tone(), Tab::Health, text)
        .detail(names_sentence(runs.iter().copied()))
}

fn running(run: &Run, pulse: &Pulse, analysis: &Analysis) -> Finding {
    let verdict = &analysis.health.of(run.id).verdict;
    let text = match pulse.extent {
        Some(extent) => {
            let left = pulse
                .seconds_left
                .filter(|seconds| *seconds >= MIN_SECONDS_LEFT);
            let left = left.map(|seconds| format!(", about {} left", rough_duration(seconds)));
            let left = left.unwrap_or_default();
            format!("{} is running: {}{left}.", run.name, format_extent(extent))
        }
        None => format!("{} is running{}.", run.name, at_position(verdict.position)),
    };
    let finding = Finding::new(RUNNING, Activity::Running.tone(), Tab::Health, text).run(run.id);
    if let Some(error) = &verdict.open_error {
        let detail = format!(
            "There is an error in {}, line {}. It is a failure unless steps follow.",
            file_name(&error.path),
            number::count(error.line)
        );
        let evidence = Evidence::new(&error.path, error.line);
        return finding.detail(detail).evidence(evidence);
    }
    let stepless = pulse.seconds_without_step.map(|seconds| {
        let time = rough_duration(seconds);
        format!("It still prints, but has logged no training step for {time}.")
    });
    let evidence = last_line(run, pulse).map(|own| Evidence::new(&own.path, own.line));
    finding
        .detail(stepless.unwrap_or_default())
        .evidence(evidence)
}

fn silent(run: &Run, pulse: &Pulse, analysis: &Analysis) -> Finding {
    let seconds = analysis.activities.now - pulse.written;
    let in_steps = pulse.seconds_per_step.map(|step| seconds / step);
    let in_steps = in_steps
        .filter(|times| *times >= MIN_SILENT_STEPS)
        .map(|times| {
            // It is a whole number with at most two significant digits.
            let decimals = 1 - times.log10().floor() as i32;
            let times = number::fixed(times, decimals.min(0));
            format!(", {times} times its usual step")
        });
    let text = format!(
        "{} has been silent for {}{}{}.",
        run.name,
        rough_duration(seconds),
        at_position(analysis.health.of(run.id).verdict.position),
        in_steps.unwrap_or_default(),
    );
    let mut logs = run.last_attempt().logs.iter();
    let mut detail = match logs.any(|log| log.outcome.standing == log_facts::Standing::Short) {
        true => "It may hang, or have been killed.".to_owned(),
        false => "It may hang, have been killed, or have ended without saying so.".to_owned(),
    };
    if pulse.may_be_copies {
        detail += " If these files are copies, the job itself may have gone on.";
    }
    Finding::new(SILENT, Activity::Silent.tone(), Tab::Health, text)
        .run(run.id)
        .detail(detail)
        .evidence(last_line(run, pulse))
}

/// The line that was written last. A tracker's file has none that is worth quoting.
fn last_line(run: &Run, pulse: &Pulse) -> Option<Evidence> {
    let log = run.logs.iter().find(|log| log.id == pulse.latest_log)?;
    let last = log.last_line().filter(|_| !log.log.is_metrics_table())?;
    Some(Evidence::new(&log.path, last.line).quote(&last.text))
}

/// Gives "step 518 of 700".
fn format_extent(extent: Extent) -> String {
    let reached = number::plain(extent.reached);
    let planned = number::plain(extent.planned);
    format!("{} {reached} of {planned}", extent.unit.noun())
}

/// With no more digits than an estimate has: "40 s", "14 min", "2 h 5 min" or "3 days".
fn rough_duration(seconds: f64) -> String {
    if seconds < IN_MINUTES_FROM {
        format!("{seconds:.0} s")
    } else if seconds < IN_HOURS_FROM {
        number::duration((seconds / MINUTE).round() * MINUTE)
    } else if seconds < IN_DAYS_FROM {
        format!("{:.0} h", seconds / HOUR)
    } else {
        counted((seconds / DAY).round() as u64, "day")
    }
}

impl Activity {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Silent => "silent",
        }
    }

    fn tone(self) -> Tone {
        match self {
            Self::Running => Tone::Neutral,
            Self::Silent => Tone::Warning,
        }
    }
}

/// The run's activity if it has one, or else its status.
pub(super) fn status_cell(run: &Run, analysis: &Analysis) -> Cell {
    match analysis.activity_of(run.id) {
        Some(activity) => Cell::from(activity.word()).tone(activity.tone()),
        None => analysis.health.of(run.id).verdict.status.cell(),
    }
}

pub(crate) fn run_states(analysis: &Analysis) -> Vec<RunState> {
    let state = |run: &Run| {
        let status = analysis.health.of(run.id).verdict.status;
        let extent = analysis.activities.of(run.id).and_then(|own| own.extent);
        let mut logs = run.last_attempt().logs.iter();
        RunState {
            name: run.name.clone(),
            standing: match (status, analysis.activity_of(run.id)) {
                (Status::Failed, _) => Standing::Failed,
                (Status::Complete, _) => Standing::Complete,
                (_, Some(Activity::Running)) => Standing::Running,
                (_, Some(Activity::Silent)) => Standing::Silent,
                (Status::Incomplete, None) => Standing::Incomplete,
            },
            share_done: extent.map(|extent| extent.share_done),
            has_nan: logs.any(|log| log.has_nan_loss()),
        }
    };
    analysis.runs.all.iter().map(state).collect()
}

/// Why the gate on silent runs is breached, if it is.
pub(crate) fn breach(analysis: &Analysis) -> Option<String> {
    let silent = runs_that_are(Activity::Silent, analysis);
    let names: Vec<&str> = silent.iter().map(|run| run.name.as_str()).collect();
    (!names.is_empty()).then(|| format!("silent: {}", names.join(", ")))
}
