//! Shows the updates of followed files, without disturbing the user.

use std::mem;
use std::sync::Arc;

use gloo::timers::future::TimeoutFuture;
use joblens_report::Report;
use joblens_report::follow::{self, RunState};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::State;
use crate::{attention, focus};

/// While the user is in the middle of something, an update asks this often whether they are done.
const RETRY_MILLISECONDS: u32 = 100;
/// An update is held for a reload after this long, together with those that follow until then.
const HOLD_MILLISECONDS: u32 = 10_000;

const NOT_ALLOWED: &str =
    "The browser does not let this page notify you. The tab’s title and icon show the state.";

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum FollowMode {
    /// None of the files can be followed.
    #[default]
    Unavailable,
    On,
    Paused,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Following {
    pub mode: RwSignal<FollowMode>,
    pub notifies: RwSignal<bool>,
    /// How the runs stand in the latest report, which may not be drawn yet.
    runs: RwSignal<Vec<RunState>>,
    /// The update that waits to be drawn.
    waiting: StoredValue<Option<Box<Report>>>,
    /// The report that was set last is an update, and the views have not asked about it yet.
    is_update: StoredValue<bool>,
    /// A timer is running that will hold the report for a reload.
    is_hold_due: StoredValue<bool>,
}

impl Following {
    pub(super) fn reset(self) {
        self.mode.set(FollowMode::Unavailable);
        self.notifies.set(false);
        self.runs.set(Vec::new());
        self.waiting.set_value(None);
    }

    /// Takes note of a report that the user asked for, which outdates any waiting update.
    pub(super) fn replace(self, report: &Report) {
        self.waiting.set_value(None);
        self.is_update.set_value(false);
        self.runs.set(report.run_states.clone());
    }

    /// Keeps the tab's title and icon at the state of the followed runs.
    pub(crate) fn mark_tab(self) {
        Effect::new(move || {
            let is_on = self.mode.get() == FollowMode::On;
            attention::mark_tab(follow::title(&self.runs.read()).filter(|_| is_on));
        });
    }
}

impl State {
    /// Counts the reports, but not the updates. Views are made anew when it changes, and otherwise
    /// change only what differs.
    pub(crate) fn report_count(self) -> Memo<u32> {
        Memo::new(move |before: Option<&u32>| {
            self.report.track();
            let is_update = mem::take(&mut *self.following.is_update.write_value());
            before.map_or(0, |before| before.wrapping_add(u32::from(!is_update)))
        })
    }

    pub(crate) fn set_follow_mode(self, mode: FollowMode) {
        if let Some(session) = self.session() {
            self.following.mode.set(mode);
            session.follow(mode == FollowMode::On);
        }
    }

    pub(crate) fn ask_for_notifications(self, is_wanted: bool) {
        self.following.notifies.set(is_wanted);
        if is_wanted {
            spawn_local(async move {
                if !attention::may_notify().await {
                    self.following.notifies.set(false);
                    self.notify(NOT_ALLOWED);
                }
            });
        }
    }

    pub(super) fn take_update(self, report: Box<Report>) {
        let following = self.following;
        let news = follow::news(&following.runs.read_untracked(), &report.run_states);
        if following.notifies.get_untracked() && !news.is_empty() {
            attention::notify(&news);
        }
        following.runs.set(report.run_states.clone());
        let earlier = following.waiting.write_value().replace(report);
        if earlier.is_none() {
            spawn_local(self.draw_update());
        }
    }

    async fn draw_update(self) {
        let has_dialog = || self.is_sharing.get_untracked() || self.is_teaching.get_untracked();
        while has_dialog() || focus::is_user_busy() {
            TimeoutFuture::new(RETRY_MILLISECONDS).await;
        }
        let following = self.following;
        let Some(report) = following.waiting.write_value().take() else {
            return;
        };
        let shown = self.report.get_untracked().unwrap_or_default();
        let has_news = !follow::news(&shown.run_states, &report.run_states).is_empty();
        following.is_update.set_value(true);
        self.show_made(Arc::from(report));
        if has_news {
            self.hold_report();
        } else if !mem::replace(&mut following.is_hold_due.write_value(), true) {
            TimeoutFuture::new(HOLD_MILLISECONDS).await;
            following.is_hold_due.set_value(false);
            if self.session().is_some() {
                self.hold_report();
            }
        }
    }
}
