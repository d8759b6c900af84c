//! Groups files of tensors into sets. A tensor has no name but that of its file, or its place in a combined one.

use std::collections::BTreeMap;

use joblens_report::text::file_name;

use crate::formats::program::model::{Program, Variable};
use crate::formats::program::tensors::{Tensor, Tensors};
use crate::formats::program::types::Type;

/// A combined file, or a folder with one file for each variable.
pub(crate) struct SavedSet<'a> {
    /// A folder's ends in a slash.
    pub path: &'a str,
    pub is_combined: bool,
    /// Each with the name of its variable, which a combined file lacks.
    pub files: Vec<(&'a str, &'a Tensors)>,
}

pub(crate) type Named<'a> = (Option<&'a str>, &'a Tensor);

pub(crate) fn unpacked(path: &str) -> &str {
    [".gz", ".zst", ".zstd"]
        .iter()
        .find_map(|ending| path.strip_suffix(ending))
        .unwrap_or(path)
}

/// The variables that Paddle saves as tensors, by name. A sparse table stays with the parameter server.
pub(crate) fn expected(program: &Program) -> Vec<&Variable> {
    let mut variables = program.persistables();
    variables.retain(|variable| variable.kind == Type::TENSOR);
    variables
}

pub(crate) fn sets<'a>(
    files: &[(&'a str, &'a Tensors)],
    programs: &[(&str, &Program)],
) -> Vec<SavedSet<'a>> {
    // A variable with a slash in its name is saved in a folder of its own.
    let variables = programs.iter().flat_map(|(_, program)| &program.variables);
    let nested: Vec<&str> = variables
        .filter(|variable| variable.is_persistable && variable.name.contains('/'))
        .map(|variable| variable.name.as_str())
        .collect();
    let mut sets = BTreeMap::new();
    for &(path, tensors) in files {
        let plain = unpacked(path);
        let is_its_name = |name: &&&str| {
            plain
                .strip_suffix(**name)
                .is_some_and(|at| at.is_empty() || at.ends_with('/'))
        };
        let length = nested
            .iter()
            .find(is_its_name)
            .map_or(file_name(plain).len(), |name| name.len());
        let (folder, name) = plain.split_at(plain.len() - length);
        let is_combined = tensors.list.len() > 1
            || name.ends_with(".pdiparams")
            || ["__params__", "params", "-"].contains(&name);
        let path = match folder {
            _ if is_combined => path,
            "" => "./",
            _ => folder,
        };
        sets.entry(path)
            .or_insert(SavedSet {
                path,
                is_combined,
                files: Vec::new(),
            })
            .files
            .push((name, tensors));
    }
    sets.into_values().collect()
}

impl<'a> SavedSet<'a> {
    pub(crate) fn tensors(&self) -> impl Iterator<Item = &'a Tensor> {
        self.files.iter().flat_map(|(_, tensors)| &tensors.list)
    }

    /// A combined file gets names only where it leaves no doubt about them.
    pub(crate) fn named(&self, expected: &[&'a Variable]) -> Vec<Named<'a>> {
        if !self.is_combined {
            return self
                .files
                .iter()
                .map(|(name, tensors)| (Some(*name), &tensors.list[0]))
                .collect();
        }
        let tensors: Vec<&Tensor> = self.tensors().collect();
        let is_cut = tensors.len() < expected.len() && !self.files[0].1.is_whole();
        let places = if tensors.len() == expected.len() || is_cut {
            (0..tensors.len()).collect()
        } else {
            only_alignment(&tensors, expected).unwrap_or_default()
        };
        let name = |index: usize| {
            places
                .get(index)
                .map(|place: &usize| expected[*place].name.as_str())
        };
        tensors
            .iter()
            .enumerate()
            .map(|(index, tensor)| (name(index), *tensor))
            .collect()
    }
}

/// The variable that each tensor is, if there is just one way to leave variables out so that all layouts agree.
fn only_alignment(tensors: &[&Tensor], expected: &[&Variable]) -> Option<Vec<usize>> {
    let fits =
        |tensor: &Tensor, place: usize| expected[place].layout.as_ref() == Some(&tensor.layout);
    let (mut forwards, mut backwards) = (0..expected.len(), 0..expected.len());
    let earliest: Vec<usize> = tensors
        .iter()
        .map(|tensor| forwards.find(|place| fits(tensor, *place)))
        .collect::<Option<_>>()?;
    let latest = tensors
        .iter()
        .rev()
        .filter_map(|tensor| backwards.rfind(|place| fits(tensor, *place)));
    latest
        .eq(earliest.iter().rev().copied())
        .then_some(earliest)
}
