//! The JSON's `throughput`, of a log or a run.

use serde::Serialize;

use crate::common::stats::Estimate;
use crate::log_facts::AnalysedLog;
use crate::log_facts::speed::{self, Pause};
use crate::output::report::throughput::notes::format_notes;

#[derive(Serialize)]
pub(super) struct Throughput {
    value: f64,
    #[serde(flatten)]
    interval: Interval,
    unit: String,
    warmup: u64,
    count: u64,
    notes: Vec<String>,
    steady: bool,
    median_step_s: Option<f64>,
    p99_step_s: Option<f64>,
    shifts: Vec<Shift>,
    stalls: Option<Stalls>,
    restarts: Vec<Restart>,
    goodput: Option<Goodput>,
}

/// The ends of a 95% interval. Both are null where there is none.
#[derive(Serialize)]
pub(super) struct Interval {
    low: Option<f64>,
    high: Option<f64>,
}

impl Interval {
    pub(super) fn new(estimate: Option<Estimate>) -> Self {
        let ends = estimate.and_then(|estimate| estimate.interval);
        Self {
            low: ends.map(|[low, _]| low),
            high: ends.map(|[_, high]| high),
        }
    }
}

#[derive(Serialize)]
struct Shift {
    step: f64,
    line: u64,
    ratio: f64,
    #[serde(flatten)]
    interval: Interval,
}

#[derive(Serialize)]
struct Stalls {
    count: usize,
    period: Option<f64>,
    share: f64,
    during: Option<Pause>,
}

#[derive(Serialize)]
struct Restart {
    line: u64,
    from: f64,
    to: f64,
}

#[derive(Serialize)]
struct Goodput {
    undisturbed_s: f64,
    start_up_s: f64,
    /// It includes the next three, so that the four others add up to the whole.
    stalls_s: f64,
    evaluation_s: f64,
    saves_s: f64,
    evaluation_and_saves_s: f64,
    repeated_s: f64,
}

pub(super) fn throughput(log: &AnalysedLog) -> Option<Throughput> {
    let speed = log.speed.as_ref()?;
    let counts = speed.value_counts();
    let step_times = speed.step_times(&log.metrics);
    Some(Throughput {
        value: speed.rate.value,
        interval: Interval::new(Some(speed.rate)),
        unit: speed.unit.to_string(),
        warmup: counts.warmup,
        count: counts.used,
        notes: format_notes(speed),
        steady: speed.is_steady,
        median_step_s: step_times.map(|times| times.median),
        p99_step_s: step_times.map(|times| times.p99),
        shifts: speed.shifts.iter().map(shift).collect(),
        stalls: speed.stalls().map(stalls),
        restarts: speed.restarts().map(restart).collect(),
        goodput: speed.goodput(&log.log).map(goodput),
    })
}

fn shift(shift: &speed::Shift) -> Shift {
    Shift {
        step: shift.step,
        line: shift.line,
        ratio: shift.ratio.value,
        interval: Interval::new(Some(shift.ratio)),
    }
}

fn stalls(stalls: &speed::Stalls) -> Stalls {
    Stalls {
        count: stalls.count,
        period: stalls.period,
        share: stalls.share,
        during: stalls.pause,
    }
}

fn restart(restart: speed::Restart) -> Restart {
    Restart {
        line: restart.line,
        from: restart.from,
        to: restart.to,
    }
}

fn goodput(goodput: speed::Goodput) -> Goodput {
    Goodput {
        undisturbed_s: goodput.undisturbed,
        start_up_s: goodput.start_up,
        stalls_s: goodput.stalls + goodput.pauses(),
        evaluation_s: goodput.evaluation,
        saves_s: goodput.saves,
        evaluation_and_saves_s: goodput.evaluation_and_saves,
        repeated_s: goodput.repeated,
    }
}
