//! All that has been read so far. Parts may arrive in any order.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use joblens_report::protocol::{ExportPlan, Place, Selection};
use joblens_report::text::natural_order;
use joblens_report::{Report, Settings};

use crate::read::{Content, Crowd, Digest, Part};
use crate::{Scene, analyse, ctr, program, trace};

#[derive(Default)]
pub struct Job {
    pub(crate) inputs: BTreeMap<String, Assembly>,
    pub(crate) crowd: Crowd,
    shapes: HashSet<Arc<str>>,
    /// By input.
    pub(crate) shards: BTreeMap<String, Vec<crate::scan::Held>>,
}

/// The parts of one input, merged as far as they have come in order.
#[derive(Default)]
pub(crate) struct Assembly {
    pub digests: Vec<Digest>,
    merged: usize,
    waiting: BTreeMap<usize, Vec<Digest>>,
    pub is_whole: bool,
}

impl Assembly {
    /// Whether this part made it whole.
    pub(crate) fn take(&mut self, index: usize, count: usize, digests: Vec<Digest>) -> bool {
        if count == 1 {
            *self = Self::default();
        } else if self.is_whole {
            return false;
        }
        self.waiting.insert(index, digests);
        while let Some(digests) = self.waiting.remove(&self.merged) {
            match self.digests.first_mut() {
                Some(first) => digests.into_iter().for_each(|later| first.append(later)),
                None => self.digests = digests,
            }
            self.merged += 1;
        }
        self.is_whole = self.merged >= count;
        self.is_whole
    }
}

impl Job {
    /// A part for an input that is already whole is dropped, unless it stands for all of that input.
    pub fn add(&mut self, part: Part) {
        let part = self.unpack_shards(part);
        let assembly = self.inputs.entry(part.input.clone()).or_default();
        if !assembly.take(part.index, part.count, part.digests) {
            return;
        }
        let mut pushed_out = Vec::new();
        for digest in &mut assembly.digests {
            #[cfg(fuzzing)]
            assert!(digest.is_consistent(), "a scan's digest of this file would be refused");
            pushed_out.extend(self.crowd.admit(&part.input, digest));
            digest.close();
            if let Content::Log(log) = &mut digest.content {
                log.repertoire.share(&mut self.shapes);
            }
        }
        if assembly.digests.iter().any(|digest| matches!(digest.content, Content::Predictions(_))) {
            self.bound_rows();
        }
        for (input, path) in pushed_out {
            let digests = self.inputs.get_mut(&input).into_iter().flat_map(|assembly| &mut assembly.digests);
            digests.filter(|digest| digest.path == path).for_each(Digest::coarsen);
        }
    }

    /// Past the limit all files fold, so that the result does not depend on which came first.
    fn bound_rows(&mut self) {
        let digests = self.inputs.values_mut().flat_map(|assembly| &mut assembly.digests);
        let files: Vec<_> = digests
            .filter_map(|digest| if let Content::Predictions(rows) = &mut digest.content { Some(rows) } else { None })
            .collect();
        if files.iter().map(|rows| rows.len()).sum::<u64>() > ctr::MOST_EXACT_ROWS {
            files.into_iter().for_each(|rows| rows.fold());
        }
    }

    pub fn forget(&mut self, input: &str) {
        self.shards.remove(input);
        if self.inputs.remove(input).is_some() {
            self.crowd.forget(input);
        }
    }

    /// With their inputs, in path order.
    fn digests(&self) -> Vec<(&str, &Digest)> {
        let mut digests = self.unordered();
        digests.sort_by(|a, b| natural_order(&a.1.path, &b.1.path));
        digests
    }

    pub(crate) fn find(&self, path: &str) -> Option<(&str, &Digest)> {
        let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        let mut inputs =
            ends.filter_map(|end| self.inputs.get_key_value(&path[..end])).filter(|input| input.1.is_whole);
        let found = inputs.find_map(|(input, assembly)| {
            Some((input.as_str(), assembly.digests.iter().find(|digest| digest.path == path)?))
        });
        found.or_else(|| self.find_in_shards(path))
    }

    pub(crate) fn files(&self, settings: &Settings) -> Vec<&Digest> {
        self.digests()
            .into_iter()
            .map(|(_, digest)| digest)
            .filter(|digest| !settings.files.removed.contains(&digest.path))
            .collect()
    }

    /// What was skipped, each with its file and line.
    pub fn problems(&self) -> Vec<String> {
        self.digests().iter().flat_map(|(_, digest)| digest.problems.located(&digest.path)).collect()
    }

    /// The report, with its curves at full resolution.
    pub fn analyse(&self, settings: &Settings) -> Report {
        self.with_analysis(settings, &|analysis| analysis.report_with_json())
    }

    pub fn json(&self, settings: &Settings) -> String {
        self.with_analysis(settings, &|analysis| analysis.json())
    }

    /// The logs that do not begin as a worker's must.
    pub fn invalid_logs(&self, settings: &Settings) -> Vec<String> {
        analyse::with_subjects(&self.files(settings), settings, &|subjects| {
            subjects.completion.invalid.iter().map(|log| log.path.into()).collect()
        })
    }

    /// The files of a kind, the longest first, and then those not understood, which a rule or a setting may change.
    pub fn files_of(&self, kind: &str) -> Vec<Place> {
        let mut found = self.digests();
        found.retain(|(_, digest)| digest.kind().name() == kind || matches!(digest.content, Content::Unknown));
        found.sort_by_key(|(_, digest)| {
            (matches!(digest.content, Content::Unknown), std::cmp::Reverse(digest.index.line_feeds))
        });
        let start = |(input, digest): (&str, &Digest)| Place {
            input: input.into(),
            path: digest.path.clone(),
            line: 1,
            known_offset: 0,
            known_line: 1,
        };
        found.into_iter().map(start).collect()
    }

    /// Each timeline, ready to be looked at closely. A `Timeline`'s id is its position.
    pub fn scenes(&self, settings: &Settings) -> Vec<Scene> {
        analyse::with_subjects(&self.files(settings), settings, &|subjects| subjects.recordings().scenes(subjects.runs))
    }

    /// The file behind an `Input::Download`.
    pub fn download(&self, settings: &Settings, path: &str, name: &str) -> Result<Vec<u8>, String> {
        match self.find(path).map(|(_, digest)| &digest.content) {
            Some(Content::Program(found)) => program::download(found, settings, name),
            _ => Err(format!("{path} has nothing to download")),
        }
    }

    pub fn export_plan(&self, settings: &Settings, selection: &Selection) -> Result<ExportPlan, String> {
        let input_of = |path: &str| self.find(path).map_or(path, |(input, _)| input).to_owned();
        trace::export_plan(&self.scenes(settings), selection, &input_of)
    }
}
