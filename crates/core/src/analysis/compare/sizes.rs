//! Finds one job at several sizes, where only the logs state how many GPUs each run had.

use std::collections::BTreeSet;

use super::changes::is_chosen_setting;
use super::configuration::Configuration;
use super::names::tidy;
use super::parameters::{GPUS, Parameters};
use crate::common::pattern::pattern;
use crate::common::words::{has_word, words};
use crate::runs::{Runs, groups_in_order};
use crate::source::lossy;

/// A number in a name with this many digits is a job's id or a date.
const MIN_ID_DIGITS: usize = 5;
/// A number in a name may count nodes with this many GPUs each.
const GPUS_IN_NODE: [u64; 3] = [1, 4, 8];
/// Runs whose names are not alike are one job if they agree in at least this many settings.
const MIN_EQUAL_SETTINGS: usize = 3;
/// A setting with one of these words changes with the size.
const SIZE_WORDS: [&str; 11] = [
    "world", "gpu", "gpus", "node", "nodes", "nnodes", "nproc", "devices", "global", "total", "dp",
];
/// What the job is called if its runs' names share nothing.
const DEFAULT_MODEL: &str = "the job";

/// Gives the parameters of a sweep to the configurations that differ only in their world size.
pub(super) fn find_in_logs(configurations: &mut [Configuration], runs: &Runs) {
    let job = |(position, one): (usize, &Configuration)| {
        let gpus = one.gpus.filter(|_| !one.parameters.has_size())?;
        let mut settings = runs[one.runs[0]].settings();
        settings.retain(|name, _| {
            let parts = words(name);
            (is_chosen_setting(name) || has_word(&parts, &["config"]))
                && !has_word(&parts, &SIZE_WORDS)
        });
        let settings: Vec<_> = settings
            .iter()
            .map(|(name, setting)| (*name, setting.value))
            .collect();
        let stem = without_size(&one.name, gpus);
        let name = (settings.len() < MIN_EQUAL_SETTINGS).then(|| stem.clone());
        Some(((name, settings), (position, gpus, stem)))
    };
    let jobs = groups_in_order(configurations.iter().enumerate().filter_map(job));
    let mut models = BTreeSet::new();
    for members in jobs {
        let sizes: BTreeSet<u64> = members.iter().map(|(_, gpus, _)| *gpus).collect();
        let (first, _, stem) = &members[0];
        let has_one_stem = members.iter().all(|(_, _, other)| other == stem);
        // Two configurations of one size differ in something that their settings do not show.
        if sizes.len() < 2 || (sizes.len() < members.len() && !has_one_stem) {
            continue;
        }
        let is_named = has_one_stem && !stem.is_empty();
        let mut model = String::from(if is_named { stem } else { DEFAULT_MODEL });
        if !models.insert(model.clone()) {
            model.clone_from(&configurations[*first].name);
        }
        let parameters = Parameters {
            model,
            ..Parameters::default()
        };
        for (position, gpus, _) in members {
            configurations[position].parameters = parameters.with_value(GPUS, &gpus.to_string());
        }
    }
}

/// The name without the numbers that are a job's id or its size.
fn without_size(name: &str, gpus: u64) -> String {
    let stem = pattern!(r"\d+").replace_all(name.as_bytes(), |found: &regex::bytes::Captures| {
        let number: Option<u64> = lossy(&found[0]).parse().ok();
        let is_size =
            |each: &u64| number.and_then(|number| number.checked_mul(*each)) == Some(gpus);
        let is_dropped = found[0].len() >= MIN_ID_DIGITS || GPUS_IN_NODE.iter().any(is_size);
        if is_dropped {
            Vec::new()
        } else {
            found[0].to_vec()
        }
    });
    tidy(&lossy(&stem))
}
