//! A chart, with hover, drag to zoom, a click to open a line, and downloads.

use joblens_report::chart::{Drawing, Point, Span};
use joblens_report::protocol::engine::{FindLine, ZoomChart};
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
    whole: Memo<Chart>,
    shown: RwSignal<Chart>,
    /// Absent while the whole chart is shown.
    span: Memo<Option<Span>>,
    /// Absent until the width is known.
    drawing: Memo<Option<Drawing>>,
}

pub(super) fn chart(state: State, chart: Memo<Chart>) -> impl IntoView {
    let title = move || chart.read().title.clone();
    let note = move || chart.read().note.clone();
    let handle = Memo::new(move |_| chart.read().handle.clone());
    let plot = Plot::new(state, chart);
    let surface = plot.surface;
    let is_whole = move || plot.span.get().is_none();
    view! {
        <figure class="card">
            <div class="title">
                <h3>{title}</h3>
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
                on:pointerup=move |_| plot.release()
                on:pointerleave=move |_| surface.leave()
                on:dblclick=move |_| plot.zoom(None)
            >
                <div role="img" aria-label=title inner_html=move || plot.svg()></div>
                {surface.overlay(move |pointer| plot.read_out(pointer))}
                {move || handle.get().map(|(key, step)| warmup_grip(plot, key, step))}
            </div>
            <figcaption class="note">{note}</figcaption>
        </figure>
    }
}

impl Plot {
    fn new(state: State, whole: Memo<Chart>) -> Self {
        let key = whole.read_untracked().zoom_key();
        let span = Memo::new(move |_| {
            let spans = state.chart_spans.read();
            let (_, span) = spans.iter().find(|(other, _)| *other == key)?;
            Some(*span)
        });
        let surface = Surface::new();
        let shown = RwSignal::new(whole.get_untracked());
        let drawing = Memo::new(move |_| {
            let width = surface.width.get();
            (width > 0.0).then(|| shown.read().draw(width))
        });
        let plot = Self {
            state,
            surface,
            whole,
            shown,
            span,
            drawing,
        };
        // A chart of a grid has no width until it is scrolled into sight.
        let has_width = Memo::new(move |_| surface.width.get() > 0.0);
        let wanted = Memo::new(move |_| span.get().filter(|_| has_width.get()));
        Effect::new(move |earlier: Option<()>| {
            whole.track();
            let wanted = wanted.get();
            if earlier.is_some() || wanted.is_some() {
                plot.show(wanted);
            }
        });
        plot
    }

    fn svg(self) -> String {
        let drawing = self.drawing.get();
        drawing.map(|drawing| drawing.svg).unwrap_or_default()
    }

    /// A drag zooms, and a click opens the line of the point under it.
    fn release(self) {
        let is_pressed = self.surface.drag_start.get_untracked().is_some();
        let dragged = self.surface.release();
        let Some(Drawing { x, y, .. }) = self.drawing.get_untracked() else {
            return;
        };
        match (dragged, self.surface.pointer.get_untracked()) {
            (Some(pixels), _) => self.zoom(Some(pixels.map(|pixel| x.to_value(pixel)))),
            (None, Some(pointer)) if is_pressed => {
                let found = self
                    .shown
                    .read_untracked()
                    .point_at([pointer.x, pointer.y], [x, y]);
                if let Some((curve, point)) = found {
                    self.open_line(curve, point);
                }
            }
            _ => {}
        }
    }

    fn open_line(self, curve: usize, point: Point) {
        let Some(session) = self.state.session() else {
            return;
        };
        let chart = self.whole.read_untracked().id.clone();
        let request = FindLine {
            chart,
            curve,
            point,
        };
        spawn_local(async move {
            if let Ok(Some(evidence)) = session.ask(request).await {
                self.state.evidence.set(Some(evidence));
            }
        });
    }

    /// Zooms every chart that has this one's key.
    fn zoom(self, span: Option<Span>) {
        let key = self.whole.read_untracked().zoom_key();
        self.state.chart_spans.update(|spans| {
            spans.retain(|(other, _)| *other != key);
            spans.extend(span.map(|span| (key, span)));
        });
    }

    fn show(self, span: Option<Span>) {
        if span.is_none() {
            return self.shown.set(self.whole.get_untracked());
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
                Ok(mut chart) => {
                    chart.is_in_grid = self.whole.read_untracked().is_in_grid;
                    self.shown.set(chart);
                }
                Err(reason) => {
                    let notice = format!("The chart could not be zoomed: {reason}.");
                    self.state.notify(notice);
                }
            }
        });
    }

    /// The shown stretch: from the engine at full resolution, or else from the points at hand.
    fn window(self, columns: usize) -> impl Future<Output = Result<Chart, String>> {
        let whole = self.whole.get_untracked();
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
        download::file_name(&self.whole.read_untracked().title, extension)
    }

    /// A saved picture has a legend of its own.
    fn svg_to_save(self) -> String {
        let chart = self.shown.read_untracked().standing_alone();
        chart.draw(self.surface.width.get_untracked()).svg
    }

    fn save_svg(self) {
        download::save(&self.file_name("svg"), self.svg_to_save().into());
    }

    fn save_png(self) {
        let name = self.file_name("png");
        let svg = self.svg_to_save();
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
