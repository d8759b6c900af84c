//! A chart, with hover, drag to zoom, and downloads.

use joblens_report::chart::{Span, css_color};
use joblens_report::protocol::{Reply, Request};
use joblens_report::{Chart, number};
use leptos::ev::PointerEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::gesture::Surface;
use crate::download;
use crate::state::State;

/// From the engine at full resolution if there is one, and otherwise from the points at hand.
async fn window_of(state: State, whole: Chart, span: Option<Span>, columns: usize) -> Chart {
    if let Some(session) = state.session()
        && let Ok((Reply::Chart(chart), _)) = session.ask(Request::Chart { id: whole.id.clone(), span, columns }).await
    {
        return chart;
    }
    whole.window(span, columns)
}

pub(super) fn chart(state: State, chart: Chart) -> impl IntoView {
    let surface = Surface::new();
    let (title, note) = (chart.title.clone(), chart.note.clone());
    let (whole, shown) = (StoredValue::new(chart.clone()), RwSignal::new(chart));
    let span = RwSignal::new(None::<Span>);
    let drawing = Memo::new(move |_| (surface.width.get() > 0.0).then(|| shown.read().draw(surface.width.get())));
    let svg = move || drawing.get().map(|drawing| drawing.svg).unwrap_or_default();

    let zoom = move |to: Option<Span>| {
        span.set(to);
        if to.is_none() {
            return shown.set(whole.get_value());
        }
        let closer = window_of(state, whole.get_value(), to, surface.width.get_untracked() as usize);
        spawn_local(async move {
            let closer = closer.await;
            if span.try_get_untracked() == Some(to) {
                shown.set(closer);
            }
        });
    };
    let on_release = move |_: PointerEvent| {
        if let (Some(pixels), Some(drawing)) = (surface.release(), drawing.get()) {
            zoom(Some(pixels.map(|pixel| drawing.x.to_value(pixel))));
        }
    };
    let read_out = move |[pixel, _]: [f64; 2]| {
        let x = drawing.with(|drawing| drawing.as_ref().map(|drawing| drawing.x.to_value(pixel)))?;
        let chart = shown.read();
        let rows = chart.read_out(x).into_iter().map(|(curve, [x, y])| {
            let text = format!(
                "{}: {} at {}",
                joblens_report::text::shortened(&curve.name, 28),
                number::significant(y, 4),
                number::plain(x)
            );
            view! { <div><i style=format!("background:{}", css_color(curve.color))></i>{text}</div> }
        });
        let rows: Vec<_> = rows.collect();
        (!rows.is_empty()).then(|| rows.into_any())
    };

    let file = move |ending: &str| {
        format!("{}.{ending}", whole.read_value().title.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "-"))
    };
    let save_png = move |_| {
        let (name, svg) = (file("png"), svg());
        spawn_local(async move { download::png_of(&svg).await.into_iter().for_each(|png| download::save(&name, png)) });
    };
    let save_csv = move |_| {
        let (name, all) = (file("csv"), window_of(state, whole.get_value(), span.get(), 1 << 24));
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
            </div>
            <figcaption class="note">{note}</figcaption>
        </figure>
    }
}
