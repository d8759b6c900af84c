//! What charts and the timeline share: their width, and the pointer's hover and drag.

use joblens_report::chart::Span;
use leptos::ev::PointerEvent;
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{MouseEvent, ResizeObserver};

/// A shorter drag is a click.
const SHORTEST_DRAG: f64 = 6.0;

/// All in CSS pixels within `element`.
#[derive(Clone, Copy)]
pub(super) struct Surface {
    pub element: NodeRef<Div>,
    /// 0 until the element is laid out.
    pub width: RwSignal<f64>,
    pub pointer: RwSignal<Option<[f64; 2]>>,
    pub drag_start: RwSignal<Option<f64>>,
}

impl Surface {
    pub(super) fn new() -> Self {
        let surface = Self {
            element: NodeRef::new(),
            width: RwSignal::new(0.0),
            pointer: RwSignal::default(),
            drag_start: RwSignal::default(),
        };
        let watcher = StoredValue::new_local(None::<(ResizeObserver, Closure<dyn Fn()>)>);
        Effect::new(move |_| {
            let element = surface.element.get()?;
            let measured = element.clone();
            let on_resize = Closure::<dyn Fn()>::new(move || {
                let width = f64::from(measured.client_width());
                surface
                    .width
                    .try_maybe_update(|known| (std::mem::replace(known, width) != width, ()));
            });
            let observer = ResizeObserver::new(on_resize.as_ref().unchecked_ref()).ok()?;
            observer.observe(&element);
            watcher.set_value(Some((observer, on_resize)));
            Some(())
        });
        on_cleanup(move || {
            watcher.try_with_value(|watcher| {
                watcher
                    .iter()
                    .for_each(|(observer, _)| observer.disconnect())
            });
        });
        surface
    }

    pub(super) fn position(self, event: &MouseEvent) -> [f64; 2] {
        let corner = self
            .element
            .get_untracked()
            .map(|element| element.get_bounding_client_rect());
        let [left, top] = corner.map_or([0.0; 2], |corner| [corner.left(), corner.top()]);
        [
            f64::from(event.client_x()) - left,
            f64::from(event.client_y()) - top,
        ]
    }

    pub(super) fn hover(self, event: &PointerEvent) {
        self.pointer.set(Some(self.position(event)));
    }

    pub(super) fn press(self, event: &PointerEvent) {
        if event.button() == 0 {
            self.hover(event);
            self.drag_start.set(Some(self.position(event)[0]));
            self.element
                .get_untracked()
                .map(|element| element.set_pointer_capture(event.pointer_id()));
        }
    }

    pub(super) fn leave(self) {
        self.pointer.set(None);
        self.drag_start.set(None);
    }

    fn dragged(self) -> Option<Span> {
        let (from, to) = (self.drag_start.get()?, self.pointer.get()?[0]);
        ((to - from).abs() >= SHORTEST_DRAG).then_some([from.min(to), from.max(to)])
    }

    /// Ends the drag, and gives its stretch if it was one.
    pub(super) fn release(self) -> Option<Span> {
        let dragged = self.dragged();
        self.drag_start.set(None);
        dragged
    }

    /// The stretch being dragged, or else the read-out at the pointer.
    pub(super) fn overlay(
        self,
        read_out: impl Fn([f64; 2]) -> Option<AnyView> + Send + 'static,
    ) -> impl IntoView {
        move || {
            if let Some([from, to]) = self.dragged() {
                return Some(
                    view! { <div class="selection" style=format!("left:{from}px;width:{}px", to - from)></div> }
                        .into_any(),
                );
            }
            let [x, y] = self.pointer.get()?;
            let side = if x > self.width.get() / 2.0 {
                format!("right:{}px", self.width.get() - x + 12.0)
            } else {
                format!("left:{}px", x + 12.0)
            };
            let content = read_out([x, y])?;
            let overlay = view! {
                <div class="crosshair" style=format!("left:{x}px")></div>
                <div class="read-out" style=format!("{side};top:{}px", (y - 24.0).max(0.0))>{content}</div>
            };
            Some(overlay.into_any())
        }
    }
}
