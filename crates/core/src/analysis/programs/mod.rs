//! Paddle's programs and saved variables: which belong together, and whether they fit each other.
//!
//! The parsed programs and files of tensors go in. `saved` groups the tensors into sets, `pairing`
//! finds the program that each program was pruned from and the one that each set was saved by,
//! `checks` lists what does not fit, and `counters` gets CTR metrics out of a set. [`Programs`]
//! comes out, with all of that for each program and each set.

mod checks;
mod counters;
mod pairing;
mod saved;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use joblens_report::Settings;
use joblens_report::text::shortest_names;

pub(crate) use self::checks::{Difference, LayoutMismatch, Mismatch, Reference, TensorFault};
pub(crate) use self::counters::{CounterMetrics, Counters};
use self::pairing::Pairing;
pub(crate) use self::saved::NamedTensor;
use self::saved::{SavedSet, expected_tensors};
use crate::formats::program::{Program, ProgramFormat, TensorsFormat};
use crate::formats::{File, ParsedFile, files_of};

/// All programs and saved variables, each checked against its partner.
pub(crate) struct Programs {
    pub programs: Vec<CheckedProgram>,
    pub sets: Vec<CheckedSet>,
}

/// A position among the programs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ProgramId(usize);

pub(crate) struct CheckedProgram {
    pub path: Arc<str>,
    /// The path without the folders that all paths share.
    pub name: String,
    pub program: Arc<Program>,
    pub persistable_count: usize,
    /// How many of the persistable variables Paddle saves as tensors.
    pub tensor_count: usize,
    /// The program that this one was pruned from.
    pub training: Option<ProgramId>,
    pub mismatches: Vec<Mismatch>,
}

/// The variables in one combined file, or in one folder.
pub(crate) struct CheckedSet {
    /// A folder's path ends in a slash.
    pub path: String,
    /// The path without the folders that all paths share.
    pub name: String,
    /// The program that they were checked against.
    pub program: Option<ProgramId>,
    pub tensors: Vec<NamedTensor>,
    pub mismatches: Vec<Mismatch>,
    pub counters: Vec<Counters>,
}

impl Programs {
    pub(crate) fn new(files: &[Arc<ParsedFile>], settings: &Settings) -> Self {
        let programs = files_of::<ProgramFormat>(files);
        let tensors = files_of::<TensorsFormat>(files);
        let sets = saved::group(&tensors, &programs);
        let mut paths: Vec<&str> = programs.iter().map(|file| &*file.path).collect();
        paths.extend(sets.iter().map(|set| set.path));
        let names = shortest_names(&paths);
        let (program_names, set_names) = names.split_at(programs.len());
        let pairing = Pairing::new(&programs, &settings.programs);
        Self {
            programs: (0..programs.len())
                .map(|index| check_program(ProgramId(index), program_names[index], &pairing))
                .collect(),
            sets: (0..sets.len())
                .map(|index| check_set(&sets[index], set_names[index], &pairing))
                .collect(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.programs.is_empty() && self.sets.is_empty()
    }

    pub(crate) fn get(&self, id: ProgramId) -> &CheckedProgram {
        &self.programs[id.0]
    }

    pub(crate) fn find(&self, path: &str) -> Option<&CheckedProgram> {
        self.programs.iter().find(|checked| &*checked.path == path)
    }

    /// Whether there is no mismatch at all.
    pub(crate) fn all_fit(&self) -> bool {
        self.programs.iter().all(|one| one.mismatches.is_empty())
            && self.sets.iter().all(|set| set.mismatches.is_empty())
    }
}

fn check_program(id: ProgramId, name: &str, pairing: &Pairing) -> CheckedProgram {
    let File { path, content } = pairing.file(id).clone();
    let training = pairing.training_program(id);
    let mismatches = match training {
        Some(training) => checks::pruned(&content, &pairing.file(training).content),
        None => Vec::new(),
    };
    CheckedProgram {
        path,
        name: name.into(),
        persistable_count: content.persistables().len(),
        tensor_count: expected_tensors(&content).len(),
        program: content,
        training,
        mismatches,
    }
}

fn check_set(set: &SavedSet, name: &str, pairing: &Pairing) -> CheckedSet {
    let owner = pairing.owner(set);
    let program = owner.map(|owner| &*pairing.file(owner).content);
    let expected = program.map(expected_tensors);
    let tensors = set.named_tensors(expected.as_deref().unwrap_or_default());
    CheckedSet {
        path: set.path.into(),
        name: name.into(),
        program: owner,
        mismatches: checks::saved(set, &tensors, expected.as_deref()),
        counters: program.map_or_else(Vec::new, |program| counters::find(program, &tensors)),
        tensors,
    }
}
