//! `joblens sweep`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use joblens_core::output::tables::{PENDING, SWEEP};
use joblens_report::text::printable;
use joblens_report::{Report, SettingKey, Tab};

use super::flags::Reporting;
use super::run_analysis;
use crate::{inputs, terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A folder or archive of logs named like log.GPT2_gpu_8_bs_16
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// classic gives the numbers of PatrickStar's process_logs.py
    #[arg(long, default_value = "steady", value_parser = ["steady", "classic"])]
    method: String,
    /// List the cells of the grid that have no log yet, one on each line
    #[arg(long)]
    pending: bool,
    #[command(flatten)]
    reporting: Reporting,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let mut settings = arguments.reporting.settings()?;
    settings.set(SettingKey::SweepMethod, &arguments.method)?;
    let render = if arguments.pending {
        pending_cells
    } else {
        results
    };
    let inputs = inputs::list(std::slice::from_ref(&arguments.folder));
    run_analysis(&inputs, &settings, &[], &|analysis| {
        Ok(arguments.reporting.json.or_text(analysis, render))
    })
}

fn results(report: &Report) -> String {
    let findings = report
        .findings
        .iter()
        .filter(|finding| matches!(finding.tab, Tab::Compare | Tab::Files));
    let tables = report.tables().filter(|table| table.is(&SWEEP));
    terminal::extract(findings, tables)
}

fn pending_cells(report: &Report) -> String {
    let tables = report.tables().filter(|table| table.is(&PENDING));
    let cells = tables.flat_map(|table| table.rows.iter().flatten());
    cells.map(|cell| printable(&cell.text) + "\n").collect()
}
