//! All that a link holds, as the share dialog shows it before it is sent.

use joblens_report::{Finding, Report, number};
use leptos::prelude::*;

use super::details::lazy_details;
use super::share::cover;
use super::{blocks, overview};
use crate::state::State;

/// The parts of a link that is not `is_short` are drawn only when they are opened.
pub(super) fn preview(report: &Report, is_short: bool) -> AnyView {
    let sections = report.sections.iter().cloned().map(|section| {
        let title = section.tab.title();
        // The state is empty, since the recipient's page has no files.
        lazy_details(title.into_any(), is_short, move || {
            blocks::fixed_blocks(State::new(), &section.blocks)
        })
    });
    let rates = report.measurements.iter().map(|own| {
        let rates = Vec::from_iter(own.runs.iter().map(|run| number::plain(run.value)));
        format!("{}: {} {}\n", own.name, rates.join(", "), own.unit)
    });
    let names = report.runs.iter().map(|run| run.name.clone() + "\n");
    let texts = [
        ("Names of runs", names.collect()),
        ("Rates, for later comparisons", rates.collect()),
        ("JSON", report.json.clone().unwrap_or_default()),
    ];
    let texts = texts.into_iter().filter(|(_, text)| !text.is_empty());
    let texts = texts.map(|(title, text)| {
        lazy_details(title.into_any(), is_short, move || {
            view! { <pre>{text.clone()}</pre> }.into_any()
        })
    });
    view! {
        <p class="note">"The link holds all of this. "{report.left_out.sentence()}</p>
        {cover(report)}
        <p>{report.headline.clone()}</p>
        {report.findings.iter().map(finding).collect_view()}
        {sections.chain(texts).collect_view()}
    }
    .into_any()
}

fn finding(finding: &Finding) -> AnyView {
    let place = finding.evidence.as_ref();
    let place = place.map(|own| format!(" {}:{}", own.path, own.line));
    view! {
        <p class=finding.tone.name()>
            <span class="symbol">{finding.tone.symbol()}" "</span>
            {finding.text.to_string()}
            {overview::quote(finding)}
            <span class="note">" "{finding.detail.to_string()}{place}</span>
        </p>
    }
    .into_any()
}
