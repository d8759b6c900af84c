//! Regular expressions over bytes. A log need not be valid UTF-8, so classes such as `\w` and `.`
//! stand for single bytes.

use regex::bytes::{Regex, RegexBuilder};

/// The bytes that one compiled pattern may take.
const MAX_COMPILED_BYTES: usize = 1 << 20;

pub(crate) fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern)
        .unicode(false)
        .size_limit(MAX_COMPILED_BYTES)
        .build()
}

/// Compiles what a user typed. The error is one line.
pub(crate) fn compile_typed(pattern: &str) -> Result<Regex, String> {
    compile(pattern).map_err(|error| {
        let error = error.to_string();
        let last_line = error.lines().last().unwrap_or_default();
        let cause = last_line.trim_start_matches("error: ");
        format!("the regex is not valid: {cause}")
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
