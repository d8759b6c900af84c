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

/// One part of a rule, as the text of a field.
struct Text {
    get: fn(&Rule) -> String,
    set: fn(&mut Rule, String),
}

macro_rules! text {
    ($part:ident) => {
        Text {
            get: |rule| rule.$part.clone(),
            set: |rule, text| rule.$part = text,
        }
    };
}

macro_rules! mode_number {
    ($part:ident) => {
        Text {
            get: |rule| match rule.paddle {
                Some(paddle) => paddle.$part.to_string(),
                None => String::new(),
            },
            set: |rule, text| {
                if let Some(paddle) = &mut rule.paddle {
                    paddle.$part = text.parse().unwrap_or(DEFAULT_MODE.$part);
                }
            },
        }
    };
}

/// The fields show the draft as it is now, and then change it.
pub(super) fn form(draft: RwSignal<Rule>) -> AnyView {
    let position = Text {
        get: |rule| rule.position.map(|at| at.to_string()).unwrap_or_default(),
        set: |rule, text| rule.position = text.trim().parse().ok(),
    };
    view! {
        <div class="form">
            {field(draft, "Keyword", "ips:", text!(keyword))}
            {field(draft, "Or a regex", r"speed=([\d.]+)", text!(regex))}
            {field(draft, "Name", "", text!(label))}
            {field(draft, "Unit", "images/s or ms/step", text!(unit))}
        </div>
        <details>
            <summary>"Options of Paddle’s analysis.py"</summary>
            <div class="form">
                {field(draft, "Separator", "blanks", text!(separator))}
                {field(draft, "Position", "after the keyword", position)}
                {field(draft, "Range", "5:-1", text!(range))}
                {mode_menu(draft)}
            </div>
            <div class="form" hidden=move || draft.read().paddle.is_none()>
                {field(draft, "Batch size of a GPU", "1", mode_number!(batch_size))}
                {field(draft, "GPUs", "1", mode_number!(gpus))}
                {field(draft, "Steps to skip", "0", mode_number!(skip_steps))}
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
        let is_chosen = draft
            .get_untracked()
            .paddle
            .is_some_and(|own| own.mode == i32::from(mode));
        view! { <option value=mode selected=is_chosen>{format!("{mode}: {meaning}")}</option> }
    });
    view! {
        <label>
            "Mode"
            <select on:change=choose><option value="">"none"</option>{options}</select>
        </label>
    }
    .into_any()
}

fn field(
    draft: RwSignal<Rule>,
    label: &'static str,
    hint: &'static str,
    Text { get, set }: Text,
) -> AnyView {
    let value = draft.with_untracked(get);
    let on_input = move |event: Event| set(&mut draft.write(), event_target_value(&event));
    view! {
        <label>
            {label}
            <input type="text" value=value placeholder=hint spellcheck="false" on:input=on_input />
        </label>
    }
    .into_any()
}
