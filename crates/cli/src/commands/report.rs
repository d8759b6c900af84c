//! `joblens report`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::Reporting;
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Files, folders, archives, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
}

pub(crate) fn run(Arguments { paths, reporting }: &Arguments) -> Result<ExitCode> {
    reporting.print(paths, &reporting.settings()?, terminal::render)?;
    Ok(ExitCode::SUCCESS)
}
