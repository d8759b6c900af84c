//! What the page knows, and the actions that change it.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use gloo::timers::future::TimeoutFuture;
use joblens_report::chart::Span;
use joblens_report::protocol::{Reply, Request};
use joblens_report::rules::{self, Rule};
use joblens_report::share::Zooms;
use joblens_report::text::counted;
use joblens_report::{Evidence, Field, Knob, Report, Settings, Tab, Viewport, Zoom, file, link};
use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::File;

use crate::recent;
use crate::route::{self, Route};
use crate::workers::{Progress, Session};

#[derive(Clone, Copy)]
pub(crate) struct State {
    pub report: RwSignal<Option<Arc<Report>>>,
    pub route: RwSignal<Route>,
    /// Present while files are being read.
    pub progress: RwSignal<Option<Progress>>,
    /// A message for the top of the page.
    pub notice: RwSignal<Option<String>>,
    pub evidence: RwSignal<Option<Evidence>>,
    /// The label of the control that was used last, which keeps the focus when the report is drawn anew.
    pub focus: StoredValue<Option<String>>,
    /// What was last seen of a timeline, or what a finding points to. It outlives the view, which is drawn anew often.
    pub viewport: StoredValue<Option<Viewport>>,
    /// The charts that are zoomed in, by id.
    pub chart_spans: StoredValue<Vec<(String, Span)>>,
    /// The files are here, unlike those of a link, a report file or a recent report.
    pub is_own: RwSignal<bool>,
    pub is_teaching: RwSignal<bool>,
    pub is_searching: RwSignal<bool>,
    pub is_sharing: RwSignal<bool>,
    /// They outlive the report, unlike the other settings.
    pub rules: RwSignal<Vec<Rule>>,
    settings: StoredValue<Settings>,
    /// Absent until files are dropped, and for a report from a link.
    session: StoredValue<Option<Rc<Session>>, LocalStorage>,
}

impl State {
    pub(crate) fn new() -> Self {
        Self {
            report: RwSignal::default(),
            route: RwSignal::default(),
            progress: RwSignal::default(),
            notice: RwSignal::default(),
            evidence: RwSignal::default(),
            focus: StoredValue::default(),
            viewport: StoredValue::default(),
            chart_spans: StoredValue::default(),
            is_own: RwSignal::default(),
            is_teaching: RwSignal::default(),
            is_searching: RwSignal::default(),
            is_sharing: RwSignal::default(),
            rules: RwSignal::new(crate::rules::remembered().unwrap_or_default()),
            settings: StoredValue::default(),
            session: StoredValue::new_local(None),
        }
    }

    pub(crate) fn get() -> Self {
        expect_context()
    }

    pub(crate) fn session(self) -> Option<Rc<Session>> {
        self.session.get_value()
    }

    fn is_current(self, session: &Rc<Session>) -> bool {
        self.session()
            .is_some_and(|current| Rc::ptr_eq(&current, session))
    }

    pub(crate) fn go(self, route: Route) {
        route::push(&route);
        self.route.set(route);
    }

    pub(crate) fn show_tab(self, tab: Tab) {
        self.go(Route {
            tab,
            ..self.route.get_untracked()
        });
    }

    /// On loading, and whenever the browser changes the URL.
    pub(crate) fn follow_url(self) {
        let (mut route, before) = (route::current(), self.route.get_untracked());
        // Tabs that were opened before the report was first kept have no id in the history.
        if route.report.is_none() && route.recent.is_none() && route.tab != Tab::Overview {
            route.recent = before.recent;
        }
        if (&route.report, route.recent) != (&before.report, before.recent) {
            self.clear();
            let linked = route
                .report
                .as_deref()
                .map(|payload| link::decode(payload).map_err(|error| error.to_string()));
            match linked.or_else(|| route.recent.map(recent::open)) {
                Some(Ok(report)) => self.show_stored(report),
                Some(Err(reason)) => self.notice.set(Some(reason)),
                None => {}
            }
        }
        self.route.set(route);
    }

    fn show_stored(self, report: Report) {
        self.viewport
            .set_value(report.zooms.timeline.map(|Zoom { id, span }| Viewport {
                id,
                span,
                ..Viewport::default()
            }));
        self.chart_spans.set_value(report.zooms.charts.clone());
        self.report.set(Some(Arc::new(report)));
    }

    pub(crate) fn zooms(self) -> Zooms {
        let timeline = self.viewport.get_value().map(|view| Zoom {
            id: view.id,
            span: view.span,
        });
        Zooms {
            timeline,
            charts: self.chart_spans.get_value(),
        }
    }

