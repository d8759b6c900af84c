//! `joblens sweep`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use joblens_report::text::printable;
use joblens_report::{Report, SettingKey, Tab};

use super::{Reporting, conclude};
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

pub(crate) fn run(
    Arguments {
        folder,
        method,
        pending,
        reporting,
    }: &Arguments,
) -> Result<ExitCode> {
    let mut settings = reporting.settings()?;
    settings.set(SettingKey::SweepMethod, method)?;
    let render = if *pending { pending_cells } else { results };
    conclude(
        &inputs::list(std::slice::from_ref(folder)),
        &settings,
        &[],
        &|analysis| Ok(reporting.text(analysis, render)),
    )
}

fn results(report: &Report) -> String {
    let findings = report
        .findings
        .iter()
        .filter(|finding| matches!(finding.tab, Tab::Compare | Tab::Files));
    terminal::extract(
        findings,
        report
            .tables()
            .filter(|table| table.is(&joblens_core::output::tables::SWEEP)),
    )
}

fn pending_cells(report: &Report) -> String {
    let cells = report
        .tables()
        .filter(|table| table.is(&joblens_core::output::tables::PENDING))
        .flat_map(|table| table.rows.iter().flatten());
    cells.map(|cell| printable(&cell.text) + "\n").collect()
}
