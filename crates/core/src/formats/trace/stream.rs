//! Walks a trace's container, one event at a time: an object or a bare array, whole or cut off.

use std::io::{self, Read};

use crate::common::pattern::pattern;
use crate::source::json::Fault;
use crate::source::{Cursor, Problems, json};

/// An event or a top-level value may be this long.
const LONGEST_VALUE: usize = 64 << 20;
const LOOK_AHEAD: usize = 1 << 20;
/// An event that never closes costs a search far ahead. After this many, an event must end before the next seems to begin.
const MAX_UNCLOSED: u32 = 8;

/// Each field as it is written, and empty if it is absent.
#[derive(Clone, Copy, Default)]
pub(crate) struct Event<'a> {
    pub whole: &'a [u8],
    pub offset: u64,
    /// 0 if there is none.
    pub phase: u8,
    pub name: &'a [u8],
    pub category: &'a [u8],
    pub pid: &'a [u8],
    pub tid: &'a [u8],
    pub time: &'a [u8],
    pub duration: &'a [u8],
    pub id: &'a [u8],
    pub arguments: &'a [u8],
}

impl<'a> Event<'a> {
    fn at(text: &'a [u8], offset: u64) -> Result<Self, Fault> {
        let mut event = Self {
            offset,
            ..Self::default()
        };
        let length = json::each_field(text, |key, value| match key {
            b"ph" => event.phase = json::unquoted(value).first().copied().unwrap_or(0),
            b"name" => event.name = value,
            b"cat" => event.category = value,
            b"pid" => event.pid = value,
            b"tid" => event.tid = value,
            b"ts" => event.time = value,
            b"dur" => event.duration = value,
            b"id" => event.id = value,
            b"args" => event.arguments = value,
            _ => {}
        })?;
        Ok(Self {
            whole: &text[..length],
            ..event
        })
    }
}

pub(crate) trait Sink {
    /// An error says why the event cannot be used.
    fn event(&mut self, event: &Event) -> Result<(), &'static str>;
    fn top_level(&mut self, _key: &[u8], _value: &[u8]) {}
    /// Lets the walk end early.
    fn has_failed(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Start,
    AmongKeys,
    AmongEvents,
    /// After a broken event, looking for the next.
    Lost,
    End,
}

struct Window<'a> {
    stream: &'a mut dyn Read,
    buffer: Vec<u8>,
    /// What is unread is `at..filled`.
    at: usize,
    filled: usize,
    /// The offset of the buffer's start.
    offset: u64,
    /// A place in the buffer, and its line.
    counted: (usize, u64),
    is_last: bool,
}

impl Window<'_> {
    fn line(&mut self) -> u64 {
        let feeds = memchr::memchr_iter(b'\n', &self.buffer[self.counted.0..self.at]).count();
        self.counted = (self.at, self.counted.1 + feeds as u64);
        self.counted.1
    }

    fn refill(&mut self, problems: &mut Problems) {
        self.counted = (0, self.line());
        self.buffer.copy_within(self.at..self.filled, 0);
        (self.offset, self.filled, self.at) =
            (self.offset + self.at as u64, self.filled - self.at, 0);
        // Small files get small buffers.
        let block = (4 * self.buffer.len())
            .clamp(64 << 10, Cursor::BLOCK + LOOK_AHEAD)
            .max(2 * self.filled);
        self.buffer.resize(block.max(self.buffer.len()), 0);
        while !self.is_last && self.filled < self.buffer.len() {
            match self.stream.read(&mut self.buffer[self.filled..]) {
                Ok(count) => (self.filled, self.is_last) = (self.filled + count, count == 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    problems.of_file(format!(
                        "it is cut short or damaged ({error}); what came before was read"
                    ));
                    self.is_last = true;
                }
            }
        }
    }
}

