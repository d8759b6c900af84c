//! The tabs, and the content of the open one.

use joblens_report::Tab;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;

use super::share::cover;
use super::{blocks, focus, overview};
use crate::state::State;

pub(super) const PANEL: &str = "panel";

fn id(tab: Tab) -> String {
    format!("tab-{}", tab.slug())
}

pub(super) fn tabs(state: State) -> impl IntoView {
    let tabs = Memo::new(move |_| {
        let with_data = state
            .report
            .get()
            .map(|report| report.sections.iter().map(|section| section.tab).collect());
        [vec![Tab::Overview], with_data.unwrap_or_default()].concat()
    });
    let open = Memo::new(move |_| {
        Some(state.route.get().tab)
            .filter(|tab| tabs.get().contains(tab))
            .unwrap_or_default()
    });
    let on_key = move |event: KeyboardEvent| {
        let tabs = tabs.get();
        let at = tabs.iter().position(|tab| *tab == open.get()).unwrap_or(0);
        let next = match event.key().as_str() {
            "ArrowRight" => tabs[(at + 1) % tabs.len()],
            "ArrowLeft" => tabs[(at + tabs.len() - 1) % tabs.len()],
            "Home" => tabs[0],
            "End" => tabs[tabs.len() - 1],
            _ => return,
        };
        event.prevent_default();
        state.show_tab(next);
        focus::move_now(&[id(next)]);
    };
    let button = move |tab: Tab| {
        let is_open = move || open.get() == tab;
        view! {
            <button
                role="tab"
                id=id(tab)
                aria-selected=move || is_open().to_string()
                tabindex=move || if is_open() { "0" } else { "-1" }
                on:click=move |_| state.show_tab(tab)
            >
                {tab.title()}
            </button>
        }
    };
    let content = move || {
        let report = state.report.get()?;
        Some(match report.section(open.get()) {
            Some(section) => blocks::blocks(&section.blocks),
            None => overview::overview(state, &report),
        })
    };
    // The button that brought the files is gone.
    if state.is_own.get_untracked() {
        focus::move_to(vec![id(open.get_untracked())]);
    }
    let preface = move || {
        let report = state.report.get().filter(|_| !state.is_own.get())?;
        let origin = if state.route.with(|route| route.report.is_some()) {
            "A shared report"
        } else {
            "A saved report"
        };
        Some(view! {
            {cover(&report)}
            <p class="note">{origin}": its curves are thinned, and its files are not here. "{report.left_out.sentence()}</p>
        })
    };
    view! {
        {preface}
        <div role="tablist" aria-label="Parts of the report" on:keydown=on_key>
            {move || tabs.get().into_iter().map(button).collect_view()}
        </div>
        <div role="tabpanel" id=PANEL tabindex="-1" aria-labelledby=move || id(open.get())>{content}</div>
    }
}
