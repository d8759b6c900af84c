//! Keeps the keyboard's place when the element that had it goes away.

use leptos::prelude::{document, request_animation_frame};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

/// To the first of these elements that exists once the page has been drawn.
pub(super) fn move_to(ids: Vec<String>) {
    request_animation_frame(move || move_now(&ids));
}

pub(super) fn move_now(ids: &[String]) {
    let element = ids.iter().find_map(|id| document().get_element_by_id(id));
    let _ = element.map(|element| element.unchecked_into::<HtmlElement>().focus());
}
