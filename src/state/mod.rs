//! What the page knows, and the actions that change it.
//!
//! Views read the signals of [`State`] and call its methods. Those are grouped by their job:
//! `files` takes files and shows their report, `following` keeps it up to date, `settings` takes
//! the user's corrections, `navigation` ties the report to the address bar, `keeping` stores it,
//! `undo` takes a removal back, `sharing` has the choices of the share dialog, and `downloads`
//! saves what the engine makes.

mod downloads;
mod files;
mod following;
mod keeping;
mod navigation;
mod settings;
mod sharing;
mod undo;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use joblens_report::chart::Span;
use joblens_report::protocol::Query;
use joblens_report::rules::Rule;
use joblens_report::share::{Cover, Zooms};
use joblens_report::{Evidence, Order, Report, Viewport, Zoom};
use leptos::prelude::*;

pub(crate) use self::files::ReportFile;
pub(crate) use self::following::FollowMode;
use self::following::Following;
use self::sharing::Sharing;
use self::undo::Undo;
use crate::route::Route;
use crate::rules;
use crate::workers::Session;

/// The row that a finding points at has this many above it in sight, to compare it with.
const ROWS_ABOVE_TARGET: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct State {
    pub report: RwSignal<Option<Arc<Report>>>,
    pub route: RwSignal<Route>,
    /// True from the start of a reading until its final report.
    pub is_reading: RwSignal<bool>,
    /// The report's files are here, unlike those of a link, a report file or a recent report.
    pub has_files: RwSignal<bool>,
    /// A message for the top of the page.
    pub notice: RwSignal<Option<String>>,
    /// The notice about the last value that was refused, which goes when a value is accepted.
    refusal: StoredValue<Option<String>>,
    pub undo: RwSignal<Option<Undo>>,
    /// Tells the list of kept reports to read them again.
    pub kept_changed: Trigger,
    /// The name of the report file that is open, which becomes the baseline of files added to it.
    opened_file: StoredValue<Option<String>>,
    pub sharing: Sharing,
    pub following: Following,

    /// The line that the viewer is open at.
    pub evidence: RwSignal<Option<Evidence>>,
    /// What the viewer marks and goes to. Like the next three, it outlives the panel.
    pub find: RwSignal<Query>,
    pub wraps_lines: RwSignal<bool>,
    pub folds_lines: RwSignal<bool>,
    /// What was last typed into the search of all files.
    pub search: RwSignal<Query>,
    pub is_teaching: RwSignal<bool>,
    pub is_searching: RwSignal<bool>,
    pub is_sharing: RwSignal<bool>,

    /// How each table is sorted, by its title and columns. It outlives each report's views.
    pub orders: StoredValue<BTreeMap<String, Order>>,
    /// What was last seen of a timeline, or what a finding points to. It outlives the view, which
    /// each new report replaces.
    pub viewport: StoredValue<Option<Viewport>>,
    /// The charts that are zoomed in, by their zoom keys.
    pub chart_spans: RwSignal<Vec<(String, Span)>>,

    /// The rules outlive the report, unlike the other settings.
    pub rules: RwSignal<Vec<Rule>>,
    /// Present while the report's files are here.
    session: StoredValue<Option<Rc<Session>>, LocalStorage>,
}

impl State {
    pub(crate) fn new() -> Self {
        Self {
            report: RwSignal::default(),
            route: RwSignal::default(),
            is_reading: RwSignal::default(),
            has_files: RwSignal::default(),
            notice: RwSignal::default(),
            refusal: StoredValue::default(),
            undo: RwSignal::default(),
            kept_changed: Trigger::new(),
            opened_file: StoredValue::default(),
            sharing: Sharing::default(),
            following: Following::default(),
            evidence: RwSignal::default(),
            find: RwSignal::default(),
            wraps_lines: RwSignal::new(true),
            folds_lines: RwSignal::default(),
            search: RwSignal::default(),
            is_teaching: RwSignal::default(),
            is_searching: RwSignal::default(),
            is_sharing: RwSignal::default(),
            orders: StoredValue::default(),
            viewport: StoredValue::default(),
            chart_spans: RwSignal::default(),
            rules: RwSignal::new(rules::remembered().unwrap_or_default()),
            session: StoredValue::new_local(None),
        }
    }

    pub(crate) fn session(self) -> Option<Rc<Session>> {
        self.session.get_value()
    }

    pub(crate) fn notify(self, message: impl Into<String>) {
        self.notice.set(Some(message.into()));
    }

    /// Has the next timeline that is drawn begin at this stretch.
    pub(crate) fn zoom_timeline(self, Zoom { id, span, row }: Zoom) {
        self.viewport.set_value(Some(Viewport {
            id,
            span,
            first_row: row.saturating_sub(ROWS_ABOVE_TARGET),
            ..Viewport::default()
        }));
    }

    /// What the user has zoomed in on, for a link to keep.
    pub(crate) fn zooms(self) -> Zooms {
        let timeline = self.viewport.get_value().map(|view| Zoom {
            id: view.id,
            span: view.span,
            row: 0,
        });
        Zooms {
            timeline,
            charts: self.chart_spans.get_untracked(),
        }
    }

    fn reset_zooms(self) {
        self.viewport.set_value(None);
        self.chart_spans.set(Vec::new());
    }

    /// Returns to the empty page, and lets go of all files.
    fn clear(self) {
        if let Some(session) = self.session() {
            session.end();
        }
        self.session.set_value(None);
        self.following.reset();
        self.reset_zooms();
        self.is_teaching.set(false);
        self.has_files.set(false);
        self.is_searching.set(false);
        self.is_sharing.set(false);
        self.report.set(None);
        self.is_reading.set(false);
        self.notice.set(None);
        self.undo.set(None);
        self.orders.write_value().clear();
        self.opened_file.set_value(None);
        self.sharing.reset(Cover::default());
        self.evidence.set(None);
        self.find.set(Query::default());
        self.search.set(Query::default());
    }
}
