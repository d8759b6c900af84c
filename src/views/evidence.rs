//! A line of a file, among its neighbours.

use joblens_report::protocol::Line;
use joblens_report::text::file_name;
use joblens_report::{Evidence, number};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::dialog::dialog;
use super::teach::teachable;
use crate::state::State;

const PAGE: u64 = 24;
const LINES_ABOVE: u64 = 14;

pub(super) fn evidence_dialog(state: State, Evidence { path, line, .. }: Evidence) -> AnyView {
    let first = RwSignal::new(line.saturating_sub(LINES_ABOVE).max(1));
    let lines = RwSignal::new(None::<Result<Vec<Line>, String>>);
    let title = format!("{}, line {}", file_name(&path), number::count(line));
    let full_path = path.clone();
    Effect::new(move || {
        let (session, path, first) = (state.session(), path.clone(), first.get());
        spawn_local(async move {
            if let Some(session) = session {
                lines.try_set(Some(session.lines(path, first, PAGE).await));
            }
        });
    });
    let row = move |Line { number, text }| {
        view! { <li aria-current={(number == line).then_some("true")}><span class="number">{number}</span>{teachable(state, text)}</li> }
    };
    let shown = move || match lines.get() {
        None => view! { <p class="note">"Reading…"</p> }.into_any(),
        Some(Err(reason)) => view! { <p class="notice">"The lines could not be read: "{reason}"."</p> }.into_any(),
        Some(Ok(lines)) if lines.is_empty() => {
            view! { <p class="note">"There is no text on these lines."</p> }.into_any()
        }
        Some(Ok(lines)) => {
            view! { <ol class="lines" tabindex="0">{lines.into_iter().map(row).collect_view()}</ol> }.into_any()
        }
    };
    let content = view! {
        <p class="note">{full_path}". Click a number to make it a series."</p>
        {shown}
        <div class="toolbar">
            <button disabled=move || first.get() == 1 on:click=move |_| first.set(first.get().saturating_sub(PAGE).max(1))>"Earlier"</button>
            <button on:click=move |_| *first.write() += PAGE>"Later"</button>
        </div>
    };
    dialog(title, move || state.evidence.set(None), content.into_any())
}
