//! Finds the results of validation among the numbers of one log.

use std::cmp::Ordering;
use std::sync::Arc;

use super::curve::{Curve, Evaluation};
use super::epoch_lines::ClosingLines;
use super::meaning::{Meaning, Split};
use super::placement::{Counter, Place, Ruler};
use crate::formats::log::measure::Measure;
use crate::formats::log::{Aggregate, Cadence, EventKind, Phase, Point, Role};
use crate::log_facts::AnalysedLog;
use crate::log_facts::loss::training_loss;
use crate::log_facts::metrics::Metric;

/// With more values than this for each validation, they are those of batches, classes or data sets.
const MAX_VALUES_PER_VALIDATION: f64 = 1.5;

/// One printed result.
#[derive(Clone, Copy)]
struct Value<'a> {
    point: &'a Point,
    pool: Aggregate,
    counter: Counter,
}

/// Whether trackers have only single scores of a run, and say of none what data it is on. Such a
/// score is taken for the result of validation.
pub(super) fn is_fitted_at_once(logs: &[Arc<AnalysedLog>]) -> bool {
    let is_of_training = |metric: &Metric| {
        let name = &metric.name;
        let points = metric.main().samples.points();
        let has_counter =
            name.cadence == Cadence::Epoch || points.iter().any(|point| point.step > 0.0);
        has_counter || name.phase == Phase::Evaluation || name.label == "loss"
    };
    logs.iter().all(|log| {
        log.log.tracked.is_some()
            && log.log.length() <= 1
            && !log.metrics.iter().any(is_of_training)
    })
}

pub(super) fn curves_in(log: &AnalysedLog, is_fitted_at_once: bool) -> Vec<Curve> {
    let ruler = log.progress.as_ref().map(Ruler::new);
    let mut found: Vec<(Curve, Vec<Value>)> = Vec::new();
    for metric in &log.metrics {
        let Some(meaning) = meaning_of(metric, log, is_fitted_at_once) else {
            continue;
        };
        let mut values = values_of(metric, log, ruler.as_ref());
        values.retain(|value| meaning.allows(value.point.value));
        let label = metric.name.label.clone();
        // Lines of several shapes may print `val_loss`, while a bare `loss` may be of any data.
        let names_data = || Meaning::of(&label).split != Split::Unstated;
        let mut known = found.iter_mut();
        match known.find(|(curve, _)| curve.label == label && names_data()) {
            Some((_, known)) => known.extend(values),
            None => {
                let curve = Curve {
                    label,
                    meaning,
                    evaluations: Vec::new(),
                };
                found.push((curve, values));
            }
        }
    }
    let filled = found.into_iter().map(|(mut curve, mut values)| {
        values.sort_by_key(|value| value.point.offset);
        match &ruler {
            Some(ruler) => add_placed(&mut curve, values, log, ruler),
            None => {
                for value in values {
                    curve.push(value.evaluation(log, Place::stated_by(value.point)));
                }
            }
        }
        curve
    });
    filled
        .filter(|curve| !curve.evaluations.is_empty())
        .collect()
}

/// It is absent unless the metric may be a result of validation.
fn meaning_of(metric: &Metric, log: &AnalysedLog, is_fitted_at_once: bool) -> Option<Meaning> {
    let name = &metric.name;
    let is_value = matches!(name.role, Role::Value | Role::UserRule)
        && matches!(metric.measure, Measure::Loss | Measure::Other)
        && name.phase != Phase::Preparation;
    let mut meaning = is_value.then(|| Meaning::of(&name.label))?;
    let first = metric.main().samples.first()?;
    // A number that is printed once before training is a setting.
    let start = log
        .progress
        .as_ref()
        .and_then(|progress| progress.points().first());
    let is_setting = !metric.is_series() && start.is_none_or(|start| first.line < start.line);
    // A tracker keeps its settings apart, and a model that is fitted at once has one result.
    let is_tracked = log.log.tracked.is_some();
    if (is_setting && !is_tracked) || !meaning.may_be_result() {
        return None;
    }
    let is_final_score = is_fitted_at_once && meaning.kind.is_some();
    if meaning.split == Split::Unstated && (name.phase == Phase::Evaluation || is_final_score) {
        meaning.split = Split::Validation;
    }
    (meaning.split != Split::Unstated || is_score_apart(&meaning, metric, log)).then_some(meaning)
}

/// Whether it is a score such as AUC on lines of its own, which names no data.
fn is_score_apart(meaning: &Meaning, metric: &Metric, log: &AnalysedLog) -> bool {
    let shares_lines = || {
        let last_line = metric.main().samples.last().map(|last| last.line);
        let loss =
            training_loss(&log.metrics).filter(|loss| Meaning::of(&loss.name.label).is_loss());
        loss.is_some_and(|loss| loss.samples.last().map(|last| last.line) == last_line)
    };
    meaning.kind.is_some_and(|kind| !kind.is_usual_in_training)
        && metric.name.cadence != Cadence::Step
        && log.progress.is_some()
        && log.log.passes.lines.is_empty()
        && !shares_lines()
}

/// There are none if the values are those of batches, classes or data sets.
fn values_of<'a>(metric: &'a Metric, log: &AnalysedLog, ruler: Option<&Ruler>) -> Vec<Value<'a>> {
    let samples = &metric.main().samples;
    let counts_training = ruler.is_some_and(|ruler| {
        // What follows the last validation may be a summary that prints old lines again.
        let points = samples.points();
        let during = points.partition_point(|point| !ruler.is_after_training(point));
        ruler.counts_training(&points[..points.len().min(during + 1)])
    });
    let counter = if counts_training {
        Counter::Training
    } else {
        Counter::Other
    };
    let value = |(point, pool)| Value {
        point,
        pool,
        counter,
    };
    let values: Vec<Value> = samples.iter().map(value).collect();
    let is_trusted = match ruler {
        _ if log.log.is_metrics_table() => true,
        Some(ruler) => !is_of_parts(&values, ruler),
        // Without a loop of training, only a line's epoch says when a value is from.
        None => metric.name.cadence == Cadence::Epoch,
    };
    if is_trusted { values } else { Vec::new() }
}

