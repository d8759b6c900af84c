//! The tabs, and the content of the open one.

use joblens_report::{Block, Tab};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;

use super::share::cover;
use super::{blocks, overview, run_list};
use crate::focus;
use crate::state::State;

pub(super) const PANEL_ID: &str = "panel";

fn element_id(tab: Tab) -> String {
    format!("tab-{}", tab.slug())
}

pub(super) fn tabs(state: State) -> impl IntoView {
    let tabs = Memo::new(move |_| {
        let mut tabs = vec![Tab::Overview];
        if let Some(report) = state.report.get() {
            tabs.extend(report.sections.iter().map(|section| section.tab));
        }
        tabs
    });
    let open = Memo::new(move |_| {
        let wanted = state.route.read().tab;
        if tabs.read().contains(&wanted) {
            wanted
        } else {
            Tab::Overview
        }
    });
    let on_key = move |event: KeyboardEvent| {
        if let Some(next) = tab_for_key(&event.key(), &tabs.get(), open.get()) {
            event.prevent_default();
            state.show_tab(next);
            focus::move_now(&[element_id(next)]);
        }
    };
    let buttons = move || {
        let tabs = tabs.get().into_iter();
        tabs.map(|tab| button(state, tab, open)).collect_view()
    };
    let report_count = state.report_count();
    let content = move || {
        report_count.track();
        match open.get() {
            Tab::Overview => overview::overview(state),
            tab => blocks::blocks(state, Memo::new(move |_| blocks_of(state, tab))),
        }
    };
    // The button that brought the files is gone, and the focus with it.
    if state.has_files.get_untracked() {
        focus::move_after_drawing(vec![element_id(open.get_untracked())]);
    }
    let has_runs = Memo::new(move |_| {
        let report = state.report.get();
        report.is_some_and(|report| !report.runs.is_empty())
    });
    let open_id = move || element_id(open.get());
    view! {
        {move || preface(state)}
        <div class="workspace">
            <div role="tablist" aria-label="Parts of the report" on:keydown=on_key>{buttons}</div>
            <div role="tabpanel" id=PANEL_ID tabindex="-1" aria-labelledby=open_id>{content}</div>
            {move || has_runs.get().then(|| run_list::run_list(state))}
        </div>
    }
}

fn blocks_of(state: State, tab: Tab) -> Vec<Block> {
    let report = state.report.get().unwrap_or_default();
    let section = report.section(tab);
    section.map(|own| own.blocks.clone()).unwrap_or_default()
}

fn tab_for_key(key: &str, tabs: &[Tab], open: Tab) -> Option<Tab> {
    let position = tabs.iter().position(|tab| *tab == open).unwrap_or(0);
    let next = match key {
        "ArrowRight" => position + 1,
        "ArrowLeft" => position + tabs.len() - 1,
        "Home" => 0,
        "End" => tabs.len() - 1,
        _ => return None,
    };
    Some(tabs[next % tabs.len()])
}

fn button(state: State, tab: Tab, open: Memo<Tab>) -> impl IntoView {
    let is_open = move || open.get() == tab;
    view! {
        <button
            role="tab"
            id=element_id(tab)
            aria-selected=move || is_open().to_string()
            tabindex=move || if is_open() { "0" } else { "-1" }
            on:click=move |_| state.show_tab(tab)
        >
            {tab.title()}
        </button>
    }
}

/// Says what a report lacks if its files are not here.
fn preface(state: State) -> Option<impl IntoView> {
    let report = state.report.get().filter(|_| !state.has_files.get())?;
    let origin = if state.route.read().report.is_some() {
        "A shared report"
    } else {
        "A saved report"
    };
    Some(view! {
        {cover(&report)}
        <p class="note">
            {origin}
            ": its curves are thinned, and its files are not here. "
            {report.left_out.sentence()}
        </p>
    })
}
