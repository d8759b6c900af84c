//! `joblens check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use joblens_report::{Knob, Report, Settings, Tab};

use super::Reporting;
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Folders, archives, logs, or - for standard input
    #[arg(required = true, value_name = "DIR")]
    paths: Vec<PathBuf>,
    /// The text that ends a worker's log [default: the framework's own]
    #[arg(long, value_name = "TEXT")]
    worker_marker: Option<String>,
    /// The text that ends a parameter server's log
    #[arg(long, value_name = "TEXT")]
    server_marker: Option<String>,
    #[command(flatten)]
    roles: Roles,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(super) struct Roles {
    /// A worker's log is valid if its first line has this text
    #[arg(long, value_name = "TEXT")]
    first_line: Option<String>,
    /// Logs with this in their name are parameter servers' [default: the word ps or server]
    #[arg(long, value_name = "TEXT")]
    server_name: Option<String>,
}

impl Roles {
    pub(super) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.set(Knob::Check.of(""), "yes");
        settings.set(Knob::FirstLine.of(""), self.first_line.as_deref().unwrap_or_default());
        settings.set(Knob::ServerName.of(""), self.server_name.as_deref().unwrap_or_default());
        settings
    }
}

pub(crate) fn run(Arguments { paths, worker_marker, server_marker, roles, json }: &Arguments) -> Result<ExitCode> {
    let mut settings = roles.settings();
    settings.set(Knob::WorkerMarker.of(""), worker_marker.as_deref().unwrap_or_default());
    settings.set(Knob::ServerMarker.of(""), server_marker.as_deref().unwrap_or_default());
    let job = Reporting { json: *json, ..Reporting::default() }.print(paths, &settings, render)?;
    Ok(if job.is_all_complete(&settings) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn render(report: &Report) -> String {
    let findings =
        report.findings.iter().filter(|finding| matches!(finding.tab, Tab::Health | Tab::State | Tab::Files));
    let tables = report.tables().filter(|table| table.title == "Completion");
    let text: String =
        findings.map(terminal::finding).chain(tables.map(|table| terminal::table(table, usize::MAX))).collect();
    if report.section(Tab::Health).is_some() { text } else { text + "There are no logs.\n" }
}
