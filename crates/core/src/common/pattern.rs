//! Regular expressions over bytes, without the Unicode tables, which would double the worker's size.

use regex::bytes::{Regex, RegexBuilder};

pub(crate) fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern)
        .unicode(false)
        .size_limit(1 << 20)
        .build()
}

/// For what a user typed. The error is one line.
pub(crate) fn compile_typed(pattern: &str) -> Result<Regex, String> {
    compile(pattern).map_err(|error| {
        let text = error.to_string();
        format!(
            "the regex is not valid: {}",
            text.lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ")
        )
    })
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
