//! Paddle 3's JSON program. Its values are numbered; only parameters, inputs and outputs have names.

use std::collections::HashMap;

use serde_json::Value;

use super::model::{Form, MAX_VALUES, Operator, Program, Slot, Variable, attribute, checked_name};
use super::types::{Dialect, Layout, TYPE_NAMES, Type, number_in};
use crate::source::quoted_string;

/// By the number that stands for each in an operator's name.
const NAMESPACES: [&str; 3] = ["builtin", "pd_op", "cf"];

pub(crate) fn read(text: &[u8]) -> Result<Program, String> {
    if text.iter().filter(|byte| b",:[".contains(byte)).count() > MAX_VALUES {
        return Err("a program may have 4,000,000 values at most".into());
    }
    let root: Value =
        serde_json::from_slice(text).map_err(|error| format!("its JSON is invalid: {error}"))?;
    let program = Program::empty(
        Form::Json,
        Dialect::Paddle3,
        root["base_code"]["version"].as_i64(),
    );
    let mut reader = Reader {
        program,
        variables: HashMap::new(),
    };
    reader.regions(&root["program"])?;
    if reader.program.blocks == 0 {
        Err("it has no blocks".into())
    } else {
        Ok(reader.program)
    }
}

/// A parameter's one result stands without brackets.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn named<'a>(attributes: &'a Value, name: &str) -> Option<&'a Value> {
    list(attributes)
        .iter()
        .find(|attribute| attribute["N"] == name)
        .map(|attribute| &attribute["AT"]["D"])
}

struct Reader {
    program: Program,
    /// The index of each value, by its number.
    variables: HashMap<i64, usize>,
}

impl Reader {
    /// The JSON parser's limit on nesting bounds the recursion.
    fn regions(&mut self, owner: &Value) -> Result<(), String> {
        for fields in list(&owner["regions"])
            .iter()
            .flat_map(|region| list(&region["blocks"]))
        {
            let block = self.program.blocks;
            self.program.blocks += 1;
            for argument in list(&fields["args"]).iter().chain(list(&fields["kwargs"])) {
                let placed = |cause| format!("in the arguments of block {block}, {cause}");
                self.define(&argument["#"], &argument["TT"], block)
                    .map_err(placed)?;
            }
            let operators = fields["ops"]
                .as_array()
                .ok_or_else(|| format!("block {block} has no list of operators"))?;
            for (position, operator) in operators.iter().enumerate() {
                self.operator(operator, block)
                    .map_err(|cause| format!("in operator {position} of block {block}, {cause}"))?;
                self.regions(operator)?;
            }
        }
        Ok(())
    }

    fn define(&mut self, number: &Value, described: &Value, block: usize) -> Result<usize, String> {
        let number = number.as_i64().ok_or("a value has no number")?;
        let kind = match type_name(described) {
            "dtensor" => Type::TENSOR,
            "selected_rows" => Type::SELECTED_ROWS,
            "dtensor_array" | "dense_tensor_array" => Type::TENSOR_ARRAY,
            "vec" => Type::TUPLE,
            _ => Type::RAW,
        };
        let parts = &described["D"];
        let layout = [Type::TENSOR, Type::SELECTED_ROWS]
            .contains(&kind)
            .then(|| layout(parts))
            .transpose()?;
        let (name, lod_level) = (
            format!("%{number}"),
            layout.as_ref().map_or(0, |_| list(&parts[3]).len() as i64),
        );
        let index = self.program.variables.len();
        self.program.variables.push(Variable {
            name,
            block,
            kind,
            layout,
            lod_level,
            is_persistable: false,
        });
        self.variables.insert(number, index);
        Ok(index)
    }

