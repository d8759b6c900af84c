//! The verdict, and what shows it best.

use joblens_report::{Finding, Report, Viewport, Zoom};
use leptos::prelude::*;

use super::{blocks, focus, table, tabs};
use crate::state::State;

pub(super) fn overview(state: State, report: &Report) -> AnyView {
    view! {
        <ul class="findings">{report.findings.iter().map(|content| finding(state, content.clone())).collect_view()}</ul>
        {blocks::blocks(&report.overview())}
    }
    .into_any()
}

fn finding(
    state: State,
    Finding {
        tone,
        tab,
        text,
        detail,
        evidence,
        zoom,
        table,
    }: Finding,
) -> impl IntoView {
    let quote = evidence
        .as_ref()
        .map(|evidence| evidence.quote.clone())
        .filter(|quote| !quote.is_empty());
    let to_line = evidence.filter(|_| state.session().is_some()).map(|evidence| {
        let path = evidence.path.clone();
        let label = format!("Line {}", joblens_report::number::count(evidence.line));
        view! { <button class="link" title=path on:click=move |_| state.evidence.set(Some(evidence.clone()))>{label}</button> }
    });
    let has_tab = state.report.with_untracked(|report| {
        report
            .as_ref()
            .is_some_and(|report| report.section(tab).is_some())
    });
    let show = move |_| {
        if let Some(Zoom { id, span }) = zoom {
            state.viewport.set_value(Some(Viewport {
                id,
                span,
                ..Viewport::default()
            }));
        }
        state.show_tab(tab);
        // A timeline stands first in its tab.
        focus::move_to(
            zoom.is_none()
                .then(|| table::id(&table))
                .into_iter()
                .chain([tabs::PANEL.into()])
                .collect(),
        );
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
