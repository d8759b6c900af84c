//! The dialog that shows what a recipient will get, and makes links and files of it.

use std::sync::Arc;

use gloo::timers::callback::Timeout;
use joblens_report::share::{Cover, Privacy};
use joblens_report::{Report, file, link, number};
use leptos::prelude::*;
use web_sys::{Event, FocusEvent, HtmlInputElement};

use super::dialog::dialog;
use crate::state::State;
use crate::{browser, download, route};

/// Milliseconds without a key, after which the link is made again.
const PAUSE: u32 = 150;

pub(super) fn share_dialog(state: State) -> AnyView {
    let (report, tab) = (
        state.report.get_untracked().unwrap_or_default(),
        state.route.get_untracked().tab,
    );
    let (title, note) = (
        RwSignal::new(report.cover.title.clone()),
        RwSignal::new(report.cover.note.clone()),
    );
    let [masks_places, drops_log_text, is_full] = [(); 3].map(|()| RwSignal::new(false));
    let shared = Memo::new(move |_| {
        let covered = Report {
            cover: Cover::new(&title.get(), &note.get()),
            zooms: state.zooms(),
            ..Report::clone(&report)
        };
        Arc::new(covered.for_sharing(Privacy {
            masks_places: masks_places.get(),
            drops_log_text: drops_log_text.get(),
        }))
    });
    let made =
        Memo::new(move |_| if is_full.get() { link::full } else { link::short }(&shared.read(), &route::page(), tab));
    let url = move || made.read().0.clone();

    let outcome = RwSignal::new("");
    let copy = move |text: String| {
        download::copy(&text, move |is_done| {
            _ = outcome.try_set(if is_done {
                "Copied."
            } else {
                "The browser refused to copy."
            })
        });
    };
    let can_copy = browser::can_copy();
    let select = |event: FocusEvent| event_target::<HtmlInputElement>(&event).select();
    let content = view! {
        <div class="link-field">
            <input id="share-link" aria-label="Link" readonly prop:value=url on:focus=select />
            <button class="primary" autofocus hidden=!can_copy on:click=move |_| copy(url())>"Copy"</button>
        </div>
        <p class="note">
            {move || number::count(made.read().0.len() as u64)}" characters. The report is in the link itself, and is stored nowhere. "
            <strong role="status">{outcome}</strong>
        </p>
        <div class="form">{field("Title", title, Cover::LONGEST_TITLE)}{field("Note", note, Cover::LONGEST_NOTE)}</div>
        <div class="switches">
            {switch("Full link, with every table and chart (mail and chat may cut it)", is_full)}
            {switch("Mask host names, addresses and home folders", masks_places)}
            {switch("Leave out all log text", drops_log_text)}
        </div>
        <p class="note">"Tokens, keys, passwords and e-mail addresses are always redacted."</p>
        <section class="preview" aria-label="What the recipient sees" tabindex="0">
            {move || preview(&made.read().1)}
        </section>
        <div class="toolbar">
            <button on:click=move |_| download::save("joblens.html", shared.read().to_html().into())>"HTML file"</button>
            <button on:click=move |_| download::save(&format!("report{}", file::ENDING), file::write(&shared.read()).into())>"Report file"</button>
            <button hidden=!can_copy on:click=move |_| copy(shared.read().to_markdown(tab))>"Copy as Markdown"</button>
        </div>
    };
    dialog(
        "Send this report".into(),
        move || state.is_sharing.set(false),
        content.into_any(),
    )
}

fn field(label: &'static str, value: RwSignal<String>, longest: usize) -> AnyView {
    let waiting = StoredValue::new_local(None);
    let take = move |text: String| {
        value.try_maybe_update(|known| (std::mem::replace(known, text) != *known, ()))
    };
    let on_input = move |event: Event| {
        let text = event_target_value(&event);
        waiting.set_value(Some(Timeout::new(PAUSE, move || _ = take(text))));
    };
    // Leaving the field for a button does not wait.
    let on_change = move |event: Event| _ = take(event_target_value(&event));
    view! { <label>{label}<input maxlength=longest value=value.get_untracked() on:input=on_input on:change=on_change /></label> }.into_any()
}

fn switch(label: &'static str, value: RwSignal<bool>) -> AnyView {
    view! { <label><input type="checkbox" on:change=move |event| value.set(event_target_checked(&event)) />{label}</label> }.into_any()
}

pub(super) fn cover(report: &Report) -> AnyView {
    let Cover { title, note } = report.cover.clone();
    view! { <div class="cover">{(!title.is_empty()).then(|| view! { <h2>{title}</h2> })}<p>{note}</p></div> }.into_any()
}

fn preview(report: &Report) -> AnyView {
    let findings = report.findings.iter().map(|finding| {
        let quote = finding.evidence.as_ref().map(|evidence| evidence.quote.clone()).filter(|quote| !quote.is_empty());
        let symbol = view! { <span class="symbol">{finding.tone.symbol()}" "</span> };
        view! { <p class=finding.tone.name()>{symbol}{finding.text.clone()}{quote.map(|quote| view! { <code>{quote}</code> })}</p> }
    });
    let tabs: Vec<&str> = ["Overview"]
        .into_iter()
        .chain(report.sections.iter().map(|section| section.tab.title()))
        .collect();
    view! {
        <p class="note">"The recipient sees: "{tabs.join(", ")}". "{report.left_out.sentence()}</p>
        {cover(report)}
        {findings.collect_view()}
    }
    .into_any()
}
