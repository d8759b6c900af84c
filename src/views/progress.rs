//! The bar that shows while files are read.

use gloo::timers::callback::Interval;
use joblens_report::number;
use leptos::prelude::*;

use crate::state::State;
use crate::workers::Progress;

const REDRAW_MILLISECONDS: u32 = 250;

fn words(
    Progress {
        done,
        total,
        started,
    }: Progress,
) -> String {
    // The start of a large file is read twice.
    let done = done.min(total);
    let seconds = (js_sys::Date::now() - started) / 1e3;
    let left = (seconds * (total - done) as f64 / done as f64).ceil();
    match done {
        1.. if done == total => "Analysing…".into(),
        1.. if seconds > 1.0 => format!(
            "{} of {}, about {left} s left",
            number::bytes(done),
            number::bytes(total)
        ),
        _ => format!("{} of {}", number::bytes(done), number::bytes(total)),
    }
}

pub(super) fn progress(state: State) -> impl IntoView {
    // The counts change in silence, thousands of times; drawing each would slow the reading.
    StoredValue::new_local(Interval::new(REDRAW_MILLISECONDS, move || {
        state.progress.notify()
    }));
    let share = move || {
        state.progress.get().map_or(1.0, |progress| {
            progress.done as f64 / progress.total.max(1) as f64
        })
    };
    view! {
        <section class="progress">
            <progress aria-label="Reading files" value=share></progress>
            <span>{move || state.progress.get().map(words)}</span>
            <button on:click=move |_| state.cancel()>"Cancel"</button>
        </section>
    }
}
