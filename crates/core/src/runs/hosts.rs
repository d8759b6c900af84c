//! Tells the folders of one job's hosts from those of its repeats.

use std::collections::{BTreeMap, BTreeSet};

use joblens_report::text::file_name;

use super::parent;
use crate::common::pattern::pattern;
use crate::common::words::without_digits;
use crate::log_facts::AnalysedLog;
use crate::source::naming::Naming;

/// Fewer folders than this may as well be repeats, of which only one got to its first step.
const MIN_HOSTS: usize = 3;

/// Folders side by side whose names differ only in their numbers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    parent: String,
    name_without_digits: String,
}

/// A folder of rank logs that may be named after their host.
struct Candidate {
    family: Family,
    name: String,
}

/// The names of one family's folders.
#[derive(Default)]
struct Folders {
    all: BTreeSet<String>,
    with_steps: BTreeSet<String>,
}

/// Takes a family of folders for one job's hosts if at most one of them has a log with steps, and
/// renames their logs to match. Repeats would each have steps of their own.
pub(super) fn name_host_folders(logs: &mut [AnalysedLog]) {
    let mut families: BTreeMap<Family, Folders> = BTreeMap::new();
    for log in logs.iter() {
        let Some(Candidate { family, name }) = Candidate::new(&log.naming) else {
            continue;
        };
        let folders = families.entry(family).or_default();
        if log.outcome.position.step.is_some() {
            folders.with_steps.insert(name.clone());
        }
        folders.all.insert(name);
    }
    families.retain(|_, folders| folders.all.len() >= MIN_HOSTS && folders.with_steps.len() <= 1);
    for log in logs {
        if let Some(candidate) = Candidate::new(&log.naming)
            && families.contains_key(&candidate.family)
        {
            candidate.make_host(&mut log.naming);
        }
    }
}

impl Candidate {
    fn new(naming: &Naming) -> Option<Self> {
        if naming.rank.is_none() || naming.host.is_some() {
            return None;
        }
        let name = file_name(&naming.folder);
        let repeat_name =
            pattern!(r"(?i)run|rep|seed|trial|job|exp|slurm|version|^none_|^[\d_-]*$");
        if repeat_name.is_match(name.as_bytes()) {
            return None;
        }
        Some(Self {
            family: Family {
                parent: parent(&naming.folder).into(),
                name_without_digits: without_digits(name),
            },
            name: name.into(),
        })
    }

    /// Takes the folder out of the run's name, and makes it the log's host.
    fn make_host(self, naming: &mut Naming) {
        let parent = self.family.parent;
        let below_folder = &naming.run[naming.folder.len()..];
        naming.run = if parent.is_empty() {
            below_folder.trim_start_matches('/').into()
        } else {
            format!("{parent}{below_folder}")
        };
        naming.folder = parent;
        naming.host = Some(self.name);
    }
}
