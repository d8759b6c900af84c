//! A panel that stands beside the report, or covers it in a narrow window.

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use super::tabs;
use crate::focus;

/// It is a dialog that is not modal, so the report can be used while it is open.
pub(super) fn panel(title: Signal<String>, on_close: Callback<()>, content: AnyView) -> AnyView {
    let opener = StoredValue::new_local(document().active_element());
    let close = move || {
        let opener = opener.get_value();
        on_close.run(());
        request_animation_frame(move || return_focus(opener));
    };
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Escape" {
            // A search field would also be emptied.
            event.prevent_default();
            close();
        }
    };
    view! {
        <dialog open class="panel" tabindex="-1" aria-label=title on:keydown=on_key>
            <div class="title">
                <h2>{title}</h2>
                <button on:click=move |_| close()>"Close"</button>
            </div>
            {content}
        </dialog>
    }
    .into_any()
}

/// A new report may have replaced what opened the panel, and a chart cannot have the focus.
fn return_focus(opener: Option<Element>) {
    if let Some(opener) = opener.as_ref().and_then(JsCast::dyn_ref::<HtmlElement>) {
        let _ = opener.focus();
    }
    if focus::is_lost() {
        focus::move_now(&[tabs::PANEL_ID.into()]);
    }
}
