//! Searches all files, and shows the hits as they come.

use joblens_report::protocol::{Line, Query, Searched};
use joblens_report::text::{counted, file_name, match_rate};
use joblens_report::{Evidence, number};
use leptos::ev::SubmitEvent;
use leptos::prelude::*;

use super::dialog::dialog;
use crate::state::State;
use crate::workers::Search;

const MAX_HITS: usize = 500;
const MAX_LISTED: usize = 500;

#[derive(Default)]
struct Results {
    matching: Vec<String>,
    others: Vec<String>,
    problems: Vec<String>,
    lines: u64,
}

pub(super) fn search_dialog(state: State) -> AnyView {
    let query = RwSignal::new(Query::default());
    let (hits, results) = (
        RwSignal::new(Vec::<(String, Line)>::new()),
        RwSignal::new(Results::default()),
    );
    // `None` while a search runs.
    let outcome = RwSignal::new(Some(Err::<(), String>(String::new())));
    let (search, round) = (StoredValue::new_local(None::<Search>), StoredValue::new(0));
    let tell = move |found| match found {
        Searched::Hit { path, line } => drop(hits.try_maybe_update(|hits| {
            let has_room = hits.len() < MAX_HITS;
            (has_room, hits.extend(has_room.then_some((path, line))))
        })),
        Searched::File {
            path,
            hits,
            problem,
        } => drop(results.try_update(|results| {
            results
                .problems
                .extend(problem.map(|problem| format!("{path}: {problem}")));
            results.lines += hits.unwrap_or(0);
            match hits {
                Some(0) => results.others.push(path),
                Some(count) => results
                    .matching
                    .push(format!("{path} ({})", number::count(count))),
                None => {}
            }
        })),
    };
    let start = move |event: SubmitEvent| {
        event.prevent_default();
        *round.write_value() += 1;
        let own_round = round.get_value();
        let on_end = move |result| {
            if round.try_get_value() == Some(own_round) {
                outcome.set(Some(result));
            }
        };
        search.set_value(
            state
                .session()
                .map(|session| session.search(query.get(), tell, on_end)),
        );
        hits.set(Vec::new());
        results.set(Results::default());
        outcome.set(None);
    };
    let status = move || {
        let results = results.read();
        let rate = match_rate(
            results.matching.len(),
            results.matching.len() + results.others.len(),
        );
        match outcome.get() {
            None => format!("Searching… {rate}"),
            Some(Ok(())) if results.lines > hits.read().len() as u64 => {
                format!(
                    "{rate} {}; shown are up to 20 of each file, and {MAX_HITS} in all.",
                    counted(results.lines, "line")
                )
            }
            Some(Ok(())) => format!("{rate} {}.", counted(results.lines, "line")),
            Some(Err(reason)) if reason.is_empty() => reason,
            Some(Err(reason)) => format!("The search stopped: {reason}."),
        }
    };
    let hit = move |index: usize| {
        let (path, Line { number, text }) = hits.with_untracked(|hits| hits[index].clone());
        let label = format!("{}:{number}", file_name(&path));
        let evidence = Evidence::new(&path, number);
        view! { <li><button class="link" title=path on:click=move |_| state.evidence.set(Some(evidence.clone()))>{label}</button><span>{text}</span></li> }
    };
    let list = move |title: &'static str, pick: fn(&Results) -> &Vec<String>| {
        move || {
            outcome.get()?.ok()?;
            let results = results.read_untracked();
            let names = Some(pick(&results)).filter(|names| !names.is_empty())?;
            let text = names[..names.len().min(MAX_LISTED)].join("\n")
                + if names.len() > MAX_LISTED {
                    "\n…"
                } else {
                    ""
                };
            Some(
                view! { <details><summary>{format!("{title} ({})", number::count(names.len() as u64))}</summary><pre>{text}</pre></details> },
            )
        }
    };
    let content = view! {
        <form class="toolbar search" on:submit=start>
            <input type="search" aria-label="Text to find" required autofocus on:input=move |event| query.write().text = event_target_value(&event) />
            <label><input type="checkbox" on:change=move |event| query.write().is_regex = event_target_checked(&event) />" Regex"</label>
            <label><input type="checkbox" on:change=move |event| query.write().is_case_sensitive = event_target_checked(&event) />" Match case"</label>
            <button class="primary">"Find"</button>
        </form>
        <p role="status">{status}</p>
        {list("Files that match", |results| &results.matching)}
        {list("Files that do not match", |results| &results.others)}
        {list("Not searched, or only in part", |results| &results.problems)}
        <ol class="lines hits" tabindex="0">
            <For each=move || (0..hits.read().len()).map(move |index| (round.get_value(), index)) key=|key| *key children=move |(_, index)| hit(index) />
        </ol>
    };
    dialog(
        "Search all files".into(),
        move || state.is_searching.set(false),
        content.into_any(),
    )
}
