//! Holds each pass against the healthy ones before it, and against the same pass on earlier days.
//! docs/checkpoints.md gives the thresholds in words.

use std::collections::BTreeMap;

use super::flags::Flag;
use super::streams::Pass;
use crate::common::stats::{centre_and_spread, median};
use crate::formats::pass_metrics::slots::{Slot, day_before};
use crate::formats::pass_metrics::{ACTUAL_CTR, AUC, COPC, COUNT};

const RECENT_PASSES: usize = 24;
/// A level that has lasted for longer than both of these is the new normal.
const PASSES_REMEMBERED: usize = 300;
const DAYS_REMEMBERED: usize = 7;
/// With fewer passes than this, how much they scatter is not known, and the least change is doubled.
const SETTLED: usize = 5;
const LEAST_AUC_DROP: f64 = 0.01;
/// As a logarithm.
const LEAST_COPC_SHIFT: f64 = 0.1;
const SIGMAS: f64 = 4.5;

type Measure = fn(&Pass) -> f64;
const ROWS: Measure = |pass| pass.rows;
const AUC_OF: Measure = |pass| pass.metrics.value(AUC);
const LOG_COPC: Measure = |pass| (pass.metrics.value(COPC) + 1e-9).ln();

pub(crate) fn judge(passes: &mut [Pass]) {
    let mut latest: BTreeMap<Slot, usize> = BTreeMap::new();
    // Where the same pass stands on earlier days, the nearest first.
    let mut twins: Vec<Vec<usize>> = Vec::new();
    for (index, pass) in passes.iter_mut().enumerate() {
        let mut found = Vec::new();
        if let Some((mut day, number)) = pass.metrics.day.and(pass.metrics.slot()) {
            if latest.insert((day, number), index).is_some() {
                pass.flags.push((Flag::RepeatedAfterRestart, f64::NAN));
            }
            for _ in 0..DAYS_REMEMBERED {
                day = day_before(day);
                found.extend(latest.get(&(day, number)).filter(|twin| **twin < index));
            }
        }
        twins.push(found);
    }
    find_accumulation(passes, &twins);

    let mut calibration = f64::NAN;
    for (index, twins) in twins.iter().enumerate() {
        let history = History::of(&passes[..index], twins);
        let copcs = values(&history.recent, LOG_COPC);
        // Held at its best, since a level that followed the passes would follow a slow drift too.
        if copcs.len() <= SETTLED
            || calibration.is_nan()
            || median(&copcs).abs() < calibration.abs()
        {
            calibration = median(&copcs);
        }
        let (pass, is_compared) = (&passes[index], !history.recent.is_empty());
        let (mut flags, mut habits) = (Vec::new(), Vec::new());
        let mut weigh = |flag, expected: Option<f64>, measure: Measure| {
            let Some(expected) = expected else {
                return false;
            };
            let is_habit = history.is_habit(measure(pass), expected, measure);
            let shown = if flag == Flag::CalibrationShift {
                expected.exp()
            } else {
                expected
            };
            if is_habit {
                habits.push(flag)
            } else {
                flags.push((flag, shown))
            }
            !is_habit
        };
        let lack = lack(pass);
        // The metrics of a handful of rows say nothing of the model.
        if lack.is_none() && !weigh(Flag::LowVolume, history.rows_missed(pass), ROWS) {
            weigh(Flag::AucDrop, history.auc_missed(pass), AUC_OF);
            weigh(
                Flag::CalibrationShift,
                history.calibration_missed(pass, calibration),
                LOG_COPC,
            );
        }
        for twin in twins.iter().take(2) {
            passes[*twin]
                .flags
                .retain(|(flag, _)| !habits.contains(flag));
        }
        passes[index]
            .flags
            .extend(flags.into_iter().chain(lack.map(|flag| (flag, f64::NAN))));
        passes[index].is_compared = is_compared;
    }
}

/// What the line alone shows to be absent. Paddle prints an AUC of exactly 0.5 where there is none.
fn lack(pass: &Pass) -> Option<Flag> {
    let line = pass.metrics;
    if pass.rows == 0.0 || (line.values[COUNT].is_none() && line.value(AUC) == 0.5) {
        Some(Flag::EmptyPass)
    } else if line.value(AUC) == 0.5 && [0.0, 1.0].contains(&line.value(ACTUAL_CTR)) {
        Some(Flag::OneClass)
    } else {
        line.values[..COUNT]
            .iter()
            .flatten()
            .any(|value| value.is_nan())
            .then_some(Flag::NoValue)
    }
}

