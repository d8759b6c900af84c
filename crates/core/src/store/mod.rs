//! The third stage: the files of one report.
//!
//! [`read`] turns an input into parts, wherever the host runs it. The parts go into a
//! [`FileStore`] in any order, and the finished files come out in the order of their paths. The
//! store joins ranges, opens [`scan`] files, and bounds the memory that many files take together.
//! It analyses nothing.
//!
//! What comes out depends on the files and the settings alone, not on what was there before. Where
//! that takes more than the store has kept, [`FileStore::update`] names the inputs to read again.

mod assembly;
mod bookmark;
mod copies;
mod detail;
#[cfg(test)]
mod folder_tests;
mod folders;
mod growth;
#[cfg(test)]
mod growth_tests;
#[cfg(test)]
mod history_tests;
#[cfg(test)]
mod limit_tests;
pub(crate) mod options;
#[cfg(test)]
mod packing_tests;
pub(crate) mod part;
#[cfg(test)]
mod range_tests;
pub(crate) mod read;
mod reading_settings;
pub mod scan;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod variant_tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use joblens_report::Settings;
use joblens_report::text::natural_order;

use self::assembly::Assembly;
pub use self::detail::FullDetailLogs;
use self::detail::LogRank;
use self::part::{OpenFile, Part};
use self::reading_settings::ReadingSettings;
use self::scan::{ScanFaults, ScanFile};
use crate::formats::log::SharedTemplates;
use crate::formats::predictions::PredictionsFormat;
use crate::formats::{Content, Limits, ParsedFile};

/// All that has been read so far.
pub struct FileStore {
    /// The inputs of which some ranges are still missing.
    assemblies: BTreeMap<String, Assembly>,
    inputs: BTreeMap<String, WholeInput>,
    full_detail: FullDetailLogs,
    templates: SharedTemplates,
    /// The rows of predictions that are kept exactly, in all files together.
    max_exact_rows: u64,
    /// The rows at the last count, and those added since. It spares a count for each file.
    rows_seen: u64,
}

/// An input of which every range has arrived.
struct WholeInput {
    files: Vec<HeldFile>,
    scans: Vec<ScanFile>,
    /// Absent if the input could not be read at all, so that no setting would help.
    read_with: Option<ReadingSettings>,
    is_being_written: bool,
}

/// A file as it was read, and as the later stages see it.
struct HeldFile {
    open: OpenFile,
    finished: Arc<ParsedFile>,
    /// Where a log stands among those of its run.
    rank: Option<LogRank>,
    /// Where it would stand, if it has grown since.
    grown_rank: Option<LogRank>,
}

/// A file, with the input that it came in.
type Placed = (Arc<str>, Arc<ParsedFile>);

/// The files of a store as they stand, for one analysis.
pub(crate) struct Snapshot {
    /// In the order of their paths.
    pub files: Vec<Arc<ParsedFile>>,
    /// For each file, the input that it came in.
    pub inputs: Vec<Arc<str>>,
    pub scan_faults: ScanFaults,
}

impl Default for FileStore {
    fn default() -> Self {
        Self::keeping_rows(Limits::FULL.exact_rows)
    }
}

impl FileStore {
    fn keeping_rows(max_exact_rows: u64) -> Self {
        Self {
            assemblies: BTreeMap::new(),
            inputs: BTreeMap::new(),
            full_detail: FullDetailLogs::default(),
            templates: SharedTemplates::default(),
            max_exact_rows,
            rows_seen: 0,
        }
    }

    /// Takes a part. Once all ranges of its input are in, they replace what was read of it before.
    pub fn add(&mut self, part: Part) {
        let Some(whole) = assembly::assemble(&mut self.assemblies, part) else {
            return;
        };
        self.forget(&whole.input);
        let mut files = Vec::new();
        let mut pushed_out = Vec::new();
        for mut open in whole.files {
            let rank = LogRank::new(&whole.input, &open.with_last_line());
            match rank.as_ref().and_then(|rank| self.full_detail.admit(rank)) {
                Some(last) if Some(&last) == rank.as_ref() => open.reduce(),
                last => pushed_out.extend(last),
            }
            if let Some(Content::Log(log)) = &mut open.file.content {
                Arc::make_mut(log).share_templates(&mut self.templates);
            }
            let finished = Arc::new(open.with_last_line().finished());
            files.push(HeldFile {
                open,
                finished,
                rank,
                grown_rank: None,
            });
        }
        let new_rows: u64 = files.iter().filter_map(HeldFile::prediction_rows).sum();
        let input = WholeInput {
            files,
            scans: whole.scans,
            read_with: whole.read_with,
            is_being_written: whole.is_being_written,
        };
        self.inputs.insert(whole.input, input);
        for rank in pushed_out {
            self.reduce_log(&rank);
        }
        self.rows_seen += new_rows;
        if new_rows > 0 && self.rows_seen > self.max_exact_rows {
            self.bound_rows();
        }
    }

