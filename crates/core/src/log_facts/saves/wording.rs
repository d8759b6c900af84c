//! What one line about a checkpoint says of its step and its path.

use crate::common::pattern::{parsed, pattern};
use crate::source::lossy;

/// Whether a line calls its number a step. That of `checkpoint-30` may be an epoch.
pub(in crate::log_facts) fn says_step(text: &str) -> bool {
    pattern!(r"(?i)step|iter").is_match(text.as_bytes())
}

/// The step that a line about a checkpoint names.
pub(crate) fn step_in(text: &str) -> Option<f64> {
    let named_step = pattern!(concat!(
        r"(?i)(?:\b|_)(?:iteration|iter|step|checkpoint-|global_step)[ :=_-]*(\d+)",
        r"|(\d+) (?:updates|iterations|steps)\b"
    ));
    let found = named_step.captures(text.as_bytes())?;
    let digits = found.get(1).or(found.get(2))?;
    parsed(digits.as_bytes())
}

/// The path that a line about a checkpoint names. A bare word counts only after "to".
pub(super) fn location_in(text: &str) -> Option<String> {
    let named_location = pattern!(concat!(
        r"(?i)(?:checkpoint|model)(?:.*? (?:to|in|saved at):?|:| ) *",
        r#"['"]?([^\s'",]*/[^\s'",]*[^\s'",:]|[\w.-]+$)"#,
    ));
    let found = named_location.captures(text.trim_end_matches('.').as_bytes())?;
    let location = lossy(&found[1])
        .trim_end_matches('.')
        .trim_matches('`')
        .to_string();
    let follows_to = found[0].ends_with(format!(" to {location}").as_bytes());
    (location.contains('/') || follows_to).then_some(location)
}
