//! Which series of a log says how fast it trained.
//!
//! The user's choice comes first, then a series of the user's own rule, then the one that the log's
//! framework is known to print. Otherwise the series with the highest score is taken.

use super::Unit;
use crate::common::words::{has_word, words};
use crate::formats::log::measure::{self, Measure, Work};
use crate::formats::log::{Cadence, Framework, Headline, Phase, Role};
use crate::log_facts::metrics::Metric;

/// How well each kind of series shows a throughput. Only the order of these scores, and their
/// distances against the three adjustments, mean anything.
mod score {
    pub(super) const USER_RULE: i32 = 200;
    /// A rate of samples, tokens or their like.
    pub(super) const NAMED_ITEM_RATE: i32 = 100;
    /// A "throughput" or "speed" that does not say what it counts.
    pub(super) const UNNAMED_ITEM_RATE: i32 = 90;
    pub(super) const STEP_RATE: i32 = 80;
    /// A time that is said to be a step's.
    pub(super) const STEP_TIME: i32 = 75;
    /// Any other time that is printed with the steps.
    pub(super) const TIME_AT_STEPS: i32 = 62;
    pub(super) const FLOP_RATE: i32 = 60;
    pub(super) const PROGRESS_BAR: i32 = 55;
    /// A time whose label suggests the time so far.
    pub(super) const TOTAL_TIME: i32 = 35;
    pub(super) const EPOCH_TIME: i32 = 25;
    pub(super) const LOSS_WITH_TIMESTAMPS: i32 = 12;
    pub(super) const VALUE_WITH_TIMESTAMPS: i32 = 11;
    /// The result of nccl-tests.
    pub(super) const BUS_BANDWIDTH: i32 = 10;

    /// It is added for a series that is printed with the steps.
    pub(super) const STEPS_BONUS: i32 = 6;
    /// It is taken off for a series that is labelled as an average, or is not the first number of
    /// its label.
    pub(super) const AVERAGE_PENALTY: i32 = 3;
    /// It is taken off for a series that is much shorter than another candidate.
    pub(super) const RARITY_PENALTY: i32 = 45;
}

/// A series is rare if another candidate is more than this many times as long.
const RARITY_FACTOR: u64 = 10;
/// A rate of this many values is preferred to a framework's progress bar.
const MIN_VALUES_TO_REPLACE_BAR: u64 = 5;
/// A series that is printed with the steps needs this many values, since the first is a warm-up.
const MIN_VALUES: u64 = 2;
/// A series that says less of itself, such as a bar or a bare counter, needs this many.
const MIN_VALUES_IF_DOUBTFUL: u64 = 3;

const TRAINING_WORDS: [&str; 4] = ["train", "training", "throughput", "total"];
const NOT_TRAINING_WORDS: [&str; 7] = ["data", "load", "read", "reader", "download", "peak", "max"];
const TOTAL_TIME_WORDS: [&str; 4] = ["total", "wall", "walltime", "elapsed"];
const AVERAGE_WORDS: [&str; 6] = ["avg", "average", "mean", "running", "global", "overall"];

/// The metric that a throughput comes from.
pub(super) struct Choice {
    /// Its position among the log's metrics.
    pub metric: usize,
    /// What its framework says of it.
    pub known: Headline,
    /// What its values measure, with the framework's unit where the log states none.
    pub measure: Measure,
}

/// A metric that can give a throughput.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    position: usize,
    metric: &'a Metric,
    score: i32,
    length: u64,
}

pub(super) fn choose(
    metrics: &[Metric],
    formats: &[&Framework],
    chosen_title: Option<&str>,
) -> Option<Choice> {
    let position = metrics
        .iter()
        .position(|metric| Some(metric.title.as_str()) == chosen_title)
        .or_else(|| guess(metrics, formats))?;
    let metric = &metrics[position];
    let known = formats
        .iter()
        .flat_map(|format| &format.headline)
        .find(|headline| headline.label == metric.name.label)
        .cloned()
        .unwrap_or_default();
    Some(Choice {
        metric: position,
        measure: measure_of(metric, &known),
        known,
    })
}

fn measure_of(metric: &Metric, known: &Headline) -> Measure {
    if metric.name.role == Role::Bar {
        return Measure::Time {
            seconds: Some(1.0),
            is_explicit: true,
        };
    }
    let log_states_no_unit = matches!(metric.name.unit.as_str(), "" | "/s");
    match &known.unit {
        Some(unit) if log_states_no_unit => measure::of("", unit),
        _ => metric.measure.clone(),
    }
}

fn guess(metrics: &[Metric], formats: &[&Framework]) -> Option<usize> {
    let candidates = metrics.iter().enumerate().filter_map(|(position, metric)| {
        Some(Candidate {
            position,
            metric,
            score: score(metric)?,
            length: length(metric),
        })
    });
    let candidates: Vec<Candidate> = candidates.collect();
    let discovered = best(&candidates, |_| true)?;
    let of_user_rule = best(&candidates, |candidate| {
        candidate.score >= score::USER_RULE - score::AVERAGE_PENALTY
    });
    // A framework's bar gives way to a rate that the user's own code prints at every step.
    let replaces_bar = discovered.score >= score::NAMED_ITEM_RATE
        && discovered.length >= MIN_VALUES_TO_REPLACE_BAR;
    let best_of_format = |format: &&Framework| {
        format.headline.iter().find_map(|headline| {
            best(&candidates, |candidate| {
                candidate.metric.name.label == headline.label
            })
        })
    };
    let of_framework = formats
        .iter()
        .filter_map(best_of_format)
        .find(|candidate| !(replaces_bar && candidate.metric.name.role == Role::Bar));
    Some(of_user_rule.or(of_framework).unwrap_or(discovered).position)
}

