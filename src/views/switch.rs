//! Checkboxes with their labels.

use joblens_report::protocol::Query;
use leptos::ev::Event;
use leptos::prelude::*;

/// It shows `is_on`, and calls `set` when it is clicked.
pub(super) fn switch(label: &'static str, is_on: Signal<bool>, set: Callback<bool>) -> AnyView {
    let on_change = move |event: Event| set.run(event_target_checked(&event));
    view! { <label><input type="checkbox" prop:checked=is_on on:change=on_change />{label}</label> }
        .into_any()
}

/// A switch that only sets its signal.
pub(super) fn plain_switch(label: &'static str, is_on: RwSignal<bool>) -> AnyView {
    switch(
        label,
        is_on.into(),
        Callback::new(move |new| is_on.set(new)),
    )
}

/// The switches that say how a query's text is taken.
pub(super) fn query_switches(query: RwSignal<Query>) -> [AnyView; 2] {
    let is_regex = Signal::derive(move || query.read().is_regex);
    let set_regex = Callback::new(move |is_on| query.write().is_regex = is_on);
    let has_case = Signal::derive(move || query.read().is_case_sensitive);
    let set_case = Callback::new(move |is_on| query.write().is_case_sensitive = is_on);
    [
        switch("Regex", is_regex, set_regex),
        switch("Match case", has_case, set_case),
    ]
}
