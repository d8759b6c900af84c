//! `joblens trace`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use joblens_core::PaddleGroup;
use joblens_report::Settings;

use crate::inputs::{self, DiskFile};
use crate::{load, output, warn};

#[derive(clap::Args)]
pub(crate) struct Arguments {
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

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let inputs = inputs::list(&arguments.paths);
    if arguments.paddle {
        let &Arguments { group, group_size, display_size, min_timestamp, .. } = arguments;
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
