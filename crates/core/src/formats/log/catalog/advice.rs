//! What a knowledge file says that a failure means, and what to try.

use serde::Deserialize;

use super::lazy_regex::LazyRegex;
use super::{FailureKind, catalog};

/// Advice for the failures that fit all of `kind`, `signal` and `pattern`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Advice {
    kind: Option<FailureKind>,
    /// A name such as `SIGBUS`.
    signal: Option<String>,
    /// The error's line must match this, or a line that says more of it.
    pattern: Option<LazyRegex>,
    /// It accounts for the failure, so that no rank is to blame.
    #[serde(default)]
    pub explains: bool,
    /// The clause that follows "failed: ". It may have `{who}`, `{node}` and `{signal}`, and `{it}`
    /// and `{its}` for the job.
    pub happened: Option<String>,
    #[serde(default)]
    pub text: String,
    pub record: Option<Suggestion>,
}

/// A sentence that asks for more evidence. It is left out where the files have that already.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Suggestion {
    pub what: Recording,
    pub text: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Recording {
    Accounting,
    Dumps,
    KernelLog,
    NcclLines,
    Stacks,
}

impl Advice {
    /// The advice that fits a failure, most specific first. `lines` are its message and details.
    pub(crate) fn fitting<'a>(
        kind: FailureKind,
        signal: Option<&'a str>,
        lines: &'a [&'a str],
    ) -> impl Iterator<Item = &'static Self> + 'a {
        catalog().advice.iter().filter(move |advice| {
            advice.kind.is_none_or(|own| own == kind)
                && (advice.signal.is_none() || advice.signal.as_deref() == signal)
                && (advice.pattern.is_none() || lines.iter().any(|line| advice.is_about(line)))
        })
    }

    /// Whether its pattern finds the line.
    pub(crate) fn is_about(&self, line: &str) -> bool {
        let pattern = self.pattern.as_ref();
        pattern.is_some_and(|pattern| pattern.is_match(line.as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_is_valid_and_every_kind_has_a_clause() {
        for pattern in catalog().advice.iter().flat_map(|advice| &advice.pattern) {
            assert!(pattern.get().is_some(), "{}", pattern.source);
        }
        let stated = catalog().events.iter().filter_map(|event| event.kind);
        for kind in stated.chain([FailureKind::Hang, FailureKind::MissingRank]) {
            let mut fitting = Advice::fitting(kind, None, &[]);
            assert!(fitting.any(|advice| advice.happened.is_some()), "{kind:?}");
        }
    }
}
