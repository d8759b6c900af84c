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

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use joblens_core::Job;
use joblens_report::settings::ColumnRole;
use joblens_report::{Knob, Report, Settings, rules};

use crate::{inputs, load, output};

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

impl Reporting {
    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        let text = |number: Option<u64>| number.map(|number| number.to_string());
        for (knob, value) in [
            (Knob::Series, self.series.clone()),
            (Knob::Warmup, text(self.warmup)),
            (Knob::BatchSize, text(self.batch_size)),
        ] {
            settings.set(knob.of(""), &value.unwrap_or_default());
        }
        let Columns { label, score, second_score, q, weight, user, id, segment, buckets } = &self.columns;
        for (role, column) in
            ColumnRole::ALL.into_iter().zip([label, score, second_score, q, weight, user, id, segment])
        {
            settings.set(Knob::Column.of(role.name()), column.as_deref().unwrap_or_default());
        }
        settings.set(Knob::Buckets.of(""), &text(*buckets).unwrap_or_default());
        if let Some(path) = &self.rules {
            let named = || path.display().to_string();
            settings.rules = rules::from_text(&fs::read_to_string(path).with_context(named)?)
                .map_err(|reason| anyhow!(reason))
                .with_context(named)?;
            for (number, rule) in (1..).zip(&settings.rules) {
                joblens_core::check_rule(rule).map_err(|reason| anyhow!("{}: rule {number}: {reason}", named()))?;
            }
        }
        Ok(settings)
    }

    /// Reads the paths, and prints the JSON or what `render` makes of the report.
    fn print(&self, paths: &[PathBuf], settings: &Settings, render: impl FnOnce(&Report) -> String) -> Result<Job> {
        let job = load::load(&inputs::list(paths), settings);
        output::print(&if self.json { job.json(settings) } else { render(&job.analyse(settings)) })?;
        ensure_understood(&job).map(|()| job)
    }
}

fn ensure_understood(job: &Job) -> Result<()> {
    ensure!(
        job.understood_any(),
        "nothing could be read: {}",
        job.problems().first().map_or("there are no files", String::as_str)
    );
    Ok(())
}
