//! Guesses which files belong together, unless the settings say so, and checks them.

use std::cmp::Reverse;

use joblens_report::Settings;
use joblens_report::settings::{ProgramChoice, ProgramChoices};
use joblens_report::text::{file_name, shortest_names};

use super::checks::Mismatch;
use super::counters::{Counters, counters};
use super::saved::{Named, SavedSet, expected, unpacked};
use super::{checks, saved};
use crate::formats::program::model::Program;
use crate::formats::program::tensors::Tensors;

/// The choice of no program.
pub(crate) const NONE: &str = ProgramChoice::NONE;

pub(crate) struct Study<'a> {
    pub(crate) programs: Vec<Checked<'a>>,
    pub(crate) saved: Vec<Saved<'a>>,
}

pub(crate) struct Checked<'a> {
    pub path: &'a str,
    /// Without the folders that all paths share.
    pub name: &'a str,
    pub program: &'a Program,
    /// The index of the program that this one was pruned from.
    pub training: Option<usize>,
    pub mismatches: Vec<Mismatch>,
}

pub(crate) struct Saved<'a> {
    pub path: &'a str,
    pub name: &'a str,
    pub program: Option<usize>,
    pub tensors: Vec<Named<'a>>,
    pub mismatches: Vec<Mismatch>,
    pub counters: Vec<Counters<'a>>,
}

type Programs<'a> = [(&'a str, &'a Program)];

impl<'a> Study<'a> {
    pub(crate) fn of(
        programs: &Programs<'a>,
        tensors: &[(&'a str, &'a Tensors)],
        settings: &Settings,
    ) -> Self {
        let sets = saved::sets(tensors, programs);
        let paths: Vec<&str> = programs
            .iter()
            .map(|(path, _)| *path)
            .chain(sets.iter().map(|set| set.path))
            .collect();
        let names = shortest_names(&paths);
        // A choice of a file that has since gone is no choice.
        let chosen = |choices: &ProgramChoices, path: &str| match choices.get(path)? {
            ProgramChoice::None => Some(None),
            ProgramChoice::Path(path) => programs
                .iter()
                .position(|(other, _)| *other == path)
                .map(Some),
        };
        let has_gradients: Vec<bool> = programs
            .iter()
            .map(|(_, program)| program.has_gradients())
            .collect();
        let check_program = |(index, &(path, program)): (usize, &(&'a str, &'a Program))| {
            let is_candidate = |other: usize| {
                let is_turned_round =
                    chosen(&settings.programs.training_program, programs[other].0)
                        == Some(Some(index));
                let is_named_so = is_named_training(programs[other].0) && !is_named_training(path);
                !has_gradients[index] && (has_gradients[other] || is_named_so) && !is_turned_round
            };
            let training = chosen(&settings.programs.training_program, path)
                .unwrap_or_else(|| likeliest_training(index, programs, &is_candidate))
                .filter(|training| *training != index);
            let mismatches = training
                .map(|other| checks::pruned(program, programs[other].1))
                .unwrap_or_default();
            Checked {
                path,
                name: names[index],
                program,
                training,
                mismatches,
            }
        };
        let check_set = |(set, name): (&SavedSet<'a>, &&'a str)| {
            let owner = chosen(&settings.programs.saved_program, set.path)
                .unwrap_or_else(|| likeliest_owner(set, programs));
            let program = owner.map(|owner| programs[owner].1);
            let expected = program.map(expected);
            let tensors = set.named(expected.as_deref().unwrap_or_default());
            let mismatches = checks::saved(set, &tensors, expected.as_deref());
            let counters = program
                .map(|program| counters(program, &tensors))
                .unwrap_or_default();
            Saved {
                path: set.path,
                name,
                program: owner,
                tensors,
                mismatches,
                counters,
            }
        };
        Self {
            programs: programs.iter().enumerate().map(check_program).collect(),
            saved: sets
                .iter()
                .zip(&names[programs.len()..])
                .map(check_set)
                .collect(),
        }
    }

    /// Each with the name of the file or folder that it is in.
    pub(crate) fn mismatches(&self) -> impl Iterator<Item = (&str, &Mismatch)> {
        let programs = self
            .programs
            .iter()
            .map(|checked| (checked.name, &checked.mismatches));
        let all = programs.chain(
            self.saved
                .iter()
                .map(|saved| (saved.name, &saved.mismatches)),
        );
        all.flat_map(|(name, mismatches)| mismatches.iter().map(move |mismatch| (name, mismatch)))
    }
}

fn is_named_training(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    (name.contains("train") || name.contains("main")) && !name.contains("prune")
}

/// The number of folders that two paths share.
fn nearness(a: &str, b: &str) -> usize {
    a.split('/')
        .zip(b.split('/'))
        .take_while(|(a, b)| a == b)
        .count()
}

/// The candidate that lacks the fewest of its variables, and then the nearest.
fn likeliest_training(
    index: usize,
    programs: &Programs,
    is_candidate: &dyn Fn(usize) -> bool,
) -> Option<usize> {
    let (path, program) = programs[index];
    (0..programs.len())
        .filter(|other| *other != index && is_candidate(*other))
        .min_by_key(|other| {
            let mismatches = checks::pruned(program, programs[*other].1);
            let missing = mismatches
                .iter()
                .filter(|mismatch| mismatch.problem == "missing")
                .count();
            (
                missing,
                Reverse(nearness(path, programs[*other].0)),
                mismatches.len(),
            )
        })
}

/// The program of the same name, or else the one that leaves the fewest variables unmatched, and then the nearest.
fn likeliest_owner(set: &SavedSet, programs: &Programs) -> Option<usize> {
    let stem = unpacked(set.path).strip_suffix(".pdiparams");
    let unlikeness = |index: usize| {
        let (path, expected) = (programs[index].0, expected(programs[index].1));
        let is_namesake =
            stem.is_some() && unpacked(path).rsplit_once('.').map(|(stem, _)| stem) == stem;
        let tensors = set.named(&expected);
        let is_expected = |name: &str| {
            expected
                .binary_search_by(|variable| variable.name.as_str().cmp(name))
                .is_ok()
        };
        let shared = tensors
            .iter()
            .filter(|(name, _)| name.is_some_and(is_expected))
            .count();
        let unmatched = (tensors.len() + expected.len()).saturating_sub(2 * shared);
        let mismatches = checks::saved(set, &tensors, Some(&expected)).len();
        let unlikeness = (
            !is_namesake,
            unmatched,
            Reverse(nearness(path, set.path)),
            mismatches,
        );
        (set.is_combined || shared > 0).then_some((unlikeness, index))
    };
    (0..programs.len())
        .filter_map(unlikeness)
        .min()
        .map(|(_, index)| index)
}
