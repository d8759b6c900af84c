//! The lines that a search found in one file.

use std::ops::ControlFlow;

use joblens_report::protocol::{Line, Query, SearchedFile, Sieve};
use joblens_report::text::counted;
use joblens_report::viewer::Window;
use joblens_report::{Evidence, number};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::files::Matching;
use crate::focus;
use crate::state::State;
use crate::views::teach::marked;
use crate::workers::FileLines;

/// The hits that each click adds.
const FURTHER_HITS: usize = 100;

#[derive(Clone, Copy)]
struct Hits {
    state: State,
    /// The file's position among those that match.
    position: usize,
    name: StoredValue<String>,
    query: StoredValue<Query>,
    file: RwSignal<SearchedFile>,
    is_reading: RwSignal<bool>,
    problem: RwSignal<Option<String>>,
}

pub(super) fn hits(state: State, position: usize, matching: Matching, query: Query) -> AnyView {
    let hits = Hits {
        state,
        position,
        name: StoredValue::new(matching.name.clone()),
        query: StoredValue::new(query),
        file: matching.file.into(),
        is_reading: RwSignal::new(false),
        problem: RwSignal::new(None),
    };
    let path = hits.file.read_untracked().path.clone();
    let count = move || counted(hits.file.read().count.unwrap_or(0), "line");
    let rows = move || {
        let file = hits.file.read();
        let rows = file.hits.iter().map(|line| hits.row(&file.path, line));
        rows.collect::<Vec<_>>()
    };
    let has_all = move || hits.left() == 0;
    let more = move || match hits.is_reading.get() {
        true => "Reading…".into(),
        false => format!("Show more lines ({} left)", number::count(hits.left())),
    };
    view! {
        <h3 title=path>{matching.name}" "<span class="note">{count}</span></h3>
        <ol class="lines">{rows}</ol>
        <button class="link more" hidden=has_all on:click=move |_| hits.read_more()>{more}</button>
        <p class="note">{hits.problem}</p>
    }
    .into_any()
}

/// The id of the button of a hit.
pub(super) fn element_id(position: usize, line: u64) -> String {
    format!("hit-{position}-{line}")
}

impl Hits {
    fn left(self) -> u64 {
        let file = self.file.read();
        let shown = file.hits.len() as u64;
        file.count.unwrap_or(0).saturating_sub(shown)
    }

    fn row(self, path: &str, line: &Line) -> AnyView {
        let id = element_id(self.position, line.number);
        let label = format!("{}:{}", self.name.get_value(), line.number);
        let evidence = Evidence::new(path, line.number);
        let open = move |_| {
            self.state.find.set(self.query.get_value());
            self.state.evidence.set(Some(evidence.clone()));
        };
        view! {
            <li>
                <button class="link" id=id aria-label=label on:click=open>{line.number}</button>
                {marked(line)}
            </li>
        }
        .into_any()
    }

    fn read_more(self) {
        let Some(session) = self.state.session().filter(|_| !self.is_reading.get()) else {
            return;
        };
        let shown = self.file.read();
        let path = shown.path.clone();
        let next_line = shown.hits.last().map_or(1, |line| line.number + 1);
        let sieve = Sieve {
            find: self.query.get_value(),
            only_found: true,
            ..Sieve::default()
        };
        let mut window = Window::at(next_line, sieve);
        self.is_reading.set(true);
        spawn_local(async move {
            let file = FileLines { session, path };
            let watch = |_: &mut Window| match self.is_reading.is_disposed() {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            };
            let outcome = window.read_later(&file, FURTHER_HITS, &watch).await;
            if !self.is_reading.is_disposed() {
                self.add(window, outcome.err());
            }
        });
    }

    fn add(self, mut window: Window, failure: Option<String>) {
        window.keep_first(FURTHER_HITS);
        if let Some(group) = window.groups.first() {
            focus::move_after_drawing(vec![element_id(self.position, group.first.number)]);
        }
        let mut file = self.file.write();
        file.hits
            .extend(window.groups.into_iter().map(|group| group.first));
        // The file may have changed since it was searched.
        let shown = Some(file.hits.len() as u64);
        if window.has_ended || file.count < shown {
            file.count = shown;
        }
        let problem = failure.map(|reason| format!("The lines could not be read: {reason}."));
        self.problem.set(problem);
        self.is_reading.set(false);
    }
}
