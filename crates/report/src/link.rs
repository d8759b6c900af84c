//! The report as text for a URL's fragment. docs/formats.md describes the layout.

use std::fmt;
use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::Serialize;

use crate::Report;

const VERSION: u32 = 1;
/// Browsers refuse URLs past 2 MB; deflate and base64 together keep text of this size well below that.
const MOST_TEXT: usize = 4 << 20;
/// The JSON download repeats the tables, so it rides along only while it is small.
const MOST_JSON: usize = 128 << 10;

/// A report from a link.
#[derive(Debug, PartialEq)]
pub struct Opened {
    pub report: Report,
    /// How many parts the sender had to leave out, or this release does not know.
    pub missing_parts: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub enum LinkError {
    Truncated { found: usize, expected: Option<usize> },
    Damaged,
    TooNew,
    TooLarge,
}

impl fmt::Display for LinkError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const ASK_AGAIN: &str = "Ask the sender for the whole link; mail and chat programs often shorten long ones.";
        match self {
            Self::Truncated { found, expected: Some(expected) } => {
                write!(
                    out,
                    "This link was truncated: only {found} of its report's {expected} characters arrived. {ASK_AGAIN}"
                )
            }
            Self::Truncated { .. } => write!(out, "This link was truncated before its report begins. {ASK_AGAIN}"),
            Self::Damaged => {
                write!(out, "This link was changed on the way, so its report cannot be trusted. Ask for it again.")
            }
            Self::TooNew => {
                write!(out, "This link was made by a newer joblens. Reload the page to get the newest one.")
            }
            Self::TooLarge => write!(out, "This link expands to more than any report does, so it was not opened."),
        }
    }
}

fn record(tag: &str, content: &impl Serialize) -> String {
    format!("{tag} {}\n", serde_json::to_string(content).unwrap_or_default())
}

/// `version.length.checksum.data`, where the data is one tagged record a line, the most important first.
pub fn encode(report: &Report) -> String {
    let findings = report.findings.iter().map(|finding| record("finding", finding));
    let sections = report.sections.iter().map(|section| record("section", &section.read_only()));
    let mut text = String::new();
    let mut omitted = 0;
    for record in findings.chain(sections) {
        if text.len() + record.len() < MOST_TEXT - 2 * MOST_JSON - 64 {
            text += &record;
        } else {
            omitted += 1;
        }
    }
    text.extend((omitted > 0).then(|| record("omitted", &omitted)));
    text.extend(report.json.iter().filter(|json| json.len() < MOST_JSON).map(|json| record("json", json)));
    seal(text.as_bytes())
}

fn seal(text: &[u8]) -> String {
    let mut deflater = DeflateEncoder::new(Vec::new(), Compression::best());
    // Writing to memory cannot fail.
    let deflated = deflater.write_all(text).and_then(|()| deflater.finish()).unwrap_or_default();
    let data = URL_SAFE_NO_PAD.encode(deflated);
    format!("{VERSION}.{}.{:08x}.{data}", data.len(), crc32fast::hash(data.as_bytes()))
}

pub fn decode(payload: &str) -> Result<Opened, LinkError> {
    let mut opened = Opened { report: Report::default(), missing_parts: 0 };
    for line in unseal(payload)?.lines() {
        let (tag, content) = line.split_once(' ').ok_or(LinkError::Damaged)?;
        let report = &mut opened.report;
        let missing = match tag {
            "finding" => serde_json::from_str(content).map(|finding| report.findings.push(finding)).map_or(1, |()| 0),
            "section" => serde_json::from_str(content).map(|section| report.sections.push(section)).map_or(1, |()| 0),
            "json" => serde_json::from_str(content).map(|json| report.json = Some(json)).map_or(1, |()| 0),
            "omitted" => content.parse().unwrap_or(1),
            _ => 1,
        };
        opened.missing_parts = opened.missing_parts.saturating_add(missing);
    }
    Ok(opened)
}

fn unseal(payload: &str) -> Result<String, LinkError> {
    let parts: Vec<&str> = payload.splitn(4, '.').collect();
    if parts[0].parse::<u32>().is_ok_and(|version| version > VERSION) {
        return Err(LinkError::TooNew);
    }
    let [version, length, checksum, data] = parts[..] else {
        return Err(LinkError::Truncated { found: 0, expected: None });
    };
    let length: usize = length.parse().map_err(|_| LinkError::Damaged)?;
    if data.len() < length {
        return Err(LinkError::Truncated { found: data.len(), expected: Some(length) });
    }
    // The length lets a link open even when a full stop or a bracket got stuck to its end.
    let data = &data.as_bytes()[..length];
    if version.parse() != Ok(VERSION) || u32::from_str_radix(checksum, 16) != Ok(crc32fast::hash(data)) {
        return Err(LinkError::Damaged);
    }
    let deflated = URL_SAFE_NO_PAD.decode(data).map_err(|_| LinkError::Damaged)?;
    let mut text = Vec::new();
    DeflateDecoder::new(&deflated[..])
        .take(MOST_TEXT as u64 + 1)
        .read_to_end(&mut text)
        .map_err(|_| LinkError::Damaged)?;
    if text.len() > MOST_TEXT {
        return Err(LinkError::TooLarge);
    }
    String::from_utf8(text).map_err(|_| LinkError::Damaged)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::{Block, Cell, Finding, Section, Tab, Table, Tone};

    fn report(words: &str, value: f64) -> Report {
        let table = Table::new(words, &["a"], [vec![Cell::number(value, words)]]);
        Report {
            findings: vec![Finding::new(Tone::Bad, Tab::Health, words)],
            sections: vec![Section { tab: Tab::Files, blocks: vec![Block::Table(table)] }],
            json: Some(words.into()),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_link_opens_to_its_report(words in "(?s).{0,60}", value: f64) {
            let report = report(&words, value);
            prop_assert_eq!(decode(&encode(&report)), Ok(Opened { report, missing_parts: 0 }));
        }
    }

    #[test]
    fn every_cut_is_called_a_truncation_and_every_change_is_noticed() {
        let link = encode(&report("rank 13 ran out of memory", 0.5));
        for cut in 0..link.len() {
            assert!(matches!(decode(&link[..cut]), Err(LinkError::Truncated { .. })), "cut at {cut}");
            let other = if &link[cut..=cut] == "7" { "8" } else { "7" };
            assert!(decode(&format!("{}{other}{}", &link[..cut], &link[cut + 1..])).is_err(), "change at {cut}");
        }
        assert_eq!(decode(&format!("{link}).")), decode(&link));
    }

    #[test]
    fn unknown_records_are_counted_and_newer_versions_and_bombs_refused() {
        let opened = decode(&seal(b"hologram {}\nsection {\"tab\":\"future\"}\njson \"{}\"\n")).unwrap();
        assert_eq!((opened.missing_parts, opened.report.json.as_deref()), (2, Some("{}")));
        assert_eq!(decode("2.anything"), Err(LinkError::TooNew));
        assert_eq!(decode(&seal(&vec![b' '; MOST_TEXT + 1])), Err(LinkError::TooLarge));
    }

    #[test]
    fn a_part_too_large_for_a_link_is_left_out_and_counted() {
        let mut report = report("kept", 1.0);
        report.sections.push(Section { tab: Tab::Ctr, blocks: vec![Block::Note("x".repeat(MOST_TEXT))] });
        let opened = decode(&encode(&report)).unwrap();
        assert_eq!((opened.missing_parts, opened.report.sections.len()), (1, 1));
    }
}
