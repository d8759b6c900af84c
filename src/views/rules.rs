//! The dialog in which series are taught: by pointing, by a keyword or by a regex.

use joblens_report::number;
use joblens_report::protocol::{Line, Place, Preview};
use joblens_report::rules::{self, PaddleMode, Rule};
use joblens_report::text::counted;
use leptos::ev::Event;
use leptos::html;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen_futures::JsFuture;
use web_sys::HtmlInputElement;

use super::dialog::dialog;
use super::teach::teachable;
use crate::download;
use crate::state::State;

const MODES: [&str; 6] = [
    "-1: items/s of one GPU",
    "0: s/step to samples/s",
    "1: steps/s",
    "2: s/step to steps/s",
    "3: steps/s to samples/s",
    "4: s/epoch",
];
const LARGEST_FILE: f64 = 1e6;

pub(super) fn rules_dialog(state: State) -> AnyView {
    let draft = RwSignal::new(Rule::default());
    let (logs, chosen) = (RwSignal::new(Vec::<Place>::new()), RwSignal::new(0));
    let preview = RwSignal::new(Ok::<Preview, String>(Preview::default()));
    let rule = Memo::new(move |_| {
        Some(draft.get()).filter(|rule| !rule.keyword.is_empty() || !rule.regex.is_empty())
    });
    if let Some(session) = state.session() {
        spawn_local(async move { drop(logs.try_set(session.files_of("log").await)) });
    }
    Effect::new(move || {
        let (session, place, rule) = (
            state.session(),
            logs.read().get(chosen.get()).cloned(),
            rule.get(),
        );
        // The worker answers in order, so the last answer is that for the last keystroke.
        if let (Some(session), Some(place)) = (session, place) {
            spawn_local(async move { drop(preview.try_set(session.preview(place, rule).await)) });
        }
    });

    let options = move || {
        logs.get()
            .into_iter()
            .take(200)
            .enumerate()
            .map(|(index, place)| view! { <option value=index>{place.path}</option> })
            .collect_view()
    };
    let row = move |(Line { number, text }, value): (Line, Option<f64>)| {
        let found =
            value.map(|value| view! { <strong class="found">{number::plain(value)}</strong> });
        view! { <li><span class="number">{number}</span>{teachable(state, text)}{found}</li> }
    };
    let outcome = move || match preview.get() {
        Err(reason) => format!("This rule cannot be used: {reason}."),
        Ok(found) if rule.get().is_some() => {
            format!("{} in the first 2 MiB.", counted(found.matches, "match"))
        }
        Ok(_) => "Click a number to make it a series, or describe one below.".into(),
    };
    let add = move |_| {
        let rule = draft.get();
        let label = [&rule.label, &rule.keyword, &rule.regex]
            .into_iter()
            .find(|text| !text.is_empty())
            .cloned()
            .unwrap_or_default();
        state.add_rules(vec![Rule { label, ..rule }]);
    };
    let cannot_add = move || rule.get().is_none() || preview.read().is_err();
    let content = view! {
        <div class="controls">
            <label>"Log"<select on:change=move |event| chosen.set(event_target_value(&event).parse().unwrap_or(0))>{options}</select></label>
        </div>
        <p class="note" role="status">{outcome}</p>
        <ol class="lines">{move || preview.get().unwrap_or_default().lines.into_iter().map(row).collect_view()}</ol>
        {form(draft)}
        <div class="toolbar">
            <button class="primary" disabled=cannot_add on:click=add>"Add this series"</button>
        </div>
        {remembered(state)}
    };
    dialog(
        "Teach a series".into(),
        move || state.is_teaching.set(false),
        content.into_any(),
    )
}

fn field(
    draft: RwSignal<Rule>,
    label: &'static str,
    hint: &'static str,
    set: fn(&mut Rule, String),
) -> AnyView {
    let on_input = move |event: Event| set(&mut draft.write(), event_target_value(&event));
    view! { <label>{label}<input type="text" placeholder=hint spellcheck="false" on:input=on_input /></label> }
        .into_any()
}

