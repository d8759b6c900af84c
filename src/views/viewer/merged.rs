//! The logs of one run, merged by time, a page at a time.

use joblens_report::chart::css_color;
use joblens_report::protocol::engine::PlanMerge;
use joblens_report::protocol::{Merge, TimedLine};
use joblens_report::text::{counted, shortest_names};
use joblens_report::{Evidence, number};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::state::State;
use crate::workers::MergedPage;

/// "Earlier" goes back by the length of the page, but at least by this many seconds.
const MIN_STEP_SECONDS: f64 = 1.0;

pub(super) fn merged(state: State, path: String, line: u64) -> AnyView {
    let origin = Evidence::new(&path, line);
    // The time at which the page begins. Without one, the page is that around the origin.
    let from = RwSignal::new(None::<f64>);
    let page = RwSignal::new(None::<Result<MergedPage, String>>);
    Effect::new(move || {
        let request = PlanMerge {
            path: path.clone(),
            line,
            from: from.get(),
        };
        if let Some(session) = state.session() {
            spawn_local(async move {
                page.try_set(Some(session.merged(request).await));
            });
        }
    });
    let content = move || match page.get() {
        None => view! { <p class="note">"Reading…"</p> }.into_any(),
        Some(Err(reason)) => {
            view! { <p class="notice">"The logs cannot be merged: "{reason}"."</p> }.into_any()
        }
        Some(Ok(page)) => {
            request_animation_frame(scroll_to_origin);
            let toolbar = toolbar(&page, from);
            view! { {lines(state, &page.merge, page.lines, &origin)}{toolbar} }.into_any()
        }
    };
    content.into_any()
}

fn scroll_to_origin() {
    if let Ok(Some(line)) = document().query_selector(".merged [aria-current]") {
        line.scroll_into_view_with_bool(false);
    }
}

fn lines(state: State, merge: &Merge, lines: Vec<TimedLine>, origin: &Evidence) -> AnyView {
    let paths: Vec<&str> = merge.places.iter().map(|place| &*place.path).collect();
    let names = shortest_names(&paths);
    let row = |timed: TimedLine| {
        let log = paths.iter().position(|path| *path == timed.path);
        let log = log.unwrap_or(0);
        let label = format!("{}:{}", names[log], timed.line.number);
        let border = format!("border-left:3px solid {}", css_color(log));
        let evidence = Evidence::new(&timed.path, timed.line.number);
        let is_origin = (evidence == *origin).then_some("true");
        let open = move |_| state.evidence.set(Some(evidence.clone()));
        view! {
            <li aria-current=is_origin style=border>
                <span class="number">{timed.clock}</span>
                <button class="link" on:click=open>{label}</button>
                <span>{timed.line.text}</span>
            </li>
        }
    };
    let rows = lines.into_iter().map(row).collect_view();
    view! { <ol class="lines merged" tabindex="0">{rows}</ol> }.into_any()
}

fn toolbar(page: &MergedPage, from: RwSignal<Option<f64>>) -> AnyView {
    let start = page.merge.from;
    let end = page.lines.last().map_or(start, |last| last.time);
    let earlier = start - (end - start).max(MIN_STEP_SECONDS);
    let later = page.next;
    let note = format!(
        "{} of {}, each by its own clock. Logs without timestamps, and any past the first 64, \
         are left out.",
        number::count(page.merge.merged as u64),
        counted(page.merge.logs, "log")
    );
    view! {
        <div class="toolbar">
            <button on:click=move |_| from.set(Some(earlier))>"Earlier"</button>
            <button disabled=later.is_none() on:click=move |_| from.set(later)>"Later"</button>
            <span class="note">{note}</span>
        </div>
    }
    .into_any()
}
