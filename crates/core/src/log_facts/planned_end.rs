//! Whether a log got as far as it planned to.

use super::loops::{Loop, Loops, Reason};
use super::metrics::Metric;
use super::plan::Plan;
use super::step_axis::StepAxis;
use super::{SeriesRef, stated};
use crate::formats::log::measure::{Measure, is_learning_rate};
use crate::formats::log::{Phase, Point, Role};

/// People plan multiples of this. So where epochs count from 0, a stated total such as 99 or 24 is
/// the number of the last epoch, and not a count.
const ROUND_NUMBER: f64 = 5.0;
/// A loop that is only guessed to be the training must have run this many seconds to end a job.
const MIN_GUESSED_SECONDS: f64 = 600.0;

/// No more than this share of a plan is taken as done without a line that shows it.
const MAX_SHARE_UNSEEN: f64 = 0.05;
/// With a result after it, a last pass is whole if it got to this share of the pass before.
const MIN_SHARE_OF_PASS: f64 = 0.9;

/// How a log stands to its plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Standing {
    /// The plan was reached in this line.
    Reached(u64),
    Short,
    Unknown,
}

pub(super) fn standing(loops: &Loops, metrics: &[Metric], plan: &Plan) -> Standing {
    let epochs = loops
        .epochs
        .as_ref()
        .map(|series| Epochs::new(series, metrics, plan));
    let by_steps = || {
        loops
            .views()
            .map(|view| of_steps(view, epochs.as_ref(), plan))
    };
    let by_epochs = epochs
        .as_ref()
        .map(|epochs| epochs.standing(loops, metrics));
    let all = || by_steps().chain(by_epochs);
    all()
        .find(|standing| matches!(standing, Standing::Reached(_)))
        .or_else(|| all().find(|standing| *standing == Standing::Short))
        .unwrap_or(Standing::Unknown)
}

/// How a loop stands to a number of steps that is planned for the whole job.
fn of_steps(view: &Loop, epochs: Option<&Epochs>, plan: &Plan) -> Standing {
    let last = view.last();
    let slack = slack(&view.series, &view.step_axis, |point| point.step);
    let on_axis = view.step_axis.steps.last().copied().unwrap_or(last.step);
    let total = stated(view.series.steps_planned).filter(|_| has_total_of_job(view, epochs, plan));
    let at_setting = plan
        .most_steps()
        .is_some_and(|planned| ends_job(on_axis, planned, slack));
    if at_setting || total.is_some_and(|total| ends_job(last.step, total, slack)) {
        Standing::Reached(last.line)
    } else if total.is_some_and(|total| last.step < total) {
        Standing::Short
    } else {
        Standing::Unknown
    }
}

/// Whether a loop's total is the whole job's, and not one epoch's.
pub(super) fn has_total_of_job(view: &Loop, epochs: Option<&Epochs>, plan: &Plan) -> bool {
    let launch = view.step_axis.last_launch();
    let epoch_starts = &view.step_axis.epoch_starts;
    if epoch_starts.iter().any(|start| launch.contains(start)) {
        return false;
    }
    if plan.steps.contains(&view.series.steps_planned) {
        return true;
    }
    let wording = view.series.wording;
    let is_guessed = view.has(Reason::OnlyLoop)
        && view
            .seconds()
            .is_none_or(|seconds| seconds < MIN_GUESSED_SECONDS);
    let Some(epochs) = epochs else {
        let plans_more_epochs = plan.epochs.iter().any(|planned| *planned > 1.0);
        return !is_guessed && !wording.counts_batches && !plans_more_epochs;
    };
    // A counter that runs through several epochs, or through parts of one, has the job's total.
    let span = view.points()[launch.start].offset..=view.last().offset;
    let mut within = epochs
        .points
        .iter()
        .filter(|point| span.contains(&point.offset));
    let first = within.next().map(|point| point.epoch);
    let opening = epochs.points[0];
    let is_summed_up_later = opening.offset > view.last().offset && opening.epoch > 1.0;
    let spans_epochs = within.any(|point| Some(point.epoch) > first);
    let has_parts_of_epochs = epochs.points.iter().any(|point| point.epoch.fract() > 0.0);
    spans_epochs
        || (is_summed_up_later && view.passes().len() == 1 && !is_guessed)
        || (has_parts_of_epochs && !is_guessed)
        || (wording.has_epoch_after_step && !wording.counts_batches)
}

/// How far the last logged count of a whole job may be from the planned number.
fn slack(series: &SeriesRef, axis: &StepAxis, count: fn(&Point) -> f64) -> f64 {
    let is_bar = series.name.role == Role::Bar;
    // The very last step may fall between two logged ones.
    let spacing = if series.samples.is_pooled() || is_bar {
        1.0
    } else {
        axis.spacing
    };
    // A counter that starts at 0 ends one short of the plan.
    let starts_at_zero = !is_bar && series.samples.first().map(count) == Some(0.0);
    if starts_at_zero {
        spacing
    } else {
        spacing - 1.0
    }
}

