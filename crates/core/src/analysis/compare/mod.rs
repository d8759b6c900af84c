//! Runs side by side: repeats, comparisons, histories and sweeps.
//!
//! The runs, their verdicts and the settings go in, and [`Comparisons`] comes out. Runs whose names
//! differ only in a count of repeats or a date become one [`Configuration`]. Each configuration is
//! compared with a baseline, or else they are ranked in [`Standings`]. Those that differ in size or
//! batch size make up a [`Sweep`].

mod baseline;
mod batch;
mod changes;
mod classic;
mod comparison;
mod configuration;
mod divergence;
mod history;
mod names;
mod parameters;
mod pending;
mod repeats;
mod sizes;
mod standings;
mod sweep;
#[cfg(test)]
mod tests;
mod uncertainty;

use std::sync::Arc;

use joblens_report::{RunId, Settings};

pub(crate) use self::baseline::BASELINE_WORDS;
pub(crate) use self::changes::{Argument, Change, is_chosen_setting, is_tuned_setting};
pub(crate) use self::comparison::{
    Breach, Comparison, LeftOut, MAX_DETAILED_COMPARISONS, NoRatio, Outcome, Ratio,
    noise_floor_percent,
};
pub(crate) use self::configuration::Configuration;
pub(crate) use self::divergence::Divergence;
pub(crate) use self::history::History;
pub(crate) use self::parameters::Parameters;
pub(crate) use self::standings::{League, Placed, Standings, Unranked};
pub(crate) use self::sweep::{Sweep, SweepCell};
pub(crate) use self::uncertainty::{Basis, MIN_REPEATS_ON_ONE_SIDE};
use super::health::Health;
use crate::runs::Runs;

pub(crate) struct Comparisons {
    /// Those of the runs come first, and then those of report files.
    pub configurations: Vec<Arc<Configuration>>,
    pub baseline: Option<Arc<Configuration>>,
    /// Each of the other configurations against the baseline.
    pub comparisons: Vec<Comparison>,
    pub left_out: Vec<LeftOut>,
    /// They are empty if there is a baseline.
    pub standings: Standings,
    pub sweep: Sweep,
}

impl Comparisons {
    pub(crate) fn new(runs: &Runs, health: &Health, settings: &Settings) -> Self {
        let mut configurations = configuration::group(runs, health, settings);
        sizes::find_in_logs(&mut configurations, runs);
        let mut configurations: Vec<_> = configurations.into_iter().map(Arc::new).collect();
        let sweep = Sweep::new(&configurations, runs, health, settings);
        let stored = settings.kept_baselines().map(Configuration::from_stored);
        configurations.extend(stored.map(Arc::new));
        let baseline = baseline::choose(&configurations, &settings.compare).cloned();
        let (comparisons, left_out) = match &baseline {
            Some(base) => comparison::compare_all(base, &configurations, runs, &settings.compare),
            None => Default::default(),
        };
        let standings = match &baseline {
            Some(_) => Standings::default(),
            None => Standings::new(&configurations, runs, &settings.compare),
        };
        Self {
            configurations,
            baseline,
            comparisons,
            left_out,
            standings,
            sweep,
        }
    }

    /// The configuration that a run repeats.
    pub(crate) fn of_run(&self, run: RunId) -> Option<&Configuration> {
        let mut all = self.configurations.iter();
        all.find(|configuration| configuration.runs.contains(&run))
            .map(Arc::as_ref)
    }
}

/// The same thing on each side of a comparison.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pair<T> {
    pub base: T,
    pub other: T,
}

impl<T> Pair<T> {
    pub(crate) fn map<U>(&self, convert: impl Fn(&T) -> U) -> Pair<U> {
        Pair {
            base: convert(&self.base),
            other: convert(&self.other),
        }
    }
}
