//! The findings and tables on what slowed the runs down, and where their time went.

use joblens_report::text::counted;
use joblens_report::{Cell, Code, Evidence, Finding, Tab, Table, Tone, number};

use super::TimedRun;
use crate::log_facts::speed::{Goodput, Pause, Restart, Shift, Stalls};
use crate::output::report::estimates::format_change;
use crate::output::report::tab::TabContent;

const SLOWDOWN: Code = Code::new("lasting-slowdown");
const RESTART: Code = Code::new("steps-repeated");
const STALLS: Code = Code::new("stalls");
const PAUSES: Code = Code::new("pauses");
const STEADY_SLOWDOWN: Code = Code::new("steady-slowdown");

/// Further disturbances are only in the table.
const MAX_FINDINGS: usize = 4;

/// Something that happened to a run.
struct Disturbance<'a> {
    timed: TimedRun<'a>,
    /// It is worded to follow the run's name.
    text: String,
    line: u64,
    /// The code of its finding, if it is worth one.
    code: Option<Code>,
    has_interval: bool,
}

pub(super) fn add(timed: &[TimedRun], content: &mut TabContent) {
    let mut all = Vec::new();
    for &one in timed {
        let speed = one.speed;
        all.extend(
            speed
                .shifts
                .iter()
                .map(|shift| Disturbance::from_shift(one, shift)),
        );
        all.extend(
            speed
                .restarts()
                .map(|restart| Disturbance::from_restart(one, &restart)),
        );
        if let Some(ratio) = speed.steady_slowdown() {
            all.push(Disturbance::from_slowdown(one, ratio));
        }
        if let Some(stalls) = speed.stalls() {
            all.push(Disturbance::from_stalls(one, stalls));
        }
    }
    let findings = all.iter().filter_map(Disturbance::finding);
    content.findings.extend(findings.take(MAX_FINDINGS));
    content.add_table(Table::new(
        "Slowdowns, stalls and restarts",
        &["Run", "What happened", "Line"],
        all.iter().map(Disturbance::row),
    ));
    content.add_table(time_table(timed));
}

impl<'a> Disturbance<'a> {
    fn from_shift(timed: TimedRun<'a>, shift: &Shift) -> Self {
        let change = format_change(shift.ratio);
        Self {
            timed,
            text: format!("became {change} from step {} on", number::plain(shift.step)),
            line: shift.line,
            code: (shift.ratio.value < 1.0).then_some(SLOWDOWN),
            has_interval: shift.ratio.interval.is_some(),
        }
    }

    /// `ratio` is the rate at the end over that at the start.
    fn from_slowdown(timed: TimedRun<'a>, ratio: f64) -> Self {
        let loss = number::percent(1.0 - ratio);
        Self {
            timed,
            text: format!("keeps slowing down, and ends {loss} slower than it began"),
            line: timed.evidence().line,
            code: Some(STEADY_SLOWDOWN),
            has_interval: false,
        }
    }

    fn from_restart(timed: TimedRun<'a>, restart: &Restart) -> Self {
        let from = number::plain(restart.from);
        let to = number::plain(restart.to);
        let steps = counted(restart.repeated_steps as u64, "step");
        Self {
            timed,
            text: format!("restarted, going from step {from} back to {to} and repeating {steps}"),
            line: restart.line,
            code: Some(RESTART),
            has_interval: false,
        }
    }

