//! Paddle 3's JSON program. Its values are numbered, and only parameters, inputs and outputs have
//! names.
//!
//! Its keys are abbreviated. `#` is a name, `%` a value's number, `TT` a value's type and `D` the
//! data of a type or an attribute. An operator has `I` inputs, `O` outputs, `A` attributes and `OA`
//! attributes of its outputs. An attribute has the name `N` and the content `AT`.

use std::collections::HashMap;

use joblens_report::{Text, text};
use serde_json::Value;

use super::model::{check_value_count, checked_name};
use super::{Attribute, Dialect, Form, Layout, Operator, Program, Slot, Type, Variable, prefixed};
use crate::source::{Problem, quoted};

/// The namespaces of operators, by the number that stands for each in an operator's name.
const NAMESPACES: [&str; 3] = ["builtin", "pd_op", "cf"];
const PARAMETER: &str = "builtin.parameter";
/// Where a parameter has its name, if its attributes are a bare list.
const PARAMETER_NAME_POSITION: usize = 3;
/// The number of an operand or a result that is left out.
const LEFT_OUT: i64 = 0;

// The positions in the data of a tensor's type.
const ELEMENT: usize = 0;
const SHAPE: usize = 1;
const LOD: usize = 3;

pub(super) fn read(text: &[u8]) -> Result<Program, Problem> {
    check_value_count(text.iter().filter(|byte| b",:[".contains(byte)).count())?;
    let root: Value = serde_json::from_slice(text)
        .map_err(|error| Problem::damaged(format!("its JSON is invalid: {error}")))?;
    let mut reader = Reader::default();
    reader.read_regions(&root["program"])?;
    Ok(Program {
        form: Form::Json,
        dialect: Dialect::Paddle3,
        version: root["base_code"]["version"].as_i64(),
        block_count: reader.block_count,
        variables: reader.variables,
        undeclared: Vec::new(),
        operators: reader.operators,
        binary: None,
    })
}

#[derive(Default)]
struct Reader {
    block_count: usize,
    variables: Vec<Variable>,
    operators: Vec<Operator>,
    /// The index among the variables of each value, by its number.
    indices: HashMap<i64, usize>,
}

impl Reader {
    /// The JSON parser's limit on nesting bounds the recursion through `read_block`.
    fn read_regions(&mut self, owner: &Value) -> Result<(), Problem> {
        for region in list(&owner["regions"]) {
            for block in list(&region["blocks"]) {
                self.read_block(block)?;
            }
        }
        Ok(())
    }

    fn read_block(&mut self, fields: &Value) -> Result<(), Problem> {
        let block = self.block_count;
        self.block_count += 1;
        for argument in list(&fields["args"]).iter().chain(list(&fields["kwargs"])) {
            self.define(&argument["#"], &argument["TT"], block)
                .map_err(|cause| prefixed(format!("in the arguments of block {block}, "), cause))?;
        }
        let Some(operators) = fields["ops"].as_array() else {
            let message = format!("block {block} has no list of operators");
            return Err(Problem::damaged(message));
        };
        for (position, operator) in operators.iter().enumerate() {
            self.read_operator(operator, block).map_err(|cause| {
                prefixed(format!("in operator {position} of block {block}, "), cause)
            })?;
            self.read_regions(operator)?;
        }
        Ok(())
    }

    /// Adds a variable for a value, and gives its index.
    fn define(&mut self, number: &Value, typed: &Value, block: usize) -> Result<usize, Problem> {
        let Some(number) = number.as_i64() else {
            return Err(Problem::damaged("a value has no number"));
        };
        let mut variable = Variable {
            name: format!("%{number}"),
            block,
            kind: variable_kind(typed),
            layout: None,
            lod_level: 0,
            is_persistable: false,
        };
        if matches!(variable.kind, Type::LOD_TENSOR | Type::SELECTED_ROWS) {
            variable.layout = Some(layout(&typed["D"])?);
            variable.lod_level = list(&typed["D"][LOD]).len() as i64;
        }
        let index = self.variables.len();
        self.variables.push(variable);
        self.indices.insert(number, index);
        Ok(index)
    }

    fn look_up(&self, number: &Value) -> Result<usize, Problem> {
        let index = number.as_i64().and_then(|number| self.indices.get(&number));
        index.copied().ok_or_else(|| {
            Problem::damaged(text!["the value ", quoted_json(number), " is not defined"])
        })
    }

    fn read_operator(&mut self, fields: &Value, block: usize) -> Result<(), Problem> {
        let Some(short_name) = fields["#"].as_str() else {
            return Err(Problem::damaged("the name is missing"));
        };
        let kind = checked_name(full_operator_name(short_name).as_bytes())?;
        let inputs = present_values(&fields["I"])
            .map(|operand| self.look_up(&operand["%"]))
            .collect::<Result<Vec<_>, _>>()?;
        let outputs = present_values(&fields["O"])
            .map(|result| self.define(&result["%"], &result["TT"], block))
            .collect::<Result<Vec<_>, _>>()?;
        if let Some(naming) = Naming::from_operator(&kind, fields, &inputs, &outputs) {
            let variable = &mut self.variables[naming.variable];
            variable.name = checked_name(naming.name.as_bytes())?;
            variable.is_persistable = naming.is_persistable;
        } else if kind == PARAMETER {
            return Err(Problem::damaged("a parameter has no name or no value"));
        }
        self.operators.push(Operator {
            kind,
            block,
            inputs: one_slot(inputs),
            outputs: one_slot(outputs),
            attributes: list(&fields["A"]).iter().filter_map(attribute).collect(),
        });
        Ok(())
    }
}

