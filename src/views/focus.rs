//! Keeps the keyboard's place when the element that had it goes away.

use leptos::prelude::{document, request_animation_frame};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

/// Focuses the first of these elements that exists once the page has been drawn.
pub(super) fn move_after_drawing(ids: Vec<String>) {
    request_animation_frame(move || move_now(&ids));
}

/// Focuses the first of these elements that exists.
pub(super) fn move_now(ids: &[String]) {
    if let Some(element) = ids.iter().find_map(|id| document().get_element_by_id(id)) {
        let _ = element.unchecked_into::<HtmlElement>().focus();
    }
}
