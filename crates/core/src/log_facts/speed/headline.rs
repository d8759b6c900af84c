//! Which series of a log says how fast it trained.
//!
//! The user's choice comes first, then a series of the user's own rule, then the one that the log's
//! framework is known to print. Otherwise the series with the highest score is taken.

use super::shapes::{counts_down, is_elapsed_time};
use super::{Training, Unit};
use crate::common::words::{has_word, words};
use crate::formats::log::measure::{self, Measure, Work};
use crate::formats::log::{Cadence, Framework, Headline, Phase, Role};
use crate::log_facts::metrics::Metric;
use crate::log_facts::points::{ends_with_time, has_point_from};
use crate::log_facts::step_axis::StepUnit;

/// How well each kind of series shows a throughput. Only the order of these scores, and their
/// distances against the adjustments, mean anything.
mod score {
    pub(super) const USER_RULE: i32 = 200;
    /// A rate of samples, tokens or their like.
    pub(super) const NAMED_ITEM_RATE: i32 = 100;
    pub(super) const STEP_RATE: i32 = 80;
    /// A time that is said to be a step's.
    pub(super) const STEP_TIME: i32 = 75;
    pub(super) const FLOP_RATE: i32 = 60;
    pub(super) const PROGRESS_BAR: i32 = 58;
    /// A "throughput" or "speed" that does not say what it counts.
    pub(super) const UNNAMED_ITEM_RATE: i32 = 54;
    /// Any other time that is printed with the steps.
    pub(super) const TIME_AT_STEPS: i32 = 50;
    /// A time whose label suggests the time so far.
    pub(super) const TOTAL_TIME: i32 = 35;
    pub(super) const EPOCH_TIME: i32 = 25;
    pub(super) const LOSS_WITH_TIMESTAMPS: i32 = 12;
    pub(super) const VALUE_WITH_TIMESTAMPS: i32 = 11;
    /// A rate that is printed once. It may count what the job planned, and not what it did.
    pub(super) const SUMMARY: i32 = 5;
    /// The same for a rate of samples, tokens or their like.
    pub(super) const ITEM_SUMMARY: i32 = 6;
    /// The result of nccl-tests.
    pub(super) const BUS_BANDWIDTH: i32 = 10;

    /// It is added for a series that is printed with the steps.
    pub(super) const STEPS_BONUS: i32 = 6;
    /// It is added for the mean that stands in brackets behind the time of one step.
    pub(super) const MEAN_BONUS: i32 = 1;
    /// It is taken off for a series that is labelled as an average, or is not the first number of
    /// its label.
    pub(super) const AVERAGE_PENALTY: i32 = 3;
    /// It is taken off for the rate of one device, where the line may have that of all too.
    pub(super) const DEVICE_PENALTY: i32 = 1;
    /// It is taken off for a series that is much shorter than another candidate.
    pub(super) const RARITY_PENALTY: i32 = 45;
}

/// If this many of the best series give no rate, the log has none.
const MAX_TRIED: usize = 4;
/// A series is rare if another candidate is more than this many times as long.
const RARITY_FACTOR: u64 = 5;
/// A rate of this many values is preferred to a framework's progress bar.
const MIN_VALUES_TO_REPLACE_BAR: u64 = 5;
/// A series that is printed with the steps needs this many values, since the first is a warm-up.
const MIN_VALUES: u64 = 2;
/// A series that says less of itself, such as a bar or a bare counter, needs this many.
const MIN_VALUES_IF_DOUBTFUL: u64 = 3;

const TRAINING_WORDS: [&str; 4] = ["train", "training", "throughput", "total"];
const NOT_TRAINING_WORDS: [&str; 7] = ["data", "load", "read", "reader", "download", "peak", "max"];
const TOTAL_TIME_WORDS: [&str; 4] = ["total", "wall", "walltime", "elapsed"];
const AVERAGE_WORDS: [&str; 5] = ["avg", "average", "mean", "running", "overall"];

/// The metric that a throughput comes from.
pub(super) struct Choice {
    /// Its position among the log's metrics.
    pub metric: usize,
    /// What its framework says of it.
    pub known: Headline,
    /// What its values measure, with the framework's unit where the log states none.
    pub measure: Measure,
    /// The user has chosen the series.
    pub is_users: bool,
}

