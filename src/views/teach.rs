//! A log line whose numbers can be clicked to become series.

use joblens_report::rules::number_spans;
use leptos::prelude::*;

use crate::state::State;

/// A line with more numbers than this prints a tensor, and the rest of them get no button.
const MAX_BUTTONS: usize = 60;

pub(super) fn teachable(state: State, line: String) -> AnyView {
    let mut parts = Vec::new();
    let mut done = 0;
    for span in number_spans(&line).into_iter().take(MAX_BUTTONS) {
        let number = line[span.clone()].to_owned();
        let whole_line = line.clone();
        let teach = move |_| state.teach(whole_line.clone(), span.start);
        let button = view! {
            <button class="teach" title="Make this a series" on:click=teach>{number}</button>
        };
        parts.push(line[done..span.start].to_owned().into_any());
        parts.push(button.into_any());
        done = span.end;
    }
    view! { <span>{parts}{line[done..].to_owned()}</span> }.into_any()
}
