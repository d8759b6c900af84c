//! From the fields of a ProgramDesc to variables and operators.

use std::collections::HashMap;

use super::message::{Item, View};
use super::print::format_value;
use crate::formats::program::model::checked_name;
use crate::formats::program::{
    Attribute, Dialect, Form, Layout, Operator, Program, Slot, Type, Variable, prefixed,
};
use crate::source::{Problem, lossy};

/// The limit on the blocks whose variables one block sees.
const MAX_VISIBLE_BLOCKS: usize = 64;
/// A program's version counts millions for the major version of Paddle.
const FIRST_VERSION_OF_PADDLE_3: i64 = 3_000_000;
/// An attribute that is a longer list is cut off.
const MAX_ATTRIBUTE_ELEMENTS: usize = 32;

/// The fields of a variable's type that describe a tensor without LoD.
const PLAIN_TENSOR_FIELDS: [&str; 6] = [
    "selected_rows",
    "string",
    "strings",
    "vocab",
    "sparse_coo",
    "sparse_csr",
];

/// Without a `dialect`, the program's version decides. The binary form is left to the caller.
pub(super) fn program(
    fields: View,
    form: Form,
    dialect: Option<Dialect>,
) -> Result<Program, Problem> {
    let version = fields
        .message("version")
        .and_then(|version| version.integer("version"));
    let dialect_of_version = match version {
        Some(FIRST_VERSION_OF_PADDLE_3..) => Dialect::Paddle3,
        _ => Dialect::Paddle2,
    };
    let blocks: Vec<View> = fields.messages("blocks").collect();
    let variables = variables(&blocks)?;
    let mut resolver = Resolver {
        variables: &variables,
        visible_blocks: Vec::new(),
        undeclared: HashMap::new(),
    };
    let operators = resolver.operators(&blocks)?;
    let undeclared = resolver.into_undeclared();
    Ok(Program {
        form,
        dialect: dialect.unwrap_or(dialect_of_version),
        version,
        block_count: blocks.len(),
        variables,
        undeclared,
        operators,
        binary: None,
    })
}

pub(super) fn layout(tensor: View) -> Result<Layout, Problem> {
    let element = required(tensor.integer("data_type"), "the data type")?;
    Layout::new(Type(element), tensor.integers("dims").collect())
}

fn required<T>(value: Option<T>, what: &str) -> Result<T, Problem> {
    value.ok_or_else(|| Problem::damaged(format!("{what} is missing")))
}

fn name(message: View, field: &'static str) -> Result<String, Problem> {
    checked_name(required(message.text(field), "a name")?)
}

/// The variables of all blocks, by block and then by name.
fn variables(blocks: &[View]) -> Result<Vec<Variable>, Problem> {
    let mut variables = Vec::new();
    for (block, fields) in blocks.iter().enumerate() {
        if fields.integer("idx") != Some(block as i64) {
            let message = format!("block {block} does not have the index {block}");
            return Err(Problem::damaged(message));
        }
        for (position, fields) in fields.messages("vars").enumerate() {
            variables.push(variable(fields, block).map_err(|cause| {
                prefixed(format!("in variable {position} of block {block}, "), cause)
            })?);
        }
    }
    variables.sort_by(|a, b| (a.block, &a.name).cmp(&(b.block, &b.name)));
    Ok(variables)
}

fn variable(fields: View, block: usize) -> Result<Variable, Problem> {
    let typed = required(fields.message("type"), "the type")?;
    let kind = Type(required(typed.integer("type"), "the type")?);
    let plain = PLAIN_TENSOR_FIELDS
        .into_iter()
        .find_map(|field| typed.message(field));
    let with_lod = match kind {
        Type::LOD_TENSOR_ARRAY => typed.message("tensor_array"),
        _ if kind == Type::LOD_TENSOR || plain.is_none() => typed.message("lod_tensor"),
        _ => None,
    };
    let tensor = with_lod.and_then(|outer| outer.message("tensor")).or(plain);
    let lod_level = with_lod.and_then(|outer| outer.integer("lod_level"));
    let is_never_saved = matches!(kind, Type::FEED_MINIBATCH | Type::FETCH_LIST | Type::READER);
    Ok(Variable {
        name: name(fields, "name")?,
        block,
        kind,
        layout: tensor.map(layout).transpose()?,
        lod_level: lod_level.unwrap_or(0),
        is_persistable: fields.integer("persistable") == Some(1) && !is_never_saved,
    })
}

