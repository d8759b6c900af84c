//! Puts into words each stretch of passes that have the same thing the matter.

use joblens_report::text::{counted, file_name};
use joblens_report::{Evidence, Finding, Tab, Tone, number};

use crate::analysis::passes::flags::Flag;
use crate::analysis::passes::streams::{Pass, Stream};
use crate::formats::pass_metrics::slots::spelled_span;
use crate::formats::pass_metrics::{AUC, COPC, COUNT};

/// Of one kind in one stream, the latest; the table has the rest.
const MAX_SENTENCES: usize = 3;

pub(crate) fn tone_of(flag: Flag) -> Tone {
    match flag {
        Flag::AucDrop | Flag::CalibrationShift => Tone::Bad,
        Flag::RepeatedAfterRestart => Tone::Neutral,
        _ => Tone::Warning,
    }
}

/// As much as tells it from the others; nothing if it is alone.
pub(crate) fn name_of(stream: &Stream, all: &[&Stream]) -> String {
    let first = &stream.passes[0];
    let paths = || all.iter().map(|other| other.passes[0].path);
    let has_namesake =
        paths().any(|path| path != first.path && file_name(path) == file_name(first.path));
    let file = if has_namesake {
        first.path
    } else {
        file_name(first.path)
    };
    let shares_file = paths().filter(|path| *path == first.path).count() > 1;
    let parts = [
        (file, paths().any(|path| path != first.path)),
        (stream.label, shares_file),
    ];
    let shown = parts
        .iter()
        .filter(|(part, is_needed)| *is_needed && !part.is_empty());
    shown.map(|(part, _)| *part).collect::<Vec<_>>().join(", ")
}

pub(crate) fn originals<'a>(streams: &'a [Stream<'a>]) -> Vec<&'a Stream<'a>> {
    streams.iter().filter(|stream| !stream.is_copy).collect()
}

pub(crate) fn findings(streams: &[&Stream], tab: Tab) -> Vec<Finding> {
    let mut findings = Vec::new();
    for stream in streams {
        let name = Some(name_of(stream, streams)).filter(|name| !name.is_empty());
        let name = name.map_or(String::new(), |name| format!(" ({name})"));
        let finding = |tone, text: String, pass: &Pass| {
            Finding::new(joblens_report::Code::UNKNOWN, tone, tab, text)
                .evidence(Evidence::new(pass.path, pass.metrics.line))
        };
        for flag in Flag::ALL {
            let has = |pass: &Pass| pass.expected(flag).is_some();
            let episodes: Vec<_> = stream
                .passes
                .chunk_by(|a, b| has(a) == has(b))
                .filter(|run| has(&run[0]))
                .collect();
            let untold = episodes.len().saturating_sub(MAX_SENTENCES);
            for episode in &episodes[untold..] {
                let (text, meaning) = describe(flag, episode, &(place(episode) + &name));
                let count = if untold > 0 {
                    format!(" It happens {}.", counted(episodes.len(), "time"))
                } else {
                    "".into()
                };
                findings.push(
                    finding(tone_of(flag), text, &episode[0]).detail(format!("{meaning}{count}")),
                );
            }
        }
        let gaps: Vec<_> = stream
            .passes
            .iter()
            .filter_map(|pass| Some((pass, pass.missing_before?)))
            .collect();
        if let Some((pass, span)) = gaps.last() {
            let more = if gaps.len() > 1 {
                format!("There are {} in all.", counted(gaps.len(), "gap"))
            } else {
                "".into()
            };
            let text = format!("There are no metrics for {}{name}.", spelled_span(*span));
            findings.push(finding(Tone::Warning, text, pass).detail(more));
        }
    }
    findings
}

fn place(episode: &[Pass]) -> String {
    let (first, last) = (episode[0].metrics, episode[episode.len() - 1].metrics);
    match first.slot().zip(last.slot()) {
        Some((first, last)) => spelled_span([first, last]),
        None if episode.len() == 1 => format!("line {}", first.line),
        None => format!("lines {} to {}", first.line, last.line),
    }
}

/// With the figures of its worst pass.
fn describe(flag: Flag, episode: &[Pass], place: &str) -> (String, &'static str) {
    let value = |pass: &Pass| match flag {
        Flag::AucDrop => pass.metrics.value(AUC),
        Flag::CalibrationShift => pass.metrics.value(COPC),
        _ => pass.rows,
    };
    let expected = |pass: &Pass| pass.expected(flag).unwrap_or(f64::NAN);
    let miss = |pass: &Pass| (value(pass) - expected(pass)).abs();
    let worst = episode.iter().fold(&episode[0], |worst, pass| {
        if miss(pass) > miss(worst) {
            pass
        } else {
            worst
        }
    });
    let [found, usual] = [value(worst), expected(worst)].map(|value| {
        if flag == Flag::LowVolume {
            number::count(value as u64)
        } else {
            number::fixed(value, 3)
        }
    });
    const BLAME_THE_DATA: &str =
        "Look at what feeds the job. The metrics of such a pass say nothing of the model.";
    match flag {
        Flag::AucDrop => (
            format!("AUC drops to {found}, from about {usual}, at {place}."),
            "The model ranks worse. Look for a broken feature or a change in the data.",
        ),
        Flag::CalibrationShift => (
            format!("COPC drifts to {found}, from about {usual}, at {place}."),
            if worst.metrics.value(COPC) < 1.0 {
                "The model predicts more clicks than there are."
            } else {
                "The model predicts fewer clicks than there are."
            },
        ),
        Flag::NoValue => (
            format!("A metric is nan or None at {place}."),
            "The accumulators were not found, or the predictions are not finite.",
        ),
        Flag::LowVolume => (
            format!("Data outage at {place}: {found} rows in place of about {usual}."),
            BLAME_THE_DATA,
        ),
        Flag::EmptyPass if worst.metrics.values[COUNT].is_none() => (
            format!(
                "Probably a data outage at {place}: an AUC of exactly 0.5 is what a pass without rows prints."
            ),
            "So does a pass without clicks, or a model that gives all rows one score.",
        ),
        Flag::EmptyPass => (format!("Data outage at {place}: no rows."), BLAME_THE_DATA),
        Flag::OneClass => (
            format!("Data outage at {place}: all rows have the same label."),
            BLAME_THE_DATA,
        ),
        Flag::NotReset => (
            format!("The accumulators were not reset at {place}: the row count only adds up."),
            "Each line then covers the earlier passes too, which hides a bad one. Call set_zero on them after each pass.",
        ),
        Flag::RepeatedAfterRestart => (
            format!("The job went through {place} again."),
            "It was probably restarted from an earlier checkpoint.",
        ),
    }
}

/// Why the passes fail the gate, if they do.
pub(crate) fn breach(streams: &[Stream]) -> Option<String> {
    let all = originals(streams);
    if all.is_empty() {
        return Some("no log has a line with “global AUC”, so there is nothing to judge".into());
    }
    let passes = || all.iter().flat_map(|stream| &stream.passes);
    let count = |flag: Flag| {
        let count = passes()
            .filter(|pass| pass.expected(flag).is_some())
            .count();
        (count > 0 && flag != Flag::RepeatedAfterRestart)
            .then(|| format!("{} in {}", flag.names().1, counted(count, "pass")))
    };
    let reasons: Vec<String> = Flag::ALL.into_iter().filter_map(count).collect();
    if reasons.is_empty() {
        (!passes().any(|pass| pass.is_compared))
            .then(|| "no pass has an earlier one to be held against".into())
    } else {
        Some(reasons.join(", "))
    }
}
