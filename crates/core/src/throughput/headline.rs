//! Which series of a log says how fast it trained.

use crate::logs::measure::{Measure, Work, has_word, words};
use crate::logs::{Cadence, Format, Headline, Phase, Role, Variable};

/// The index of the variable, and what its framework says of it.
pub(super) fn choose(variables: &[Variable], formats: &[&Format], chosen: Option<&str>) -> Option<(usize, Headline)> {
    let most = variables.iter().filter(|variable| merit(variable) > 0).map(length).max().unwrap_or(0);
    let best = |allowed: &dyn Fn(&Variable) -> bool| {
        let candidates =
            variables.iter().enumerate().rev().filter(|(_, variable)| merit(variable) > 0 && allowed(variable));
        let rank = |variable: &Variable| {
            let is_rare = length(variable) * 10 < most || (length(variable) == 1 && most > 1);
            (merit(variable) - if is_rare { 45 } else { 0 }, length(variable))
        };
        candidates.max_by_key(|(_, variable)| rank(variable)).map(|(index, _)| index)
    };
    let known = || formats.iter().flat_map(|format| &format.headline);
    let by_format = |format: &&Format| {
        format.headline.iter().find_map(|headline| best(&|variable| variable.name.label == headline.label))
    };
    let discovered = best(&|_| true);
    // A framework's bar gives way to a rate that the user's own code prints at every step.
    let is_outdone = |index: &usize| {
        variables[*index].name.role == Role::Bar
            && discovered.is_some_and(|other| merit(&variables[other]) >= 100 && length(&variables[other]) >= 5)
    };
    let index = variables
        .iter()
        .position(|variable| Some(variable.title.as_str()) == chosen)
        .or_else(|| best(&|variable| merit(variable) >= 190))
        .or_else(|| formats.iter().filter_map(by_format).find(|index| !is_outdone(index)))
        .or(discovered)?;
    Some((index, known().find(|headline| headline.label == variables[index].name.label).cloned().unwrap_or_default()))
}

fn length(variable: &Variable) -> u64 {
    variable.main().samples.len()
}

/// The longest series of training steps, which shows how far a job got whether or not it gives a rate.
pub(crate) fn progress<'a, 'b>(variables: &'b [Variable<'a>]) -> Option<&'b Variable<'a>> {
    let trains = |variable: &&Variable| {
        let name = variable.name;
        name.phase == Phase::Train
            && name.cadence != Cadence::None
            && (name.role != Role::Counter || length(variable) > 2)
            // One `3/4 clients joined` is no step.
            && (length(variable) > 1 || name.role == Role::Bar || matches!(variable.measure, Measure::Loss | Measure::Rate { .. }))
    };
    variables.iter().rev().filter(trains).max_by_key(|variable| length(variable))
}

/// 0 for a series that cannot give a throughput.
fn merit(variable: &Variable) -> i32 {
    let (name, count) = (variable.name, length(variable));
    if name.phase != Phase::Train || variable.total.positive_count == 0 {
        return 0;
    }
    let label = words(&name.label);
    let has_steps = name.cadence == Cadence::Step;
    let base = match &variable.measure {
        Measure::Rate { .. } | Measure::Time { .. } if name.role == Role::Taught => 200,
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
        Measure::Rate { .. } if has_word(&label, &["data", "load", "read", "reader", "download", "peak", "max"]) => 0,
        Measure::Rate { unit, work: Work::Items } => {
            if unit.starts_with("items") {
                90
            } else {
                100
            }
        }
        Measure::Rate { work: Work::Steps, .. } => 80,
        Measure::Rate { work: Work::Flops, .. } if name.cadence != Cadence::None => 60,
        Measure::Rate { work: Work::Bytes, .. } if has_steps && name.label == "busbw" => 10,
        Measure::Time { is_explicit: true, .. } if count >= 2 && variable.is_series() => 75,
        Measure::Time { .. } if count >= 2 && has_steps => {
            if has_word(&label, &["total", "wall", "walltime", "elapsed"]) { 35 } else { 62 }
        }
        Measure::Time { .. } if count >= 3 && name.cadence == Cadence::Epoch => 25,
        // The steps and their timestamps.
        _ if count >= 3 && has_steps && variable.main().samples.last().is_some_and(|point| point.time.is_finite()) => {
            if variable.measure == Measure::Loss {
                12
            } else {
                11
            }
        }
        _ => 0,
    };
    let is_average =
        has_word(&label, &["avg", "average", "mean", "running", "global", "overall"]) || name.label.contains('#');
    if base == 0 { 0 } else { base + if has_steps { 6 } else { 0 } - if is_average { 3 } else { 0 } }
}
