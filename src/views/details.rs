//! A part that opens and closes, and is drawn only once it has been open.

use leptos::prelude::*;

pub(super) fn lazy_details(
    summary: AnyView,
    is_open: bool,
    draw: impl Fn() -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let is_drawn = RwSignal::new(is_open);
    let open = move |_| {
        if !is_drawn.get_untracked() {
            is_drawn.set(true);
        }
    };
    view! {
        <details open=is_open>
            <summary on:click=open>{summary}</summary>
            {move || is_drawn.get().then(&draw)}
        </details>
    }
    .into_any()
}
