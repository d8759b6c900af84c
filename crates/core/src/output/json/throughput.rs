//! The JSON's `throughput`, of a log or a run.

use serde::Serialize;

use crate::common::stats::Estimate;
use crate::log_facts::AnalysedLog;
use crate::log_facts::speed::{self, Pause};
use crate::output::report::throughput::notes::format_notes;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Throughput {
    /// Total work over total time in the steady state. A step time gives steps/s.
    value: f64,
    #[serde(flatten)]
    interval: Interval,
    /// Such as `samples/s`.
    unit: String,
    /// The logged values that were left out as warm-up.
    warmup: u64,
    /// The logged values that were used.
    count: u64,
    /// Sentences on how the figure was worked out.
    notes: Vec<String>,
    /// If false, there is no steady state, and `value` is the overall rate.
    steady: bool,
    median_step_s: Option<f64>,
    /// The 99th percentile of the step times.
    p99_step_s: Option<f64>,
    /// Lasting changes of the rate.
    shifts: Vec<Shift>,
    /// The steps of the steady state that were far slower than usual.
    stalls: Option<Stalls>,
    /// The places where the step counter goes back.
    restarts: Vec<Restart>,
    /// What the time from the first timestamp to the last step was spent on.
    goodput: Option<Goodput>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Interval {
    /// The lower end of the 95% interval, if there is one.
    low: Option<f64>,
    /// The upper end of the 95% interval, if there is one.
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Shift {
    step: f64,
    line: u64,
    /// The rate after the change over the rate before it.
    ratio: f64,
    #[serde(flatten)]
    interval: Interval,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Stalls {
    count: usize,
    /// The steps from one to the next, if they recur evenly.
    period: Option<f64>,
    /// The share of the steady state's time that they lost, from 0 to 1.
    share: f64,
    /// What the job did in them, if that accounts for most of their time.
    during: Option<Pause>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Restart {
    line: u64,
    /// The last step before it.
    from: f64,
    /// The first step after it.
    to: f64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Goodput {
    /// Steps that were taken for the first time, at their usual speed.
    undisturbed_s: f64,
    /// The wait for each launch's first step, and the extra time of its warm-up.
    start_up_s: f64,
    /// It includes `evaluation_s`, `saves_s` and `evaluation_and_saves_s`.
    stalls_s: f64,
    evaluation_s: f64,
    saves_s: f64,
    /// Pauses that have both in them.
    evaluation_and_saves_s: f64,
    /// Steps that were taken again after a restart.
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
