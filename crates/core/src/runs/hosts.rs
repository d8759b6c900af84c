//! Tells the folders of one job's hosts from those of its repeats.

use std::collections::BTreeMap;

use crate::common::pattern::pattern;
use crate::log_facts::AnalysedLog;

/// Folders of rank logs whose names differ only in a number are one job's hosts if just one of them has steps.
/// Repeats would each have their own.
pub(crate) fn find_hosts(logs: &mut [AnalysedLog]) {
    let mut families: BTreeMap<(String, String), BTreeMap<String, bool>> = BTreeMap::new();
    let family = |log: &AnalysedLog| {
        let (parent, folder) = log
            .naming
            .folder
            .rsplit_once('/')
            .unwrap_or(("", &log.naming.folder));
        let is_repeat = pattern!(r"(?i)run|rep|seed|trial|job|exp|slurm|version|^[\d_-]*$")
            .is_match(folder.as_bytes());
        let stem: String = folder.chars().filter(|c| !c.is_ascii_digit()).collect();
        let is_candidate = log.naming.rank.is_some() && log.naming.host.is_none() && !is_repeat;
        is_candidate.then(|| ((parent.to_owned(), stem), folder.to_owned()))
    };
    for log in logs.iter() {
        let Some((family, folder)) = family(log) else {
            continue;
        };
        *families
            .entry(family)
            .or_default()
            .entry(folder)
            .or_default() |= log.outcome.last_step.is_some();
    }
    families.retain(|_, folders| {
        folders.len() >= 3 && folders.values().filter(|has_steps| **has_steps).count() <= 1
    });
    for log in logs {
        let Some(((parent, _), folder)) =
            family(log).filter(|(family, _)| families.contains_key(family))
        else {
            continue;
        };
        let rest = &log.naming.run[log.naming.folder.len()..];
        log.naming.run = if parent.is_empty() {
            rest.trim_start_matches('/').into()
        } else {
            format!("{parent}{rest}")
        };
        (log.naming.folder, log.naming.host) = (parent, Some(folder));
    }
}
