//! Gives each run the dumps, stacks and traces that lie beside its logs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use joblens_report::text::file_name;
use rustc_hash::FxHashMap;

use super::folders::{common_folder, nearest_folders, parent};
use super::settings::SettingsFile;
use super::{MAX_ZONE_GAP, Run, Stored, groups_in_order, only};
use crate::formats::flight_recorder::{Dump, FlightRecorderFormat};
use crate::formats::log::Log;
use crate::formats::stacks::{Stacks, StacksFormat};
use crate::formats::trace::TraceFormat;
use crate::formats::{File, ParsedFile, files_of};
use crate::log_facts::Status;
use crate::log_facts::identity::Span;
use crate::source::naming::naming;

/// Such files and their logs are at most this many folders below one that they share.
const MAX_DEPTH: usize = 3;
/// The last call in a dump is within this many seconds of the job's lines, on the same clock.
const MAX_SECONDS_APART: f64 = 600.0;
const NANOSECONDS_IN_SECOND: f64 = 1e9;

/// A run's files that are no logs.
#[derive(Clone, Default)]
pub(crate) struct Attachments {
    pub dumps: Vec<File<Dump>>,
    pub stacks: Vec<File<Stacks>>,
    pub traces: Vec<Arc<str>>,
    /// In the order of their steps.
    pub checkpoints: Vec<Stored>,
    /// Trackers' files that repeat its logs, or have only settings.
    pub(super) asides: Vec<File<Log>>,
    pub(super) settings: Vec<SettingsFile>,
}

impl Attachments {
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        let dumps = self.dumps.iter().map(|file| &*file.path);
        let stacks = self.stacks.iter().map(|file| &*file.path);
        dumps
            .chain(stacks)
            .chain(self.asides.iter().map(|file| &*file.path))
            .chain(self.traces.iter().map(|path| &**path))
    }

    /// When the last call of any dump was made.
    pub(crate) fn last_call(&self) -> Option<f64> {
        let last = self
            .dumps
            .iter()
            .filter_map(|file| file.content.entries.last());
        let created = last.map(|entry| entry.created).max();
        created
            .filter(|at| *at > 0)
            .map(|at| at as f64 / NANOSECONDS_IN_SECOND)
    }

    fn append(&mut self, other: Self) {
        self.dumps.extend(other.dumps);
        self.stacks.extend(other.stacks);
        self.traces.extend(other.traces);
    }
}

/// Adds each folder's files to their run. Gives the dumps and stacks that have none, by name.
pub(super) fn attach(files: &[Arc<ParsedFile>], runs: &mut [Run]) -> Vec<(String, Attachments)> {
    let folders = by_folder(files);
    if folders.is_empty() {
        return Vec::new();
    }
    let mut runs_below: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for (position, run) in runs.iter().enumerate() {
        let of_logs: BTreeSet<&str> = run.logs.iter().map(|log| &*log.naming.folder).collect();
        let above = of_logs
            .iter()
            .flat_map(|folder| nearest_folders(folder, MAX_DEPTH));
        for folder in BTreeSet::from_iter(above) {
            runs_below.entry(folder.into()).or_default().push(position);
        }
    }
    let mut left = Vec::new();
    for (folder, attachments) in folders {
        let nearest = nearest_folders(&folder, MAX_DEPTH).find_map(|above| runs_below.get(above));
        match nearest.and_then(|near| owner(&attachments, near, runs)) {
            Some(position) => runs[position].attachments.append(attachments),
            None if attachments.dumps.is_empty() && attachments.stacks.is_empty() => {}
            None => left.push((folder, attachments)),
        }
    }
    join_neighbours(left)
}

fn by_folder(files: &[Arc<ParsedFile>]) -> Vec<(String, Attachments)> {
    let mut folders: BTreeMap<String, Attachments> = BTreeMap::new();
    for file in files_of::<FlightRecorderFormat>(files) {
        let folder = folders.entry(naming(&file.path).folder).or_default();
        folder.dumps.push(file);
    }
    for file in files_of::<StacksFormat>(files) {
        let folder = folders.entry(naming(&file.path).folder).or_default();
        folder.stacks.push(file);
    }
    for file in files_of::<TraceFormat>(files) {
        let folder = folders.entry(naming(&file.path).folder).or_default();
        folder.traces.push(file.path);
    }
    folders.into_iter().collect()
}

/// The one of the `near` runs that the files can be of.
fn owner(attachments: &Attachments, near: &[usize], runs: &[Run]) -> Option<usize> {
    let last_call = attachments.last_call().map(Span::at);
    let distance = |run: usize| Some(runs[run].span()?.distance(last_call?));
    let is_unfinished = |run: usize| !runs[run].last_attempt().has_log_with(Status::Complete);
    let mut near = near.to_vec();
    near.retain(|run| distance(*run).is_none_or(|seconds| seconds < MAX_ZONE_GAP));
    if near.len() > 1 && near.iter().any(|run| distance(*run).is_some()) {
        near.retain(|run| distance(*run).is_some_and(|seconds| seconds < MAX_SECONDS_APART));
    }
    // Stacks have no time, but nobody takes those of a job that ends well.
    if near.len() > 1 && !attachments.stacks.is_empty() {
        near.retain(|run| is_unfinished(*run));
    }
    only(near)
}

/// `dumps` and `stacks` side by side are of one job, but `job1` and `job2` are not.
fn join_neighbours(folders: Vec<(String, Attachments)>) -> Vec<(String, Attachments)> {
    let keyed = folders.into_iter().map(|(folder, attachments)| {
        let parent = parent(&folder).to_string();
        let digits = file_name(&folder).replace(|character: char| !character.is_ascii_digit(), "");
        ((parent, digits), (folder, attachments))
    });
    let mut joined = Vec::new();
    for neighbours in groups_in_order(keyed) {
        let calls = neighbours.iter().filter_map(|(_, files)| files.last_call());
        let span = calls.map(Span::at).reduce(Span::joined);
        if span.is_some_and(|span| span.end - span.start > MAX_SECONDS_APART) {
            joined.extend(neighbours);
            continue;
        }
        let name = common_folder(neighbours.iter().map(|(folder, _)| folder.as_str())).into();
        let mut all = Attachments::default();
        for (_, attachments) in neighbours {
            all.append(attachments);
        }
        joined.push((name, all));
    }
    joined
}
