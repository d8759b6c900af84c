//! The `programs` section of the JSON (docs/programs.md). Add fields freely; rename and remove none.

use crate::Analysis;
use serde_json::Value;

use super::legacy::{each, object};
use crate::analysis::programs::checks::Mismatch;
use crate::analysis::programs::counters::Counters;
use crate::analysis::programs::saved::Named;
use crate::analysis::programs::study::Study;
use crate::formats::program::model::{Program, Slot};
use crate::formats::program::tensors::FIRST_VALUES;

/// A report goes without the contents, which would dwarf the rest of it.
pub(crate) fn to_json(study: &Study, with_contents: bool) -> Value {
    let path_of = |index: Option<usize>| index.map(|index| study.programs[index].path);
    object! {
        "ok": study.mismatches().next().is_none(),
        "programs": each(&study.programs, |checked| {
            let program = checked.program;
            object! {
                "path": checked.path, "form": program.form.name(), "version": program.version,
                "block_count": program.blocks, "variable_count": program.variables.len(),
                "persistable_count": program.persistables().len(), "operator_count": program.operators.len(),
                "training_program": path_of(checked.training),
                "mismatches": each(&checked.mismatches, mismatch),
                "variables": with_contents.then(|| variables(program)),
                "operators": with_contents.then(|| operators(program)),
            }
        }),
        "saved": each(&study.saved, |set| object! {
            "path": set.path, "program": path_of(set.program),
            "mismatches": each(&set.mismatches, mismatch),
            "metrics": each(&set.counters, metrics),
            "tensor_count": set.tensors.len(),
            "tensors": with_contents.then(|| each(&set.tensors, tensor)),
        }),
    }
}

fn mismatch(mismatch: &Mismatch) -> Value {
    object! {"variable": mismatch.variable, "problem": mismatch.problem, "text": mismatch.text}
}

fn metrics(counters: &Counters) -> Value {
    let variables: Value = counters.variables.iter().copied().collect();
    let values = counters
        .metrics
        .iter()
        .map(|(key, _, value)| (*key, Value::from(*value)));
    values.chain([("variables", variables)]).collect()
}

fn variables(program: &Program) -> Value {
    each(
        program.variables.iter().zip(program.links()),
        |(variable, links)| {
            let layout = variable.layout.as_ref();
            object! {
                "name": variable.name, "block": variable.block, "kind": variable.kind.name(program.dialect),
                "dtype": layout.map(|layout| layout.element.element_name()), "shape": layout.map(|layout| &layout.shape),
                "lod_level": variable.lod_level, "persistable": variable.is_persistable,
                "producers": links.producers, "consumers": links.consumers,
            }
        },
    )
}

fn operators(program: &Program) -> Value {
    let slots = |slots: &[Slot]| {
        each(
            slots.chunks(1),
            |slot| object! {"parameter": slot[0].name, "arguments": program.names_in(slot)},
        )
    };
    each(&program.operators, |operator| {
        object! {
            "type": operator.kind, "block": operator.block, "inputs": slots(&operator.inputs),
            "outputs": slots(&operator.outputs), "attributes": operator.attributes,
        }
    })
}

fn tensor((name, tensor): &Named) -> Value {
    object! {
        "name": name, "offset": tensor.offset, "dtype": tensor.layout.element.element_name(),
        "shape": tensor.layout.shape, "lod": tensor.lod,
        "first_values": tensor.values[..tensor.values.len().min(FIRST_VALUES)].to_vec(),
        "min": tensor.range.map(|[least, _]| least), "max": tensor.range.map(|[_, greatest]| greatest),
        "sum": tensor.sum, "nan": tensor.nans, "inf": tensor.infinities, "missing_bytes": tensor.missing_bytes,
    }
}

// TEMPORARY: each value needs a type.
#[derive(serde::Serialize)]
pub(super) struct Fields<'a> {
    programs: Value,
    #[serde(skip)]
    borrows: std::marker::PhantomData<&'a ()>,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    Fields {
        programs: (analysis
            .programs()
            .study
            .as_ref()
            .map(|study| to_json(study, false)))
        .into(),
        borrows: std::marker::PhantomData,
    }
}
