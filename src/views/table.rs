//! A table that sorts by any column, and shows a long one a part at a time.

use std::cmp::Ordering;
use std::sync::Arc;

use joblens_report::{Cell, Table, TableId, Tone, number};
use leptos::prelude::*;

use super::control::control;
use crate::state::State;
use crate::{browser, download};

/// The rows that are shown at first.
const FIRST_ROWS: usize = 30;
/// The rows that each "Show more" adds.
const FURTHER_ROWS: usize = 200;
/// A text of more bytes than this may wrap.
const MAX_UNWRAPPED: usize = 32;

#[derive(Clone, Copy, PartialEq)]
struct Order {
    column: usize,
    is_descending: bool,
}

impl Order {
    fn compare(self, a: &[Cell], b: &[Cell]) -> Ordering {
        let ascending = a[self.column].compare(&b[self.column]);
        if self.is_descending {
            ascending.reverse()
        } else {
            ascending
        }
    }

    fn aria_name(self) -> &'static str {
        if self.is_descending {
            "descending"
        } else {
            "ascending"
        }
    }
}

pub(super) fn element_id(table: &TableId) -> String {
    format!("{table:?}")
}

pub(super) fn table(state: State, table: Table) -> impl IntoView {
    let table = Arc::new(table);
    let id = table.id.as_ref().map(element_id);
    let title = table.title.clone();
    let note = table.note.to_string();
    let buttons = export_buttons(table.clone());

    let order = RwSignal::new(None::<Order>);
    let is_numeric: Vec<bool> = (0..table.columns.len())
        .map(|column| table.is_numeric(column))
        .collect();
    let headings = (table.columns.iter().enumerate())
        .map(|(column, title)| heading(title, column, is_numeric[column], order))
        .collect_view();
    let shown = RwSignal::new(FIRST_ROWS);
    let row_count = table.rows.len();
    let body = move || {
        let rows = sorted_rows(&table, order.get()).into_iter();
        rows.take(shown.get())
            .map(|cells| row(state, cells, &is_numeric))
            .collect_view()
    };
    view! {
        <section class="card" id=id tabindex="-1">
            <div class="title"><h3>{title.clone()}</h3>{buttons}</div>
            <div class="scrolls">
                <table aria-label=title.clone()>
                    <thead><tr>{headings}</tr></thead>
                    <tbody>{body}</tbody>
                </table>
            </div>
            {move || more_button(row_count, shown)}
            <p class="note">{note}</p>
        </section>
    }
}

fn export_buttons(table: Arc<Table>) -> impl IntoView {
    let table = StoredValue::new(table);
    let is_copied = RwSignal::new(false);
    let copy = move |_| {
        download::copy(&table.read_value().to_markdown(), move |is_allowed| {
            is_copied.try_set(is_allowed);
        });
    };
    let save = move |_| {
        let table = table.read_value();
        let name = download::file_name(&table.title, "csv");
        download::save(&name, table.to_csv().into());
    };
    view! {
        <button class="link" hidden=!browser::can_copy() on:click=copy>
            {move || if is_copied.get() { "Copied" } else { "Copy Markdown" }}
        </button>
        <button class="link" on:click=save>"CSV"</button>
    }
}

fn heading(
    title: &str,
    column: usize,
    is_numeric: bool,
    order: RwSignal<Option<Order>>,
) -> AnyView {
    let own_order = move || order.get().filter(|order| order.column == column);
    let sort = move |_| {
        let is_descending = own_order().is_some_and(|before| !before.is_descending);
        order.set(Some(Order {
            column,
            is_descending,
        }));
    };
    let is_long = title.len() > MAX_UNWRAPPED;
    let title = title.to_owned();
    let button = (!title.is_empty()).then(|| view! { <button on:click=sort>{title}</button> });
    let direction = move || own_order().map(Order::aria_name);
    view! {
        <th scope="col" class:numeric=is_numeric class:long=is_long aria-sort=direction>
            {button}
        </th>
    }
    .into_any()
}

/// The rows in their order. One of the wrong length, which only a forged link has, is left out.
fn sorted_rows(table: &Table, order: Option<Order>) -> Vec<&[Cell]> {
    let mut rows: Vec<&[Cell]> = table.rows.iter().map(Vec::as_slice).collect();
    rows.retain(|row| row.len() == table.columns.len());
    if let Some(order) = order {
        rows.sort_by(|a, b| order.compare(a, b));
    }
    rows
}

fn more_button(row_count: usize, shown: RwSignal<usize>) -> Option<impl IntoView> {
    let hidden = row_count.saturating_sub(shown.get());
    if hidden == 0 {
        return None;
    }
    let label = format!("Show more ({} left)", number::count(hidden as u64));
    let show_more = move |_| *shown.write() += FURTHER_ROWS;
    Some(view! { <button class="link" on:click=show_more>{label}</button> })
}

fn row(state: State, cells: &[Cell], is_numeric: &[bool]) -> impl IntoView + use<> {
    let cells = cells.iter().zip(is_numeric);
    let cells = cells.map(|(content, is_numeric)| cell(state, content, *is_numeric));
    view! { <tr>{cells.collect_view()}</tr> }
}

fn cell(state: State, cell: &Cell, is_numeric: bool) -> AnyView {
    let tone = cell.tone;
    let is_long = cell.text.len() > MAX_UNWRAPPED && cell.control.is_none();
    let symbol = (tone != Tone::Neutral)
        .then(|| view! { <span class="symbol" aria-hidden="true">{tone.symbol()}</span> });
    view! {
        <td class=tone.name() class:numeric=is_numeric class:long=is_long>
            {symbol}
            {cell_content(state, cell)}
        </td>
    }
    .into_any()
}

/// Controls and links to lines need the files. Without those, a cell is only its text.
fn cell_content(state: State, cell: &Cell) -> AnyView {
    let text = cell.text.to_string();
    if state.session().is_none() {
        return text.into_any();
    }
    if let Some(content) = cell.control.clone() {
        return control(state, *content);
    }
    let Some(evidence) = cell.evidence.clone() else {
        return text.into_any();
    };
    let open = move |_| state.evidence.set(Some(evidence.clone()));
    view! { <button class="link" on:click=open>{text}</button> }.into_any()
}
