//! Predictions in one JSON document: a list of records or of rows, or a list for each column.
//!
//! Every shape that pandas' `to_json` writes is among them. A document may end anywhere, since its
//! head is looked at first.

use std::borrow::Cow;
use std::iter;

use joblens_report::text;

use super::{LooseArray, PredictionArrays, array_name};
use crate::common::pattern::pattern;
use crate::formats::in_memory::without_byte_order_mark;
use crate::formats::predictions::{Choices, Expectation, GeneratedTable, Name};
use crate::formats::{Head, Source};
use crate::source::json::{self, Fault};
use crate::source::{Problem, Problems, lossy, quoted};

/// A value of an object with its key, or of a list without one.
#[derive(Clone, Copy)]
struct Entry<'a> {
    key: &'a [u8],
    value: &'a [u8],
    /// The text ends inside the value.
    is_cut: bool,
}

/// The entries of an object or a list, up to its first fault. Any other value has none.
fn entries(container: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    let has_keys = container.starts_with(b"{");
    let mut at = if is_container(container) {
        1
    } else {
        container.len()
    };
    iter::from_fn(move || {
        at = json::skip_blanks(container, at);
        if container.get(at)? == &b',' {
            at = json::skip_blanks(container, at + 1);
        }
        let (key, start) = if has_keys {
            json::key(container, at).ok()?
        } else {
            (&[][..], at)
        };
        let end = match json::value_end(container, start) {
            Ok(end) => Some(end),
            Err(Fault::Short) => None,
            Err(Fault::Broken) => return None,
        };
        at = end.unwrap_or(container.len());
        Some(Entry {
            key,
            value: container.get(start..at)?,
            is_cut: end.is_none(),
        })
    })
}

/// The whole values of an object or a list.
fn values(container: &[u8]) -> impl Iterator<Item = &[u8]> {
    let whole = entries(container).filter(|entry| !entry.is_cut);
    whole.map(|entry| entry.value)
}

fn is_container(value: &[u8]) -> bool {
    matches!(value, [b'[' | b'{', ..])
}

impl Entry<'_> {
    fn name(&self) -> Name {
        Name::new(&lossy(self.key))
    }

    /// A list of values, or pandas' object with a value for each number of its index.
    fn is_column(&self) -> bool {
        let is_value = |first: Entry| {
            let has_place = self.value.starts_with(b"[") || json::whole_number(first.key).is_some();
            has_place && !first.value.starts_with(b"{")
        };
        entries(self.value).next().is_some_and(is_value)
    }
}

/// Whether the first value of an object or a list is an object with a label.
fn has_records(container: &[u8]) -> bool {
    let has_label = |field: Entry| field.name().says_label() && !field.value.starts_with(b"{");
    let first = values(container).next();
    first.is_some_and(|record| entries(record).any(has_label))
}

fn records(container: &[u8]) -> GeneratedTable<'_> {
    GeneratedTable {
        names: Vec::new(),
        lines: Box::new(values(container).map(Cow::from)),
    }
}

fn rows(names: Vec<String>, list: &[u8]) -> GeneratedTable<'_> {
    let line = |row| Cow::from(GeneratedTable::line(values(row).map(json::cell)));
    GeneratedTable {
        names,
        lines: Box::new(values(list).map(line)),
    }
}

/// The columns that are as long as that of the labels. The others are reported.
fn columns<'a>(fields: &[Entry<'a>], problems: &mut Problems) -> Option<GeneratedTable<'a>> {
    let all = || fields.iter().filter(|field| field.is_column());
    let length = |field: &Entry| values(field.value).count();
    let labels = all().filter(|field| field.name().says_label());
    let rows = labels.map(length).max().or(all().next().map(length))?;
    let mut names = Vec::new();
    let mut columns = Vec::new();
    for field in all() {
        if length(field) == rows {
            names.push(lossy(field.key).into());
            columns.push(values(field.value));
        } else {
            let reason = " was left out, as it has another length than the labels";
            problems.of_file(Problem::assumed(text!["its ", quoted(field.key), reason]));
        }
    }
    let line = move |_| {
        let cells = columns.iter_mut().filter_map(Iterator::next);
        Cow::from(GeneratedTable::line(cells.map(json::cell)))
    };
    Some(GeneratedTable {
        names,
        lines: Box::new((0..rows).map(line)),
    })
}

