//! Takes the ending, the count of repeats and the date out of a run's name.

use crate::common::pattern::pattern;
use crate::source::lossy;
use crate::source::naming::without_compressor;

/// The name without a file's ending and without what only counts repeats.
pub(super) fn without_repeat(name: &str) -> String {
    let named_repeat = pattern!(
        r"(?i)(?:(^|/)|[._-])(?:run|rep|repeat|seed|trial|try|take|version)[._-]?\d+($|[._/-])"
    );
    let name = without_ending(name);
    tidy(&lossy(&named_repeat.replace_all(name.as_bytes(), b"$1$2")))
}

pub(super) fn without_ending(name: &str) -> String {
    let ending = pattern!(r"(?i)(\.(log|txt|out|err|csv|jsonl))+$|/?events\.out\.tfevents[^/]*$");
    lossy(&ending.replace(without_compressor(name).as_bytes(), b"")).into()
}

/// Removes the separators and the empty folders that are left where something was taken out.
pub(super) fn tidy(name: &str) -> String {
    let parts: Vec<&str> = name
        .split('/')
        .map(|part| part.trim_matches(['-', '_', '.', ' ']))
        .filter(|part| !part.is_empty())
        .collect();
    parts.join("/")
}

/// A name that has a date in it.
pub(super) struct DatedName {
    /// The name without the date.
    pub rest: String,
    /// It has the form `2025-01-02`.
    pub date: String,
}

impl DatedName {
    pub(super) fn new(name: &str) -> Option<Self> {
        let date_and_time = pattern!(
            r"(?x)
            (?<before>^|\D)
            (?<year>20\d\d) [._-]? (?<month>0[1-9]|1[0-2]) [._-]? (?<day>[0-2]\d|3[01])
            (?: [T_-]\d\d [.:-]?\d\d (?:[.:-]?\d\d)? )?
            (?<after>$|\D)"
        );
        let found = date_and_time.captures(name.as_bytes())?;
        let rest = date_and_time.replace(name.as_bytes(), b"${before}${after}");
        let date = ["year", "month", "day"].map(|group| lossy(&found[group]));
        Some(Self {
            rest: tidy(&lossy(&rest)),
            date: date.join("-"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_lose_their_count_and_values_keep_theirs() {
        for (name, expected) in [
            ("a-8gpu-run2.log", "a-8gpu"),
            ("a/seed_3/train.log", "a/train"),
            ("a_bs_2.log", "a_bs_2"),
            ("slurm-71.out", "slurm-71"),
        ] {
            assert_eq!(without_repeat(name), expected);
        }
    }

    #[test]
    fn a_date_is_taken_out_with_its_time() {
        let found = DatedName::new("nightly/20250102_0300/bert").unwrap();
        assert_eq!(found.rest, "nightly/bert");
        assert_eq!(found.date, "2025-01-02");
    }
}
