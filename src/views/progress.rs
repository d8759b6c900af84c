//! The bar that shows while files are read.

use gloo::timers::callback::Interval;
use joblens_report::number;
use joblens_scheduler::Progress;
use js_sys::Date;
use leptos::prelude::*;

use crate::state::State;

/// The counts change thousands of times, and drawing each change would slow the reading. So the bar
/// is drawn by the clock, after this many milliseconds.
const REDRAW_INTERVAL: u32 = 250;
/// Before this many seconds, the speed says too little about the time that is left.
const MIN_SECONDS_FOR_ESTIMATE: f64 = 1.0;

pub(super) fn progress(state: State) -> impl IntoView {
    let tick = Trigger::new();
    StoredValue::new_local(Interval::new(REDRAW_INTERVAL, move || tick.notify()));
    let progress = move || {
        tick.track();
        state.session()?.progress()
    };
    let share = move || progress().map_or(1.0, share_read);
    view! {
        <section class="progress">
            <progress aria-label="Reading files" value=share></progress>
            <span>{move || progress().map(describe)}</span>
            <button on:click=move |_| state.cancel()>"Cancel"</button>
        </section>
    }
}

fn share_read(progress: Progress) -> f64 {
    progress.bytes_read as f64 / progress.total_bytes.max(1) as f64
}

fn describe(progress: Progress) -> String {
    let read = progress.bytes_read;
    let total = progress.total_bytes;
    if read > 0 && read == total {
        return "Analysing…".into();
    }
    let amounts = format!("{} of {}", number::bytes(read), number::bytes(total));
    let seconds = (Date::now() - progress.started) / 1e3;
    if read == 0 || seconds <= MIN_SECONDS_FOR_ESTIMATE {
        return amounts;
    }
    let seconds_left = (seconds * (total - read) as f64 / read as f64).ceil();
    format!("{amounts}, about {seconds_left} s left")
}