impl Choice {
    /// Whether the log says only "throughput" or "speed", and not what it counts.
    pub(super) fn counts_unnamed_items(&self) -> bool {
        counts_unnamed_items(&self.measure)
    }

    /// Whether it is a time that does not say that it is one step's.
    pub(super) fn is_plain_time(&self) -> bool {
        matches!(
            self.measure,
            Measure::Time {
                is_explicit: false,
                ..
            }
        )
    }
}

fn counts_unnamed_items(measure: &Measure) -> bool {
    unit_of(measure).is_some_and(|unit| unit.counts_unnamed_items())
}

fn unit_of(measure: &Measure) -> Option<Unit> {
    match measure {
        Measure::Rate { unit, .. } => Some(Unit::from_spelling(unit)),
        _ => None,
    }
}

/// A metric that can give a throughput.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    position: usize,
    metric: &'a Metric,
    score: i32,
    length: u64,
}

/// The metrics that may give the throughput, the best first.
pub(super) fn choices(
    training: Training,
    formats: &[&Framework],
    chosen_title: Option<&str>,
) -> Vec<Choice> {
    let metrics = training.metrics;
    let choice = |position: usize| {
        let metric = &metrics[position];
        let known = formats
            .iter()
            .flat_map(|format| &format.headline)
            .find(|headline| headline.label == metric.name.label)
            .cloned()
            .unwrap_or_default();
        Choice {
            metric: position,
            measure: measure_of(metric, &known),
            known,
            is_users: false,
        }
    };
    let is_chosen = |metric: &Metric| Some(metric.title.as_str()) == chosen_title;
    if let Some(position) = metrics.iter().position(is_chosen) {
        return vec![Choice {
            is_users: true,
            ..choice(position)
        }];
    }
    let mut candidates = candidates(training);
    let mut choices = Vec::new();
    while choices.len() < MAX_TRIED
        && let Some(position) = guess(&candidates, formats)
    {
        candidates.retain(|candidate| candidate.position != position);
        choices.push(choice(position));
    }
    choices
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

fn candidates<'a>(training: Training<'a>) -> Vec<Candidate<'a>> {
    // What was printed before the last launch began to train is not its rate.
    let progress = training
        .progress
        .filter(|progress| progress.step_axis.unit != StepUnit::Entry);
    let first_step = progress.map_or(0, |progress| progress.first_of_last_launch().offset);
    let from = first_step.max(training.loops.launch_start);
    let has_steps = training.loops.training().is_some();
    let candidates = training
        .metrics
        .iter()
        .enumerate()
        .filter_map(|(position, metric)| {
            let is_current = has_point_from(metric.main(), from);
            let is_users = metric.name.role == Role::UserRule;
            let score = if is_users || training.loops.may_be_training(position, metric) {
                score(metric, has_steps)?
            } else {
                // Its lines may be all that there is to time.
                let is_lead = training.loops.training()?.lead == position;
                (is_lead && has_timestamps(metric)).then_some(score::VALUE_WITH_TIMESTAMPS)?
            };
            is_current.then_some(Candidate {
                position,
                metric,
                score,
                length: length(metric),
            })
        });
    candidates.collect()
}

