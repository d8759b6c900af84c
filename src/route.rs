//! The route in the browser's address bar. A browser may refuse to change its history too often,
//! which costs only the address.

pub(crate) use joblens_report::link::Route;
use leptos::prelude::window;
use wasm_bindgen::JsValue;

pub(crate) fn current() -> Route {
    Route::parse(&window().location().hash().unwrap_or_default())
}

pub(crate) fn page_url() -> String {
    window().location().href().unwrap_or_default()
}

/// Adds a step to the history, so that Back returns.
pub(crate) fn push(route: &Route) {
    if *route != current()
        && let Ok(history) = window().history()
    {
        let _ = history.push_state_with_url(&JsValue::NULL, "", Some(&route.url(&page_url())));
    }
}

pub(crate) fn replace(route: &Route) {
    if let Ok(history) = window().history() {
        let _ = history.replace_state_with_url(&JsValue::NULL, "", Some(&route.url(&page_url())));
    }
}
