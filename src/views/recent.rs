//! The list of recent reports.

use js_sys::Date;
use leptos::prelude::*;

use crate::recent;

pub(super) fn recent_reports() -> AnyView {
    let entries = RwSignal::new(recent::list());
    let entry = move |(id, sentence): (u64, String)| {
        let made = Date::new(&(id as f64).into());
        let when = format!(
            "{}-{:02}-{:02} {:02}:{:02}",
            made.get_full_year(),
            made.get_month() + 1,
            made.get_date(),
            made.get_hours(),
            made.get_minutes()
        );
        let delete = move |_| {
            recent::delete(id);
            entries.set(recent::list());
        };
        view! {
            <li>
                <a href=format!("#recent={id}")>{sentence}</a>
                <span class="note">{when}</span>
                <button class="link" on:click=delete>"Delete"</button>
            </li>
        }
    };
    view! {
        <section class="card recent" hidden=move || entries.read().is_empty()>
            <h3>"Recent reports, kept only in this browser"</h3>
            <ul>{move || entries.get().into_iter().map(entry).collect_view()}</ul>
        </section>
    }
    .into_any()
}
