//! Reads a file as an editor counts its lines: empty ones too, and a redrawn bar as one.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};

use joblens_report::protocol::{Bookmark, Place, RawLine, Stop};

use super::matcher::Matcher;
use crate::formats::{SCAN_MAGIC, flight_recorder};
use crate::source::{
    self, Cursor, Extent, Member, NO_LINES, Problem, Problems, ReadAt, for_each_line,
};

/// The bytes of a plain file that one request reads, besides the rest of a drawing.
const STRETCH_BYTES: u64 = if cfg!(test) { 4 << 10 } else { 12 << 20 };
/// Texts with zero bytes between them are joined until they are this long.
const MAX_JOINED_BYTES: usize = 1 << 20;

/// Whether a line feed ends a line. Only a file's last line can lack one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LineEnd {
    Present,
    Missing,
}

pub(super) type Visit<'a> = &'a mut dyn FnMut(&RawLine, LineEnd) -> ControlFlow<()>;

/// What to read of a file, and what to look for in each drawing.
pub(super) struct Reading<'a> {
    /// With this, only a stretch of a plain file is read.
    pub file: Option<&'a dyn ReadAt>,
    pub start: Bookmark,
    /// The lines that are visited.
    pub lines: Range<u64>,
    pub find: Option<&'a Matcher>,
    pub filter: Option<&'a Matcher>,
}

/// How a reading ended.
pub(super) struct Outcome {
    pub stop: Stop,
    /// The line at which it was stopped, or else the first that was not read to its end.
    pub reached: u64,
    pub is_packed: bool,
    pub problems: Problems,
}

impl<'a> Reading<'a> {
    /// All of a file, in one go.
    pub(super) fn all() -> Self {
        Self {
            file: None,
            start: line_start(0, 1),
            lines: 1..u64::MAX,
            find: None,
            filter: None,
        }
    }

    /// The stretch that begins at a place, or that goes on from a bookmark after it.
    pub(super) fn stretch(
        file: &'a dyn ReadAt,
        place: &Place,
        until: u64,
        bookmark: Option<Bookmark>,
    ) -> Self {
        Self {
            file: Some(file),
            start: bookmark.unwrap_or_else(|| line_start(place.known_offset, place.known_line)),
            lines: place.line..until,
            ..Self::all()
        }
    }

    /// A flight-recorder dump is read as its listing.
    pub(super) fn run(self, member: Member, visit: Visit) -> Result<Outcome, Problem> {
        if member.head.starts_with(SCAN_MAGIC) {
            return Err(Problem::unsupported(NO_LINES));
        }
        if flight_recorder::is_dump(member.head) {
            let listing = flight_recorder::listing(member.stream)?;
            return self.read_packed(&mut listing.as_bytes(), None, visit);
        }
        let Some(file) = self.file.filter(|_| member.plain_size.is_some()) else {
            return self.read_packed(member.stream, member.plain_size, visit);
        };
        let mut extent = self.rest();
        if file.size().saturating_sub(extent.start) > STRETCH_BYTES {
            extent.end = extent.start + STRETCH_BYTES;
        }
        let mut cursor = Cursor::buffered(file);
        cursor.seek(SeekFrom::Start(extent.first_byte()))?;
        let outcome = self.read(&mut cursor, extent, member.plain_size, visit);
        // A failed read must not pass for the file's end.
        match outcome.problems.of_file.first() {
            Some(problem) => Err(problem.clone()),
            None => Ok(outcome),
        }
    }

    fn rest(&self) -> Extent {
        Extent {
            start: self.start.offset,
            end: u64::MAX,
        }
    }

    /// Reads a stream that can only be had from its start.
    fn read_packed(
        self,
        stream: &mut dyn Read,
        size: Option<u64>,
        visit: Visit,
    ) -> Result<Outcome, Problem> {
        let extent = self.rest();
        io::copy(&mut stream.take(extent.first_byte()), &mut io::sink())?;
        Ok(Outcome {
            is_packed: true,
            ..self.read(stream, extent, size, visit)
        })
    }

