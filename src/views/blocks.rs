//! Lays out the blocks of a tab.

use joblens_report::{Block, Figure, Input};
use leptos::prelude::*;

use super::{chart, control, grid, table, timeline, tree};
use crate::state::State;

pub(super) fn blocks(blocks: &[Block]) -> AnyView {
    // Neighbouring charts share a row where there is room.
    let rows = blocks.chunk_by(|a, b| matches!((a, b), (Block::Chart(_), Block::Chart(_))));
    rows.map(|row| view! { <div class="row">{row.iter().cloned().map(block).collect_view()}</div> })
        .collect_view()
        .into_any()
}

fn block(block: Block) -> AnyView {
    let state = State::get();
    match block {
        Block::Heading(text) => view! { <h2>{text}</h2> }.into_any(),
        Block::Note(text) => view! { <p class="note">{text}</p> }.into_any(),
        Block::Figures(figures) => {
            view! { <dl class="figures">{figures.into_iter().map(figure).collect_view()}</dl> }
                .into_any()
        }
        Block::Table(content) => table::table(state, content).into_any(),
        Block::Chart(content) => chart::chart(state, content).into_any(),
        Block::Timeline(content) => timeline::timeline(state, content).into_any(),
        Block::Grid(content) => grid::grid(state, content),
        Block::Tree(content) => {
            view! { <section class="card tree">{tree::branch(content, true)}</section> }.into_any()
        }
        Block::Controls(controls) => {
            let labelled = controls.into_iter().map(|content| match content.input {
                Input::Button | Input::Download => control::control(state, content),
                _ => view! { <label>{content.label.clone()}{control::control(state, content.clone())}</label> }
                    .into_any(),
            });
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
