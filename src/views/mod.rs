//! Draws the state as elements, and turns the user's input into calls of its methods.
//!
//! This module is the page's frame. Every other view has a module of its own, and shows a part of
//! the report as it is, whatever its subject.

mod blocks;
mod chart;
mod control;
mod details;
mod dialog;
mod following;
mod grid;
mod overview;
mod panel;
mod preview;
mod progress;
mod recent;
mod rules;
mod run_list;
mod search;
mod share;
mod surface;
mod switch;
mod table;
mod tabs;
mod teach;
mod timeline;
mod tree;
mod viewer;
mod welcome;

use leptos::prelude::*;
use leptos::task::spawn_local;
use leptos::{ev, html};
use wasm_bindgen::JsCast;
use web_sys::HtmlInputElement;

use crate::state::{FollowMode, State};
use crate::{handles, intake, workers};

/// The two hidden file inputs, which buttons in several places open.
#[derive(Clone, Copy)]
struct Pickers {
    files: NodeRef<html::Input>,
    folder: NodeRef<html::Input>,
}

fn open_picker(picker: NodeRef<html::Input>) {
    if let Some(input) = picker.get_untracked() {
        workers::preload();
        input.click();
    }
}

/// The folder can be followed only if it is not chosen through an input.
fn pick_folder(state: State, pickers: Pickers) {
    let through_input = move || open_picker(pickers.folder);
    if handles::has_folder_picker() {
        workers::preload();
        spawn_local(intake::from_folder_picker(state, through_input));
    } else {
        through_input();
    }
}

pub(crate) fn app() -> impl IntoView {
    let state = State::new();
    state.follow_url();
    window_event_listener(ev::popstate, move |_| state.follow_url());
    state.following.mark_tab();
    listen_for_pastes(state);
    let is_dragging = listen_for_drops(state);
    let pickers = Pickers {
        files: NodeRef::new(),
        folder: NodeRef::new(),
    };
    pickers
        .folder
        .on_load(|input| input.set_webkitdirectory(true));

    let has_report = Memo::new(move |_| state.report.with(Option::is_some));
    let is_reading = Memo::new(move |_| state.is_reading.get());
    let can_follow = Memo::new(move |_| state.following.mode.get() != FollowMode::Unavailable);
    let is_empty = move || !is_reading.get() && !has_report.get();
    let phase = move || match (is_reading.get(), has_report.get()) {
        (true, _) => "reading",
        (false, true) => "ready",
        (false, false) => "empty",
    };
    let notice = move || {
        let message = state.notice.get()?;
        Some(view! { <p class="notice" role="alert">{message}</p> })
    };
    let is_searching = Memo::new(move |_| state.is_searching.get());
    let is_viewing = Memo::new(move |_| state.evidence.with(Option::is_some));
    let pick = move |event: ev::Event| intake::from_input(state, &event_target(&event));
    view! {
        <header>
            <h1>"joblens"</h1>
            {move || can_follow.get().then(|| following::following(state))}
            {move || has_report.get().then(|| toolbar(state, pickers))}
        </header>
        <main data-state=phase>
            <input type="file" id="files" multiple hidden node_ref=pickers.files on:change=pick />
            <input type="file" id="folder" hidden node_ref=pickers.folder on:change=pick />
            {notice}
            {move || is_reading.get().then(|| progress::progress(state))}
            {move || is_empty().then(|| welcome::welcome(state, pickers))}
            {move || has_report.get().then(|| tabs::tabs(state))}
            {move || is_searching.get().then(|| search::search_panel(state))}
            {move || is_viewing.get().then(|| viewer::viewer_panel(state))}
            {move || state.is_teaching.get().then(|| rules::rules_dialog(state))}
            {move || state.is_sharing.get().then(|| share::share_dialog(state))}
        </main>
        {move || undo_bar(state)}
        <div class="drop-hint" hidden=move || !is_dragging.get()>
            "Drop to read. Nothing is uploaded."
        </div>
    }
}

/// It floats, so that nothing moves under the pointer when it appears.
fn undo_bar(state: State) -> Option<impl IntoView> {
    let sentence = state.undo.get()?.sentence();
    Some(view! {
        <div class="undo" role="status">
            <span>{sentence}</span>
            <button class="link" on:click=move |_| state.take_back()>"Undo"</button>
            <button class="link" on:click=move |_| state.undo.set(None)>"Dismiss"</button>
        </div>
    })
}

/// Has the whole window take drops. The signal says whether files are being held over it.
fn listen_for_drops(state: State) -> RwSignal<bool> {
    let is_dragging = RwSignal::new(false);
    window_event_listener(ev::dragenter, |_| workers::preload());
    window_event_listener(ev::dragover, move |event| {
        event.prevent_default();
        is_dragging.set(true);
    });
    window_event_listener(ev::dragleave, move |event| {
        is_dragging.set(event.related_target().is_some());
    });
    window_event_listener(ev::drop, move |event| {
        event.prevent_default();
        is_dragging.set(false);
        if let Some(transfer) = event.data_transfer() {
            intake::from_transfer(state, &transfer);
        }
    });
    // Dragging the page's own text would otherwise drop it as a log.
    window_event_listener(ev::dragstart, |event| event.prevent_default());
    is_dragging
}

fn listen_for_pastes(state: State) {
    window_event_listener(ev::paste, move |event| {
        let target = event.target();
        let is_in_field = target.is_some_and(|target| target.has_type::<HtmlInputElement>());
        if !is_in_field && let Some(transfer) = event.clipboard_data() {
            intake::from_transfer(state, &transfer);
        }
    });
}

fn toolbar(state: State, pickers: Pickers) -> impl IntoView {
    let lacks_files = move || !state.has_files.get();
    let lacks_json = move || {
        let report = state.report.get();
        lacks_files() && report.is_none_or(|report| report.json.is_none())
    };
    view! {
        <div class="toolbar">
            <button on:click=move |_| state.start_over()>"New report"</button>
            <button hidden=lacks_files on:click=move |_| open_picker(pickers.files)>
                "Add files"
            </button>
            <button hidden=lacks_files on:click=move |_| search::open(state)>
                "Search"
            </button>
            <button hidden=lacks_files on:click=move |_| state.is_teaching.set(true)>
                "Teach a series"
            </button>
            <button hidden=lacks_json on:click=move |_| state.download_json()>
                "Download JSON"
            </button>
            <button on:click=move |_| state.keep_report()>"Keep"</button>
            <button class="primary" on:click=move |_| state.is_sharing.set(true)>"Share"</button>
        </div>
    }
}
