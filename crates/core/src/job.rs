//! All that has been read so far. Parts may arrive in any order.

use std::collections::BTreeMap;
use std::io::{self, Write};

use joblens_report::protocol::Place;
use joblens_report::text::natural_order;
use joblens_report::{Knob, Report, Settings};

use crate::read::{Content, Digest, Part};
use crate::{analyse, trace};

#[derive(Default)]
pub struct Job {
    inputs: BTreeMap<String, Assembly>,
}

/// The parts of one input, merged as far as they have come in order.
#[derive(Default)]
struct Assembly {
    digests: Vec<Digest>,
    merged: usize,
    waiting: BTreeMap<usize, Vec<Digest>>,
    is_whole: bool,
}

impl Job {
    /// A part for an input that is already whole is dropped, unless it stands for all of that input.
    pub fn add(&mut self, part: Part) {
        let assembly = self.inputs.entry(part.input).or_default();
        if part.count == 1 {
            *assembly = Assembly::default();
        } else if assembly.is_whole {
            return;
        }
        assembly.waiting.insert(part.index, part.digests);
        while let Some(digests) = assembly.waiting.remove(&assembly.merged) {
            match assembly.digests.first_mut() {
                Some(first) => digests.into_iter().for_each(|later| first.append(later)),
                None => assembly.digests = digests,
            }
            assembly.merged += 1;
        }
        if assembly.merged == part.count {
            assembly.digests.iter_mut().for_each(Digest::close);
            assembly.is_whole = true;
        }
    }

    pub fn forget(&mut self, input: &str) {
        self.inputs.remove(input);
    }

    /// With their inputs, in path order.
    fn digests(&self) -> Vec<(&str, &Digest)> {
        let whole = self.inputs.iter().filter(|(_, assembly)| assembly.is_whole);
        let mut digests: Vec<_> = whole
            .flat_map(|(input, assembly)| assembly.digests.iter().map(|digest| (input.as_str(), digest)))
            .collect();
        digests.sort_by(|a, b| natural_order(&a.1.path, &b.1.path));
        digests
    }

    fn files(&self, settings: &Settings) -> Vec<&Digest> {
        self.digests()
            .into_iter()
            .map(|(_, digest)| digest)
            .filter(|digest| settings.get(Knob::Removed, &digest.path).is_none())
            .collect()
    }

    pub fn understood_any(&self) -> bool {
        self.digests().iter().any(|(_, digest)| !matches!(digest.content, Content::Unknown))
    }

    /// What was skipped, each with its file and line.
    pub fn problems(&self) -> Vec<String> {
        self.digests().iter().flat_map(|(_, digest)| digest.problems.located(&digest.path)).collect()
    }

    /// The report, with its curves at full resolution.
    pub fn analyse(&self, settings: &Settings) -> Report {
        analyse::report(&self.files(settings), settings)
    }

    /// Why a comparison fails a gate that allows a slowdown of `allowed` percent, if it does.
    pub fn breach(&self, settings: &Settings, allowed: Option<f64>, is_strict: bool) -> Option<String> {
        analyse::breach(&self.files(settings), settings, allowed, is_strict)
    }

    /// The files that a rule may find something in: the logs, the longest first, and then those not understood.
    pub fn logs(&self) -> Vec<Place> {
        let mut found = self.digests();
        found.retain(|(_, digest)| matches!(digest.content, Content::Log(_) | Content::Unknown));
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

    pub fn locate(&self, path: &str, line: u64) -> Option<Place> {
        let (input, digest) = self.digests().into_iter().find(|(_, digest)| digest.path == path)?;
        let (known_offset, known_line) = digest.index.before(line);
        Some(Place { input: input.into(), path: path.into(), line, known_offset, known_line })
    }

    /// Writes the merged timeline as a Chrome trace. Fails without writing if there is none.
    pub fn write_trace(&self, settings: &Settings, out: &mut dyn Write) -> io::Result<()> {
        match trace::trainers(&analyse::Sorted::of(&self.files(settings)).net)[..] {
            [] => Err(io::Error::other("none of the files has tx or rx records")),
            ref trainers => trace::write_chrome_trace(trainers, out),
        }
    }
}
