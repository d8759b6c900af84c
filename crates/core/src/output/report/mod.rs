//! The report: each subject words its result as findings and blocks, and this puts them in order.

pub(crate) mod activity;
pub(crate) mod checkpoints;
pub(crate) mod compare;
pub(crate) mod ctr;
mod estimates;
mod files;
mod hangs;
pub(crate) mod health;
pub(crate) mod learning;
mod lists;
mod metrics;
mod order;
pub(crate) mod paddle_benchmark;
pub(crate) mod passes;
pub(crate) mod programs;
mod runs;
pub(crate) mod scans;
pub(crate) mod state;
pub(crate) mod tab;
#[cfg(test)]
mod tests;
pub(crate) mod throughput;
pub(crate) mod timeline;
pub(crate) mod waste;

use joblens_report::{Finding, Report, Section};

use self::tab::TabContent;
use super::viewer::FileNames;
use crate::Analysis;

/// The report, with its curves at full resolution and without the JSON.
pub fn report(analysis: &Analysis) -> Report {
    // Each of these subjects answers a question of its own, such as which run is best.
    let questions = [
        activity::present(analysis),
        health::present(analysis),
        learning::present(analysis),
        waste::present(analysis),
        compare::present(analysis),
    ];
    // With several runs, each one's first finding is among the report's leading ones.
    let mut answers: Vec<Finding> = Vec::new();
    if analysis.runs.all.len() > 1 {
        let first_findings = questions
            .iter()
            .filter_map(|subject| subject.findings.first());
        answers.extend(first_findings.cloned());
    }
    // These have no findings, and their blocks stand first in their tabs.
    let overviews = [runs::present(analysis), metrics::present(analysis)];
    let others = [
        timeline::present(analysis),
        throughput::present(analysis),
        paddle_benchmark::present(analysis),
        ctr::present(analysis),
        passes::present(analysis),
        checkpoints::present(analysis),
        programs::present(analysis),
        state::present(analysis),
        files::present(analysis),
    ];
    let mut report = Report {
        headline: runs::headline(analysis),
        runs: runs::list(analysis),
        hosts: health::host_names(analysis),
        run_states: activity::run_states(analysis),
        next_change: analysis.next_change(),
        measurements: compare::measurements(analysis),
        ..Report::default()
    };
    // Of findings in the same tone, that of the earlier subject comes first.
    for content in overviews.into_iter().chain(questions).chain(others) {
        add(&mut report, content);
    }
    report.sections.sort_by_key(|section| section.tab);
    let best_model = report
        .findings
        .iter()
        .find(|own| own.code == ctr::BEST_MODEL);
    answers.extend(best_model.cloned());
    order::sort(&mut report.findings, &answers);
    // Faults of a scan put all else in doubt, so they come first.
    report
        .findings
        .splice(..0, scans::findings(&analysis.scan_faults));
    FileNames::new(analysis).label_evidence(&mut report);
    report.redact(&analysis.secrets());
    debug_assert_eq!(finding_without_its_table(&report), None);
    report
}

/// A finding that points at a table which the report lacks. Every test of a report checks this.
fn finding_without_its_table(report: &Report) -> Option<&Finding> {
    report.findings.iter().find(|finding| {
        let table = finding.table.as_ref();
        table.is_some_and(|id| report.table(id).is_none())
    })
}

/// Subjects that share a tab follow each other in it.
fn add(
    report: &mut Report,
    TabContent {
        tab,
        findings,
        blocks,
    }: TabContent,
) {
    report.findings.extend(findings);
    match report
        .sections
        .iter_mut()
        .find(|section| section.tab == tab)
    {
        Some(section) => section.blocks.extend(blocks),
        None if blocks.is_empty() => {}
        None => report.sections.push(Section { tab, blocks }),
    }
}
