//! Predictions in a NumPy file or in one JSON document.
//!
//! Such a file is read into memory whole. If it has both labels and scores, [`Rows`] come out, as
//! they do of a table of text. If it has only one column, that comes out as a [`LooseArray`], and
//! the analysis puts `y_true.npy` and `y_pred.npy` side by side. The members of an `.npz` are such
//! files too.

mod format;
mod json;
mod npy;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use joblens_report::text::file_name;
use serde::{Deserialize, Serialize};

pub(crate) use self::format::ArraysFormat;
use super::predictions::{Column, GeneratedTable, Name, Rows};
use crate::source::for_report;

/// A word in a loose array is cut to this many characters.
const MAX_WORD_LENGTH: usize = 100;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum PredictionArrays {
    Table(Arc<Rows>),
    Loose(LooseArray),
}

/// One column without the others. Each cell is followed by a line feed.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LooseArray(Column<u8>);

impl LooseArray {
    fn new(cells: impl Iterator<Item = impl AsRef<[u8]>>) -> Self {
        let is_of_number = |byte: &u8| !byte.is_ascii_alphabetic() || *byte == b'e';
        let mut text = Vec::new();
        for cell in cells {
            let cell = cell.as_ref();
            if cell.iter().all(is_of_number) {
                GeneratedTable::write_cell(&mut text, cell);
            } else {
                GeneratedTable::write_cell(&mut text, for_report(cell, MAX_WORD_LENGTH).as_bytes());
            }
            text.push(b'\n');
        }
        Self(text.into())
    }

    pub(crate) fn len(&self) -> usize {
        memchr::memchr_iter(b'\n', &self.0).count()
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split(|byte| *byte == b'\n').take(self.len())
    }
}

/// What an array is called: the name of its file without the endings.
pub(crate) fn array_name(path: &str) -> &str {
    let endings = [".gz", ".zst", ".xz", ".bz2", ".npy", ".json"];
    let mut name = file_name(path);
    for ending in endings {
        name = name.strip_suffix(ending).unwrap_or(name);
    }
    name
}

/// The `.npz` file that an array is in.
pub(crate) fn archive_of(path: &str) -> Option<&str> {
    let (folder, _) = path.rsplit_once('/')?;
    folder.ends_with(".npz").then_some(folder)
}

/// Whether a file with a single column may belong to predictions, as far as its path tells.
fn may_be_column(path: &str) -> bool {
    let name = Name::new(array_name(path));
    archive_of(path).is_some()
        || name.says_label()
        || name.says_score()
        || name.says_weight()
        || name.says_user()
        || name.says_id()
}