    /// Drops all that was read of an input. Call [`Self::update`] afterwards.
    pub fn forget(&mut self, input: &str) {
        self.assemblies.remove(input);
        if let Some(forgotten) = self.inputs.remove(input) {
            for rank in forgotten.files.iter().filter_map(|file| file.rank.as_ref()) {
                self.full_detail.remove(rank);
            }
        }
    }

    /// Drops the files that the settings remove, and gives the inputs that must be read again for
    /// the store to be as if it had only ever had these files and settings.
    ///
    /// Those are the inputs that were read with other settings, and those that gave up detail for
    /// files that have since gone. Read them without [`Options::with_detail_limit`], so that the
    /// next call gives none.
    ///
    /// [`Options::with_detail_limit`]: options::Options::with_detail_limit
    pub fn update(&mut self, settings: &Settings) -> Vec<String> {
        self.remove(&settings.files.removed);
        self.take_grown_ranks();
        self.rank_logs_anew();
        self.bound_rows();
        let keeps_all_rows = self.rows_seen <= self.max_exact_rows;
        let deserves_detail = |file: &HeldFile| match &file.rank {
            Some(rank) => self.full_detail.has(rank),
            None => keeps_all_rows,
        };
        let current = ReadingSettings::of_formats(settings);
        let is_stale = |path: &str, input: &WholeInput| {
            let wanted = current.for_input(path, settings);
            let is_outdated = |file: &HeldFile| {
                let read_with = input.read_with.as_ref();
                file.open.scan.is_none()
                    && read_with
                        .is_some_and(|earlier| earlier.differs(&wanted, file.finished.kind()))
            };
            let lacks_detail = |file: &HeldFile| file.open.is_reduced && deserves_detail(file);
            input
                .files
                .iter()
                .any(|file| is_outdated(file) || lacks_detail(file))
        };
        let stale = self
            .inputs
            .iter()
            .filter(|(path, input)| is_stale(path, input));
        stale.map(|(path, _)| path.clone()).collect()
    }

    /// Every problem of every file, as `path:line: message`.
    pub fn problems(&self) -> Vec<String> {
        let files = self.snapshot(&Settings::default()).files;
        files
            .iter()
            .flat_map(|file| file.problems.located(&file.path))
            .collect()
    }

    /// The kind of each file that was read or recognised.
    pub fn kinds(&self) -> Vec<&'static str> {
        let files = self.snapshot(&Settings::default()).files;
        let known = files.iter().filter(|file| !file.is_unknown());
        known.map(|file| file.kind_name()).collect()
    }

    pub(crate) fn snapshot(&self, settings: &Settings) -> Snapshot {
        let (mut files, scan_faults) = scan::merge(&self.inputs, settings);
        let is_kept = |(_, file): &Placed| !settings.files.removed.contains(&file.path);
        files.retain(is_kept);
        folders::fold_folders(&mut files);
        // A folder may have been removed as a whole.
        files.retain(is_kept);
        files.sort_by(|(_, a), (_, b)| natural_order(&a.path, &b.path));
        copies::mark_copies(&mut files, settings);
        let (inputs, files) = files.into_iter().unzip();
        Snapshot {
            files,
            inputs,
            scan_faults,
        }
    }

    fn remove(&mut self, paths: &BTreeSet<String>) {
        for path in paths {
            self.forget(path);
        }
        for input in self.inputs.values_mut() {
            input
                .files
                .retain(|file| !paths.contains(&file.finished.path));
            // A scan file that could be read stays, since its files may be removed one by one.
            input
                .scans
                .retain(|scan| scan.header.is_ok() || !paths.contains(&scan.path));
        }
    }

    /// Logs that have gone leave room for those that came after them.
    fn rank_logs_anew(&mut self) {
        self.full_detail = FullDetailLogs::default();
        let files = self.inputs.values().flat_map(|input| &input.files);
        let ranks = files.filter_map(|file| file.rank.as_ref());
        let pushed_out: Vec<LogRank> = ranks
            .filter_map(|rank| self.full_detail.admit(rank))
            .collect();
        for rank in pushed_out {
            self.reduce_log(&rank);
        }
    }

    fn reduce_log(&mut self, rank: &LogRank) {
        let files = self
            .inputs
            .get_mut(&rank.input)
            .into_iter()
            .flat_map(|input| &mut input.files);
        files
            .filter(|file| file.rank.as_ref() == Some(rank))
            .for_each(HeldFile::reduce);
    }

    /// Past the limit all files fold, so that the result does not depend on which came first.
    fn bound_rows(&mut self) {
        let files = self.inputs.values().flat_map(|input| &input.files);
        self.rows_seen = files.filter_map(HeldFile::prediction_rows).sum();
        if self.rows_seen > self.max_exact_rows {
            let files = self.inputs.values_mut().flat_map(|input| &mut input.files);
            files
                .filter(|file| file.prediction_rows().is_some())
                .for_each(HeldFile::reduce);
        }
    }
}

impl HeldFile {
    fn prediction_rows(&self) -> Option<u64> {
        Some(self.open.file.content_as::<PredictionsFormat>()?.len())
    }

    fn reduce(&mut self) {
        if !self.open.is_reduced {
            self.open.reduce();
            self.finished = Arc::new(self.open.with_last_line().finished());
        }
    }
}
