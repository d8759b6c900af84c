//! The sentence that says how a run ended.

use joblens_report::text::{counted, file_name};
use joblens_report::{Code, Evidence, Finding, Text, Tone, number, text};

use super::{advice, errors, run_finding, waits};
use crate::Analysis;
use crate::analysis::health::verdict::{End, Verdict};
use crate::formats::log::FailureKind;
use crate::log_facts::incident::Incident;
use crate::log_facts::{Position, Status};
use crate::output::report::hangs;
use crate::runs::Run;
use crate::source::for_report;

const FAILED: Code = Code::new("run-failed");
const HANGS: Code = Code::new("run-hangs");
const COMPLETE: Code = Code::new("run-complete");
const INCOMPLETE: Code = Code::new("run-incomplete");

/// The characters of the cause's line that are shown with the finding.
const MAX_EVIDENCE: usize = 400;

pub(super) fn finding(run: &Run, analysis: &Analysis) -> Finding {
    let verdict = &analysis.health.of(run.id).verdict;
    let mut finding = match (&verdict.cause, &verdict.end) {
        (Some(cause), _) if verdict.status == Status::Failed => failed(run, cause, analysis),
        (Some(cause), _) => hanging(run, cause, analysis),
        (None, Some(end)) => completed(run, verdict, end),
        (None, None) => stopped(run, verdict),
    };
    let remarks = [partial_logs(run), earlier_attempts(run)];
    let remarks = Text::join(remarks.into_iter().flatten(), " ");
    finding.detail = Text::join([finding.detail, remarks], " ");
    finding
}

fn failed(run: &Run, cause: &Incident, analysis: &Analysis) -> Finding {
    let verdict = &analysis.health.of(run.id).verdict;
    let at_step = match cause.nan_step() {
        Some(step) => format!(" at step {}", number::plain(step)),
        None => at_position(verdict.position),
    };
    let what = advice::what_happened_to_culprit(verdict, cause, &run.rank_table);
    let place = format!(
        "{}, line {}",
        file_name(&cause.path),
        number::count(cause.line)
    );
    let opening = format!("{} failed{at_step}", run.name);
    let is_of_hang = cause.rank.is_some() || cause.kind == FailureKind::CollectiveMismatch;
    let (text, table) = match &verdict.hang {
        Some(hang) if is_of_hang => {
            let what = match (cause.kind, &verdict.host) {
                (FailureKind::Hang, Some(host)) => format!("it hung on {host}"),
                (FailureKind::Hang, None) => "it hung".into(),
                _ => what,
            };
            let text = text![opening, ": ", what, ". ", hangs::sentence(hang), "."];
            (text, waits::table_id(run))
        }
        _ => {
            let failure = format!("{opening}: {what} ({place}).");
            let sentences = [Some(failure), aftermath(verdict)];
            (
                Text::join(sentences.iter().flatten(), " "),
                errors::table_id(run),
            )
        }
    };
    let caveat = verdict.caveat.as_ref();
    let caveat = caveat.map(|caveat| advice::caveat(caveat, &run.rank_table).into());
    let detail = caveat
        .into_iter()
        .chain([advice::remedy(cause, run, analysis)]);
    run_finding(FAILED, Tone::Bad, run, text)
        .table(table)
        .detail(Text::join(detail, " "))
        .evidence(evidence(cause))
}

/// No log has an error yet, but dumps or stacks show who waits for whom.
fn hanging(run: &Run, cause: &Incident, analysis: &Analysis) -> Finding {
    let verdict = &analysis.health.of(run.id).verdict;
    let is_certain = verdict.hang.as_ref().is_some_and(|hang| hang.is_certain);
    let (verb, tone, doubt) = if is_certain {
        ("hangs", Tone::Bad, "")
    } else {
        let doubt = "The files show one moment, in which a slow rank looks like a stuck one.";
        ("seems to hang", Tone::Warning, doubt)
    };
    let opening = format!("{} {verb}{}. ", run.name, at_position(verdict.position));
    let sentence = verdict
        .hang
        .as_ref()
        .map(hangs::sentence)
        .unwrap_or_default();
    let detail = [doubt.into(), advice::remedy(cause, run, analysis)];
    run_finding(HANGS, tone, run, text![opening, sentence, "."])
        .table(waits::table_id(run))
        .detail(Text::join(detail, " "))
        .evidence(evidence(cause))
}

