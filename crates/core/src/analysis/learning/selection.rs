//! Picks the metric that a run is judged by, and its direction.

use joblens_report::settings::{Goal, LearningSettings};

use super::curve::Curve;
use super::meaning::{Meaning, Split};
use crate::runs::Run;
use crate::source::trackers::listing::Aim;

/// The settings in which trainers name the metric that they keep the best model by.
const METRIC_SETTINGS: [&str; 5] = [
    "metric_for_best_model",
    "best_checkpoint_metric",
    "monitor",
    "valid_metric",
    "save_best",
];
/// The settings that say which way that metric is better.
const GOAL_SETTINGS: [&str; 4] = [
    "greater_is_better",
    "maximize_best_checkpoint_metric",
    "monitor_mode",
    "valid_metric_bigger",
];

/// A metric that the user or the run itself asks to be judged by.
struct WantedMetric<'a> {
    label: &'a str,
    goal: Option<Goal>,
}

/// What the run's own files say that it selects its best model on.
fn stated_by(run: &Run) -> Option<WantedMetric<'_>> {
    let settings = run.settings();
    let value = |names: &[&str]| Some(names.iter().find_map(|name| settings.get(name))?.value);
    let goal = value(&GOAL_SETTINGS).and_then(|value| match &*value.to_lowercase() {
        "true" | "max" => Some(Goal::Max),
        "false" | "min" => Some(Goal::Min),
        _ => None,
    });
    let label = value(&METRIC_SETTINGS)?;
    Some(WantedMetric { label, goal })
}

/// The first curve of which the run's trackers say that it keeps the best value.
fn tracked_by(run: &Run, curves: &[Curve]) -> Option<(usize, Goal)> {
    run.selections().find_map(|selection| {
        let goal = selection.aim.map(|aim| match aim {
            Aim::Min => Goal::Min,
            Aim::Max => Goal::Max,
        });
        let label = &selection.label;
        WantedMetric { label, goal }.find_in(curves)
    })
}

/// The position of the curve to judge by, and its goal. A run that lacks the user's metric keeps
/// its own.
pub(super) fn select(
    run: &Run,
    curves: &[Curve],
    settings: &LearningSettings,
) -> Option<(usize, Goal)> {
    if curves.is_empty() {
        return None;
    }
    if let Some(found) = chosen(curves, settings) {
        return Some(found);
    }
    let stated = stated_by(run).and_then(|metric| metric.find_in(curves));
    let stated = stated.or_else(|| tracked_by(run, curves));
    let (position, goal) = stated.or_else(|| likeliest(curves))?;
    let chosen_goal = settings.goal.filter(|_| settings.metric.is_none());
    Some((position, chosen_goal.unwrap_or(goal)))
}

/// The metric that the user chose, if it is among the curves.
pub(super) fn chosen(curves: &[Curve], settings: &LearningSettings) -> Option<(usize, Goal)> {
    let metric = WantedMetric {
        label: settings.metric.as_deref()?,
        goal: settings.goal,
    };
    metric.find_in(curves)
}

/// A curve comes before a single result.
fn likeliest(curves: &[Curve]) -> Option<(usize, Goal)> {
    let known = curves.iter().enumerate().filter_map(|(position, curve)| {
        let order = (curve.evaluations.len() == 1, curve.meaning.preference());
        Some((order, position, curve.meaning.kind?.goal))
    });
    let (_, position, goal) = known.min_by(|a, b| a.0.cmp(&b.0))?;
    Some((position, goal))
}

impl WantedMetric<'_> {
    fn find_in(&self, curves: &[Curve]) -> Option<(usize, Goal)> {
        let wanted = Meaning::of(self.label);
        let fits = |(_, curve): &(usize, &Curve)| {
            let split = curve.meaning.split;
            curve.meaning.measures_as(&wanted) && [Split::Unstated, split].contains(&wanted.split)
        };
        let fitting = curves.iter().enumerate().filter(fits);
        let (position, curve) = fitting.min_by_key(|(_, curve)| curve.meaning.split)?;
        let usual = curve.meaning.kind.map(|kind| kind.goal);
        Some((
            position,
            self.goal.or(usual).unwrap_or_else(|| trend(curve)),
        ))
    }
}

/// A metric of an unknown kind is taken to get better in training.
fn trend(curve: &Curve) -> Goal {
    if curve.last().value < curve.evaluations[0].value {
        Goal::Min
    } else {
        Goal::Max
    }
}