    fn read(
        self,
        stream: &mut dyn Read,
        extent: Extent,
        size: Option<u64>,
        visit: Visit,
    ) -> Outcome {
        let first_number = self.start.line.number;
        let mut joiner = Joiner {
            line: self.start.line,
            lines: self.lines,
            find: self.find,
            filter: self.filter,
            visit,
        };
        let mut problems = Problems::default();
        let mut flow = ControlFlow::Continue(());
        let index = for_each_line(stream, extent, size, &mut problems, |drawing, _| {
            flow = joiner.advance_to(first_number + drawing.number - 1);
            if flow.is_continue() {
                joiner.add(drawing);
            }
            flow
        });
        if flow.is_continue() {
            flow = joiner.advance_to(first_number + index.line_feeds);
        }
        let reached = joiner.line.number;
        let stop = if flow.is_break() {
            Stop::Enough
        } else if extent.end < u64::MAX {
            Stop::Pause(Bookmark {
                offset: extent.end,
                line: joiner.line,
            })
        } else if joiner.visit_unended().is_break() {
            Stop::Enough
        } else {
            Stop::End
        };
        Outcome {
            stop,
            reached,
            is_packed: false,
            problems,
        }
    }
}

fn line_start(offset: u64, number: u64) -> Bookmark {
    let line = RawLine {
        number,
        ..RawLine::default()
    };
    Bookmark { offset, line }
}

/// Joins the drawings of each line. A drawing is the text between two carriage returns, such as
/// one state of a progress bar.
struct Joiner<'a, 'b> {
    line: RawLine,
    lines: Range<u64>,
    find: Option<&'a Matcher>,
    filter: Option<&'a Matcher>,
    visit: Visit<'b>,
}

impl Joiner<'_, '_> {
    /// Ends all lines before this one.
    fn advance_to(&mut self, number: u64) -> ControlFlow<()> {
        while self.line.number < number.min(self.lines.end) {
            if self.line.number >= self.lines.start {
                if self.line.drawings == 0 {
                    self.note_matches(|matcher| matcher.is_match(b""));
                }
                (self.visit)(&self.line, LineEnd::Present)?;
            }
            let mut text = std::mem::take(&mut self.line.text);
            text.clear();
            self.line = RawLine {
                number: self.line.number + 1,
                text,
                ..RawLine::default()
            };
        }
        if self.line.number < self.lines.end {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }

    /// Visits what follows the file's last line feed, if anything does.
    fn visit_unended(&mut self) -> ControlFlow<()> {
        if self.line.drawings == 0 {
            return ControlFlow::Continue(());
        }
        (self.visit)(&self.line, LineEnd::Missing)
    }

    fn add(&mut self, drawing: source::Line) {
        let line = &mut self.line;
        // A bar is wiped with spaces, which is no state of it.
        let is_wipe = line.drawings > 0 && drawing.text.trim_ascii().is_empty();
        if line.number < self.lines.start || is_wipe {
            return;
        }
        if !line.is_open || line.text.len() >= MAX_JOINED_BYTES {
            let has_match = match self.find {
                Some(_) => line.matches_find,
                None => line.matches_filter,
            };
            if has_match && line.earlier_match.is_none() {
                line.earlier_match = Some(line.text.clone());
            }
            line.text.clear();
            line.drawings += 1;
        }
        line.text.extend_from_slice(drawing.text);
        line.is_open = !drawing.ended;
        self.note_matches(|matcher| matcher.is_match_in(&drawing));
    }

    fn note_matches(&mut self, matches: impl Fn(&Matcher) -> bool + Copy) {
        let line = &mut self.line;
        line.matches_find = line.matches_find || self.find.is_some_and(matches);
        line.matches_filter = line.matches_filter || self.filter.is_some_and(matches);
    }
}