    /// So that a reload finds it. The engine packs its own reports, which may be large.
    fn keep(self) {
        let Some(report) = self.report.get_untracked() else {
            return;
        };
        spawn_local(async move {
            let entry = match self.session() {
                Some(session) => session.to_keep().await,
                None => Some(link::to_keep(&report)),
            };
            let route = self.route.get_untracked();
            let id = route.recent.unwrap_or(js_sys::Date::now() as u64);
            let is_open = self
                .report
                .get_untracked()
                .is_some_and(|open| Arc::ptr_eq(&open, &report));
            if is_open && entry.is_some_and(|entry| recent::keep(id, &entry)) {
                self.route.set(Route {
                    recent: Some(id),
                    ..route
                });
                route::replace(&self.route.get_untracked());
            }
        });
    }

    fn clear(self) {
        if let Some(session) = self.session.write_value().take() {
            session.end();
        }
        self.settings.set_value(Settings::default());
        self.settings.write_value().rules = self.rules.get_untracked();
        self.is_teaching.set(false);
        self.viewport.set_value(None);
        self.chart_spans.set_value(Vec::new());
        self.is_own.set(false);
        self.is_searching.set(false);
        self.is_sharing.set(false);
        self.report.set(None);
        self.progress.set(None);
        self.notice.set(None);
        self.evidence.set(None);
    }

    pub(crate) fn start_over(self) {
        self.clear();
        self.go(Route::default());
    }

    /// A report file by itself is shown. Beside other files, or on their report, it is their baseline.
    pub(crate) fn add_reports(self, mut reports: Vec<(String, Result<Report, String>)>) {
        let mut refusals = Vec::new();
        let refusal = |name: &str, reason: String| format!("{name} cannot be used: {reason}.");
        match self.session() {
            Some(session) => {
                for (name, report) in reports {
                    match report.and_then(|report| file::baselines(&name, report)) {
                        Ok(found) => self.settings.update_value(|settings| {
                            settings
                                .baselines
                                .retain(|known| found.iter().all(|other| other.name != known.name));
                            settings.baselines.extend(found);
                        }),
                        Err(reason) => refusals.push(refusal(&name, reason)),
                    }
                }
                spawn_local(async move { self.analyse(&session).await });
            }
            None => {
                refusals.extend((reports.len() > 1).then(|| {
                    "Only the first report file is shown; a comparison needs one side’s logs."
                        .into()
                }));
                match reports.swap_remove(0) {
                    (_, Ok(report)) => {
                        self.start_over();
                        self.show_stored(report);
                        self.keep();
                    }
                    (name, Err(reason)) => refusals.push(refusal(&name, reason)),
                }
            }
        }
        self.notice
            .set((!refusals.is_empty()).then(|| refusals.join(" ")));
    }

    /// Adds to the open report, if its files are here.
    pub(crate) fn add_files(self, files: Vec<(String, File)>) {
        if files.is_empty() {
            return self.notice.set(Some("There were no files in that.".into()));
        }
        let session = self.session().unwrap_or_else(|| {
            self.start_over();
            Rc::new(Session::new(self.progress, move |session| {
                spawn_local(self.watch(session))
            }))
        });
        self.session.set_value(Some(session.clone()));
        self.is_own.set(true);
        self.chart_spans.set_value(Vec::new());
        self.notice.set(None);
        self.viewport.set_value(None);
        let paths = session.admit(files);
        self.settings.update_value(|settings| {
            let is_back = |subject: &&str| {
                session
                    .input_of(subject)
                    .is_some_and(|input| paths.contains(&input))
            };
            let back: Vec<Field> = settings
                .all(Knob::Removed)
                .map(|(subject, _)| subject)
                .filter(is_back)
                .map(|path| Knob::Removed.of(path))
                .collect();
            back.into_iter().for_each(|field| settings.set(field, ""));
        });
        self.read(session, paths);
    }

    fn read(self, session: Rc<Session>, paths: Vec<String>) {
        session.read(paths, self.settings.get_value());
    }

    /// Shows results as they arrive, but spends most of the time reading.
    async fn watch(self, session: Rc<Session>) {
        let (mut next_look, mut pause, mut files_shown) =
            (js_sys::Date::now() + 1000.0, 1000.0, session.files_read());
        while self.is_current(&session) {
            let (is_idle, started) = (session.is_idle(), js_sys::Date::now());
            if is_idle || (started > next_look && session.files_read() > files_shown) {
                files_shown = session.files_read();
                self.analyse(&session).await;
                if is_idle
                    && session.is_idle()
                    && session.files_read() == files_shown
                    && self.is_current(&session)
                {
                    return self.progress.set(None);
                }
                pause = f64::min(2.0 * pause, 10_000.0);
                next_look =
                    js_sys::Date::now() + (10.0 * (js_sys::Date::now() - started)).max(pause);
            }
            futures::future::select(Box::pin(session.idle()), TimeoutFuture::new(250)).await;
        }
    }

