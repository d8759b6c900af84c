//! The dropped files of one report, and the workers that read them.
//!
//! `joblens_scheduler` decides what is read and when the engine analyses. A [`Session`] gives it
//! the events of the browser, carries out its commands on real workers, and tells the page of each
//! [`Change`]. It also passes the views' questions to the workers.

mod browse;
mod connection;
mod engine;
mod following;
mod program;
mod readers;
mod roots;

use std::cell::{Cell, Ref, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use joblens_report::follow::FileState;
use joblens_report::protocol::LateRows;
use joblens_report::protocol::engine::{AddFailure, Forget};
use joblens_report::{Report, Settings};
use joblens_scheduler::{
    Command, Event, Host, MILLISECONDS_PER_SECOND, Progress, ReaderId, Scheduler,
};
use js_sys::Date;
use leptos::prelude::window;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;
use web_sys::FileSystemHandle;

pub(crate) use self::browse::{FileLines, Found, MergedPage, RunningSearch};
use self::connection::{Engine, Reader};
pub(crate) use self::program::preload;
use self::readers::ActiveReader;
use crate::dropped::Snapshot;

/// What a session tells the page. It tells nothing once it has ended.
pub(crate) enum Change {
    ReadingStarted,
    ReadingEnded,
    /// It is final if no further report is due.
    Report {
        report: Box<Report>,
        is_final: bool,
    },
    /// The followed files have changed, or time has passed.
    Update(Box<Report>),
    /// Cancelling left this many files unread.
    Unread(usize),
    /// No report can be made, for this reason.
    Failed(String),
}

struct Browser;

impl Host for Browser {
    type File = Snapshot;
    type Part = JsValue;
    type Report = Box<Report>;

    fn state(Snapshot { file, .. }: &Snapshot) -> FileState {
        FileState {
            bytes: file.size() as u64,
            modified: file.last_modified() / MILLISECONDS_PER_SECOND,
        }
    }

    fn can_follow(snapshot: &Snapshot) -> bool {
        snapshot.handle.is_some()
    }

    fn next_change(report: &Box<Report>) -> Option<f64> {
        report
            .next_change
            .map(|seconds| seconds * MILLISECONDS_PER_SECOND)
    }
}

pub(crate) struct Session {
    scheduler: RefCell<Scheduler<Browser>>,
    settings: RefCell<Settings>,
    /// The paths of the files and folders that were dropped, with their handles.
    roots: RefCell<BTreeMap<String, Option<FileSystemHandle>>>,
    /// When the folders are next searched for new files, in milliseconds.
    next_full_look: Cell<f64>,
    /// Absent once the session has ended.
    engine: RefCell<Option<Rc<Engine>>>,
    /// The rows that came ahead of the engine's next report.
    late_rows: Rc<RefCell<Vec<LateRows>>>,
    readers: RefCell<BTreeMap<ReaderId, ActiveReader>>,
    /// Reads lines for the views, so that those never wait for the other readers.
    viewer: RefCell<Option<Reader>>,
    on_change: Box<dyn Fn(Change)>,
}

impl Session {
    pub(crate) fn new(settings: Settings, on_change: impl Fn(Change) + 'static) -> Rc<Self> {
        let cores = window().navigator().hardware_concurrency() as usize;
        let session = Rc::new(Self {
            scheduler: Scheduler::new(cores).into(),
            settings: settings.into(),
            roots: RefCell::default(),
            next_full_look: Cell::default(),
            engine: RefCell::default(),
            late_rows: Rc::default(),
            readers: RefCell::default(),
            viewer: RefCell::default(),
            on_change: Box::new(on_change),
        });
        session.start_engine();
        session
    }

    pub(crate) fn settings(&self) -> Ref<'_, Settings> {
        self.settings.borrow()
    }

    /// Has a report made with these settings, after reading again whatever they affect.
    pub(crate) fn set_settings(self: &Rc<Self>, settings: Settings) {
        self.store_settings(settings);
        self.handle(Event::SettingsChanged);
    }

    /// Has the file at `path` read again, and the report made with it.
    pub(crate) fn undo_removal(self: &Rc<Self>, path: String) {
        let mut settings = self.settings().clone();
        settings.files.removed.remove(&path);
        self.store_settings(settings);
        self.handle(Event::RemovalUndone(path));
    }

    pub(crate) fn progress(&self) -> Option<Progress> {
        self.scheduler.borrow().progress()
    }

    /// Stops reading, and keeps the files that were read to their end.
    pub(crate) fn cancel(self: &Rc<Self>) {
        self.handle(Event::Cancelled);
    }

    /// Stops all workers for good.
    pub(crate) fn end(&self) {
        if let Some(engine) = self.engine.take() {
            engine.stop();
        }
        self.readers.take();
        self.viewer.take();
    }

    fn has_ended(&self) -> bool {
        self.engine.borrow().is_none()
    }

    fn handle(self: &Rc<Self>, event: Event<Browser>) {
        if self.has_ended() {
            return;
        }
        let commands = self.scheduler.borrow_mut().handle(event, Date::now());
        for command in commands {
            self.run(command);
        }
    }

    fn run(self: &Rc<Self>, command: Command<Browser>) {
        let notify = &self.on_change;
        match command {
            Command::Read(reader, task, file) => self.read(reader, task, file),
            Command::StopReader(reader) => {
                self.readers.borrow_mut().remove(&reader);
            }
            Command::Measure(files) => spawn_local(self.clone().measure(files)),
            Command::Look(pause) => spawn_local(self.clone().look(pause)),
            Command::BringBack(inputs) => self.bring_back(&inputs),

            Command::AddPart(path, part) => self.add_part(path, &part),
            Command::AddFailure {
                path,
                bytes,
                reason,
            } => self.notify_engine(AddFailure {
                path,
                bytes,
                reason,
            }),
            Command::Forget(inputs) => self.notify_engine(Forget(inputs)),
            Command::ReadMore(changes) => self.read_more(changes),
            Command::Update => self.update(),
            Command::Analyse(observation) => self.analyse(observation),
            Command::ReplaceEngine => self.start_engine(),

            Command::ShowProgress => notify(Change::ReadingStarted),
            Command::HideProgress => notify(Change::ReadingEnded),
            Command::ShowReport { report, is_final } => notify(Change::Report { report, is_final }),
            Command::ShowUpdate(report) => notify(Change::Update(report)),
            Command::ShowUnread(count) => notify(Change::Unread(count)),
            Command::GiveUp(reason) => notify(Change::Failed(reason)),
        }
    }

    fn store_settings(&self, settings: Settings) {
        self.settings.replace(settings);
        for reader in self.readers.borrow_mut().values_mut() {
            reader.has_settings = false;
        }
    }

    /// Takes back the removal of the files in these inputs.
    fn bring_back(&self, inputs: &[String]) {
        if self.settings().files.removed.is_empty() {
            return;
        }
        let inputs: BTreeSet<&str> = inputs.iter().map(String::as_str).collect();
        let scheduler = self.scheduler.borrow();
        let mut settings = self.settings().clone();
        settings.files.removed.retain(|path| {
            let input = scheduler.input_of(path);
            !input.is_some_and(|input| inputs.contains(input))
        });
        self.store_settings(settings);
    }
}
