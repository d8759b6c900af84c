//! Puts arrays of labels and of scores side by side, as if they had been one table.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use joblens_report::Settings;

use crate::formats::prediction_arrays::{LooseArray, PredictionArrays, archive_of, array_name};
use crate::formats::predictions::{Choices, Expectation, GeneratedTable, Name, Rows};
use crate::formats::{File, Limits};
use crate::runs::parent;
use crate::source::Problems;

/// An array of labels or scores that no other fits.
pub(crate) struct Stray {
    pub path: Arc<str>,
    pub rows: usize,
}

/// An array that is a single column, in a file of its own.
struct Loose<'a> {
    path: &'a Arc<str>,
    name: Name,
    array: &'a LooseArray,
}

/// The tables that the files hold, alone or together. What is left over is added to `strays`.
pub(super) fn tables(
    files: &[File<PredictionArrays>],
    settings: &Settings,
    strays: &mut Vec<Stray>,
) -> Vec<File<Rows>> {
    let mut tables = Vec::new();
    let mut by_folder_and_length: BTreeMap<(&str, usize), Vec<Loose>> = BTreeMap::new();
    for File { path, content } in files {
        match &**content {
            PredictionArrays::Table(rows) => tables.push(File {
                path: Arc::clone(path),
                content: Arc::clone(rows),
            }),
            PredictionArrays::Loose(array) => {
                let name = Name::new(array_name(path));
                let alike = by_folder_and_length.entry((parent(path), array.len()));
                alike.or_default().push(Loose { path, name, array });
            }
        }
    }
    for ((_, rows), arrays) in by_folder_and_length {
        for columns in by_labels(&arrays) {
            if let Some(table) = join(&columns, settings) {
                tables.push(table);
                continue;
            }
            let is_telling = |loose: &&&Loose| loose.name.says_label() || loose.name.says_score();
            strays.extend(columns.iter().filter(is_telling).map(|loose| Stray {
                path: Arc::clone(loose.path),
                rows,
            }));
        }
    }
    tables
}

/// The arrays that go with each array of labels, and last those that go with none. `val_preds`
/// goes with `val_labels` or else with `labels`, but never with `test_labels`.
fn by_labels<'a>(arrays: &'a [Loose<'a>]) -> Vec<Vec<&'a Loose<'a>>> {
    let is_label = |loose: &&Loose| loose.name.says_label() && !loose.name.says_score();
    let labels = arrays.iter().filter(is_label);
    let marks: Vec<Vec<&str>> = labels.map(|loose| loose.name.other_words()).collect();
    let mut groups = vec![Vec::new(); marks.len() + 1];
    for loose in arrays {
        let own = loose.name.other_words();
        let fits = |label: &usize| marks[*label].iter().all(|word| own.contains(word));
        let fitting = (0..marks.len()).filter(fits);
        let best = fitting.max_by_key(|label| marks[*label].len());
        groups[best.unwrap_or(marks.len())].push(loose);
    }
    groups
}

fn join(columns: &[&Loose], settings: &Settings) -> Option<File<Rows>> {
    let first = columns.first()?;
    let archive = archive_of(first.path);
    // Two files that only lie in one folder are joined if a name says that one has labels.
    if archive.is_none() && !columns.iter().any(|loose| loose.name.says_label()) {
        return None;
    }
    let mut names: Vec<String> = columns
        .iter()
        .map(|loose| array_name(loose.path).into())
        .collect();
    // These are the names that `numpy.savez` gives to arrays without one.
    if names.iter().all(|name| name.starts_with("arr_")) {
        names.clear();
    }
    let mut cells: Vec<_> = columns.iter().map(|loose| loose.array.cells()).collect();
    let line = move |_| {
        Cow::from(GeneratedTable::line(
            cells.iter_mut().flat_map(Iterator::next),
        ))
    };
    let table = GeneratedTable {
        names,
        lines: Box::new((0..first.array.len()).map(line)),
    };
    let choices = Choices {
        settings: settings.ctr.clone(),
        max_exact_rows: Limits::FULL.exact_rows,
    };
    let rows = table.read(&choices, Expectation::Open, &mut Problems::default());
    let rows = rows.ok()?;

    // The scores' file names the table, so that its number or its model tells it from the others.
    let scores = rows.plan.scores.first();
    let of_scores = scores.and_then(|score| columns.get(score.column));
    let is_marked =
        |loose: &&Loose| loose.name.says_label() && !loose.name.other_words().is_empty();
    let path = match archive {
        Some(archive) if !columns.iter().any(is_marked) => archive.into(),
        _ => Arc::clone(of_scores.unwrap_or(first).path),
    };
    Some(File {
        path,
        content: rows.into(),
    })
}
