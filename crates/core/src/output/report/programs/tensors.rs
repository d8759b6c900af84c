//! The table of saved tensors.

use joblens_report::text::printable;
use joblens_report::{Block, Cell, Settings, Tone, number};

use super::RowLimit;
use super::listing::{Search, table_blocks};
use crate::analysis::programs::{NamedTensor, Programs};

const COLUMNS: [&str; 10] = [
    "Variable",
    "Saved in",
    "Type",
    "Shape",
    "Min",
    "Max",
    "Sum",
    "NaN",
    "Infinite",
    "Bytes missing",
];

/// The tensors that match the search, if there are any.
pub(crate) fn tensor_table(all: &Programs, settings: &Settings, limit: RowLimit) -> Option<Block> {
    let search = Search::new(settings);
    let mut found = Vec::new();
    for set in &all.sets {
        let place = (all.sets.len() > 1).then_some(set.name.as_str());
        for named in &set.tensors {
            if search.matches(named.name.as_deref().unwrap_or_default()) {
                found.push((named, place));
            }
        }
    }
    let table = limit.table("Saved tensors", &COLUMNS, &found, |&(named, place)| {
        row(named, place)
    });
    table_blocks([table]).pop()
}

fn row(named: &NamedTensor, place: Option<&str>) -> Vec<Cell> {
    let tensor = named.tensor();
    let name = match &named.name {
        Some(name) => printable(name),
        None => format!("at byte {}", number::count(tensor.offset)),
    };
    vec![
        name.into(),
        place.unwrap_or_default().into(),
        tensor.layout.element.element_name().into(),
        tensor.layout.format_shape().into(),
        Cell::measure(tensor.range.map(|range| range.min)),
        Cell::measure(tensor.range.map(|range| range.max)),
        Cell::measure(tensor.range.is_some().then_some(tensor.sum)),
        fault_count(tensor.nans),
        fault_count(tensor.infinities),
        fault_count(tensor.missing_bytes),
    ]
}

fn fault_count(count: u64) -> Cell {
    if count > 0 {
        Cell::count(count).tone(Tone::Bad)
    } else {
        Cell::default()
    }
}
