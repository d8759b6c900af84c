//! The findings and tables over many jobs: equal failures, and the hosts' records.

use std::cmp::Reverse;

use joblens_report::text::{counted, shortened};
use joblens_report::{Cell, Code, Finding, Tab, Table, TableId, Text, Tone, number, text};

use super::errors::error_text;
use super::{advice, verdict};
use crate::Analysis;
use crate::analysis::health::failure_groups::FailureGroup;
use crate::analysis::health::hosts::HostRecord;
use crate::output::report::lists::note_on_first;
use crate::output::report::tab::TabContent;
use crate::runs::{Run, group_in_order};

const EQUAL_FAILURES: Code = Code::new("equal-failures");
const SUSPECT_HOST: Code = Code::new("suspect-host");

const FAILURES: TableId = TableId::new("failures");
const HOSTS: TableId = TableId::new("hosts");

/// The runs that a finding names.
const MAX_NAMED_RUNS: usize = 3;
const MAX_NAMED_HOSTS: usize = 3;
const MAX_ROWS: usize = 500;
/// The characters of an error that a sentence or a cell shows.
const MAX_ERROR_TEXT: usize = 140;

/// Gives "11 jobs: a process ran out of GPU memory."
pub(super) fn equal_failures(group: &FailureGroup, analysis: &Analysis) -> Finding {
    let cause = &group.first;
    let what = advice::what_happened_to_each(cause);
    let mut text = Text::from(format!("{}: {what}", counted(group.runs.len(), "job")));
    if !error_text(cause).is_empty() {
        let words = shortened(error_text(cause), MAX_ERROR_TEXT);
        text.push(text![", as in ", Text::quoted(&words)]);
    }
    text.push(".");
    let names = names_sentence(group.runs.iter().map(|run| &analysis.runs[*run]));
    let remedy = advice::remedy(cause, &analysis.runs[group.runs[0]], analysis);
    let detail = [remedy, names.into()];
    Finding::new(EQUAL_FAILURES, Tone::Bad, Tab::Health, text)
        .detail(Text::join(detail, " "))
        .table(FAILURES)
        .evidence(verdict::evidence(cause))
}

/// Gives "They are a, b, c, and 5 more."
pub(crate) fn names_sentence<'a>(runs: impl ExactSizeIterator<Item = &'a Run>) -> String {
    let further = runs.len().saturating_sub(MAX_NAMED_RUNS);
    let mut names: Vec<String> = runs
        .take(MAX_NAMED_RUNS)
        .map(|run| run.name.clone())
        .collect();
    names.extend((further > 0).then(|| format!("and {further} more")));
    format!("They are {}.", names.join(", "))
}

/// Gives "By cause: 9 gpu-oom, 4 cancelled."
pub(super) fn kinds_of_failures(analysis: &Analysis) -> String {
    let groups = analysis.health.failure_groups.iter();
    let kinds = groups.map(|group| (<&str>::from(group.first.kind), group.runs.len()));
    let mut counts: Vec<(usize, &str)> = group_in_order(kinds)
        .into_iter()
        .map(|(kind, counts)| (counts.iter().sum(), kind))
        .collect();
    counts.sort_by_key(|(count, _)| Reverse(*count));
    let parts = counts.iter().map(|(count, kind)| format!("{count} {kind}"));
    format!("By cause: {}.", Vec::from_iter(parts).join(", "))
}

pub(super) fn add(analysis: &Analysis, content: &mut TabContent) {
    let health = &analysis.health;
    let suspects = health.hosts.iter().filter(|host| host.is_suspect);
    content
        .findings
        .extend(suspects.take(MAX_NAMED_HOSTS).map(suspect_host));
    let failed = health.failure_groups.iter().map(|group| group.runs.len());
    if failed.sum::<usize>() > 1 {
        content.add_table(failures_table(analysis));
    }
    if health.hosts.iter().any(|host| host.runs > 1) || health.has_accounting {
        content.add_table(hosts_table(&health.hosts));
    }
}

fn suspect_host(host: &HostRecord) -> Finding {
    let text = format!(
        "{} failed {} of its {}, which chance does not explain.",
        host.name,
        number::count(host.failures as u64),
        counted(host.runs, "job"),
    );
    Finding::new(SUSPECT_HOST, Tone::Bad, Tab::Health, text)
        .detail("Exclude it, and report it to whoever runs the cluster.")
        .table(HOSTS)
}

fn failures_table(analysis: &Analysis) -> Table {
    let mut rows = Vec::new();
    for group in &analysis.health.failure_groups {
        for run in &group.runs {
            let health = analysis.health.of(*run);
            let Some(cause) = &health.verdict.cause else {
                continue;
            };
            let run = &analysis.runs[*run];

            let resumable = health.saves.resumable.as_ref();
            rows.push(vec![
                Cell::from(&run.name),
                super::step_cell(health.verdict.position.step),
                advice::what_happened_to_culprit(&health.verdict, cause, &run.rank_table).into(),
                super::step_cell(resumable.and_then(|save| save.step)),
                Cell::line(&cause.path, cause.line),
                Cell::quote(shortened(error_text(cause), MAX_ERROR_TEXT)),
            ]);
        }
    }
    let note = note_on_first(MAX_ROWS, rows.len(), "run");
    let columns = ["Run", "Last step", "Cause", "Resume from", "Line", "Error"];
    Table::new("Failures", &columns, rows.into_iter().take(MAX_ROWS))
        .id(FAILURES)
        .note(note)
        .without_empty_columns()
}

fn hosts_table(hosts: &[HostRecord]) -> Table {
    let rows = hosts.iter().take(MAX_ROWS).map(|host| {
        let remark = match host.is_suspect {
            true => Cell::from("more than chance").tone(Tone::Bad),
            false => Cell::unknown(),
        };
        vec![
            Cell::from(&host.name),
            Cell::count(host.runs as u64),
            Cell::count(host.failures as u64),
            remark,
        ]
    });
    let note = format!(
        "Each attempt counts as a run. A failure counts for the host of its cause, or else for all \
         of its hosts. A stop from outside or a mistake in the code is none. {}",
        note_on_first(MAX_ROWS, hosts.len(), "host")
    );
    Table::new("Hosts", &["Host", "Runs", "Failures", "Remark"], rows)
        .id(HOSTS)
        .note(note.trim_end().to_string())
        .without_empty_columns()
}
