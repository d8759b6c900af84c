//! The report as text for a URL's fragment. docs/formats.md describes the layout.

mod fit;
mod route;
#[cfg(test)]
mod tests;

use std::fmt;
use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use flate2::{Compress, Compression, Decompress};

pub use self::route::Route;
use crate::records::{self, VERSION};
use crate::share::Privacy;
use crate::text::shortened;
use crate::{Report, Tab};

/// Mail programs cut links near this length.
pub const BUDGET: usize = 2000;
/// Browsers refuse URLs past 2 MB; deflate and base64 together keep text of this size well below that.
const MAX_TEXT: usize = 4 << 20;
/// The JSON download repeats the tables, so it rides along only while it is small.
const MAX_JSON: usize = 128 << 10;
/// Words that most reports have. Every link depends on it, so it must never change.
const DICTIONARY: &[u8] = include_bytes!("dictionary-v1.txt");

#[derive(Debug, PartialEq, Eq)]
pub enum LinkError {
    Truncated {
        found: usize,
        expected: Option<usize>,
    },
    Damaged,
    TooNew,
    TooLarge,
}

impl fmt::Display for LinkError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const ASK_AGAIN: &str =
            "Ask the sender for the whole link; mail and chat programs often shorten long ones.";
        match self {
            Self::Truncated {
                found,
                expected: Some(expected),
            } => {
                write!(
                    out,
                    "This link was truncated: only {found} of its report's {expected} characters arrived. {ASK_AGAIN}"
                )
            }
            Self::Truncated { .. } => write!(
                out,
                "This link was truncated before its report begins. {ASK_AGAIN}"
            ),
            Self::Damaged => {
                write!(
                    out,
                    "This link was changed on the way, so its report cannot be trusted. Ask for it again."
                )
            }
            Self::TooNew => {
                write!(
                    out,
                    "This link was made by a newer joblens. Reload the page to get the newest one."
                )
            }
            Self::TooLarge => write!(
                out,
                "This link expands to more than any report does, so it was not opened."
            ),
        }
    }
}

/// The URL of at most [`BUDGET`] characters that opens on `tab`, and what it holds.
pub fn short(shared: &Report, page: &str, tab: Tab) -> (String, Report) {
    let kept = fit::fitted(shared, tab, &|report| {
        BUDGET.checked_sub(url(report, page, tab).len())
    });
    (url(&kept, page, tab), kept)
}

/// The same, however long.
pub fn full(shared: &Report, page: &str, tab: Tab) -> (String, Report) {
    let kept = bounded(shared);
    (url(&kept, page, tab), kept)
}

fn url(kept: &Report, page: &str, tab: Tab) -> String {
    Route {
        report: Some(seal(&records::write(kept))),
        tab,
        ..Route::default()
    }
    .url(page)
}

/// What a browser keeps of a report: the payload of its full link, and on a second line what to list it under.
pub fn to_keep(report: &Report) -> String {
    let kept = report.for_sharing(Privacy::default());
    let first = kept
        .findings
        .first()
        .filter(|_| kept.cover.title.is_empty());
    format!(
        "{}\n{}",
        encode(&kept),
        shortened(first.map_or(kept.title(), |finding| &finding.text), 200)
    )
}

/// What follows `r=` in the full link.
pub fn encode(shared: &Report) -> String {
    seal(&records::write(&bounded(shared)))
}

fn bounded(shared: &Report) -> Report {
    let mut kept = records::bounded(shared, MAX_TEXT - (64 << 10));
    kept.json.take_if(|json| json.len() > MAX_JSON);
    kept
}

/// `version.length.checksum.data`.
fn seal(text: &str) -> String {
    // A long text must not hold up the page, and is past every mail program's limit anyway.
    let level = if text.len() < 256 << 10 {
        Compression::best()
    } else {
        Compression::new(2)
    };
    let mut packer = Compress::new(level, false);
    // Neither a fresh packer nor writing to memory can fail.
    let _ = packer.set_dictionary(DICTIONARY);
    let mut deflater = ZlibEncoder::new_with_compress(Vec::new(), packer);
    let deflated = deflater
        .write_all(text.as_bytes())
        .and_then(|()| deflater.finish())
        .unwrap_or_default();
    let data = URL_SAFE_NO_PAD.encode(deflated);
    format!(
        "{VERSION}.{}.{:08x}.{data}",
        data.len(),
        checksum(VERSION, data.as_bytes())
    )
}

/// From version 2 on it depends on the version, so that a link is never read as another version.
fn checksum(version: u32, data: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(version - 1);
    hasher.update(data);
    hasher.finalize()
}

pub fn decode(payload: &str) -> Result<Report, LinkError> {
    let (text, version) = unseal(payload)?;
    records::read(&text, version).map_err(|_| LinkError::TooLarge)
}

/// The records, and their version.
fn unseal(payload: &str) -> Result<(String, u32), LinkError> {
    let parts: Vec<&str> = payload.splitn(4, '.').collect();
    if parts[0]
        .parse::<u32>()
        .is_ok_and(|version| version > VERSION)
    {
        return Err(LinkError::TooNew);
    }
    let [version, length, stated_checksum, data] = parts[..] else {
        return Err(LinkError::Truncated {
            found: 0,
            expected: None,
        });
    };
    let length: usize = length.parse().map_err(|_| LinkError::Damaged)?;
    if data.len() < length {
        return Err(LinkError::Truncated {
            found: data.len(),
            expected: Some(length),
        });
    }
    // The length lets a link open even when a full stop or a bracket got stuck to its end.
    let data = &data.as_bytes()[..length];
    let version: u32 = version.parse().map_err(|_| LinkError::Damaged)?;
    if version == 0 || u32::from_str_radix(stated_checksum, 16) != Ok(checksum(version, data)) {
        return Err(LinkError::Damaged);
    }
    let deflated = URL_SAFE_NO_PAD
        .decode(data)
        .map_err(|_| LinkError::Damaged)?;
    let mut text = Vec::new();
    let mut unpacker = Decompress::new(false);
    unpacker
        .set_dictionary(DICTIONARY)
        .map_err(|_| LinkError::Damaged)?;
    ZlibDecoder::new_with_decompress(&deflated[..], unpacker)
        .take(MAX_TEXT as u64 + 1)
        .read_to_end(&mut text)
        .map_err(|_| LinkError::Damaged)?;
    if text.len() > MAX_TEXT {
        return Err(LinkError::TooLarge);
    }
    let text = String::from_utf8(text).map_err(|_| LinkError::Damaged)?;
    Ok((text, version))
}
