//! The fields in which a rule is described.

use joblens_report::rules::{PaddleMode, Rule};
use leptos::ev::Event;
use leptos::prelude::*;

/// The modes of Paddle's analysis.py, with what each takes the number for.
const PADDLE_MODES: [(i8, &str); 6] = [
    (-1, "items/s of one GPU"),
    (0, "s/step to samples/s"),
    (1, "steps/s"),
    (2, "s/step to steps/s"),
    (3, "steps/s to samples/s"),
    (4, "s/epoch"),
];

const DEFAULT_MODE: PaddleMode = PaddleMode {
    mode: 0,
    batch_size: 1,
    gpus: 1,
    skip_steps: 0,
};

pub(super) fn form(draft: RwSignal<Rule>) -> AnyView {
    let set_position = |rule: &mut Rule, text: String| rule.position = text.trim().parse().ok();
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
                {field(draft, "Position", "after the keyword", set_position)}
                {field(draft, "Range", "5:-1", |rule, text| rule.range = text)}
                {mode_menu(draft)}
            </div>
            <div class="form" hidden=move || draft.read().paddle.is_none()>
                {mode_fields(draft)}
            </div>
        </details>
    }
    .into_any()
}

fn mode_menu(draft: RwSignal<Rule>) -> AnyView {
    let choose = move |event: Event| {
        let mode = event_target_value(&event).parse().ok();
        let before = draft.get().paddle.unwrap_or(DEFAULT_MODE);
        draft.write().paddle = mode.map(|mode| PaddleMode { mode, ..before });
    };
    let options = PADDLE_MODES.map(|(mode, meaning)| {
        view! { <option value=mode>{format!("{mode}: {meaning}")}</option> }
    });
    view! {
        <label>
            "Mode"
            <select on:change=choose><option value="">"none"</option>{options}</select>
        </label>
    }
    .into_any()
}

fn mode_fields(draft: RwSignal<Rule>) -> [AnyView; 3] {
    [
        field(draft, "Batch size of a GPU", "1", |rule, text| {
            if let Some(paddle) = &mut rule.paddle {
                paddle.batch_size = text.parse().unwrap_or(DEFAULT_MODE.batch_size);
            }
        }),
        field(draft, "GPUs", "1", |rule, text| {
            if let Some(paddle) = &mut rule.paddle {
                paddle.gpus = text.parse().unwrap_or(DEFAULT_MODE.gpus);
            }
        }),
        field(draft, "Steps to skip", "0", |rule, text| {
            if let Some(paddle) = &mut rule.paddle {
                paddle.skip_steps = text.parse().unwrap_or(DEFAULT_MODE.skip_steps);
            }
        }),
    ]
}

fn field(
    draft: RwSignal<Rule>,
    label: &'static str,
    hint: &'static str,
    set: fn(&mut Rule, String),
) -> AnyView {
    let on_input = move |event: Event| set(&mut draft.write(), event_target_value(&event));
    view! {
        <label>
            {label}
            <input type="text" placeholder=hint spellcheck="false" on:input=on_input />
        </label>
    }
    .into_any()
}
