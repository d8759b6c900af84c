//! Regular expressions over bytes, without the Unicode tables, which would double the worker's size.

use regex::bytes::{Regex, RegexBuilder};

pub(crate) fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).unicode(false).size_limit(1 << 20).build()
}

/// A built-in pattern, compiled on first use.
macro_rules! pattern {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::bytes::Regex> =
            std::sync::LazyLock::new(|| $crate::pattern::compile($pattern).expect("built-in patterns are valid"));
        &*COMPILED
    }};
}
pub(crate) use pattern;
