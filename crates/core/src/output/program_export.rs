//! The files made from a program: its other form, fleet_util's three logs, and a graph.

use joblens_report::Settings;
use joblens_report::settings::PaddleVersion;
use joblens_report::text::printable;

use crate::formats::program::model::{Form, Program, Slot, Variable, arguments};
use crate::formats::program::proto::{binary, print, schema};
use crate::formats::program::types::Dialect;

pub(crate) const LOGS: [&str; 3] = ["vars_all.log", "vars_persistable.log", "ops.log"];

pub(crate) fn file_names(program: &Program) -> Vec<&'static str> {
    let forms = ["program.pbtxt", "program.pdmodel"]
        .into_iter()
        .filter(|_| program.form != Form::Json);
    LOGS.into_iter()
        .chain(["program.dot"])
        .chain(forms)
        .collect()
}

pub(crate) fn dialect(program: &Program, settings: &Settings) -> Dialect {
    match settings.programs.dialect {
        Some(PaddleVersion::Paddle2) => Dialect::Paddle2,
        Some(PaddleVersion::Paddle3) => Dialect::Paddle3,
        None => program.dialect,
    }
}

/// `name` is one of `file_names`.
pub(crate) fn export(
    program: &Program,
    settings: &Settings,
    name: &str,
) -> Result<Vec<u8>, String> {
    let dialect = dialect(program, settings);
    let text = match name {
        "vars_all.log" => variable_log(program, dialect, false),
        "vars_persistable.log" => variable_log(program, dialect, true),
        "ops.log" => operator_log(program),
        "program.dot" => graph(program),
        "program.pbtxt" | "program.pdmodel" if program.form == Form::Json => {
            return Err("a JSON program has other operators than a ProgramDesc, and cannot be converted to one".into());
        }
        "program.pbtxt" => {
            print::to_text(&binary::decode(&program.binary, schema::PROGRAM)?, dialect)
        }
        "program.pdmodel" => return Ok(program.binary.clone()),
        _ => return Err(format!("{name} is no export of a program")),
    };
    Ok(text.into_bytes())
}

/// A string as Python's `repr` writes it.
fn python(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') {
        '"'
    } else {
        '\''
    };
    let mut literal = String::from(quote);
    for character in text.chars() {
        match character {
            '\\' | '\n' | '\r' | '\t' => literal.extend(character.escape_default()),
            _ if character == quote => literal.extend(['\\', quote]),
            _ if character.is_control() => literal += &format!("\\x{:02x}", u32::from(character)),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                literal += &format!("\\u{:04x}", u32::from(character))
            }
            _ => literal.push(character),
        }
    }
    literal.push(quote);
    literal
}

fn variable_log(program: &Program, dialect: Dialect, only_persistable: bool) -> String {
    let mut log = String::from(if only_persistable {
        "persistable vars:\n"
    } else {
        "all vars:\n"
    });
    for Variable {
        name,
        kind,
        layout,
        lod_level,
        is_persistable,
        ..
    } in &program.variables
    {
        if only_persistable && !is_persistable {
            continue;
        }
        log += &format!("{{'name': {}", python(name));
        if let Some(layout) = layout {
            let (shape, element) = (layout.shape_text(), layout.element.element_name());
            log += &format!(
                ", 'shape': '{shape}', 'lod_level': {lod_level}, 'dtype': 'paddle.{element}'"
            );
        }
        if only_persistable || layout.is_none() {
            log += &format!(", 'type': 'VarType.{}'", kind.name(dialect));
        }
        log += "}\n";
    }
    log
}

/// Of the outermost block, as fleet_util has it.
fn operator_log(program: &Program) -> String {
    let names = |slots: &[Slot]| {
        python(&format!(
            "[{}]",
            program
                .names_in(slots)
                .into_iter()
                .map(python)
                .collect::<Vec<_>>()
                .join(", ")
        ))
    };
    let mut log = String::from("ops:\n");
    for operator in program
        .operators
        .iter()
        .filter(|operator| operator.block == 0)
    {
        let (kind, inputs, outputs) = (
            python(&operator.kind),
            names(&operator.inputs),
            names(&operator.outputs),
        );
        log += &format!(
            "{{'type': {kind}, 'input_arg_names': {inputs}, 'output_arg_names': {outputs}}}\n"
        );
    }
    log
}

/// Graphviz gives a meaning to backslashes and to entities in a label.
fn label(text: &str) -> String {
    printable(text)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}

fn graph(program: &Program) -> String {
    let mut blocks = vec![String::new(); program.blocks];
    for (
        index,
        Variable {
            name,
            block,
            kind,
            layout,
            is_persistable,
            ..
        },
    ) in program.variables.iter().enumerate()
    {
        let described = layout
            .as_ref()
            .map_or_else(|| kind.name(program.dialect), |layout| layout.text());
        let style = if *is_persistable {
            ", style=filled"
        } else {
            ""
        };
        blocks[*block] += &format!(
            "  v{index} [label=\"{}\\n{described}\"{style}];\n",
            label(name)
        );
    }
    for (index, name) in (program.variables.len()..).zip(&program.undeclared) {
        blocks[0] += &format!("  v{index} [label=\"{}\", style=dashed];\n", label(name));
    }
    let mut edges = String::new();
    for (index, operator) in program.operators.iter().enumerate() {
        blocks[operator.block] += &format!(
            "  o{index} [label=\"{}\", shape=box];\n",
            label(&operator.kind)
        );
        edges.extend(
            arguments(&operator.inputs).map(|variable| format!("  v{variable} -> o{index};\n")),
        );
        edges.extend(
            arguments(&operator.outputs).map(|variable| format!("  o{index} -> v{variable};\n")),
        );
    }
    let framed = |(block, nodes): (usize, String)| match block {
        0 => nodes,
        _ => format!("subgraph cluster_{block} {{\n  label=\"block {block}\";\n{nodes}}}\n"),
    };
    format!(
        "digraph program {{\n{}{edges}}}\n",
        blocks
            .into_iter()
            .enumerate()
            .map(framed)
            .collect::<String>()
    )
}

/// The file behind an `Input::Download`.
pub fn download(analysis: &crate::Analysis, path: &str, name: &str) -> Result<Vec<u8>, String> {
    let program = analysis
        .find(path)
        .and_then(|(_, file)| file.content_as::<crate::formats::program::ProgramFormat>());
    export(
        program.ok_or_else(|| format!("{path} has nothing to download"))?,
        &analysis.settings,
        name,
    )
}
