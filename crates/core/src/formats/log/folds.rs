//! Joins the pieces into which a terminal folded long lines, as in a log copied from a screen.
//!
//! A fold may cut `2350.8` into `2` and `350.8`, and both would be read as numbers.

use std::collections::BTreeSet;

use crate::common::pattern::pattern;
use crate::source::Line;

/// No terminal that a job is watched in is narrower than this.
const MIN_WIDTH: usize = 60;
/// Terminals are often given a multiple of this many columns.
const ROUND_WIDTH: usize = 10;
/// A log counts as folded if so many of its first lines seem to end inside a number.
const MIN_CUT_NUMBERS: usize = 3;
/// Lines begin alike if this many bytes agree, whatever their numbers are.
const COMPARED_BYTES: usize = 8;
/// A line is not made longer than this by joining.
const MAX_JOINED_BYTES: usize = 1 << 16;

/// The width at which a log with these first lines was folded, if it was.
///
/// The widest lines of many logs are equally long by their format. So what follows them must also
/// go on with a number, and the width must be round, or be shared by lines of different kinds.
pub(super) fn width_of(lines: &[&[u8]]) -> Option<usize> {
    let width = lines.iter().map(|line| columns(line)).max()?;
    let full = lines.windows(2).filter(|pair| columns(pair[0]) == width);
    let joints: Vec<&[&[u8]]> = full.collect();
    let folds = || joints.iter().filter(|pair| goes_on(pair[0], pair[1]));
    let cut_numbers = folds().filter(|pair| cuts_number(pair[0], pair[1]));
    let kinds: BTreeSet<Vec<u8>> = folds().map(|pair| beginning(pair[0])).collect();
    let is_folded = width >= MIN_WIDTH
        && cut_numbers.count() >= MIN_CUT_NUMBERS
        && 2 * folds().count() > joints.len()
        && (width.is_multiple_of(ROUND_WIDTH) || kinds.len() > 1);
    is_folded.then_some(width)
}

/// A character is one column, and the bytes that continue one are none.
fn columns(text: &[u8]) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    text.iter().filter(|byte| **byte & 0xc0 != 0x80).count()
}

/// The start of a line, with each number and the blanks before it as one `0`.
fn beginning(line: &[u8]) -> Vec<u8> {
    let shape = pattern!(r" *[0-9]+").replace_all(line, b"0");
    shape.iter().take(COMPARED_BYTES).copied().collect()
}

/// Whether `next` can be the rest of `line`, and is no line of its own.
fn goes_on(line: &[u8], next: &[u8]) -> bool {
    let own_start = pattern!(r"^ ?\[?(?:\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d)|^ *\d+%\||^\d+: ");
    !own_start.is_match(next) && beginning(line) != beginning(next)
}

fn cuts_number(line: &[u8], next: &[u8]) -> bool {
    let inside_number =
        pattern!(r"^(?:.\d\d.|\d\.\d.|.\d\.\d|.\d[eE][-+]|\d[eE][-+]\d|[eE][-+]\d.)");
    match (line.last_chunk::<2>(), next.first_chunk::<2>()) {
        (Some(end), Some(start)) => inside_number.is_match(&[*end, *start].concat()),
        _ => false,
    }
}

/// Takes the pieces of a folded log, and gives its whole lines.
pub(super) struct Unfolder {
    width: usize,
    /// The pieces so far of a line that may go on.
    text: Vec<u8>,
    /// The first of those pieces, without its text.
    first: Option<Line<'static>>,
    /// The number that the next piece must have.
    next_number: u64,
}

impl Unfolder {
    pub(super) fn new(width: usize) -> Self {
        Self {
            width,
            text: Vec::new(),
            first: None,
            next_number: 0,
        }
    }

    /// Takes a piece, and gives `visit` the lines that are now known to be whole.
    pub(super) fn push(&mut self, piece: Line, mut visit: impl FnMut(Line)) {
        let continues = self.first.is_some()
            && piece.number == self.next_number
            && self.text.len() < MAX_JOINED_BYTES
            && goes_on(&self.text, piece.text);
        if !continues {
            self.flush(&mut visit);
        }
        let first = self.first.get_or_insert(Line { text: &[], ..piece });
        first.ended = piece.ended;
        first.is_amid_ascii &= piece.is_amid_ascii;
        self.text.extend_from_slice(piece.text);
        self.next_number = piece.number + 1;
        if columns(piece.text) != self.width {
            self.flush(visit);
        }
    }

    /// Gives `visit` the line that is being joined, if there is one.
    pub(super) fn flush(&mut self, mut visit: impl FnMut(Line)) {
        if let Some(first) = self.first.take() {
            let text = &self.text[..];
            visit(Line { text, ..first });
        }
        self.text.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::width_of;
    use crate::testing::{lines, log};

    fn step_line(step: u32) -> String {
        format!(
            "2025-03-04 09:00:{step:02} INFO trainer: step {step:4} | loss 0.5125 | lr 0.0003 | \
             speed 12345.5 samples/s | grad norm 1.25 | memory 31.5 GiB | loss scale 65536"
        )
    }

    #[test]
    fn a_log_gives_the_same_series_wherever_a_fold_cuts_its_rate() {
        let rate_at = step_line(1).find("12345.5").unwrap();
        let whole = log(&lines(1..=20, step_line));
        for cut in 1..7 {
            let indent = " ".repeat(90 - rate_at - cut);
            let folded = lines(1..=20, |step| {
                let line = step_line(step).replace("INFO", &format!("INFO{indent}"));
                format!("{}\n{}", &line[..90], &line[90..])
            });
            assert_eq!(log(&folded)["series"], whole["series"], "{cut}");
        }
    }

    #[test]
    fn lines_that_are_equally_long_by_their_format_are_not_joined() {
        let numbers = |step: u32| format!("{step:<5} loss {:69.4}", 0.5);
        let dated = |step| format!("step {step:3} loss {:66.4}\n2025-03-04 09:00:00 saved", 0.5);
        for text in [lines(1..=20, numbers), lines(1..=20, dated)] {
            let lines: Vec<&[u8]> = text.lines().map(str::as_bytes).collect();
            assert_eq!(lines[0].len(), 80);
            assert_eq!(width_of(&lines), None);
        }
    }
}
