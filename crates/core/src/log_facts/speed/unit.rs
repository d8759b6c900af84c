//! The unit of a throughput.
//!
//! The log reader, report files and settings name a unit by its spelling. This is the only place
//! that reads or writes one.

use std::fmt;

use crate::formats::log::measure::{self, Measure};

const PER_SECOND: &str = "/s";
const PER_DEVICE: &str = "/GPU";
const SAMPLE_NOUNS: [&str; 4] = ["images", "examples", "instances", "sequences"];

/// What a rate counts in a second, and whether that is the share of one device.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Unit {
    work: WorkName,
    is_per_device: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum WorkName {
    /// A noun such as `samples` or `TFLOP`.
    Noun(String),
    /// The series is not known to be a rate, so its title stands in for a unit.
    SeriesTitle(String),
}

impl Unit {
    pub(crate) fn steps() -> Self {
        Self::per_second("steps")
    }

    pub(super) fn epochs() -> Self {
        Self::per_second("epochs")
    }

    pub(crate) fn samples() -> Self {
        Self::per_second("samples")
    }

    fn per_second(noun: &str) -> Self {
        Self {
            work: WorkName::Noun(noun.into()),
            is_per_device: false,
        }
    }

    /// The unit of a series that is not known to be a rate.
    pub(crate) fn unknown(series_title: &str) -> Self {
        Self {
            work: WorkName::SeriesTitle(series_title.into()),
            is_per_device: false,
        }
    }

    /// The unit that is displayed as `spelling`.
    pub(crate) fn from_spelling(spelling: &str) -> Self {
        let of_device = spelling.strip_suffix(PER_DEVICE);
        match of_device.unwrap_or(spelling).strip_suffix(PER_SECOND) {
            Some(noun) => Self {
                is_per_device: of_device.is_some(),
                ..Self::per_second(noun)
            },
            None => Self::unknown(spelling),
        }
    }

    /// The unit that a user means by `tokens/s`, `tok/sec` or just `tokens`.
    pub(super) fn from_user(text: &str) -> Self {
        let per_second = format!("{text}{PER_SECOND}");
        let known = [text, &per_second]
            .into_iter()
            .find_map(|text| match measure::of("", text) {
                Measure::Rate { unit, .. } => Some(Self::from_spelling(&unit)),
                _ => None,
            });
        known.unwrap_or_else(|| Self::unknown(text))
    }

    pub(super) fn is_per_device(&self) -> bool {
        self.is_per_device
    }

    /// The unit of the same work on one device.
    pub(crate) fn for_one_device(&self) -> Self {
        Self {
            is_per_device: true,
            ..self.clone()
        }
    }

    /// The unit of the same work on all devices together.
    pub(crate) fn for_all_devices(&self) -> Self {
        Self {
            is_per_device: false,
            ..self.clone()
        }
    }

    /// The same, with one word for all that mean a sample.
    pub(crate) fn for_comparing(&self) -> Self {
        match &self.work {
            WorkName::Noun(noun) if SAMPLE_NOUNS.contains(&noun.as_str()) => Self::samples(),
            _ => self.for_all_devices(),
        }
    }

    /// Whether the log says only "throughput" or "speed", and not what it counts.
    pub(super) fn counts_unnamed_items(&self) -> bool {
        self.work == Self::per_second("items").work
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.work {
            WorkName::Noun(noun) => write!(out, "{noun}{PER_SECOND}")?,
            WorkName::SeriesTitle(title) => out.write_str(title)?,
        }
        if self.is_per_device {
            out.write_str(PER_DEVICE)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_survives_its_spelling() {
        let per_device = Unit::samples().for_one_device();
        assert_eq!(per_device.to_string(), "samples/s/GPU");
        for unit in [Unit::steps(), per_device, Unit::unknown("accuracy")] {
            assert_eq!(Unit::from_spelling(&unit.to_string()), unit);
        }
    }
}
