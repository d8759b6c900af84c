//! The Health tab, and the findings on how each run went.
//!
//! The runs and their health go in. Out come the findings, and then the tab's blocks: the
//! completion check, a closer look at one run, the tables that other runs' findings point at, and
//! the table of all logs.

mod advice;
mod attempts;
pub(crate) mod completion;
pub(crate) mod errors;
mod inspection;
mod logs;
mod many_jobs;
mod on_disk;
mod ranks;
mod saves;
mod verdict;
mod waits;
mod warnings;

use joblens_report::text::{counted, natural_order};
use joblens_report::{Cell, Code, Finding, Tab, Text, Tone, number};

pub(super) use self::many_jobs::names_sentence;
pub(super) use self::verdict::at_position;
use super::tab::TabContent;
use crate::Analysis;
use crate::analysis::health::completion::Completion;
use crate::analysis::health::failure_groups::FailureGroup;
use crate::analysis::health::inspection::Inspection;
use crate::formats::log::Log;
use crate::log_facts::Status;
use crate::runs::Run;

const MANY_FAILED: Code = Code::new("runs-failed");
const MANY_INCOMPLETE: Code = Code::new("runs-incomplete");
const MANY_COMPLETE: Code = Code::new("runs-complete");

/// Among more runs than this, those of one status share a finding. Their table has the rest.
pub(super) const MAX_RUNS_WITH_FINDINGS: usize = 5;

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let Analysis {
        runs,
        health,
        settings,
        ..
    } = analysis;
    let mut content = TabContent::new(Tab::Health);
    let Some(inspection) = Inspection::new(runs, health, settings) else {
        many_jobs::add(analysis, &mut content);
        return content;
    };
    add_failures(analysis, &mut content);
    many_jobs::add(analysis, &mut content);
    for status in [Status::Incomplete, Status::Complete] {
        add_findings(status, analysis, &mut content);
    }
    if let Some(completion) = &health.completion {
        let is_running = runs.all.iter().any(|run| analysis.is_running(run.id));
        completion::add(completion, settings, is_running, &mut content);
    }
    inspection::add(&inspection, analysis, &mut content);
    for run in runs.all.iter().filter(|run| run.id != inspection.run) {
        add_tables_pointed_at(run, analysis, &mut content);
    }
    content.add_table(logs::table(runs));
    if health.completion.is_none() && runs.logs.len() > 1 {
        completion::add_offer(&mut content);
    }
    content
}

/// Adds one finding for the runs that failed alike, and a run's own for each of the others. Those
/// that wasted most come first.
fn add_failures(analysis: &Analysis, content: &mut TabContent) {
    let groups = &analysis.health.failure_groups;
    let failed = groups.iter().map(|group| group.runs.len()).sum();
    if failed > MAX_RUNS_WITH_FINDINGS {
        let summary = summary(Status::Failed, failed, analysis.runs.all.len());
        content
            .findings
            .push(summary.detail(many_jobs::kinds_of_failures(analysis)));
    }
    let cost = |group: &FailureGroup| {
        let hours = group
            .runs
            .iter()
            .filter_map(|run| analysis.waste.of(*run).hours);
        hours.fold(0.0, |sum, own| sum + own.wasted())
    };
    let mut groups: Vec<_> = groups.iter().map(|group| (cost(group), group)).collect();
    groups.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    for (_, group) in groups.into_iter().take(MAX_RUNS_WITH_FINDINGS) {
        match group.runs[..] {
            [only] => add_run(&analysis.runs[only], analysis, content),
            _ => content
                .findings
                .push(many_jobs::equal_failures(group, analysis)),
        }
    }
}

/// Adds the findings on the runs of a status that is no failure. A hang is never left out.
fn add_findings(status: Status, analysis: &Analysis, content: &mut TabContent) {
    let all_runs = &analysis.runs.all;
    let verdict = |run: &Run| &analysis.health.of(run.id).verdict;
    let (hanging, others): (Vec<&Run>, Vec<&Run>) = all_runs
        .iter()
        .filter(|run| verdict(run).status == status && is_worth_a_finding(run, status))
        .partition(|run| verdict(run).cause.is_some());
    for run in hanging {
        add_run(run, analysis, content);
    }
    let (live, others): (Vec<&Run>, Vec<&Run>) = others
        .into_iter()
        .partition(|run| analysis.activity_of(run.id).is_some());
    if live.len() <= MAX_RUNS_WITH_FINDINGS {
        live.iter().for_each(|run| add_run(run, analysis, content));
    }
    let is_among_many = others.len() > 1 && all_runs.len() > MAX_RUNS_WITH_FINDINGS;
    if is_among_many {
        let mut finding = summary(status, others.len(), all_runs.len());
        if status == Status::Incomplete {
            let names = names_sentence(others.iter().copied());
            finding = finding.detail(format!("They may still be running. {names}"));
        }
        content.findings.push(finding);
        return;
    }
    for run in others {
        add_run(run, analysis, content);
    }
}

