//! The findings on configurations against the baseline.

use joblens_report::text::counted;
use joblens_report::{Code, Finding, Tab, Tone, number, text};

use super::wording::{format_caveats, format_no_ratio, format_signed_interval, outcome_tone};
use super::{COMPARISON, changes};
use crate::analysis::compare::{
    Comparison, Configuration, Divergence, LeftOut, NoRatio, Outcome, Ratio,
};
use crate::output::report::estimates::format_change_against;
use crate::output::report::tab::TabContent;

const FASTER: Code = Code::new("comparison-faster");
const SLOWER: Code = Code::new("comparison-slower");
const SAME: Code = Code::new("comparison-same");
const UNCLEAR: Code = Code::new("comparison-unclear");
const NOT_COMPARABLE: Code = Code::new("comparison-impossible");
const SUMMARY: Code = Code::new("comparison-summary");
const LOSSES_DIVERGE: Code = Code::new("losses-diverge");

pub(super) fn add(comparison: &Comparison, content: &mut TabContent) {
    let base = &comparison.base.name;
    let other = &comparison.other.name;
    let finding = match &comparison.ratio {
        Ok(ratio) => ratio_finding(ratio, base, other),
        Err(reason) => {
            let reason = format_no_ratio(reason);
            let text = format!("{other} cannot be compared with {base}: {reason}.");
            Finding::new(NOT_COMPARABLE, Tone::Warning, Tab::Compare, text)
        }
    };
    let mut detail = text![format_caveats(comparison)];
    if let Some(changes) = changes::summary(&comparison.changes) {
        detail.push(text![" Changed: ", changes, "."]);
    }
    content
        .findings
        .push(finding.table(COMPARISON).detail(detail));
    if let Some(divergence) = &comparison.divergence {
        content
            .findings
            .push(divergence_finding(divergence, base, other));
    }
}

/// One finding for comparisons that are too many to get one each.
pub(super) fn summary(base: &Configuration, comparisons: &[Comparison]) -> Finding {
    let count = |outcome| {
        comparisons
            .iter()
            .filter(|one| one.outcome() == outcome)
            .count()
    };
    let text = format!(
        "Against {}, {} of {} ran faster and {} slower.",
        super::ratios::base_name(base, comparisons),
        count(Outcome::Faster),
        counted(comparisons.len(), "configuration"),
        count(Outcome::Slower)
    );
    Finding::new(SUMMARY, Tone::Neutral, Tab::Compare, text)
}

/// The user gave a report file to compare with, and must learn what it could not be used for.
pub(super) fn unmatched(left_out: &[LeftOut]) -> Option<Finding> {
    let is_unmatched = |one: &&LeftOut| matches!(one.reason, NoRatio::NoCounterpart { .. });
    let mut unmatched = left_out.iter().filter(is_unmatched);
    let first = unmatched.next()?;
    let reason = format_no_ratio(&first.reason);
    let text = format!("{} is not compared: {reason}.", first.configuration.name);
    let mut detail = "Choose one of them as the baseline to compare with it.".to_owned();
    if let more @ 1.. = unmatched.count() {
        detail += &format!(
            " The same holds for {}.",
            counted(more, "more configuration")
        );
    }
    let finding = Finding::new(NOT_COMPARABLE, Tone::Warning, Tab::Compare, text);
    Some(finding.detail(detail).table(COMPARISON))
}

fn ratio_finding(ratio: &Ratio, base: &str, other: &str) -> Finding {
    let change = format_change_against(ratio.estimate, Some(base));
    let interval = format!("95% CI {}", format_signed_interval(ratio.estimate));
    let (code, text) = match ratio.outcome {
        Outcome::Faster => (FASTER, format!("{other} is {change}.")),
        Outcome::Slower => (SLOWER, format!("{other} is {change}.")),
        Outcome::Same => (SAME, format!("{other} is as fast as {base} ({interval}).")),
        Outcome::Unclear => (
            UNCLEAR,
            format!("It is unclear whether {other} is faster or slower than {base} ({interval})."),
        ),
    };
    Finding::new(code, outcome_tone(ratio.outcome), Tab::Compare, text).with_interval(true)
}

fn divergence_finding(divergence: &Divergence, base: &str, other: &str) -> Finding {
    let step = number::plain(divergence.step);
    let losses = divergence.losses.map(|loss| number::significant(*loss, 3));
    let text = format!(
        "The losses diverge: by step {step}, {other} is at {} and {base} at {}.",
        losses.other, losses.base
    );
    Finding::new(LOSSES_DIVERGE, Tone::Warning, Tab::Compare, text)
        .detail("The two may not be doing the same work.")
}
