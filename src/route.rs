//! The URL's fragment: `#r=REPORT&tab=NAME`, each part optional. Browsers never send it to a server.

use joblens_report::Tab;
use leptos::prelude::window;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Route {
    pub report: Option<String>,
    pub tab: Tab,
}

impl Route {
    pub(crate) fn current() -> Self {
        let fragment = window().location().hash().unwrap_or_default();
        let value = |name: &str| fragment.trim_start_matches('#').split('&').find_map(|part| part.strip_prefix(name));
        Self { report: value("r=").map(String::from), tab: value("tab=").and_then(Tab::from_slug).unwrap_or_default() }
    }

    pub(crate) fn url(&self) -> String {
        let href = window().location().href().unwrap_or_default();
        let report = self.report.iter().map(|report| format!("r={report}"));
        let parts: Vec<String> =
            report.chain((self.tab != Tab::Overview).then(|| format!("tab={}", self.tab.slug()))).collect();
        let page = href.split('#').next().unwrap_or_default();
        if parts.is_empty() { page.into() } else { format!("{page}#{}", parts.join("&")) }
    }

    /// Adds a step to the history, so that Back returns.
    pub(crate) fn push(&self) {
        if *self != Self::current() {
            // A browser that limits history entries only loses the Back step.
            let _ = window()
                .history()
                .and_then(|history| history.push_state_with_url(&wasm_bindgen::JsValue::NULL, "", Some(&self.url())));
        }
    }
}
