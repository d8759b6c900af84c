//! The page's frame. Every other view has a module of its own, and shows a part of the report as it is.

mod blocks;
mod chart;
mod control;
mod dialog;
mod focus;
mod gesture;
mod grid;
mod overview;
mod progress;
mod recent;
mod rules;
mod search;
mod share;
mod table;
mod tabs;
mod teach;
mod timeline;
mod tree;
mod viewer;
mod welcome;

use leptos::prelude::*;
use leptos::{ev, html};
use wasm_bindgen::JsCast;
use web_sys::HtmlInputElement;

use crate::intake;
use crate::state::State;

/// The two hidden inputs, which buttons in several places open.
#[derive(Clone, Copy)]
struct Pickers {
    files: NodeRef<html::Input>,
    folder: NodeRef<html::Input>,
}

fn open(picker: NodeRef<html::Input>) {
    if let Some(input) = picker.get_untracked() {
        crate::workers::preload();
        input.click();
    }
}

pub(crate) fn app() -> impl IntoView {
    let state = State::new();
    provide_context(state);
    state.follow_url();
    window_event_listener(ev::popstate, move |_| state.follow_url());
    let is_dragging = listen_for_files(state);
    let pickers = Pickers {
        files: NodeRef::new(),
        folder: NodeRef::new(),
    };
    pickers
        .folder
        .on_load(|input| input.set_webkitdirectory(true));

    let has_report = Memo::new(move |_| state.report.with(Option::is_some));
    let is_reading = Memo::new(move |_| state.progress.with(Option::is_some));
    let phase = move || match (is_reading.get(), has_report.get()) {
        (true, _) => "reading",
        (false, true) => "ready",
        (false, false) => "empty",
    };
    let on_pick = move |event: ev::Event| intake::from_input(state, &event_target(&event));
    view! {
        <header>
            <h1>"joblens"</h1>
            {move || has_report.get().then(|| toolbar(state, pickers))}
        </header>
        <main data-state=phase>
            <input type="file" id="files" multiple hidden node_ref=pickers.files on:change=on_pick />
            <input type="file" id="folder" hidden node_ref=pickers.folder on:change=on_pick />
            {move || state.notice.get().map(|notice| view! { <p class="notice" role="alert">{notice}</p> })}
            {move || is_reading.get().then(|| progress::progress(state))}
            {move || (phase() == "empty").then(|| welcome::welcome(state, pickers))}
            {move || has_report.get().then(|| tabs::tabs(state))}
            {move || state.is_searching.get().then(|| search::search_dialog(state))}
            {move || state.evidence.get().map(|evidence| viewer::viewer_dialog(state, evidence))}
            {move || state.is_teaching.get().then(|| rules::rules_dialog(state))}
            {move || state.is_sharing.get().then(|| share::share_dialog(state))}
        </main>
        <div class="drop-hint" hidden=move || !is_dragging.get()>"Drop to read. Nothing is uploaded."</div>
    }
}

/// The whole window takes drops and pastes. Tells whether files are being held over it.
fn listen_for_files(state: State) -> RwSignal<bool> {
    let is_dragging = RwSignal::new(false);
    window_event_listener(ev::dragenter, |_| crate::workers::preload());
    window_event_listener(ev::dragover, move |event| {
        event.prevent_default();
        is_dragging.set(true);
    });
    window_event_listener(ev::dragleave, move |event| {
        is_dragging.set(event.related_target().is_some())
    });
    window_event_listener(ev::drop, move |event| {
        event.prevent_default();
        is_dragging.set(false);
        event
            .data_transfer()
            .inspect(|transfer| intake::from_transfer(state, transfer));
    });
    // Dragging the page's own text would otherwise drop it as a log.
    window_event_listener(ev::dragstart, |event| event.prevent_default());
    window_event_listener(ev::paste, move |event| {
        if !event
            .target()
            .is_some_and(|target| target.has_type::<HtmlInputElement>())
        {
            event
                .clipboard_data()
                .inspect(|transfer| intake::from_transfer(state, transfer));
        }
    });
    is_dragging
}

fn toolbar(state: State, pickers: Pickers) -> impl IntoView {
    let has_json = move || {
        state
            .report
            .with(|report| report.as_ref().is_some_and(|report| report.json.is_some()))
    };
    let is_own = move || state.is_own.get();
    view! {
        <div class="toolbar">
            <button on:click=move |_| state.start_over()>"New report"</button>
            <button hidden=move || !is_own() on:click=move |_| open(pickers.files)>"Add files"</button>
            <button hidden=move || !is_own() on:click=move |_| state.is_searching.set(true)>"Search"</button>
            <button hidden=move || !is_own() on:click=move |_| state.is_teaching.set(true)>"Teach a series"</button>
            <button hidden=move || !is_own() && !has_json() on:click=move |_| state.download_json()>"Download JSON"</button>
            <button class="primary" on:click=move |_| state.is_sharing.set(true)>"Share"</button>
        </div>
    }
}