fn table<'a>(document: &'a [u8], problems: &mut Problems) -> Option<GeneratedTable<'a>> {
    let first = entries(document).next()?.value;
    if document.starts_with(b"[") {
        return match first {
            [b'{', ..] => Some(records(document)),
            [b'[', ..] => Some(rows(Vec::new(), document)),
            _ => None,
        };
    }
    let fields: Vec<Entry> = entries(document).collect();
    let field = |key: &[u8]| fields.iter().find(|field| field.key == key);
    if let Some((names, data)) = field(b"columns").zip(field(b"data")) {
        let names = values(names.value).map(json::text_of).collect();
        return Some(rows(names, data.value));
    }
    if let Some(list) = fields.iter().find(|field| has_records(field.value)) {
        return Some(records(list.value));
    }
    if has_records(document) {
        return Some(records(document));
    }
    columns(&fields, problems)
}

/// The text from its first bracket on, unless more follows the value that begins there.
fn document(bytes: &[u8]) -> Option<&[u8]> {
    let text = without_byte_order_mark(bytes);
    let text = Some(text.trim_ascii()).filter(|text| is_container(text))?;
    match json::value_end(text, 0) {
        Ok(end) => (end == text.len()).then_some(text),
        Err(fault) => (fault == Fault::Short).then_some(text),
    }
}

/// Whether a document is a list of numbers, or of pairs of them, in a file named like a column.
fn is_loose(document: &[u8], path: &str) -> bool {
    let name = Name::new(array_name(path));
    let opens_with_number = pattern!(r"^\[[\[\s]*(?:-?\d|true|false)");
    (name.says_label() || name.says_score()) && opens_with_number.is_match(document)
}

pub(super) fn holds_predictions(head: &Head) -> bool {
    let Some(document) = document(head.bytes) else {
        return false;
    };
    // The head of a large file may end inside its first column.
    let opens_with_column = |field: Entry| {
        let name = field.name();
        let has_role = name.says_label() || name.says_score() || name.says_id();
        field.is_cut && field.is_column() && has_role
    };
    let names_label = |table: &GeneratedTable| {
        let mut names = table.names.iter();
        table.names.is_empty() || names.any(|name| Name::new(name).says_label())
    };
    let mut problems = Problems::default();
    let is_table = table(document, &mut problems)
        .filter(names_label)
        .is_some_and(|table| {
            let choices = Choices::new(head);
            table
                .read(&choices, Expectation::Open, &mut problems)
                .is_ok()
        });
    let has_labels_so_far = || {
        let mut fields = entries(document);
        fields.any(|field| field.is_column() && field.name().says_label())
    };
    is_table
        || is_loose(document, head.path)
        || (!head.is_whole && (entries(document).any(opens_with_column) || has_labels_so_far()))
}

pub(super) fn read(
    bytes: &[u8],
    choices: &Choices,
    expectation: Expectation,
    source: &mut Source,
) -> Result<PredictionArrays, Problem> {
    let document =
        document(bytes).ok_or_else(|| Problem::unsupported("it is not one JSON document"))?;
    let is_cut = json::value_end(document, 0).is_err();
    let table = table(document, &mut source.problems);
    let outcome = table.map(|table| table.read(choices, expectation, &mut source.problems));
    let content = match outcome {
        Some(Ok(rows)) => PredictionArrays::Table(rows.into()),
        _ if is_loose(document, source.path) => {
            PredictionArrays::Loose(LooseArray::new(values(document).map(json::cell)))
        }
        _ if is_cut => return Err(Problem::damaged("its JSON is cut short")),
        Some(Err(reason)) => return Err(Problem::unsupported(reason.to_string())),
        None => return Err(Problem::unsupported("it has no lists of labels and scores")),
    };
    if is_cut {
        let message = "its JSON is cut short; the rows before the cut were read";
        source.problems.of_file(Problem::damaged(message));
    }
    Ok(content)
}
