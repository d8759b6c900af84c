//! The `programs` section of the JSON.

use serde::Serialize;

use crate::Analysis;
use crate::analysis::programs::{
    self as checked, CheckedProgram, CheckedSet, Counters, Difference, NamedTensor, Programs,
    TensorFault,
};
use crate::formats::program::{self as parsed, FIRST_VALUES};
use crate::output::report::programs::format_mismatch;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Fields<'a> {
    /// Paddle's programs and saved variables. Null without such files.
    programs: Option<Section<'a>>,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    let programs = analysis.programs();
    Fields {
        programs: (!programs.is_empty()).then(|| Section::new(programs, Detail::Summary)),
    }
}

/// Whether variables, operators and tensors are listed. They would dwarf the rest of a report.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    Summary,
    Contents,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Programs"))]
pub(crate) struct Section<'a> {
    /// There is no mismatch.
    ok: bool,
    programs: Vec<Program<'a>>,
    /// The sets of saved variables.
    saved: Vec<Saved<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Program<'a> {
    path: &'a str,
    /// How the file is written.
    #[cfg_attr(test, schemars(with = "parsed::Form"))]
    form: &'static str,
    version: Option<i64>,
    block_count: usize,
    variable_count: usize,
    persistable_count: usize,
    operator_count: usize,
    /// The path of the program that it was pruned from.
    training_program: Option<&'a str>,
    /// How its persistable variables differ from the training program's.
    mismatches: Vec<Mismatch<'a>>,
    /// Only `joblens program --json` lists them.
    variables: Option<Vec<Variable<'a>>>,
    /// Only `joblens program --json` lists them.
    operators: Option<Vec<Operator<'a>>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Variable<'a> {
    name: &'a str,
    block: usize,
    kind: String,
    dtype: Option<String>,
    shape: Option<&'a [i64]>,
    lod_level: i64,
    persistable: bool,
    /// The indices of the operators that write it.
    producers: Vec<usize>,
    /// The indices of the operators that read it.
    consumers: Vec<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Operator<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    block: usize,
    inputs: Vec<Slot<'a>>,
    outputs: Vec<Slot<'a>>,
    /// Each as shortened text.
    attributes: Vec<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Slot<'a> {
    parameter: &'a str,
    arguments: Vec<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(
    test,
    derive(schemars::JsonSchema),
    schemars(rename = "SavedVariables")
)]
struct Saved<'a> {
    path: &'a str,
    /// The path of the program that they were checked against.
    program: Option<&'a str>,
    mismatches: Vec<Mismatch<'a>>,
    /// What the saved counters of each `auc` operator give.
    metrics: Vec<Metrics<'a>>,
    tensor_count: usize,
    /// Only `joblens program --json` lists them.
    tensors: Option<Vec<Tensor<'a>>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Tensor<'a> {
    name: Option<&'a str>,
    /// Where it begins in its file, in bytes.
    offset: u64,
    dtype: String,
    shape: &'a [i64],
    /// The first 16 offsets of each level.
    lod: &'a [Vec<u64>],
    /// At most 16.
    first_values: &'a [f64],
    /// Of the finite values.
    min: Option<f64>,
    /// Of the finite values.
    max: Option<f64>,
    /// Of the finite values.
    sum: f64,
    /// How many values are NaN.
    nan: u64,
    /// How many values are infinite.
    inf: u64,
    /// What the file lacks of it.
    missing_bytes: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Mismatch<'a> {
    variable: Option<&'a str>,
    problem: MismatchKind,
    text: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum MismatchKind {
    Missing,
    Shape,
    Type,
    ShapeAndType,
    Count,
    CutShort,
    Nan,
    Infinite,
    Damaged,
}

#[derive(Serialize)]
#[cfg_attr(
    test,
    derive(schemars::JsonSchema),
    schemars(rename = "CounterMetrics")
)]
struct Metrics<'a> {
    auc: Option<f64>,
    bucket_error: Option<f64>,
    mae: Option<f64>,
    rmse: Option<f64>,
    actual_ctr: Option<f64>,
    predicted_ctr: Option<f64>,
    copc: Option<f64>,
    mean_q: Option<f64>,
    /// The number of rows.
    ins_num: Option<f64>,
    variables: CounterVariables<'a>,
}

/// The name of each counter's variable, under fleet_util's word for that counter.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct CounterVariables<'a> {
    stat_pos: &'a str,
    stat_neg: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    sqrerr: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    abserr: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prob: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    q: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pos_num: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ins_num: Option<&'a str>,
}

impl<'a> Section<'a> {
    pub(crate) fn new(all: &'a Programs, detail: Detail) -> Self {
        let programs = all.programs.iter().map(|one| program(all, one, detail));
        Self {
            ok: all.all_fit(),
            programs: programs.collect(),
            saved: all.sets.iter().map(|set| saved(all, set, detail)).collect(),
        }
    }
}

