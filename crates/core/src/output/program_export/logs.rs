//! The three logs of fleet_util's `parse_program_proto`.

use crate::formats::program::{Dialect, Program, Slot, Variable};

/// A string as Python's `repr` writes it.
fn python_string(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') {
        '"'
    } else {
        '\''
    };
    let mut literal = String::from(quote);
    for character in text.chars() {
        let code = u32::from(character);
        match character {
            '\\' | '\n' | '\r' | '\t' => literal.extend(character.escape_default()),
            _ if character == quote => literal.extend(['\\', quote]),
            _ if character.is_control() => literal += &format!("\\x{code:02x}"),
            // These break a line or change its direction.
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                literal += &format!("\\u{code:04x}");
            }
            _ => literal.push(character),
        }
    }
    literal.push(quote);
    literal
}

pub(super) fn all_variables_log(program: &Program, dialect: Dialect) -> String {
    let mut log = String::from("all vars:\n");
    for variable in &program.variables {
        let kind = variable
            .layout
            .is_none()
            .then(|| variable.kind.name(dialect));
        log += &variable_line(variable, kind);
    }
    log
}

pub(super) fn persistable_variables_log(program: &Program, dialect: Dialect) -> String {
    let mut log = String::from("persistable vars:\n");
    for variable in &program.variables {
        if variable.is_persistable {
            log += &variable_line(variable, Some(variable.kind.name(dialect)));
        }
    }
    log
}

/// A variable as a Python dictionary, with the name of its kind if that is given.
fn variable_line(variable: &Variable, kind: Option<String>) -> String {
    let mut line = format!("{{'name': {}", python_string(&variable.name));
    if let Some(layout) = &variable.layout {
        line += &format!(", 'shape': '{}'", layout.format_shape());
        line += &format!(", 'lod_level': {}", variable.lod_level);
        line += &format!(", 'dtype': 'paddle.{}'", layout.element.element_name());
    }
    if let Some(kind) = kind {
        line += &format!(", 'type': 'VarType.{kind}'");
    }
    line + "}\n"
}

/// Lists the operators of the outermost block only, as fleet_util does.
pub(super) fn operators_log(program: &Program) -> String {
    let format_names = |slots: &[Slot]| {
        let names = program.names_in(slots);
        let literals: Vec<String> = names.into_iter().map(python_string).collect();
        python_string(&format!("[{}]", literals.join(", ")))
    };
    let mut log = String::from("ops:\n");
    for operator in &program.operators {
        if operator.block == 0 {
            log += &format!(
                "{{'type': {}, 'input_arg_names': {}, 'output_arg_names': {}}}\n",
                python_string(&operator.kind),
                format_names(&operator.inputs),
                format_names(&operator.outputs),
            );
        }
    }
    log
}
