//! Flags each pass of a stream, by its own line and by the passes before it.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::accumulation::mark_accumulation;
use super::flags::{Flag, RaisedFlag};
use super::history::{History, MIN_PASSES_FOR_SCATTER, Measure, PATTERN_DAYS};
use super::streams::Pass;
use crate::common::stats::median;
use crate::formats::pass_metrics::{Metric, Slot, day_before};

/// A pass is held against the same pass on this many earlier days.
const DAYS_REMEMBERED: usize = 7;
/// Paddle prints exactly this AUC where there is none.
const PLACEHOLDER_AUC: f64 = 0.5;

pub(super) fn judge(passes: &mut [Pass]) {
    let earlier_days = link_days(passes);
    mark_accumulation(passes, &earlier_days);

    let mut copc_level = None;
    for (position, earlier_days) in earlier_days.iter().enumerate() {
        let history = History::new(&passes[..position], earlier_days);
        copc_level = next_copc_level(copc_level, &history);
        let is_compared = !history.is_empty();
        let Judgement {
            raised,
            daily_patterns,
        } = Judgement::new(&passes[position], &history, copc_level);
        // The days that have now turned out to share a pattern lose their flags for it.
        for earlier in earlier_days.iter().take(PATTERN_DAYS) {
            passes[*earlier]
                .raised
                .retain(|raised| !daily_patterns.contains(&raised.flag));
        }
        passes[position].raised.extend(raised);
        passes[position].is_compared = is_compared;
    }
}

/// Flags the passes that are repeated, and gives for each pass the positions of the same pass on
/// earlier days, the nearest first.
fn link_days(passes: &mut [Pass]) -> Vec<Vec<usize>> {
    let mut latest: BTreeMap<Slot, usize> = BTreeMap::new();
    let mut links = vec![Vec::new(); passes.len()];
    for (position, pass) in passes.iter_mut().enumerate() {
        let Some(mut slot) = pass.metrics.dated_slot() else {
            continue;
        };
        if latest.insert(slot, position).is_some() {
            pass.raised.push(Flag::RepeatedAfterRestart.into());
        }
        for _ in 0..DAYS_REMEMBERED {
            slot.day = day_before(slot.day);
            if let Some(&earlier) = latest.get(&slot).filter(|earlier| **earlier < position) {
                links[position].push(earlier);
            }
        }
    }
    links
}

/// The logarithm of the COPC that passes are held against.
///
/// It stays at its best, since a level that followed the passes would follow a slow drift too.
fn next_copc_level(level: Option<f64>, history: &History) -> Option<f64> {
    let copcs = history.recent_values(Measure::LogCopc);
    let recent = (!copcs.is_empty()).then(|| median(&copcs))?;
    match level {
        Some(level) if copcs.len() > MIN_PASSES_FOR_SCATTER && level.abs() <= recent.abs() => {
            Some(level)
        }
        _ => Some(recent),
    }
}

#[derive(Default)]
struct Judgement {
    raised: Vec<RaisedFlag>,
    /// The flags that are not raised, because the same happens every day.
    daily_patterns: Vec<Flag>,
}

impl Judgement {
    fn new(pass: &Pass, history: &History, copc_level: Option<f64>) -> Self {
        let mut judgement = Self::default();
        if let Some(flag) = missing_data(pass) {
            judgement.raised.push(flag.into());
            return judgement;
        }
        if let Some(rows) = history.missed_rows(pass) {
            let is_daily = history.is_daily_pattern(pass, Measure::Rows, rows);
            judgement.add(Flag::LowVolume, rows, is_daily);
            // The metrics of a handful of rows say nothing of the model.
            if !is_daily {
                return judgement;
            }
        }
        if let Some(auc) = history.missed_auc(pass) {
            let is_daily = history.is_daily_pattern(pass, Measure::Auc, auc);
            judgement.add(Flag::AucDrop, auc, is_daily);
        }
        if let Some(log_copc) = copc_level.and_then(|level| history.missed_log_copc(pass, level)) {
            let is_daily = history.is_daily_pattern(pass, Measure::LogCopc, log_copc);
            judgement.add(Flag::CalibrationShift, log_copc.exp(), is_daily);
        }
        judgement
    }

    fn add(&mut self, flag: Flag, expected: f64, is_daily: bool) {
        if is_daily {
            self.daily_patterns.push(flag);
        } else {
            self.raised.push(RaisedFlag {
                flag,
                expected: Some(expected),
            });
        }
    }
}

/// What the line alone shows to be absent.
fn missing_data(pass: &Pass) -> Option<Flag> {
    let line = &pass.metrics;
    let has_no_auc = line.value(Metric::Auc) == PLACEHOLDER_AUC;
    let lacks_value = |&metric: &Metric| {
        metric != Metric::Count && line.has(metric) && line.number(metric).is_none()
    };
    if pass.is_empty() || (has_no_auc && !line.has(Metric::Count)) {
        Some(Flag::EmptyPass)
    } else if has_no_auc && [0.0, 1.0].contains(&line.value(Metric::ActualCtr)) {
        Some(Flag::OneClass)
    } else {
        Metric::VARIANTS
            .iter()
            .any(lacks_value)
            .then_some(Flag::NoValue)
    }
}
