//! What speaks for and against a loop being the training.

use super::{Context, Loop};
use crate::common::stats::{is_most, median_of};
use crate::formats::log::measure::{Measure, Work, is_learning_rate};
use crate::formats::log::{Cadence, Point, Role};
use crate::log_facts::SeriesRef;
use crate::log_facts::metrics::Metric;
use crate::log_facts::points::{
    is_in_steps_per_second, last_unfinished, points_before, sorted_offsets,
};
use crate::log_facts::step_axis::StepUnit;

/// No model takes this many steps in a second.
const MAX_STEPS_PER_SECOND: f64 = 2000.0;
/// A counter that says little of itself must be printed this often.
pub(super) const MIN_POINTS: u64 = 3;
/// Two times of one stretch of work differ by less than this share.
const SAME_TIME_SHARE: f64 = 0.02;
/// A stated time of training that is shorter than this may equal a bar's time by chance.
const MIN_TRAINING_SECONDS: f64 = 5.0;
/// A script has no more stages than this.
const MAX_STAGES: f64 = 10.0;
/// A host has no more ranks than this.
const MAX_RANKS: f64 = 16.0;
/// In a log without a loss, a bare bar that is full before this many seconds is no training.
const MIN_BARE_SECONDS: f64 = 120.0;

/// Why a loop has its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Chosen,
    CarriesLoss,
    CarriesLearningRate,
    /// Its lines have a rate or a step time.
    CarriesRate,
    CarriesValues,
    /// A training loss is printed while it runs.
    BesideLoss,
    MatchesPlan,
    CalledTraining,
    CalledSteps,
    RunsEachEpoch,
    /// Nothing else in the log could be the training.
    OnlyLoop,
    /// Its numbers are those of the training loop at the same places.
    CountsLikeTraining,
    /// It is evaluation, but names the training step at which it ran.
    NamesTrainingStep,
    /// It trained before the stage or launch that the verdict is on.
    EarlierTraining,

    CalledEvaluation,
    CalledPreparation,
    RunsWhileTrainingPauses,
    FollowedByValidation,
    EndsBeforeTraining,
    BeginsAfterTraining,
    TooFast,
    TooLittleEvidence,
}

impl Reason {
    /// The weight of a sign that is not enough by itself.
    pub(super) const WEAK_WEIGHT: u32 = 1;

    /// How strongly it speaks for training. Only the sums' order means anything.
    pub(super) fn weight(self) -> u32 {
        match self {
            Self::CarriesLoss => 3,
            Self::CarriesLearningRate
            | Self::CarriesRate
            | Self::BesideLoss
            | Self::MatchesPlan
            | Self::CalledTraining
            | Self::RunsEachEpoch => 2,
            Self::CalledSteps | Self::CarriesValues => Self::WEAK_WEIGHT,
            _ => 0,
        }
    }
}