fn form(draft: RwSignal<Rule>) -> AnyView {
    let on_mode = move |event: Event| {
        let known = draft.get().paddle.unwrap_or(PaddleMode {
            mode: 0,
            batch_size: 1,
            gpus: 1,
            skip_steps: 0,
        });
        draft.write().paddle = event_target_value(&event)
            .parse()
            .ok()
            .map(|mode| PaddleMode { mode, ..known });
    };
    let mode_fields = [
        field(draft, "Batch size of a GPU", "1", |rule, text| {
            rule.paddle
                .iter_mut()
                .for_each(|paddle| paddle.batch_size = text.parse().unwrap_or(1))
        }),
        field(draft, "GPUs", "1", |rule, text| {
            rule.paddle
                .iter_mut()
                .for_each(|paddle| paddle.gpus = text.parse().unwrap_or(1))
        }),
        field(draft, "Steps to skip", "0", |rule, text| {
            rule.paddle
                .iter_mut()
                .for_each(|paddle| paddle.skip_steps = text.parse().unwrap_or(0))
        }),
    ];
    view! {
        <div class="form">
            {field(draft, "Keyword", "ips:", |rule, text| rule.keyword = text)}
            {field(draft, "Or a regex", r"speed=([\d.]+)", |rule, text| rule.regex = text)}
            {field(draft, "Name", "", |rule, text| rule.label = text)}
            {field(draft, "Unit", "images/s or ms/step", |rule, text| rule.unit = text)}
        </div>
        <details>
            <summary>"Options of Paddle’s analysis.py"</summary>
            <div class="form">
                {field(draft, "Separator", "blanks", |rule, text| rule.separator = text)}
                {field(draft, "Position", "after the keyword", |rule, text| rule.position = text.trim().parse().ok())}
                {field(draft, "Range", "5:-1", |rule, text| rule.range = text)}
                <label>
                    "Mode"
                    <select on:change=on_mode>
                        <option value="">"none"</option>
                        {(-1..).zip(MODES).map(|(mode, name)| view! { <option value=mode>{name}</option> }).collect_view()}
                    </select>
                </label>
            </div>
            <div class="form" hidden=move || draft.read().paddle.is_none()>{mode_fields}</div>
        </details>
    }
    .into_any()
}

fn remembered(state: State) -> AnyView {
    let picker = NodeRef::<html::Input>::new();
    let load = move |event: Event| {
        let input: HtmlInputElement = event_target(&event);
        let Some(file) = input.files().and_then(|files| files.get(0)) else {
            return;
        };
        input.set_value("");
        spawn_local(async move {
            let text = if file.size() <= LARGEST_FILE {
                JsFuture::from(file.text())
                    .await
                    .ok()
                    .and_then(|text| text.as_string())
            } else {
                None
            };
            match text
                .ok_or("it is unreadable or over 1 MB".into())
                .and_then(|text| rules::from_text(&text))
            {
                Ok(rules) => state.add_rules(rules),
                Err(reason) => {
                    state.is_teaching.set(false);
                    state
                        .notice
                        .set(Some(format!("{} was not loaded: {reason}.", file.name())));
                }
            }
        });
    };
    let item = move |rule: Rule| {
        let (label, pattern) = (
            rule.label.clone(),
            format!("{}{}", rule.keyword, rule.regex),
        );
        let forget = move |_| {
            state.set_rules(
                state
                    .rules
                    .get()
                    .into_iter()
                    .filter(|other| *other != rule)
                    .collect(),
            )
        };
        view! { <li><strong>{label}</strong><code>{pattern}</code><button class="link" on:click=forget>"Forget"</button></li> }
    };
    view! {
        <div class="title">
            <h3>{move || format!("Remembered in this browser: {}", counted(state.rules.read().len(), "rule"))}</h3>
            <button class="link" on:click=move |_| download::save("joblens-rules.json", rules::to_text(&state.rules.get()).into())>"Save as a file"</button>
            <button class="link" on:click=move |_| super::open(picker)>"Load a file"</button>
            <input type="file" id="rules-file" hidden node_ref=picker on:change=load />
        </div>
        <ul class="rules">{move || state.rules.get().into_iter().map(item).collect_view()}</ul>
    }
    .into_any()
}
