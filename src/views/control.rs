//! A place to correct one of joblens's guesses.

use joblens_report::{Control, Input};
use leptos::ev::Event;
use leptos::prelude::*;

use crate::state::State;

pub(super) fn control(
    state: State,
    Control {
        label,
        field,
        input,
        value,
    }: Control,
) -> AnyView {
    let id = format!("{:?} {}", field.knob, field.subject);
    if state.focus.with_value(|focus| focus.as_ref() == Some(&id)) {
        state.focus.set_value(None);
        super::focus::move_to(vec![id.clone()]);
    }
    let (focus, wanted) = (Some(id.clone()), field.clone());
    let change = move |value: &str| {
        state.focus.set_value(focus.clone());
        state.change(field.clone(), value);
    };
    match input {
        Input::Download => {
            view! { <button on:click=move |_| state.download(wanted.clone(), value.clone())>{label}</button> }
                .into_any()
        }
        Input::Choice(choices) => {
            let option = |choice: String| view! { <option value=choice.clone() selected={choice == value}>{choice.clone()}</option> };
            let options = choices.into_iter().map(option).collect_view();
            view! { <select id=id aria-label=label on:change=move |event| change(&event_target_value(&event))>{options}</select> }.into_any()
        }
        Input::Text | Input::Number => {
            let kind = if input == Input::Text { "text" } else { "number" };
            let on_change = move |event: Event| change(&event_target_value(&event));
            view! { <input id=id type=kind step="any" aria-label=label value=value on:change=on_change /> }.into_any()
        }
        Input::Switch => {
            let on_change = move |event: Event| change(if event_target_checked(&event) { "yes" } else { "no" });
            view! { <input id=id type="checkbox" aria-label=label checked={value == "yes"} on:change=on_change /> }
                .into_any()
        }
        Input::Button => view! { <button class="link" on:click=move |_| change(&value)>{label}</button> }.into_any(),
    }
}
