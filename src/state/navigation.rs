//! Ties the report and its tab to the address bar, and keeps the report for a reload.

use std::sync::Arc;

use joblens_report::protocol::engine::PackReport;
use joblens_report::{Report, Tab, link};
use js_sys::{Date, Uint8Array};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::State;
use crate::recent;
use crate::route::{self, Route};

impl State {
    pub(crate) fn show_tab(self, tab: Tab) {
        self.navigate(Route {
            tab,
            ..self.route.get_untracked()
        });
    }

    pub(crate) fn start_over(self) {
        self.clear();
        self.navigate(Route::default());
    }

    fn navigate(self, route: Route) {
        route::push(&route);
        self.route.set(route);
    }

    /// Shows what the address names. It is called on loading, and when the browser changes the URL.
    pub(crate) fn follow_url(self) {
        let before = self.route.get_untracked();
        let mut route = route::current();
        // Tabs that were opened before the report was first kept have no id in the history.
        if route.report.is_none() && route.recent.is_none() && route.tab != Tab::Overview {
            route.recent = before.recent;
        }
        if route.report != before.report || route.recent != before.recent {
            self.clear();
            match stored_report(&route) {
                Some(Ok(report)) => self.show_stored(report),
                Some(Err(reason)) => self.notify(reason),
                None => {}
            }
        }
        self.route.set(route);
    }

    /// Shows a report whose files are not here, zoomed as its sender had it.
    pub(super) fn show_stored(self, report: Report) {
        if let Some(zoom) = report.zooms.timeline {
            self.zoom_timeline(zoom);
        }
        self.chart_spans.set_value(report.zooms.charts.clone());
        self.report.set(Some(Arc::new(report)));
    }

    /// Puts the open report among the recent ones, and its id into the address.
    pub(super) fn keep_report(self) {
        let Some(report) = self.report.get_untracked() else {
            return;
        };
        spawn_local(async move {
            let entry = self.pack(&report).await;
            let open = self.report.get_untracked();
            if !open.is_some_and(|open| Arc::ptr_eq(&open, &report)) {
                return;
            }
            match entry {
                Ok(entry) => self.keep_entry(&entry),
                Err(reason) => self.notify(format!("A reload will lose this report: {reason}.")),
            }
        });
    }

    /// The engine packs its own reports, which may be too large for the page's thread.
    async fn pack(self, report: &Report) -> Result<String, String> {
        let Some(session) = self.session() else {
            return Ok(link::to_keep(report));
        };
        let buffer = session.ask_for_bytes(PackReport).await?;
        String::from_utf8(Uint8Array::new(&buffer).to_vec()).map_err(|error| error.to_string())
    }

    fn keep_entry(self, entry: &str) {
        let mut route = self.route.get_untracked();
        let id = *route.recent.get_or_insert(Date::now() as u64);
        if recent::keep(id, entry) {
            route::replace(&route);
            self.route.set(route);
        }
    }
}

/// The report of a link or of the recent list, if the route names one.
fn stored_report(route: &Route) -> Option<Result<Report, String>> {
    match &route.report {
        Some(payload) => Some(link::decode(payload).map_err(|error| error.to_string())),
        None => route.recent.map(recent::open),
    }
}
