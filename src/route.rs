//! The route in the browser's address bar.

pub(crate) use joblens_report::link::Route;
use leptos::prelude::window;
use wasm_bindgen::JsValue;

pub(crate) fn current() -> Route {
    Route::parse(&window().location().hash().unwrap_or_default())
}

pub(crate) fn page() -> String {
    window().location().href().unwrap_or_default()
}

/// Adds a step to the history, so that Back returns. A browser that limits history entries only loses that.
pub(crate) fn push(route: &Route) {
    if *route != current() {
        let _ = window().history().and_then(|history| {
            history.push_state_with_url(&JsValue::NULL, "", Some(&route.url(&page())))
        });
    }
}

pub(crate) fn replace(route: &Route) {
    let _ = window().history().and_then(|history| {
        history.replace_state_with_url(&JsValue::NULL, "", Some(&route.url(&page())))
    });
}
