//! A nested value whose branches open and close.

use joblens_report::Tree;
use leptos::prelude::*;

/// A branch is drawn only once it is opened.
pub(super) fn branch(
    Tree {
        label,
        value,
        children,
    }: Tree,
    is_open: bool,
) -> AnyView {
    let text = view! { <b>{label}</b>" "<span>{value}</span> };
    if children.is_empty() {
        return view! { <div>{text}</div> }.into_any();
    }
    let is_drawn = RwSignal::new(is_open);
    let inside = move || {
        is_drawn.get().then(|| {
            children
                .iter()
                .map(|child| branch(child.clone(), false))
                .collect_view()
        })
    };
    view! {
        <details open=is_open>
            <summary on:click=move |_| is_drawn.maybe_update(|drawn| !std::mem::replace(drawn, true))>{text}</summary>
            {inside}
        </details>
    }
    .into_any()
}
