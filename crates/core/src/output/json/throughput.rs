//! The JSON's `throughput`, of a log or a run.

use serde_json::Value;

use super::legacy::{each, moved, object};
use crate::common::stats::Estimate;
use crate::log_facts::AnalysedLog;

// TEMPORARY: it needs a type.
pub(super) type Throughput = Value;

pub(super) fn ends(estimate: Option<Estimate>) -> [Option<f64>; 2] {
    [0, 1].map(|end| estimate?.interval.map(|ends| ends[end]))
}

pub(super) fn throughput(log: &AnalysedLog) -> Option<Throughput> {
    let speed = log.speed.as_ref()?;
    let ([low, high], (warmup, count), times) = (
        ends(Some(speed.rate)),
        speed.counts(),
        speed.step_times(&log.metrics),
    );
    Some(object! {
        "value": speed.rate.value, "low": low, "high": high, "unit": speed.unit, "warmup": warmup, "count": count,
        "notes": speed.notes,
        "steady": speed.is_steady,
        "median_step_s": times.map(|times| times.median),
        "p99_step_s": times.map(|times| times.p99),
        "shifts": each(&speed.shifts, |shift| {
            let [low, high] = ends(Some(shift.ratio));
            object!{"step": shift.step, "line": shift.line, "ratio": shift.ratio.value, "low": low, "high": high}
        }),
        "stalls": speed.stalls().map(|stalls| object!{"count": stalls.count, "period": stalls.period, "share": stalls.share}),
        "restarts": each(speed.restarts(), |restart| object!{"line": restart.line, "from": restart.from, "to": restart.to}),
        "goodput": speed.goodput(&log.log).map(|parts| {
            object!{"undisturbed_s": parts.undisturbed, "start_up_s": parts.start_up, "stalls_s": parts.stalls, "repeated_s": parts.repeated}
        }),
    })
}
