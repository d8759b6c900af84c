//! Searches all files, and shows the hits as they come.

use joblens_report::protocol::{Line, Query, Searched};
use joblens_report::text::{counted, file_name, match_rate};
use joblens_report::{Evidence, number};
use leptos::ev::{Event, SubmitEvent};
use leptos::prelude::*;

use super::dialog::dialog;
use crate::state::State;
use crate::workers::RunningSearch;

/// The lines that are shown, of all files together.
const MAX_HITS: usize = 500;
/// The names that are shown in each list of files.
const MAX_LISTED: usize = 500;

#[derive(Clone, PartialEq)]
enum Phase {
    NotStarted,
    Running,
    Finished,
    Failed(String),
}

#[derive(Clone)]
struct Hit {
    path: String,
    line: Line,
}

/// The files that were searched so far, as they are listed.
#[derive(Default)]
struct Files {
    matching: Vec<String>,
    others: Vec<String>,
    problems: Vec<String>,
    matching_lines: u64,
}

/// The latest search of the dialog.
#[derive(Clone, Copy)]
struct Search {
    phase: RwSignal<Phase>,
    hits: RwSignal<Vec<Hit>>,
    files: RwSignal<Files>,
    /// Counts the searches, so that one that was replaced can be told from the latest.
    round: StoredValue<usize>,
    running: StoredValue<Option<RunningSearch>, LocalStorage>,
}

pub(super) fn search_dialog(state: State) -> AnyView {
    let search = Search::new();
    let list = move |title: &'static str, pick: fn(&Files) -> &[String]| {
        move || match search.phase.get() {
            Phase::Finished => file_list(title, pick(&search.files.read_untracked())),
            _ => None,
        }
    };
    let hit_keys = move || {
        let round = search.round.get_value();
        (0..search.hits.read().len()).map(move |index| (round, index))
    };
    let hit_at = move |(_, index): (usize, usize)| {
        hit_line(state, search.hits.read_untracked()[index].clone())
    };
    let content = view! {
        {query_form(state, search)}
        <p role="status">{move || search.status()}</p>
        {list("Files that match", |files| &files.matching)}
        {list("Files that do not match", |files| &files.others)}
        {list("Not searched, or only in part", |files| &files.problems)}
        <ol class="lines hits" tabindex="0">
            <For each=hit_keys key=|key| *key children=hit_at />
        </ol>
    };
    let close = move || state.is_searching.set(false);
    dialog("Search all files".into(), close, content.into_any())
}

fn query_form(state: State, search: Search) -> AnyView {
    let query = RwSignal::new(Query::default());
    let set_text = move |event: Event| query.write().text = event_target_value(&event);
    let set_regex = move |event: Event| query.write().is_regex = event_target_checked(&event);
    let set_case = move |event: Event| {
        query.write().is_case_sensitive = event_target_checked(&event);
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        search.start(state, query.get());
    };
    view! {
        <form class="toolbar search" on:submit=submit>
            <input type="search" aria-label="Text to find" required autofocus on:input=set_text />
            <label><input type="checkbox" on:change=set_regex />" Regex"</label>
            <label><input type="checkbox" on:change=set_case />" Match case"</label>
            <button class="primary">"Find"</button>
        </form>
    }
    .into_any()
}

impl Search {
    fn new() -> Self {
        Self {
            phase: RwSignal::new(Phase::NotStarted),
            hits: RwSignal::default(),
            files: RwSignal::default(),
            round: StoredValue::new(0),
            running: StoredValue::new_local(None),
        }
    }

    fn start(self, state: State, query: Query) {
        let Some(session) = state.session() else {
            return;
        };
        let round = self.round.get_value() + 1;
        self.round.set_value(round);
        let on_end = move |outcome| {
            if self.round.try_get_value() == Some(round) {
                self.phase.set(match outcome {
                    Ok(()) => Phase::Finished,
                    Err(reason) => Phase::Failed(reason),
                });
            }
        };
        let running = session.search(query, move |found| self.record(found), on_end);
        self.running.set_value(Some(running));
        self.hits.set(Vec::new());
        self.files.set(Files::default());
        self.phase.set(Phase::Running);
    }

    fn record(self, found: Searched) {
        match found {
            Searched::Hit { path, line } => {
                let count = self.hits.try_with_untracked(Vec::len);
                if count.is_some_and(|count| count < MAX_HITS) {
                    self.hits.write().push(Hit { path, line });
                }
            }
            Searched::File {
                path,
                hits,
                problem,
            } => {
                self.files
                    .try_update(|files| files.add(path, hits, problem));
            }
        }
    }

    fn status(self) -> String {
        let files = self.files.read();
        let searched = files.matching.len() + files.others.len();
        let rate = match_rate(files.matching.len(), searched);
        let lines = counted(files.matching_lines, "line");
        match self.phase.get() {
            Phase::NotStarted => String::new(),
            Phase::Running => format!("Searching… {rate}"),
            Phase::Finished if files.matching_lines > self.hits.read().len() as u64 => {
                format!("{rate} {lines}; shown are up to 20 of each file, and {MAX_HITS} in all.")
            }
            Phase::Finished => format!("{rate} {lines}."),
            Phase::Failed(reason) => format!("The search stopped: {reason}."),
        }
    }
}

impl Files {
    fn add(&mut self, path: String, hits: Option<u64>, problem: Option<String>) {
        if let Some(problem) = problem {
            self.problems.push(format!("{path}: {problem}"));
        }
        match hits {
            Some(0) => self.others.push(path),
            Some(count) => {
                self.matching_lines += count;
                let count = number::count(count);
                self.matching.push(format!("{path} ({count})"));
            }
            None => {}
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
    Some(view! { <details><summary>{summary}</summary><pre>{text}</pre></details> }.into_any())
}

fn hit_line(state: State, Hit { path, line }: Hit) -> impl IntoView {
    let label = format!("{}:{}", file_name(&path), line.number);
    let evidence = Evidence::new(&path, line.number);
    let open = move |_| state.evidence.set(Some(evidence.clone()));
    view! {
        <li>
            <button class="link" title=path on:click=open>{label}</button>
            <span>{line.text}</span>
        </li>
    }
}
