//! The fields and numbers of a line of CSV or TSV.

use std::borrow::Cow;

/// A space as the separator stands for any run of blanks.
pub(crate) fn fields(line: &[u8], separator: u8) -> Vec<Cow<'_, [u8]>> {
    if separator == b' ' {
        return line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty()).map(Cow::from).collect();
    }
    if !line.contains(&b'"') {
        return line.split(|&byte| byte == separator).map(|field| field.trim_ascii().into()).collect();
    }
    thread_local! {
        static PARSER: std::cell::RefCell<(u8, csv_core::Reader)> = (b',', csv_core::Reader::new()).into();
    }
    // Building a parser takes far longer than a row does.
    PARSER.with_borrow_mut(|(built_for, parser)| {
        if *built_for != separator {
            (*built_for, *parser) = (separator, csv_core::ReaderBuilder::new().delimiter(separator).build());
        }
        parser.reset();
        let (mut text, mut ends) = (vec![0; line.len() + 1], vec![0; line.len() + 2]);
        let (_, _, written, ended) = parser.read_record(line, &mut text, &mut ends);
        let count = ended + parser.read_record(&[], &mut text[written..], &mut ends[ended..]).3;
        let starts = [0].into_iter().chain(ends.iter().copied());
        starts.zip(&ends[..count]).map(|(start, &end)| text[start..end].trim_ascii().to_vec().into()).collect()
    })
}

/// A finite number, with a decimal point or a decimal comma.
#[inline]
pub(crate) fn number(field: &[u8]) -> Option<f64> {
    let with_comma = || {
        let text: Vec<u8> = field.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect();
        let percent = text.strip_suffix(b"%").and_then(|share| fast_float2::parse::<f64, _>(share.trim_ascii()).ok());
        percent.map(|percent| percent / 100.0).or_else(|| fast_float2::parse(text).ok())
    };
    fast_float2::parse(field).ok().or_else(with_comma).filter(|value: &f64| value.is_finite())
}
