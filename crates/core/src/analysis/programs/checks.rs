//! What does not fit: between a pruned program and its training program, and in saved variables.

use std::collections::HashMap;

use joblens_report::text::{counted, printable};

use super::saved::{Named, SavedSet};
use crate::formats::program::model::{Program, Variable};
use crate::formats::program::types::Layout;

pub(crate) struct Mismatch {
    /// Absent for a whole file, and for a tensor without a name.
    pub variable: Option<String>,
    /// One word, for programs to rely on.
    pub problem: &'static str,
    /// A sentence without its full stop.
    pub text: String,
}

impl Mismatch {
    fn of(variable: &str, problem: &'static str, predicate: &str) -> Self {
        Self {
            variable: Some(variable.into()),
            problem,
            text: format!("{} {predicate}", printable(variable)),
        }
    }
}

/// `sides` say where each of the two layouts was met.
fn difference(
    name: &str,
    found: &Layout,
    wanted: &Layout,
    is_shape_right: bool,
    sides: [&str; 2],
) -> Option<Mismatch> {
    let (problem, found, wanted) = match (found.element == wanted.element, is_shape_right) {
        (true, true) => return None,
        (true, false) => ("shape", found.shape_text(), wanted.shape_text()),
        (false, true) => (
            "type",
            found.element.element_name(),
            wanted.element.element_name(),
        ),
        (false, false) => ("shape_and_type", found.text(), wanted.text()),
    };
    Some(Mismatch::of(
        name,
        problem,
        &format!("is {found} {} but {wanted} {}", sides[0], sides[1]),
    ))
}

pub(crate) fn pruned(pruned: &Program, training: &Program) -> Vec<Mismatch> {
    // Backwards, so that a name in the outermost block wins.
    let trained: HashMap<&str, &Variable> = training
        .variables
        .iter()
        .rev()
        .map(|variable| (variable.name.as_str(), variable))
        .collect();
    let check = |variable: &Variable| {
        let name = &variable.name;
        let Some(trained) = trained.get(name.as_str()) else {
            return Some(Mismatch::of(
                name,
                "missing",
                "is not in the training program",
            ));
        };
        match (&variable.layout, &trained.layout) {
            (Some(found), Some(wanted)) => {
                let sides = ["in the pruned program", "in the training program"];
                difference(name, found, wanted, found.shape == wanted.shape, sides)
            }
            (None, None) => None,
            _ => Some(Mismatch::of(
                name,
                "type",
                "is a tensor in only one of the two programs",
            )),
        }
    };
    pruned
        .persistables()
        .into_iter()
        .filter_map(check)
        .collect()
}

/// Without a program, only what is wrong in itself.
pub(crate) fn saved(
    set: &SavedSet,
    tensors: &[Named],
    expected: Option<&[&Variable]>,
) -> Vec<Mismatch> {
    let mut mismatches = Vec::new();
    let by_name: HashMap<&str, &Layout> = tensors
        .iter()
        .filter_map(|(name, tensor)| Some(((*name)?, &tensor.layout)))
        .collect();
    match expected {
        Some(expected) if by_name.is_empty() => {
            let text = format!(
                "the file holds {} where the program has {}, so their names cannot be told",
                counted(tensors.len(), "tensor"),
                counted(expected.len(), "persistable variable")
            );
            mismatches.push(Mismatch {
                variable: None,
                problem: "count",
                text,
            });
        }
        _ => mismatches.extend(expected.unwrap_or_default().iter().filter_map(
            |Variable { name, layout, .. }| {
                let Some(found) = by_name.get(name.as_str()) else {
                    return Some(Mismatch::of(name, "missing", "is missing"));
                };
                let wanted = layout.as_ref()?;
                difference(
                    name,
                    found,
                    wanted,
                    wanted.allows_shape_of(found),
                    ["as saved", "in the program"],
                )
            },
        )),
    }
    for (name, tensor) in tensors {
        let mut add = |count: u64, problem, predicate: &dyn Fn(u64) -> String| {
            if count > 0 {
                let subject = name.map_or_else(
                    || format!("the tensor at byte {}", tensor.offset),
                    String::from,
                );
                let variable = name.map(String::from);
                mismatches.push(Mismatch {
                    variable,
                    ..Mismatch::of(&subject, problem, &predicate(count))
                });
            }
        };
        add(tensor.missing_bytes, "cut_short", &|count| {
            format!("is {} short", counted(count, "byte"))
        });
        add(tensor.nans, "nan", &|count| {
            format!("has {}", counted(count, "NaN value"))
        });
        add(tensor.infinities, "infinite", &|count| {
            format!("has {}", counted(count, "infinite value"))
        });
    }
    for (name, file) in &set.files {
        mismatches.extend(file.damage.as_ref().map(|damage| Mismatch {
            variable: (!set.is_combined).then(|| name.to_string()),
            ..Mismatch::of(name, "damaged", &format!("is damaged: {damage}"))
        }));
    }
    mismatches
}
