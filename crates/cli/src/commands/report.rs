//! `joblens report`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::Reporting;
use crate::{terminal, warn};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Files, folders, archives, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
    /// Exit 1 on this; may be repeated
    #[arg(long, value_name = "GATE", value_delimiter = ',')]
    fail_on: Vec<Gate>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Gate {
    /// A pass with an AUC drop, COPC drift, a data outage or accumulators that were not reset
    Drift,
}

pub(crate) fn run(Arguments { paths, reporting, fail_on }: &Arguments) -> Result<ExitCode> {
    let settings = reporting.settings()?;
    let job = reporting.print(paths, &settings, terminal::render)?;
    if fail_on.contains(&Gate::Drift)
        && let Some(reason) = job.drift(&settings)
    {
        warn(&format!("the drift gate fails: {reason}"));
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}
