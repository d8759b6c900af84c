//! A nested value whose branches open and close.

use joblens_report::Tree;
use leptos::prelude::*;

use super::details::lazy_details;

pub(super) fn tree(root: Tree) -> AnyView {
    view! { <section class="card tree">{branch(root, true)}</section> }.into_any()
}

fn branch(tree: Tree, is_open: bool) -> AnyView {
    let text = view! { <b>{tree.label}</b>" "<span>{tree.value}</span> };
    let children = tree.children;
    if children.is_empty() {
        return view! { <div>{text}</div> }.into_any();
    }
    lazy_details(text.into_any(), is_open, move || {
        let branches = children.iter().map(|child| branch(child.clone(), false));
        branches.collect_view().into_any()
    })
}
