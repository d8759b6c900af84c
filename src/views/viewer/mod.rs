//! The log viewer: a file from any line on, or all logs of its run merged by time.

mod merged;
mod scroller;

use joblens_report::protocol::FileMap;
use joblens_report::protocol::engine::MapFile;
use joblens_report::text::{counted, file_name};
use joblens_report::{Evidence, number};
use leptos::ev::Event;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::dialog::dialog;
use crate::state::State;

/// The file in the viewer, and the user's place in it.
#[derive(Clone, Copy)]
struct Viewer {
    path: StoredValue<String>,
    /// The line at which the viewer was opened.
    first_marked: u64,
    marked: RwSignal<u64>,
    /// Absent until the engine has answered.
    map: RwSignal<Option<Result<FileMap, String>>>,
    is_merged: RwSignal<bool>,
}

pub(super) fn viewer_dialog(state: State, Evidence { path, line, .. }: Evidence) -> AnyView {
    let viewer = Viewer {
        path: StoredValue::new(path.clone()),
        first_marked: line,
        marked: RwSignal::new(line),
        map: RwSignal::new(None),
        is_merged: RwSignal::new(false),
    };
    if let Some(session) = state.session() {
        let request = MapFile { path: path.clone() };
        spawn_local(async move {
            viewer.map.try_set(Some(session.ask(request).await));
        });
    }
    let content = view! {
        {viewer.toolbar()}
        {move || viewer.body(state)}
        <p class="note" hidden=viewer.is_merged>
            {path.clone()}
            ", "
            {move || counted(viewer.line_count(), "line")}
            ". Click a number to make it a series."
        </p>
    };
    // Closing must not take away the viewer that a click in this one has just opened.
    let close = move || {
        let open_path = state.evidence.get_untracked().map(|open| open.path);
        if open_path == viewer.path.try_get_value() {
            state.evidence.set(None);
        }
    };
    dialog(file_name(&path).to_owned(), close, content.into_any())
}

impl Viewer {
    /// What `read` finds in the file's map, if that has come.
    fn in_map<T>(self, read: impl FnOnce(&FileMap) -> T) -> Option<T> {
        match &*self.map.read() {
            Some(Ok(map)) => Some(read(map)),
            _ => None,
        }
    }

    fn line_count(self) -> u64 {
        let lines = self.in_map(|map| map.lines);
        lines.unwrap_or(0).max(self.first_marked)
    }

    fn previous_error(self) -> Option<u64> {
        let marked = self.marked.get();
        self.in_map(|map| map.errors.iter().copied().rfind(|line| *line < marked))?
    }

    fn next_error(self) -> Option<u64> {
        let marked = self.marked.get();
        self.in_map(|map| map.errors.iter().copied().find(|line| *line > marked))?
    }

    fn go_to(self, entered: &str) {
        let digits: String = entered.chars().filter(char::is_ascii_digit).collect();
        let line = digits.parse().unwrap_or(self.marked.get());
        self.marked.set(line.clamp(1, self.line_count()));
    }

    fn toolbar(self) -> AnyView {
        let line = move || number::count(self.marked.get());
        let go_to = move |event: Event| self.go_to(&event_target_value(&event));
        let cannot_merge = move || self.in_map(|map| map.is_log) != Some(true);
        let set_merged = move |event: Event| self.is_merged.set(event_target_checked(&event));
        view! {
            <div class="toolbar">
                <label hidden=self.is_merged>
                    "Go to line "
                    <input inputmode="numeric" size="11" prop:value=line on:change=go_to />
                </label>
                {self.jump_button("Previous error", Self::previous_error)}
                {self.jump_button("Next error", Self::next_error)}
                <label hidden=cannot_merge>
                    <input type="checkbox" on:change=set_merged />
                    " All ranks by time"
                </label>
            </div>
        }
        .into_any()
    }

    fn jump_button(self, label: &'static str, target: fn(Self) -> Option<u64>) -> AnyView {
        let has_no_target = move || target(self).is_none();
        let jump = move |_| {
            if let Some(line) = target(self) {
                self.marked.set(line);
            }
        };
        view! {
            <button hidden=self.is_merged disabled=has_no_target on:click=jump>{label}</button>
        }
        .into_any()
    }

    fn body(self, state: State) -> AnyView {
        let path = self.path.get_value();
        if self.is_merged.get() {
            return merged::merged(state, path, self.marked.get_untracked());
        }
        match self.map.get() {
            None => view! { <div class="scroller"></div> }.into_any(),
            Some(Ok(_)) => scroller::scroller(state, path, self.line_count(), self.marked),
            Some(Err(reason)) => {
                view! { <p class="notice">"The lines could not be read: "{reason}"."</p> }
                    .into_any()
            }
        }
    }
}
