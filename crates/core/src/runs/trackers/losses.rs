//! Tells whether two records of training have the same losses.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::formats::log::measure::Measure;
use crate::formats::log::{Phase, Point};
use crate::log_facts::SeriesRef;
use crate::log_facts::metrics::Metric;
use crate::runs::chain::ChainedJob;

/// The longest losses of a job that are compared.
const MAX_CURVES: usize = 4;
const MIN_EQUAL_VALUES: usize = 3;
/// The last values that are compared, since the runs of a sweep may begin alike.
const COMPARED_VALUES: usize = 20;
/// A log prints a loss with at least this many decimals, or it tells no runs apart.
const MIN_DECIMALS: i32 = 2;
const MAX_DECIMALS: i32 = 6;
/// Equal values say something only if they move by this many times their rounding.
const MIN_TIMES_ROUNDING: f64 = 4.0;
/// The places in a curve at which another is tried that may begin there.
const MAX_ALIGNMENTS: usize = 32;
/// The metrics of a job whose last values are compared, and how many of them must be equal.
const MAX_LAST_VALUES: usize = 32;
const MIN_EQUAL_LAST_VALUES: usize = 2;

/// The curves of a job's losses, in training and in evaluation, and its last results.
pub(super) struct Losses {
    /// The longest comes first.
    curves: Vec<Curve>,
    last_values: BTreeMap<String, LastValue>,
}

struct Curve {
    series: SeriesRef,
    /// The positions of its points, in the order of their values.
    by_value: OnceCell<Vec<usize>>,
}

struct LastValue {
    point: Point,
    is_loss: bool,
    is_result: bool,
}

impl Losses {
    pub(super) fn of(job: &ChainedJob) -> Self {
        let metrics = || job.logs.iter().flat_map(|log| &log.metrics);
        let mut curves: Vec<&SeriesRef> = metrics()
            .filter(|metric| metric.measure == Measure::Loss)
            .map(|metric| metric.main())
            .filter(|series| series.samples.points().len() >= MIN_EQUAL_VALUES)
            .filter(|series| !series.samples.is_pooled())
            .collect();
        curves.sort_by_key(|series| Reverse(series.samples.len()));
        let curves = curves.into_iter().take(MAX_CURVES).map(|series| Curve {
            series: series.clone(),
            by_value: OnceCell::new(),
        });
        let lasts =
            metrics().filter_map(|metric| Some((&metric.name.label, LastValue::of(metric)?)));
        let mut lasts: Vec<_> = lasts.take(MAX_LAST_VALUES).collect();
        // Of a label's several series, the one that goes on longest counts.
        lasts.sort_by_key(|(_, last)| last.point.offset);
        Self {
            curves: curves.collect(),
            last_values: lasts
                .into_iter()
                .map(|(label, last)| (label.clone(), last))
                .collect(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.curves.is_empty()
    }

    pub(super) fn agree_with(&self, other: &Self) -> bool {
        let mut curves = self.curves.iter();
        curves.any(|own| other.curves.iter().any(|other| own.agrees_with(other)))
    }

    /// Whether the results under the same labels end alike. A progress bar may show no others.
    pub(super) fn end_like(&self, other: &Self) -> bool {
        let mut count = 0;
        let mut has_loss = false;
        for (label, own) in &self.last_values {
            let Some(other) = other.last_values.get(label) else {
                continue;
            };
            if is_rounded_alike(own.point.value, other.point.value) {
                count += 1;
                has_loss |= own.is_loss;
            } else if own.is_result {
                return false;
            }
        }
        count >= MIN_EQUAL_LAST_VALUES && has_loss
    }

    /// Whether both have losses and begin differently, which two records of one start do not.
    pub(super) fn begin_apart_from(&self, other: &Self) -> bool {
        let first = |losses: &Self| Some(losses.curves.first()?.points().first()?.value);
        first(self)
            .zip(first(other))
            .is_some_and(|(a, b)| !is_rounded_alike(a, b))
    }
}

impl LastValue {
    fn of(metric: &Metric) -> Option<Self> {
        let is_loss = metric.measure == Measure::Loss;
        let is_result = metric.name.phase == Phase::Evaluation;
        let point = *metric.main().samples.last()?;
        let is_telling = is_loss || (is_result && metric.measure == Measure::Other);
        (is_telling && point.value.fract() != 0.0).then_some(Self {
            point,
            is_loss,
            is_result,
        })
    }
}

impl Curve {
    fn points(&self) -> &[Point] {
        self.series.samples.points()
    }

    /// A console may print no step, or count steps from another start. So the shorter curve is also
    /// laid beside the longer wherever that has its first value, and at its end.
    fn agrees_with(&self, other: &Self) -> bool {
        let (shorter, longer) = if self.points().len() <= other.points().len() {
            (self, other)
        } else {
            (other, self)
        };
        let (short, long) = (shorter.points(), longer.points());
        let by_step = short.iter().rev().filter_map(|own| {
            let at = long.partition_point(|other| other.step < own.step);
            Some((own, long.get(at).filter(|other| other.step == own.step)?))
        });
        let mut starts = std::iter::once(0).chain(longer.places_of(short[0].value));
        starts.any(|start| are_equal(short.iter().zip(&long[start..]).rev()))
            || are_equal(short.iter().rev().zip(long.iter().rev()))
            || are_equal(by_step)
    }

    /// The positions of the points that have this value, as far as its rounding shows.
    fn places_of(&self, value: f64) -> impl Iterator<Item = usize> {
        let points = self.points();
        let by_value = self.by_value.get_or_init(|| {
            let numbers = (0..points.len()).filter(|at| points[*at].value.is_finite());
            let mut places = Vec::from_iter(numbers);
            places.sort_by(|a, b| points[*a].value.total_cmp(&points[*b].value));
            places
        });
        let rounding = rounding_of(value);
        let first = by_value.partition_point(|at| points[*at].value < value - rounding);
        let later = by_value[first..].iter().copied().take(MAX_ALIGNMENTS);
        later.take_while(move |at| points[*at].value <= value + rounding)
    }
}

fn is_rounded_alike(one: f64, other: f64) -> bool {
    (one - other).abs() <= rounding_of(one).max(rounding_of(other))
}

fn are_equal<'a>(pairs: impl Iterator<Item = (&'a Point, &'a Point)>) -> bool {
    let mut count = 0;
    let mut first = None;
    let mut has_moved = false;
    for (one, other) in pairs.take(COMPARED_VALUES) {
        if one.value.is_nan() && other.value.is_nan() {
            continue;
        }
        let rounding = rounding_of(one.value).max(rounding_of(other.value));
        if !is_rounded_alike(one.value, other.value) {
            return false;
        }
        let first = *first.get_or_insert(one.value);
        has_moved |= (one.value - first).abs() > MIN_TIMES_ROUNDING * rounding;
        count += 1;
    }
    count >= MIN_EQUAL_VALUES && has_moved
}

/// How far a value with these decimals may be from the one that was rounded to it.
fn rounding_of(value: f64) -> f64 {
    const HALF_A_DIGIT: f64 = 0.51;
    const NOISE: f64 = 1e-6;
    let is_round = |decimals: &i32| {
        let scaled = value * 10_f64.powi(*decimals);
        (scaled - scaled.round()).abs() < NOISE
    };
    let decimals = (MIN_DECIMALS..MAX_DECIMALS).find(is_round);
    let of_digits = HALF_A_DIGIT * 10_f64.powi(-decimals.unwrap_or(MAX_DECIMALS));
    of_digits + value.abs() * f64::from(f32::EPSILON)
}
