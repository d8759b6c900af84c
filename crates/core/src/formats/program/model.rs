//! A program as variables and operators, whichever form it came in.

use serde::{Deserialize, Serialize};

use super::types::{Dialect, Layout, Type};
use crate::source::for_report;

pub(crate) const MAX_BYTES: usize = 64 << 20;
pub(crate) const MAX_VALUES: usize = 4_000_000;
const LONGEST_NAME: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Form {
    Binary,
    Text,
    Json,
}

impl Form {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Binary => "binary",
            Self::Text => "text",
            Self::Json => "json",
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Program {
    pub(crate) form: Form,
    pub(crate) dialect: Dialect,
    pub(crate) version: Option<i64>,
    pub(crate) blocks: usize,
    /// Block by block.
    pub(crate) variables: Vec<Variable>,
    /// Names that operators use and no block in reach declares. Their indices follow those of the variables.
    pub(crate) undeclared: Vec<String>,
    pub(crate) operators: Vec<Operator>,
    /// The whole ProgramDesc, to convert from. Empty for JSON.
    pub(crate) binary: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Variable {
    pub name: String,
    pub block: usize,
    pub kind: Type,
    pub layout: Option<Layout>,
    pub lod_level: i64,
    /// Never the feed and fetch lists or a reader, which Paddle flags but does not save.
    pub is_persistable: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Operator {
    pub kind: String,
    pub block: usize,
    pub inputs: Vec<Slot>,
    pub outputs: Vec<Slot>,
    /// Each as `name = value`, fit to be shown.
    pub attributes: Vec<String>,
}

/// One parameter of an operator, and the indices of the variables given for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Slot {
    pub name: String,
    pub variables: Vec<usize>,
}

/// The indices of the operators that write and read one variable.
#[derive(Clone, Default)]
pub(crate) struct Links {
    pub producers: Vec<usize>,
    pub consumers: Vec<usize>,
}

pub(crate) fn arguments(slots: &[Slot]) -> impl Iterator<Item = usize> {
    slots.iter().flat_map(|slot| slot.variables.iter().copied())
}

pub(crate) fn attribute(name: &str, value: &str) -> String {
    for_report(format!("{name} = {value}").as_bytes(), 200)
}

pub(crate) fn checked_name(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() > LONGEST_NAME {
        return Err(format!("a name has over {LONGEST_NAME} bytes"));
    }
    String::from_utf8(bytes.into()).map_err(|_| "a name is not UTF-8".into())
}

impl Program {
    pub(crate) fn empty(form: Form, dialect: Dialect, version: Option<i64>) -> Self {
        let (variables, undeclared, operators, binary) = Default::default();
        Self {
            form,
            dialect,
            version,
            blocks: 0,
            variables,
            undeclared,
            operators,
            binary,
        }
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

    /// Each once and by name, which is their order in a combined file.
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

    /// JSON refers to a long name with a short number, so that a small file could make a huge export.
    pub(crate) fn names_fit_an_export(&self) -> bool {
        let uses = self
            .operators
            .iter()
            .flat_map(|operator| arguments(&operator.inputs));
        uses.map(|variable| self.name_of(variable).len() as u64)
            .sum::<u64>()
            <= MAX_BYTES as u64
    }

    pub(crate) fn is_consistent(&self) -> bool {
        let slots = self
            .operators
            .iter()
            .flat_map(|operator| operator.inputs.iter().chain(&operator.outputs));
        let mut used = slots.flat_map(|slot| &slot.variables);
        used.all(|variable| *variable < self.variables.len() + self.undeclared.len())
            && (1..=MAX_VALUES).contains(&self.blocks)
            && self
                .variables
                .iter()
                .all(|variable| variable.block < self.blocks)
            && self
                .operators
                .iter()
                .all(|operator| operator.block < self.blocks)
            && self.names_fit_an_export()
    }

    /// For each variable, declared or not.
    pub(crate) fn links(&self) -> Vec<Links> {
        let mut links = vec![Links::default(); self.variables.len() + self.undeclared.len()];
        for (index, operator) in self.operators.iter().enumerate() {
            let add =
                |list: &mut Vec<usize>| list.extend((list.last() != Some(&index)).then_some(index));
            arguments(&operator.inputs).for_each(|variable| add(&mut links[variable].consumers));
            arguments(&operator.outputs).for_each(|variable| add(&mut links[variable].producers));
        }
        links
    }
}
