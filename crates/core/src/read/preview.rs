//! Tries a rule on the start of a log, while the user types it.

use std::io::Read;
use std::ops::ControlFlow;

use joblens_report::protocol::{Line, Place, Preview};
use joblens_report::rules::Rule;
use joblens_report::text::{printable, shortened};

use crate::logs::{Extractor, check_rule};
use crate::source::{self, Extent, Input, Problems, ReadAt, for_each_line, lossy};

const BYTES_TRIED: u64 = 2 << 20;
const LINES_SHOWN: usize = 6;

/// Without a rule, gives the last of those lines that have numbers, for the user to point at.
pub fn preview(file: &dyn ReadAt, place: &Place, rule: Option<&Rule>) -> Result<Preview, String> {
    let extractor = rule.map(|rule| check_rule(rule).and_then(|()| Extractor::new(rule))).transpose()?;
    let mut preview = Preview::default();
    source::walk(&place.input, Input::File(file), &mut |found| {
        let Some(member) = found.ok().filter(|member| member.path == place.path) else { return };
        for_each_line(&mut member.stream.take(BYTES_TRIED), Extent::ALL, None, &mut Problems::default(), |line, _| {
            let value =
                extractor.as_ref().and_then(|extractor| extractor.value(line.text)).filter(|value| value.is_finite());
            preview.matches += u64::from(value.is_some());
            let is_shown = match &extractor {
                Some(extractor) => preview.lines.len() < LINES_SHOWN && extractor.applies_to(line.text),
                None => line.text.iter().filter(|byte| byte.is_ascii_digit()).count() >= 3 && line.text.len() <= 600,
            };
            if is_shown {
                if preview.lines.len() == LINES_SHOWN {
                    preview.lines.remove(0);
                }
                preview
                    .lines
                    .push((Line { number: line.number, text: shortened(&printable(&lossy(line.text)), 600) }, value));
            }
            ControlFlow::Continue(())
        });
    });
    Ok(preview)
}
