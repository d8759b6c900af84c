//! A modal dialog that is open for as long as it exists.

use leptos::html;
use leptos::prelude::*;
use web_sys::Event;

pub(super) fn dialog(title: String, on_close: impl Fn() + 'static, content: AnyView) -> AnyView {
    let element = NodeRef::<html::Dialog>::new();
    Effect::new(move || {
        if let Some(dialog) = element.get() {
            let _ = dialog.show_modal();
        }
    });
    let close = move |_| {
        if let Some(dialog) = element.get() {
            dialog.close();
        }
    };
    view! {
        <dialog node_ref=element aria-label=title.clone() on:close=move |_: Event| on_close()>
            <div class="title">
                <h2>{title.clone()}</h2>
                <button on:click=close>"Close"</button>
            </div>
            {content}
        </dialog>
    }
    .into_any()
}
