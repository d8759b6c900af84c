//! The dialog that shows what a recipient will get, and makes links and files of it.

use std::sync::Arc;

use gloo::timers::callback::Timeout;
use joblens_report::share::Cover;
use joblens_report::{Report, Tab, file, link, number};
use leptos::prelude::*;
use web_sys::{Event, FocusEvent, HtmlInputElement};

use super::dialog::dialog;
use super::preview::preview;
use super::switch::plain_switch;
use crate::state::State;
use crate::{browser, download, route};

/// The milliseconds without a keystroke after which the link is made again.
const TYPING_PAUSE: u32 = 150;

const FULL_LINK: &str = "Full link, with every table and chart (mail and chat may cut it)";

#[derive(PartialEq)]
struct Link {
    url: String,
    /// The part of the report that fits into the link.
    report: Report,
}

pub(super) fn share_dialog(state: State) -> AnyView {
    let report = StoredValue::new(state.report.get_untracked().unwrap_or_default());
    let tab = state.route.get_untracked().tab;
    let sharing = state.sharing;
    let covered = move || Report {
        cover: sharing.cover(),
        zooms: state.zooms(),
        ..report.read_value().coarse()
    };
    // It is made only when a full link or a file is asked for.
    let shared = Memo::new(move |_| Arc::new(covered().into_shared(sharing.privacy())));
    let link = Memo::new(move |_| {
        let page = route::page_url();
        let (url, report) = if sharing.is_full.get() {
            link::full(&shared.read(), &page, tab)
        } else {
            link::short_from(covered(), sharing.privacy(), &page, tab)
        };
        Link { url, report }
    });
    let copy_status = RwSignal::new("");
    Effect::new(move || {
        link.track();
        copy_status.set("");
    });
    // The preview is drawn in a task of its own, so that opening never holds up the page for long.
    let has_opened = RwSignal::new(false);
    Timeout::new(0, move || _ = has_opened.try_set(true)).forget();
    let drawn = move || preview(&link.read().report, !sharing.is_full.get());
    let content = view! {
        {link_field(link, copy_status)}
        <div class="form">
            {field("Title", sharing.title, Cover::LONGEST_TITLE)}
            {field("Note", sharing.note, Cover::LONGEST_NOTE)}
        </div>
        <div class="switches">
            {plain_switch(FULL_LINK, sharing.is_full)}
            {plain_switch("Mask host names, addresses and users", sharing.masks_hosts)}
            {plain_switch("Leave out all log text", sharing.drops_log_text)}
        </div>
        <p class="note">"Tokens, keys, passwords and e-mail addresses are always redacted."</p>
        <section class="preview" aria-label="What the recipient sees" tabindex="0">
            {move || has_opened.get().then(drawn)}
        </section>
        {export_buttons(shared, tab, copy_status)}
    };
    let opened_with = untrack(|| sharing.cover());
    let close = move || {
        state.is_sharing.set(false);
        if untrack(|| sharing.cover()) != opened_with {
            state.hold_report();
        }
    };
    dialog("Send this report".into(), close, content.into_any())
}

fn copy(text: &str, status: RwSignal<&'static str>) {
    download::copy(text, move |is_copied| {
        status.try_set(if is_copied {
            "Copied."
        } else {
            "The browser refused to copy."
        });
    });
}

fn link_field(link: Memo<Link>, copy_status: RwSignal<&'static str>) -> AnyView {
    let url = move || link.read().url.clone();
    let select = |event: FocusEvent| event_target::<HtmlInputElement>(&event).select();
    let copy_link = move |_| copy(&url(), copy_status);
    view! {
        <div class="link-field">
            <input id="share-link" aria-label="Link" readonly prop:value=url on:focus=select />
            <button class="primary" autofocus hidden=!browser::can_copy() on:click=copy_link>
                "Copy"
            </button>
        </div>
        <p class="note">
            {move || number::count(link.read().url.len() as u64)}
            " characters. The report is in the link itself, and is stored nowhere. "
            <strong role="status">{copy_status}</strong>
        </p>
    }
    .into_any()
}

fn export_buttons(
    shared: Memo<Arc<Report>>,
    tab: Tab,
    copy_status: RwSignal<&'static str>,
) -> AnyView {
    let save_html = move |_| download::save("joblens.html", shared.read().to_html().into());
    let save_report = move |_| {
        let name = format!("report{}", file::ENDING);
        download::save(&name, file::write(&shared.read()).into());
    };
    let copy_markdown = move |_| copy(&shared.read().to_markdown(tab), copy_status);
    view! {
        <div class="toolbar">
            <button on:click=save_html>"HTML file"</button>
            <button on:click=save_report>"Report file"</button>
            <button hidden=!browser::can_copy() on:click=copy_markdown>"Copy as Markdown"</button>
        </div>
    }
    .into_any()
}

fn field(label: &'static str, value: RwSignal<String>, max_length: usize) -> AnyView {
    let timer = StoredValue::new_local(None);
    let commit = move |text: String| {
        if value.try_get_untracked().as_ref() != Some(&text) {
            value.try_set(text);
        }
    };
    let on_input = move |event: Event| {
        let text = event_target_value(&event);
        timer.set_value(Some(Timeout::new(TYPING_PAUSE, move || commit(text))));
    };
    // Leaving the field for a button does not wait for the pause.
    let on_change = move |event: Event| commit(event_target_value(&event));
    let initial = value.get_untracked();
    view! {
        <label>
            {label}
            <input maxlength=max_length value=initial on:input=on_input on:change=on_change />
        </label>
    }
    .into_any()
}

/// The title and the note that the sender gave a report.
pub(super) fn cover(report: &Report) -> AnyView {
    let Cover { title, note } = report.cover.clone();
    let heading = (!title.is_empty()).then(|| view! { <h2>{title}</h2> });
    view! { <div class="cover">{heading}<p>{note}</p></div> }.into_any()
}
