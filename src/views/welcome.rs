//! The empty page.

use leptos::prelude::*;

use super::{Pickers, open};
use crate::intake;
use crate::state::State;

pub(super) fn welcome(state: State, pickers: Pickers) -> impl IntoView {
    view! {
        <section class="welcome">
            <h2>"Drop a training job’s files here"</h2>
            <p class="lead">"See whether it finished, how fast it ran, how good the model is and what was saved."</p>
            <div class="toolbar">
                <button class="primary" on:click=move |_| open(pickers.files)>"Choose files"</button>
                <button on:click=move |_| open(pickers.folder)>"Choose folder"</button>
                <button on:click=move |_| intake::example(state)>"Try an example"</button>
            </div>
            <p class="note">
                "Logs, profiler traces, tx/rx files, predictions and donefiles, plain or in .gz, .zst, .zip or .tar. Or paste some lines."
            </p>
            <p><strong>"Your files stay on this computer."</strong></p>
        </section>
        {super::recent::recent_reports()}
    }
}
