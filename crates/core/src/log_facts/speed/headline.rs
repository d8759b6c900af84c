//! Which series of a log says how fast it trained.

use crate::common::words::{has_word, words};
use crate::formats::log::measure::{Measure, Work};
use crate::formats::log::{Cadence, Framework, Headline, Phase, Role};
use crate::log_facts::metrics::Metric;

/// The index of the variable, and what its framework says of it.
pub(crate) fn choose(
    metrics: &[Metric],
    formats: &[&Framework],
    chosen: Option<&str>,
) -> Option<(usize, Headline)> {
    let most = metrics
        .iter()
        .filter(|metric| merit(metric) > 0)
        .map(length)
        .max()
        .unwrap_or(0);
    let best = |allowed: &dyn Fn(&Metric) -> bool| {
        let candidates = metrics
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, metric)| merit(metric) > 0 && allowed(metric));
        let rank = |metric: &Metric| {
            let is_rare = length(metric) * 10 < most || (length(metric) == 1 && most > 1);
            (merit(metric) - if is_rare { 45 } else { 0 }, length(metric))
        };
        candidates
            .max_by_key(|(_, metric)| rank(metric))
            .map(|(index, _)| index)
    };
    let known = || formats.iter().flat_map(|format| &format.headline);
    let by_format = |format: &&Framework| {
        format
            .headline
            .iter()
            .find_map(|headline| best(&|metric| metric.name.label == headline.label))
    };
    let discovered = best(&|_| true);
    // A framework's bar gives way to a rate that the user's own code prints at every step.
    let is_outdone = |index: &usize| {
        metrics[*index].name.role == Role::Bar
            && discovered
                .is_some_and(|other| merit(&metrics[other]) >= 100 && length(&metrics[other]) >= 5)
    };
    let index = metrics
        .iter()
        .position(|metric| Some(metric.title.as_str()) == chosen)
        .or_else(|| best(&|metric| merit(metric) >= 190))
        .or_else(|| {
            formats
                .iter()
                .filter_map(by_format)
                .find(|index| !is_outdone(index))
        })
        .or(discovered)?;
    Some((
        index,
        known()
            .find(|headline| headline.label == metrics[index].name.label)
            .cloned()
            .unwrap_or_default(),
    ))
}

fn length(metric: &Metric) -> u64 {
    metric.main().samples.len()
}

/// The longest series of training steps, which shows how far a job got whether or not it gives a rate.
pub(crate) fn progress(metrics: &[Metric]) -> Option<&Metric> {
    let trains = |metric: &&Metric| {
        let name = &metric.name;
        name.phase == Phase::Train
            && name.cadence != Cadence::None
            && (name.role != Role::Counter || length(metric) > 2)
            // One `3/4 clients joined` is no step.
            && (length(metric) > 1 || name.role == Role::Bar || matches!(metric.measure, Measure::Loss | Measure::Rate { .. }))
    };
    metrics
        .iter()
        .rev()
        .filter(trains)
        .max_by_key(|metric| length(metric))
}

/// 0 for a series that cannot give a throughput.
fn merit(metric: &Metric) -> i32 {
    let (name, count) = (&metric.name, length(metric));
    if name.phase != Phase::Train || metric.total.positive_count == 0 {
        return 0;
    }
    let label = words(&name.label);
    let has_steps = name.cadence == Cadence::Step;
    let base = match &metric.measure {
        Measure::Rate { .. } | Measure::Time { .. } if name.role == Role::UserRule => 200,
        _ if name.role == Role::Bar && count < 3 => 0,
        _ if name.role == Role::Bar => 55,
        // A job that logged one step never left its warm-up.
        _ if count < 2 && has_steps => 0,
        // Outside the steps, one such number may well be a setting or a tokeniser's speed.
        Measure::Rate { .. }
            if count < 3
                && name.cadence == Cadence::None
                && !has_word(&label, &["train", "training", "throughput", "total"]) =>
        {
            0
        }
        Measure::Rate { .. }
            if has_word(
                &label,
                &["data", "load", "read", "reader", "download", "peak", "max"],
            ) =>
        {
            0
        }
        Measure::Rate {
            unit,
            work: Work::Items,
        } => {
            if unit.starts_with("items") {
                90
            } else {
                100
            }
        }
        Measure::Rate {
            work: Work::Steps, ..
        } => 80,
        Measure::Rate {
            work: Work::Flops, ..
        } if name.cadence != Cadence::None => 60,
        Measure::Rate {
            work: Work::Bytes, ..
        } if has_steps && name.label == "busbw" => 10,
        Measure::Time {
            is_explicit: true, ..
        } if count >= 2 && metric.is_series() => 75,
        Measure::Time { .. } if count >= 2 && has_steps => {
            if has_word(&label, &["total", "wall", "walltime", "elapsed"]) {
                35
            } else {
                62
            }
        }
        Measure::Time { .. } if count >= 3 && name.cadence == Cadence::Epoch => 25,
        // The steps and their timestamps.
        _ if count >= 3
            && has_steps
            && metric
                .main()
                .samples
                .last()
                .is_some_and(|point| point.time.is_finite()) =>
        {
            if metric.measure == Measure::Loss {
                12
            } else {
                11
            }
        }
        _ => 0,
    };
    let is_average = has_word(
        &label,
        &["avg", "average", "mean", "running", "global", "overall"],
    ) || name.label.contains('#');
    if base == 0 {
        0
    } else {
        base + if has_steps { 6 } else { 0 } - if is_average { 3 } else { 0 }
    }
}
