//! The checkpoint to keep: of those that are still whole, the one that did best in validation.

use joblens_report::settings::Goal;
use joblens_report::text::file_name;

use super::curve::{Curve, Evaluation};
use crate::analysis::health::RunHealth;
use crate::common::words::{has_word, words};
use crate::log_facts::saves::Save;

/// A save that names no step holds the model that was evaluated at most this many lines above it.
const MAX_LINES_BELOW: u64 = 20;

pub(crate) struct Keep {
    /// Where the checkpoint was written, if that is known.
    pub location: Option<String>,
    /// Its result, which is not the run's best if no checkpoint of that is left.
    pub evaluation: Evaluation,
}

impl Keep {
    pub(super) fn new(curve: &Curve, goal: Goal, health: &RunHealth) -> Option<Self> {
        let whole = health.saves.all.iter().filter(|save| save.is_whole());
        let evaluated = whole
            .clone()
            .filter_map(|save| Some((save, evaluation_of(save, curve)?)));
        let (save, evaluation) = evaluated
            .filter(|(_, evaluation)| evaluation.value.is_finite())
            .min_by(|(_, a), (_, b)| goal.order(a.value, b.value))?;
        // The script's own best checkpoint may be one whose step is not known.
        let is_called_best = |save: &Save| {
            let location = save.location.as_deref().unwrap_or_default();
            has_word(&words(file_name(location)), &["best"])
        };
        let is_best = curve.best(goal)?.1.value == evaluation.value;
        if !is_best && whole.clone().any(is_called_best) {
            return None;
        }
        Some(Self {
            location: save.location.clone(),
            evaluation: evaluation.clone(),
        })
    }
}

fn evaluation_of<'a>(save: &Save, curve: &'a Curve) -> Option<&'a Evaluation> {
    let at_step = |step: f64| {
        let is_at =
            |result: &&Evaluation| result.place.step == Some(step) && !result.place.is_rough;
        curve.evaluations.iter().find(is_at)
    };
    // A logger may count from 0, where a checkpoint's name counts the steps that are done.
    let by_step = save.step.filter(|_| save.names_step);
    let by_step = by_step.and_then(|step| at_step(step).or_else(|| at_step(step - 1.0)));
    let is_just_above = |result: &&Evaluation| {
        let has_other_step =
            save.names_step && result.place.step.is_some() && !result.place.is_rough;
        result.path == save.path
            && (result.line..=result.line + MAX_LINES_BELOW).contains(&save.line)
            && !has_other_step
            && result.next_line.is_none_or(|next| save.line <= next)
    };
    by_step.or_else(|| curve.evaluations.iter().rfind(is_just_above))
}
