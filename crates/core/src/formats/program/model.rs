//! A program as variables and operators, whichever form it came in.

use joblens_report::number;
use serde::{Deserialize, Serialize};

use super::{Dialect, Layout, Type};
use crate::source::{Problem, for_report};

/// A program is held in memory while it is read, so its size is limited.
pub(super) const MAX_BYTES: usize = 64 << 20;
/// Its values are limited too, since two bytes of input can take forty of memory.
pub(super) const MAX_VALUES: usize = 4_000_000;
/// The limit on the name of a variable, a parameter or an operator.
const MAX_NAME_BYTES: usize = 1024;
/// A longer attribute is shortened.
const MAX_ATTRIBUTE_CHARACTERS: usize = 200;

/// How a program was written. The JSON and the report have these names.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename_all = "lowercase"))]
pub(crate) enum Form {
    Binary,
    Text,
    Json,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Program {
    pub form: Form,
    pub dialect: Dialect,
    pub version: Option<i64>,
    pub block_count: usize,
    pub variables: Vec<Variable>,
    /// The names that operators use and that no block in their scope declares. Their indices
    /// follow those of the variables.
    pub undeclared: Vec<String>,
    pub operators: Vec<Operator>,
    /// The whole ProgramDesc, from which its two forms are exported. A JSON program has none.
    pub binary: Option<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Variable {
    pub name: String,
    pub block: usize,
    pub kind: Type,
    /// Only a variable that holds tensors has one.
    pub layout: Option<Layout>,
    pub lod_level: i64,
    /// This is false for the feed and fetch lists and for readers, which Paddle flags as
    /// persistable but does not save.
    pub is_persistable: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Operator {
    pub kind: String,
    pub block: usize,
    pub inputs: Vec<Slot>,
    pub outputs: Vec<Slot>,
    pub attributes: Vec<Attribute>,
}

/// One parameter of an operator, and the indices of the variables given for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Slot {
    pub name: String,
    pub variables: Vec<usize>,
}

/// An operator's attribute as `name = value`, shortened and without credentials.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attribute(pub(super) String);

impl Attribute {
    pub(crate) fn new(name: &str, value: &str) -> Self {
        let text = format!("{name} = {value}");
        Self(for_report(text.as_bytes(), MAX_ATTRIBUTE_CHARACTERS))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

/// The indices of the operators that write and read one variable.
#[derive(Clone, Default)]
pub(crate) struct Links {
    pub producers: Vec<usize>,
    pub consumers: Vec<usize>,
}

/// The indices of the variables in all of the slots.
pub(crate) fn arguments(slots: &[Slot]) -> impl Iterator<Item = usize> {
    slots.iter().flat_map(|slot| slot.variables.iter().copied())
}

pub(super) fn checked_name(bytes: &[u8]) -> Result<String, Problem> {
    if bytes.len() > MAX_NAME_BYTES {
        let message = format!("a name has over {MAX_NAME_BYTES} bytes");
        return Err(Problem::over_limit(message));
    }
    String::from_utf8(bytes.into()).map_err(|_| Problem::damaged("a name is not UTF-8"))
}

pub(super) fn check_value_count(count: usize) -> Result<(), Problem> {
    if count > MAX_VALUES {
        let limit = number::count(MAX_VALUES as u64);
        let message = format!("a program may have {limit} values at most");
        return Err(Problem::over_limit(message));
    }
    Ok(())
}

impl Program {
    /// How many variables there are, declared or not.
    pub(crate) fn name_count(&self) -> usize {
        self.variables.len() + self.undeclared.len()
    }

    pub(crate) fn name_of(&self, variable: usize) -> &str {
        match self.variables.get(variable) {
            Some(declared) => &declared.name,
            None => &self.undeclared[variable - self.variables.len()],
        }
    }

    pub(crate) fn names_in(&self, slots: &[Slot]) -> Vec<&str> {
        arguments(slots)
            .map(|variable| self.name_of(variable))
            .collect()
    }

    /// The persistable variables, each once and by name, which is their order in a combined file.
    pub(crate) fn persistables(&self) -> Vec<&Variable> {
        let mut found: Vec<&Variable> = self
            .variables
            .iter()
            .filter(|variable| variable.is_persistable)
            .collect();
        found.sort_by(|a, b| a.name.cmp(&b.name));
        found.dedup_by(|a, b| a.name == b.name);
        found
    }

    pub(crate) fn has_gradients(&self) -> bool {
        self.operators
            .iter()
            .any(|operator| operator.kind.ends_with("_grad"))
    }

    /// Whether the exports stay within bounds. JSON refers to a long name with a short number, so
    /// a small file could make a huge export.
    pub(super) fn names_fit_an_export(&self) -> bool {
        let bytes: u64 = self
            .operators
            .iter()
            .flat_map(|operator| arguments(&operator.inputs))
            .map(|variable| self.name_of(variable).len() as u64)
            .sum();
        bytes <= MAX_BYTES as u64
    }

    /// The links of each variable, declared or not.
    pub(crate) fn links(&self) -> Vec<Links> {
        fn push_once(operators: &mut Vec<usize>, operator: usize) {
            if operators.last() != Some(&operator) {
                operators.push(operator);
            }
        }
        let mut links = vec![Links::default(); self.name_count()];
        for (index, operator) in self.operators.iter().enumerate() {
            for variable in arguments(&operator.inputs) {
                push_once(&mut links[variable].consumers, index);
            }
            for variable in arguments(&operator.outputs) {
                push_once(&mut links[variable].producers, index);
            }
        }
        links
    }
}
