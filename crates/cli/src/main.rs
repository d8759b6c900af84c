//! `joblens`: files, threads and the terminal around the engine.

mod inputs;
mod load;
mod output;
mod terminal;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Args, Parser, Subcommand};
use joblens_core::PaddleGroup;
use joblens_report::Settings;
use joblens_report::text::printable;

use crate::inputs::DiskFile;

/// The verdict on a distributed training job, from its files.
#[derive(Parser)]
#[command(name = "joblens", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print the verdict and its tables
    #[command(after_help = "Examples:\n  joblens report logs/\n  ssh host tar cz logs | joblens report - --json")]
    Report(ReportArguments),
    /// Merge per-trainer tx/rx files into one Chrome trace
    #[command(after_help = "Example:\n  joblens trace net/ -o trace.json")]
    Trace(TraceArguments),
}

#[derive(Args)]
struct ReportArguments {
    /// Files, folders, archives, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
struct TraceArguments {
    /// Files, folders, archives, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The file to write, gzipped if it ends in .gz, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Write the records of Paddle's NetFileReader unchanged; viewers misread them
    #[arg(long)]
    paddle: bool,
    /// Which group of trainers to write
    #[arg(long, requires = "paddle", default_value_t = 0, value_name = "N")]
    group: usize,
    /// Trainers in a group
    #[arg(long, requires = "paddle", default_value_t = 8, value_name = "N")]
    group_size: usize,
    /// How many of the group's first trainers to write
    #[arg(long, requires = "paddle", default_value_t = 2, value_name = "N")]
    display_size: usize,
    /// Unix nanoseconds to subtract from every time
    #[arg(long, requires = "paddle", default_value_t = 0, value_name = "NS")]
    min_timestamp: i64,
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Report(arguments) => report(&arguments),
        Command::Trace(arguments) => trace(&arguments),
    };
    match outcome {
        Ok(code) => code,
        // Whoever closed the pipe has seen enough.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            warn(&format!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

fn warn(message: &str) {
    eprintln!("joblens: {}", printable(message));
}

fn report(arguments: &ReportArguments) -> Result<ExitCode> {
    let settings = Settings::default();
    let job = load::load(&inputs::list(&arguments.paths), &settings);
    let report = job.analyse(&settings);
    output::print(&if arguments.json { report.json.clone().unwrap_or_default() } else { terminal::render(&report) })?;
    if !job.understood_any() {
        bail!(
            "nothing could be read. {}",
            report.findings.first().map_or("There are no files.", |finding| &finding.detail)
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn trace(arguments: &TraceArguments) -> Result<ExitCode> {
    let inputs = inputs::list(&arguments.paths);
    if arguments.paddle {
        let &TraceArguments { group, group_size, display_size, min_timestamp, .. } = arguments;
        let group = PaddleGroup { group, group_size, display_size, min_timestamp };
        let names: Vec<&str> = inputs.iter().map(|input| input.name.as_str()).collect();
        let open =
            |name: &str| DiskFile::open(name.as_ref()).map_err(|error| io::Error::other(format!("{name}: {error}")));
        let warnings = output::write(&arguments.output, &inputs, |out| {
            joblens_core::write_paddle_trace(&names, open, &group, out)
        })?;
        warnings.iter().for_each(|warning| warn(warning));
    } else {
        let settings = Settings::default();
        let job = load::load(&inputs, &settings);
        job.problems().iter().for_each(|problem| warn(problem));
        output::write(&arguments.output, &inputs, |out| job.write_trace(&settings, out))?;
    }
    Ok(ExitCode::SUCCESS)
}
