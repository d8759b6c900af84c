//! Chooses the training loop, and tells what each other loop is beside it.

use std::cmp::Ordering;

use super::signs::{Reason, Surroundings};
use super::{Context, Loop, LoopRole};
use crate::formats::log::{Phase, Point, Role};
use crate::log_facts::SeriesRef;
use crate::log_facts::points::{last_unfinished, points_until};
use crate::log_facts::step_axis::StepUnit;

/// A counter such as `12.9k` is off by no more than this share.
const ROUNDING_SHARE: f64 = 0.005;
/// A bar that is last seen past this share of its total may have been wiped when it was full.
const MAX_SHARE_OF_WAITING_BAR: f64 = 0.8;

/// Gives each loop its role and its reasons. The result is the position of the training loop.
pub(super) fn assign(
    loops: &mut [Loop],
    epochs: Option<&SeriesRef>,
    context: Context,
) -> Option<usize> {
    if loops.is_empty() {
        return None;
    }
    let surroundings = Surroundings::new(context, epochs);
    for one in loops.iter_mut() {
        judge_alone(one, &surroundings);
    }
    join_untitled_drawings(loops);
    let title_of = |one: &Loop| context.metrics[one.lead].title.as_str();
    let chosen = loops
        .iter()
        .position(|one| Some(title_of(one)) == context.chosen);
    let Some(position) = chosen.or_else(|| likeliest(loops, context.launch_start)) else {
        for one in loops
            .iter_mut()
            .filter(|one| one.role == LoopRole::Training)
        {
            one.reasons.push(Reason::EarlierTraining);
        }
        return evaluation_with_steps(loops, context);
    };
    for other in (0..loops.len()).filter(|&other| other != position) {
        if let Some((role, reason)) = role_beside(&loops[other], &loops[position]) {
            if role != LoopRole::Training || loops[other].role != LoopRole::Training {
                loops[other].reasons.clear();
            }
            loops[other].role = role;
            loops[other].reasons.push(reason);
        }
    }
    let training = &mut loops[position];
    training.role = LoopRole::Training;
    if chosen.is_some() {
        training.reasons = vec![Reason::Chosen];
    } else if training.reasons.is_empty() {
        training.reasons.push(Reason::OnlyLoop);
    }
    Some(position)
}

/// A drawing that lost its title gets the role of the titled bar of the same length around it.
fn join_untitled_drawings(loops: &mut [Loop]) {
    for position in 0..loops.len() {
        let one = &loops[position];
        let is_its_whole = |whole: &&Loop| {
            whole.is_bar()
                && whole.series.name.phase != Phase::Train
                && whole.series.steps_planned == one.series.steps_planned
                && whole.points().len() > one.points().len()
                && (whole.first().offset..whole.last().offset).contains(&one.last().offset)
        };
        if one.reasons.is_empty()
            && let Some(whole) = loops.iter().find(is_its_whole)
        {
            let (role, reasons) = (whole.role, whole.reasons.clone());
            loops[position].role = role;
            loops[position].reasons = reasons;
        }
    }
}

/// Leaves the role of training to each loop that nothing speaks against.
fn judge_alone(one: &mut Loop, surroundings: &Surroundings) {
    let objection = match one.series.name.phase {
        Phase::Evaluation => Some(Reason::CalledEvaluation),
        Phase::Preparation => Some(Reason::CalledPreparation),
        Phase::Train => {
            one.reasons = surroundings.signs_for(one);
            surroundings.objection_to(one)
        }
    };
    one.role = match objection {
        None => LoopRole::Training,
        Some(Reason::TooLittleEvidence) => LoopRole::Other,
        Some(Reason::CalledPreparation | Reason::TooFast | Reason::EndsBeforeTraining) => {
            LoopRole::Preparation
        }
        Some(_) => LoopRole::Evaluation,
    };
    if let Some(objection) = objection {
        one.reasons = vec![objection];
    }
}

fn weight(one: &Loop) -> u32 {
    let sum: u32 = one.reasons.iter().map(|reason| reason.weight()).sum();
    // A line with only a step on it is often about something else, such as a save.
    if one.series.name.role == Role::Counter {
        sum.min(Reason::WEAK_WEIGHT)
    } else {
        sum
    }
}

/// Of equally likely loops, training is the one that waits for the other, or else takes longer.
fn compare(own: &Loop, other: &Loop) -> Ordering {
    let signs = |one: &Loop| (one.is_substantial(), weight(one));
    let by_work = || match own.seconds().zip(other.seconds()) {
        Some((own, other)) if own != other => own.total_cmp(&other),
        _ => own.steps().total_cmp(&other.steps()),
    };
    let by_waiting = waits_for(own, other).cmp(&waits_for(other, own));
    signs(own)
        .cmp(&signs(other))
        .then(by_waiting)
        .then_with(by_work)
}

/// Whether a slower bar waits for another, as training does for its evaluation. It either stands
/// unfinished while the other runs, or the two run by turns and it comes first.
fn waits_for(outer: &Loop, inner: &Loop) -> bool {
    let (own, other) = (outer.last(), inner.last());
    let is_paused = own.offset < inner.first().offset
        && own.step < MAX_SHARE_OF_WAITING_BAR * f64::from(own.total);
    let leads_by_turns = (outer.first().offset..own.offset).contains(&inner.first().offset)
        && outer.passes().len() > 1
        && inner.passes().len() > 1;
    outer.is_bar()
        && inner.is_bar()
        && (is_paused || leads_by_turns)
        && own.time / own.step > other.time / other.step
}

