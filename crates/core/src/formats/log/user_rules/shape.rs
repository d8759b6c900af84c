//! The shape of the lines that a rule was taught on, so that it leaves other logs alone.

use std::collections::BTreeSet;

use joblens_report::share::redacted;

use crate::common::clock::DATE_WORDS;
use crate::common::pattern::pattern;
use crate::source::lossy;

/// A line has a shape if the two share this percentage of all their words. A log may add a field
/// to its lines, or its paths may differ between runs.
const MIN_PERCENT_SHARED: usize = 70;
/// A shape has at most this many words.
const MAX_WORDS: usize = 40;

/// The words of a line that stay the same from step to step, in the order of the alphabet.
pub(crate) fn shape_of(line: &[u8]) -> String {
    // A rule is kept in the browser, where no credential may go.
    let safe = redacted(&lossy(line));
    let words: Vec<&str> = words_of(&safe).into_iter().collect();
    // A line without words has a shape too.
    format!("[{}]", words.join(" "))
}

pub(super) fn has_shape(line: &[u8], shape: &str) -> bool {
    let line = lossy(line);
    let own = words_of(&line);
    let taught = words_of(shape);
    own.intersection(&taught).count() * 100 >= own.union(&taught).count() * MIN_PERCENT_SHARED
}

fn words_of(line: &str) -> BTreeSet<&str> {
    let changing = pattern!(&format!(r"\d|^(?:{DATE_WORDS})$"));
    let words = line.split(|c: char| !c.is_alphanumeric());
    let lasting = words.filter(|word| !word.is_empty() && !changing.is_match(word.as_bytes()));
    lasting.take(MAX_WORDS).collect()
}
