//! The report as text for a URL's fragment.
//!
//! [`short`] and [`full`] turn a shared report into a URL, and [`decode`] turns the payload of one
//! back into a report. `fit` chooses what a short link holds, `payload` packs the records, and
//! `route` places them in the URL. docs/reference/stored-formats.md describes the layout.

mod fit;
mod payload;
mod route;
#[cfg(test)]
mod tests;

pub use self::route::Route;
use crate::share::{Cover, Privacy, redacted};
use crate::text::shortened;
use crate::{Report, Tab, records};

/// The characters of a short link. Mail programs cut links near this length.
pub const BUDGET: usize = 2000;
/// The findings and blocks of a full link leave 64 KiB for its other records.
const MAX_CONTENT_BYTES: usize = payload::MAX_RECORD_BYTES - (64 << 10);
/// The JSON download repeats the tables, so a link has it only while it is small.
const MAX_JSON_BYTES: usize = 128 << 10;
/// The characters of the sentence under which a kept report is listed.
const MAX_LABEL: usize = 200;

const ASK_AGAIN: &str =
    "Ask the sender for the whole link; mail and chat programs often shorten long ones.";

/// Why a link cannot be opened.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("This link was truncated before its report begins. {ASK_AGAIN}")]
    TruncatedHeader,
    #[error(
        "This link was truncated: only {found} of its report's {expected} characters arrived. \
         {ASK_AGAIN}"
    )]
    Truncated { found: usize, expected: usize },
    #[error("This link was changed on the way, so its report cannot be trusted. Ask for it again.")]
    Damaged,
    #[error("This link was made by a newer joblens. Reload the page to get the newest one.")]
    TooNew,
    #[error("This link expands to more than any report does, so it was not opened.")]
    TooLarge,
}

/// A URL of at most [`BUDGET`] characters that opens on `tab`, and the report that it holds.
pub fn short(shared: &Report, page: &str, tab: Tab) -> (String, Report) {
    let room_left = |report: &Report| BUDGET.checked_sub(url(report, page, tab).len());
    let kept = fit::fitted(shared, tab, &room_left);
    (url(&kept, page, tab), kept)
}

/// The same for a coarse report that is not shared yet. It does not redact what no short link can
/// hold, which in a large report is nearly everything.
pub fn short_from(mut report: Report, privacy: Privacy, page: &str, tab: Tab) -> (String, Report) {
    // Any text may tell the name of a host that must be masked in the others.
    if !privacy.masks_hosts {
        fit::blank_what_never_fits(&mut report);
    }
    short(&report.into_shared(privacy), page, tab)
}

/// A URL with as much of the report as a browser takes, and the report that it holds.
pub fn full(shared: &Report, page: &str, tab: Tab) -> (String, Report) {
    let kept = bounded(shared);
    (url(&kept, page, tab), kept)
}

fn url(kept: &Report, page: &str, tab: Tab) -> String {
    let report = Some(payload::pack(&records::write(kept)));
    let route = Route {
        report,
        recent: None,
        tab,
    };
    route.url(page)
}

/// What a browser keeps of a report: the payload of its full link, and on a second line the
/// sentence to list it under.
pub fn to_keep(report: &Report, cover: &Cover) -> String {
    let mut kept = report.for_sharing(Privacy::default());
    kept.cover = Cover::new(&redacted(&cover.title), &redacted(&cover.note));
    let label = match kept.findings.first() {
        Some(finding) if kept.cover.title.is_empty() => finding.text.as_str(),
        _ => kept.title(),
    };
    format!("{}\n{}", encode(&kept), shortened(label, MAX_LABEL))
}

/// The payload of a full link, which follows `r=`.
pub fn encode(shared: &Report) -> String {
    payload::pack(&records::write(&bounded(shared)))
}

/// Opens the payload of a link of this or an earlier version.
pub fn decode(payload: &str) -> Result<Report, LinkError> {
    let unpacked = payload::unpack(payload)?;
    records::read(&unpacked.records, unpacked.version).map_err(|_| LinkError::TooLarge)
}

fn bounded(shared: &Report) -> Report {
    let mut kept = records::bounded(shared, MAX_CONTENT_BYTES);
    kept.json = kept.json.filter(|json| json.len() <= MAX_JSON_BYTES);
    kept
}
