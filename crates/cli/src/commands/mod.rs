//! One module for each command, and what those that make a report share.

pub(crate) mod check;
pub(crate) mod clean;
pub(crate) mod compare;
pub(crate) mod grep;
pub(crate) mod paddle_analysis;
pub(crate) mod report;
pub(crate) mod state;
pub(crate) mod sweep;
pub(crate) mod trace;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use joblens_core::Job;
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
        let problems = job.problems();
        ensure!(
            job.understood_any(),
            "nothing could be read: {}",
            problems.first().map_or("there are no files", String::as_str)
        );
        Ok(job)
    }
}
