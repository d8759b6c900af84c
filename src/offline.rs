//! Starts the service worker, which keeps a copy of the site.

use gloo::timers::callback::Timeout;
use leptos::prelude::window;
use leptos::task::spawn_local;
use wasm_bindgen_futures::JsFuture;

/// Its downloads wait until the page works, and someone who only opens a link is spared them.
pub(crate) fn prepare() {
    let navigator = window().navigator();
    if crate::browser::can_work_offline() && crate::route::current().report.is_none() {
        let register = move || {
            spawn_local(async move {
                drop(JsFuture::from(navigator.service_worker().register("sw.js")).await)
            })
        };
        Timeout::new(1500, register).forget();
    }
}
