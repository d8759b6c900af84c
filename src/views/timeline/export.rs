//! The form that saves the timeline, or its selected range, as a Chrome trace.

use joblens_report::protocol::Selection;
use joblens_report::text::numbers_in;
use leptos::ev::{Event, SubmitEvent};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::camera::Camera;
use super::detail::Selected;
use crate::state::State;
use crate::{browser, download};

pub(super) fn export(camera: Camera, selected: RwSignal<Option<Selected>>) -> AnyView {
    let ranks = RwSignal::new(String::new());
    let is_gzipped = RwSignal::new(false);
    let status = RwSignal::new(String::new());
    let range = move || match *selected.read() {
        Some(Selected::Range(span)) => Some(span),
        _ => None,
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let selection = numbers_in(&ranks.read()).map(|ranks| Selection {
            id: Some(camera.view.read().id),
            span: range(),
            ranks,
        });
        let is_gzipped = is_gzipped.get();
        status.set("Exporting…".into());
        spawn_local(async move {
            let outcome = match selection {
                Ok(selection) => save(camera.state, selection, is_gzipped).await,
                Err(reason) => Err(reason),
            };
            status.try_set(match outcome {
                Ok(()) => String::new(),
                Err(reason) => format!("Not exported: {reason}."),
            });
        });
    };
    let label = move || match range() {
        Some(_) => "Export the range as a Chrome trace",
        None => "Export Chrome trace",
    };
    let set_ranks = move |event: Event| ranks.set(event_target_value(&event));
    let set_gzipped = move |event: Event| is_gzipped.set(event_target_checked(&event));
    view! {
        <form class="controls" on:submit=submit>
            <button>{label}</button>
            <label>"Ranks"<input size="10" placeholder="all, or 0-3,7" on:input=set_ranks /></label>
            <label hidden=!browser::can_gzip()>
                <input type="checkbox" on:change=set_gzipped />
                "gzip"
            </label>
            <span class="note" role="status">{status}</span>
        </form>
    }
    .into_any()
}

async fn save(state: State, selection: Selection, is_gzipped: bool) -> Result<(), String> {
    let session = state.session().ok_or("the files are gone")?;
    let trace = session.export(selection).await?;
    if is_gzipped {
        let compressed = download::gzip(trace).await;
        let compressed = compressed.map_err(|_| "the browser could not gzip it")?;
        download::save("trace.json.gz", compressed);
    } else {
        download::save("trace.json", trace.into());
    }
    Ok(())
}
