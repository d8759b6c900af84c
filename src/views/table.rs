//! A table that sorts by any column, and shows a long one a part at a time.

use std::sync::Arc;

use joblens_report::{Cell, Table, Tone, number};
use leptos::prelude::*;

use super::control::control;
use crate::state::State;
use crate::{browser, download};

const FIRST_ROWS: usize = 30;
const FURTHER_ROWS: usize = 200;
/// A longer text wraps.
const LONG: usize = 32;

#[derive(Clone, Copy, PartialEq)]
struct Order {
    column: usize,
    is_descending: bool,
}

pub(super) fn id(title: &str) -> String {
    format!("table {title}")
}

pub(super) fn table(state: State, table: Table) -> impl IntoView {
    let table = Arc::new(table);
    let order = RwSignal::new(None::<Order>);
    let (shown, count) = (RwSignal::new(FIRST_ROWS), table.rows.len());
    let numeric: Vec<bool> = (0..table.columns.len())
        .map(|column| table.is_numeric(column))
        .collect();
    let heading = |(column, title): (usize, &String)| {
        let direction = move || {
            order
                .get()
                .filter(|order| order.column == column)
                .map(|order| order.is_descending)
        };
        let sort = move |_| {
            order.set(Some(Order {
                column,
                is_descending: direction() == Some(false),
            }))
        };
        let button =
            (!title.is_empty()).then(|| view! { <button on:click=sort>{title.clone()}</button> });
        let named = move || {
            direction().map(|is_descending| {
                if is_descending {
                    "descending"
                } else {
                    "ascending"
                }
            })
        };
        view! { <th scope="col" class:numeric=numeric[column] class:long={title.len() > LONG} aria-sort=named>{button}</th> }
    };
    let headings = table.columns.iter().enumerate().map(heading).collect_view();
    let (title, note) = (table.title.clone(), table.note.clone());
    let (whole, is_copied) = (StoredValue::new(table.clone()), RwSignal::new(false));
    let save = move |_| {
        download::save(
            &download::name(&whole.read_value().title, "csv"),
            whole.read_value().to_csv().into(),
        )
    };
    let copy = move |_| {
        download::copy(&whole.read_value().to_markdown(), move |is_done| {
            _ = is_copied.try_set(is_done)
        })
    };
    let body = move || {
        let mut rows: Vec<&Vec<Cell>> = table
            .rows
            .iter()
            .filter(|row| row.len() == numeric.len())
            .collect();
        if let Some(Order {
            column,
            is_descending,
        }) = order.get()
        {
            rows.sort_by(|a, b| {
                if is_descending {
                    b[column].compare(&a[column])
                } else {
                    a[column].compare(&b[column])
                }
            });
        }
        let cells = |row: &Vec<Cell>| {
            row.iter()
                .zip(&numeric)
                .map(|(content, is_numeric)| cell(state, content.clone(), *is_numeric))
                .collect_view()
        };
        rows.into_iter()
            .take(shown.get())
            .map(|row| view! { <tr>{cells(row)}</tr> })
            .collect_view()
    };
    let more = move || {
        let left = count.checked_sub(shown.get()).filter(|left| *left > 0)?;
        let label = format!("Show more ({} left)", number::count(left as u64));
        Some(
            view! { <button class="link" on:click=move |_| *shown.write() += FURTHER_ROWS>{label}</button> },
        )
    };
    view! {
        <section class="card" id=id(&title) tabindex="-1">
            <div class="title">
                <h3>{title.clone()}</h3>
                <button class="link" hidden=!browser::can_copy() on:click=copy>{move || if is_copied.get() { "Copied" } else { "Copy Markdown" }}</button>
                <button class="link" on:click=save>"CSV"</button>
            </div>
            <div class="scrolls">
                <table aria-label=title.clone()>
                    <thead><tr>{headings}</tr></thead>
                    <tbody>{body}</tbody>
                </table>
            </div>
            {more}
            <p class="note">{note}</p>
        </section>
    }
}

fn cell(
    state: State,
    Cell {
        text,
        tone,
        evidence,
        control: editor,
        ..
    }: Cell,
    is_numeric: bool,
) -> AnyView {
    let is_long = text.len() > LONG && editor.is_none();
    let symbol = (tone != Tone::Neutral)
        .then(|| view! { <span class="symbol" aria-hidden="true">{tone.symbol()}</span> });
    let content = match (editor, evidence) {
        _ if state.session().is_none() => text.into_any(),
        (Some(editor), _) => control(state, *editor),
        (None, Some(evidence)) => {
            view! { <button class="link" on:click=move |_| state.evidence.set(Some(evidence.clone()))>{text}</button> }
                .into_any()
        }
        (None, None) => text.into_any(),
    };
    view! { <td class=tone.name() class:numeric=is_numeric class:long=is_long>{symbol}{content}</td> }.into_any()
}