/// Counts that go 1, 2, 3 times a pass's rows, and never come down but all at once. Traffic also climbs, but it
/// sinks by degrees, and did the same on the day before.
fn find_accumulation(passes: &mut [Pass], twins: &[Vec<usize>]) {
    let counts: Vec<f64> = passes.iter().map(ROWS).collect();
    let is_like = |a: f64, b: f64| (0.6..1.7).contains(&(a / b));
    let mut start = 0;
    while let Some(&[first, second, third]) = counts.get(start..start + 3) {
        if !(is_like(second - first, first) && is_like(third - second, second - first)) {
            start += 1;
            continue;
        }
        let last = start
            + counts[start..]
                .windows(2)
                .take_while(|pair| pair[1] >= pair[0])
                .count();
        let sinks = counts
            .get(last + 1)
            .is_some_and(|next| *next > 0.6 * counts[last]);
        let is_traffic = twins[last]
            .iter()
            .any(|twin| passes[*twin].rows > 0.7 * counts[last]);
        for index in (start + 1..=last).filter(|_| !sinks && !is_traffic) {
            passes[index].rows = counts[index] - counts[index - 1];
            passes[index].flags.push((Flag::NotReset, f64::NAN));
        }
        start = last + 1;
    }
}

struct History<'a> {
    /// Healthy passes, the nearest first.
    recent: Vec<&'a Pass<'a>>,
    healthy_twins: Vec<&'a Pass<'a>>,
    /// The two nearest, healthy or not, provided that the job was well at some time after them.
    habit: Vec<&'a Pass<'a>>,
}

fn values(passes: &[&Pass], measure: Measure) -> Vec<f64> {
    passes
        .iter()
        .map(|pass| measure(pass))
        .filter(|value| value.is_finite())
        .collect()
}

fn median_of_first(values: &[f64], count: usize) -> f64 {
    median(&values[..values.len().min(count)])
}

/// The change that chance does not explain. Scatter is taken from neighbours, so that a trend does not widen it.
fn tolerance(values: &[f64], least: f64, sampling_error: f64) -> f64 {
    let steps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let scatter = centre_and_spread(&steps).1 / std::f64::consts::SQRT_2;
    let seen = if values.len() < SETTLED {
        2.0 * least
    } else {
        least.max(SIGMAS * scatter)
    };
    seen.max(SIGMAS * sampling_error)
}

/// The rows of the rarer label, which set the precision of both AUC and COPC.
fn clicks(pass: &Pass) -> f64 {
    let ctr = pass.metrics.value(ACTUAL_CTR);
    pass.metrics.value(COUNT) * ctr.min(1.0 - ctr)
}

/// Each `missed` gives the level that the pass fell short of, if it did.
impl<'a> History<'a> {
    fn of(earlier: &'a [Pass<'a>], twins: &[usize]) -> Self {
        let remembered = earlier.iter().rev().take(PASSES_REMEMBERED);
        let has_recovered = twins
            .first()
            .is_some_and(|twin| earlier[twin + 1..].iter().any(Pass::is_healthy));
        let twins = || twins.iter().map(|twin| &earlier[*twin]);
        Self {
            recent: remembered
                .filter(|pass| pass.is_healthy())
                .take(RECENT_PASSES)
                .collect(),
            healthy_twins: twins().filter(|pass| pass.is_healthy()).collect(),
            habit: twins().take(if has_recovered { 2 } else { 0 }).collect(),
        }
    }

    /// The same pass was about as far off on the two days before, so this is the day's rhythm.
    fn is_habit(&self, value: f64, expected: f64, measure: Measure) -> bool {
        let is_alike = |twin: &&Pass| {
            (measure(twin) - value).abs() < 0.4 * (value - expected).abs().min(value.abs())
        };
        self.habit.len() == 2 && self.habit.iter().all(is_alike)
    }

    fn rows_missed(&self, pass: &Pass) -> Option<f64> {
        // Traffic follows the hour, so neighbours are a far rougher guide than earlier days.
        let (expected, share) = match median(&values(&self.healthy_twins, ROWS)) {
            same_pass if same_pass.is_finite() => (same_pass, 0.5),
            _ => (median_of_first(&values(&self.recent, ROWS), 3), 0.3),
        };
        (pass.rows < share * expected).then_some(expected)
    }

    fn auc_missed(&self, pass: &Pass) -> Option<f64> {
        let (auc, aucs) = (AUC_OF(pass), values(&self.recent, AUC_OF));
        // The few latest keep up with a model that still learns; all of them lag behind one that decays.
        let recent = median_of_first(&aucs, SETTLED).max(median(&aucs));
        // With evenly spread ranks of the clicks, the variance of the AUC would be 1/12 over their number.
        let tolerance = tolerance(&aucs, LEAST_AUC_DROP, (12.0 * clicks(pass)).sqrt().recip());
        let same_pass = median(&values(&self.healthy_twins, AUC_OF));
        let levels = [(recent, tolerance), (same_pass, 1.5 * tolerance)];
        levels
            .into_iter()
            .find(|(level, tolerance)| auc < level - tolerance)
            .map(|(level, _)| level)
    }

    /// A move towards 1 is a cure.
    fn calibration_missed(&self, pass: &Pass, level: f64) -> Option<f64> {
        let copc = LOG_COPC(pass);
        let tolerance = tolerance(
            &values(&self.recent, LOG_COPC),
            LEAST_COPC_SHIFT,
            clicks(pass).sqrt().recip(),
        );
        ((copc - level).abs() > tolerance && copc.abs() > level.abs()).then_some(level)
    }
}
