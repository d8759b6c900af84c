//! Looks at the followed files and folders when the scheduler asks for it.

use std::rc::Rc;

use gloo::timers::future::TimeoutFuture;
use joblens_scheduler::{Event, Look, MILLISECONDS_PER_SECOND};
use js_sys::Date;
use web_sys::FileSystemFileHandle;

use super::Session;
use crate::dropped::{Snapshot, is_report_file};
use crate::handles;

/// Most looks check only the files that were written within this many seconds.
const RECENT_SECONDS: f64 = 3600.0;
/// A look at everything, which finds new files, waits this many times as long as the last took.
const PAUSE_PER_FULL_LOOK: f64 = 10.0;

impl Session {
    pub(crate) fn follow(self: &Rc<Self>, is_on: bool) {
        self.handle(Event::Following(is_on));
    }

    pub(super) async fn look(self: Rc<Self>, pause: f64) {
        TimeoutFuture::new(pause as u32).await;
        let started = Date::now();
        let is_full = started >= self.next_full_look.get();
        let mut files;
        if is_full {
            files = self.written_since(f64::NEG_INFINITY);
            files.extend(self.new_files().await);
        } else {
            files = self.written_since(started / MILLISECONDS_PER_SECOND - RECENT_SECONDS);
        }
        let found = handles::snapshots(files).await;
        if is_full {
            let now = Date::now();
            let pause = PAUSE_PER_FULL_LOOK * (now - started);
            self.next_full_look.set(now + pause);
        }
        let gone = self.gone_from_folders(found.gone, &found.files);
        let files = found.files;
        self.handle(Event::Looked(Look {
            started,
            files,
            gone,
        }));
    }

    /// Those of the paths whose folder still has files. The report outlasts a folder that was moved
    /// or unmounted as a whole.
    fn gone_from_folders(&self, mut gone: Vec<String>, left: &[(String, Snapshot)]) -> Vec<String> {
        if gone.is_empty() {
            return gone;
        }
        let roots = self.roots.borrow();
        let folders = roots.keys().map(|root| format!("{root}/"));
        let has_files = |folder: &String| left.iter().any(|(path, _)| path.starts_with(folder));
        let present: Vec<String> = folders.filter(has_files).collect();
        gone.retain(|path| present.iter().any(|folder| path.starts_with(folder)));
        gone
    }

    fn written_since(&self, seconds: f64) -> Vec<(String, FileSystemFileHandle)> {
        let scheduler = self.scheduler.borrow();
        let recent = scheduler
            .followed()
            .filter(|(_, _, seen)| seen.written >= seconds);
        recent
            .filter_map(|(path, snapshot, _)| Some((path.into(), snapshot.handle.clone()?)))
            .collect()
    }

    async fn new_files(&self) -> Vec<(String, FileSystemFileHandle)> {
        let mut files = Vec::new();
        for (path, handle) in self.followed_roots() {
            files.extend(handles::list(&path, &handle).await.files);
        }
        let scheduler = self.scheduler.borrow();
        files.retain(|(path, _)| scheduler.file(path).is_none() && !is_report_file(path));
        files
    }
}
