//! Searches all files, and shows the hits as they come.

mod files;
mod hits;

use joblens_report::number;
use joblens_report::protocol::Query;
use joblens_report::text::{counted, match_rate};
use leptos::ev::{Event, SubmitEvent};
use leptos::prelude::*;

use self::files::Files;
use super::panel::panel;
use super::switch::query_switches;
use crate::focus;
use crate::state::State;
use crate::workers::RunningSearch;

const FIELD_ID: &str = "search-text";
/// The matching files that are shown at first, and that each click adds.
const FILES_SHOWN: usize = 25;
/// The names that are shown in each list of files.
const MAX_LISTED: usize = 500;

#[derive(Clone, PartialEq)]
enum Phase {
    NotStarted,
    Running,
    Finished,
    Failed(String),
}

/// The latest search of the panel.
#[derive(Clone, Copy)]
struct Search {
    state: State,
    query: StoredValue<Query>,
    phase: RwSignal<Phase>,
    files: RwSignal<Files>,
    files_shown: RwSignal<usize>,
    /// Counts the searches, so that one that was replaced can be told from the latest.
    round: StoredValue<usize>,
    running: StoredValue<Option<RunningSearch>, LocalStorage>,
}

/// Brings the search to the front, with the focus in its field.
pub(super) fn open(state: State) {
    state.evidence.set(None);
    state.is_searching.set(true);
    focus::move_after_drawing(vec![FIELD_ID.into()]);
}

pub(super) fn search_panel(state: State) -> AnyView {
    let search = Search {
        state,
        query: StoredValue::default(),
        phase: RwSignal::new(Phase::NotStarted),
        files: RwSignal::default(),
        files_shown: RwSignal::new(FILES_SHOWN),
        round: StoredValue::new(0),
        running: StoredValue::new_local(None),
    };
    // The query is kept and its hits are not, since the files may have changed.
    search.start();
    let list = move |title: &'static str, pick: fn(&Files) -> Vec<String>| {
        move || match search.phase.get() {
            Phase::Finished => file_list(title, &pick(&search.files.read_untracked())),
            _ => None,
        }
    };
    let keys = move || {
        let round = search.round.get_value();
        let count = search.files.read().matching.len();
        (0..count.min(search.files_shown.get())).map(move |position| (round, position))
    };
    let hits_at = move |(_, position): (usize, usize)| {
        let files = search.files;
        let matching = files.read_untracked().matching.get(position)?.clone();
        let query = search.query.get_value();
        Some(hits::hits(state, position, matching, query))
    };
    let content = view! {
        {search.form()}
        <p role="status">{move || search.status()}</p>
        {list("Files that match", Files::matching_paths)}
        {list("Files that do not match", |files| files.others.clone())}
        {list("Not searched, or only in part", |files| files.problems.clone())}
        <div class="hits">
            <For each=keys key=|key| *key children=hits_at />
            {search.more_button()}
        </div>
    };
    let close = Callback::new(move |()| state.is_searching.set(false));
    let title = Signal::stored("Search all files".to_owned());
    panel(title, close, content.into_any())
}

impl Search {
    fn form(self) -> AnyView {
        let query = self.state.search;
        let text = move || query.read().text.clone();
        let set_text = move |event: Event| query.write().text = event_target_value(&event);
        let submit = move |event: SubmitEvent| {
            event.prevent_default();
            self.start();
        };
        view! {
            <form class="toolbar" on:submit=submit>
                <div class="field">
                    <input
                        type="search"
                        id=FIELD_ID
                        aria-label="Text to find"
                        required
                        prop:value=text
                        on:input=set_text
                    />
                    <button class="primary">"Find"</button>
                </div>
                {query_switches(query)}
            </form>
        }
        .into_any()
    }

    fn more_button(self) -> AnyView {
        let left = move || {
            let count = self.files.read().matching.len();
            count.saturating_sub(self.files_shown.get()) as u64
        };
        let label = move || format!("Show more files ({} left)", number::count(left()));
        let show_more = move |_| {
            let position = self.files_shown.get();
            let files = self.files.read();
            let next = files.matching.get(position);
            if let Some(line) = next.and_then(|own| own.file.read().hits.first().cloned()) {
                focus::move_after_drawing(vec![hits::element_id(position, line.number)]);
            }
            self.files_shown.set(position + FILES_SHOWN);
        };
        let has_all = move || left() == 0;
        view! { <button class="more" hidden=has_all on:click=show_more>{label}</button> }.into_any()
    }

    fn start(self) {
        let query = self.state.search.get_untracked();
        let Some(session) = self.state.session().filter(|_| !query.text.is_empty()) else {
            return;
        };
        let round = self.round.get_value() + 1;
        self.round.set_value(round);
        let is_latest = move || self.round.try_get_value() == Some(round);
        let on_found = move |found| {
            if is_latest() {
                self.files.write().add(found);
            }
        };
        let on_end = move |outcome| {
            if is_latest() {
                self.phase.set(match outcome {
                    Ok(()) => Phase::Finished,
                    Err(reason) => Phase::Failed(reason),
                });
            }
        };
        self.query.set_value(query.clone());
        let running = session.search(query, on_found, on_end);
        self.running.set_value(Some(running));
        self.files.set(Files::default());
        self.files_shown.set(FILES_SHOWN);
        self.phase.set(Phase::Running);
    }

    fn status(self) -> String {
        let files = self.files.read();
        let searched = files.matching.len() + files.others.len();
        let rate = match_rate(files.matching.len(), searched);
        match self.phase.get() {
            Phase::NotStarted => String::new(),
            Phase::Running => format!("Searching… {rate}"),
            Phase::Finished => format!("{rate} {}.", counted(files.matching_lines, "line")),
            Phase::Failed(reason) => format!("The search stopped: {reason}."),
        }
    }
}

fn file_list(title: &str, names: &[String]) -> Option<AnyView> {
    if names.is_empty() {
        return None;
    }
    let summary = format!("{title} ({})", number::count(names.len() as u64));
    let mut text = names[..names.len().min(MAX_LISTED)].join("\n");
    if names.len() > MAX_LISTED {
        text += "\n…";
    }
    let list = view! {
        <details><summary>{summary}</summary><pre tabindex="0">{text}</pre></details>
    };
    Some(list.into_any())
}