/// Gives the number of line feeds, and of bytes.
pub(crate) fn walk(
    stream: &mut dyn Read,
    sink: &mut dyn Sink,
    problems: &mut Problems,
) -> (u64, u64) {
    let mut window = Window {
        stream,
        buffer: Vec::new(),
        at: 0,
        filled: 0,
        offset: 0,
        counted: (0, 1),
        is_last: false,
    };
    let (mut place, mut is_bare, mut unclosed) = (Place::Start, false, 0);
    while place != Place::End && !sink.has_failed() {
        window.at = json::skip_blanks(&window.buffer[..window.filled], window.at);
        let (text, offset) = (
            &window.buffer[window.at..window.filled],
            window.offset + window.at as u64,
        );
        let mut refusal = None;
        let step = match (place, text.first()) {
            (_, None) => Err(Fault::Short),
            (Place::AmongEvents, Some(b'{')) => {
                let next = if unclosed < MAX_UNCLOSED {
                    None
                } else {
                    next_event(text)
                };
                let event = Event::at(&text[..next.unwrap_or(text.len())], offset);
                event
                    .map_err(|fault| next.map_or(fault, |_| Fault::Broken))
                    .map(|event| {
                        refusal = sink.event(&event).err();
                        (event.whole.len(), place)
                    })
            }
            (Place::AmongEvents | Place::AmongKeys, Some(b','))
            | (Place::Start, Some(0xef | 0xbb | 0xbf)) => Ok((1, place)),
            (Place::AmongEvents, Some(b']')) => Ok((
                1,
                if is_bare {
                    Place::End
                } else {
                    Place::AmongKeys
                },
            )),
            (Place::AmongKeys, Some(b'}')) => Ok((1, Place::End)),
            (Place::AmongKeys, _) => json::key(text, 0).and_then(|(key, start)| {
                if key == b"traceEvents" && *text.get(start).ok_or(Fault::Short)? == b'[' {
                    return Ok((start + 1, Place::AmongEvents));
                }
                let end = json::value_end(text, start)?;
                sink.top_level(key, &text[start..end]);
                Ok((end, place))
            }),
            (Place::Start, Some(b'{')) if !is_event(text) => Ok((1, Place::AmongKeys)),
            (Place::Start, Some(first @ (b'[' | b'{'))) => {
                is_bare = true;
                Ok((usize::from(*first == b'['), Place::AmongEvents))
            }
            (Place::Lost, _) => match next_event(text) {
                Some(start) => Ok((start, Place::AmongEvents)),
                None if text.len() > 256 => Ok((text.len() - 256, place)),
                None => Err(Fault::Short),
            },
            _ => Err(Fault::Broken),
        };
        let is_empty = text.is_empty();
        match step {
            Ok((length, next)) => {
                if let Some(reason) = refusal {
                    problems.at_line(window.line(), || {
                        format!("an event was skipped, as {reason}")
                    });
                }
                (window.at, place) = (window.at + length, next);
            }
            Err(Fault::Short) if !window.is_last && text.len() < LONGEST_VALUE => {
                window.refill(problems)
            }
            Err(Fault::Short)
                if window.is_last
                    && (place != Place::AmongEvents || next_event(text).is_none()) =>
            {
                // Horovod never closes its array, and the format allows that.
                if !(is_bare && is_empty) {
                    problems.at_line(window.line(), || {
                        "the trace is cut off here; its whole events were read".to_string()
                    });
                }
                break;
            }
            Err(fault) => {
                unclosed += u32::from(fault == Fault::Short);
                let reason =
                    "this is not JSON, or is over 64 MiB long; reading went on at the next event";
                problems.at_line(window.line(), || reason.to_string());
                (window.at, place) = (window.at + 1, Place::Lost);
            }
        }
    }
    // Reading to the end lets a checksum be checked, and shows a second trace behind the first.
    while place == Place::End {
        window.at = json::skip_blanks(&window.buffer[..window.filled], window.at);
        if window.at < window.filled {
            problems.at_line(window.line(), || {
                "there is more after the end of the trace, which was not read".to_string()
            });
        }
        if window.at < window.filled || window.is_last {
            place = Place::Lost;
        } else {
            window.refill(problems);
        }
    }
    window.at = window.filled;
    (window.line() - 1, window.offset + window.filled as u64)
}

fn next_event(text: &[u8]) -> Option<usize> {
    let start = pattern!(r#"(?:\}\s*,|\n)\s*(\{)\s*"(?:ph|name|pid|cat|ts|tid)"\s*:"#)
        .captures(text)?
        .get(1)?;
    Some(start.start())
}

/// Events on lines of their own, with no array around them, are a trace too.
fn is_event(text: &[u8]) -> bool {
    Event::at(text, 0).is_ok_and(|event| event.phase != 0)
}

pub(crate) fn is_trace(head: &[u8]) -> bool {
    let text = head
        .strip_prefix(b"\xef\xbb\xbf")
        .unwrap_or(head)
        .trim_ascii_start();
    match text.first() {
        Some(b'[') => pattern!(r#"^\[\s*\{(?s:.)*?"ph"\s*:\s*"\w""#).is_match(text),
        // Kineto's list of process groups can fill the head before the events begin.
        Some(b'{') => {
            is_event(text)
                || pattern!(r#""(traceEvents|distributedInfo|deviceProperties)"\s*:\s*[\[{]"#)
                    .is_match(text)
        }
        _ => false,
    }
}
