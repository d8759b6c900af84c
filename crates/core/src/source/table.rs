//! The fields of a line of CSV or TSV.

use std::borrow::Cow;

/// Title rows above a header, at most.
pub(crate) const MAX_TITLES: usize = 20;

/// A space as the separator stands for any run of blanks.
pub(crate) fn fields(line: &[u8], separator: u8) -> Vec<Cow<'_, [u8]>> {
    if separator == b' ' {
        return line
            .split(u8::is_ascii_whitespace)
            .filter(|field| !field.is_empty())
            .map(Cow::from)
            .collect();
    }
    if !line.contains(&b'"') {
        return line
            .split(|&byte| byte == separator)
            .map(|field| field.trim_ascii().into())
            .collect();
    }
    thread_local! {
        static PARSER: std::cell::RefCell<(u8, csv_core::Reader)> = (b',', csv_core::Reader::new()).into();
    }
    // Building a parser takes far longer than a row does.
    PARSER.with_borrow_mut(|(built_for, parser)| {
        if *built_for != separator {
            (*built_for, *parser) = (
                separator,
                csv_core::ReaderBuilder::new().delimiter(separator).build(),
            );
        }
        parser.reset();
        let (mut text, mut ends) = (vec![0; line.len() + 1], vec![0; line.len() + 2]);
        let (_, _, written, ended) = parser.read_record(line, &mut text, &mut ends);
        let count = ended
            + parser
                .read_record(&[], &mut text[written..], &mut ends[ended..])
                .3;
        let starts = [0].into_iter().chain(ends.iter().copied());
        starts
            .zip(&ends[..count])
            .map(|(start, &end)| text[start..end].trim_ascii().to_vec().into())
            .collect()
    })
}
