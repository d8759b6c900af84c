//! Reads lines again, to show evidence in its context.

use std::io::{self, Read};
use std::ops::ControlFlow;

use joblens_report::protocol::{Line, Place};
use joblens_report::text::{printable, shortened};

use crate::source::{self, Cursor, Extent, Input, Problems, ReadAt, for_each_line, lossy};

const LONGEST_SHOWN: usize = 4000;

/// Up to `count` lines from `place` on. A compressed file is unpacked again to reach them.
pub fn excerpt(file: &dyn ReadAt, place: &Place, count: u64) -> Result<Vec<Line>, String> {
    let extent = Extent { start: place.known_offset, end: u64::MAX };
    let mut result = None;
    source::walk(&place.input, Input::File(file), &mut |found| match found {
        _ if result.is_some() => {}
        Ok(member) if member.path == place.path && member.plain_size.is_some() => {
            result = Some(Ok(collect(&mut Cursor::at(file, extent.first_byte()), extent, place, count)));
        }
        Ok(member) if member.path == place.path => {
            let skipped = io::copy(&mut member.stream.take(extent.first_byte()), &mut io::sink());
            result =
                Some(skipped.map(|_| collect(member.stream, extent, place, count)).map_err(|error| error.to_string()));
        }
        Err((path, reason)) if path == place.path => result = Some(Err(reason)),
        _ => {}
    });
    result.unwrap_or_else(|| Err(format!("{} is no longer in {}", place.path, place.input)))
}

fn collect(stream: &mut dyn Read, extent: Extent, place: &Place, count: u64) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for_each_line(stream, extent, None, &mut Problems::default(), |piece, _| {
        let number = place.known_line + piece.number - 1;
        if number >= place.line.saturating_add(count) {
            return ControlFlow::Break(());
        }
        if number >= place.line {
            let text = shortened(&printable(&lossy(piece.text)), LONGEST_SHOWN);
            match lines.last_mut().filter(|line| line.number == number) {
                Some(redrawn) => redrawn.text = shortened(&format!("{} ↵ {text}", redrawn.text), LONGEST_SHOWN),
                None => lines.push(Line { number, text }),
            }
        }
        ControlFlow::Continue(())
    });
    lines
}