/// The name that an operator gives to one of its values.
struct Naming<'a> {
    name: &'a str,
    variable: usize,
    is_persistable: bool,
}

impl<'a> Naming<'a> {
    fn from_operator(
        kind: &str,
        fields: &'a Value,
        inputs: &[usize],
        outputs: &[usize],
    ) -> Option<Self> {
        let attributes = &fields["A"];
        let naming = |name: &'a Value, values: &[usize], is_persistable| {
            Some(Self {
                name: name.as_str()?,
                variable: *values.first()?,
                is_persistable,
            })
        };
        match kind {
            PARAMETER => {
                let by_position = attributes.get(PARAMETER_NAME_POSITION);
                let name = find_attribute(attributes, "parameter_name").or(by_position)?;
                naming(name, outputs, true)
            }
            "builtin.set_parameter" => {
                naming(find_attribute(attributes, "parameter_name")?, inputs, true)
            }
            "pd_op.data" | "pd_op.feed" => {
                let flags = find_attribute(&fields["OA"], "persistable");
                let is_flagged = flags.is_some_and(|flags| flags[0]["D"] == true);
                naming(find_attribute(attributes, "name")?, outputs, is_flagged)
            }
            "pd_op.fetch" => naming(find_attribute(attributes, "name")?, outputs, false),
            _ => None,
        }
    }
}

/// The items of a list. A parameter's one result stands without brackets.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn present_values(values: &Value) -> impl Iterator<Item = &Value> {
    list(values).iter().filter(|value| value["%"] != LEFT_OUT)
}

/// Operands and results have no parameter names here, so each list is one slot without a name.
fn one_slot(variables: Vec<usize>) -> Vec<Slot> {
    let name = String::new();
    vec![Slot { name, variables }]
}

fn quoted_json(value: &Value) -> Text {
    quoted(value.to_string().as_bytes())
}

/// Gives `pd_op.relu` for `1.relu`.
fn full_operator_name(short: &str) -> String {
    if short == "p" {
        return PARAMETER.into();
    }
    if let Some((number, name)) = short.split_once('.')
        && let Ok(number) = number.parse::<usize>()
        && let Some(namespace) = NAMESPACES.get(number)
    {
        return format!("{namespace}.{name}");
    }
    short.into()
}

/// Gives `f32` for `{"#": "0.t_f32"}`.
fn type_name(typed: &Value) -> Option<&str> {
    let (_, name) = typed["#"].as_str()?.split_once(".t_")?;
    Some(name)
}

fn variable_kind(typed: &Value) -> Type {
    match type_name(typed) {
        Some("dtensor") => Type::LOD_TENSOR,
        Some("selected_rows") => Type::SELECTED_ROWS,
        Some("dtensor_array" | "dense_tensor_array") => Type::LOD_TENSOR_ARRAY,
        Some("vec") => Type::TUPLE,
        _ => Type::RAW,
    }
}

fn element_type(typed: &Value) -> Option<Type> {
    let name = match type_name(typed)?.to_ascii_uppercase().as_str() {
        "INDEX" => return Some(Type::SIZE_T),
        "F8E4M3FN" | "FP8_E4M3FN" => return Some(Type::FP8_E4M3FN),
        "F8E5M2" | "FP8_E5M2" => return Some(Type::FP8_E5M2),
        name if let Some(bits) = name.strip_prefix("UI") => format!("UINT{bits}"),
        name if let Some(bits) = name.strip_prefix('I') => format!("INT{bits}"),
        name if let Some(bits) = name.strip_prefix('F') => format!("FP{bits}"),
        name if let Some(bits) = name.strip_prefix('C') => format!("COMPLEX{bits}"),
        name => name.to_owned(),
    };
    Type::NAMES.number(&name).map(Type)
}

fn layout(data: &Value) -> Result<Layout, Problem> {
    let Some(element) = element_type(&data[ELEMENT]) else {
        let name = quoted_json(&data[ELEMENT]["#"]);
        let message = text!["the element type ", name, " is unknown"];
        return Err(Problem::unsupported(message));
    };
    let shape = data[SHAPE]
        .as_array()
        .and_then(|lengths| lengths.iter().map(Value::as_i64).collect())
        .ok_or_else(|| Problem::damaged("a shape is not a list of whole numbers"))?;
    Layout::new(element, shape)
}

fn find_attribute<'a>(attributes: &'a Value, name: &str) -> Option<&'a Value> {
    list(attributes)
        .iter()
        .find(|attribute| attribute["N"] == name)
        .map(|attribute| &attribute["AT"]["D"])
}

fn attribute(fields: &Value) -> Option<Attribute> {
    let name = fields["N"].as_str()?;
    Some(Attribute::new(name, &format_attribute(&fields["AT"])))
}

/// An attribute's value without the wrappers that give each part's type.
fn format_attribute(value: &Value) -> String {
    if let Some(inner) = value.get("D") {
        format_attribute(inner)
    } else if let Some(not_finite) = value["VD"].as_str() {
        not_finite.to_lowercase()
    } else if let Value::Array(items) = value {
        let items: Vec<String> = items.iter().map(format_attribute).collect();
        format!("[{}]", items.join(", "))
    } else {
        value.to_string()
    }
}