/// The blocks that a block refers to: its parent and its forward block, if it has them.
fn outer_blocks(block: View) -> Vec<usize> {
    ["parent_idx", "forward_block_idx"]
        .into_iter()
        .filter_map(|field| block.integer(field)?.try_into().ok())
        .collect()
}

/// The blocks whose variables a block sees, nearest first: itself, its outer blocks, and theirs.
fn visible_blocks(block: usize, outer_blocks: &[Vec<usize>]) -> Result<Vec<usize>, Problem> {
    let mut visible = vec![block];
    let mut visited = 0;
    while let Some(&inner) = visible.get(visited) {
        for &outer in &outer_blocks[inner] {
            if outer >= outer_blocks.len() {
                let message = format!("block {inner} refers to block {outer}, which is not there");
                return Err(Problem::damaged(message));
            }
            if !visible.contains(&outer) {
                visible.push(outer);
            }
        }
        if visible.len() > MAX_VISIBLE_BLOCKS {
            let message = format!("block {block} lies over {MAX_VISIBLE_BLOCKS} blocks deep");
            return Err(Problem::over_limit(message));
        }
        visited += 1;
    }
    Ok(visible)
}

/// Reads operators, and turns the names in them into indices of variables.
struct Resolver<'a> {
    /// They are sorted by block and then by name.
    variables: &'a [Variable],
    /// The blocks that the operator being read sees.
    visible_blocks: Vec<usize>,
    /// The position of each undeclared name, in the order of first use.
    undeclared: HashMap<String, usize>,
}

impl Resolver<'_> {
    fn operators(&mut self, blocks: &[View]) -> Result<Vec<Operator>, Problem> {
        // These are looked up once, since a block may have millions of fields.
        let outer_blocks: Vec<_> = blocks.iter().copied().map(outer_blocks).collect();
        let mut operators = Vec::new();
        for (block, fields) in blocks.iter().enumerate() {
            self.visible_blocks = visible_blocks(block, &outer_blocks)?;
            for (position, fields) in fields.messages("ops").enumerate() {
                operators.push(self.operator(fields, block).map_err(|cause| {
                    prefixed(format!("in operator {position} of block {block}, "), cause)
                })?);
            }
        }
        Ok(operators)
    }

    fn operator(&mut self, fields: View, block: usize) -> Result<Operator, Problem> {
        Ok(Operator {
            inputs: self.slots(fields, "inputs")?,
            outputs: self.slots(fields, "outputs")?,
            kind: name(fields, "type")?,
            block,
            attributes: fields.messages("attrs").map(attribute).collect(),
        })
    }

    fn slots(&mut self, operator: View, field: &'static str) -> Result<Vec<Slot>, Problem> {
        let mut slots = Vec::new();
        for slot in operator.messages(field) {
            let mut variables = Vec::new();
            for argument in slot.texts("arguments") {
                variables.push(self.resolve(checked_name(argument)?));
            }
            let name = name(slot, "parameter")?;
            slots.push(Slot { name, variables });
        }
        slots.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(slots)
    }

    fn resolve(&mut self, name: String) -> usize {
        for &block in &self.visible_blocks {
            let order = |other: &Variable| (other.block, &other.name).cmp(&(block, &name));
            if let Ok(index) = self.variables.binary_search_by(order) {
                return index;
            }
        }
        let next = self.undeclared.len();
        self.variables.len() + *self.undeclared.entry(name).or_insert(next)
    }

    fn into_undeclared(self) -> Vec<String> {
        let mut names = vec![String::new(); self.undeclared.len()];
        for (name, position) in self.undeclared {
            names[position] = name;
        }
        names
    }
}

fn attribute(fields: View) -> Attribute {
    let is_value =
        |item: &Item| !matches!(item.field.map(|field| field.name), Some("name" | "type"));
    let mut values = fields.items().filter(is_value);
    let mut shown: Vec<String> = values
        .by_ref()
        .take(MAX_ATTRIBUTE_ELEMENTS)
        .map(|item| format_value(item, Dialect::Paddle2))
        .collect();
    if values.next().is_some() {
        shown.push("…".into());
    }
    let name = lossy(fields.text("name").unwrap_or_default());
    match &shown[..] {
        [only] => Attribute::new(&name, only),
        _ => Attribute::new(&name, &format!("[{}]", shown.join(", "))),
    }
}
