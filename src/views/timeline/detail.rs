//! The panel under the timeline that describes the selected slice or range.

use joblens_report::chart::Span;
use joblens_report::protocol::engine::{FindLauncher, SummariseRange};
use joblens_report::protocol::{Picked, SearchHit};
use joblens_report::{Block, Cell, Evidence, Table, Zoom, number};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::camera::Camera;
use super::search::go_to;
use crate::state::State;
use crate::views::blocks::fixed_blocks;

/// The start of a selection is shown to the microsecond.
const START_DECIMALS: i32 = 6;

#[derive(Clone)]
pub(super) enum Selected {
    Slice { row: usize, picked: Picked },
    Range(Span),
}

impl Selected {
    pub(super) fn span(&self) -> Span {
        match self {
            Self::Slice { picked, .. } => picked.span,
            Self::Range(span) => *span,
        }
    }

    fn picked(&self) -> Option<&Picked> {
        match self {
            Self::Slice { picked, .. } => Some(picked),
            Self::Range(_) => None,
        }
    }
}

pub(super) fn detail(camera: Camera, selected: RwSignal<Option<Selected>>) -> Option<AnyView> {
    let state = camera.state;
    let selection = selected.get()?;
    let span @ [from, to] = selection.span();
    let picked = selection.picked();
    let title = match picked {
        Some(picked) => picked.name.clone(),
        None => format!("A range of {}", number::duration(to - from)),
    };
    let facts = picked.map_or("", |picked| &picked.facts);
    let start = number::fixed(from, START_DECIMALS);
    let note = format!("Starts at {start} s. {facts}");
    let evidence = picked.and_then(|picked| picked.evidence.clone());
    let is_slice = picked.is_some();
    let zoom = move |_| {
        if is_slice {
            camera.show_slice(span);
        } else {
            camera.show(span);
        }
    };

    let tables = RwSignal::new(Vec::new());
    let launcher = RwSignal::new(None);
    spawn_local(async move {
        let found = load_tables(camera, selection, launcher).await;
        let filled = found.into_iter().flatten();
        let filled = filled.filter(|table| !table.rows.is_empty());
        tables.try_set(filled.map(Block::Table).collect());
    });
    let panel = view! {
        <section class="detail" aria-label="Selection">
            <div class="title">
                <h3>{title}</h3>
                {evidence.map(|evidence| line_button(state, evidence))}
                {move || launcher.get().map(|hit| launcher_button(camera, hit, selected))}
                <button class="link" on:click=zoom>"Zoom to it"</button>
                <button class="link" on:click=move |_| selected.set(None)>"Clear"</button>
            </div>
            <p class="note">{note}</p>
            {move || fixed_blocks(state, &tables.read())}
        </section>
    };
    Some(panel.into_any())
}

fn line_button(state: State, evidence: Evidence) -> impl IntoView {
    let open = move |_| state.evidence.set(Some(evidence.clone()));
    view! { <button class="link" on:click=open>"Open its line"</button> }
}

fn launcher_button(
    camera: Camera,
    hit: SearchHit,
    selected: RwSignal<Option<Selected>>,
) -> impl IntoView {
    let show = move |_| spawn_local(go_to(camera, hit.clone(), selected));
    view! { <button class="link" on:click=show>"Show the operator that launched it"</button> }
}

/// The arguments of a slice, or the summary of a range. A kernel's arguments also give `launcher`.
async fn load_tables(
    camera: Camera,
    selection: Selected,
    launcher: RwSignal<Option<SearchHit>>,
) -> Option<Vec<Table>> {
    let view = camera.view.try_get_untracked()?;
    let id = view.id;
    let (path, offset) = match selection {
        Selected::Range(span) => {
            return camera.ask(SummariseRange(Zoom { id, span, row: 0 })).await;
        }
        Selected::Slice { picked, .. } => picked.event?,
    };
    let session = camera.state.session()?;
    let arguments = match session.arguments(path.clone(), offset).await {
        Ok(arguments) => arguments,
        Err(reason) => vec![("Could not be read".into(), reason)],
    };
    let correlation = arguments.iter().find(|(name, _)| name == "correlation");
    if let Some(correlation) = correlation.and_then(|(_, value)| value.parse().ok()) {
        let request = FindLauncher {
            view,
            path,
            offset,
            correlation,
        };
        launcher.try_set(camera.ask(request).await.flatten());
    }
    let rows = arguments
        .into_iter()
        .map(|(name, value)| vec![Cell::from(name), Cell::from(value)]);
    Some(vec![Table::new("Arguments", &["Name", "Value"], rows)])
}
