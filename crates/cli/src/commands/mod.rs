//! One module for each command, and what those that make a report share.

pub(crate) mod check;
pub(crate) mod clean;
pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod donefile;
pub(crate) mod grep;
pub(crate) mod paddle_analysis;
pub(crate) mod program;
pub(crate) mod report;
pub(crate) mod scan;
pub(crate) mod serve;
pub(crate) mod state;
pub(crate) mod sweep;
pub(crate) mod trace;

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use clap::Args;
use joblens_core::Analysis;
use joblens_core::output::{self as core_output, Gate};
use joblens_report::rules::{self, Rule};
use joblens_report::settings::{ColumnRole, LogScope};
use joblens_report::{Report, Settings};

use crate::inputs::{self, Input};
use crate::{load, output, warn};

#[derive(Args, Default)]
struct Reporting {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also find the series of a rules file, as the page saves it
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Take the throughput from the series of this label, in the logs that have it
    #[arg(long, value_name = "LABEL")]
    series: Option<String>,
    /// Start the steady state at this step
    #[arg(long, value_name = "STEP")]
    warmup: Option<u64>,
    /// Samples in a step, on all devices together; turns steps/s into samples/s
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    batch_size: Option<u64>,
    #[command(flatten)]
    encoding: Encoding,
    #[command(flatten)]
    columns: Columns,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Columns of predictions (a name, a number from 1, or none)")]
struct Columns {
    /// 0 or 1
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// The predicted chance of a click, or its logit
    #[arg(long, value_name = "COLUMN")]
    score: Option<String>,
    /// Another model's, to compare with
    #[arg(long, value_name = "COLUMN")]
    second_score: Option<String>,
    /// For the mean q
    #[arg(long, value_name = "COLUMN")]
    q: Option<String>,
    /// Each row's weight
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// For GAUC
    #[arg(long, value_name = "COLUMN")]
    user: Option<String>,
    /// Joins two files' rows
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// To break the metrics down by
    #[arg(long, value_name = "COLUMN")]
    segment: Option<String>,
    /// Paddle's num_thresholds plus 1 [default: 4096]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(2..=1_048_577))]
    buckets: Option<u64>,
}

#[derive(Args, Default)]
struct Encoding {
    /// The encoding of files without a byte order mark, such as gbk or latin1 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding_label)]
    encoding: Option<String>,
}

impl Encoding {
    fn label(&self) -> Option<String> {
        self.encoding.clone()
    }
}

fn encoding_label(text: &str) -> Result<String, &'static str> {
    if joblens_core::is_encoding(text) {
        Ok(text.trim().to_ascii_lowercase())
    } else {
        Err("give a name such as utf-8, utf-16le, latin1, windows-1251, gbk, shift_jis or euc-kr")
    }
}

#[derive(Args)]
struct Markers {
    /// The text that ends a worker's log [default: the framework's own]
    #[arg(long, value_name = "TEXT")]
    worker_marker: Option<String>,
    /// The text that ends a parameter server's log
    #[arg(long, value_name = "TEXT")]
    server_marker: Option<String>,
}

impl Markers {
    fn add_to(&self, settings: &mut Settings) {
        settings.completion.worker_marker = given(&self.worker_marker);
        settings.completion.server_marker = given(&self.server_marker);
    }
}

impl Reporting {
    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        let throughput = &mut settings.throughput;
        throughput.series.set(LogScope::All, given(&self.series));
        throughput
            .warmup
            .set(LogScope::All, self.warmup.map(|step| step as f64));
        throughput
            .batch_size
            .set(LogScope::All, self.batch_size.map(|size| size as f64));
        let Columns {
            label,
            score,
            second_score,
            q,
            weight,
            user,
            id,
            segment,
            buckets,
        } = &self.columns;
        for (role, column) in ColumnRole::ALL.into_iter().zip([
            label,
            score,
            second_score,
            q,
            weight,
            user,
            id,
            segment,
        ]) {
            settings
                .ctr
                .columns
                .extend(given(column).map(|column| (role, column)));
        }
        settings.ctr.buckets = *buckets;
        settings.files.encoding = self.encoding.label();
        if let Some(path) = &self.rules {
            settings.rules = Input::one(path).parse(rules::MAX_BYTES, checked_rules)?;
        }
        Ok(settings)
    }

    /// The JSON, or what `render` makes of the report.
    fn text(&self, analysis: &Analysis, render: fn(&Report) -> String) -> String {
        if self.json {
            core_output::json(analysis)
        } else {
            render(&core_output::report(analysis))
        }
    }
}

fn checked_rules(text: &str) -> Result<Vec<Rule>, String> {
    let rules = rules::from_text(text)?;
    for (number, rule) in (1..).zip(&rules) {
        joblens_core::check_rule(rule).map_err(|reason| format!("rule {number}: {reason}"))?;
    }
    Ok(rules)
}

/// Reads the inputs and analyses them once, prints what `present` makes of that, and tries the gates.
fn conclude<'a>(
    inputs: impl IntoIterator<Item = &'a Input>,
    settings: &Settings,
    gates: &[Gate],
    present: &dyn Fn(&Analysis) -> Result<String>,
) -> Result<ExitCode> {
    // The program ends after this, and freeing thousands of logs would only delay that.
    let job = ManuallyDrop::new(load::load(inputs, settings));
    let analysis = ManuallyDrop::new(Analysis::new(&job, settings));
    output::print(&present(&analysis)?)?;
    if !analysis.understood_any() {
        return Err(inputs::nothing_read(job.problems().first()));
    }
    let breaches = gates
        .iter()
        .filter_map(|gate| core_output::breach(&analysis, *gate))
        .inspect(|reason| warn(reason));
    Ok(exit_code(breaches.count() == 0))
}

fn exit_code(has_passed: bool) -> ExitCode {
    if has_passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// A flag's text without the blanks around it, unless nothing is left.
fn given(flag: &Option<String>) -> Option<String> {
    flag.as_deref()
        .map(str::trim)
        .filter(|text| !text.is_empty())
        .map(String::from)
}

/// Since 1970.
fn now() -> Duration {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
}
