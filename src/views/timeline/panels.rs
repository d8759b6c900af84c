//! Around the timeline's canvas: the search, the details of a slice or a range, and the export.

use joblens_report::chart::Span;
use joblens_report::protocol::{Picked, Reply, Request, Selection};
use joblens_report::text::numbers_in;
use joblens_report::{Block, Cell, Table, Zoom, number};
use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::camera::Camera;
use crate::state::State;
use crate::views::blocks::blocks;
use crate::{browser, download};

#[derive(Clone)]
pub(super) enum Detail {
    Slice(usize, Picked),
    Range(Span),
}

impl Detail {
    /// Its stretch, and its row if it has one.
    pub(super) fn place(&self) -> (Span, Option<usize>) {
        match self {
            Self::Slice(row, picked) => (picked.span, Some(*row)),
            Self::Range(span) => (*span, None),
        }
    }
}

fn with_room([from, to]: Span) -> Span {
    let room = (to - from).max(1e-6) * 2.0;
    [from - room, to + room]
}

pub(super) fn search(state: State, camera: Camera, detail: RwSignal<Option<Detail>>) -> AnyView {
    let (next, status) = (StoredValue::new(0), RwSignal::new(String::new()));
    let find = move || async move {
        let session = state.session()?;
        let request = Request::Find {
            view: camera.view.try_get_untracked()?,
            index: next.get_value(),
        };
        let (Reply::SearchHit(found), _) = session.ask(request).await.ok()? else {
            return None;
        };
        let words = found.as_ref().map_or("none".into(), |found| {
            format!(
                "{} of {}",
                found.index + 1,
                number::count(found.count as u64)
            )
        });
        let found = found.filter(|_| status.try_set(words).is_none())?;
        next.set_value(found.index + 1);
        camera.view.update(|view| {
            view.open
                .extend((!view.open.contains(&found.key)).then_some(found.key))
        });
        camera.show(with_room(found.span));
        camera.reveal(found.row);
        let request = Request::Pick {
            view: camera.view.get_untracked(),
            row: found.row,
            seconds: found.span[0].midpoint(found.span[1]),
        };
        let (Reply::Picked(picked), _) = session.ask(request).await.ok()? else {
            return None;
        };
        detail.try_set(Some(Detail::Slice(found.row, picked?)))?;
        None::<()>
    };
    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        spawn_local(async move { _ = find().await });
    };
    let on_input = move |event| {
        next.set_value(0);
        status.set(String::new());
        camera.view.write().search = event_target_value(&event);
    };
    view! {
        <form class="toolbar" on:submit=on_submit>
            <span class="note" role="status">{status}</span>
            <input type="search" aria-label="Find a slice by name" placeholder="Find by name" required value=camera.view.get_untracked().search on:input=on_input />
            <button class="link">"Next"</button>
        </form>
    }
    .into_any()
}

pub(super) fn detail(
    state: State,
    camera: Camera,
    detail: Detail,
    open: RwSignal<Option<Detail>>,
) -> AnyView {
    let tables = RwSignal::new(Vec::<Block>::new());
    let ([from, to], row) = detail.place();
    let (title, facts, evidence) = match detail.clone() {
        Detail::Slice(_, picked) => (picked.name, picked.facts, picked.evidence),
        Detail::Range(_) => (
            format!("A range of {}", number::duration(to - from)),
            String::new(),
            None,
        ),
    };
    let id = camera.view.get_untracked().id;
    let load = async move {
        let session = state.session()?;
        Some(match detail {
            Detail::Slice(_, picked) => {
                let (path, offset) = picked.event?;
                let arguments = session
                    .arguments(path, offset)
                    .await
                    .unwrap_or_else(|reason| vec![("Could not be read".into(), reason)]);
                let rows = arguments
                    .into_iter()
                    .map(|(name, value)| vec![Cell::from(name), value.into()]);
                vec![Table::new("Arguments", &["Name", "Value"], rows)]
            }
            Detail::Range(span) => match session
                .ask(Request::Summary(Zoom { id, span }))
                .await
                .ok()?
            {
                (Reply::Tables(tables), _) => tables,
                _ => Vec::new(),
            },
        })
    };
    spawn_local(async move {
        let found = load
            .await
            .into_iter()
            .flatten()
            .filter(|table| !table.rows.is_empty());
        tables.try_set(found.map(Block::Table).collect());
    });
    let to_line = evidence.map(|evidence| view! { <button class="link" on:click=move |_| state.evidence.set(Some(evidence.clone()))>"Open its line"</button> });
    view! {
        <section class="detail" aria-label="Selection">
            <div class="title">
                <h3>{title}</h3>
                {to_line}
                <button class="link" on:click=move |_| camera.show(if row.is_some() { with_room([from, to]) } else { [from, to] })>"Zoom to it"</button>
                <button class="link" on:click=move |_| open.set(None)>"Clear"</button>
            </div>
            <p class="note">{format!("Starts at {} s. {facts}", number::fixed(from, 6))}</p>
            {move || blocks(&tables.read())}
        </section>
    }
    .into_any()
}

pub(super) fn export(state: State, camera: Camera, detail: RwSignal<Option<Detail>>) -> AnyView {
    let (ranks, is_packed, status) = (
        RwSignal::new(String::new()),
        RwSignal::new(false),
        RwSignal::new(String::new()),
    );
    let range = move || {
        if let Some(Detail::Range(span)) = *detail.read() {
            Some(span)
        } else {
            None
        }
    };
    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        let (id, span, ranks, is_packed) = (
            camera.view.read().id,
            range(),
            numbers_in(&ranks.read()),
            is_packed.get(),
        );
        let work = async move {
            let pieces = state
                .session()
                .ok_or("the files are gone")?
                .export(Selection {
                    id: Some(id),
                    span,
                    ranks: ranks?,
                })
                .await?;
            let plain =
                download::blob(&pieces, "").map_err(|_| "the browser has no room for it")?;
            match is_packed {
                true => download::save(
                    "trace.json.gz",
                    download::gzipped(plain)
                        .await
                        .map_err(|_| "the browser could not gzip it")?,
                ),
                false => download::save("trace.json", plain.into()),
            }
            Ok::<(), String>(())
        };
        status.set("Exporting…".into());
        spawn_local(async move {
            drop(status.try_set(work.await.map_or_else(
                |reason| format!("Not exported: {reason}."),
                |()| String::new(),
            )))
        });
    };
    view! {
        <form class="controls" on:submit=on_submit>
            <button>{move || if range().is_some() { "Export the range as a Chrome trace" } else { "Export Chrome trace" }}</button>
            <label>"Ranks"<input size="10" placeholder="all, or 0-3,7" on:input=move |event| ranks.set(event_target_value(&event)) /></label>
            <label hidden=!browser::can_gzip()><input type="checkbox" on:change=move |event| is_packed.set(event_target_checked(&event)) />"gzip"</label>
            <span class="note" role="status">{status}</span>
        </form>
    }
    .into_any()
}
