//! Takes the files that the user gave, and shows what the workers make of them.

use std::rc::Rc;
use std::sync::Arc;

use joblens_report::text::counted;
use joblens_report::{Report, Settings, file};
use leptos::prelude::*;

use super::{FollowMode, State};
use crate::dropped::Item;
use crate::workers::{Change, Session};
use crate::{focus, offline};

const NEW_REPORT: &str = "This is a new report, since the files of the one before are not here. \
                          Add them again to see all together, or go back to return to it.";

/// A dropped report file, with its report or the reason that it has none.
pub(crate) struct ReportFile {
    pub name: String,
    pub content: Result<Report, String>,
}

impl State {
    /// Adds to the open report if its files are here, and else begins a new one.
    pub(crate) fn add_files(self, items: Vec<Item>) {
        let can_follow = items.iter().any(|item| item.handle.is_some());
        // A job that has not begun to write may yet fill its folder.
        if !can_follow && items.iter().all(|item| item.files.is_empty()) {
            return self.notify("There were no files in that.");
        }
        offline::start();
        self.reset_zooms();
        self.notice.set(None);
        let session = self.session().unwrap_or_else(|| self.start_session());
        session.add_files(items);
        if can_follow {
            self.set_follow_mode(FollowMode::On);
        }
    }

    /// A report file by itself is shown. Beside other files, or on their report, it is a baseline.
    /// Several report files are compared with the first of them.
    pub(crate) fn add_reports(self, reports: Vec<ReportFile>) {
        let remarks = match self.session() {
            Some(session) => add_baselines(&session, reports),
            None if reports.len() > 1 => {
                // An open report file is not one of the sides.
                self.start_over();
                add_baselines(&self.start_session(), reports)
            }
            None => {
                let only = reports.into_iter().next();
                Vec::from_iter(only.and_then(|only| self.show_report_file(only).err()))
            }
        };
        if !remarks.is_empty() {
            self.notify(remarks.join(" "));
        }
    }

    pub(crate) fn cancel(self) {
        // Following would otherwise read the files that are being cancelled.
        if self.following.mode.get_untracked() != FollowMode::Unavailable {
            self.set_follow_mode(FollowMode::Paused);
        }
        if let Some(session) = self.session() {
            session.cancel();
        }
    }

    /// An open report file becomes the baseline. Any other open report has no files to add to.
    fn start_session(self) -> Rc<Session> {
        let open = self.report.get_untracked();
        let opened_file = self.opened_file.get_value();
        self.start_over();
        let mut settings = Settings {
            rules: self.rules.get_untracked(),
            ..Settings::default()
        };
        let baselines = opened_file.zip(open.as_deref().cloned());
        let baselines = baselines.and_then(|(name, report)| file::baselines(&name, report).ok());
        match baselines {
            Some(baselines) => settings.add_baselines(baselines),
            None if open.is_some() => self.notify(NEW_REPORT),
            None => {}
        }
        let session = Session::new(settings, move |change| self.apply(change));
        self.session.set_value(Some(session.clone()));
        self.has_files.set(true);
        session
    }

    fn apply(self, change: Change) {
        match change {
            Change::ReadingStarted => self.is_reading.set(true),
            Change::ReadingEnded => self.is_reading.set(false),
            Change::Report { report, is_final } => {
                self.following.replace(&report);
                self.show_made(Arc::from(report));
                if is_final {
                    self.hold_report();
                }
            }
            Change::Update(report) => self.take_update(report),
            Change::Unread(count) => {
                let files = counted(count, "file");
                self.notify(format!("Cancelled, with {files} left unread."));
            }
            Change::Failed(reason) => {
                self.clear();
                self.notify(format!("No report could be made: {reason}."));
            }
        }
    }

    /// Shows a report that the engine made, and leaves the focus where it is.
    pub(super) fn show_made(self, report: Arc<Report>) {
        let place = focus::Place::current();
        let has_content = !report.sections.is_empty();
        self.report.set(has_content.then_some(report));
        if let Some(place) = place {
            place.restore_after_drawing();
        }
    }

    /// The error is a sentence for the user.
    fn show_report_file(self, ReportFile { name, content }: ReportFile) -> Result<(), String> {
        let report = content.map_err(|reason| refusal(&name, &reason))?;
        self.start_over();
        self.show_stored(report);
        self.opened_file.set_value(Some(name));
        self.hold_report();
        Ok(())
    }
}

/// Gives the sentences that say what was not used.
fn add_baselines(session: &Rc<Session>, reports: Vec<ReportFile>) -> Vec<String> {
    let mut settings = session.settings().clone();
    let mut refusals = Vec::new();
    let names: Vec<&str> = reports.iter().map(|report| report.name.as_str()).collect();
    let names = file::distinct_names(&names);
    for (ReportFile { content, .. }, name) in reports.into_iter().zip(names) {
        match content.and_then(|report| file::baselines(&name, report)) {
            Ok(added) => settings.add_baselines(added),
            Err(reason) => refusals.push(refusal(&name, &reason)),
        }
    }
    session.set_settings(settings);
    refusals
}

fn refusal(name: &str, reason: &str) -> String {
    format!("{name} cannot be used: {reason}.")
}
