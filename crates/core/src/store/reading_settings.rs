//! Remembers which settings an input was read with, to tell when it must be read again.

use std::hash::{BuildHasher, Hash};

use joblens_report::Settings;
use joblens_report::text::is_within;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::formats::Kind;

/// Hashes of the settings that change how one input is read.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct ReadingSettings {
    /// Of those that apply to a file of any kind: the encoding, and the kinds that the user chose.
    common: u64,
    /// Of each format's own, in the order of `Kind::ALL`.
    by_format: Vec<u64>,
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl ReadingSettings {
    /// The part that all inputs share.
    pub(super) fn of_formats(settings: &Settings) -> Self {
        let by_format = Kind::ALL
            .iter()
            .map(|kind| hash(kind.reading_settings(settings)));
        Self {
            common: 0,
            by_format: by_format.collect(),
        }
    }

    pub(super) fn for_input(&self, input: &str, settings: &Settings) -> Self {
        let kinds = settings
            .files
            .kinds
            .iter()
            .filter(|(path, _)| is_within(path, input));
        let common = hash((&settings.files.encoding, kinds.collect::<Vec<_>>()));
        Self {
            common,
            by_format: self.by_format.clone(),
        }
    }

    /// Whether a file of this kind would be read otherwise with `other`. Any format's setting may
    /// make a file understood that was not.
    pub(super) fn differs(&self, other: &Self, kind: Option<Kind>) -> bool {
        match kind {
            Some(kind) => {
                let row = kind as usize;
                self.common != other.common || self.by_format[row] != other.by_format[row]
            }
            None => self != other,
        }
    }
}
