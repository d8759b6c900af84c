//! A chart, with hover, drag to zoom, and downloads.

use joblens_report::chart::{Drawing, Span, css_color};
use joblens_report::protocol::{Reply, Request};
use joblens_report::{Chart, Field};
use leptos::ev::PointerEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::gesture::Surface;
use crate::download;
use crate::state::State;

/// From the engine at full resolution if there is one, and otherwise from the points at hand.
async fn window_of(state: State, whole: Chart, span: Option<Span>, columns: usize) -> Chart {
    if let Some(session) = state.session()
        && let Ok((Reply::Chart(chart), _)) = session
            .ask(Request::Chart {
                id: whole.id.clone(),
                span,
                columns,
            })
            .await
    {
        return chart;
    }
    whole.window(span, columns)
}

pub(super) fn chart(state: State, chart: Chart) -> impl IntoView {
    let surface = Surface::new();
    let (title, note) = (chart.title.clone(), chart.note.clone());
    let handle = chart.handle.clone();
    let (whole, shown) = (StoredValue::new(chart.clone()), RwSignal::new(chart));
    let span = RwSignal::new(None::<Span>);
    let drawing = Memo::new(move |_| {
        (surface.width.get() > 0.0).then(|| shown.read().draw(surface.width.get()))
    });
    let svg = move || drawing.get().map(|drawing| drawing.svg).unwrap_or_default();

    let zoom = move |to: Option<Span>| {
        span.set(to);
        state.chart_spans.update_value(|spans| {
            let id = whole.read_value().id.clone();
            spans.retain(|(other, _)| *other != id);
            spans.extend(to.map(|to| (id, to)));
        });
        if to.is_none() {
            return shown.set(whole.get_value());
        }
        let closer = window_of(
            state,
            whole.get_value(),
            to,
            surface.width.get_untracked().max(600.0) as usize,
        );
        spawn_local(async move {
            let closer = closer.await;
            if span.try_get_untracked() == Some(to) {
                shown.set(closer);
            }
        });
    };
    let earlier = state
        .chart_spans
        .read_value()
        .iter()
        .find(|(id, _)| *id == whole.read_value().id)
        .map(|(_, span)| *span);
    if earlier.is_some() {
        zoom(earlier);
    }
    let on_release = move |_: PointerEvent| {
        if let (Some(pixels), Some(drawing)) = (surface.release(), drawing.get()) {
            zoom(Some(pixels.map(|pixel| drawing.x.to_value(pixel))));
        }
    };
    let read_out =
        move |[x, y]: [f64; 2]| {
            let point = drawing.with(|drawing| {
                drawing
                    .as_ref()
                    .map(|drawn| [drawn.x.to_value(x), drawn.y.to_value(y)])
            })?;
            let rows = shown.read().read_out(point).into_iter().map(|(color, text)| {
            view! { <div><i style=format!("background:{}", css_color(color))></i>{text}</div> }
        });
            let rows: Vec<_> = rows.collect();
            (!rows.is_empty()).then(|| rows.into_any())
        };

    let file = move |ending: &str| download::name(&whole.read_value().title, ending);
    let save_png = move |_| {
        let (name, svg) = (file("png"), svg());
        spawn_local(async move {
            download::png_of(&svg)
                .await
                .into_iter()
                .for_each(|png| download::save(&name, png))
        });
    };
    let save_csv = move |_| {
        let (name, all) = (
            file("csv"),
            window_of(state, whole.get_value(), span.get(), 1 << 24),
        );
        spawn_local(async move { download::save(&name, all.await.to_csv().into()) });
    };
    view! {
        <figure class="card">
            <div class="title">
                <h3>{title.clone()}</h3>
                <button class="link" hidden=move || span.get().is_none() on:click=move |_| zoom(None)>"Reset zoom"</button>
                <button class="link" on:click=move |_| download::save(&file("svg"), svg().into())>"SVG"</button>
                <button class="link" on:click=save_png>"PNG"</button>
                <button class="link" on:click=save_csv>"CSV"</button>
            </div>
            <div
                class="surface"
                node_ref=surface.element
                on:pointerdown=move |event| surface.press(&event)
                on:pointermove=move |event| surface.hover(&event)
                on:pointerup=on_release
                on:pointerleave=move |_| surface.leave()
                on:dblclick=move |_| zoom(None)
            >
                <div role="img" aria-label=title inner_html=svg></div>
                {surface.overlay(read_out)}
                {handle.map(|handle| grip(state, surface, drawing, handle))}
            </div>
            <figcaption class="note">{note}</figcaption>
        </figure>
    }
}

/// The edge of the warm-up, which can be dragged. The table has the same setting for the keyboard.
fn grip(
    state: State,
    surface: Surface,
    drawing: Memo<Option<Drawing>>,
    (field, value): (Field, f64),
) -> impl IntoView {
    let held_at = RwSignal::new(None::<f64>);
    let scales =
        move || drawing.with(|drawing| drawing.as_ref().map(|drawing| (drawing.x, drawing.y)));
    let place = move || {
        let shown = scales().map(|(x, y)| {
            (
                held_at.get().unwrap_or(x.to_pixel(value)),
                x.pixels,
                y.pixels,
            )
        });
        match shown.filter(|(pixel, [left, right], _)| (left - 1.0..=right + 1.0).contains(pixel)) {
            Some((pixel, _, [bottom, top])) => {
                format!("left:{pixel}px;top:{top}px;height:{}px", bottom - top)
            }
            None => "display:none".into(),
        }
    };
    let follow = move |event: &PointerEvent| {
        event.stop_propagation();
        held_at
            .set(scales().map(|(x, _)| surface.position(event)[0].clamp(x.pixels[0], x.pixels[1])));
    };
    let take = move |event: PointerEvent| {
        let _ = event_target::<web_sys::Element>(&event).set_pointer_capture(event.pointer_id());
        follow(&event);
    };
    let on_move = move |event: PointerEvent| {
        if held_at.get().is_some() {
            follow(&event);
        }
    };
    let release = move |_: PointerEvent| {
        if let Some((pixel, (x, _))) = held_at.get().zip(scales()) {
            held_at.set(None);
            state.change(field.clone(), &x.to_value(pixel).round().to_string());
        }
    };
    view! { <div class="grip" title="Drag to change the warm-up" style=place on:pointerdown=take on:pointermove=on_move on:pointerup=release></div> }
}
