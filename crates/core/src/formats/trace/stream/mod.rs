//! Walks through a trace one event at a time, without holding the file in memory.
//!
//! A stream goes in, and a [`Sink`] gets its events. They may stand in an object's `traceEvents`,
//! in a bare array or on lines of their own. The file may be cut off, and after a broken event the
//! walk goes on at the next one.

mod event;
mod window;

use std::io::Read;

use joblens_report::text::counted;

pub(crate) use self::event::{Event, Outcome, SkipReason};
use self::window::Window;
use crate::common::pattern::pattern;
use crate::source::json::{self, Fault};
use crate::source::{LineIndex, Problem, ProblemKind, Problems};

/// An event or a top-level value may be this long.
const MAX_VALUE_LENGTH: usize = 64 << 20;
/// An event that never closes costs a search far ahead. After this many of them, an event must
/// end before the next one seems to begin.
const MAX_UNCLOSED: u32 = 8;
/// A search for the next event keeps this many bytes, in case the buffer ends inside its start.
const SEARCH_OVERLAP: usize = 256;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Takes what a walk finds.
pub(crate) trait Sink {
    fn event(&mut self, event: &Event) -> Outcome;

    /// Takes a field that stands beside `traceEvents`.
    fn top_level(&mut self, _key: &[u8], _value: &[u8]) {}

    /// Whether the walk should end early.
    fn has_failed(&self) -> bool;
}

/// Gives `sink` the events of the stream, and returns how much of it was read.
pub(crate) fn walk(
    stream: &mut dyn Read,
    sink: &mut impl Sink,
    problems: &mut Problems,
) -> LineIndex {
    let mut window = Window::new(stream);
    let mut parser = Parser::default();
    while parser.place != Place::End && !sink.has_failed() {
        window.skip_blanks();
        match parser.step(window.unread(), window.offset(), sink) {
            Ok(Step { length, outcome }) => {
                if let Some(reason) = outcome.skipped {
                    problems.at_line(window.line(), || reason.problem());
                }
                if outcome.undecodable > 0 {
                    problems.at_line(window.line(), || not_utf8(outcome.undecodable));
                }
                window.advance(length);
            }
            Err(Fault::Short) if can_read_more(&window) => window.refill(problems),
            Err(Fault::Short) if window.is_exhausted() && !parser.can_resume(window.unread()) => {
                // Horovod never closes its array, and the format allows that.
                if !(parser.is_bare && window.unread().is_empty()) {
                    let message = "the trace is cut off here; its whole events were read";
                    problems.at_line(window.line(), || Problem::damaged(message));
                }
                break;
            }
            Err(fault) => {
                let message =
                    "this is not JSON, or is over 64 MiB long; reading went on at the next event";
                problems.at_line(window.line(), || Problem::bad_record(message));
                parser.unclosed += u32::from(fault == Fault::Short);
                parser.place = Place::AfterFault;
                window.advance(1);
            }
        }
    }
    if parser.place == Place::End {
        expect_end(&mut window, problems);
    }
    window.into_index()
}

/// No encoding can be named for a trace, since JSON is UTF-8.
fn not_utf8(characters: u64) -> Problem {
    let lost = counted(characters, "character");
    let message = format!("a name is not UTF-8, as JSON must be, and loses {lost}");
    Problem::new(ProblemKind::Undecodable, message)
}

fn can_read_more(window: &Window) -> bool {
    !window.is_exhausted() && window.unread().len() < MAX_VALUE_LENGTH
}

/// Reads on after the trace. That lets a checksum be checked, and shows a second trace.
fn expect_end(window: &mut Window, problems: &mut Problems) {
    window.skip_blanks();
    while window.unread().is_empty() && !window.is_exhausted() {
        window.refill(problems);
        window.skip_blanks();
    }
    if !window.unread().is_empty() {
        let message = "there is more after the end of the trace, which was not read";
        problems.at_line(window.line(), || Problem::damaged(message));
    }
}

/// Where in the trace's structure the next byte is.
#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Start,
    AmongKeys,
    AmongEvents,
    /// The next event has yet to be found.
    AfterFault,
    End,
}

#[derive(Default)]
struct Parser {
    place: Place,
    /// The events are not inside an object.
    is_bare: bool,
    /// How many events never closed.
    unclosed: u32,
}

