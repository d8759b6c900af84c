//! A regex from a knowledge file.

use std::sync::OnceLock;

use regex::bytes::Regex;
use serde::Deserialize;

use crate::common::pattern::compile;

/// A regex that is compiled when it is first needed, since most never are.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub(super) struct LazyRegex {
    pub source: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

impl LazyRegex {
    /// The regex, or `None` if it is not valid.
    pub(super) fn get(&self) -> Option<&Regex> {
        let compiled = self.compiled.get_or_init(|| compile(&self.source).ok());
        compiled.as_ref()
    }

    pub(super) fn is_match(&self, text: &[u8]) -> bool {
        self.get().is_some_and(|regex| regex.is_match(text))
    }

    /// Whether it gives one answer for all lines of a skeleton.
    pub(super) fn ignores_numbers(&self) -> bool {
        let mentions_numbers = self.source.contains(|c: char| c.is_ascii_digit())
            || self.source.contains(r"\d")
            || self.source.contains("nan");
        !mentions_numbers
    }
}
