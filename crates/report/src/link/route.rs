//! A URL's fragment: `#r=REPORT&tab=NAME` or `#recent=ID&tab=NAME`. Browsers never send it to a
//! server.

use percent_encoding::percent_decode_str;

use crate::Tab;

/// Each program that passes a link on may percent-encode it again. This many times are undone.
const MAX_ENCODINGS: usize = 3;

/// What the page shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    /// The payload of a link.
    pub report: Option<String>,
    /// A report that this browser has stored.
    pub recent: Option<u64>,
    pub tab: Tab,
}

impl Route {
    pub fn parse(fragment: &str) -> Self {
        let text = repaired(fragment);
        let value = |name: &str| text.split('&').find_map(|part| part.strip_prefix(name));
        // Mail wraps a line with `=`, and a sentence may end with the link.
        let report = value("r=").map(|report| report.replace('=', ""));
        let tab = value("tab=").and_then(|tab| Tab::from_slug(tab.trim_end_matches('.')));
        Self {
            report,
            recent: value("recent=").and_then(|id| id.parse().ok()),
            tab: tab.unwrap_or_default(),
        }
    }

    /// The URL `page` with this route in place of its fragment.
    pub fn url(&self, page: &str) -> String {
        let mut parts = Vec::new();
        if let Some(report) = &self.report {
            parts.push(format!("r={report}"));
        }
        if let Some(id) = self.recent {
            parts.push(format!("recent={id}"));
        }
        if self.tab != Tab::Overview {
            parts.push(format!("tab={}", self.tab.slug()));
        }
        let page = page.split('#').next().unwrap_or_default();
        if parts.is_empty() {
            page.into()
        } else {
            format!("{page}#{}", parts.join("&"))
        }
    }
}

/// Undoes what mail and chat programs do: percent-encoding, `&amp;`, and wrapped and quoted lines.
fn repaired(fragment: &str) -> String {
    let mut text = fragment.to_owned();
    for _ in 0..MAX_ENCODINGS {
        text = percent_decode_str(&text).decode_utf8_lossy().into_owned();
    }
    let mut text = text
        .replace("&amp;", "&")
        .replace("r=3D", "r=")
        .replace("tab=3D", "tab=");
    text.retain(|c| c.is_ascii_alphanumeric() || "._-=&".contains(c));
    text
}
