//! The worker that holds what was read. If it stops, another takes its place and the files are read again.

use std::cell::RefCell;
use std::rc::Rc;

use joblens_report::protocol::{LateRows, Place, Reply, Request};
use joblens_report::{Report, Settings};
use js_sys::Uint8Array;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;

use super::handle::{Answer, CRASHED, Handle};
use super::{Session, count, program};

/// After so many, the fault is not in a few files.
const MAX_LOST: usize = 3;
const TOO_MUCH: &str = "the analysis stopped, most likely for lack of memory, so this file, the largest, was left out; \
                        drop it by itself, or use the command line";

/// The rows that come ahead of a report wait in `late_rows`.
pub(super) fn spawn(late_rows: &Rc<RefCell<Vec<LateRows>>>) -> Rc<Handle> {
    let late_rows = late_rows.clone();
    late_rows.take();
    Rc::new(Handle::spawn(move |news, _| {
        if let Reply::Rows(rows) = news {
            late_rows.borrow_mut().push(rows);
        }
    }))
}

impl Session {
    pub(crate) async fn analyse(self: &Rc<Self>, settings: Settings) -> Result<Report, String> {
        let (Reply::Report(mut report), _) = self.ask(Request::Analyse { settings }).await? else {
            return Err(CRASHED.into());
        };
        self.late_rows
            .take()
            .into_iter()
            .for_each(|rows| rows.add_to(&mut report));
        Ok(report)
    }

    pub(crate) async fn to_keep(self: &Rc<Self>) -> Option<String> {
        String::from_utf8(Uint8Array::new(&self.ask(Request::Keep).await.ok()?.1).to_vec()).ok()
    }

    pub(crate) async fn ask(self: &Rc<Self>, request: Request) -> Answer {
        self.send(&request, JsValue::UNDEFINED, None).await
    }

    /// For a request whose answer says nothing. `origin` is the file that the attachment comes from.
    pub(super) fn tell(
        self: &Rc<Self>,
        request: Request,
        attachment: JsValue,
        origin: Option<String>,
    ) {
        let answer = self.send(&request, attachment, origin);
        spawn_local(async { drop(answer.await) });
    }

    /// Sends at once, so that requests keep their order.
    fn send(
        self: &Rc<Self>,
        request: &Request,
        attachment: JsValue,
        origin: Option<String>,
    ) -> impl Future<Output = Answer> + use<> {
        let (session, engine) = (self.clone(), self.engine.borrow().clone());
        let (answer, takes_all) = (
            engine.ask(request, attachment),
            matches!(request, Request::Analyse { .. }),
        );
        async move {
            let answer = answer.await;
            // Of the requests that were waiting, the first gets here first, and it is the one that did it.
            if engine.has_crashed() && Rc::ptr_eq(&engine, &session.engine.borrow()) {
                session.recover(origin, takes_all);
            }
            answer
        }
    }

    fn recover(self: &Rc<Self>, origin: Option<String>, blames_largest: bool) {
        if self.engines_lost.replace(self.engines_lost.get() + 1) >= MAX_LOST {
            return;
        }
        let mut files = self.files.borrow_mut();
        if let Some(dropped) = origin.and_then(|path| files.get_mut(&path)) {
            dropped.blame = Some(CRASHED);
        } else if blames_largest {
            let others = files.values_mut().filter(|dropped| dropped.blame.is_none());
            others
                .max_by_key(|dropped| dropped.file.size() as u64)
                .map(|largest| largest.blame.insert(TOO_MUCH));
        }
        drop(files);
        self.replace_workers();
    }

    fn replace_workers(self: &Rc<Self>) {
        self.queue.borrow_mut().clear();
        self.busy.borrow().iter().for_each(|reader| reader.stop());
        self.viewer.take();
        self.engine.replace(spawn(&self.late_rows)).stop();
        count(self.progress, |counts| (counts.done, counts.total) = (0, 0));
        self.progress.notify();
        let (paths, settings) = (
            self.files.borrow().keys().cloned().collect(),
            self.settings.take(),
        );
        self.read(paths, settings);
    }

    pub(crate) async fn files_of(self: &Rc<Self>, kind: &str) -> Vec<Place> {
        match self.ask(Request::Files { kind: kind.into() }).await {
            Ok((Reply::Places(places), _)) => places,
            _ => Vec::new(),
        }
    }
}