/// The allowed candidate with the highest score. Of equals, it is the longest and then the first.
fn best<'a>(
    candidates: &[Candidate<'a>],
    is_allowed: impl Fn(&Candidate) -> bool,
) -> Option<Candidate<'a>> {
    let longest = candidates.iter().map(|candidate| candidate.length).max()?;
    let order = |candidate: &Candidate| {
        let length = candidate.length;
        let is_rare = length * RARITY_FACTOR < longest || (length == 1 && longest > 1);
        let penalty = if is_rare { score::RARITY_PENALTY } else { 0 };
        (candidate.score - penalty, length)
    };
    candidates
        .iter()
        .copied()
        .rev()
        .filter(is_allowed)
        .max_by_key(order)
}

fn length(metric: &Metric) -> u64 {
    metric.main().samples.len()
}

/// The longest series of training steps. It shows how far a job got, even if it gives no rate.
pub(crate) fn progress(metrics: &[Metric]) -> Option<&Metric> {
    metrics
        .iter()
        .rev()
        .filter(|metric| shows_progress(metric))
        .max_by_key(|metric| length(metric))
}

fn shows_progress(metric: &Metric) -> bool {
    let name = &metric.name;
    let is_loss_or_rate = matches!(metric.measure, Measure::Loss | Measure::Rate { .. });
    let min_length = match name.role {
        Role::Counter => MIN_VALUES_IF_DOUBTFUL,
        Role::Bar => 0,
        _ if is_loss_or_rate => 0,
        // One `3/4 clients joined` is no step.
        _ => MIN_VALUES,
    };
    name.phase == Phase::Train && name.cadence != Cadence::None && length(metric) >= min_length
}

/// The score of a metric that can give a throughput.
fn score(metric: &Metric) -> Option<i32> {
    let name = &metric.name;
    if name.phase != Phase::Train || metric.total.positive_count == 0 {
        return None;
    }
    let label = words(&name.label);
    let mut score = base_score(metric, &label)?;
    if name.cadence == Cadence::Step {
        score += score::STEPS_BONUS;
    }
    if has_word(&label, &AVERAGE_WORDS) || name.label.contains('#') {
        score -= score::AVERAGE_PENALTY;
    }
    Some(score)
}

fn base_score(metric: &Metric, label: &[String]) -> Option<i32> {
    let name = &metric.name;
    let is_rate_or_time = matches!(metric.measure, Measure::Rate { .. } | Measure::Time { .. });
    if name.role == Role::UserRule && is_rate_or_time {
        return Some(score::USER_RULE);
    }
    let has_steps = name.cadence == Cadence::Step;
    let length = length(metric);
    let is_short = length < MIN_VALUES_IF_DOUBTFUL;
    if name.role == Role::Bar {
        return (!is_short).then_some(score::PROGRESS_BAR);
    }
    if has_steps && length < MIN_VALUES {
        return None;
    }
    // Outside the steps, one or two rates may well be a setting or a tokeniser's speed.
    let is_stray = is_short && name.cadence == Cadence::None && !has_word(label, &TRAINING_WORDS);
    let last_point = metric.main().samples.last();
    let has_timestamps = last_point.is_some_and(|point| point.time.is_finite());
    Some(match &metric.measure {
        Measure::Rate { .. } if is_stray || has_word(label, &NOT_TRAINING_WORDS) => return None,
        Measure::Rate {
            unit,
            work: Work::Items,
        } => {
            if Unit::from_spelling(unit).counts_unnamed_items() {
                score::UNNAMED_ITEM_RATE
            } else {
                score::NAMED_ITEM_RATE
            }
        }
        Measure::Rate {
            work: Work::Steps, ..
        } => score::STEP_RATE,
        Measure::Rate {
            work: Work::Flops, ..
        } if name.cadence != Cadence::None => score::FLOP_RATE,
        Measure::Rate {
            work: Work::Bytes, ..
        } if has_steps && name.label == "busbw" => score::BUS_BANDWIDTH,
        Measure::Time {
            is_explicit: true, ..
        } if metric.is_series() => score::STEP_TIME,
        Measure::Time { .. } if has_steps && has_word(label, &TOTAL_TIME_WORDS) => {
            score::TOTAL_TIME
        }
        Measure::Time { .. } if has_steps => score::TIME_AT_STEPS,
        Measure::Time { .. } if !is_short && name.cadence == Cadence::Epoch => score::EPOCH_TIME,
        _ if is_short || !has_steps || !has_timestamps => return None,
        Measure::Loss => score::LOSS_WITH_TIMESTAMPS,
        _ => score::VALUE_WITH_TIMESTAMPS,
    })
}
