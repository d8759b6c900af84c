//! What part of a timeline is in sight, and the latest picture of it.

use joblens_report::chart::{Scale, Span};
use joblens_report::protocol::{Reply, Request};
use joblens_report::{Timeline, Viewport};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::state::State;
use crate::views::gesture::Surface;

/// CSS pixels.
pub(super) const AXIS_HEIGHT: f64 = 22.0;
pub(super) const ROW_HEIGHT: f64 = 20.0;
const MAX_ROWS: usize = 28;
/// Seconds.
const CLOSEST_ZOOM: f64 = 1e-7;

#[derive(Clone, Copy)]
pub(super) struct Camera {
    pub surface: Surface,
    pub view: RwSignal<Viewport>,
    pub frame: RwSignal<Timeline>,
    is_live: bool,
}

impl Camera {
    pub(super) fn new(state: State, coarse: Timeline) -> Self {
        let earlier = state
            .viewport
            .get_value()
            .filter(|view| view.id == coarse.id);
        let view = Viewport {
            rows: MAX_ROWS,
            ..earlier.unwrap_or(Viewport {
                id: coarse.id,
                span: coarse.home,
                ..Viewport::default()
            })
        };
        let camera = Self {
            surface: Surface::new(),
            view: RwSignal::new(view),
            frame: RwSignal::new(coarse),
            is_live: state.session().is_some(),
        };
        let (answered, is_asking) = (StoredValue::new(None), RwSignal::new(false));
        Effect::new(move |_| {
            let [left, right] = camera.scale().pixels;
            let wanted = Viewport {
                columns: ((right - left) * pixel_ratio()).max(0.0) as usize,
                ..camera.view.get()
            };
            // One question at a time: when the answer comes, this runs again for wherever the user is by then.
            let is_due = !is_asking.get()
                && wanted.columns > 0
                && answered.read_value().as_ref() != Some(&wanted);
            let session = state.session().filter(|_| is_due)?;
            is_asking.set(true);
            spawn_local(async move {
                if let Ok((Reply::Timeline(frame), _)) =
                    session.ask(Request::Timeline(wanted.clone())).await
                {
                    camera.frame.try_set(frame);
                }
                answered.try_set_value(Some(wanted));
                is_asking.try_set(false);
            });
            Some(())
        });
        Effect::new(move |before: Option<()>| {
            let view = camera.view.get();
            before.inspect(|()| state.viewport.set_value(Some(view)));
        });
        camera
    }

    pub(super) fn scale(self) -> Scale {
        let width = self.surface.width.get();
        Scale {
            span: self.view.read().span,
            pixels: [if width < 600.0 { 92.0 } else { 170.0 }, width - 4.0],
            log: false,
        }
    }

    pub(super) fn home(self) -> Span {
        self.frame.read_untracked().home
    }

    pub(super) fn rows_shown(self) -> usize {
        self.frame.read().row_count.min(MAX_ROWS)
    }

    /// Folding may leave the first row too far down.
    pub(super) fn first_row(self) -> usize {
        self.view
            .read()
            .first_row
            .min(self.frame.read().row_count - self.rows_shown())
    }

    pub(super) fn row_at(self, y: f64) -> Option<usize> {
        (y >= AXIS_HEIGHT).then(|| self.first_row() + ((y - AXIS_HEIGHT) / ROW_HEIGHT) as usize)
    }

    pub(super) fn show(self, [from, to]: Span) {
        let [first, last] = self.frame.read_untracked().bounds;
        let length = (to - from).min(last - first).max(CLOSEST_ZOOM);
        let from = from.min(last - length).max(first);
        self.view.write().span = if [from, to] == self.home() {
            self.home()
        } else {
            [from, from + length]
        };
    }

    pub(super) fn zoom(self, around: f64, factor: f64) {
        self.show(
            self.view
                .get()
                .span
                .map(|end| around + (end - around) * factor),
        );
    }

    /// By a share of the width.
    pub(super) fn pan(self, share: f64) {
        let [from, to] = self.view.get().span;
        self.show([from, to].map(|end| end + (to - from) * share));
    }

    pub(super) fn scroll_to(self, row: usize) {
        let last = self.frame.read().row_count - self.rows_shown();
        self.view.write().first_row = row.min(last);
    }

    pub(super) fn reveal(self, row: usize) {
        self.view.update(|view| {
            view.first_row = view
                .first_row
                .clamp((row + 2).saturating_sub(MAX_ROWS), row)
        });
    }

    /// Whether the row has others inside.
    pub(super) fn toggle(self, row: usize) -> bool {
        let fold = self
            .frame
            .with(|frame| frame.row(row)?.fold.clone())
            .filter(|_| self.is_live);
        let toggle = |(key, was_open): &(String, bool)| {
            self.view.update(|view| {
                view.open.retain(|other| other != key);
                view.open.extend((!was_open).then(|| key.clone()));
            });
        };
        fold.inspect(toggle).is_some()
    }
}

pub(super) fn pixel_ratio() -> f64 {
    window().device_pixel_ratio().clamp(1.0, 3.0)
}
