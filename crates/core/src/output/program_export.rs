//! The files made from a program: its other form, fleet_util's three logs, and a graph.

use joblens_report::Settings;
use joblens_report::settings::PaddleVersion;
use joblens_report::text::printable;

use crate::Analysis;
use crate::formats::program::{
    Dialect, Program, ProgramFormat, Slot, Variable, arguments, binary_to_text,
};

const NOT_CONVERTIBLE: &str =
    "a JSON program has other operators than a ProgramDesc, and cannot be converted to one";

/// A file that can be made from a program. It is parsed from its file name.
#[derive(Clone, Copy, strum::EnumString, strum::IntoStaticStr)]
pub enum Export {
    #[strum(serialize = "vars_all.log")]
    AllVariables,
    #[strum(serialize = "vars_persistable.log")]
    PersistableVariables,
    #[strum(serialize = "ops.log")]
    Operators,
    #[strum(serialize = "program.dot")]
    Graph,
    #[strum(serialize = "program.pbtxt")]
    Text,
    #[strum(serialize = "program.pdmodel")]
    Binary,
}

impl Export {
    /// The files that fleet_util's `parse_program_proto` writes.
    pub const LOGS: [Self; 3] = [
        Self::AllVariables,
        Self::PersistableVariables,
        Self::Operators,
    ];

    pub fn file_name(self) -> &'static str {
        self.into()
    }

    pub(crate) fn available_for(program: &Program) -> Vec<Self> {
        let mut exports = Self::LOGS.to_vec();
        exports.push(Self::Graph);
        if program.binary.is_some() {
            exports.extend([Self::Text, Self::Binary]);
        }
        exports
    }

    pub(crate) fn make(self, program: &Program, settings: &Settings) -> Result<Vec<u8>, String> {
        let dialect = match paddle_version(program, settings) {
            PaddleVersion::Paddle2 => Dialect::Paddle2,
            PaddleVersion::Paddle3 => Dialect::Paddle3,
        };
        let binary = program.binary.as_deref().ok_or(NOT_CONVERTIBLE);
        Ok(match self {
            Self::AllVariables => all_variables_log(program, dialect).into(),
            Self::PersistableVariables => persistable_variables_log(program, dialect).into(),
            Self::Operators => operators_log(program).into(),
            Self::Graph => graph(program).into(),
            Self::Text => binary_to_text(binary?, dialect)?.into(),
            Self::Binary => binary?.into(),
        })
    }
}

/// The file behind an `Input::Download`.
pub fn download(analysis: &Analysis, path: &str, name: &str) -> Result<Vec<u8>, String> {
    let program = analysis
        .find(path)
        .and_then(|(_, file)| file.content_as::<ProgramFormat>())
        .ok_or_else(|| format!("{path} has nothing to download"))?;
    let export: Export = name
        .parse()
        .map_err(|_| format!("{name} is no export of a program"))?;
    export.make(program, &analysis.settings)
}

/// The Paddle whose names the exports use: the chosen one, or else the program's own.
pub(super) fn paddle_version(program: &Program, settings: &Settings) -> PaddleVersion {
    settings.programs.dialect.unwrap_or(match program.dialect {
        Dialect::Paddle2 => PaddleVersion::Paddle2,
        Dialect::Paddle3 => PaddleVersion::Paddle3,
    })
}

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

fn all_variables_log(program: &Program, dialect: Dialect) -> String {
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

fn persistable_variables_log(program: &Program, dialect: Dialect) -> String {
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
fn operators_log(program: &Program) -> String {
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

/// Graphviz gives a meaning to backslashes and to entities in a label.
fn escape_label(text: &str) -> String {
    printable(text)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}

/// The program for Graphviz, with a frame around each inner block.
fn graph(program: &Program) -> String {
    let mut graph = String::from("digraph program {\n");
    for (block, nodes) in nodes_by_block(program).iter().enumerate() {
        if block == 0 {
            graph += nodes;
        } else {
            graph += &format!("subgraph cluster_{block} {{\n");
            graph += &format!("  label=\"block {block}\";\n{nodes}}}\n");
        }
    }
    for (index, operator) in program.operators.iter().enumerate() {
        for variable in arguments(&operator.inputs) {
            graph += &format!("  v{variable} -> o{index};\n");
        }
        for variable in arguments(&operator.outputs) {
            graph += &format!("  o{index} -> v{variable};\n");
        }
    }
    graph + "}\n"
}

fn nodes_by_block(program: &Program) -> Vec<String> {
    let mut blocks = vec![String::new(); program.block_count];
    for (index, variable) in program.variables.iter().enumerate() {
        let name = escape_label(&variable.name);
        let kind = match &variable.layout {
            Some(layout) => layout.format(),
            None => variable.kind.name(program.dialect),
        };
        let style = if variable.is_persistable {
            ", style=filled"
        } else {
            ""
        };
        blocks[variable.block] += &format!("  v{index} [label=\"{name}\\n{kind}\"{style}];\n");
    }
    for index in program.variables.len()..program.name_count() {
        let name = escape_label(program.name_of(index));
        blocks[0] += &format!("  v{index} [label=\"{name}\", style=dashed];\n");
    }
    for (index, operator) in program.operators.iter().enumerate() {
        let kind = escape_label(&operator.kind);
        blocks[operator.block] += &format!("  o{index} [label=\"{kind}\", shape=box];\n");
    }
    blocks
}