fn program<'a>(all: &'a Programs, checked: &'a CheckedProgram, detail: Detail) -> Program<'a> {
    let program = &*checked.program;
    let has_contents = detail == Detail::Contents;
    Program {
        path: &checked.path,
        form: program.form.into(),
        version: program.version,
        block_count: program.block_count,
        variable_count: program.variables.len(),
        persistable_count: checked.persistable_count,
        operator_count: program.operators.len(),
        training_program: checked.training.map(|id| &*all.get(id).path),
        mismatches: checked.mismatches.iter().map(mismatch).collect(),
        variables: has_contents.then(|| variables(program)),
        operators: has_contents.then(|| operators(program)),
    }
}

fn variables(program: &parsed::Program) -> Vec<Variable<'_>> {
    let linked = program.variables.iter().zip(program.links());
    linked
        .map(|(variable, links)| {
            let layout = variable.layout.as_ref();
            Variable {
                name: &variable.name,
                block: variable.block,
                kind: variable.kind.name(program.dialect),
                dtype: layout.map(|layout| layout.element.element_name()),
                shape: layout.map(|layout| layout.shape.as_slice()),
                lod_level: variable.lod_level,
                persistable: variable.is_persistable,
                producers: links.producers,
                consumers: links.consumers,
            }
        })
        .collect()
}

fn operators(program: &parsed::Program) -> Vec<Operator<'_>> {
    let operators = program.operators.iter().map(|operator| Operator {
        kind: &operator.kind,
        block: operator.block,
        inputs: slots(program, &operator.inputs),
        outputs: slots(program, &operator.outputs),
        attributes: operator.attributes.iter().map(|one| one.as_str()).collect(),
    });
    operators.collect()
}

fn slots<'a>(program: &'a parsed::Program, slots: &'a [parsed::Slot]) -> Vec<Slot<'a>> {
    let slots = slots.iter().map(|slot| Slot {
        parameter: &slot.name,
        arguments: program.names_in(std::slice::from_ref(slot)),
    });
    slots.collect()
}

fn saved<'a>(all: &'a Programs, set: &'a CheckedSet, detail: Detail) -> Saved<'a> {
    Saved {
        path: &set.path,
        program: set.program.map(|id| &*all.get(id).path),
        mismatches: set.mismatches.iter().map(mismatch).collect(),
        metrics: set.counters.iter().map(metrics).collect(),
        tensor_count: set.tensors.len(),
        tensors: (detail == Detail::Contents).then(|| set.tensors.iter().map(tensor).collect()),
    }
}

fn tensor(named: &NamedTensor) -> Tensor<'_> {
    let tensor = named.tensor();
    Tensor {
        name: named.name.as_deref(),
        offset: tensor.offset,
        dtype: tensor.layout.element.element_name(),
        shape: &tensor.layout.shape,
        lod: &tensor.lod,
        first_values: &tensor.values[..tensor.values.len().min(FIRST_VALUES)],
        min: tensor.range.map(|range| range.min),
        max: tensor.range.map(|range| range.max),
        sum: tensor.sum,
        nan: tensor.nans,
        inf: tensor.infinities,
        missing_bytes: tensor.missing_bytes,
    }
}

fn mismatch(mismatch: &checked::Mismatch) -> Mismatch<'_> {
    Mismatch {
        variable: mismatch.variable(),
        problem: mismatch_kind(mismatch),
        text: format_mismatch(mismatch),
    }
}

fn mismatch_kind(mismatch: &checked::Mismatch) -> MismatchKind {
    use checked::Mismatch as Found;
    match mismatch {
        Found::NotInTraining { .. } | Found::NotSaved { .. } => MismatchKind::Missing,
        Found::TensorInOnlyOne { .. } => MismatchKind::Type,
        Found::Layout(layouts) => match layouts.difference {
            Difference::Shape => MismatchKind::Shape,
            Difference::Type => MismatchKind::Type,
            Difference::ShapeAndType => MismatchKind::ShapeAndType,
        },
        Found::TensorCount { .. } => MismatchKind::Count,
        Found::Tensor { fault, .. } => match fault {
            TensorFault::MissingBytes => MismatchKind::CutShort,
            TensorFault::Nans => MismatchKind::Nan,
            TensorFault::Infinities => MismatchKind::Infinite,
        },
        Found::DamagedFile { .. } => MismatchKind::Damaged,
    }
}

fn metrics(Counters { variables, metrics }: &Counters) -> Metrics<'_> {
    Metrics {
        auc: metrics.auc,
        bucket_error: metrics.bucket_error,
        mae: metrics.mae,
        rmse: metrics.rmse,
        actual_ctr: metrics.actual_ctr,
        predicted_ctr: metrics.predicted_ctr,
        copc: metrics.copc,
        mean_q: metrics.mean_q,
        ins_num: metrics.rows,
        variables: CounterVariables {
            stat_pos: &variables.positive_buckets,
            stat_neg: &variables.negative_buckets,
            sqrerr: variables.squared_error.as_deref(),
            abserr: variables.absolute_error.as_deref(),
            prob: variables.predicted_clicks.as_deref(),
            q: variables.q.as_deref(),
            pos_num: variables.clicks.as_deref(),
            ins_num: variables.rows.as_deref(),
        },
    }
}
