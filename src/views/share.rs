//! The dialog with the link.

use joblens_report::{link, number};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen_futures::JsFuture;
use web_sys::{FocusEvent, HtmlInputElement};

use super::dialog::dialog;
use crate::route::Route;
use crate::state::State;

pub(super) fn share_dialog(state: State, is_open: RwSignal<bool>) -> AnyView {
    let report = state.report.get_untracked().map(|report| link::encode(&report));
    let url = Route { report, ..state.route.get_untracked() }.url();
    let length = format!(
        "{} characters. Some mail and chat programs cut long links; one that was cut says so.",
        number::count(url.len() as u64)
    );
    let outcome = RwSignal::new("");
    let copied = url.clone();
    let copy = move |_| {
        let written = JsFuture::from(window().navigator().clipboard().write_text(&copied));
        spawn_local(async move {
            outcome.try_set(if written.await.is_ok() {
                "Copied."
            } else {
                "The browser refused; copy it from the field."
            });
        });
    };
    let select = |event: FocusEvent| event_target::<HtmlInputElement>(&event).select();
    let content = view! {
        <p>"The report is in the link itself, and is stored nowhere. It holds file names, numbers and the quoted lines, but not the files."</p>
        <div class="link-field">
            <input
                id="share-link"
                aria-label="Link"
                readonly
                value=url
                on:focus=select
            />
            <button class="primary" hidden=!window().is_secure_context() on:click=copy>"Copy"</button>
        </div>
        <p class="note">{length}" "<strong role="status">{outcome}</strong></p>
    };
    dialog("Send this report".into(), move || is_open.set(false), content.into_any())
}
