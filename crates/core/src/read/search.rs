//! Finds a text or a regex in every text of an input.

use std::ops::ControlFlow;

use joblens_report::protocol::{Line, Query, Searched};
use regex::bytes::Regex;

use super::excerpt::shown;
use crate::pattern;
use crate::source::{self, Extent, Input, Problems, for_each_line, to_match};

/// Bytes kept before a match in a long line.
const LEAD: usize = 200;

pub struct Matcher(Regex);

impl Matcher {
    pub fn new(Query { text, is_regex, is_case_sensitive }: &Query) -> Result<Self, String> {
        // The regex engine knows the letter case of ASCII alone.
        let either_case = |c: char| match (c.to_lowercase().to_string(), c.to_uppercase().to_string()) {
            (lower, upper) if !c.is_ascii() && !is_case_sensitive && lower != upper => {
                format!("(?:{lower}|{upper}|{c})")
            }
            _ if *is_regex => c.to_string(),
            _ => regex::escape(&c.to_string()),
        };
        let flags = if *is_case_sensitive { "" } else { "(?i)" };
        let source: String = text.chars().map(either_case).collect();
        pattern::compile_typed(&format!("{flags}{source}")).map(Self)
    }
}

/// Tells of the first `most_hits` lines of each text as they are found, and then of the text.
pub fn search(path: &str, input: Input, matcher: &Matcher, most_hits: u64, tell: &mut dyn FnMut(Searched)) {
    source::walk(path, input, &mut |found| match found {
        Err((path, reason)) => tell(Searched::File { path: path.into(), hits: None, problem: Some(reason) }),
        Ok(member) if member.head.starts_with(source::SHARD_MAGIC) => {
            tell(Searched::File { path: member.path.into(), hits: None, problem: Some(source::NO_LINES.into()) })
        }
        Ok(member) => {
            let is_ascii = matcher.0.as_str().is_ascii();
            let (mut hits, mut last_hit, mut problems) = (0, 0, Problems::default());
            for_each_line(member.stream, Extent::ALL, member.plain_size, &mut problems, |line, _| {
                let text = &*to_match(line.text, is_ascii);
                if line.number != last_hit && matcher.0.is_match(text) {
                    (hits, last_hit) = (hits + 1, line.number);
                    if hits <= most_hits {
                        let start = matcher.0.find(text).map_or(0, |found| found.start());
                        let text = match text.len() > 10 * LEAD && start > LEAD {
                            true => format!("…{}", shown(&text[start - LEAD..text.len().min(start + 9 * LEAD)])),
                            false => shown(text),
                        };
                        tell(Searched::Hit { path: member.path.into(), line: Line { number: line.number, text } });
                    }
                }
                ControlFlow::Continue(())
            });
            let problem = problems.list().into_iter().next().map(|problem| problem.message);
            tell(Searched::File { path: member.path.into(), hits: Some(hits), problem });
        }
    });
}
