//! The log viewer: a file from any line on, or all logs of its run merged by time.

mod merged;
mod scroller;

use joblens_report::protocol::FileMap;
use joblens_report::text::{counted, file_name};
use joblens_report::{Evidence, number};
use leptos::ev::Event;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::dialog::dialog;
use crate::state::State;

pub(super) fn viewer_dialog(state: State, Evidence { path, line, .. }: Evidence) -> AnyView {
    let (marked, map, is_merged) = (
        RwSignal::new(line),
        RwSignal::new(None::<FileMap>),
        RwSignal::new(false),
    );
    let title = file_name(&path).to_owned();
    let path = StoredValue::new(path);
    if let Some(session) = state.session() {
        spawn_local(async move { drop(map.try_set(Some(session.map_of(path.get_value()).await))) });
    }
    let lines = move || {
        map.with(|map| map.as_ref().map_or(0, |map| map.lines))
            .max(line)
    };
    let error = move |is_next: bool| {
        let errors = map.get().unwrap_or_default().errors.into_iter();
        let mut beyond = errors.filter(|error| {
            if is_next {
                *error > marked.get()
            } else {
                *error < marked.get()
            }
        });
        if is_next {
            beyond.next()
        } else {
            beyond.next_back()
        }
    };
    let to_error = move |label: &'static str, is_next| {
        let go = move |_| marked.set(error(is_next).unwrap_or(marked.get()));
        view! { <button hidden=is_merged disabled=move || error(is_next).is_none() on:click=go>{label}</button> }
    };
    let go_to = move |event: Event| {
        let digits: String = event_target_value(&event)
            .chars()
            .filter(char::is_ascii_digit)
            .collect();
        marked.set(digits.parse().unwrap_or(marked.get()).clamp(1, lines()));
    };
    let body = move || match (is_merged.get(), map.with(Option::is_some)) {
        (true, _) => merged::merged(state, path.get_value(), marked.get_untracked()),
        (false, true) => scroller::scroller(state, path.get_value(), untrack(lines), marked),
        (false, false) => view! { <div class="scroller"></div> }.into_any(),
    };
    let content = view! {
        <div class="toolbar">
            <label hidden=is_merged>"Go to line "<input inputmode="numeric" size="11" prop:value=move || number::count(marked.get()) on:change=go_to /></label>
            {to_error("Previous error", false)}
            {to_error("Next error", true)}
            <label hidden=move || !map.get().is_some_and(|map| map.is_log)>
                <input type="checkbox" on:change=move |event| is_merged.set(event_target_checked(&event)) />" All ranks by time"
            </label>
        </div>
        {body}
        <p class="note" hidden=is_merged>{path.get_value()}", "{move || counted(lines(), "line")}". Click a number to make it a series."</p>
    };
    // Closing must not take away the viewer that a click in this one has just opened.
    let close = move || {
        state.evidence.update(|open| {
            drop(open.take_if(|open| Some(&open.path) == path.try_get_value().as_ref()))
        })
    };
    dialog(title, close, content.into_any())
}