    fn operator(&mut self, fields: &Value, block: usize) -> Result<(), String> {
        let kind = operator_name(fields["#"].as_str().ok_or("the name is missing")?)?;
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        // The number 0 stands for an operand or a result that is left out.
        for number in list(&fields["I"])
            .iter()
            .map(|operand| &operand["%"])
            .filter(|number| **number != 0)
        {
            let known = number
                .as_i64()
                .and_then(|number| self.variables.get(&number));
            inputs.push(
                *known
                    .ok_or_else(|| format!("the value {} is not defined", quoted_json(number)))?,
            );
        }
        for result in list(&fields["O"]).iter().filter(|result| result["%"] != 0) {
            outputs.push(self.define(&result["%"], &result["TT"], block)?);
        }
        let attributes = &fields["A"];
        let is_flagged =
            named(&fields["OA"], "persistable").is_some_and(|flags| flags[0]["D"] == true);
        let (name, value, is_persistable) = match kind.as_str() {
            "builtin.parameter" => (
                named(attributes, "parameter_name").or(attributes.get(3)),
                outputs.first(),
                true,
            ),
            "builtin.set_parameter" => (named(attributes, "parameter_name"), inputs.first(), true),
            "pd_op.data" | "pd_op.feed" => (named(attributes, "name"), outputs.first(), is_flagged),
            "pd_op.fetch" => (named(attributes, "name"), outputs.first(), false),
            _ => (None, None, false),
        };
        match name.and_then(Value::as_str).zip(value) {
            Some((name, &index)) => {
                let variable = &mut self.program.variables[index];
                (variable.name, variable.is_persistable) =
                    (checked_name(name.as_bytes())?, is_persistable);
            }
            None if kind == "builtin.parameter" => {
                return Err("a parameter has no name or no value".into());
            }
            None => {}
        }
        let shown = |fields: &Value| {
            Some(attribute(
                fields["N"].as_str()?,
                &attribute_text(&fields["AT"]),
            ))
        };
        let attributes = list(attributes).iter().filter_map(shown).collect();
        let [inputs, outputs] = [inputs, outputs].map(|variables| {
            vec![Slot {
                name: String::new(),
                variables,
            }]
        });
        self.program.operators.push(Operator {
            kind,
            block,
            inputs,
            outputs,
            attributes,
        });
        Ok(())
    }
}

fn quoted_json(value: &Value) -> String {
    quoted_string(value.to_string().as_bytes())
}

fn operator_name(short: &str) -> Result<String, String> {
    let spelled = |(number, name): (&str, &str)| {
        Some(format!(
            "{}.{name}",
            NAMESPACES.get(number.parse::<usize>().ok()?)?
        ))
    };
    let short = if short == "p" { "0.parameter" } else { short };
    checked_name(
        short
            .split_once('.')
            .and_then(spelled)
            .as_deref()
            .unwrap_or(short)
            .as_bytes(),
    )
}

/// `f32` for `{"#": "0.t_f32"}`.
fn type_name(described: &Value) -> &str {
    described["#"]
        .as_str()
        .and_then(|name| name.split_once(".t_"))
        .map_or("", |(_, name)| name)
}

fn layout(parts: &Value) -> Result<Layout, String> {
    let name = match type_name(&parts[0]).to_ascii_uppercase().as_str() {
        "INDEX" => "SIZE_T".into(),
        "F8E4M3FN" | "FP8_E4M3FN" => "FP8_E4M3FN".into(),
        "F8E5M2" | "FP8_E5M2" => "FP8_E5M2".into(),
        name if let Some(bits) = name.strip_prefix("UI") => format!("UINT{bits}"),
        name if let Some(bits) = name.strip_prefix('I') => format!("INT{bits}"),
        name if let Some(bits) = name.strip_prefix('F') => format!("FP{bits}"),
        name if let Some(bits) = name.strip_prefix('C') => format!("COMPLEX{bits}"),
        name => name.to_owned(),
    };
    let element = number_in(TYPE_NAMES, &name).ok_or_else(|| {
        format!(
            "the element type {} is unknown",
            quoted_json(&parts[0]["#"])
        )
    })?;
    let shape = parts[1]
        .as_array()
        .and_then(|lengths| lengths.iter().map(Value::as_i64).collect());
    Layout::new(
        Type(element),
        shape.ok_or("a shape is not a list of whole numbers")?,
    )
}

/// Without the wrappers that give each part's type. `VD` holds an infinity or a NaN.
fn attribute_text(value: &Value) -> String {
    match (value, value.get("D"), value["VD"].as_str()) {
        (_, Some(inner), _) => attribute_text(inner),
        (_, _, Some(special)) => special.to_lowercase(),
        (Value::Array(items), ..) => format!(
            "[{}]",
            items
                .iter()
                .map(attribute_text)
                .collect::<Vec<_>>()
                .join(", ")
        ),
        _ => value.to_string(),
    }
}
