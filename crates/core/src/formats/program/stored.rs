//! Programs and saved variables as scan files hold them. No field or variant may be renamed.

use serde::{Deserialize, Serialize};

use super::model::MAX_VALUES;
use super::{
    Attribute, Dialect, Form, Layout, Operator, Program, Slot, Tensor, Tensors, Type, ValueRange,
    Variable, arguments,
};
use crate::formats::log::stored::convert_all;
use crate::source::are_counts;

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredProgram {
    form: StoredForm,
    dialect: StoredDialect,
    version: Option<i64>,
    blocks: usize,
    variables: Vec<StoredVariable>,
    undeclared: Vec<String>,
    operators: Vec<StoredOperator>,
    /// It is empty for a JSON program.
    binary: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
enum StoredForm {
    Binary,
    Text,
    Json,
}

#[derive(Serialize, Deserialize)]
enum StoredDialect {
    Paddle2,
    Paddle3,
}

#[derive(Serialize, Deserialize)]
struct StoredVariable {
    name: String,
    block: usize,
    kind: i64,
    layout: Option<StoredLayout>,
    lod_level: i64,
    is_persistable: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredLayout {
    element: i64,
    shape: Vec<i64>,
}

#[derive(Serialize, Deserialize)]
struct StoredOperator {
    kind: String,
    block: usize,
    inputs: Vec<StoredSlot>,
    outputs: Vec<StoredSlot>,
    attributes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredSlot {
    name: String,
    variables: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredTensors {
    list: Vec<StoredTensor>,
    damage: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredTensor {
    offset: u64,
    layout: StoredLayout,
    lod: Vec<Vec<u64>>,
    values: Vec<f64>,
    range: Option<[f64; 2]>,
    sum: f64,
    nans: u64,
    infinities: u64,
    missing_bytes: u64,
}

impl From<Program> for StoredProgram {
    fn from(program: Program) -> Self {
        Self {
            form: match program.form {
                Form::Binary => StoredForm::Binary,
                Form::Text => StoredForm::Text,
                Form::Json => StoredForm::Json,
            },
            dialect: match program.dialect {
                Dialect::Paddle2 => StoredDialect::Paddle2,
                Dialect::Paddle3 => StoredDialect::Paddle3,
            },
            version: program.version,
            blocks: program.block_count,
            variables: convert_all(program.variables),
            undeclared: program.undeclared,
            operators: convert_all(program.operators),
            binary: program.binary.unwrap_or_default(),
        }
    }
}

impl StoredProgram {
    pub(super) fn restore(self) -> Option<Program> {
        let form = match self.form {
            StoredForm::Binary => Form::Binary,
            StoredForm::Text => Form::Text,
            StoredForm::Json => Form::Json,
        };
        let program = Program {
            form,
            dialect: match self.dialect {
                StoredDialect::Paddle2 => Dialect::Paddle2,
                StoredDialect::Paddle3 => Dialect::Paddle3,
            },
            version: self.version,
            block_count: self.blocks,
            variables: convert_all(self.variables),
            undeclared: self.undeclared,
            operators: convert_all(self.operators),
            binary: (form != Form::Json).then_some(self.binary),
        };
        (has_valid_indices(&program) && program.names_fit_an_export()).then_some(program)
    }
}

/// Whether every block and variable that the program refers to is there.
fn has_valid_indices(program: &Program) -> bool {
    let is_valid_variable = |variable: &Variable| variable.block < program.block_count;
    let is_valid_operator = |operator: &Operator| {
        let mut used = arguments(&operator.inputs).chain(arguments(&operator.outputs));
        operator.block < program.block_count && used.all(|index| index < program.name_count())
    };
    (1..=MAX_VALUES).contains(&program.block_count)
        && program.variables.iter().all(is_valid_variable)
        && program.operators.iter().all(is_valid_operator)
}

impl From<Tensors> for StoredTensors {
    fn from(tensors: Tensors) -> Self {
        Self {
            list: convert_all(tensors.list),
            damage: tensors.damage,
        }
    }
}

impl StoredTensors {
    pub(super) fn restore(self) -> Option<Tensors> {
        let has_counts = |tensor: &StoredTensor| are_counts([tensor.nans, tensor.infinities]);
        if self.list.is_empty() || !self.list.iter().all(has_counts) {
            return None;
        }
        Some(Tensors {
            list: convert_all(self.list),
            damage: self.damage,
        })
    }
}

impl From<Variable> for StoredVariable {
    fn from(variable: Variable) -> Self {
        Self {
            name: variable.name,
            block: variable.block,
            kind: variable.kind.0,
            layout: variable.layout.map(Into::into),
            lod_level: variable.lod_level,
            is_persistable: variable.is_persistable,
        }
    }
}

impl From<StoredVariable> for Variable {
    fn from(stored: StoredVariable) -> Self {
        Self {
            name: stored.name,
            block: stored.block,
            kind: Type(stored.kind),
            layout: stored.layout.map(Into::into),
            lod_level: stored.lod_level,
            is_persistable: stored.is_persistable,
        }
    }
}

impl From<Layout> for StoredLayout {
    fn from(layout: Layout) -> Self {
        Self {
            element: layout.element.0,
            shape: layout.shape,
        }
    }
}

impl From<StoredLayout> for Layout {
    fn from(stored: StoredLayout) -> Self {
        Self {
            element: Type(stored.element),
            shape: stored.shape,
        }
    }
}

impl From<Operator> for StoredOperator {
    fn from(operator: Operator) -> Self {
        Self {
            kind: operator.kind,
            block: operator.block,
            inputs: convert_all(operator.inputs),
            outputs: convert_all(operator.outputs),
            attributes: operator.attributes.into_iter().map(|text| text.0).collect(),
        }
    }
}

impl From<StoredOperator> for Operator {
    fn from(stored: StoredOperator) -> Self {
        Self {
            kind: stored.kind,
            block: stored.block,
            inputs: convert_all(stored.inputs),
            outputs: convert_all(stored.outputs),
            attributes: stored.attributes.into_iter().map(Attribute).collect(),
        }
    }
}

impl From<Slot> for StoredSlot {
    fn from(slot: Slot) -> Self {
        Self {
            name: slot.name,
            variables: slot.variables,
        }
    }
}

impl From<StoredSlot> for Slot {
    fn from(stored: StoredSlot) -> Self {
        Self {
            name: stored.name,
            variables: stored.variables,
        }
    }
}

impl From<Tensor> for StoredTensor {
    fn from(tensor: Tensor) -> Self {
        Self {
            offset: tensor.offset,
            layout: tensor.layout.into(),
            lod: tensor.lod,
            values: tensor.values,
            range: tensor.range.map(|range| [range.min, range.max]),
            sum: tensor.sum,
            nans: tensor.nans,
            infinities: tensor.infinities,
            missing_bytes: tensor.missing_bytes,
        }
    }
}

impl From<StoredTensor> for Tensor {
    fn from(stored: StoredTensor) -> Self {
        Self {
            offset: stored.offset,
            layout: stored.layout.into(),
            lod: stored.lod,
            values: stored.values,
            range: stored.range.map(|[min, max]| ValueRange { min, max }),
            sum: stored.sum,
            nans: stored.nans,
            infinities: stored.infinities,
            missing_bytes: stored.missing_bytes,
        }
    }
}
