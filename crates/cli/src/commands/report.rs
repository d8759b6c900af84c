//! `joblens report`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use joblens_core::output::Gate;
use joblens_report::share::{Cover, Privacy};
use joblens_report::{Report, Tab, file, link};

use super::{Reporting, conclude};
use crate::inputs::{self, Input};
use crate::{output, stored, terminal, warn};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Files, folders, archives, or - for standard input. A report file is shown, or is the baseline for the rest
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exit 1 on this; may be repeated
    #[arg(long, value_name = "GATE", value_delimiter = ',')]
    fail_on: Vec<FailOn>,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    sharing: Sharing,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum FailOn {
    /// A run that failed
    Failed,
    /// A pass with an AUC drop, COPC drift, a data outage or accumulators that were not reset
    Drift,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sharing (credentials and e-mail addresses are always redacted)")]
struct Sharing {
    /// Print a link of at most 2,000 characters
    #[arg(long, conflicts_with_all = ["json", "markdown"])]
    link: bool,
    /// Put the whole report in the link, however long it gets
    #[arg(long, requires = "link")]
    full: bool,
    /// Where the site is; by default where `joblens serve` puts it
    #[arg(long, value_name = "URL", requires = "link", default_value = option_env!("JOBLENS_SITE_URL").unwrap_or("http://127.0.0.1:8080/"))]
    base_url: String,
    /// Print Markdown, for a ticket
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Write one HTML file with everything
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a report file, which the page opens and `joblens compare` takes as BASE
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Stands above the verdict
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// For the recipient
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Mask host names, addresses and home folders
    #[arg(long, conflicts_with = "json")]
    mask_hosts: bool,
    /// Leave out all text of the logs
    #[arg(long, conflicts_with = "json")]
    no_log_text: bool,
}

pub(crate) fn run(
    Arguments {
        paths,
        reporting,
        fail_on,
        sharing,
    }: &Arguments,
) -> Result<ExitCode> {
    let mut settings = reporting.settings()?;
    let all = inputs::list(paths);
    if let [only] = &all[..]
        && let Some(report) = stored::read(only)?
    {
        ensure!(
            fail_on.is_empty(),
            "--fail-on needs the job's own files, not a report file"
        );
        ensure!(
            !reporting.json || report.json.is_some(),
            "{} was saved without its JSON",
            only.name
        );
        report
            .left_out
            .sentence()
            .inspect(|sentence| warn(&format!("{}: {sentence}", only.name)));
        let json = report.json.clone().filter(|_| reporting.json);
        let text = if sharing.is_asked() {
            sharing.share(report, &all)?
        } else {
            terminal::render(&report)
        };
        return output::print(&json.unwrap_or(text)).map(|()| ExitCode::SUCCESS);
    }
    let gate = |fail_on: &FailOn| match fail_on {
        FailOn::Failed => Gate::Failed,
        FailOn::Drift => Gate::Drift,
    };
    let gates: Vec<Gate> = fail_on.iter().map(gate).collect();
    conclude(
        stored::take_baselines(paths, &all, &mut settings)?,
        &settings,
        &gates,
        &|analysis| {
            if !sharing.is_asked() {
                return Ok(reporting.text(analysis, terminal::render));
            } else if !analysis.understood_any() {
                return Ok(String::new());
            }
            let text = sharing.share(joblens_core::output::report_with_json(analysis), &all)?;
            Ok(if reporting.json {
                joblens_core::output::json(analysis)
            } else {
                text
            })
        },
    )
}

impl Sharing {
    fn is_asked(&self) -> bool {
        self.link
            || self.markdown
            || self.html.is_some()
            || self.output.is_some()
            || self.mask_hosts
            || self.no_log_text
    }

    /// Writes the files that were asked for, and gives the one thing to print.
    fn share(&self, mut report: Report, inputs: &[Input]) -> Result<String> {
        report.cover = Cover::new(
            self.title.as_ref().unwrap_or(&report.cover.title),
            self.note.as_ref().unwrap_or(&report.cover.note),
        );
        let shared = report.for_sharing(Privacy {
            masks_places: self.mask_hosts,
            drops_log_text: self.no_log_text,
        });
        let save = |path: &Option<PathBuf>, content: fn(&Report) -> String| {
            path.iter().try_for_each(|path| {
                output::write(path, inputs, |out| {
                    out.write_all(content(&shared).as_bytes())
                })
            })
        };
        save(&self.html, Report::to_html)?;
        save(&self.output, file::write)?;
        Ok(match (&self.html, &self.output) {
            _ if self.link => self.url(&shared)? + "\n",
            _ if self.markdown => shared.to_markdown(Tab::Overview),
            (None, None) => terminal::render(&shared),
            _ => String::new(),
        })
    }

    fn url(&self, shared: &Report) -> Result<String> {
        ensure!(
            self.base_url.len() <= link::BUDGET / 2,
            "--base-url leaves no room for the report"
        );
        let (url, kept) =
            if self.full { link::full } else { link::short }(shared, &self.base_url, Tab::Overview);
        kept.left_out
            .sentence()
            .inspect(|sentence| warn(&format!("{sentence} --html and --output have everything.")));
        Ok(url)
    }
}
