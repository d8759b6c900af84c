//! Puts into words each episode: a stretch of passes that have the same flag.

use joblens_report::text::counted;
use joblens_report::{Code, Evidence, Finding, Tab, Tone, number};
use strum::VariantArray;

use super::NamedStream;
use super::words::{flag_tone, format_span};
use crate::analysis::passes::{Flag, Pass};
use crate::formats::pass_metrics::{Metric, Span};

const HEALTHY: Code = Code::new("passes-healthy");
const NOT_COMPARED: Code = Code::new("passes-not-compared");
const MISSING: Code = Code::new("passes-missing");

/// The latest episodes of one flag in one stream get this many findings. The table has the rest.
const MAX_EPISODES: usize = 3;

const BLAME_THE_DATA: &str =
    "Look at what feeds the job. The metrics of such a pass say nothing of the model.";

pub(super) fn findings(streams: &[NamedStream], tab: Tab) -> Vec<Finding> {
    let mut findings = Vec::from_iter(all_clear(streams, tab));
    for stream in streams {
        for flag in Flag::VARIANTS {
            findings.extend(episode_findings(stream, *flag, tab));
        }
        findings.extend(gap_finding(stream, tab));
    }
    findings
}

fn evidence(pass: &Pass) -> Evidence {
    Evidence::new(&pass.path, pass.metrics.line)
}

/// The finding that no pass has a fault, if that is so.
fn all_clear(streams: &[NamedStream], tab: Tab) -> Option<Finding> {
    let passes = || streams.iter().flat_map(|named| &named.stream.passes);
    if passes().flat_map(Pass::flags).any(Flag::is_fault) {
        return None;
    }
    let last = streams.last()?.stream.last();
    let lines = counted(passes().count(), "line");
    let auc = number::fixed(last.metrics.value(Metric::Auc), 3);
    let summary = format!("{lines} of metrics by pass. The last AUC is {auc}.");
    let finding = if passes().any(|pass| pass.is_compared) {
        let text = format!("No AUC drop, COPC drift or data outage in {summary}");
        Finding::new(HEALTHY, Tone::Good, tab, text)
    } else {
        let text = format!("There is no earlier pass to compare with: {summary}");
        Finding::new(NOT_COMPARED, Tone::Neutral, tab, text)
    };
    Some(finding.evidence(evidence(last)))
}

fn gap_finding(named: &NamedStream, tab: Tab) -> Option<Finding> {
    let passes = &named.stream.passes;
    let last = passes.iter().rfind(|pass| pass.missing_before.is_some())?;
    let place = with_stream_name(format_span(last.missing_before?), named);
    let text = format!("There are no metrics for {place}.");
    let mut finding = Finding::new(MISSING, Tone::Warning, tab, text).evidence(evidence(last));
    let count = passes
        .iter()
        .filter(|pass| pass.missing_before.is_some())
        .count();
    if count > 1 {
        finding = finding.detail(format!("There are {} in all.", counted(count, "gap")));
    }
    Some(finding)
}

fn episode_findings(named: &NamedStream, flag: Flag, tab: Tab) -> Vec<Finding> {
    let episodes = named.stream.episodes(flag);
    let untold = episodes.len().saturating_sub(MAX_EPISODES);
    let finding = |episode: &&[Pass]| {
        let place = with_stream_name(format_place(episode), named);
        let worst = worst_pass(episode, flag);
        let mut detail = meaning(flag, worst).to_owned();
        if untold > 0 {
            detail += &format!(" It happens {}.", counted(episodes.len(), "time"));
        }
        Finding::new(
            code(flag),
            flag_tone(flag),
            tab,
            sentence(flag, worst, &place),
        )
        .detail(detail)
        .evidence(evidence(&episode[0]))
    };
    episodes[untold..].iter().map(finding).collect()
}

fn with_stream_name(place: String, named: &NamedStream) -> String {
    match &named.name {
        Some(name) => format!("{place} ({name})"),
        None => place,
    }
}

/// The episode's passes, or its lines if they name no passes.
fn format_place(episode: &[Pass]) -> String {
    let first = &episode[0].metrics;
    let last = &episode[episode.len() - 1].metrics;
    match first.slot().zip(last.slot()) {
        Some((first, last)) => format_span(Span::new(first, last)),
        None if episode.len() == 1 => format!("line {}", first.line),
        None => format!("lines {} to {}", first.line, last.line),
    }
}

/// The first of the passes that are furthest from what was expected.
fn worst_pass(episode: &[Pass], flag: Flag) -> &Pass {
    let distance = |pass: &Pass| Some(pass.shortfall(flag)?.distance());
    let mut worst = &episode[0];
    for pass in episode {
        if distance(pass) > distance(worst) {
            worst = pass;
        }
    }
    worst
}

fn code(flag: Flag) -> Code {
    Code::new(match flag {
        Flag::AucDrop => "pass-auc-drop",
        Flag::CalibrationShift => "pass-calibration-shift",
        Flag::NoValue => "pass-no-value",
        Flag::LowVolume => "pass-low-volume",
        Flag::EmptyPass => "pass-empty",
        Flag::OneClass => "pass-one-class",
        Flag::NotReset => "pass-not-reset",
        Flag::RepeatedAfterRestart => "pass-repeated",
    })
}

fn sentence(flag: Flag, worst: &Pass, place: &str) -> String {
    let format = |value: f64| match flag {
        Flag::LowVolume => number::count(value as u64),
        _ => number::fixed(value, 3),
    };
    // Only the flags that have a shortfall use these.
    let [found, usual] = worst
        .shortfall(flag)
        .map(|shortfall| [shortfall.found, shortfall.expected].map(format))
        .unwrap_or_default();
    match flag {
        Flag::AucDrop => format!("AUC drops to {found}, from about {usual}, at {place}."),
        Flag::CalibrationShift => {
            format!("COPC drifts to {found}, from about {usual}, at {place}.")
        }
        Flag::NoValue => format!("A metric is nan or None at {place}."),
        Flag::LowVolume => {
            format!("Data outage at {place}: {found} rows in place of about {usual}.")
        }
        Flag::EmptyPass if !worst.metrics.has(Metric::Count) => format!(
            "Probably a data outage at {place}: an AUC of exactly 0.5 is what a pass without rows \
             prints."
        ),
        Flag::EmptyPass => format!("Data outage at {place}: no rows."),
        Flag::OneClass => format!("Data outage at {place}: all rows have the same label."),
        Flag::NotReset => {
            format!("The accumulators were not reset at {place}: the row count only adds up.")
        }
        Flag::RepeatedAfterRestart => format!("The job went through {place} again."),
    }
}

fn meaning(flag: Flag, worst: &Pass) -> &'static str {
    match flag {
        Flag::AucDrop => {
            "The model ranks worse. Look for a broken feature or a change in the data."
        }
        Flag::CalibrationShift if worst.metrics.value(Metric::Copc) < 1.0 => {
            "The model predicts more clicks than there are."
        }
        Flag::CalibrationShift => "The model predicts fewer clicks than there are.",
        Flag::NoValue => "The accumulators were not found, or the predictions are not finite.",
        Flag::EmptyPass if !worst.metrics.has(Metric::Count) => {
            "So does a pass without clicks, or a model that gives all rows one score."
        }
        Flag::LowVolume | Flag::EmptyPass | Flag::OneClass => BLAME_THE_DATA,
        Flag::NotReset => {
            "Each line then covers the earlier passes too, which hides a bad one. Call set_zero on \
             them after each pass."
        }
        Flag::RepeatedAfterRestart => "It was probably restarted from an earlier checkpoint.",
    }
}
