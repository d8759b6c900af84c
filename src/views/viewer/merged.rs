//! The logs of one run, merged by time, a page at a time.

use joblens_report::protocol::TimedLine;
use joblens_report::text::{counted, shortest_names};
use joblens_report::{Evidence, chart, number};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::state::State;
use crate::workers::MergedPage;

pub(super) fn merged(state: State, path: String, line: u64) -> AnyView {
    let (from, page) = (
        RwSignal::new(None::<f64>),
        RwSignal::new(None::<Result<MergedPage, String>>),
    );
    let origin = path.clone();
    Effect::new(move |_| {
        let (session, path, from) = (state.session()?, path.clone(), from.get());
        spawn_local(
            async move { drop(page.try_set(Some(session.merged(path, line, from).await))) },
        );
        Some(())
    });
    let shown = move || match page.get() {
        None => view! { <p class="note">"Reading…"</p> }.into_any(),
        Some(Err(reason)) => {
            view! { <p class="notice">"The logs cannot be merged: "{reason}"."</p> }.into_any()
        }
        Some(Ok(MergedPage { merge, lines, next })) => {
            let paths: Vec<&str> = merge
                .places
                .iter()
                .map(|place| place.path.as_str())
                .collect();
            let names = shortest_names(&paths);
            let span = lines
                .last()
                .map_or(0.0, |last| last.time - merge.from)
                .max(1.0);
            let row = |TimedLine {
                           clock,
                           path,
                           line: own,
                           ..
                       }| {
                let position = paths.iter().position(|other| *other == path).unwrap_or(0);
                let is_origin = (path == origin && own.number == line).then_some("true");
                let open = move |_| state.evidence.set(Some(Evidence::new(&path, own.number)));
                view! {
                    <li aria-current=is_origin style=format!("border-left:3px solid {}", chart::css_color(position))>
                        <span class="number">{clock}</span>
                        <button class="link" on:click=open>{format!("{}:{}", names[position], own.number)}</button>
                        <span>{own.text}</span>
                    </li>
                }
            };
            let note = format!(
                "{} of {}, each by its own clock. Logs without timestamps, and any past the first 64, are left out.",
                number::count(merge.merged as u64),
                counted(merge.logs, "log")
            );
            request_animation_frame(|| {
                document()
                    .query_selector(".merged [aria-current]")
                    .iter()
                    .flatten()
                    .for_each(|line| line.scroll_into_view_with_bool(false))
            });
            view! {
                <ol class="lines merged" tabindex="0">{lines.into_iter().map(row).collect_view()}</ol>
                <div class="toolbar">
                    <button on:click=move |_| from.set(Some(merge.from - span))>"Earlier"</button>
                    <button disabled=next.is_none() on:click=move |_| from.set(next)>"Later"</button>
                    <span class="note">{note}</span>
                </div>
            }
            .into_any()
        }
    };
    shown.into_any()
}
