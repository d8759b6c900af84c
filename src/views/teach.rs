//! A log line whose numbers can be clicked to become series.

use joblens_report::rules::number_spans;
use leptos::prelude::*;

use crate::state::State;

/// Past this many, a line is a tensor.
const MAX_BUTTONS: usize = 60;

pub(super) fn teachable(state: State, line: String) -> AnyView {
    let (mut parts, mut shown) = (Vec::new(), 0);
    for span in number_spans(&line).into_iter().take(MAX_BUTTONS) {
        let (whole, start) = (line.clone(), span.start);
        parts.push(line[shown..start].to_owned().into_any());
        let teach = move |_| state.teach(whole.clone(), start);
        parts.push(view! { <button class="teach" title="Make this a series" on:click=teach>{line[span.clone()].to_owned()}</button> }.into_any());
        shown = span.end;
    }
    view! { <span>{parts}{line[shown..].to_owned()}</span> }.into_any()
}
