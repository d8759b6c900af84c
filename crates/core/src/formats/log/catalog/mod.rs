//! What joblens knows of frameworks and failures.
//!
//! The files in `knowledge/` go in, which the build script has gathered into JSON. Out comes the
//! [`Catalog`], which finds all that a skeleton may be in one search. docs/contributing/adding.md
//! explains the files.

mod advice;
mod event_pattern;
mod framework;
mod lazy_regex;

use std::mem::take;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

pub(crate) use self::advice::{Advice, Recording};
pub(super) use self::event_pattern::EventMatch;
pub(crate) use self::event_pattern::{EventKind, EventPattern, FailureKind};
pub(super) use self::framework::KnownLine;
pub(crate) use self::framework::{Averaging, Framework, Headline, Scope};

#[cfg(not(test))]
const KNOWLEDGE: &str = include_str!(concat!(env!("OUT_DIR"), "/knowledge.json"));
#[cfg(test)]
const KNOWLEDGE: &str = include_str!(concat!(env!("OUT_DIR"), "/with_samples.json"));

/// The name of the knowledge files whose lines are of no one framework.
pub(super) const COMMON: &str = "common";

/// An entry of the catalog whose text is in a skeleton, with its position in its list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trigger {
    Framework(usize),
    Line(usize),
    Event(usize),
}

/// The entries of all knowledge files, in the order of the files.
pub(super) struct Catalog {
    pub frameworks: Vec<Framework>,
    pub events: Vec<EventPattern>,
    pub lines: Vec<KnownLine>,
    advice: Vec<Advice>,
    /// Searches for the texts of all entries at once.
    texts: AhoCorasick,
    /// The entry that each of those texts belongs to.
    triggers: Vec<Trigger>,
}

pub(super) fn catalog() -> &'static Catalog {
    static CATALOG: LazyLock<Catalog> = LazyLock::new(Catalog::load);
    &CATALOG
}

impl Catalog {
    fn load() -> Self {
        let mut frameworks: Vec<Framework> =
            serde_json::from_str(KNOWLEDGE).expect("a test loads the knowledge files");
        let mut events = Vec::new();
        let mut lines = Vec::new();
        let mut advice = Vec::new();
        for framework in &mut frameworks {
            for event in &mut framework.events {
                event.is_of_framework = framework.name != COMMON;
            }
            events.append(&mut framework.events);
            advice.append(&mut framework.advice);
            lines.extend(take(&mut framework.lines).into_iter().map(for_skeletons));
        }

        let mut texts = Vec::new();
        let mut triggers = Vec::new();
        let mut add = |own_texts: &[String], trigger: Trigger| {
            for text in own_texts {
                texts.push(with_placeholders(text));
                triggers.push(trigger);
            }
        };
        for (position, framework) in frameworks.iter().enumerate() {
            add(&framework.recognise, Trigger::Framework(position));
        }
        for (position, event) in events.iter().enumerate() {
            add(&event.text, Trigger::Event(position));
        }
        for (position, line) in lines.iter().enumerate() {
            add(std::slice::from_ref(&line.text), Trigger::Line(position));
        }
        let texts = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(texts)
            .expect("the texts are few");
        Self {
            frameworks,
            events,
            lines,
            advice,
            texts,
            triggers,
        }
    }

    /// All that a line of this skeleton may be, in the order of the files.
    pub(super) fn triggers(&self, skeleton: &[u8]) -> Vec<Trigger> {
        let mut found: Vec<Trigger> = self
            .texts
            .find_overlapping_iter(skeleton)
            .map(|hit| self.triggers[hit.pattern()])
            .collect();
        found.sort();
        found.dedup();
        found
    }

    /// The position of the first event pattern that means just this.
    pub(super) fn position_of(&self, kind: EventKind, failure: Option<FailureKind>) -> usize {
        let first = self.event_positions(kind, failure).next();
        first.expect("the knowledge files have a pattern for each kind that the code asks for")
    }

    /// The position of an end that is believed whatever the plan was, as a framework's is.
    pub(super) fn position_of_certain_end(&self) -> usize {
        let mut ends = self.event_positions(EventKind::End, None);
        let certain = ends.find(|position| self.events[*position].is_of_framework);
        certain.expect("the knowledge files have a framework with an end")
    }

    /// The positions of the event patterns that mean just this.
    pub(super) fn event_positions(
        &self,
        kind: EventKind,
        failure: Option<FailureKind>,
    ) -> impl Iterator<Item = usize> {
        let patterns = self.events.iter().enumerate();
        patterns
            .filter(move |(_, pattern)| pattern.means == kind && pattern.kind == failure)
            .map(|(position, _)| position)
    }
}

/// The files write `#` where a skeleton has the placeholder of a number.
fn with_placeholders(text: &str) -> String {
    text.replace('#', "\x01")
}

fn for_skeletons(mut line: KnownLine) -> KnownLine {
    line.pattern.source = with_placeholders(&line.pattern.source);
    line
}
