//! What does not fit: between a pruned program and its training program, and in saved variables.

use std::collections::HashMap;

use super::saved::{NamedTensor, SavedSet};
use crate::formats::program::{Layout, Program, Variable};

/// One thing that does not fit.
pub(crate) enum Mismatch {
    /// The training program lacks a persistable variable of the pruned one.
    NotInTraining { variable: String },
    /// A variable is a tensor in only one of those two programs.
    TensorInOnlyOne { variable: String },
    /// A tensor of the program is not among the saved ones.
    NotSaved { variable: String },
    /// A tensor has another shape or element type than it should.
    Layout(LayoutMismatch),
    /// A combined file has another number of tensors than the program, and their names are in
    /// doubt.
    TensorCount { saved: usize, expected: usize },
    /// A saved tensor is unsound in itself.
    Tensor {
        variable: Option<String>,
        offset: u64,
        fault: TensorFault,
        /// How many bytes or values have the fault.
        count: u64,
    },
    /// A file goes on with something that is no tensor.
    DamagedFile {
        name: String,
        is_combined: bool,
        /// The reader's message.
        damage: String,
    },
}

pub(crate) struct LayoutMismatch {
    pub variable: String,
    pub difference: Difference,
    pub found: Layout,
    pub wanted: Layout,
    pub reference: Reference,
}

#[derive(Clone, Copy)]
pub(crate) enum Difference {
    Shape,
    Type,
    ShapeAndType,
}

/// Where the wanted layout comes from.
#[derive(Clone, Copy)]
pub(crate) enum Reference {
    /// A pruned program is checked against its training program.
    TrainingProgram,
    /// A saved tensor is checked against the program that declares it.
    DeclaringProgram,
}

#[derive(Clone, Copy)]
pub(crate) enum TensorFault {
    MissingBytes,
    Nans,
    Infinities,
}

impl Mismatch {
    /// The variable that it is about. A combined file and a tensor without a name have none.
    pub(crate) fn variable(&self) -> Option<&str> {
        match self {
            Self::NotInTraining { variable }
            | Self::TensorInOnlyOne { variable }
            | Self::NotSaved { variable }
            | Self::Layout(LayoutMismatch { variable, .. }) => Some(variable),
            Self::TensorCount { .. } => None,
            Self::Tensor { variable, .. } => variable.as_deref(),
            Self::DamagedFile {
                name, is_combined, ..
            } => (!is_combined).then_some(name),
        }
    }
}

fn compare_layouts(
    variable: &str,
    found: &Layout,
    wanted: &Layout,
    reference: Reference,
) -> Option<Mismatch> {
    let has_right_shape = match reference {
        Reference::TrainingProgram => found.shape == wanted.shape,
        Reference::DeclaringProgram => wanted.allows_shape_of(found),
    };
    let has_right_type = found.element == wanted.element;
    let difference = match (has_right_shape, has_right_type) {
        (true, true) => return None,
        (false, true) => Difference::Shape,
        (true, false) => Difference::Type,
        (false, false) => Difference::ShapeAndType,
    };
    Some(Mismatch::Layout(LayoutMismatch {
        variable: variable.into(),
        difference,
        found: found.clone(),
        wanted: wanted.clone(),
        reference,
    }))
}

/// Checks the persistable variables of a pruned program.
pub(super) fn pruned(pruned: &Program, training: &Program) -> Vec<Mismatch> {
    // They are entered backwards, so that a name in the outermost block wins.
    let trained: HashMap<&str, &Variable> = training
        .variables
        .iter()
        .rev()
        .map(|variable| (variable.name.as_str(), variable))
        .collect();
    let check = |own: &Variable| {
        let variable = own.name.clone();
        let Some(trained) = trained.get(own.name.as_str()) else {
            return Some(Mismatch::NotInTraining { variable });
        };
        match (&own.layout, &trained.layout) {
            (Some(found), Some(wanted)) => {
                compare_layouts(&variable, found, wanted, Reference::TrainingProgram)
            }
            (None, None) => None,
            _ => Some(Mismatch::TensorInOnlyOne { variable }),
        }
    };
    let persistables = pruned.persistables();
    persistables.into_iter().filter_map(check).collect()
}

/// Checks saved variables in themselves, and against the `expected` ones if there is a program.
pub(super) fn saved(
    set: &SavedSet,
    tensors: &[NamedTensor],
    expected: Option<&[&Variable]>,
) -> Vec<Mismatch> {
    let mut mismatches = match expected {
        Some(expected) => against_program(tensors, expected),
        None => Vec::new(),
    };
    mismatches.extend(tensors.iter().flat_map(tensor_faults));
    for file in &set.files {
        if let Some(damage) = &file.tensors.damage {
            mismatches.push(Mismatch::DamagedFile {
                name: file.name.into(),
                is_combined: set.is_combined,
                damage: damage.clone(),
            });
        }
    }
    mismatches
}

fn against_program(tensors: &[NamedTensor], expected: &[&Variable]) -> Vec<Mismatch> {
    let layouts: HashMap<&str, &Layout> = tensors
        .iter()
        .filter_map(|named| Some((named.name.as_deref()?, &named.tensor().layout)))
        .collect();
    if layouts.is_empty() {
        return vec![Mismatch::TensorCount {
            saved: tensors.len(),
            expected: expected.len(),
        }];
    }
    let check = |declared: &&Variable| {
        let Some(found) = layouts.get(declared.name.as_str()) else {
            let variable = declared.name.clone();
            return Some(Mismatch::NotSaved { variable });
        };
        let wanted = declared.layout.as_ref()?;
        compare_layouts(&declared.name, found, wanted, Reference::DeclaringProgram)
    };
    expected.iter().filter_map(check).collect()
}

fn tensor_faults(named: &NamedTensor) -> impl Iterator<Item = Mismatch> {
    let tensor = named.tensor();
    let counts = [
        (TensorFault::MissingBytes, tensor.missing_bytes),
        (TensorFault::Nans, tensor.nans),
        (TensorFault::Infinities, tensor.infinities),
    ];
    counts
        .into_iter()
        .filter(|(_, count)| *count > 0)
        .map(|(fault, count)| Mismatch::Tensor {
            variable: named.name.clone(),
            offset: tensor.offset,
            fault,
            count,
        })
}
