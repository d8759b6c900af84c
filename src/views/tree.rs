//! A nested value whose branches open and close.

use joblens_report::Tree;
use leptos::prelude::*;

pub(super) fn tree(root: Tree) -> AnyView {
    view! { <section class="card tree">{branch(root, true)}</section> }.into_any()
}

/// The children of a branch are drawn only once it is opened.
fn branch(tree: Tree, is_open: bool) -> AnyView {
    let text = view! { <b>{tree.label}</b>" "<span>{tree.value}</span> };
    let children = tree.children;
    if children.is_empty() {
        return view! { <div>{text}</div> }.into_any();
    }
    let is_drawn = RwSignal::new(is_open);
    let draw = move |_| {
        if !is_drawn.get() {
            is_drawn.set(true);
        }
    };
    let inside = move || {
        let branches = children.iter().map(|child| branch(child.clone(), false));
        is_drawn.get().then(|| branches.collect_view())
    };
    view! { <details open=is_open><summary on:click=draw>{text}</summary>{inside}</details> }
        .into_any()
}
