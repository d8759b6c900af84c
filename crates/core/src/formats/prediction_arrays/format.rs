//! How a file of arrays of predictions is recognised, read and stored.

use std::sync::Arc;

use joblens_report::Settings;
use serde::{Deserialize, Serialize};

use super::{LooseArray, PredictionArrays, json, npy};
use crate::formats::in_memory::read_at_most;
use crate::formats::npy::MAGIC;
use crate::formats::predictions::{
    Choices, Column, Expectation, PredictionsFormat, StoredRows, note_assumptions,
};
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{LineIndex, Problem, Problems};

/// A file is read into memory whole, so it may have only this many bytes.
const MAX_BYTES: u64 = 256 << 20;

pub(crate) struct ArraysFormat;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    choices: Choices,
    /// The user says that the file is of this kind.
    is_certain: bool,
}

/// The content as scan files hold it.
#[derive(Serialize, Deserialize)]
pub(crate) enum StoredArrays {
    Table(Box<StoredRows>),
    /// Each cell is followed by a line feed.
    Loose(Column<u8>),
}

impl Format for ArraysFormat {
    const NAME: &'static str = "prediction-arrays";

    type Plan = Plan;
    type Content = PredictionArrays;
    type Stored = StoredArrays;

    fn keeps_bytes(head: &[u8]) -> bool {
        head.starts_with(MAGIC)
    }

    /// The arrays are read as a table of predictions, so the same settings apply.
    fn reading_settings(settings: &Settings) -> Vec<String> {
        PredictionsFormat::reading_settings(settings)
    }

    fn detect(head: &Head) -> Option<Detection<Plan>> {
        let is_own = if head.bytes.starts_with(MAGIC) {
            npy::holds_predictions(head)
        } else {
            json::holds_predictions(head)
        };
        is_own.then(|| {
            Confidence::Content.with(Plan {
                choices: Choices::new(head),
                is_certain: false,
            })
        })
    }

    fn assume(head: &Head) -> Result<Plan, Problem> {
        Ok(Plan {
            choices: Choices::new(head),
            is_certain: true,
        })
    }

    fn read(plan: &Plan, source: &mut Source) -> Result<PredictionArrays, Problem> {
        let Some(bytes) = read_at_most(source.stream, MAX_BYTES)? else {
            return Err(Problem::over_limit(
                "predictions in a NumPy file or a JSON document may have 256 MiB at most; save \
                 them as Parquet, CSV or JSON lines",
            ));
        };
        let expectation = if plan.is_certain {
            Expectation::Certain
        } else {
            Expectation::Open
        };
        let read = if bytes.starts_with(MAGIC) {
            npy::read
        } else {
            json::read
        };
        read(&bytes, &plan.choices, expectation, source)
    }

    fn finish(
        open: &Arc<PredictionArrays>,
        _: &LineIndex,
        problems: &mut Problems,
    ) -> Result<Arc<PredictionArrays>, Problem> {
        if let PredictionArrays::Table(rows) = &**open {
            note_assumptions(rows, problems);
        }
        Ok(Arc::clone(open))
    }

    fn store(open: PredictionArrays) -> StoredArrays {
        match open {
            PredictionArrays::Table(rows) => {
                StoredArrays::Table(Box::new(Arc::unwrap_or_clone(rows).into()))
            }
            PredictionArrays::Loose(array) => StoredArrays::Loose(array.0),
        }
    }

    fn restore(stored: StoredArrays, _: &mut Problems) -> Option<PredictionArrays> {
        Some(match stored {
            StoredArrays::Table(rows) => PredictionArrays::Table(rows.restore()?.into()),
            StoredArrays::Loose(text) => PredictionArrays::Loose(LooseArray(text)),
        })
    }
}
