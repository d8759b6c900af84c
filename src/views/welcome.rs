//! The empty page.

use leptos::prelude::*;

use super::recent::recent_reports;
use super::{Pickers, open_picker, pick_folder};
use crate::browser;
use crate::examples::{Example, QUESTIONS, SYNTHETIC};
use crate::state::State;

const LEAD: &str =
    "See whether it finished, which run learned best, how fast it ran and what was wasted.";
const FILE_KINDS: &str = "Logs of PyTorch and Slurm, folders of Hugging Face, TensorBoard, W&B and \
                          MLflow, profiler traces, predictions and donefiles, plain or packed. \
                          Or paste some lines.";

pub(super) fn welcome(state: State, pickers: Pickers) -> impl IntoView {
    let example_button = move |example: Example| {
        view! { <button on:click=move |_| example.open(state)>{example.label}</button> }
    };
    let pick_files = move |_| open_picker(pickers.files);
    let choose_folder = move |_| pick_folder(state, pickers);
    view! {
        <section class="welcome">
            <h2>"Drop a training job’s files here"</h2>
            <p class="lead">{LEAD}</p>
            <div class="toolbar">
                <button class="primary" on:click=pick_files>"Choose files"</button>
                <button hidden=!browser::has_folder_input() on:click=choose_folder>
                    "Choose folder"
                </button>
                {example_button(SYNTHETIC)}
            </div>
            <p class="note">{FILE_KINDS}</p>
            <p><strong>"Your files stay on this computer."</strong></p>
        </section>
        <section class="examples">
            <h3>"Or see a question answered"</h3>
            <div class="toolbar">{QUESTIONS.map(example_button)}</div>
        </section>
        {recent_reports(state)}
    }
}
