//! What a failure means, what to try, and what the evidence cannot show.

use joblens_report::text::{counted, ranges};
use joblens_report::{Text, number, text};

use super::ranks::{format_culprit, format_ranks};
use crate::Analysis;
use crate::analysis::health::verdict::{Caveat, Verdict};
use crate::common::signals;
use crate::formats::log::{EventKind, FailureKind, Recording};
use crate::log_facts::incident::Incident;
use crate::runs::{RankTable, Run};

/// The clause that follows "failed: ", still without its words for the job. `culprit` is a phrase
/// such as "rank 3 on n2".
fn what_happened(cause: &Incident, culprit: &str, host: Option<&str>) -> String {
    let advice = cause.advice();
    let clause = advice.iter().find_map(|own| own.happened.as_deref());
    let signal = cause.signal.and_then(signals::name);
    let node = host.map_or("a node".into(), |host| format!("the node {host}"));
    clause
        .unwrap_or_default()
        .replace("{signal}", signal.unwrap_or("a signal"))
        .replace("{node}", &node)
        .replace("{who}", culprit)
}

/// The same clause, about whom the verdict blames.
pub(super) fn what_happened_to_culprit(
    verdict: &Verdict,
    cause: &Incident,
    rank_table: &RankTable,
) -> String {
    let culprit = format_culprit(verdict, cause, rank_table);
    what_happened(cause, &culprit, verdict.host.as_deref())
        .replace("{it}", "it")
        .replace("{its}", "its")
}

/// The same clause, about several jobs that failed alike.
pub(super) fn what_happened_to_each(cause: &Incident) -> String {
    what_happened(cause, "a process", None)
        .replace("{it}", "each")
        .replace("{its}", "their")
}

/// The line that the advice rests on, the advice, and what to record that the files lack.
pub(super) fn remedy(cause: &Incident, run: &Run, analysis: &Analysis) -> Text {
    let Some(advice) = cause.advice().first().copied() else {
        return Text::default();
    };
    let is_telling =
        |line: &&String| advice.is_about(line) || cause.kind == FailureKind::Dataloader;
    let detail = cause.details.iter().find(is_telling);
    let said = detail.map(|line| text!["The log also says ", Text::quoted(line), "."]);
    let own_line = cause
        .traceback
        .as_ref()
        .and_then(|own| own.own_line.as_ref());
    let raised = own_line
        .filter(|_| cause.kind == FailureKind::Exception && !advice.explains)
        .map(|line| text!["It was raised under ", Text::quoted(line), "."]);
    let suggestion = advice.record.as_ref();
    let suggestion = suggestion.filter(|own| !has_recording(own.what, run, analysis));
    let suggestion = suggestion.map(|own| own.text.as_str().into());
    let sentences = [said, raised, Some(advice.text.as_str().into()), suggestion];
    Text::join(sentences.into_iter().flatten(), " ")
}

fn has_recording(recording: Recording, run: &Run, analysis: &Analysis) -> bool {
    let mut logs = run.last_attempt().logs.iter().map(|log| &log.log);
    match recording {
        Recording::Accounting => analysis.health.has_accounting,
        Recording::Dumps => !run.attachments.dumps.is_empty(),
        Recording::KernelLog => !analysis.runs.kernel_logs.is_empty(),
        Recording::NcclLines => logs.any(|log| {
            let is_of_nccl = |kind| matches!(kind, EventKind::Identity | EventKind::Detail);
            log.events.has(is_of_nccl)
        }),
        Recording::Stacks => {
            let crashes = logs.flat_map(|log| log.events.meaning(&[EventKind::Cause]));
            let mut crashes = crashes.map(|event| &event.text);
            !run.attachments.stacks.is_empty() || crashes.any(|own| own.contains("Fatal Python"))
        }
    }
}

pub(super) fn caveat(caveat: &Caveat, rank_table: &RankTable) -> String {
    match caveat {
        Caveat::OnlyExit => {
            "The evidence is thin: only a launcher or a tracker saw it end, and gave no reason."
                .into()
        }
        Caveat::BySilence => {
            "The evidence is indirect: every other rank has an error of waiting, and it has none."
                .into()
        }
        Caveat::StalledFor(seconds) => format!(
            "It had logged no step for {}, so it may have hung; then more time will not help.",
            number::duration(*seconds)
        ),
        Caveat::AllWaited => "Every rank was waiting, so the culprit is unknown.".into(),
        Caveat::OnlyVictims => {
            "The evidence is thin: these logs show only the consequence, so the culprit is unknown."
                .into()
        }
        Caveat::SeveralSilent(silent) => format!(
            "The culprit is unknown; look among those without an error, {}.",
            format_ranks(silent, rank_table)
        ),
        Caveat::Absent(numbers) if numbers.is_empty() => {
            "The culprit is unknown, and may be a rank whose log is not here.".into()
        }
        Caveat::Absent(numbers) => format!(
            "The culprit is unknown; look first at what has no log here, {}: {}.",
            counted(numbers.len(), "rank"),
            ranges(numbers)
        ),
    }
}
