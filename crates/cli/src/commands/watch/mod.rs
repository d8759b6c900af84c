//! `joblens watch`: polls the inputs, and shows the verdict whenever it may have changed.
//!
//! `sources` lists the inputs, `follower` reads what is new in them, and `view` and `html` show it.

mod follower;
mod html;
mod sources;
mod view;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use joblens_core::Analysis;
use joblens_core::output::{Gate, breach, report};
use joblens_report::follow::Observation;

use self::follower::Follower;
use self::html::HtmlFile;
use self::sources::Sources;
use self::view::View;
use super::flags::Reporting;
use crate::{clock, inputs, warn};

/// The seconds that a flag takes.
const SECONDS: RangeInclusive<f64> = 0.01..=1e6;
/// A long first reading does not delay the next look by more than this.
const MAX_EXTRA_REST: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exit 1 as soon as this holds; may be repeated
    #[arg(long, value_name = "GATE", value_delimiter = ',')]
    fail_on: Vec<FailOn>,
    /// Look at the files this often
    #[arg(long, value_name = "SECONDS", default_value = "0.5", value_parser = parse_seconds)]
    interval: f64,
    /// Call a run silent after this long without a write, whatever its rhythm
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    silent_after: Option<f64>,
    /// Keep the whole report in this HTML file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    /// A run that failed
    Failed,
    /// A run that has written nothing for longer than its rhythm explains
    Silent,
}

impl FailOn {
    fn gate(self) -> Gate {
        match self {
            Self::Failed => Gate::Failed,
            Self::Silent => Gate::Silent,
        }
    }
}

fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok().filter(|own| SECONDS.contains(own));
    seconds.ok_or("it must be a number of seconds from 0.01 to 1000000")
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let settings = arguments.reporting.settings()?;
    let mut sources = Sources::new(&arguments.paths, arguments.html.as_deref())?;
    let mut html = HtmlFile::new(&arguments.html, &mut sources, &arguments.reporting)?;
    let mut view = View::new(arguments.reporting.json.is_asked);
    let observation = Observation {
        utc_offset: clock::utc_offset(),
        is_watched: true,
        silent_after: arguments.silent_after,
        ..Observation::default()
    };
    let mut follower = Follower::new(&settings, observation);
    loop {
        let start = Instant::now();
        let listing = sources.list()?;
        if let Some(mut analysis) = follower.look(&listing) {
            // To leave a pipe would end the job that writes to it.
            let is_over = listing.is_exhausted || (analysis.has_ended() && !listing.has_open_pipe);
            if is_over {
                analysis = follower.finish(&listing);
            }
            let breaches = arguments.breaches(&analysis);
            let is_last = is_over || !breaches.is_empty();
            let report = report(&analysis);
            html.take(&report, is_last)?;
            view.show(&analysis, &report, is_last)?;
            if is_last && !analysis.understood_any() {
                return Err(inputs::nothing_read(follower.first_problem().as_ref()));
            }
            if is_last {
                breaches.iter().for_each(|reason| warn(reason));
                return Ok(super::exit_code(breaches.is_empty()));
            }
        }
        html.catch_up()?;
        // It rests for at least as long as it has worked, since a login node is shared.
        let worked = start.elapsed();
        let interval = Duration::from_secs_f64(arguments.interval);
        let rest_of_interval = interval.saturating_sub(worked);
        let least_rest = worked.min(MAX_EXTRA_REST);
        thread::sleep(rest_of_interval.max(least_rest));
    }
}

impl Arguments {
    fn breaches(&self, analysis: &Analysis) -> Vec<String> {
        let gates = self.fail_on.iter().map(|own| own.gate());
        gates.filter_map(|gate| breach(analysis, gate)).collect()
    }
}
