//! The results of a run's validations, one for each time that it was validated.

use std::cmp::Ordering;
use std::sync::Arc;

use joblens_report::settings::Goal;

use super::meaning::Meaning;
use super::placement::Place;
use super::results::{curves_in, is_fitted_at_once};
use crate::formats::log::Aggregate;
use crate::runs::Run;

/// One metric through a run. It has at least one evaluation.
pub(crate) struct Curve {
    pub label: String,
    pub meaning: Meaning,
    pub evaluations: Vec<Evaluation>,
}

/// The result of one validation.
#[derive(Clone)]
pub(crate) struct Evaluation {
    /// It is not finite where the model had diverged.
    pub value: f64,
    pub place: Place,
    pub path: Arc<str>,
    pub line: u64,
    pub(super) offset: u64,
    /// The next line of training, before which the model stays the same.
    pub(super) next_line: Option<u64>,
    /// The values that it stands for, which are several in a pooled series.
    pub(super) pool: Aggregate,
}

impl Curve {
    /// The first of the best evaluations, with its position.
    pub(super) fn best(&self, goal: Goal) -> Option<(usize, Evaluation)> {
        let all = self
            .evaluations
            .iter()
            .map(|evaluation| evaluation.at_best(goal));
        all.enumerate()
            .filter(|(_, evaluation)| evaluation.value.is_finite())
            .min_by(|(_, a), (_, b)| goal.order(a.value, b.value))
    }

    pub(crate) fn last(&self) -> &Evaluation {
        &self.evaluations[self.evaluations.len() - 1]
    }

    /// Adds an evaluation. After a restart, it replaces those of the steps that were taken again.
    pub(super) fn push(&mut self, next: Evaluation) {
        let is_undone = |last: &mut Evaluation| match last.place.order(next.place) {
            Some(Ordering::Greater) => true,
            Some(Ordering::Equal) => !next.place.is_rough,
            _ => false,
        };
        while self.evaluations.pop_if(is_undone).is_some() {}
        self.evaluations.push(next);
    }
}

impl Evaluation {
    fn at_best(&self, goal: Goal) -> Self {
        let mut best = self.clone();
        if self.pool.count > 1 {
            best.value = match goal {
                Goal::Min => self.pool.min,
                Goal::Max => self.pool.max,
            };
            best.place.is_rough |= best.value != self.value;
        }
        best
    }
}

/// Each metric that the run could be judged by, over all of its attempts.
pub(crate) fn curves_of(run: &Run) -> Vec<Curve> {
    let mut curves: Vec<Curve> = Vec::new();
    let is_fitted_at_once = is_fitted_at_once(&run.logs);
    for attempt in &run.attempts {
        let logs = attempt.logs_with_metrics();
        let mut longest: Vec<Curve> = Vec::new();
        for curve in logs.flat_map(|log| curves_in(log, is_fitted_at_once)) {
            match longest
                .iter_mut()
                .find(|known| known.meaning == curve.meaning)
            {
                Some(known) if known.evaluations.len() < curve.evaluations.len() => *known = curve,
                Some(_) => {}
                None => longest.push(curve),
            }
        }
        for curve in longest {
            let mut known = curves.iter_mut();
            match known.find(|known| known.meaning == curve.meaning) {
                Some(known) => curve.evaluations.into_iter().for_each(|e| known.push(e)),
                None => curves.push(curve),
            }
        }
    }
    curves
}
