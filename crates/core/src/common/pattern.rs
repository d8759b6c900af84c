//! Regular expressions over bytes. A log need not be valid UTF-8, so classes such as `\w` and `.`
//! stand for single bytes, except in a search.

use std::str::FromStr;

use regex::bytes::{Regex, RegexBuilder};

/// The bytes that one compiled pattern may take.
const MAX_COMPILED_BYTES: usize = 1 << 20;
/// The same for a search, in which a single `\w` takes 50 kB.
const MAX_SEARCH_BYTES: usize = 10 << 20;

pub(crate) fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern)
        .unicode(false)
        .size_limit(MAX_COMPILED_BYTES)
        .build()
}

/// Compiles what a user typed. The error is one line.
pub(crate) fn compile_typed(pattern: &str) -> Result<Regex, String> {
    compile(pattern).map_err(in_one_line)
}

/// The same for a search, whose classes and letter case are those of Unicode.
pub(crate) fn compile_search(pattern: &str, ignores_case: bool) -> Result<Regex, String> {
    RegexBuilder::new(pattern)
        .case_insensitive(ignores_case)
        .size_limit(MAX_SEARCH_BYTES)
        .build()
        .map_err(in_one_line)
}

fn in_one_line(error: regex::Error) -> String {
    let error = error.to_string();
    let last_line = error.lines().last().unwrap_or_default();
    let cause = last_line.trim_start_matches("error: ");
    format!("the regex is not valid: {cause}")
}

/// The number or other value that a piece of text spells, such as a group of a match.
pub(crate) fn parsed<T: FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// A built-in pattern, compiled on first use.
macro_rules! pattern {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::bytes::Regex> =
            std::sync::LazyLock::new(|| {
                $crate::common::pattern::compile($pattern).expect("built-in patterns are valid")
            });
        &*COMPILED
    }};
}
pub(crate) use pattern;
