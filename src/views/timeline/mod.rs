//! The timeline: a canvas that zooms, pans and unfolds. The engine draws up each picture; until it comes, the last
//! one is stretched to fit.

mod camera;
mod paint;
mod panels;
mod strip;

use gloo::events::EventListener;
use joblens_report::chart::{GREY, css_color};
use joblens_report::protocol::{Picked, Reply, Request};
use joblens_report::{Lane, Timeline, number};
use leptos::ev::{KeyboardEvent, PointerEvent, WheelEvent};
use leptos::html::Canvas;
use leptos::prelude::*;
use leptos::task::spawn_local;

use self::camera::Camera;
use self::panels::Detail;
use crate::state::State;

pub(super) fn timeline(state: State, coarse: Timeline) -> impl IntoView {
    let (title, note) = (coarse.title.clone(), coarse.note.clone());
    let has_ranks = coarse
        .rows
        .iter()
        .any(|row| matches!(row.lane, Lane::Activity { .. }));
    let camera = Camera::new(state, coarse);
    let (surface, canvas) = (camera.surface, NodeRef::<Canvas>::new());
    let (detail, hovered) = (RwSignal::new(None::<Detail>), RwSignal::new(None::<Picked>));
    let (cursor, theme) = (RwSignal::new(None::<usize>), Trigger::new());
    let dark = window()
        .match_media("(prefers-color-scheme: dark)")
        .ok()
        .flatten();
    StoredValue::new_local(
        dark.map(|query| EventListener::new(&query, "change", move |_| theme.notify())),
    );

    let strip = RwSignal::new_local(None);
    Effect::new(move || strip.set(strip::of(&camera.frame.read()).ok()));
    Effect::new(move |_| {
        theme.track();
        let marked = detail.with(|detail| detail.as_ref().map(Detail::place));
        paint::paint(
            &canvas.get().filter(|_| surface.width.get() > 0.0)?,
            camera,
            strip.read().as_ref()?,
            marked,
            cursor.get(),
        )
        .ok()
    });

    let pick = move |[x, y]: [f64; 2]| async move {
        let request = Request::Pick {
            view: camera.view.try_get_untracked()?,
            row: camera.row_at(y)?,
            seconds: camera.scale().to_value(x),
        };
        if let (Reply::Picked(picked), _) = state.session()?.ask(request).await.ok()? {
            picked
        } else {
            None
        }
    };
    let on_move = move |event: PointerEvent| {
        surface.hover(&event);
        let position = surface.position(&event);
        spawn_local(async move { drop(hovered.try_set(pick(position).await)) });
    };
    let on_release = move |event: PointerEvent| {
        let (position, was_pressed) =
            (surface.position(&event), surface.drag_start.get().is_some());
        match (surface.release(), camera.row_at(position[1])) {
            (Some(pixels), _) if state.session().is_none() => {
                camera.show(pixels.map(|pixel| camera.scale().to_value(pixel)))
            }
            (Some(pixels), _) => detail.set(Some(Detail::Range(
                pixels.map(|pixel| camera.scale().to_value(pixel)),
            ))),
            (None, Some(row)) if was_pressed && !camera.toggle(row) => {
                spawn_local(async move {
                    drop(
                        detail.try_set(
                            pick(position)
                                .await
                                .map(|picked| Detail::Slice(row, picked)),
                        ),
                    )
                });
            }
            _ => {}
        }
    };
    let on_wheel = move |event: WheelEvent| {
        let ([x, _], across, down) = (surface.position(&event), event.delta_x(), event.delta_y());
        let before = camera.view.get();
        match () {
            () if across.abs() > down.abs() => camera.pan(across / surface.width.get()),
            () if event.shift_key() => camera.pan(down / surface.width.get()),
            () if x < camera.scale().pixels[0] => camera.scroll_to(
                before
                    .first_row
                    .saturating_add_signed(3 * down.signum() as isize),
            ),
            () => camera.zoom(
                camera.scale().to_value(x),
                1.25f64.powf((down / 100.0).clamp(-2.0, 2.0)),
            ),
        }
        // Where there is nothing left to move, the wheel scrolls the page.
        if camera.view.get() != before {
            event.prevent_default();
        }
    };
    let on_key = move |event: KeyboardEvent| {
        let [from, to] = camera.view.get().span;
        let around = surface.pointer.get().map_or(from.midpoint(to), |[x, _]| {
            camera.scale().to_value(x).clamp(from, to)
        });
        let step = |rows: isize| {
            let row = cursor
                .get()
                .map_or(0, |row| row.saturating_add_signed(rows))
                .min(camera.frame.read().row_count.saturating_sub(1));
            cursor.set(Some(row));
            camera.reveal(row);
        };
        match event.key().to_lowercase().as_str() {
            _ if event.ctrl_key() || event.meta_key() => return,
            "w" | "+" => camera.zoom(around, 0.7),
            "s" | "-" => camera.zoom(around, 1.0 / 0.7),
            "a" | "arrowleft" => camera.pan(-0.2),
            "d" | "arrowright" => camera.pan(0.2),
            "arrowdown" => step(1),
            "arrowup" => step(-1),
            "enter" | " " => cursor
                .get()
                .into_iter()
                .for_each(|row| _ = camera.toggle(row)),
            _ => return,
        }
        event.prevent_default();
    };
    let read_out = move |[x, y]: [f64; 2]| {
        let text = match hovered.get() {
            Some(picked) => format!(
                "{}: {}",
                joblens_report::text::shortened(&picked.name, 70),
                picked.facts
            ),
            None => camera.frame.read().read_out(
                camera.row_at(y)?,
                camera.scale().to_value(x),
                x < camera.scale().pixels[0],
            )?,
        };
        Some(text.trim_end_matches(": ").to_owned().into_any())
    };
    let described = move || {
        let [from, to] = camera.view.read().span.map(number::plain);
        format!(
            "Timeline from {from} s to {to} s, {}",
            joblens_report::text::counted(camera.frame.read().row_count, "row")
        )
    };
    let key = |color, name: &'static str| view! { <span><i style=format!("background:{}", css_color(color))></i>{name}</span> };
    let legend = has_ranks.then(|| {
        view! { <div class="legend">{key(Lane::COMPUTE_COLOR, "compute")}{key(Lane::COMMUNICATION_COLOR, "communication")}{key(GREY, "copies and waits")}<span>"blank: idle"</span></div> }
    });
    let hidden_rows = move || {
        camera
            .frame
            .read()
            .row_count
            .saturating_sub(camera.view.read().rows)
    };
    let help = match state.session() {
        Some(_) => {
            " Scroll or press W, A, S and D to zoom and pan. Click a rank to unfold it, a slice for its details, or drag for a summary."
        }
        None => " A coarse picture; the slices need the files.",
    };
    view! {
        <figure class="card timeline">
            <div class="title">
                <h3>{title}</h3>
                {(has_ranks && state.session().is_some()).then(|| panels::search(state, camera, detail))}
                <button class="link" hidden=move || camera.view.read().span == camera.home() on:click=move |_| camera.show(camera.home())>"Reset zoom"</button>
            </div>
            {legend}
            <div class="with-slider">
                <div
                    class="surface"
                    tabindex="0"
                    node_ref=surface.element
                    on:pointerdown=move |event| surface.press(&event)
                    on:pointermove=on_move
                    on:pointerup=on_release
                    on:pointerleave=move |_| surface.leave()
                    on:dblclick=move |_| camera.show(camera.home())
                    on:wheel=on_wheel
                    on:keydown=on_key
                >
                    <canvas node_ref=canvas role="img" aria-label=described></canvas>
                    {surface.overlay(read_out)}
                </div>
                <input
                    type="range"
                    aria-label="First row"
                    hidden=move || hidden_rows() == 0
                    max=hidden_rows
                    prop:value=move || camera.view.read().first_row
                    on:input=move |event| camera.scroll_to(event_target_value(&event).parse().unwrap_or(0))
                />
            </div>
            <figcaption class="note">{note}{help}</figcaption>
            {move || detail.get().map(|shown| panels::detail(state, camera, shown, detail))}
            {state.session().map(|_| panels::export(state, camera, detail))}
        </figure>
    }
}
