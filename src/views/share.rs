//! The dialog that shows what a recipient will get, and makes links and files of it.

use std::sync::Arc;

use joblens_report::share::{Cover, Privacy};
use joblens_report::{Report, file, link, number};
use leptos::prelude::*;
use web_sys::{FocusEvent, HtmlInputElement};

use super::dialog::dialog;
use crate::state::State;
use crate::{download, route};

pub(super) fn share_dialog(state: State) -> AnyView {
    let (report, tab) = (state.report.get_untracked().unwrap_or_default(), state.route.get_untracked().tab);
    let (title, note) = (RwSignal::new(report.cover.title.clone()), RwSignal::new(report.cover.note.clone()));
    let [masks_places, drops_log_text, is_full] = [(); 3].map(|()| RwSignal::new(false));
    let shared = Memo::new(move |_| {
        let covered =
            Report { cover: Cover::new(&title.get(), &note.get()), zooms: state.zooms(), ..Report::clone(&report) };
        Arc::new(
            covered.for_sharing(Privacy { masks_places: masks_places.get(), drops_log_text: drops_log_text.get() }),
        )
    });
    let links = Memo::new(move |_| [link::short, link::full].map(|make| make(&shared.read(), &route::page(), tab)));
    let url = move || links.read()[usize::from(is_full.get())].0.clone();
    let length = move |which: usize| number::count(links.read()[which].0.len() as u64);

    let outcome = RwSignal::new("");
    let copy = move |text: String| {
        download::copy(&text, move |is_done| {
            _ = outcome.try_set(if is_done { "Copied." } else { "The browser refused to copy." })
        });
    };
    let can_copy = window().is_secure_context();
    let select = |event: FocusEvent| event_target::<HtmlInputElement>(&event).select();
    let content = view! {
        <div class="link-field">
            <input id="share-link" aria-label="Link" readonly prop:value=url on:focus=select />
            <button class="primary" hidden=!can_copy on:click=move |_| copy(url())>"Copy"</button>
        </div>
        <p class="note">
            {move || length(usize::from(is_full.get()))}" characters. The report is in the link itself, and is stored nowhere. "
            <strong role="status">{outcome}</strong>
        </p>
        <div class="form">{field("Title", title, Cover::LONGEST_TITLE)}{field("Note", note, Cover::LONGEST_NOTE)}</div>
        <div class="switches">
            {switch((move || format!("Full link ({} characters; mail and chat may cut it)", length(1))).into_any(), is_full)}
            {switch("Mask host names, addresses and home folders".into_any(), masks_places)}
            {switch("Leave out all log text".into_any(), drops_log_text)}
        </div>
        <p class="note">"Tokens, keys, passwords and e-mail addresses are always redacted."</p>
        <section class="preview" aria-label="What the recipient sees" tabindex="0">
            {move || preview(&links.read()[usize::from(is_full.get())].1)}
        </section>
        <div class="toolbar">
            <button on:click=move |_| download::save("joblens.html", shared.read().to_html().into())>"HTML file"</button>
            <button on:click=move |_| download::save(&format!("report{}", file::ENDING), file::write(&shared.read()).into())>"Report file"</button>
            <button hidden=!can_copy on:click=move |_| copy(shared.read().to_markdown(tab))>"Copy as Markdown"</button>
        </div>
    };
    dialog("Send this report".into(), move || state.is_sharing.set(false), content.into_any())
}

fn field(label: &'static str, value: RwSignal<String>, longest: usize) -> AnyView {
    view! { <label>{label}<input maxlength=longest value=value.get_untracked() on:input=move |event| value.set(event_target_value(&event)) /></label> }.into_any()
}

fn switch(label: AnyView, value: RwSignal<bool>) -> AnyView {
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
    let tabs: Vec<&str> =
        ["Overview"].into_iter().chain(report.sections.iter().map(|section| section.tab.title())).collect();
    view! {
        <p class="note">"The recipient sees: "{tabs.join(", ")}". "{report.left_out.sentence()}</p>
        {cover(report)}
        {findings.collect_view()}
    }
    .into_any()
}
