//! A chart, with hover, drag to zoom, and downloads.

use joblens_report::chart::{Drawing, Span};
use joblens_report::protocol::engine::ZoomChart;
use joblens_report::{Chart, SettingKey};
use leptos::ev::PointerEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::Element;

use super::surface::{Position, Surface, swatch};
use crate::download;
use crate::state::State;

/// A zoomed chart has at least this many columns, even before its width is known.
const MIN_COLUMNS: f64 = 600.0;
/// So many columns that no point is thinned away.
const ALL_COLUMNS: usize = 1 << 24;

/// A chart on the page, and the stretch of it that is shown.
#[derive(Clone, Copy)]
struct Plot {
    state: State,
    surface: Surface,
    whole: StoredValue<Chart>,
    shown: RwSignal<Chart>,
    /// Absent while the whole chart is shown.
    span: RwSignal<Option<Span>>,
    /// Absent until the width is known.
    drawing: Memo<Option<Drawing>>,
}

pub(super) fn chart(state: State, chart: Chart) -> impl IntoView {
    let title = chart.title.clone();
    let note = chart.note.clone();
    let handle = chart.handle.clone();
    let plot = Plot::new(state, chart);
    let surface = plot.surface;
    let is_whole = move || plot.span.get().is_none();
    view! {
        <figure class="card">
            <div class="title">
                <h3>{title.clone()}</h3>
                <button class="link" hidden=is_whole on:click=move |_| plot.zoom(None)>
                    "Reset zoom"
                </button>
                <button class="link" on:click=move |_| plot.save_svg()>"SVG"</button>
                <button class="link" on:click=move |_| plot.save_png()>"PNG"</button>
                <button class="link" on:click=move |_| plot.save_csv()>"CSV"</button>
            </div>
            <div
                class="surface"
                node_ref=surface.element
                on:pointerdown=move |event| surface.press(&event)
                on:pointermove=move |event| surface.hover(&event)
                on:pointerup=move |_| plot.end_drag()
                on:pointerleave=move |_| surface.leave()
                on:dblclick=move |_| plot.zoom(None)
            >
                <div role="img" aria-label=title inner_html=move || plot.svg()></div>
                {surface.overlay(move |pointer| plot.read_out(pointer))}
                {handle.map(|(key, step)| warmup_grip(plot, key, step))}
            </div>
            <figcaption class="note">{note}</figcaption>
        </figure>
    }
}

impl Plot {
    fn new(state: State, chart: Chart) -> Self {
        let earlier_zoom = state.chart_spans.with_value(|spans| {
            let (_, span) = spans.iter().find(|(id, _)| *id == chart.id)?;
            Some(*span)
        });
        let surface = Surface::new();
        let shown = RwSignal::new(chart.clone());
        let drawing = Memo::new(move |_| {
            let width = surface.width.get();
            (width > 0.0).then(|| shown.read().draw(width))
        });
        let plot = Self {
            state,
            surface,
            whole: StoredValue::new(chart),
            shown,
            span: RwSignal::new(None),
            drawing,
        };
        if earlier_zoom.is_some() {
            plot.zoom(earlier_zoom);
        }
        plot
    }

    fn svg(self) -> String {
        let drawing = self.drawing.get();
        drawing.map(|drawing| drawing.svg).unwrap_or_default()
    }

    fn end_drag(self) {
        if let Some(pixels) = self.surface.release()
            && let Some(drawing) = self.drawing.get()
        {
            self.zoom(Some(pixels.map(|pixel| drawing.x.to_value(pixel))));
        }
    }

    fn zoom(self, span: Option<Span>) {
        self.span.set(span);
        let id = self.whole.read_value().id.clone();
        self.state.chart_spans.update_value(|spans| {
            spans.retain(|(other, _)| *other != id);
            if let Some(span) = span {
                spans.push((id, span));
            }
        });
        if span.is_none() {
            return self.shown.set(self.whole.get_value());
        }
        let columns = self.surface.width.get_untracked().max(MIN_COLUMNS) as usize;
        let window = self.window(columns);
        spawn_local(async move {
            let window = window.await;
            // The user may have zoomed again, or a new report may have replaced this view.
            if self.span.try_get_untracked() != Some(span) {
                return;
            }
            match window {
                Ok(chart) => self.shown.set(chart),
                Err(reason) => {
                    let notice = format!("The chart could not be zoomed: {reason}.");
                    self.state.notify(notice);
                }
            }
        });
    }

