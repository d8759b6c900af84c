//! Reads lines again, for the log viewer.

use std::ops::ControlFlow;

use joblens_report::protocol::{Line, Place, TimedLine};
use joblens_report::text::{printable, shortened};

use crate::clock;
use crate::logs::Timekeeper;
use crate::source::{self, Extent, Problems, ReadAt, for_each_line, lossy};

const LONGEST_SHOWN: usize = 4000;

pub(super) fn shown(text: &[u8]) -> String {
    shortened(&printable(&lossy(text)), LONGEST_SHOWN)
}

/// Up to `count` lines from `place` on. A compressed file is unpacked again to reach them.
pub fn excerpt(file: &dyn ReadAt, place: &Place, count: u64) -> Result<Vec<Line>, String> {
    let mut lines: Vec<Line> = Vec::new();
    from_place(file, place, &mut |number, text| {
        match lines.last_mut().filter(|line| line.number == number) {
            _ if number >= place.line.saturating_add(count) => return ControlFlow::Break(()),
            // What a terminal would show of a redrawn bar is its end.
            Some(redrawn) => redrawn.text = shortened(&format!("{} ↵ {}", redrawn.text, shown(text)), LONGEST_SHOWN),
            None => lines.push(Line { number, text: shown(text) }),
        }
        ControlFlow::Continue(())
    })?;
    Ok(lines)
}

/// Up to `count` lines from the time `from` on. A line without a time has that of the line above.
pub fn timed_excerpt(file: &dyn ReadAt, place: &Place, from: f64, count: usize) -> Result<Vec<TimedLine>, String> {
    let (mut lines, mut keeper, mut time) = (Vec::new(), Timekeeper::default(), f64::NEG_INFINITY);
    from_place(file, place, &mut |number, text| {
        time = keeper.time_of(text).map_or(time, clock::without_year);
        if time >= from {
            let (path, line) = (place.path.clone(), Line { number, text: shown(text) });
            lines.push(TimedLine { time, clock: clock::to_the_millisecond(time), path, line });
        }
        if lines.len() < count { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    Ok(lines)
}

fn from_place(
    file: &dyn ReadAt,
    place: &Place,
    visit: &mut dyn FnMut(u64, &[u8]) -> ControlFlow<()>,
) -> Result<(), String> {
    let extent = Extent { start: place.known_offset, end: u64::MAX };
    source::from_offset(&place.input, file, &place.path, extent.first_byte(), &mut |stream| {
        let mut problems = Problems::default();
        for_each_line(stream, extent, None, &mut problems, |piece, _| match place.known_line + piece.number - 1 {
            number if number >= place.line => visit(number, piece.text),
            _ => ControlFlow::Continue(()),
        });
    })
}
