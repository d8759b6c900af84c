//! The fields of a line of CSV or TSV.

use std::borrow::Cow;
use std::cell::RefCell;

/// How many title rows may stand above a header.
pub(crate) const MAX_TITLES: usize = 20;
/// The first row is among this many lines, with the titles and the header.
pub(crate) const MAX_LINES_TO_FIRST_ROW: usize = MAX_TITLES + 2;

/// A parser for quoted fields, with the separator that it was built for.
struct Parser {
    separator: u8,
    reader: csv_core::Reader,
}

impl Parser {
    fn new(separator: u8) -> Self {
        let reader = csv_core::ReaderBuilder::new().delimiter(separator).build();
        Self { separator, reader }
    }

    fn fields(&mut self, line: &[u8]) -> Vec<Cow<'static, [u8]>> {
        let mut text = vec![0; line.len() + 1];
        let mut ends = vec![0; line.len() + 2];
        self.reader.reset();
        let (_, _, written, ended) = self.reader.read_record(line, &mut text, &mut ends);
        // An empty input tells the parser that the last field is over.
        let (.., last) = self
            .reader
            .read_record(&[], &mut text[written..], &mut ends[ended..]);
        let ends = &ends[..ended + last];
        let starts = [0].into_iter().chain(ends.iter().copied());
        starts
            .zip(ends)
            .map(|(start, &end)| text[start..end].trim_ascii().to_vec().into())
            .collect()
    }
}

/// The fields without blanks around them. A space as the separator stands for any run of blanks.
pub(crate) fn fields(line: &[u8], separator: u8) -> Vec<Cow<'_, [u8]>> {
    if separator == b' ' {
        let words = line.split(u8::is_ascii_whitespace);
        return words
            .filter(|word| !word.is_empty())
            .map(Cow::from)
            .collect();
    }
    if !line.contains(&b'"') {
        let fields = line.split(|&byte| byte == separator);
        return fields.map(|field| field.trim_ascii().into()).collect();
    }
    // Building a parser takes far longer than a row does, so the last one is kept.
    thread_local! {
        static PARSER: RefCell<Parser> = Parser::new(b',').into();
    }
    PARSER.with_borrow_mut(|parser| {
        if parser.separator != separator {
            *parser = Parser::new(separator);
        }
        parser.fields(line)
    })
}
