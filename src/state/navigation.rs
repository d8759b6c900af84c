//! Ties the report and its tab to the address bar.

use std::sync::Arc;

use joblens_report::{Report, Tab, link};
use leptos::prelude::*;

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
        // Tabs that were opened before the report was first held have no id in the history.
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
        self.chart_spans.set(report.zooms.charts.clone());
        self.sharing.reset(report.cover.clone());
        self.report.set(Some(Arc::new(report)));
    }
}

/// The report of a link or of the recent list, if the route names one.
fn stored_report(route: &Route) -> Option<Result<Report, String>> {
    match &route.report {
        Some(payload) => Some(link::decode(payload).map_err(|error| error.to_string())),
        None => route.recent.map(recent::open),
    }
}
