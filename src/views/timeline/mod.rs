//! The timeline: a canvas that zooms, pans and unfolds.
//!
//! The engine makes a frame for what is in sight. Until that comes, the last frame is stretched to
//! fit. `camera` holds the viewport and asks for frames, `input` moves it, and `strip` and `paint`
//! draw. `search`, `detail` and `export` are the panels around the canvas.

mod camera;
mod detail;
mod export;
mod input;
mod paint;
mod search;
mod strip;

use gloo::events::EventListener;
use joblens_report::chart::GREY;
use joblens_report::text::counted;
use joblens_report::{Lane, Timeline, number};
use leptos::ev::Event;
use leptos::html::Canvas;
use leptos::prelude::*;

use self::camera::Camera;
use self::detail::Selected;
use self::input::Input;
use super::surface::swatch;
use crate::state::State;

const HELP_WITH_FILES: &str = " Scroll or press W, A, S and D to zoom and pan. Click a rank to \
                               unfold it, a slice for its details, or drag for a summary.";
const HELP_WITHOUT_FILES: &str = " A coarse picture; the slices need the files.";

pub(super) fn timeline(state: State, coarse: Timeline) -> impl IntoView {
    let title = coarse.title.clone();
    let note = coarse.note.clone();
    let mut lanes = coarse.rows.iter().map(|row| &row.lane);
    let has_ranks = lanes.any(|lane| matches!(lane, Lane::Activity { .. }));
    let has_files = state.session().is_some();
    let help = if has_files {
        HELP_WITH_FILES
    } else {
        HELP_WITHOUT_FILES
    };

    let camera = Camera::new(state, coarse);
    let surface = camera.surface;
    let selected = RwSignal::new(None::<Selected>);
    let input = Input::new(camera, selected);
    let canvas = painted_canvas(camera, selected, input.cursor);
    let is_home = move || camera.view.read().span == camera.home();
    let go_home = move |_| camera.show(camera.home());
    view! {
        <figure class="card timeline">
            <div class="title">
                <h3>{title}</h3>
                {(has_ranks && has_files).then(|| search::search(camera, selected))}
                <button class="link" hidden=is_home on:click=go_home>"Reset zoom"</button>
            </div>
            {has_ranks.then(legend)}
            <div class="with-slider">
                <div
                    class="surface"
                    tabindex="0"
                    node_ref=surface.element
                    on:pointerdown=move |event| surface.press(&event)
                    on:pointermove=move |event| input.on_move(&event)
                    on:pointerup=move |event| input.on_release(&event)
                    on:pointerleave=move |_| surface.leave()
                    on:dblclick=go_home
                    on:wheel=move |event| input.on_wheel(&event)
                    on:keydown=move |event| input.on_key(&event)
                >
                    <canvas node_ref=canvas role="img" aria-label=move || describe(camera)></canvas>
                    {surface.overlay(move |pointer| input.read_out(pointer))}
                </div>
                {row_slider(camera)}
            </div>
            <figcaption class="note">{note}{help}</figcaption>
            {move || detail::detail(camera, selected)}
            {has_files.then(|| export::export(camera, selected))}
        </figure>
    }
}

/// Gives a reference for the canvas, which is painted again whenever what it shows changes.
fn painted_canvas(
    camera: Camera,
    selected: RwSignal<Option<Selected>>,
    cursor: RwSignal<Option<usize>>,
) -> NodeRef<Canvas> {
    let theme_change = Trigger::new();
    if let Ok(Some(is_dark)) = window().match_media("(prefers-color-scheme: dark)") {
        let listener = EventListener::new(&is_dark, "change", move |_| theme_change.notify());
        StoredValue::new_local(listener);
    }
    let strip = RwSignal::new_local(None);
    Effect::new(move || strip.set(strip::draw(&camera.frame.read()).ok()));

    let canvas = NodeRef::<Canvas>::new();
    Effect::new(move || {
        theme_change.track();
        let selected = selected.read();
        if let Some(canvas) = canvas.get()
            && camera.surface.width.get() > 0.0
            && let Some(strip) = &*strip.read()
        {
            // A browser that refuses to draw leaves the canvas blank, and the tables still work.
            let _ = paint::paint(&canvas, camera, strip, selected.as_ref(), cursor.get());
        }
    });
    canvas
}

/// What a screen reader says of the canvas.
fn describe(camera: Camera) -> String {
    let [from, to] = camera.view.read().span.map(number::plain);
    let rows = counted(camera.frame.read().row_count, "row");
    format!("Timeline from {from} s to {to} s, {rows}")
}

fn legend() -> impl IntoView {
    view! {
        <div class="legend">
            <span>{swatch(Lane::COMPUTE_COLOR)}"compute"</span>
            <span>{swatch(Lane::COMMUNICATION_COLOR)}"communication"</span>
            <span>{swatch(GREY)}"copies and waits"</span>
            <span>"blank: idle"</span>
        </div>
    }
}

fn row_slider(camera: Camera) -> impl IntoView {
    let hidden_rows = move || {
        let row_count = camera.frame.read().row_count;
        row_count.saturating_sub(camera.view.read().rows)
    };
    let slide = move |event: Event| {
        camera.scroll_to(event_target_value(&event).parse().unwrap_or(0));
    };
    view! {
        <input
            type="range"
            aria-label="First row"
            hidden=move || hidden_rows() == 0
            max=hidden_rows
            prop:value=move || camera.view.read().first_row
            on:input=slide
        />
    }
}
