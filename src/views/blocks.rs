//! Lays out the blocks of a tab.

use std::ops::Range;
use std::sync::Arc;

use joblens_report::{Block, Figure};
use leptos::prelude::*;

use super::{chart, control, grid, table, timeline, tree};
use crate::state::State;

/// What a block's view is made for. While that stays, the view stays and only its content changes,
/// so an update keeps what is scrolled, unfolded or under the pointer.
#[derive(Clone, PartialEq)]
enum Slot {
    Chart {
        id: String,
        zoom_key: String,
        is_in_grid: bool,
    },
    Table {
        title: String,
        columns: Vec<String>,
    },
    Other,
}

impl Slot {
    fn of(block: &Block) -> Self {
        match block {
            Block::Chart(chart) => Self::Chart {
                id: chart.id.clone(),
                zoom_key: chart.zoom_key(),
                is_in_grid: chart.is_in_grid,
            },
            Block::Table(table) => Self::Table {
                title: table.title.clone(),
                columns: table.columns.clone(),
            },
            _ => Self::Other,
        }
    }

    fn is_in_grid(&self) -> bool {
        matches!(self, Self::Chart { is_in_grid, .. } if *is_in_grid)
    }
}

pub(super) fn fixed_blocks(state: State, content: &[Block]) -> AnyView {
    let content = content.to_vec();
    blocks(state, Memo::new(move |_| content.clone()))
}

pub(super) fn blocks(state: State, content: Memo<Vec<Block>>) -> AnyView {
    let slots = Memo::new(move |_| Vec::from_iter(content.read().iter().map(Slot::of)));
    let rows = move || {
        let slots = slots.get();
        let mut end = 0;
        // Neighbouring charts share a row where there is room.
        let rows =
            slots.chunk_by(|a, b| matches!((a, b), (Slot::Chart { .. }, Slot::Chart { .. })));
        let views = rows.map(|own| {
            end += own.len();
            row(state, content, end - own.len()..end, own[0].is_in_grid())
        });
        views.collect_view()
    };
    rows.into_any()
}

fn row(state: State, content: Memo<Vec<Block>>, positions: Range<usize>, is_grid: bool) -> AnyView {
    let views = positions.map(|position| {
        let first = content.read_untracked().get(position).cloned()?;
        Some(match first {
            Block::Chart(first) => {
                let pick = |block: &Block| match block {
                    Block::Chart(chart) => Some(chart.clone()),
                    _ => None,
                };
                chart::chart(state, latest(content, position, first, pick)).into_any()
            }
            Block::Table(first) => {
                let pick = |block: &Block| match block {
                    Block::Table(table) => Some(Arc::new(table.clone())),
                    _ => None,
                };
                table::table(state, latest(content, position, first.into(), pick)).into_any()
            }
            first => {
                let own = latest(content, position, first, |block| Some(block.clone()));
                (move || other_block(state, own.get())).into_any()
            }
        })
    });
    view! { <div class="row" class:grid=is_grid>{views.collect_view()}</div> }.into_any()
}

/// What `pick` takes from the block at a position. It stays as it was if that block has gone.
fn latest<T: Clone + PartialEq + Send + Sync + 'static>(
    content: Memo<Vec<Block>>,
    position: usize,
    first: T,
    pick: fn(&Block) -> Option<T>,
) -> Memo<T> {
    Memo::new(move |before: Option<&T>| {
        let picked = content.read().get(position).and_then(pick);
        picked.unwrap_or_else(|| before.unwrap_or(&first).clone())
    })
}

fn other_block(state: State, block: Block) -> AnyView {
    match block {
        Block::Heading(text) => view! { <h2>{text}</h2> }.into_any(),
        Block::Note(text) => view! { <p class="note">{text.to_string()}</p> }.into_any(),
        Block::Figures(figures) => {
            let figures = figures.into_iter().map(figure).collect_view();
            view! { <dl class="figures">{figures}</dl> }.into_any()
        }
        // A table or a chart has taken this position, and the row is about to be made anew for it.
        Block::Table(_) | Block::Chart(_) => ().into_any(),
        Block::Timeline(content) => timeline::timeline(state, content).into_any(),
        Block::Grid(content) => grid::grid(state, content),
        Block::Tree(content) => tree::tree(content),
        Block::Controls(controls) => {
            let controls = controls.into_iter();
            let labelled = controls.map(|content| control::with_label(state, content));
            view! { <div class="controls">{labelled.collect_view()}</div> }.into_any()
        }
    }
}

fn figure(Figure { label, value, note }: Figure) -> impl IntoView {
    view! {
        <div class="card">
            <dt>{label}</dt>
            <dd class="value">{value}</dd>
            <dd class="note">{note}</dd>
        </div>
    }
}
