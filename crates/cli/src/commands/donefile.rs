//! `joblens donefile`: reads and extends the files in which a Paddle job lists what it saved.

mod append;
mod locked;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Error, Result};
use joblens_core::Analysis;
use joblens_core::compat::donefile::{
    Answer, Product, check_donefiles, is_named_donefile, last_saved, list_passes,
};
use joblens_report::{SettingKey, Settings};
use walkdir::{DirEntry, WalkDir};

pub(crate) use self::locked::LOCK_FILE;
use super::flags::Encoding;
use super::{exit_code, given};
use crate::{clock, inputs, load, output, warn};

/// The donefiles lie at the top of an output folder.
const DONEFILE_DEPTH: usize = 1;
/// A cache file lies in it at `DAY/base/000_cache/sparse_cache.meta`.
const CACHE_DEPTH: usize = 4;

#[derive(clap::Subcommand)]
pub(crate) enum Action {
    /// Print the newest save: day, pass, path, key, next day and next pass, with tabs between. Exit
    /// 1 if there is none
    #[command(after_help = "Example:\n  joblens donefile last output/ --kind patch")]
    Last {
        #[command(flatten)]
        reading: Reading,
        #[arg(long, default_value = "model")]
        kind: Kind,
        /// Pass over saves whose pass was flagged, in monitor_data or in a log among the paths
        #[arg(long)]
        healthy: bool,
    },
    /// List missing, duplicate, out-of-order, torn and late records, and patches without a base.
    /// Exit 1 if there are any
    #[command(after_help = "Example:\n  joblens donefile check output/")]
    Check(Reading),
    /// Add a record, atomically and under a lock. Exit 1 if the rule against duplicates forbids it
    #[command(
        subcommand,
        after_help = "Example:\n  joblens donefile append model output/ \
                      --day 20250102 --pass 3 --key 17"
    )]
    Append(append::Record),
    /// Print each pass of a day with its data splits
    #[command(after_help = "Example:\n  joblens donefile passes --hours 8..17 \
                            --split-interval 30 --splits-per-pass 2")]
    Passes {
        #[command(flatten)]
        timing: Timing,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Kind {
    Model,
    Base,
    Patch,
}

#[derive(clap::Args)]
pub(crate) struct Reading {
    /// The job's output folder, donefiles, logs, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    timing: Timing,
    #[command(flatten)]
    encoding: Encoding,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(crate) struct Timing {
    /// The hours that have data: 5, 8..17 or '{8..17}' [default: 0..23]
    #[arg(long, requires = "split_interval")]
    hours: Option<String>,
    /// The minutes of data in one split
    #[arg(long, value_name = "MINUTES")]
    split_interval: Option<String>,
    /// [default: 1]
    #[arg(
        long,
        alias = "split-per-pass",
        value_name = "N",
        requires = "split_interval"
    )]
    splits_per_pass: Option<String>,
    /// The data is in folders named HH, not HHMM
    #[arg(long, requires = "split_interval")]
    hourly: bool,
}

impl Timing {
    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        settings.schedule.hours = given(&self.hours);
        settings.schedule.is_hourly = self.hourly;
        settings.set(
            SettingKey::SplitInterval,
            self.split_interval.as_deref().unwrap_or_default(),
        )?;
        settings.set(
            SettingKey::SplitsPerPass,
            self.splits_per_pass.as_deref().unwrap_or_default(),
        )?;
        Ok(settings)
    }
}

pub(crate) fn run(action: &Action) -> Result<ExitCode> {
    match action {
        Action::Last {
            reading,
            kind,
            healthy,
        } => {
            let product = match kind {
                Kind::Model => Product::Model,
                Kind::Base => Product::Base,
                Kind::Patch => Product::Patch,
            };
            reading.answer(DONEFILE_DEPTH, |analysis| {
                last_saved(analysis, product, *healthy, clock::unix_now().as_secs())
            })
        }
        Action::Check(reading) => reading.answer(CACHE_DEPTH, check_donefiles),
        Action::Append(record) => append::run(record),
        Action::Passes { timing, json } => {
            let answer = list_passes(&timing.settings()?).map_err(Error::msg)?;
            print_answer(&answer, *json)
        }
    }
}

impl Reading {
    /// Reads the paths, with folders searched to this depth, and prints the answer to a question.
    fn answer(
        &self,
        depth: usize,
        ask: impl FnOnce(&Analysis) -> Result<Answer, String>,
    ) -> Result<ExitCode> {
        let mut files = Vec::new();
        for path in &self.paths {
            if path.is_dir() {
                files.extend(donefiles_in(path, depth)?);
            } else {
                files.push(path.clone());
            }
        }
        let mut settings = self.timing.settings()?;
        self.encoding.add_to(&mut settings);
        let answer = ask(&load::analyse(&inputs::list(&files), &settings)).map_err(Error::msg)?;
        print_answer(&answer, self.json)
    }
}

fn print_answer(answer: &Answer, as_json: bool) -> Result<ExitCode> {
    for warning in &answer.warnings {
        warn(warning);
    }
    output::print(if as_json { &answer.json } else { &answer.text })?;
    Ok(exit_code(answer.is_success))
}

fn donefiles_in(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(folder).max_depth(depth).into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(leads_to_donefile) {
        let entry = entry.with_context(|| format!("could not list {}", folder.display()))?;
        if !entry.path().is_dir() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// Keeps the search out of the models themselves, which may be terabytes.
fn leads_to_donefile(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    match entry.depth() {
        0 => true,
        _ if !entry.file_type().is_dir() => {
            is_named_donefile(&name) && !name.starts_with('.') && !name.contains(output::DRAFT)
        }
        1 => name.bytes().all(|byte| byte.is_ascii_digit()),
        2 => name == "base" || name.starts_with("delta-"),
        _ => name.ends_with("_cache"),
    }
}
