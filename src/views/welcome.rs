//! The empty page.

use leptos::prelude::*;

use super::{Pickers, open};
use crate::browser;
use crate::examples::{Example, QUESTIONS, SYNTHETIC};
use crate::state::State;

pub(super) fn welcome(state: State, pickers: Pickers) -> impl IntoView {
    let button = move |example: Example| view! { <button on:click=move |_| example.open(state)>{example.label}</button> };
    view! {
        <section class="welcome">
            <h2>"Drop a training job’s files here"</h2>
            <p class="lead">"See whether it finished, how fast it ran, how good the model is and what was saved."</p>
            <div class="toolbar">
                <button class="primary" on:click=move |_| open(pickers.files)>"Choose files"</button>
                <button hidden=!browser::can_pick_folders() on:click=move |_| open(pickers.folder)>"Choose folder"</button>
                {button(SYNTHETIC)}
            </div>
            <p class="note">
                "Logs, profiler traces, tx/rx files, predictions and donefiles, plain or in .gz, .zst, .zip or .tar. Or paste some lines."
            </p>
            <p><strong>"Your files stay on this computer."</strong></p>
        </section>
        <section class="examples">
            <h3>"Or see a question answered"</h3>
            <div class="toolbar">{QUESTIONS.map(button)}</div>
        </section>
        {super::recent::recent_reports()}
    }
}