/// The likeliest loop of the last launch, or the last stage of training that follows that.
fn likeliest(loops: &[Loop], launch_start: u64) -> Option<usize> {
    let best_from = |offset: u64, is_wanted: &dyn Fn(&Loop) -> bool| {
        let candidates = (0..loops.len()).filter(|&position| {
            let one = &loops[position];
            one.role == LoopRole::Training && one.last().offset >= offset && is_wanted(one)
        });
        candidates.max_by(|&own, &other| compare(&loops[own], &loops[other]))
    };
    let mut best = best_from(launch_start, &|_| true)?;
    while let Some(next) = best_from(launch_start, &|one| is_next_stage(one, &loops[best])) {
        best = next;
    }
    Some(best)
}

/// Whether a loop trains after another has ended. A final test has a loss too, but only one pass.
fn is_next_stage(later: &Loop, earlier: &Loop) -> bool {
    let trains = [
        Reason::CarriesLoss,
        Reason::BesideLoss,
        Reason::CalledTraining,
    ];
    let is_as_likely = weight(later) >= weight(earlier);
    let is_no_test = later.has(Reason::CarriesLearningRate)
        || later.has(Reason::CalledTraining)
        || later.passes().len() > 1
        || earlier.passes().len() == 1;
    later.first().offset > earlier.last().offset
        && later.is_substantial()
        && trains.into_iter().any(|sign| later.has(sign))
        && (is_as_likely || later.has(Reason::CarriesLoss) && later.has(Reason::CalledSteps))
        && is_no_test
}

/// The role that a loop has in view of the training loop, if that changes it.
fn role_beside(one: &Loop, training: &Loop) -> Option<(LoopRole, Reason)> {
    if one.series.name.phase != Phase::Train {
        return None;
    }
    if counts_alike(one, training) {
        return Some((LoopRole::Training, Reason::CountsLikeTraining));
    }
    if one.role != LoopRole::Training {
        return None;
    }
    let has_loss = one.has(Reason::CarriesLoss) || one.has(Reason::BesideLoss);
    let is_logged_with_training = has_loss || one.has(Reason::CarriesRate);
    if one.last().offset < training.first().offset {
        Some(if has_loss {
            (LoopRole::Training, Reason::EarlierTraining)
        } else {
            (LoopRole::Preparation, Reason::EndsBeforeTraining)
        })
    } else if is_logged_with_training && overlaps(one, training) {
        None
    } else if one.first().offset > training.last().offset {
        Some((LoopRole::Evaluation, Reason::BeginsAfterTraining))
    } else if overlaps(one, training) {
        Some((LoopRole::Other, Reason::TooLittleEvidence))
    } else {
        Some((LoopRole::Evaluation, Reason::RunsWhileTrainingPauses))
    }
}

/// How many points of a loop come no later than an offset.
fn count_until(one: &Loop, offset: u64) -> usize {
    points_until(one.points(), offset).len()
}

/// Whether training goes on during a pass of the loop.
fn overlaps(one: &Loop, training: &Loop) -> bool {
    let is_shared = |pass: &[Point]| {
        let end = last_unfinished(pass).map_or(0, |last| last.offset);
        count_until(training, end) > count_until(training, pass[0].offset)
    };
    one.passes().into_iter().any(is_shared)
}

/// Whether two loops have about the same number wherever they meet: as it is printed, or counted
/// through the epochs.
fn counts_alike(one: &Loop, training: &Loop) -> bool {
    let launch = one.step_axis.last_launch();
    let places = [
        launch.start,
        launch.start.midpoint(launch.end - 1),
        launch.end - 1,
    ];
    let agrees = |step_of: fn(&Loop, usize) -> f64| {
        places.into_iter().all(|index| {
            let step = step_of(one, index);
            let next = count_until(training, one.points()[index].offset);
            let slack = training.step_axis.spacing + 1.0 + ROUNDING_SHARE * step;
            let neighbours = next.saturating_sub(1)..(next + 1).min(training.points().len());
            let mut steps = neighbours.map(|other| step_of(training, other));
            steps.any(|other| (other - step).abs() <= slack)
        })
    };
    let (total, trained_total) = (one.series.steps_planned, training.series.steps_planned);
    let totals_differ = (total - trained_total).abs() > 1.0 + ROUNDING_SHARE * total;
    let passes_differ =
        one.step_axis.epoch_starts.is_empty() != training.step_axis.epoch_starts.is_empty();
    let is_counter =
        one.step_axis.unit == StepUnit::Step && training.step_axis.unit == StepUnit::Step;
    let meet = one.last().offset >= training.first().offset;
    let agree_as_printed = || !totals_differ && agrees(|one, index| one.points()[index].step);
    let agree_through_epochs = || passes_differ && agrees(|one, index| one.step_axis.steps[index]);
    is_counter && meet && (agree_as_printed() || agree_through_epochs())
}

/// A log may print its step only when it evaluates, as in `step 500: val loss 2.1`.
fn evaluation_with_steps(loops: &mut [Loop], context: Context) -> Option<usize> {
    let has_fractions = |position: &usize| context.metrics[*position].has_fractions();
    let names_training_step = |one: &Loop| {
        let wording = one.series.wording;
        let total = one.series.steps_planned;
        one.series.name.phase == Phase::Evaluation
            && !wording.is_unnamed
            && !wording.counts_batches
            && one.step_axis.unit == StepUnit::Step
            && one.step_axis.epoch_starts.is_empty()
            && one.step_axis.spacing > 1.0
            && (total.is_nan() || context.plan.steps.contains(&total))
            && one.last().offset >= context.launch_start
            && one.metrics.iter().any(has_fractions)
    };
    let candidates = (0..loops.len()).filter(|&position| names_training_step(&loops[position]));
    let position = candidates.max_by_key(|&position| loops[position].series.samples.len())?;
    loops[position].reasons.push(Reason::NamesTrainingStep);
    Some(position)
}