/// Whether a count reaches the whole job's plan. The slack is capped, since a job that logs rarely
/// may have been stopped anywhere after its last line.
fn ends_job(value: f64, planned: f64, slack: f64) -> bool {
    let max_unseen = (MAX_SHARE_UNSEEN * planned).max(1.0);
    reaches(value, planned, slack.min(max_unseen))
}

fn reaches(value: f64, planned: f64, slack: f64) -> bool {
    value > 0.0 && value + slack >= planned && value <= planned + slack
}

/// The epochs of a log's last launch.
pub(super) struct Epochs<'a> {
    pub series: &'a SeriesRef,
    axis: StepAxis,
    /// There is at least one.
    pub points: &'a [Point],
    /// It is the total beside the epoch, or else what the settings say.
    pub planned: Option<f64>,
}

impl<'a> Epochs<'a> {
    pub(super) fn new(series: &'a SeriesRef, metrics: &[Metric], plan: &Plan) -> Self {
        let axis = StepAxis::without_steps(series);
        let points = &series.samples.points()[axis.last_launch()];
        let last_epoch = |other: &SeriesRef| other.samples.last().map(|last| last.epoch);
        let others = metrics.iter().map(Metric::main);
        let beside = others.filter(|other| last_epoch(other) == last_epoch(series));
        let total = [series]
            .into_iter()
            .chain(beside)
            .find_map(|one| stated(one.epochs_planned));
        let stated_first = plan.first_epoch.filter(|&(epoch, line)| {
            let mut all = series.samples.points().iter();
            let next = all.find(|point| point.line > line);
            next.is_some_and(|next| f64::from(next.epoch) < epoch)
        });
        let of_settings = plan.epochs.iter().copied().reduce(f64::max);
        Self {
            series,
            planned: total
                .or(of_settings)
                .or(stated_first.map(|(epoch, _)| epoch)),
            axis,
            points,
        }
    }

    fn standing(&self, loops: &Loops, metrics: &[Metric]) -> Standing {
        let (Some(last), Some(planned)) = (self.points.last(), self.planned) else {
            return Standing::Unknown;
        };
        let epoch = f64::from(last.epoch);
        let is_bar = self.series.name.role == Role::Bar;
        // A bar of epochs counts those that are done, while a line names the one that has begun.
        let counts_done = is_bar && last.step == epoch;
        let mut slack = if is_bar && !counts_done {
            let first = self.series.samples.first();
            let starts_at_zero = first.is_some_and(|first| first.epoch == 0.0);
            f64::from(starts_at_zero)
        } else {
            slack(self.series, &self.axis, |point| point.epoch.into()).max(0.0)
        };
        let plan_names_last_epoch = (planned + 1.0) % ROUND_NUMBER == 0.0;
        if slack == 1.0 && self.axis.spacing == 1.0 && plan_names_last_epoch {
            slack = 0.0;
        }
        if !ends_job(epoch, planned, slack) {
            return if epoch < planned {
                Standing::Short
            } else {
                Standing::Unknown
            };
        }
        let start = self.points.iter().find(|point| point.epoch == last.epoch);
        let start = start.map_or(last.offset, |first| first.offset);
        if counts_done || is_done(start, loops, metrics) {
            let last_step_line = loops.training().map_or(0, |one| one.last().line);
            Standing::Reached(last.line.max(last_step_line))
        } else {
            Standing::Unknown
        }
    }
}

/// Whether the epoch that is first named at the offset `start` was trained to its end.
fn is_done(start: u64, loops: &Loops, metrics: &[Metric]) -> bool {
    let trained_until = loops.training().map_or(0, |one| one.last().offset);
    let is_result = |metric: &Metric| {
        let name = &metric.name;
        let is_summary = name.role == Role::Value
            && (name.phase == Phase::Evaluation
                || metric.measure == Measure::Loss
                || metric.is_series() && !is_learning_rate(&name.label));
        let last = metric.main().samples.last();
        is_summary && last.is_some_and(|last| last.offset >= start && last.offset > trained_until)
    };
    let has_result = || metrics.iter().any(is_result);
    let Some(training) = loops.training() else {
        return has_result();
    };
    let passes = training.passes();
    let last = training.last();
    let pass_before = passes.iter().rev().nth(1);
    let length_before = pass_before.map(|pass| pass[pass.len() - 1].step);
    let reaches_total = stated(training.series.steps_planned).is_some_and(|total| {
        let slack = slack(&training.series, &training.step_axis, |point| point.step);
        reaches(last.step, total, slack)
    });
    // A bar that is wiped when it is full never shows its last steps.
    let is_full = reaches_total || length_before.is_some_and(|length| last.step >= length);
    let runs_through_epochs = training.step_axis.epoch_starts.is_empty() && last.total.is_nan();
    let is_nearly_full =
        length_before.is_some_and(|length| last.step >= MIN_SHARE_OF_PASS * length);
    (is_full && last.offset >= start)
        || ((is_full || is_nearly_full || runs_through_epochs) && has_result())
}