pub(super) fn evidence(cause: &Incident) -> Evidence {
    let evidence = Evidence::new(&cause.path, cause.line);
    match cause.message().filter(|words| !words.is_empty()) {
        Some(words) => evidence.quote(&for_report(words.as_bytes(), MAX_EVIDENCE)),
        None => evidence,
    }
}

fn completed(run: &Run, verdict: &Verdict, end: &End) -> Finding {
    let text = format!("{} completed{}.", run.name, at_position(verdict.position));
    let late_error = end.late_error_line.map(|line| {
        let line = number::count(line);
        format!("An error after the end does not count: line {line}.")
    });
    run_finding(COMPLETE, verdict.status.tone(), run, text)
        .detail(late_error.unwrap_or_default())
        .evidence(Evidence::new(&end.path, end.line))
}

fn stopped(run: &Run, verdict: &Verdict) -> Finding {
    if let Some(hang) = &verdict.hang {
        let text = text![
            format!("{} may hang. ", run.name),
            hangs::sentence(hang),
            "."
        ];
        return run_finding(INCOMPLETE, Tone::Warning, run, text).table(waits::table_id(run));
    }
    if run.logs.is_empty() {
        let text = format!("{} shows no rank that waits for another.", run.name);
        return run_finding(INCOMPLETE, Tone::Neutral, run, text)
            .detail("Add its logs to see whether it finished.");
    }
    let text = format!(
        "{} stops{} with no end marker and no cause in the log.",
        run.name,
        at_position(verdict.position)
    );
    // An online job, which trains pass after pass, is not meant to end.
    let is_online = run.logs.iter().any(|log| !log.log.passes.lines.is_empty());
    let tone = if is_online {
        Tone::Neutral
    } else {
        Tone::Warning
    };
    let logs = run.last_attempt().logs.iter();
    let evidence = logs
        .max_by_key(|log| log.log.length())
        .and_then(|log| Some(Evidence::new(&log.path, log.last_line()?.line)));
    run_finding(INCOMPLETE, tone, run, text)
        .detail("It may still be running, or was stopped from outside.")
        .evidence(evidence)
}

pub(crate) fn at_position(position: Position) -> String {
    match (
        position.step.map(number::plain),
        position.epoch.map(number::plain),
    ) {
        (Some(step), Some(epoch)) => format!(" at step {step} of epoch {epoch}"),
        (Some(step), None) => format!(" at step {step}"),
        (None, Some(epoch)) => format!(" at epoch {epoch}"),
        (None, None) => String::new(),
    }
}

/// Says what became of the ranks that are no culprits: "63 other ranks then timed out."
fn aftermath(verdict: &Verdict) -> Option<String> {
    let kinds: Vec<FailureKind> = verdict
        .endings
        .iter()
        .filter(|(rank, _)| !verdict.culprits.contains(rank))
        .map(|(_, ending)| ending.kind)
        .collect();
    let count = kinds.len();
    let all_are = |wanted| kinds.iter().all(|kind| *kind == wanted);
    let what = if all_are(FailureKind::CollectiveTimeout) {
        "timed out"
    } else if all_are(FailureKind::CollectiveError) {
        "lost the connection"
    } else if count == 1 {
        "failed or was stopped"
    } else {
        "failed or were stopped"
    };
    if verdict.culprits.is_empty() {
        (count > 1).then(|| format!("{} {what}.", counted(count, "rank")))
    } else {
        (count > 0).then(|| format!("{} then {what}.", counted(count, "other rank")))
    }
}

/// Gives "This is from 8 of 256 logs."
fn partial_logs(run: &Run) -> Option<String> {
    let rank_table = &run.rank_table;
    if !rank_table.lacks_ranks() || !rank_table.has_file_per_rank() {
        return None;
    }
    let found = number::count(rank_table.ranks.len() as u64);
    let expected = counted(rank_table.world_size?, "log");
    Some(format!("This is from {found} of {expected}."))
}

fn earlier_attempts(run: &Run) -> Option<String> {
    let count = run.attempts.len();
    (count > 1).then(|| format!("This is the last of {}.", counted(count, "attempt")))
}
