//! What charts and the timeline share: their width, and the pointer's hover and drag.
//!
//! All lengths are CSS pixels from the top left corner of the surface's element.

use joblens_report::chart::{Span, css_color};
use leptos::ev::PointerEvent;
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{HtmlDivElement, MouseEvent, ResizeObserver};

/// A shorter drag is a click.
const MIN_DRAG: f64 = 6.0;
/// How far the read-out stands beside the pointer.
const READ_OUT_GAP: f64 = 12.0;
/// How far the read-out begins above the pointer.
const READ_OUT_RISE: f64 = 24.0;

#[derive(Clone, Copy)]
pub(super) struct Position {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Surface {
    pub element: NodeRef<Div>,
    /// It is 0 until the element is laid out.
    pub width: RwSignal<f64>,
    pub pointer: RwSignal<Option<Position>>,
    /// The x at which the button went down, while it is held.
    pub drag_start: RwSignal<Option<f64>>,
}

/// Keeps a signal at an element's width, until it is dropped.
struct WidthObserver {
    observer: ResizeObserver,
    _on_resize: Closure<dyn Fn()>,
}

impl WidthObserver {
    fn new(element: HtmlDivElement, width: RwSignal<f64>) -> Option<Self> {
        let measured = element.clone();
        let on_resize = Closure::<dyn Fn()>::new(move || {
            let new_width = f64::from(measured.client_width());
            if width.try_get_untracked() != Some(new_width) {
                width.try_set(new_width);
            }
        });
        let observer = ResizeObserver::new(on_resize.as_ref().unchecked_ref()).ok()?;
        observer.observe(&element);
        Some(Self {
            observer,
            _on_resize: on_resize,
        })
    }
}

impl Drop for WidthObserver {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}

impl Surface {
    pub(super) fn new() -> Self {
        let surface = Self {
            element: NodeRef::new(),
            width: RwSignal::new(0.0),
            pointer: RwSignal::default(),
            drag_start: RwSignal::default(),
        };
        let observer = StoredValue::new_local(None);
        Effect::new(move || {
            if let Some(element) = surface.element.get() {
                observer.set_value(WidthObserver::new(element, surface.width));
            }
        });
        surface
    }

    pub(super) fn position(self, event: &MouseEvent) -> Position {
        let mut position = Position {
            x: event.client_x().into(),
            y: event.client_y().into(),
        };
        if let Some(element) = self.element.get_untracked() {
            let bounds = element.get_bounding_client_rect();
            position.x -= bounds.left();
            position.y -= bounds.top();
        }
        position
    }

    pub(super) fn hover(self, event: &PointerEvent) {
        self.pointer.set(Some(self.position(event)));
    }

    pub(super) fn press(self, event: &PointerEvent) {
        let is_main_button = event.button() == 0;
        if !is_main_button {
            return;
        }
        self.hover(event);
        self.drag_start.set(Some(self.position(event).x));
        if let Some(element) = self.element.get_untracked() {
            let _ = element.set_pointer_capture(event.pointer_id());
        }
    }

    pub(super) fn leave(self) {
        self.pointer.set(None);
        self.drag_start.set(None);
    }

    /// Ends a press, and gives its stretch if it was a drag.
    pub(super) fn release(self) -> Option<Span> {
        let dragged = self.dragged();
        self.drag_start.set(None);
        dragged
    }

    fn dragged(self) -> Option<Span> {
        let from = self.drag_start.get()?;
        let to = self.pointer.get()?.x;
        ((to - from).abs() >= MIN_DRAG).then_some([from.min(to), from.max(to)])
    }

    /// Shows the stretch that is being dragged, or else the read-out at the pointer.
    pub(super) fn overlay(
        self,
        read_out: impl Fn(Position) -> Option<AnyView> + Send + 'static,
    ) -> impl IntoView {
        move || {
            if let Some([from, to]) = self.dragged() {
                let style = format!("left:{from}px;width:{}px", to - from);
                return Some(view! { <div class="selection" style=style></div> }.into_any());
            }
            let pointer = self.pointer.get()?;
            Some(self.beside(pointer, read_out(pointer)?))
        }
    }

    /// Puts the content on the side of the pointer that has more room.
    fn beside(self, Position { x, y }: Position, content: AnyView) -> AnyView {
        let width = self.width.get();
        let side = if x > width / 2.0 {
            format!("right:{}px", width - x + READ_OUT_GAP)
        } else {
            format!("left:{}px", x + READ_OUT_GAP)
        };
        let top = (y - READ_OUT_RISE).max(0.0);
        view! {
            <div class="crosshair" style=format!("left:{x}px")></div>
            <div class="read-out" style=format!("{side};top:{top}px")>{content}</div>
        }
        .into_any()
    }
}

/// A small square in one of the charts' colours.
pub(super) fn swatch(color: usize) -> impl IntoView {
    view! { <i style=format!("background:{}", css_color(color))></i> }
}
