//! The viewer's controls, and the line that says where it is.

use joblens_report::number;
use joblens_report::text::counted;
use joblens_report::viewer::Direction;
use leptos::ev::{Event, KeyboardEvent};
use leptos::prelude::*;

use super::Viewer;
use super::loading::Load;
use super::scroller::Pin;
use crate::views::switch::{plain_switch, query_switches, switch};

pub(super) const FIND_ID: &str = "viewer-find";

impl Viewer {
    pub(super) fn toolbars(self) -> AnyView {
        let state = self.state;
        let wrap = Callback::new(move |is_on| {
            let is_following = self.is_following.get();
            let place = self.scroller.place(self.marked.get());
            self.scroller
                .restore_after_drawing(if is_following { Pin::End } else { place });
            state.wraps_lines.set(is_on);
        });
        let follow = Callback::new(move |is_on| {
            self.is_following.set(is_on);
            if is_on {
                self.load(Load::End);
            }
        });
        let merge = Callback::new(move |is_on| {
            self.is_merged.set(is_on);
            if !is_on {
                self.go_to(self.marked.get());
            }
        });
        view! {
            <div class="toolbar" hidden=self.is_merged>
                {self.find_field()}
                {self.filter_field()}
            </div>
            <div class="toolbar">
                <span class="group" hidden=self.is_merged>
                    {query_switches(state.find)}
                    {plain_switch("Invert the filter", self.is_inverted)}
                    {plain_switch("Fold repeats", state.folds_lines)}
                    {switch("Wrap", state.wraps_lines.into(), wrap)}
                    {switch("Follow the end", self.is_following.into(), follow)}
                </span>
                <span class="group" hidden=move || !self.map.read().is_log>
                    {switch("All ranks by time", self.is_merged.into(), merge)}
                </span>
            </div>
            {self.jumps()}
        }
        .into_any()
    }

    pub(super) fn find(self, direction: Direction) {
        if !self.state.find.read().text.is_empty() {
            self.leave_for(Load::Find(direction));
        }
    }

    fn find_field(self) -> AnyView {
        let find = self.state.find;
        let on_key = move |event: KeyboardEvent| match (event.key().as_str(), event.shift_key()) {
            ("Enter", false) => self.find(Direction::Later),
            ("Enter", true) => self.find(Direction::Earlier),
            _ => {}
        };
        let button = move |label: &'static str, sign: &'static str, direction| {
            let is_empty = move || find.read().text.is_empty();
            let go = move |_| self.find(direction);
            view! {
                <button aria-label=label title=label disabled=is_empty on:click=go>{sign}</button>
            }
        };
        view! {
            <div class="field">
                <input
                    type="search"
                    id=FIND_ID
                    aria-label="Find in this file"
                    placeholder="Find"
                    prop:value=move || find.read().text.clone()
                    on:input=move |event| find.write().text = event_target_value(&event)
                    on:keydown=on_key
                />
                {button("Previous match", "↑", Direction::Earlier)}
                {button("Next match", "↓", Direction::Later)}
            </div>
        }
        .into_any()
    }

    fn filter_field(self) -> AnyView {
        let set = move |event: Event| self.filter.set(event_target_value(&event));
        view! {
            <div class="field">
                <input type="search" aria-label="Filter lines" placeholder="Filter" on:input=set />
            </div>
        }
        .into_any()
    }

    fn jumps(self) -> AnyView {
        let line = move || number::count(self.marked.get());
        let go_to = move |event: Event| {
            let mut digits = event_target_value(&event);
            digits.retain(|character| character.is_ascii_digit());
            let line = digits.parse().unwrap_or(self.marked.get());
            self.go_to(line.min(self.line_count()).max(1));
        };
        let slide = move |event: Event| {
            if let Ok(line) = event_target_value(&event).parse() {
                self.leave_for(Load::From(line));
            }
        };
        // The browser clamps the value to the length, so a new length needs the value again.
        let top = move || self.scroller.top.get().min(self.line_count()).to_string();
        view! {
            <div class="toolbar" hidden=self.is_merged>
                <label>
                    "Go to line"
                    <input inputmode="numeric" size="9" prop:value=line on:change=go_to />
                </label>
                {self.error_button("Previous error", Self::previous_error)}
                {self.error_button("Next error", Self::next_error)}
                <input
                    type="range"
                    aria-label="Place in the file"
                    min="1"
                    max=move || self.line_count().to_string()
                    prop:value=top
                    on:change=slide
                />
            </div>
        }
        .into_any()
    }

    fn previous_error(self) -> Option<u64> {
        let marked = self.marked.get();
        let map = self.map.read();
        map.errors.iter().copied().rfind(|line| *line < marked)
    }

    fn next_error(self) -> Option<u64> {
        let marked = self.marked.get();
        let map = self.map.read();
        map.errors.iter().copied().find(|line| *line > marked)
    }

    /// Without a target it stays focusable, or the keyboard would lose its place at the last error.
    fn error_button(self, label: &'static str, target: fn(Self) -> Option<u64>) -> AnyView {
        let has_no_target = move || target(self).is_none().to_string();
        let jump = move |_| {
            if let Some(line) = target(self) {
                self.go_to(line);
            }
        };
        view! { <button aria-disabled=has_no_target on:click=jump>{label}</button> }.into_any()
    }

    pub(super) fn position(self) -> AnyView {
        let length = move || counted(self.line_count(), "line");
        let remark = move || {
            let is_empty = self.window.read().is_whole_and_empty();
            match is_empty && !self.filter.read().is_empty() {
                true => "No line passes the filter.",
                false => self.remark.get(),
            }
        };
        let progress = move || format!("Reading line {}…", number::count(self.progress.get()));
        view! {
            <div class="position" hidden=self.is_merged>
                <span aria-live="polite">{remark}</span>
                <span class="note reading" hidden=move || !self.is_busy.get()>{progress}</span>
            </div>
            <p class="note" hidden=self.is_merged>
                {self.path.get_value()}", "{length}". Click a number to make it a series."
            </p>
        }
        .into_any()
    }
}
