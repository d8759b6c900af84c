//! The logs of one run, merged by time, a page at a time.

use joblens_report::chart::css_color;
use joblens_report::protocol::engine::PlanMerge;
use joblens_report::protocol::{Merge, TimedLine};
use joblens_report::text::counted;
use joblens_report::{Evidence, number};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::focus;
use crate::state::State;
use crate::views::teach::marked;
use crate::workers::MergedPage;

const LIST_ID: &str = "merged-lines";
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
            request_animation_frame(show_origin);
            let toolbar = toolbar(&page, from);
            view! { {lines(state, &page.merge, page.lines, &origin)}{toolbar} }.into_any()
        }
    };
    content.into_any()
}

fn show_origin() {
    if let Ok(Some(line)) = document().query_selector(".merged [aria-current]") {
        line.scroll_into_view_with_bool(false);
    }
    // The button that turned the page has been replaced.
    if focus::is_lost() {
        focus::move_now(&[LIST_ID.into()]);
    }
}

fn lines(state: State, merge: &Merge, lines: Vec<TimedLine>, origin: &Evidence) -> AnyView {
    let mut above = None;
    let row = |timed: TimedLine| {
        let position = merge.logs.iter().position(|log| log.path == timed.path)?;
        let label = format!("{}:{}", merge.logs[position].name, timed.line.number);
        // The lines of a traceback need their file's name only once.
        let own = Some((position, timed.clock.is_some()));
        let goes_on = timed.clock.is_none() && above == own;
        above = own;
        let clock = (!goes_on).then(|| timed.clock.unwrap_or_else(|| "no time".into()));
        let text = if goes_on {
            timed.line.number.to_string()
        } else {
            label.clone()
        };
        let border = format!("border-left:3px solid {}", css_color(position));
        let evidence = Evidence::new(&timed.path, timed.line.number);
        let is_origin = timed.path == origin.path && timed.line.number == origin.line;
        let open = move |_| state.evidence.set(Some(evidence.clone()));
        Some(view! {
            <li class:goes-on=goes_on aria-current=is_origin.then_some("true") style=border>
                <span class="number">{clock}</span>
                <button class="link" aria-label=label on:click=open>{text}</button>
                {marked(&timed.line)}
            </li>
        })
    };
    let rows = lines.into_iter().filter_map(row).collect_view();
    view! {
        <ol id=LIST_ID class="lines merged" tabindex="0" aria-label="Lines by time">{rows}</ol>
    }
    .into_any()
}

fn toolbar(page: &MergedPage, from: RwSignal<Option<f64>>) -> AnyView {
    let start = page.merge.from;
    let end = page.lines.last().map_or(start, |last| last.time);
    let earlier = start - (end - start).max(MIN_STEP_SECONDS);
    let later = page.next;
    let note = format!(
        "{} of {}, each by its own clock. Of a log without timestamps only the error is shown, \
         below the ranks’ last line.",
        number::count(page.merge.logs.len() as u64),
        counted(page.merge.log_count, "log")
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
