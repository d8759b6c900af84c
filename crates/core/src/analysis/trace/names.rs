//! What the names of traces say: their ranks, and which recording is the base.

use std::collections::BTreeSet;

use joblens_report::text::file_name;

use crate::analysis::compare::BASELINE_WORDS;
use crate::common::pattern::pattern;
use crate::common::words::{has_word, words};
use crate::runs::only;
use crate::source::lossy;

/// A recording with one of these words in its name is compared with another.
const LATER_WORDS: [&str; 6] = ["after", "new", "candidate", "fixed", "optimized", "patched"];
/// A larger number in a name is a time or a process, and no rank.
const MAX_RANK: u32 = 1 << 14;

/// The rank in a name such as `rank3.json` or `worker3_step_12.json`.
pub(super) fn stated_rank(path: &str) -> Option<u32> {
    let found = pattern!(r"(?i)(?:rank|worker)[._-]?(\d+)").captures(file_name(path).as_bytes())?;
    lossy(&found[1]).parse().ok()
}

/// The ranks of files such as `trace_4.json` and `trace_5.json`, if one small number is all that
/// tells their names apart.
pub(super) fn numbered_ranks(paths: &[&str]) -> Option<Vec<u32>> {
    let names: Vec<NumberedName> = paths.iter().map(|path| NumberedName::new(path)).collect();
    let first = names.first()?;
    if names.iter().any(|name| name.texts != first.texts) {
        return None;
    }
    let differs = |at: &usize| {
        names
            .iter()
            .any(|one| one.numbers[*at] != first.numbers[*at])
    };
    let at = only((0..first.numbers.len()).filter(differs))?;
    let ranks: Option<Vec<u32>> = names.iter().map(|name| name.numbers[at]).collect();
    let ranks = ranks?;
    let counts_time = pattern!(r"(?i)(step|iter|iteration|epoch|batch|pid)[._-]?$");
    let is_last = at + 1 == first.numbers.len();
    // PyTorch's handler names a trace `HOST_PID.TIME.pt.trace.json`.
    let may_be_process = first.is_of_handler && is_last && !ranks.contains(&0);
    let names_trace = pattern!(r"(?i)(trace|prof|profile|gpu)[._-]?$");
    let lead = first.texts[at].as_bytes();
    let is_other = counts_time.is_match(lead) || (may_be_process && !names_trace.is_match(lead));
    (!is_other && BTreeSet::from_iter(&ranks).len() == ranks.len()).then_some(ranks)
}

/// A file's name without its time, cut into its numbers and the text before each.
struct NumberedName {
    texts: Vec<String>,
    /// A number that is too large for a rank is absent.
    numbers: Vec<Option<u32>>,
    is_of_handler: bool,
}

impl NumberedName {
    fn new(path: &str) -> Self {
        let name = file_name(path).as_bytes();
        let handlers_ending = pattern!(r"\.\d+\.pt\.trace\.json(\.\w+)?$");
        let stem = handlers_ending.replace(name, b"");
        let stem = pattern!(r"\d{9,}").replace_all(&stem, b"");
        let mut found = Self {
            texts: Vec::new(),
            numbers: Vec::new(),
            is_of_handler: handlers_ending.is_match(name),
        };
        for piece in pattern!(r"([^0-9]*)([0-9]+)").captures_iter(&stem) {
            let number = lossy(&piece[2]).parse().ok();
            found.texts.push(lossy(&piece[1]).into());
            found
                .numbers
                .push(number.filter(|number| *number < MAX_RANK));
        }
        found
    }
}

/// Which side of a comparison a name puts its recording on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Base,
    Unsaid,
    Later,
}

/// The side of each name, by the words that not all of them have.
pub(super) fn sides(names: &[&str]) -> Vec<Side> {
    let split: Vec<Vec<String>> = names.iter().map(|name| words_of(name)).collect();
    let side = |words: &Vec<String>| {
        let mut telling = words.clone();
        telling.retain(|word| !split.iter().all(|other| other.contains(word)));
        if has_word(&telling, &BASELINE_WORDS) {
            Side::Base
        } else if has_word(&telling, &LATER_WORDS) {
            Side::Later
        } else {
            Side::Unsaid
        }
    };
    split.iter().map(side).collect()
}

fn words_of(name: &str) -> Vec<String> {
    words(&name.replace(|c: char| !c.is_alphabetic(), " "))
}
