//! Tries a rule on the start of a log, while the user types it.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::ControlFlow;

use joblens_report::protocol::{Line, Place, Preview};
use joblens_report::rules::Rule;
use joblens_report::text::{printable, shortened};
use rustc_hash::FxHashMap;

use crate::logs::{Extractor, check_rule};
use crate::source::{self, Extent, Problems, ReadAt, for_each_line, lossy};

const BYTES_TRIED: u64 = 2 << 20;
const LINES_SHOWN: usize = 6;

/// Without a rule, gives the last line of each of the commonest shapes with numbers, for the user to point at.
pub fn preview(file: &dyn ReadAt, place: &Place, rule: Option<&Rule>) -> Result<Preview, String> {
    let extractor = rule.map(|rule| check_rule(rule).and_then(|()| Extractor::new(rule))).transpose()?;
    let mut preview = Preview::default();
    let mut shapes: FxHashMap<Vec<u8>, (u64, Line)> = FxHashMap::default();
    source::with_text(&place.input, file, &place.path, |member| {
        for_each_line(&mut member.stream.take(BYTES_TRIED), Extent::ALL, None, &mut Problems::default(), |line, _| {
            let shown = || Line { number: line.number, text: shortened(&printable(&lossy(line.text)), 600) };
            if let Some(extractor) = &extractor {
                let value = extractor.value(line.text).filter(|value| value.is_finite());
                preview.matches += u64::from(value.is_some());
                if preview.lines.len() < LINES_SHOWN && extractor.applies_to(line.text) {
                    preview.lines.push((shown(), value));
                }
            } else if line.text.len() <= 600 && line.text.iter().any(u8::is_ascii_digit) {
                let shape: Vec<u8> = line.text.iter().copied().filter(|byte| !b"0123456789. ".contains(byte)).collect();
                let count = shapes.get(&shape).map_or(0, |(count, _)| *count);
                shapes.insert(shape, (count + 1, shown()));
            }
            ControlFlow::Continue(())
        });
        Ok(())
    })?;
    let commonest: BTreeMap<_, _> = shapes.into_values().map(|(count, line)| ((count, line.number), line)).collect();
    preview.lines.extend(commonest.into_values().rev().take(LINES_SHOWN).map(|line| (line, None)));
    Ok(preview)
}
