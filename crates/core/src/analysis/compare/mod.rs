//! Runs side by side: repeats, comparisons, histories and sweeps.

pub(crate) mod changes;
pub(crate) mod comparison;
pub(crate) mod configuration;
pub(crate) mod history;
pub(crate) mod names;
pub(crate) mod sweep;
#[cfg(test)]
pub(crate) mod tests;
use crate::analysis::legacy::{leak, leaked};
use crate::formats::ParsedFile;
use joblens_report::Settings;
use std::sync::Arc;

// TEMPORARY: it must own its result.
pub(crate) struct Comparisons {
    pub configurations: &'static [configuration::Configuration<'static>],
    pub comparisons: Vec<comparison::Comparison<'static>>,
    pub sweep: sweep::Sweep<'static>,
}

impl Comparisons {
    pub(crate) fn new(
        runs: &crate::runs::Runs,
        health: &super::health::Health,
        settings: &Settings,
    ) -> Self {
        let configurations = leak(configuration::configurations(
            leak(runs.all.clone()),
            health,
            settings,
        ));
        Self {
            configurations,
            comparisons: comparison::comparisons(configurations, settings),
            sweep: sweep::Sweep::of(
                &configurations[..configurations.len() - settings.baselines.len()],
                settings,
            ),
        }
    }
}
