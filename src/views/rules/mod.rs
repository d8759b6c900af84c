//! The dialog in which series are taught: by pointing, by a keyword or by a regex.

mod form;
mod remembered;

use joblens_report::number;
use joblens_report::protocol::engine::ListLogs;
use joblens_report::protocol::{Line, Place, Preview};
use joblens_report::rules::Rule;
use joblens_report::text::counted;
use leptos::ev::Event;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::dialog::dialog;
use super::teach::teachable;
use crate::state::State;

/// The menu offers this many logs, the longest first.
const MAX_LOGS: usize = 200;

pub(super) fn rules_dialog(state: State) -> AnyView {
    let draft = RwSignal::new(Rule::default());
    // The remembered rule that the draft will replace.
    let edited = RwSignal::new(None::<Rule>);
    let rule = Memo::new(move |_| {
        // The preview shows every line that matches, and not only those of the shape found before.
        let without_shape = Rule {
            shape: String::new(),
            ..draft.get()
        };
        Some(without_shape).filter(Rule::has_pattern)
    });
    let logs = load_logs(state);
    let chosen = RwSignal::new(0);
    let preview = RwSignal::new(Ok(Preview::default()));
    Effect::new(move || {
        let rule = rule.get();
        let index = chosen.get();
        let place = logs.with(|logs| logs.as_ref().ok()?.get(index).cloned());
        if let Some(session) = state.session()
            && let Some(place) = place
        {
            // The worker answers in order, so the last answer is that for the last keystroke.
            spawn_local(async move {
                preview.try_set(session.preview(place, rule).await);
            });
        }
    });

    let options = move || {
        let logs = logs.get().unwrap_or_default().into_iter().take(MAX_LOGS);
        logs.enumerate()
            .map(|(index, place)| view! { <option value=index>{place.path}</option> })
            .collect_view()
    };
    let choose = move |event: Event| chosen.set(event_target_value(&event).parse().unwrap_or(0));
    let status = move || match &*logs.read() {
        Ok(_) => describe(&preview.read(), rule.read().is_some()),
        Err(reason) => format!("The logs could not be listed: {reason}."),
    };
    let lines = move || {
        let lines = preview.get().unwrap_or_default().lines.into_iter();
        lines
            .map(|(line, value)| preview_line(state, line, value))
            .collect_view()
    };
    let cannot_add = move || rule.read().is_none() || preview.read().is_err();
    let add = move |_| {
        let mut rule = draft.get().with_label();
        let found = preview.get().unwrap_or_default();
        if found.matches > 0 {
            rule.shape = found.shape;
        }
        state.replace_rule(edited.get().as_ref(), rule);
    };
    let edit = Callback::new(move |rule: Rule| {
        draft.set(rule.clone());
        edited.set(Some(rule));
    });
    let form = move || {
        edited.track();
        form::form(draft)
    };
    let action = move || match *edited.read() {
        Some(_) => "Change this series",
        None => "Add this series",
    };
    let content = view! {
        <div class="controls">
            <label>"Log"<select on:change=choose>{options}</select></label>
        </div>
        <p class="note" role="status">{status}</p>
        <ol class="lines">{lines}</ol>
        {form}
        <div class="toolbar">
            <button class="primary" disabled=cannot_add on:click=add>{action}</button>
        </div>
        {remembered::remembered(state, edit)}
    };
    let close = move || state.is_teaching.set(false);
    dialog("Teach a series".into(), close, content.into_any())
}

/// The files that a rule may apply to. The list is empty until the engine has answered.
fn load_logs(state: State) -> RwSignal<Result<Vec<Place>, String>> {
    let logs = RwSignal::new(Ok(Vec::new()));
    if let Some(session) = state.session() {
        spawn_local(async move {
            logs.try_set(session.ask(ListLogs).await);
        });
    }
    logs
}

fn describe(preview: &Result<Preview, String>, has_rule: bool) -> String {
    match preview {
        Err(reason) => format!("This rule cannot be used: {reason}."),
        Ok(found) if has_rule => {
            let matches = format!("{} in the first 2 MiB.", counted(found.matches, "match"));
            match &found.why_no_rate {
                Some(reason) => format!("{matches} It gives no throughput, as {reason}."),
                None => matches,
            }
        }
        Ok(_) => "Click a number to make it a series, or describe one below.".into(),
    }
}

fn preview_line(state: State, line: Line, value: Option<f64>) -> impl IntoView {
    let found = value.map(|value| view! { <strong class="found">{number::plain(value)}</strong> });
    let number = line.number;
    view! { <li><span class="number">{number}</span>{teachable(state, line)}{found}</li> }
}