/// The bytes that the parser took at once, and what came of them if they were an event.
struct Step {
    length: usize,
    outcome: Outcome,
}

impl Parser {
    /// Takes one event, one top-level field or one mark from the start of `text`.
    #[inline]
    fn step(&mut self, text: &[u8], offset: u64, sink: &mut impl Sink) -> Result<Step, Fault> {
        let first = *text.first().ok_or(Fault::Short)?;
        let (length, next) = match (self.place, first) {
            (Place::AmongEvents, b'{') => return self.take_event(text, offset, sink),
            (Place::AmongEvents | Place::AmongKeys, b',') => (1, self.place),
            (Place::AmongEvents, b']') if self.is_bare => (1, Place::End),
            (Place::AmongEvents, b']') => (1, Place::AmongKeys),
            (Place::AmongKeys, b'}') => (1, Place::End),
            (Place::AmongKeys, _) => take_top_level(text, sink)?,
            (Place::Start, _) if BYTE_ORDER_MARK.contains(&first) => (1, Place::Start),
            (Place::Start, b'{') if !is_event(text) => (1, Place::AmongKeys),
            (Place::Start, b'[' | b'{') => {
                self.is_bare = true;
                (usize::from(first == b'['), Place::AmongEvents)
            }
            (Place::AfterFault, _) => match next_event(text) {
                Some(start) => (start, Place::AmongEvents),
                None if text.len() > SEARCH_OVERLAP => (text.len() - SEARCH_OVERLAP, self.place),
                None => return Err(Fault::Short),
            },
            _ => return Err(Fault::Broken),
        };
        self.place = next;
        Ok(Step {
            length,
            outcome: Outcome::default(),
        })
    }

    #[inline]
    fn take_event(&self, text: &[u8], offset: u64, sink: &mut impl Sink) -> Result<Step, Fault> {
        let limit = if self.unclosed < MAX_UNCLOSED {
            None
        } else {
            next_event(text)
        };
        match Event::parse(&text[..limit.unwrap_or(text.len())], offset) {
            Ok(event) => Ok(Step {
                length: event.whole.len(),
                outcome: sink.event(&event),
            }),
            Err(_) if limit.is_some() => Err(Fault::Broken),
            Err(fault) => Err(fault),
        }
    }

    /// Whether `text` begins with an event that never closes, and has another one after it.
    fn can_resume(&self, text: &[u8]) -> bool {
        self.place == Place::AmongEvents && next_event(text).is_some()
    }
}

/// Takes a whole field, or only the start of `traceEvents`. Gives the length and the next place.
fn take_top_level(text: &[u8], sink: &mut impl Sink) -> Result<(usize, Place), Fault> {
    let (key, start) = json::key(text, 0)?;
    if key == b"traceEvents" && *text.get(start).ok_or(Fault::Short)? == b'[' {
        return Ok((start + 1, Place::AmongEvents));
    }
    let end = json::value_end(text, start)?;
    sink.top_level(key, &text[start..end]);
    Ok((end, Place::AmongKeys))
}

/// Where the next event seems to begin, judging by what stands around its brace.
fn next_event(text: &[u8]) -> Option<usize> {
    let start = pattern!(r#"(?:\}\s*,|\n)\s*(\{)\s*"(?:ph|name|pid|cat|ts|tid)"\s*:"#);
    Some(start.captures(text)?.get(1)?.start())
}

fn is_event(text: &[u8]) -> bool {
    Event::parse(text, 0).is_ok_and(|event| event.phase.is_some())
}

/// Whether a file that begins with `head` is a trace.
pub(super) fn is_trace(head: &[u8]) -> bool {
    let text = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head);
    let text = text.trim_ascii_start();
    match text.first() {
        Some(b'[') => pattern!(r#"^\[\s*\{(?s:.)*?"ph"\s*:\s*"\w""#).is_match(text),
        Some(b'{') => {
            // Kineto's list of process groups can fill the head before the events begin.
            let keys = pattern!(r#""(traceEvents|distributedInfo|deviceProperties)"\s*:\s*[\[{]"#);
            is_event(text) || keys.is_match(text)
        }
        _ => false,
    }
}
