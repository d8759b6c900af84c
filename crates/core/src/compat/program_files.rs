//! Programs and saved variables without the rest of a job, as `joblens program` needs them.

use joblens_report::{Block, Finding, Settings};

use crate::analysis::programs::study::Study;
use crate::formats::program::model::Program;
use crate::formats::program::recognise::{is_program, is_tensors};
use crate::formats::program::tensors::Tensors;
use crate::formats::program::{load, tensors};
use crate::output::report::programs::contents::{Contents, blocks};
use crate::source;
use crate::source::{Input, Member, Problems, plain_name, quoted_string};

#[derive(Default)]
pub struct ProgramFiles {
    programs: Vec<(String, Program)>,
    tensors: Vec<(String, Tensors)>,
    /// What is odd in files that were read.
    pub problems: Vec<String>,
    /// The paths that hold neither a program nor tensors.
    pub skipped: Vec<String>,
}

impl ProgramFiles {
    pub const LOGS: [&str; 3] = crate::output::program_export::LOGS;

    /// A file that `is_named` on its own must be a program, tensors or an archive. A broken program is always an error.
    pub fn add(&mut self, name: &str, input: Input, is_named: bool) -> Result<(), String> {
        let mut failure = None;
        crate::formats::opener(None).walk(name, input, &mut |found| {
            let (path, outcome) = match found {
                Ok(member) => (member.path, self.read(member)),
                Err((path, reason))
                    if is_program(&[], &plain_name(path)) || (is_named && path == name) =>
                {
                    (path, Err(reason.into()))
                }
                Err((path, _)) => (path, Ok(false)),
            };
            let reason = match outcome {
                Ok(true) => return,
                Ok(false) if is_named && path == name => {
                    "it is neither a Paddle program nor saved variables".into()
                }
                Ok(false) => return self.skipped.push(path.into()),
                Err(reason) => reason,
            };
            failure.get_or_insert(format!("{path}: {reason}"));
        });
        failure.map_or(Ok(()), Err)
    }

    /// Whether it was one of the two.
    fn read(
        &mut self,
        Member {
            path, head, stream, ..
        }: Member,
    ) -> Result<bool, String> {
        let (mut problems, name) = (Problems::default(), plain_name(path));
        if is_tensors(head) || name.ends_with(".pdiparams") {
            self.tensors
                .push((path.into(), tensors::read(stream, &mut problems)?));
        } else if is_program(head, &name) {
            self.programs
                .push((path.into(), load::read(stream, &mut problems)?));
        } else {
            return Ok(false);
        }
        self.problems.extend(problems.located(path));
        Ok(true)
    }

    pub fn program_paths(&self) -> Vec<&str> {
        self.programs
            .iter()
            .map(|(path, _)| path.as_str())
            .collect()
    }

    pub fn file_count(&self) -> usize {
        self.programs.len() + self.tensors.len()
    }

    fn study(&self, settings: &Settings) -> Study<'_> {
        let programs: Vec<_> = self
            .programs
            .iter()
            .map(|(path, program)| (path.as_str(), program))
            .collect();
        let tensors: Vec<_> = self
            .tensors
            .iter()
            .map(|(path, tensors)| (path.as_str(), tensors))
            .collect();
        Study::of(&programs, &tensors, settings)
    }

    fn program(&self, path: &str) -> Result<&Program, String> {
        let found = self.programs.iter().find(|(other, _)| other == path);
        found
            .map(|(_, program)| program)
            .ok_or_else(|| format!("{path} is no program"))
    }

    pub fn findings(&self, settings: &Settings) -> Vec<Finding> {
        crate::output::report::programs::findings(&self.study(settings))
    }

    pub fn summary(&self, settings: &Settings) -> Vec<Block> {
        crate::output::report::programs::summary(&self.study(settings), usize::MAX)
    }

    /// The variables and operators of the programs at `paths`, and the saved tensors.
    pub fn contents(&self, paths: &[&str], settings: &Settings) -> Vec<Block> {
        let mut all = Vec::new();
        for (path, program) in self
            .programs
            .iter()
            .filter(|(path, _)| paths.contains(&path.as_str()))
        {
            all.extend(
                (self.programs.len() > 1).then(|| Block::Note(format!("Inside {path}:").into())),
            );
            all.extend(Contents::of(path, program, usize::MAX).tables(settings));
        }
        all.extend(blocks([crate::output::report::programs::tensor_table(
            &self.study(settings),
            settings,
            usize::MAX,
        )]));
        all
    }

    /// One variable or operator, and its neighbours.
    pub fn selection(&self, path: &str, target: &str) -> Result<Vec<Block>, String> {
        let selection = Contents::of(path, self.program(path)?, usize::MAX).selection(target);
        selection.ok_or_else(|| {
            format!(
                "{path} has no variable or operator {}",
                quoted_string(target.as_bytes())
            )
        })
    }

    pub fn json(&self, settings: &Settings) -> String {
        let mut json = crate::output::json::programs::to_json(&self.study(settings), true);
        json["problems"] = self.problems.clone().into();
        json["skipped"] = self.skipped.clone().into();
        format!("{json:#}\n")
    }

    pub fn export(&self, path: &str, settings: &Settings, name: &str) -> Result<Vec<u8>, String> {
        crate::output::program_export::export(self.program(path)?, settings, name)
    }
}
