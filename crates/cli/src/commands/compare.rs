//! `joblens compare`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use joblens_core::output::Gate;
use joblens_report::share::Privacy;
use joblens_report::text::shortest_names;
use joblens_report::{Finding, Report, Tab, Table, Tone};

use super::{Reporting, conclude};
use crate::{inputs, stored, terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A log, a folder or archive of repeats, or a report file
    base: PathBuf,
    /// The same, for the candidate
    other: PathBuf,
    /// Exit 1 if OTHER is slower by more than this, or failed, has no throughput or has another unit
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_if_slower: Option<f64>,
    /// Exit 1 also if the verdict is unclear
    #[arg(long)]
    strict: bool,
    /// How far single runs are taken to differ by chance [default: 2%]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    noise_floor: Option<f64>,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    reporting: Reporting,
}

fn percent(text: &str) -> Result<f64, String> {
    let value: f64 = text
        .trim_end_matches('%')
        .parse()
        .ok()
        .filter(|value| (0.0..100.0).contains(value))
        .ok_or("give a percentage, like 3%")?;
    if !text.ends_with('%') && value > 0.0 && value < 1.0 {
        Err(format!("write {value}% or {}%", value * 100.0))
    } else {
        Ok(value)
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let Arguments {
        base,
        other,
        fail_if_slower,
        strict,
        reporting,
        ..
    } = arguments;
    let real = |path: &PathBuf| {
        if path.as_os_str() == "-" {
            Ok(path.clone())
        } else {
            path.canonicalize()
                .or_else(|error| path.metadata().map(|_| path.clone()).map_err(|_| error))
        }
    };
    let real_base = real(base).with_context(|| base.display().to_string())?;
    ensure!(
        real(other).ok().is_none_or(|other| other != real_base),
        "BASE and OTHER are the same"
    );
    let mut settings = reporting.settings()?;
    let paths = [base, other].map(|path| inputs::name_of(path));
    let names = shortest_names(&paths.each_ref().map(|path| path.trim_end_matches('/')));
    settings.runs.sides = paths
        .iter()
        .cloned()
        .zip(names.iter().map(|&name| name.into()))
        .collect();
    settings.compare.baseline = Some(names[0].into());
    let mut sides = vec![base.clone(), other.clone()];
    if base.is_file()
        && stored::take_baselines(&sides[..1], &inputs::list(&sides[..1]), &mut settings)?
            .is_empty()
    {
        let [baseline] = &mut settings.baselines[..] else {
            bail!(
                "{} holds several configurations; BASE must be one",
                base.display()
            )
        };
        baseline.name = names[0].into();
        sides.remove(0);
    }
    settings.compare.tolerance = fail_if_slower.filter(|allowed| *allowed > 0.0);
    settings.compare.noise_floor = arguments.noise_floor;
    let gate = (fail_if_slower.is_some() || *strict).then_some(Gate::Slower {
        allowed: *fail_if_slower,
        is_strict: *strict,
    });
    let render = if arguments.markdown {
        as_markdown
    } else {
        as_text
    };
    conclude(
        &inputs::list(&sides),
        &settings,
        gate.as_slice(),
        &|analysis| Ok(reporting.text(analysis, render)),
    )
}

fn findings(report: &Report) -> impl Iterator<Item = &Finding> {
    report.findings.iter().filter(|finding| {
        finding.tab == Tab::Compare || finding.tab == Tab::Files || finding.tone == Tone::Bad
    })
}

fn tables(report: &Report) -> impl Iterator<Item = &Table> {
    report.tables().filter(|table| {
        table.is(&joblens_core::output::tables::COMPARISON)
            || table.is(&joblens_core::output::tables::CHANGES)
    })
}

fn as_text(report: &Report) -> String {
    terminal::extract(findings(report), tables(report))
}

fn as_markdown(report: &Report) -> String {
    let report = &report.for_sharing(Privacy::default());
    let sentences = findings(report).map(Finding::to_markdown);
    sentences
        .chain(tables(report).map(|table| format!("\n{}", table.to_markdown())))
        .collect()
}