fn add_run(run: &Run, analysis: &Analysis, content: &mut TabContent) {
    let health = analysis.health.of(run.id);
    let findings = &mut content.findings;
    // Of a live run, the finding on its activity says all but who waits for whom.
    let is_running = analysis.is_running(run.id);
    let shows_hang =
        health.verdict.cause.is_some() || (health.verdict.hang.is_some() && !is_running);
    if shows_hang || analysis.activity_of(run.id).is_none() {
        findings.push(verdict::finding(run, analysis));
    }
    findings.extend(saves::findings(run, analysis));
    findings.extend(warnings::findings(run, health));
}

fn is_worth_a_finding(run: &Run, status: Status) -> bool {
    // The completion check reports on logs with a role.
    let is_checked = run.logs.iter().any(|log| log.role.is_some());
    match status {
        _ if run.logs.is_empty() => true,
        Status::Failed | Status::Complete => !is_checked,
        Status::Incomplete => !is_checked && would_show_end(run),
    }
}

/// A table of metrics never has an end marker, though a torn checkpoint shows that there was none.
fn would_show_end(run: &Run) -> bool {
    let shows_end = |log: &Log| match &log.tracked {
        Some(tracked) => tracked.records_end(),
        None => !log.is_metrics_table(),
    };
    let mut checkpoints = run.attachments.checkpoints.iter();
    run.logs.iter().any(|log| shows_end(&log.log)) || checkpoints.any(|own| own.tear.is_some())
}

/// Gives "7 of 12 runs failed."
fn summary(status: Status, count: usize, total: usize) -> Finding {
    let which = if count == total {
        "All".into()
    } else {
        format!("{} of", number::count(count as u64))
    };
    let (code, verb) = match status {
        Status::Failed => (MANY_FAILED, "failed"),
        Status::Incomplete => (MANY_INCOMPLETE, "stop with no end and no cause"),
        Status::Complete => (MANY_COMPLETE, "completed"),
    };
    let text = format!("{which} {} {verb}.", counted(total, "run"));
    Finding::new(code, status.tone(), Tab::Health, text)
}

/// Adds those of a run's tables that a finding points at.
fn add_tables_pointed_at(run: &Run, analysis: &Analysis, content: &mut TabContent) {
    let is_pointed_at = |id| {
        let id = Some(id);
        content.findings.iter().any(|finding| finding.table == id)
    };
    let needs_errors = is_pointed_at(errors::table_id(run));
    let needs_saves = is_pointed_at(saves::table_id(run));
    let needs_waits = is_pointed_at(waits::table_id(run));
    let needs_disk = is_pointed_at(on_disk::table_id(run));
    let health = analysis.health.of(run.id);
    if needs_waits {
        waits::add(run, &health.verdict, content);
    }
    if needs_errors {
        content.add_table(errors::table(run, health));
    }
    if needs_saves {
        content.add_table(saves::table(run, &health.saves));
    }
    if needs_disk {
        content.add_table(on_disk::table(run));
    }
}

fn run_finding(code: Code, tone: Tone, run: &Run, text: impl Into<Text>) -> Finding {
    Finding::new(code, tone, Tab::Health, text).run(run.id)
}

fn step_cell(step: Option<f64>) -> Cell {
    step.map_or_else(Cell::unknown, |step| {
        Cell::number(step, number::plain(step))
    })
}

impl Status {
    pub(crate) fn tone(self) -> Tone {
        match self {
            Self::Complete => Tone::Good,
            Self::Failed => Tone::Bad,
            Self::Incomplete => Tone::Warning,
        }
    }

    pub(crate) fn cell(self) -> Cell {
        let word = match self {
            Self::Complete => "complete",
            Self::Failed => "failed",
            Self::Incomplete => "incomplete",
        };
        Cell::from(word).tone(self.tone())
    }
}

/// The names of all hosts that the logs mention, so that a sender can have them replaced.
pub(crate) fn host_names(analysis: &Analysis) -> Vec<String> {
    let runs = &analysis.runs;
    let mut names: Vec<&str> = Vec::new();
    names.extend(analysis.health.hosts.iter().map(|host| host.name.as_str()));
    for Run { rank_table, .. } in &runs.all {
        let ranks = rank_table.ranks.iter();
        names.extend(ranks.filter_map(|rank| rank_table.machine_name(rank.host)));
    }
    for log in &runs.logs {
        names.extend(log.naming.host.as_deref());
        let events = log.log.events.with_host();
        names.extend(events.filter_map(|event| event.host.as_deref()));
    }
    names.sort_by(|a, b| natural_order(a, b));
    names.dedup();
    names.into_iter().map(String::from).collect()
}

/// Why the gate on failed runs is breached, if it is.
pub(crate) fn failure_breach(analysis: &Analysis) -> Option<String> {
    let runs = analysis.runs.all.iter();
    let names: Vec<&str> = runs
        .filter(|run| analysis.health.of(run.id).verdict.status == Status::Failed)
        .map(|run| run.name.as_str())
        .collect();
    (!names.is_empty()).then(|| format!("failed: {}", names.join(", ")))
}

/// Why the gate on the completion check is breached, if it is.
pub(crate) fn completion_breach(analysis: &Analysis) -> Option<String> {
    let completion = analysis.health.completion.as_ref();
    let is_complete = completion.is_some_and(Completion::is_all_complete);
    (!is_complete).then(|| "the job is not complete".into())
}
