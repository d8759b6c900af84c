//! `joblens check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use joblens_core::output::Gate;
use joblens_report::{Report, Settings, Tab};

use super::{Encoding, Markers, Reporting, conclude, given};
use crate::{inputs, terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Folders, archives, logs, or - for standard input
    #[arg(required = true, value_name = "DIR")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    markers: Markers,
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
    #[command(flatten)]
    encoding: Encoding,
}

impl Roles {
    pub(super) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.completion.is_asked = Some(true);
        settings.files.encoding = self.encoding.label();
        settings.completion.first_line = given(&self.first_line);
        settings.completion.server_name = given(&self.server_name);
        settings
    }
}

pub(crate) fn run(
    Arguments {
        paths,
        markers,
        roles,
        json,
    }: &Arguments,
) -> Result<ExitCode> {
    let mut settings = roles.settings();
    markers.add_to(&mut settings);
    let reporting = Reporting {
        json: *json,
        ..Reporting::default()
    };
    conclude(
        &inputs::list(paths),
        &settings,
        &[Gate::Incomplete],
        &|analysis| Ok(reporting.text(analysis, render)),
    )
}

fn render(report: &Report) -> String {
    let findings = report
        .findings
        .iter()
        .filter(|finding| matches!(finding.tab, Tab::Health | Tab::State | Tab::Files));
    let tables = report
        .tables()
        .filter(|table| table.is(&joblens_core::output::tables::COMPLETION));
    let text = terminal::extract(findings, tables);
    if report.section(Tab::Health).is_some() {
        text
    } else {
        text + "There are no logs.\n"
    }
}
