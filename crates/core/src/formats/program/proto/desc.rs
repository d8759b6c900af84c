//! From the fields of a ProgramDesc to variables and operators.

use std::collections::HashMap;

use super::schema::{ATTRIBUTE, field};
use super::{Message, binary, print};
use crate::formats::program::model::{
    Form, Operator, Program, Slot, Variable, attribute, checked_name,
};
use crate::formats::program::types::{Dialect, Layout, Type};
use crate::source::lossy;

const DEEPEST_NESTING: usize = 64;
const FIRST_OF_PADDLE_3: i64 = 3_000_000;
const MAX_SHOWN_ELEMENTS: usize = 32;

pub(crate) fn program(
    message: &Message,
    form: Form,
    dialect: Option<Dialect>,
) -> Result<Program, String> {
    let version = message.message(4).and_then(|version| version.integer(1));
    let by_version = if version >= Some(FIRST_OF_PADDLE_3) {
        Dialect::Paddle3
    } else {
        Dialect::Paddle2
    };
    let mut program = Program::empty(form, dialect.unwrap_or(by_version), version);
    let blocks: Vec<&Message> = message.messages(1).collect();
    if blocks.is_empty() {
        return Err("it has no blocks".into());
    }
    for (block, fields) in blocks.iter().enumerate() {
        if fields.integer(1) != Some(block as i64) {
            return Err(format!("block {block} does not have the index {block}"));
        }
        for (position, fields) in fields.messages(3).enumerate() {
            let placed = |cause| format!("in variable {position} of block {block}, {cause}");
            program
                .variables
                .push(variable(fields, block).map_err(placed)?);
        }
    }
    program
        .variables
        .sort_by(|a, b| (a.block, &a.name).cmp(&(b.block, &b.name)));
    // Looked up once, since a block may have millions of fields.
    let outer: Vec<[Option<usize>; 2]> = blocks
        .iter()
        .map(|block| [2, 5].map(|number| block.integer(number)?.try_into().ok()))
        .collect();
    let mut scopes = Scopes {
        variables: &program.variables,
        reach: Vec::new(),
        undeclared: HashMap::new(),
    };
    for (block, fields) in blocks.iter().enumerate() {
        scopes.reach = reach(block, &outer)?;
        for (position, fields) in fields.messages(4).enumerate() {
            let placed = |cause| format!("in operator {position} of block {block}, {cause}");
            program
                .operators
                .push(scopes.operator(fields, block).map_err(placed)?);
        }
    }
    program.undeclared = vec![String::new(); scopes.undeclared.len()];
    scopes
        .undeclared
        .into_iter()
        .for_each(|(name, index)| program.undeclared[index] = name);
    Ok(Program {
        blocks: blocks.len(),
        binary: binary::encode(message),
        ..program
    })
}

pub(crate) fn layout(tensor: &Message) -> Result<Layout, String> {
    Layout::new(
        Type(tensor.integer(1).ok_or("the data type is missing")?),
        tensor.integers(2).collect(),
    )
}

fn name(message: &Message, number: u32) -> Result<String, String> {
    checked_name(message.texts(number).last().ok_or("a name is missing")?)
}

fn variable(fields: &Message, block: usize) -> Result<Variable, String> {
    let described = fields.message(2).ok_or("the type is missing")?;
    let kind = Type(described.integer(1).ok_or("the type is missing")?);
    let with_lod = described.message(if kind == Type::TENSOR_ARRAY { 4 } else { 3 });
    let plain = [2, 8, 9, 10, 11, 12]
        .into_iter()
        .find_map(|number| described.message(number));
    let with_lod =
        with_lod.filter(|_| plain.is_none() || [Type::TENSOR, Type::TENSOR_ARRAY].contains(&kind));
    Ok(Variable {
        name: name(fields, 1)?,
        block,
        kind,
        layout: with_lod
            .and_then(|outer| outer.message(1))
            .or(plain)
            .map(layout)
            .transpose()?,
        lod_level: with_lod.and_then(|outer| outer.integer(2)).unwrap_or(0),
        is_persistable: fields.integer(3) == Some(1)
            && ![Type::FEED, Type::FETCH, Type::READER].contains(&kind),
    })
}

/// The blocks whose variables a block sees, nearest first: itself, its parent, its forward block, and theirs.
fn reach(block: usize, outer: &[[Option<usize>; 2]]) -> Result<Vec<usize>, String> {
    let (mut reach, mut visited) = (vec![block], 0);
    while let Some(&inner) = reach.get(visited) {
        for other in outer[inner].into_iter().flatten() {
            if other >= outer.len() {
                return Err(format!(
                    "block {inner} refers to block {other}, which is not there"
                ));
            }
            reach.extend((!reach.contains(&other)).then_some(other));
        }
        if reach.len() > DEEPEST_NESTING {
            return Err(format!(
                "block {block} lies over {DEEPEST_NESTING} blocks deep"
            ));
        }
        visited += 1;
    }
    Ok(reach)
}

struct Scopes<'a> {
    /// By block and name.
    variables: &'a [Variable],
    reach: Vec<usize>,
    undeclared: HashMap<String, usize>,
}

impl Scopes<'_> {
    fn resolve(&mut self, name: String) -> usize {
        let find = |block| {
            self.variables
                .binary_search_by(|other| (other.block, &other.name).cmp(&(block, &name)))
                .ok()
        };
        let declared = self.reach.iter().copied().find_map(find);
        let next = self.undeclared.len();
        declared
            .unwrap_or_else(|| self.variables.len() + *self.undeclared.entry(name).or_insert(next))
    }

    fn slots(&mut self, operator: &Message, number: u32) -> Result<Vec<Slot>, String> {
        let mut slots = Vec::new();
        for slot in operator.messages(number) {
            let variables = slot
                .texts(2)
                .map(|name| Ok(self.resolve(checked_name(name)?)));
            slots.push(Slot {
                variables: variables.collect::<Result<_, String>>()?,
                name: name(slot, 1)?,
            });
        }
        slots.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(slots)
    }

    fn operator(&mut self, fields: &Message, block: usize) -> Result<Operator, String> {
        let (inputs, outputs) = (self.slots(fields, 1)?, self.slots(fields, 2)?);
        let attributes = fields.messages(4).map(shown_attribute).collect();
        Ok(Operator {
            kind: name(fields, 3)?,
            block,
            inputs,
            outputs,
            attributes,
        })
    }
}

fn shown_attribute(fields: &Message) -> String {
    let mut values = fields
        .0
        .iter()
        .filter(|(number, _)| *number > 2)
        .map(|(number, value)| {
            print::on_one_line(
                value,
                field(ATTRIBUTE, *number).map(|(_, kind)| kind),
                Dialect::Paddle2,
            )
        });
    let mut shown: Vec<String> = values.by_ref().take(MAX_SHOWN_ELEMENTS).collect();
    shown.extend(values.next().map(|_| "…".into()));
    let name = lossy(fields.texts(1).last().unwrap_or_default());
    attribute(
        &name,
        &if let [only] = &shown[..] {
            only.clone()
        } else {
            format!("[{}]", shown.join(", "))
        },
    )
}