fn guess(candidates: &[Candidate], formats: &[&Framework]) -> Option<usize> {
    let discovered = best(candidates, |_| true)?;
    let of_user_rule = best(candidates, |candidate| {
        candidate.score >= score::USER_RULE - score::AVERAGE_PENALTY
    });
    // A framework's bar gives way to a rate that the user's own code prints at every step.
    let replaces_bar = discovered.score >= score::NAMED_ITEM_RATE
        && discovered.metric.name.cadence != Cadence::Epoch
        && discovered.length >= MIN_VALUES_TO_REPLACE_BAR;
    let best_of_format = |format: &&Framework| {
        format.headline.iter().find_map(|headline| {
            best(candidates, |candidate| {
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
        let is_rare = length * RARITY_FACTOR < longest;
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

fn has_timestamps(metric: &Metric) -> bool {
    length(metric) >= MIN_VALUES && ends_with_time(metric.main())
}

/// The score of a metric that can give a throughput.
fn score(metric: &Metric, log_has_steps: bool) -> Option<i32> {
    let name = &metric.name;
    // Episodes differ in length, so their number is no measure of work.
    let times_episodes = name.cadence == Cadence::Epoch
        && metric.main().wording.has_episodes
        && !matches!(metric.measure, Measure::Rate { .. });
    if name.phase != Phase::Train
        || times_episodes
        || (log_has_steps && is_bare_time_so_far(metric))
    {
        return None;
    }
    let label = words(&name.label);
    let of_values = base_score(metric, &label).filter(|_| metric.total.positive_count > 0);
    let mut score = of_values.or_else(|| score_by_timestamps(metric))?;
    if length(metric) == 1 && name.role == Role::Value {
        let counts_items = score >= score::NAMED_ITEM_RATE;
        score = if counts_items {
            score::ITEM_SUMMARY
        } else {
            score::SUMMARY
        };
    }
    if name.role == Role::Bar && name.cadence == Cadence::Epoch && log_has_steps {
        score = score::EPOCH_TIME;
    }
    if unit_of(&metric.measure).is_some_and(|unit| unit.is_per_device()) {
        score -= score::DEVICE_PENALTY;
    }
    if name.cadence == Cadence::Step {
        score += score::STEPS_BONUS;
    }
    // Without a clock, the few steps that are printed say less than the mean of all.
    if name.is_meters_mean() && !has_timestamps(metric) {
        score += score::MEAN_BONUS;
    } else if has_word(&label, &AVERAGE_WORDS) || name.label.contains('#') {
        score -= score::AVERAGE_PENALTY;
    }
    Some(score)
}

/// The time so far gives no rate on a line that does not say how much work was done.
fn is_bare_time_so_far(metric: &Metric) -> bool {
    let points = metric.main().samples.points().iter();
    metric.name.cadence == Cadence::None
        && metric.name.role == Role::Value
        && matches!(metric.measure, Measure::Time { .. })
        && is_elapsed_time(&points.map(|point| point.value).collect::<Vec<_>>())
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
        let has_run = metric.main().samples.last()?.step >= MIN_VALUES_IF_DOUBTFUL as f64;
        return (!is_short || has_run).then_some(score::PROGRESS_BAR);
    }
    if has_steps && length < MIN_VALUES {
        return None;
    }
    // Outside the steps, one or two rates may well be a setting or a tokeniser's speed.
    let is_stray = is_short && name.cadence == Cadence::None && !has_word(label, &TRAINING_WORDS);
    Some(match &metric.measure {
        Measure::Rate { .. } if is_stray || has_word(label, &NOT_TRAINING_WORDS) => return None,
        Measure::Rate { .. } if counts_unnamed_items(&metric.measure) => {
            (has_steps || !is_short).then_some(score::UNNAMED_ITEM_RATE)?
        }
        Measure::Rate {
            work: Work::Items, ..
        } => score::NAMED_ITEM_RATE,
        Measure::Rate {
            work: Work::Steps, ..
        } => score::STEP_RATE,
        Measure::Rate {
            work: Work::Flops, ..
        } if name.cadence != Cadence::None => score::FLOP_RATE,
        Measure::Rate {
            work: Work::Bytes, ..
        } if has_steps && metric.is_bus_bandwidth() => score::BUS_BANDWIDTH,
        Measure::Time { .. } if counts_down(metric.main().samples.points()) => return None,
        Measure::Time {
            is_explicit: true, ..
        } if metric.is_series() => score::STEP_TIME,
        Measure::Time { .. } if has_steps && has_word(label, &TOTAL_TIME_WORDS) => {
            score::TOTAL_TIME
        }
        Measure::Time { .. } if has_steps => score::TIME_AT_STEPS,
        Measure::Time { .. } if !is_short && name.cadence == Cadence::Epoch => score::EPOCH_TIME,
        _ => return None,
    })
}

/// Any series with a counter gives a rate if its lines have timestamps.
fn score_by_timestamps(metric: &Metric) -> Option<i32> {
    let name = &metric.name;
    let may_be_timed = name.cadence != Cadence::None && name.role != Role::Bar;
    let is_long = length(metric) >= MIN_VALUES_IF_DOUBTFUL;
    (may_be_timed && is_long && has_timestamps(metric)).then_some(match metric.measure {
        Measure::Loss => score::LOSS_WITH_TIMESTAMPS,
        _ => score::VALUE_WITH_TIMESTAMPS,
    })
}
