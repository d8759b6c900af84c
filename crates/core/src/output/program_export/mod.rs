//! The files made from a program: its other form, fleet_util's three logs, and a graph.

mod graph;
mod logs;

use joblens_report::Settings;
use joblens_report::settings::PaddleVersion;

use self::graph::graph;
use self::logs::{all_variables_log, operators_log, persistable_variables_log};
use crate::Analysis;
use crate::formats::program::{Dialect, Program, ProgramFormat, binary_to_text};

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