    /// The shown stretch: from the engine at full resolution, or else from the points at hand.
    fn window(self, columns: usize) -> impl Future<Output = Result<Chart, String>> {
        let whole = self.whole.get_value();
        let span = self.span.get_untracked();
        async move {
            let Some(session) = self.state.session() else {
                return Ok(whole.window(span, columns));
            };
            let id = whole.id;
            session.ask(ZoomChart { id, span, columns }).await
        }
    }

    fn read_out(self, pointer: Position) -> Option<AnyView> {
        let point = self.drawing.with(|drawing| {
            let drawing = drawing.as_ref()?;
            Some([drawing.x.to_value(pointer.x), drawing.y.to_value(pointer.y)])
        })?;
        let rows = self.shown.read().read_out(point);
        if rows.is_empty() {
            return None;
        }
        let row = |(color, text): (usize, String)| view! { <div>{swatch(color)}{text}</div> };
        Some(rows.into_iter().map(row).collect_view().into_any())
    }

    fn file_name(self, extension: &str) -> String {
        download::file_name(&self.whole.read_value().title, extension)
    }

    fn save_svg(self) {
        download::save(&self.file_name("svg"), self.svg().into());
    }

    fn save_png(self) {
        let name = self.file_name("png");
        let svg = self.svg();
        spawn_local(async move {
            match download::to_png(&svg).await {
                Ok(png) => download::save(&name, png),
                Err(_) => self.state.notify("The browser could not make the PNG."),
            }
        });
    }

    fn save_csv(self) {
        let name = self.file_name("csv");
        let window = self.window(ALL_COLUMNS);
        spawn_local(async move {
            match window.await {
                Ok(chart) => download::save(&name, chart.to_csv().into()),
                Err(reason) => {
                    let notice = format!("{name} could not be made: {reason}.");
                    self.state.notify(notice);
                }
            }
        });
    }
}

/// The edge of the warm-up, which can be dragged. For the keyboard, a table has the same setting.
fn warmup_grip(plot: Plot, key: SettingKey, step: f64) -> impl IntoView {
    let held_at = RwSignal::new(None::<f64>);
    let x_scale = move || plot.drawing.read().as_ref().map(|drawing| drawing.x);
    let placement = move || {
        let drawing = plot.drawing.read();
        let drawing = drawing.as_ref()?;
        let pixel = held_at.get().unwrap_or(drawing.x.to_pixel(step));
        let [left, right] = drawing.x.pixels;
        let [bottom, top] = drawing.y.pixels;
        let is_in_sight = (left - 1.0..=right + 1.0).contains(&pixel);
        is_in_sight.then(|| format!("left:{pixel}px;top:{top}px;height:{}px", bottom - top))
    };
    let follow = move |event: &PointerEvent| {
        event.stop_propagation();
        if let Some(scale) = x_scale() {
            let [left, right] = scale.pixels;
            held_at.set(Some(plot.surface.position(event).x.clamp(left, right)));
        }
    };
    let grab = move |event: PointerEvent| {
        let _ = event_target::<Element>(&event).set_pointer_capture(event.pointer_id());
        follow(&event);
    };
    let drag = move |event: PointerEvent| {
        if held_at.get().is_some() {
            follow(&event);
        }
    };
    let release = move |_: PointerEvent| {
        if let Some(pixel) = held_at.get()
            && let Some(scale) = x_scale()
        {
            held_at.set(None);
            let step = scale.to_value(pixel).round();
            plot.state.change_setting(key.clone(), &step.to_string());
        }
    };
    view! {
        <div
            class="grip"
            title="Drag to change the warm-up"
            style=move || placement().unwrap_or_else(|| "display:none".into())
            on:pointerdown=grab
            on:pointermove=drag
            on:pointerup=release
        ></div>
    }
}
