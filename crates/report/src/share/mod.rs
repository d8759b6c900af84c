//! Prepares a report to be passed on.
//!
//! [`Report::for_sharing`] takes the report that the user sees and gives the one that links, report
//! files, HTML and Markdown are made from. `secrets` finds what is always redacted, `places` finds
//! the hosts and folders that may be masked, and `edit` applies both to every text.

mod edit;
mod left_out;
mod pattern;
mod places;
mod secrets;
#[cfg(test)]
mod tests;
mod words;

use serde::{Deserialize, Serialize};

pub use self::left_out::LeftOut;
use self::places::Places;
pub use self::secrets::{REDACTED, Secrets, is_password_name, redacted};
use crate::chart::Span;
use crate::text::{printable, shortened};
use crate::{Block, Report, Zoom, is_default, text};

/// Stands in place of a quoted part that is left out.
const NO_LOG_TEXT: &str = "[log text left out]";

/// What the sender keeps back. Credentials and e-mail addresses are redacted in any case.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Privacy {
    /// Host names, addresses and home folders are masked.
    pub masks_hosts: bool,
    /// The quoted parts of all texts, and the lines of evidence, are left out.
    pub drops_log_text: bool,
}

/// What the sender adds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cover {
    #[serde(skip_serializing_if = "is_default")]
    pub title: String,
    #[serde(skip_serializing_if = "is_default")]
    pub note: String,
}

impl Cover {
    pub const LONGEST_TITLE: usize = 80;
    pub const LONGEST_NOTE: usize = 400;

    pub fn new(title: &str, note: &str) -> Self {
        let tidy = |text: &str, limit| shortened(&printable(text.trim()), limit);
        Self {
            title: tidy(title, Self::LONGEST_TITLE),
            note: tidy(note, Self::LONGEST_NOTE),
        }
    }
}

/// Where the sender had zoomed in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Zooms {
    #[serde(skip_serializing_if = "is_default")]
    pub timeline: Option<Zoom>,
    /// Each chart's zoom key, with the stretch of x that it shows.
    #[serde(skip_serializing_if = "is_default")]
    pub charts: Vec<(String, Span)>,
}

impl Report {
    /// Takes these values, and any other secret, out of every text.
    pub fn redact(&mut self, secrets: &Secrets) {
        edit::every_text(self, &mut |text| secrets.redact(text));
    }

    /// A copy with coarse curves, and without controls, rows of the user's data and what `privacy`
    /// keeps back.
    pub fn for_sharing(&self, privacy: Privacy) -> Self {
        self.coarse().into_shared(privacy)
    }

    /// The same for a report whose curves are coarse already.
    pub fn into_shared(self, privacy: Privacy) -> Self {
        let mut report = self;
        let hosts = privacy
            .masks_hosts
            .then(|| Places::new(report.host_names()));
        report.hosts.clear();
        report.file_names.clear();
        report.run_states.clear();
        report.next_change = None;
        report.state_the_time();
        report.runs.retain(|run| run.is_shown);
        for run in &mut report.runs {
            run.switch = None;
        }
        for section in &mut report.sections {
            section.make_read_only();
        }
        if privacy.drops_log_text {
            for finding in &mut report.findings {
                if let Some(evidence) = &mut finding.evidence {
                    evidence.quote.clear();
                }
            }
        }
        let secrets = Secrets::default();
        let places = hosts.map(|mut places| {
            edit::every_text(&mut report, &mut |text| places.learn_from(text));
            places
        });
        edit::every_text(&mut report, &mut |text| {
            secrets.redact(text);
            if let Some(places) = &places {
                places.mask(text);
            }
            if privacy.drops_log_text {
                *text = text.without_quotes(NO_LOG_TEXT);
            }
        });
        // The JSON does not say which of its strings are hosts or log text, so all of it goes.
        report.json = if privacy == Privacy::default() {
            report
                .json
                .as_deref()
                .map(|json| secrets.redacted_json(json))
        } else {
            None
        };
        report
    }

    /// Makes what is said of the present stay true. The time is part of each such sentence, so that
    /// no link, export or older release shows one without it.
    fn state_the_time(&mut self) {
        let mut findings = self.findings.iter();
        let dated = findings.find(|finding| !finding.as_of.is_empty());
        if let Some(finding) = dated.filter(|_| !self.headline.is_empty()) {
            self.headline += &format!(" · as of {}", finding.as_of);
        }
        for finding in &mut self.findings {
            let time = std::mem::take(&mut finding.as_of);
            if !time.is_empty() {
                finding.text = text![format!("As of {time}: "), finding.text.clone()];
            }
        }
    }

    fn host_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for block in self.blocks() {
            if let Block::Grid(grid) = block {
                names.extend(grid.hosts.iter().map(|host| host.name.as_str()));
            }
        }
        names.extend(self.hosts.iter().map(String::as_str));
        names
    }
}
