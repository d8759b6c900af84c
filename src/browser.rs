//! What not every browser has. The page hides what would need it.

use leptos::prelude::{document, window};
use wasm_bindgen::JsValue;

fn has(owner: &JsValue, name: &str) -> bool {
    js_sys::Reflect::get(owner, &name.into()).is_ok_and(|member| !member.is_undefined())
}

/// There is no clipboard on plain HTTP from another host.
pub(crate) fn can_copy() -> bool {
    has(&window().navigator(), "clipboard")
}

pub(crate) fn can_gzip() -> bool {
    has(&window(), "CompressionStream")
}

pub(crate) fn can_pick_folders() -> bool {
    document()
        .create_element("input")
        .is_ok_and(|input| has(&input, "webkitdirectory"))
}

pub(crate) fn can_work_offline() -> bool {
    has(&window().navigator(), "serviceWorker")
}