/// The losses and results of one log, by which its loops are judged.
pub(super) struct Surroundings<'a> {
    context: Context<'a>,
    epochs: Option<&'a SeriesRef>,
    /// The offsets of all training losses that are more than settings, in order.
    losses: Vec<u64>,
    /// The offsets of all results of evaluation, in order.
    results: Vec<u64>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn new(context: Context<'a>, epochs: Option<&'a SeriesRef>) -> Self {
        let offsets_of = |is_wanted: fn(&Metric) -> bool| {
            let wanted = context.metrics.iter().filter(|metric| is_wanted(metric));
            sorted_offsets(wanted.flat_map(|metric| metric.main().samples.points()))
        };
        Self {
            context,
            epochs,
            losses: offsets_of(|metric| {
                let is_value = metric.is_series() || metric.name.cadence != Cadence::None;
                metric.is_training_loss() && (is_value || metric.has_fractions())
            }),
            results: offsets_of(Metric::is_result),
        }
    }

    pub(super) fn signs_for(&self, one: &Loop) -> Vec<Reason> {
        let metrics = || {
            one.metrics
                .iter()
                .map(|&position| &self.context.metrics[position])
        };
        let is_repeated = one.series.samples.len() > 1;
        let is_rate = |metric: &Metric| match metric.measure {
            Measure::Rate { work, .. } => work != Work::Bytes || metric.is_bus_bandwidth(),
            Measure::Time { is_explicit, .. } => is_explicit,
            _ => false,
        };
        let values = || metrics().filter(|metric| metric.name.role != Role::Bar);
        let carries_loss = values().any(|metric| metric.measure == Measure::Loss);
        let carries_rate = is_repeated && values().any(is_rate);
        let varies = |metric: &Metric| {
            metric.name.role != Role::Counter && metric.total.min < metric.total.max
        };
        let signs = [
            (Reason::CarriesLoss, carries_loss),
            (
                Reason::CarriesLearningRate,
                is_repeated && values().any(|metric| is_learning_rate(&metric.name.label)),
            ),
            (Reason::CarriesRate, carries_rate),
            (
                Reason::CarriesValues,
                !carries_loss && !carries_rate && values().any(varies),
            ),
            (
                Reason::BesideLoss,
                !carries_loss && self.has_loss_within(one),
            ),
            (
                Reason::MatchesPlan,
                self.context.plan.steps.contains(&one.series.steps_planned),
            ),
            (Reason::CalledTraining, one.series.wording.says_training),
            (Reason::CalledSteps, !one.series.wording.is_unnamed),
            (
                Reason::RunsEachEpoch,
                one.is_bar() && one.series.wording.has_own_epoch,
            ),
        ];
        let found = signs.into_iter().filter(|(_, holds)| *holds);
        found.map(|(reason, _)| reason).collect()
    }

    /// Why a loop cannot be the training, if there is a reason. Its signs must be known.
    pub(super) fn objection_to(&self, one: &Loop) -> Option<Reason> {
        let counts = one.step_axis.unit == StepUnit::Step;
        let trains_itself = [Reason::CarriesLoss, Reason::CarriesLearningRate];
        let times_steps = one.has(Reason::CarriesRate) && one.has(Reason::CalledSteps);
        if times_steps || trains_itself.into_iter().any(|sign| one.has(sign)) {
            return None;
        }
        let has_good_sign = one
            .reasons
            .iter()
            .any(|reason| reason.weight() > Reason::WEAK_WEIGHT);
        let is_short = !one.is_bar() && one.series.samples.len() < MIN_POINTS;
        if is_too_fast(one) {
            Some(Reason::TooFast)
        } else if self.takes_training_time(one) {
            None
        } else if self.ends_before_training(one) {
            Some(Reason::EndsBeforeTraining)
        } else if one.has(Reason::CarriesRate) {
            None
        } else if !counts || may_name_rank(one) || (is_short && !one.has(Reason::MatchesPlan)) {
            Some(Reason::TooLittleEvidence)
        } else if has_good_sign {
            None
        } else if numbers_stages(one) {
            Some(Reason::TooLittleEvidence)
        } else if self.is_followed_by_validation(one) {
            Some(Reason::FollowedByValidation)
        } else if self.begins_after_training(one) {
            Some(Reason::BeginsAfterTraining)
        } else {
            self.is_too_slight(one).then_some(Reason::TooLittleEvidence)
        }
    }

    fn epoch_lines(&self) -> &[Point] {
        self.epochs.map_or(&[], |epochs| epochs.samples.points())
    }

    fn losses_before(&self, offset: u64) -> usize {
        self.losses.partition_point(|loss| *loss < offset)
    }

    fn has_loss_within(&self, one: &Loop) -> bool {
        one.passes().into_iter().any(|pass| {
            last_unfinished(pass).is_some_and(|last| {
                self.losses_before(last.offset) > self.losses_before(pass[0].offset)
            })
        })
    }

    /// Whether a loop is over before the first loss. A single loss does not show that, since the
    /// only epoch of a job ends before it too.
    fn ends_before_training(&self, one: &Loop) -> bool {
        let last = one.last();
        let is_unfinished_bar = one.is_bar() && last.step < last.total.into();
        self.losses.len() > 1 && self.losses_before(last.offset) == 0 && !is_unfinished_bar
    }

    /// Whether a bar lasts as long as the log says that its training did. A tracker's copy of the
    /// console has the finished bar above the lines that were printed while it ran.
    fn takes_training_time(&self, one: &Loop) -> bool {
        let is_as_long = |time: &Point| {
            // A bar shows whole seconds.
            let tolerance = (SAME_TIME_SHARE * time.value).max(1.0);
            time.value > MIN_TRAINING_SECONDS && (time.value - one.last().time).abs() < tolerance
        };
        let is_training_time = |metric: &Metric| {
            matches!(metric.measure, Measure::Time { .. })
                && metric.name.label.contains("train")
                && metric.main().samples.last().is_some_and(is_as_long)
        };
        one.is_bar() && self.context.metrics.iter().any(is_training_time)
    }

    fn begins_after_training(&self, one: &Loop) -> bool {
        let epoch_lines = self.epoch_lines();
        let last_epoch = epoch_lines.last().filter(|_| epoch_lines.len() > 1);
        let last_sign = self
            .losses
            .last()
            .copied()
            .max(last_epoch.map(|line| line.offset));
        last_sign.is_some_and(|offset| offset < one.first().offset)
    }

    /// Whether most passes come after a training loss and before a result of evaluation.
    fn is_followed_by_validation(&self, one: &Loop) -> bool {
        let epochs = self.epoch_lines();
        let is_evaluation = |pass: &&[Point]| {
            let (start, end) = (pass[0].offset, pass[pass.len() - 1].offset);
            let losses = self.losses_before(start);
            let results = self.results.partition_point(|result| *result < start);
            let Some(&loss) = self.losses[..losses].last() else {
                return false;
            };
            let headings = points_before(epochs, start);
            let follows_loss = self.results[..results]
                .last()
                .is_none_or(|result| *result < loss)
                && headings.last().is_none_or(|heading| heading.offset <= loss);
            let next_loss = self.losses.get(self.losses_before(end));
            let next_result = self.results.get(results);
            follows_loss && next_result.is_some_and(|at| next_loss.is_none_or(|loss| at < loss))
        };
        let passes = one.passes();
        let evaluations = passes.iter().copied().filter(is_evaluation).count();
        is_most(evaluations, passes.len())
    }

    /// Whether a loop without a good sign is too small a part of the log to be its training.
    fn is_too_slight(&self, one: &Loop) -> bool {
        let passes = one.passes().len();
        let (first, last) = (one.first(), one.last());
        let epochs = self.epoch_lines();
        let whole_epochs = epochs
            .windows(2)
            .filter(|pair| pair[1].epoch == pair[0].epoch + 1.0);
        // Training would have a pass in at least half of the epochs.
        let is_too_rare = (passes + 1) * 2 < whole_epochs.count();
        if !one.is_bar() {
            let within = self.losses_before(last.offset) - self.losses_before(first.offset);
            let is_bare = one.reasons.is_empty() && self.epochs.is_none();
            let misses_most_losses = within * 2 < self.losses.len();
            return misses_most_losses || is_bare || (passes > 1 && is_too_rare);
        }
        let is_brief = one
            .seconds()
            .is_some_and(|seconds| seconds < MIN_BARE_SECONDS);
        let is_bare_and_brief = self.losses.is_empty() && self.epochs.is_none() && is_brief;
        is_too_rare || (is_bare_and_brief && last.is_at_total())
    }
}

/// The `(2/3)` before a line may be its rank.
fn may_name_rank(one: &Loop) -> bool {
    let is_bare = !one.is_bar() && one.series.wording.is_unnamed && !one.has(Reason::BesideLoss);
    is_bare && one.series.steps_planned <= MAX_RANKS
}

/// A script may number its stages, as in `Step 2: clean the data`.
fn numbers_stages(one: &Loop) -> bool {
    let is_bare = one.metrics.len() == 1 && one.series.name.role == Role::Counter;
    is_bare && one.points().iter().all(|point| point.step <= MAX_STAGES)
}

fn is_too_fast(one: &Loop) -> bool {
    if one.is_bar() {
        let typical = median_of(one.points().iter().map(|point| point.value));
        return is_in_steps_per_second(&one.series) && typical > MAX_STEPS_PER_SECOND;
    }
    let pass_steps = |pass: &[Point]| pass[pass.len() - 1].step - pass[0].step;
    let steps: f64 = one.passes().into_iter().map(pass_steps).sum();
    // A timestamp may be in whole seconds.
    let is_fast = |seconds: f64| steps > MAX_STEPS_PER_SECOND * (seconds + 1.0);
    one.series.wording.is_unnamed && one.seconds().is_some_and(is_fast)
}