    async fn analyse(self, session: &Rc<Session>) {
        let answer = session.analyse(self.settings.get_value()).await;
        match answer {
            _ if !self.is_current(session) => {}
            // The engine was replaced while it thought.
            Err(_) if !session.is_idle() => {}
            Ok(report) => {
                self.report
                    .set((!report.sections.is_empty()).then(|| Arc::new(report)));
                if session.is_idle() {
                    self.keep();
                }
            }
            Err(reason) => {
                self.clear();
                self.notice
                    .set(Some(format!("No report could be made: {reason}.")));
            }
        }
    }

    pub(crate) fn cancel(self) {
        let dropped = self.session().map_or(0, |session| session.cancel());
        self.notice.set(
            (dropped > 0)
                .then(|| format!("Cancelled, with {} left unread.", counted(dropped, "file"))),
        );
    }

    pub(crate) fn change(self, field: Field, value: &str) {
        let Some(session) = self.session() else {
            return;
        };
        let (kind, input) = (
            field.knob.kind_to_read(),
            session
                .input_of(&field.subject)
                .filter(|_| field.knob == Knob::Kind),
        );
        self.settings
            .update_value(|settings| settings.set(field, value));
        self.chart_spans.set_value(Vec::new());
        match (kind, input) {
            (_, Some(input)) => self.read(session, vec![input]),
            (Some(kind), _) => self.read_again(kind),
            _ => spawn_local(async move { self.analyse(&session).await }),
        }
    }

    pub(crate) fn download_json(self) {
        let json = self
            .report
            .with_untracked(|report| report.as_ref()?.json.clone());
        spawn_local(async move {
            let content = match (json, self.session()) {
                (None, Some(session)) => session.ask(Request::Json).await.map(|(_, json)| json),
                (json, _) => Ok(json.into()),
            };
            match content {
                Ok(content) => crate::download::save("joblens.json", content),
                Err(reason) => self
                    .notice
                    .set(Some(format!("The JSON could not be made: {reason}."))),
            }
        });
    }

    pub(crate) fn download(self, field: Field, name: String) {
        let Some(session) = self.session() else {
            return;
        };
        spawn_local(async move {
            match session
                .ask(Request::Download {
                    field,
                    name: name.clone(),
                })
                .await
            {
                Ok((_, content)) => crate::download::save(&name, content),
                Err(reason) => self
                    .notice
                    .set(Some(format!("{name} could not be made: {reason}."))),
            }
        });
    }

    pub(crate) fn teach(self, line: String, start: usize) {
        let Some(session) = self.session() else {
            return;
        };
        spawn_local(async move {
            match session.ask(Request::Teach { line, start }).await {
                Ok((Reply::Rule(rule), _)) => self.add_rules(vec![rule]),
                other => self.notice.set(Some(format!(
                    "That could not become a series: {}.",
                    other.err().unwrap_or_default()
                ))),
            }
        });
    }

    /// Shows the series that they find.
    pub(crate) fn add_rules(self, added: Vec<Rule>) {
        self.settings
            .update_value(|settings| settings.set(Knob::Plotted.of(""), ""));
        self.set_rules(rules::joined(self.rules.get_untracked(), added));
        self.is_teaching.set(false);
        self.evidence.set(None);
        self.show_tab(Tab::Throughput);
    }

    /// Reads again only the files that rules apply to.
    pub(crate) fn set_rules(self, rules: Vec<Rule>) {
        if !crate::rules::remember(&rules) {
            self.notice.set(Some(
                "This browser cannot remember the rules; save them as a file.".into(),
            ));
        }
        self.settings.write_value().rules = rules.clone();
        self.rules.set(rules);
        self.read_again("log");
    }

    fn read_again(self, kind: &'static str) {
        let Some(session) = self.session() else {
            return;
        };
        spawn_local(async move {
            let inputs: BTreeSet<String> = session
                .files_of(kind)
                .await
                .into_iter()
                .map(|place| place.input)
                .collect();
            if self.is_current(&session) {
                self.read(session, inputs.into_iter().collect());
            }
        });
    }
}