    fn from_stalls(timed: TimedRun<'a>, stalls: &Stalls) -> Self {
        let times = counted(stalls.count, "time");
        let worst = number::plain(stalls.worst_step);
        let period = stalls.period.map(number::plain);
        let what = match (stalls.pause.map(format_purpose), period) {
            (Some(purpose), Some(period)) => {
                format!("pauses {purpose} every {period} steps ({times}), which takes")
            }
            (Some(purpose), None) if stalls.count == 1 => {
                format!("paused {purpose} before step {worst}, which took")
            }
            (Some(purpose), None) => format!("paused {times} {purpose}, which took"),
            (None, Some(period)) => {
                format!("stalls periodically, every {period} steps ({times}), which takes")
            }
            (None, None) if stalls.count == 1 => format!("stalled at step {worst}, which took"),
            (None, None) => format!("stalled {times}, longest at step {worst}, which took"),
        };
        let code = if stalls.pause.is_some() {
            PAUSES
        } else {
            STALLS
        };
        Self {
            timed,
            text: format!("{what} {} of its time", number::percent(stalls.share)),
            line: stalls.worst_line,
            code: stalls.are_costly().then_some(code),
            has_interval: false,
        }
    }

    fn finding(&self) -> Option<Finding> {
        let code = self.code.clone()?;
        let TimedRun { run, log, .. } = self.timed;
        let text = format!("{} {}.", run.name, self.text);
        // Every healthy job pauses to evaluate and to save.
        let tone = if code == PAUSES {
            Tone::Neutral
        } else {
            Tone::Warning
        };
        let finding = Finding::new(code, tone, Tab::Throughput, text)
            .run(run.id)
            .with_interval(self.has_interval)
            .evidence(Evidence::new(&log.path, self.line));
        Some(finding)
    }

    fn row(&self) -> Vec<Cell> {
        vec![
            Cell::from(&self.timed.run.name),
            Cell::from(&self.text),
            Cell::line(&self.timed.log.path, self.line),
        ]
    }
}

fn format_purpose(pause: Pause) -> &'static str {
    match pause {
        Pause::Evaluation => "to evaluate",
        Pause::Save => "to save",
        Pause::EvaluationAndSave => "to evaluate and save",
    }
}

fn time_table(timed: &[TimedRun]) -> Table {
    let columns = [
        "Run",
        "Median step",
        "p99 step",
        "Wall clock",
        "Goodput",
        "Start-up",
        "Evaluation",
        "Saves",
        "Evaluation with saves",
        "Stalls",
        "Repeated",
    ];
    let note = "Goodput is the share of the wall clock spent on undisturbed steps that were done \
        for the first time; the rest is start-up, pauses to evaluate or save, other stalls, \
        and steps done again after a restart. \
        One step in 100 is slower than p99. \
        Where several steps lie between two log lines, a step's time is their mean.";
    Table::new(
        "Where the time went",
        &columns,
        timed.iter().filter_map(time_row),
    )
    .note(note)
    .without_empty_columns()
}

fn time_row(TimedRun { run, log, speed }: &TimedRun) -> Option<Vec<Cell>> {
    let step_times = speed.step_times(&log.metrics);
    let goodput = speed.goodput(&log.log);
    if step_times.is_none() && goodput.is_none() {
        return None;
    }
    let duration_cell = |seconds: Option<f64>| seconds.map_or_else(Cell::unknown, Cell::duration);
    let share_cell = |part: fn(Goodput) -> f64| match goodput {
        Some(goodput) => Cell::share(part(goodput) / goodput.total()),
        None => Cell::unknown(),
    };
    // A column for a kind of pause that no run had is left out.
    let pause_cell = |part: fn(Goodput) -> f64| match goodput.map(part) {
        Some(seconds) if seconds > 0.0 => share_cell(part),
        _ => Cell::default(),
    };
    Some(vec![
        Cell::from(&run.name),
        duration_cell(step_times.map(|times| times.median)),
        duration_cell(step_times.map(|times| times.p99)),
        duration_cell(goodput.map(|goodput| goodput.total())),
        share_cell(|goodput| goodput.undisturbed),
        share_cell(|goodput| goodput.start_up),
        pause_cell(|goodput| goodput.evaluation),
        pause_cell(|goodput| goodput.saves),
        pause_cell(|goodput| goodput.evaluation_and_saves),
        share_cell(|goodput| goodput.stalls),
        share_cell(|goodput| goodput.repeated),
    ])
}
