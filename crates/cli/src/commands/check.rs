//! `joblens check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use joblens_core::output::{Gate, tables};
use joblens_report::{Report, Tab};

use super::flags::{Completion, Json, Markers};
use super::run_analysis;
use crate::{inputs, terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Folders, archives, logs, or - for standard input
    #[arg(required = true, value_name = "DIR")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    markers: Markers,
    #[command(flatten)]
    completion: Completion,
    #[command(flatten)]
    json: Json,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let mut settings = arguments.completion.settings();
    arguments.markers.add_to(&mut settings);
    let inputs = inputs::list(&arguments.paths);
    run_analysis(&inputs, &settings, &[Gate::Incomplete], &|analysis| {
        Ok(arguments.json.or_text(analysis, render))
    })
}

fn render(report: &Report) -> String {
    let findings = report
        .findings
        .iter()
        .filter(|finding| matches!(finding.tab, Tab::Health | Tab::State | Tab::Files));
    let tables = report
        .tables()
        .filter(|table| table.is(&tables::COMPLETION));
    let mut text = terminal::extract(findings, tables);
    if report.section(Tab::Health).is_none() {
        text += "There are no logs.\n";
    }
    text
}
