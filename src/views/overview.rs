//! The verdict, and the headline chart below it.

use joblens_report::{Block, Finding, Report, Viewport, Zoom};
use leptos::prelude::*;

use super::blocks;
use crate::state::State;

pub(super) fn overview(state: State, report: &Report) -> AnyView {
    let all_blocks = report.sections.iter().flat_map(|section| &section.blocks);
    // A finding on a timeline is worth more than the throughput that it explains.
    let points_at_timeline = report.findings.first().is_some_and(|finding| finding.zoom.is_some());
    let is_picture = |block: &&Block| {
        matches!(block, Block::Timeline(_)) || (matches!(block, Block::Chart(_)) && !points_at_timeline)
    };
    let headline: Vec<Block> = all_blocks.filter(is_picture).take(1).cloned().collect();
    view! {
        <ul class="findings">{report.findings.iter().map(|content| finding(state, content.clone())).collect_view()}</ul>
        {blocks::blocks(&headline)}
    }
    .into_any()
}

fn finding(state: State, Finding { tone, tab, text, detail, evidence, zoom }: Finding) -> impl IntoView {
    let quote = evidence.as_ref().map(|evidence| evidence.quote.clone()).filter(|quote| !quote.is_empty());
    let to_line = evidence.filter(|_| state.session().is_some()).map(|evidence| {
        let label = format!("Line {}", joblens_report::number::count(evidence.line));
        view! { <button class="link" on:click=move |_| state.evidence.set(Some(evidence.clone()))>{label}</button> }
    });
    let has_tab =
        state.report.with_untracked(|report| report.as_ref().is_some_and(|report| report.section(tab).is_some()));
    let show = move |_| {
        if let Some(Zoom { id, span }) = zoom {
            state.viewport.set_value(Some(Viewport { id, span, ..Viewport::default() }));
        }
        state.show_tab(tab);
    };
    view! {
        <li class=tone.name()>
            <span class="symbol" role="img" aria-label=tone.name()>{tone.symbol()}</span>
            <div>
                <p class="sentence">{text}</p>
                {quote.map(|quote| view! { <code>{quote}</code> })}
                {(!detail.is_empty()).then(|| view! { <p class="note">{detail}</p> })}
            </div>
            <div class="leads">
                {to_line}
                <button class="link" hidden=!has_tab on:click=show>{tab.title()}" →"</button>
            </div>
        </li>
    }
}
