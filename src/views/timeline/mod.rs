//! The timeline: a canvas that zooms and pans.

mod paint;

use gloo::events::EventListener;
use joblens_report::chart::{Scale, Span};
use joblens_report::protocol::{Reply, Request};
use joblens_report::{Timeline, number};
use leptos::ev::{KeyboardEvent, PointerEvent, WheelEvent};
use leptos::html::Canvas;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::gesture::Surface;
use crate::download;
use crate::state::State;

/// Seconds.
const CLOSEST_ZOOM: f64 = 1e-3;

pub(super) fn timeline(state: State, timeline: Timeline) -> impl IntoView {
    let (surface, canvas) = (Surface::new(), NodeRef::<Canvas>::new());
    let everything = [0.0, timeline.seconds.max(CLOSEST_ZOOM)];
    let (title, caption) = (timeline.title.clone(), caption(&timeline));
    let (span, coarse) = (RwSignal::new(everything), StoredValue::new(timeline));
    // The engine's answer for one span. Until it comes, the coarse picture stands in.
    let fine = RwSignal::new(None::<(Span, Timeline)>);
    let scale =
        move || Scale { span: span.get(), pixels: [paint::LABEL_WIDTH, surface.width.get() - 12.0], log: false };
    let with_shown = move |use_it: &mut dyn FnMut(&Timeline)| match &*fine.read() {
        Some((fine_span, fine)) if *fine_span == span.get() => use_it(fine),
        _ => use_it(&coarse.read_value()),
    };

    let theme = Trigger::new();
    let dark = window().match_media("(prefers-color-scheme: dark)").ok().flatten();
    StoredValue::new_local(dark.map(|query| EventListener::new(&query, "change", move |_| theme.notify())));
    Effect::new(move || {
        theme.track();
        if let Some(canvas) = canvas.get().filter(|_| surface.width.get() > 0.0) {
            with_shown(&mut |shown| drop(paint::paint(&canvas, shown, &scale(), surface.width.get())));
        }
    });

    let is_asking = StoredValue::new(false);
    Effect::new(move || {
        let (wanted, columns) = (span.get(), surface.width.get() as usize);
        let is_known = fine.with(|fine| fine.as_ref().is_some_and(|(known, _)| *known == wanted));
        let Some(session) = state.session().filter(|_| wanted != everything && !is_known && !is_asking.get_value())
        else {
            return;
        };
        is_asking.set_value(true);
        spawn_local(async move {
            if let Ok((Reply::Timeline(closer), _)) = session.ask(Request::Timeline { span: wanted, columns }).await {
                is_asking.try_set_value(false);
                fine.try_set(Some((wanted, closer)));
            }
        });
    });

    let show = move |from: f64, length: f64| {
        let length = length.clamp(CLOSEST_ZOOM, everything[1]);
        let from = from.clamp(0.0, everything[1] - length);
        span.set([from, from + length]);
    };
    let zoom = move |around: f64, factor: f64| {
        let [from, to] = span.get();
        show(around - (around - from) * factor, (to - from) * factor);
    };
    let on_wheel = move |event: WheelEvent| {
        let x = surface.position(&event)[0];
        // Over the labels, and where there is nothing to zoom out to, the wheel still scrolls the page.
        if x > paint::LABEL_WIDTH && (event.delta_y() < 0.0 || span.get() != everything) {
            event.prevent_default();
            zoom(scale().to_value(x), if event.delta_y() < 0.0 { 0.8 } else { 1.25 });
        }
    };
    let on_key = move |event: KeyboardEvent| {
        let [from, to] = span.get();
        match event.key().as_str() {
            "w" | "+" => zoom(from.midpoint(to), 0.7),
            "s" | "-" => zoom(from.midpoint(to), 1.0 / 0.7),
            "a" | "ArrowLeft" => show(from - (to - from) / 5.0, to - from),
            "d" | "ArrowRight" => show(from + (to - from) / 5.0, to - from),
            _ => {}
        }
    };
    let on_release = move |_: PointerEvent| {
        if let Some([from, to]) = surface.release().map(|pixels| pixels.map(|pixel| scale().to_value(pixel))) {
            show(from, to - from);
        }
    };
    let read_out = move |[x, y]: [f64; 2]| {
        let (second, mut text) = (scale().to_value(x), None);
        with_shown(&mut |shown| {
            text = paint::track_at(shown, y).filter(|_| x > paint::LABEL_WIDTH).map(|track| {
                let rate = number::significant(track.value_at(second).unwrap_or(0.0), 4);
                format!("{}: {rate} {} at {} s", track.name, shown.unit, number::fixed(second, 3))
            });
        });
        text.map(IntoAny::into_any)
    };
    let export = move |_| {
        let Some(session) = state.session() else { return };
        spawn_local(async move {
            match session.ask(Request::ExportTrace).await {
                Ok((_, trace)) => download::save("trace.json", trace),
                Err(reason) => state.notice.set(Some(format!("The trace could not be exported: {reason}."))),
            }
        });
    };
    let described =
        move || format!("Timeline from {} s to {} s", number::plain(span.get()[0]), number::plain(span.get()[1]));
    view! {
        <figure class="card">
            <div class="title">
                <h3>{title}</h3>
                <button class="link" hidden=move || span.get() == everything on:click=move |_| span.set(everything)>"Reset zoom"</button>
                <button class="link" hidden=state.session().is_none() on:click=export>"Export Chrome trace"</button>
            </div>
            <div
                class="surface"
                tabindex="0"
                node_ref=surface.element
                on:pointerdown=move |event| surface.press(&event)
                on:pointermove=move |event| surface.hover(&event)
                on:pointerup=on_release
                on:pointerleave=move |_| surface.leave()
                on:dblclick=move |_| span.set(everything)
                on:wheel=on_wheel
                on:keydown=on_key
            >
                <canvas node_ref=canvas role="img" aria-label=described></canvas>
                {surface.overlay(read_out)}
            </div>
            <figcaption class="note">{caption}</figcaption>
        </figure>
    }
}

fn caption(timeline: &Timeline) -> String {
    let Timeline { origin, unit, peak, tracks, .. } = timeline;
    let cut = if tracks.len() > paint::MOST_TRACKS {
        format!(" Showing {} of {} tracks.", paint::MOST_TRACKS, tracks.len())
    } else {
        String::new()
    };
    format!(
        "Seconds since {origin}. Every track runs from 0 to {} {unit}. Drag, scroll or press W, A, S and D to zoom and pan.{cut}",
        number::significant(*peak, 3)
    )
}
