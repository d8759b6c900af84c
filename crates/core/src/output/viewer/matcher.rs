//! Finds a text or a regex in a line, and makes the line fit to be shown with its matches marked.

use std::ops::Range;

use joblens_report::protocol::{Line, Query, RawLine};
use joblens_report::text::{printable, shortened};
use regex::bytes::Regex;

use crate::common::pattern;
use crate::source::{self, lossy};

/// The characters of a drawing that are shown.
const MAX_SHOWN: usize = 4000;
/// If a match would not be among those, this many bytes before it are shown.
const BYTES_BEFORE_MATCH: usize = 200;
/// The matches that are marked in one drawing.
const MAX_MARKS: usize = 100;
/// It stands between a bar's drawing that matches and the last one.
const REDRAWN: &str = " ↵ ";

/// A query that is ready to run.
pub(super) struct Matcher(Regex);

impl Matcher {
    pub(super) fn new(query: &Query) -> Result<Self, String> {
        let escaped = regex::escape(&query.text);
        let source = if query.is_regex {
            &query.text
        } else {
            &escaped
        };
        pattern::compile_search(source, !query.is_case_sensitive).map(Self)
    }

    /// There is none for a query without a text.
    pub(super) fn unless_empty(query: &Query) -> Result<Option<Self>, String> {
        let has_text = !query.text.is_empty();
        has_text.then(|| Self::new(query)).transpose()
    }

    /// A byte that is no UTF-8 counts as one character, as it is shown.
    pub(super) fn is_match(&self, text: &[u8]) -> bool {
        self.0.is_match(lossy(text).as_bytes())
    }

    /// The same, and quicker for a line that is known to be ASCII.
    pub(super) fn is_match_in(&self, line: &source::Line) -> bool {
        if line.is_amid_ascii {
            self.0.is_match(line.text)
        } else {
            self.is_match(line.text)
        }
    }

    fn matches(&self, text: &str) -> Vec<Range<usize>> {
        let all = self.0.find_iter(text.as_bytes()).map(|found| found.range());
        // A pattern that switches Unicode off can match a part of a character.
        let whole = all.filter(|found| text.get(found.clone()).is_some_and(|own| !own.is_empty()));
        whole.take(MAX_MARKS).collect()
    }
}

/// The line's last drawing, after the earlier one that matches if the last does not.
pub(super) fn shown(raw: &RawLine, matcher: Option<&Matcher>) -> Line {
    let mut line = Line {
        number: raw.number,
        drawings: raw.drawings,
        ..Line::default()
    };
    if let (Some(earlier), Some(matcher)) = (&raw.earlier_match, matcher)
        && !matcher.is_match(&raw.text)
    {
        add_drawing(&mut line, earlier, Some(matcher));
        line.text += REDRAWN;
    }
    add_drawing(&mut line, &raw.text, matcher);
    line
}

/// Of a long drawing it adds both ends, or the stretch around the first match.
fn add_drawing(line: &mut Line, drawing: &[u8], matcher: Option<&Matcher>) {
    let text = lossy(drawing);
    let matches = matcher.map_or_else(Vec::new, |matcher| matcher.matches(&text));
    let Some(first) = matches.first() else {
        line.text += &printable(&shortened(&text, MAX_SHOWN));
        return;
    };
    let part = part_around(&text, first.start);
    if part.start > 0 {
        line.text.push('…');
    }
    let mut done = part.start;
    for found in matches.iter().take_while(|found| found.start < part.end) {
        line.text += &printable(&text[done..found.start]);
        done = found.end.min(part.end);
        let mark_start = line.text.len();
        line.text += &printable(&text[found.start..done]);
        line.marks.push(mark_start..line.text.len());
    }
    line.text += &printable(&text[done..part.end]);
    if part.end < text.len() {
        line.text.push('…');
    }
}

/// The bytes that are shown of a text whose first match begins at `position`.
fn part_around(text: &str, position: usize) -> Range<usize> {
    if text.chars().nth(MAX_SHOWN).is_none() {
        return 0..text.len();
    }
    let start = text.floor_char_boundary(position.saturating_sub(BYTES_BEFORE_MATCH));
    let cut = text[start..].char_indices().nth(MAX_SHOWN);
    start..cut.map_or(text.len(), |(length, _)| start + length)
}
