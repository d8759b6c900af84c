//! A URL's fragment: `#r=REPORT&tab=NAME` or `#recent=ID&tab=NAME`. Browsers never send it to a server.

use percent_encoding::percent_decode_str;

use crate::Tab;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub report: Option<String>,
    /// A report that this browser has stored.
    pub recent: Option<u64>,
    pub tab: Tab,
}

impl Route {
    /// Undoes what mail and chat programs do: percent-encoding, also twice, wrapped and quoted lines, and `&amp;`.
    pub fn parse(fragment: &str) -> Self {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut text = decoded(&decoded(&decoded(fragment)))
            .replace("&amp;", "&")
            .replace("r=3D", "r=")
            .replace("tab=3D", "tab=");
        text.retain(|c| c.is_ascii_alphanumeric() || "._-=&".contains(c));
        let value = |name: &str| text.split('&').find_map(|part| part.strip_prefix(name));
        Self {
            report: value("r=").map(|report| report.replace('=', "")),
            recent: value("recent=").and_then(|id| id.parse().ok()),
            tab: value("tab=")
                .and_then(|tab| Tab::from_slug(tab.trim_end_matches('.')))
                .unwrap_or_default(),
        }
    }

    pub fn url(&self, page: &str) -> String {
        let parts = [
            self.report.as_ref().map(|report| format!("r={report}")),
            self.recent.map(|id| format!("recent={id}")),
            (self.tab != Tab::Overview).then(|| format!("tab={}", self.tab.slug())),
        ];
        let (page, parts) = (
            page.split('#').next().unwrap_or_default(),
            Vec::from_iter(parts.into_iter().flatten()),
        );
        if parts.is_empty() {
            page.into()
        } else {
            format!("{page}#{}", parts.join("&"))
        }
    }
}