impl Value<'_> {
    fn evaluation(&self, log: &AnalysedLog, place: Place) -> Evaluation {
        let training = log
            .progress
            .as_ref()
            .map_or(&[][..], |progress| progress.points());
        let next = training.partition_point(|other| other.offset <= self.point.offset);
        Evaluation {
            value: self.point.value,
            place,
            path: Arc::clone(&log.path),
            line: self.point.line,
            offset: self.point.offset,
            next_line: training.get(next).map(|next| next.line),
            pool: self.pool,
        }
    }
}

fn add_placed(curve: &mut Curve, mut values: Vec<Value>, log: &AnalysedLog, ruler: &Ruler) {
    // Among the settings, `'AUC': 1` is a weight or a switch.
    values.retain(|Value { point, .. }| {
        let has_counter = point.step.is_finite() || point.epoch.is_finite();
        has_counter || point.value.fract() != 0.0 || ruler.lines_before(point) > 0
    });
    drop_carried(&mut values, ruler);
    let end = end_of_training(log);
    let points: Vec<&Point> = values.iter().map(|value| value.point).collect();
    let closing_lines = ClosingLines::find(log, &points);
    let goes_by_next = ruler.is_redrawn_after(&points);
    for value in &values {
        let point = value.point;
        let has_other_counter = value.counter == Counter::Other;
        let mut place = if log.log.is_metrics_table() && has_other_counter {
            Place::stated_by(point)
        } else if goes_by_next && has_other_counter {
            ruler.place_by_next_line(point)
        } else {
            ruler.place(point, value.counter)
        };
        if let Some(lines) = &closing_lines
            && point.epoch.is_nan()
            && has_other_counter
        {
            // The steps of that epoch may be counted below the result too.
            place = Place {
                epoch: lines.epoch_of(point),
                ..Place::default()
            };
        }
        let is_over = end.is_some_and(|end| point.offset > end);
        if !ruler.is_after_training(point) || is_last_result(curve, point, place, is_over) {
            curve.push(value.evaluation(log, place));
        }
    }
    if let Some((offset, start)) = ruler.last_launch() {
        let is_undone = |result: &Evaluation| {
            result.offset < offset && result.place.order(start) == Some(Ordering::Greater)
        };
        curve.evaluations.retain(|result| !is_undone(result));
    }
}

/// Whether a value after the last step is the last model's. Scripts go on to load the best model
/// and to evaluate that, perhaps on other data.
fn is_last_result(curve: &Curve, point: &Point, place: Place, is_over: bool) -> bool {
    let Some(last) = curve.evaluations.last() else {
        return true;
    };
    let is_further = last.place.order(place) == Some(Ordering::Less);
    let is_known = curve
        .evaluations
        .iter()
        .any(|known| known.value == point.value);
    let is_replayed = point.epoch.is_nan() && last.place.step.is_some_and(|step| point.step < step);
    let is_old = is_known && (is_over || is_replayed);
    let may_be_test = is_over && curve.meaning.split == Split::Unstated;
    is_further && !is_old && !may_be_test
}

/// The offset of the first line after the last step that says that training is over.
fn end_of_training(log: &AnalysedLog) -> Option<u64> {
    let last = log.progress.as_ref()?.points().last()?;
    let ends = log.log.events.meaning(&[EventKind::End]);
    let offsets = ends.iter().map(|end| end.offset);
    offsets.filter(|offset| *offset >= last.offset).min()
}

/// A progress bar shows the last result until there is a new one. This keeps the first showing of
/// each, but not that of Lightning's trial on two batches before the first step.
fn drop_carried(values: &mut Vec<Value>, ruler: &Ruler) {
    let is_repeat = |pair: &&[Value]| {
        let [earlier, later] = [pair[0].point, pair[1].point];
        earlier.value == later.value
            && earlier.step != later.step
            && ruler.is_on_line_of_training(later)
    };
    let repeats = values.windows(2).filter(is_repeat).count();
    if ruler.is_bar() && repeats * 2 >= values.len() {
        values.dedup_by(|later, earlier| later.point.value == earlier.point.value);
        values.retain(|value| ruler.place(value.point, value.counter).step != Some(0.0));
    }
}

/// Whether one validation prints many of the values.
fn is_of_parts(values: &[Value], ruler: &Ruler) -> bool {
    let is_same_validation = |a: &Value, b: &Value| {
        ruler.lines_before(a.point) == ruler.lines_before(b.point)
            && a.point.epoch.to_bits() == b.point.epoch.to_bits()
            && (a.counter == Counter::Other || a.point.step == b.point.step)
    };
    let validations = values.chunk_by(is_same_validation);
    // Ranks that share a file print each result again.
    let mut counts: Vec<usize> = validations
        .map(|values| {
            values
                .chunk_by(|a, b| a.point.value == b.point.value)
                .count()
        })
        .collect();
    // The last one may be followed by those of the best model and of a test.
    if counts.len() > 1 {
        counts.pop();
    }
    counts.iter().sum::<usize>() as f64 > MAX_VALUES_PER_VALIDATION * counts.len() as f64
}
