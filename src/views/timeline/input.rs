//! What the pointer, the wheel and the keys do on the timeline's canvas.

use joblens_report::protocol::Picked;
use joblens_report::text::shortened;
use leptos::ev::{KeyboardEvent, PointerEvent, WheelEvent};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::camera::Camera;
use super::detail::Selected;
use crate::views::surface::Position;

/// The factor by which one notch of the wheel zooms out.
const WHEEL_ZOOM: f64 = 1.25;
/// The pixels that a browser reports for one notch.
const NOTCH_PIXELS: f64 = 100.0;
/// One event counts for at most this many notches, however fast the wheel spins.
const MAX_NOTCHES: f64 = 2.0;
/// The rows by which the wheel scrolls over the names.
const WHEEL_ROWS: isize = 3;
/// The factor by which a key zooms in.
const KEY_ZOOM: f64 = 0.7;
/// The share of the stretch in sight by which a key pans.
const KEY_PAN: f64 = 0.2;
/// The characters of a slice's name that the read-out shows.
const MAX_NAME_LENGTH: usize = 70;

#[derive(Clone, Copy)]
pub(super) struct Input {
    camera: Camera,
    selected: RwSignal<Option<Selected>>,
    hovered: RwSignal<Option<Picked>>,
    /// The row that the arrow keys have chosen.
    pub cursor: RwSignal<Option<usize>>,
}

impl Input {
    pub(super) fn new(camera: Camera, selected: RwSignal<Option<Selected>>) -> Self {
        Self {
            camera,
            selected,
            hovered: RwSignal::new(None),
            cursor: RwSignal::new(None),
        }
    }

    pub(super) fn on_move(self, event: &PointerEvent) {
        let camera = self.camera;
        camera.surface.hover(event);
        let pointer = camera.surface.position(event);
        let Some(row) = camera.row_at(pointer.y) else {
            return self.hovered.set(None);
        };
        let seconds = camera.scale().to_value(pointer.x);
        spawn_local(async move {
            self.hovered.try_set(camera.pick(row, seconds).await);
        });
    }

    pub(super) fn on_release(self, event: &PointerEvent) {
        let camera = self.camera;
        let was_pressed = camera.surface.drag_start.get().is_some();
        if let Some(pixels) = camera.surface.release() {
            let span = pixels.map(|pixel| camera.scale().to_value(pixel));
            // A summary needs the files. Without them, a drag zooms.
            match camera.state.session() {
                Some(_) => self.selected.set(Some(Selected::Range(span))),
                None => camera.show(span),
            }
        } else if was_pressed {
            self.click(camera.surface.position(event));
        }
    }

    /// Folds or unfolds the row if it can be, and else selects the slice.
    fn click(self, pointer: Position) {
        let camera = self.camera;
        let Some(row) = camera.row_at(pointer.y) else {
            return;
        };
        if camera.toggle(row) {
            return;
        }
        let seconds = camera.scale().to_value(pointer.x);
        spawn_local(async move {
            let picked = camera.pick(row, seconds).await;
            let slice = picked.map(|picked| Selected::Slice { row, picked });
            self.selected.try_set(slice);
        });
    }

    pub(super) fn on_wheel(self, event: &WheelEvent) {
        let camera = self.camera;
        let x = camera.surface.position(event).x;
        let width = camera.surface.width.get();
        let across = event.delta_x();
        let down = event.delta_y();
        let before = camera.view.get();
        if across.abs() > down.abs() {
            camera.pan(across / width);
        } else if event.shift_key() {
            camera.pan(down / width);
        } else if camera.is_on_names(x) {
            let rows = WHEEL_ROWS * down.signum() as isize;
            camera.scroll_to(before.first_row.saturating_add_signed(rows));
        } else {
            let notches = (down / NOTCH_PIXELS).clamp(-MAX_NOTCHES, MAX_NOTCHES);
            camera.zoom(camera.scale().to_value(x), WHEEL_ZOOM.powf(notches));
        }
        // Where there is nothing left to move, the wheel scrolls the page.
        if camera.view.get() != before {
            event.prevent_default();
        }
    }

    pub(super) fn on_key(self, event: &KeyboardEvent) {
        if event.ctrl_key() || event.meta_key() {
            return;
        }
        let camera = self.camera;
        match event.key().to_lowercase().as_str() {
            "w" | "+" => camera.zoom(self.zoom_centre(), KEY_ZOOM),
            "s" | "-" => camera.zoom(self.zoom_centre(), 1.0 / KEY_ZOOM),
            "a" | "arrowleft" => camera.pan(-KEY_PAN),
            "d" | "arrowright" => camera.pan(KEY_PAN),
            "arrowdown" => self.move_cursor(1),
            "arrowup" => self.move_cursor(-1),
            "enter" | " " => {
                if let Some(row) = self.cursor.get() {
                    camera.toggle(row);
                }
            }
            _ => return,
        }
        event.prevent_default();
    }

    /// The time under the pointer, or else the middle of what is in sight.
    fn zoom_centre(self) -> f64 {
        let scale = self.camera.scale();
        let [from, to] = scale.span;
        match self.camera.surface.pointer.get() {
            Some(pointer) => scale.to_value(pointer.x).clamp(from, to),
            None => from.midpoint(to),
        }
    }

    fn move_cursor(self, rows: isize) {
        let last_row = self.camera.frame.read().row_count.saturating_sub(1);
        let row = match self.cursor.get() {
            Some(row) => row.saturating_add_signed(rows).min(last_row),
            None => 0,
        };
        self.cursor.set(Some(row));
        self.camera.reveal(row);
    }

    /// Describes the slice under the pointer, or else what the frame knows of that place.
    pub(super) fn read_out(self, pointer: Position) -> Option<AnyView> {
        let camera = self.camera;
        let text = match self.hovered.get() {
            Some(picked) if picked.facts.is_empty() => shortened(&picked.name, MAX_NAME_LENGTH),
            Some(picked) => {
                let name = shortened(&picked.name, MAX_NAME_LENGTH);
                format!("{name}: {}", picked.facts)
            }
            None => camera.frame.read().read_out(
                camera.row_at(pointer.y)?,
                camera.scale().to_value(pointer.x),
                camera.is_on_names(pointer.x),
            )?,
        };
        Some(text.into_any())
    }
}
