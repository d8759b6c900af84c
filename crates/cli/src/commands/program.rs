//! `joblens program`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Error, Result, bail, ensure};
use clap::ValueEnum;
use joblens_core::compat::program_files::ProgramFiles;
use joblens_report::settings::ProgramChoice;
use joblens_report::text::counted;
use joblens_report::{Block, SettingKey, Settings, Tone};

use super::{exit_code, given};
use crate::inputs::{self, Input, name_of};
use crate::{output, terminal, warn};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Programs and saved variables: files, folders or archives, or - for standard input
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The training program that the other programs were pruned from [default: guessed]
    #[arg(long, value_name = "FILE")]
    train: Option<PathBuf>,
    /// List the variables, operators and saved tensors, as for a single file
    #[arg(long)]
    list: bool,
    /// List only those with this text in a name
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Print a variable with its producers and consumers, or an operator such as '#3' with its attributes
    #[arg(long, value_name = "NAME", conflicts_with_all = ["list", "search"])]
    show: Option<String>,
    /// Print JSON
    #[arg(long, conflicts_with_all = ["list", "search", "show"])]
    json: bool,
    /// Write the program in this form
    #[arg(long, value_name = "FORM", requires = "output", conflicts_with_all = ["list", "search", "show", "json"])]
    to: Option<Form>,
    /// The file for --to, or - for standard output
    #[arg(short, long, value_name = "FILE", requires = "to")]
    output: Option<PathBuf>,
    /// Write vars_all.log, vars_persistable.log and ops.log into this folder
    #[arg(long, value_name = "FOLDER")]
    logs: Option<PathBuf>,
    /// Write text and logs with the names of this Paddle [default: the program's own]
    #[arg(long, value_name = "VERSION", value_parser = ["2", "3"])]
    paddle: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    Binary,
    Text,
    Dot,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let paths: Vec<PathBuf> = arguments
        .train
        .iter()
        .chain(&arguments.paths)
        .cloned()
        .collect();
    let inputs = inputs::list(&paths);
    let shelf = load(&inputs, &paths)?;
    let training = arguments.train.as_deref().map(name_of);
    let mut programs = shelf.program_paths();
    if let Some(training) = &training {
        ensure!(
            programs.contains(&training.as_str()),
            "--train needs a program's file, and {training} is none"
        );
        ensure!(
            shelf.file_count() > 1,
            "there is nothing to check against {training}"
        );
        if programs.len() > 1 {
            programs.retain(|path| path != training);
        }
    }
    let mut settings = Settings::default();
    settings.programs.training_program.of_others = training.map(ProgramChoice::Path);
    settings.programs.saved_program.of_others = only(&programs)
        .ok()
        .map(|path| ProgramChoice::Path(path.into()));
    settings.programs.search = given(&arguments.search);
    if let Some(version) = &arguments.paddle {
        settings.set(SettingKey::ProgramDialect, &format!("Paddle {version}"))?;
    }

    let export = |name: &str, target: &Path| -> Result<()> {
        let bytes = shelf
            .export(only(&programs)?, &settings, name)
            .map_err(Error::msg)?;
        output::write(target, &inputs, |out| out.write_all(&bytes))
    };
    if let Some(folder) = &arguments.logs {
        only(&programs)?;
        fs::create_dir_all(folder)
            .with_context(|| format!("could not make {}", folder.display()))?;
        ProgramFiles::LOGS
            .iter()
            .try_for_each(|name| export(name, &folder.join(name)))?;
    }
    let findings = shelf.findings(&settings);
    let mut failures = findings
        .iter()
        .filter(|finding| finding.tone == Tone::Bad)
        .peekable();
    let code = exit_code(failures.peek().is_none());
    if let Some((form, target)) = arguments.to.zip(arguments.output.as_ref()) {
        let name = match form {
            Form::Binary => "program.pdmodel",
            Form::Text => "program.pbtxt",
            Form::Dot => "program.dot",
        };
        export(name, target)?;
        failures.for_each(|finding| warn(&finding.text));
    } else if let Some(target) = &arguments.show {
        output::print(&render(
            &shelf
                .selection(only(&programs)?, target)
                .map_err(Error::msg)?,
        ))?;
        failures.for_each(|finding| warn(&finding.text));
    } else if arguments.json {
        output::print(&shelf.json(&settings))?;
    } else {
        let mut blocks = shelf.summary(&settings);
        if arguments.list
            || arguments.search.is_some()
            || (shelf.file_count() == 1 && arguments.logs.is_none())
        {
            blocks.extend(shelf.contents(&programs, &settings));
        }
        output::print(
            &(findings.iter().map(terminal::finding).collect::<String>() + &render(&blocks)),
        )?;
    }
    Ok(code)
}

fn load(inputs: &[Input], paths: &[PathBuf]) -> Result<ProgramFiles> {
    let mut shelf = ProgramFiles::default();
    for input in inputs {
        let is_named = paths.iter().any(|path| name_of(path) == input.name);
        let added = input.with_content(|content| shelf.add(&input.name, content, is_named));
        added
            .with_context(|| input.name.clone())?
            .map_err(Error::msg)?;
    }
    shelf.problems.iter().for_each(|problem| warn(problem));
    if let Some(first) = shelf.skipped.first() {
        warn(&format!(
            "skipped {} with no program or tensor, such as {first}",
            counted(shelf.skipped.len(), "file")
        ));
    }
    ensure!(
        shelf.file_count() > 0,
        "there is no Paddle program and no saved variable"
    );
    Ok(shelf)
}

fn only<'a>(programs: &[&'a str]) -> Result<&'a str> {
    match programs {
        [only] => Ok(only),
        [] => bail!("this needs a program, and there is none"),
        [first, second, ..] => {
            bail!("this needs one program, and there are several, such as {first} and {second}")
        }
    }
}

fn render(blocks: &[Block]) -> String {
    let with_all_rows = |block: &Block| match block {
        Block::Table(table) => terminal::table(table, usize::MAX),
        other => terminal::block(other),
    };
    blocks.iter().map(with_all_rows).collect()
}
