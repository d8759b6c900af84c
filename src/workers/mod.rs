//! The dropped files and the workers that read them.

mod browse;
mod handle;
mod program;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use futures::channel::oneshot;
use joblens_report::Settings;
use joblens_report::protocol::{Place, Reply, Request};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;
use web_sys::File;

pub(crate) use self::browse::{MergedPage, Search};
use self::handle::{Answer, Handle};
pub(crate) use self::program::{fetch, meta, preload};

const MOST_READERS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Progress {
    pub done: u64,
    pub total: u64,
    /// Unix milliseconds.
    pub started: f64,
}

struct Task {
    path: String,
    settings: Settings,
    range: Option<Vec<u8>>,
    /// Which reading of the file this belongs to; a task of an earlier one is void.
    reading: u32,
}

struct Dropped {
    file: File,
    reading: u32,
    open_tasks: usize,
}

pub(crate) struct Session {
    engine: RefCell<Rc<Handle>>,
    /// Reads lines on demand, so that evidence never waits for a reader.
    viewer: RefCell<Option<Rc<Handle>>>,
    busy: RefCell<Vec<Rc<Handle>>>,
    files: RefCell<BTreeMap<String, Dropped>>,
    queue: RefCell<VecDeque<Task>>,
    readings: Cell<u32>,
    files_read: Cell<usize>,
    on_idle: RefCell<Option<oneshot::Sender<()>>>,
    progress: RwSignal<Option<Progress>>,
}

impl Session {
    pub(crate) fn new(progress: RwSignal<Option<Progress>>) -> Self {
        Self {
            engine: Rc::new(Handle::spawn(|_, _| ())).into(),
            viewer: RefCell::default(),
            busy: RefCell::default(),
            files: RefCell::default(),
            queue: RefCell::default(),
            readings: Cell::new(0),
            files_read: Cell::new(0),
            on_idle: RefCell::default(),
            progress,
        }
    }

    /// Gives the files' paths. The same file again replaces itself; another of that name gets a number.
    pub(crate) fn admit(&self, dropped: Vec<(String, File)>) -> Vec<String> {
        let mut files = self.files.borrow_mut();
        let admit = |(path, file): (String, File)| {
            let is_other = |known: &Dropped| {
                known.file.size() != file.size() || known.file.last_modified() != file.last_modified()
            };
            let numbered = (2..).map(|number| format!("({number})/{path}"));
            let free = [path.clone()]
                .into_iter()
                .chain(numbered)
                .find(|path| !files.get(path).is_some_and(is_other))
                .unwrap_or_default();
            files.insert(free.clone(), Dropped { file, reading: 0, open_tasks: 0 });
            free
        };
        dropped.into_iter().map(admit).collect()
    }

    /// The dropped file that is, or holds, the file at `path`.
    pub(crate) fn input_of(&self, path: &str) -> Option<String> {
        let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        ends.rev().map(|end| &path[..end]).find(|input| self.files.borrow().contains_key(*input)).map(String::from)
    }

    pub(crate) fn read(self: &Rc<Self>, paths: Vec<String>, settings: Settings) {
        let mut bytes = 0;
        for path in &paths {
            let mut files = self.files.borrow_mut();
            let Some(dropped) = files.get_mut(path) else { continue };
            self.readings.set(self.readings.get() + 1);
            (dropped.reading, dropped.open_tasks) = (self.readings.get(), 1);
            bytes += dropped.file.size() as u64;
            self.queue.borrow_mut().push_back(Task {
                path: path.clone(),
                settings: settings.clone(),
                range: None,
                reading: dropped.reading,
            });
        }
        self.engine().tell(&Request::Forget { paths }, JsValue::UNDEFINED);
        self.progress.update(|progress| {
            progress.get_or_insert(Progress { done: 0, total: 0, started: js_sys::Date::now() }).total += bytes
        });
        self.hire();
    }

    fn hire(self: &Rc<Self>) {
        let cores = (window().navigator().hardware_concurrency() as usize).clamp(1, MOST_READERS);
        let wanted = cores.saturating_sub(self.busy.borrow().len()).min(self.queue.borrow().len());
        for _ in 0..wanted {
            let progress = self.progress;
            let reader = Rc::new(Handle::spawn(move |news, _| {
                let Reply::Progress(bytes) = news else { return };
                progress.update(|progress| {
                    progress.iter_mut().for_each(|progress| progress.done = (progress.done + bytes).min(progress.total))
                });
            }));
            self.busy.borrow_mut().push(reader.clone());
            spawn_local(self.clone().work(reader));
        }
    }

    fn file_of(&self, task: &Task) -> Option<File> {
        self.files
            .borrow()
            .get(&task.path)
            .filter(|dropped| dropped.reading == task.reading)
            .map(|dropped| dropped.file.clone())
    }

    /// A reader lives while there is work. Its memory goes with it.
    async fn work(self: Rc<Self>, reader: Rc<Handle>) {
        while !reader.is_dead() {
            let Some(task) = self.queue.borrow_mut().pop_front() else { break };
            let Some(file) = self.file_of(&task) else { continue };
            let request =
                Request::Read { path: task.path.clone(), settings: task.settings.clone(), range: task.range.clone() };
            let answer = reader.ask(&request, file.into()).await;
            self.settle(task, answer);
        }
        reader.stop();
        self.busy.borrow_mut().retain(|other| !Rc::ptr_eq(other, &reader));
        self.hire();
        if self.is_idle() {
            self.on_idle.take();
        }
    }

    fn engine(&self) -> Rc<Handle> {
        self.engine.borrow().clone()
    }

    /// Parts pass only between workers of one build, so all are replaced and every file is read again.
    fn change_to_extras(self: &Rc<Self>, settings: Settings) {
        program::use_extras();
        self.queue.borrow_mut().clear();
        self.busy.borrow().iter().for_each(|reader| reader.stop());
        self.viewer.take();
        self.engine.replace(Rc::new(Handle::spawn(|_, _| ()))).stop();
        self.progress
            .update(|progress| progress.iter_mut().for_each(|progress| (progress.done, progress.total) = (0, 0)));
        let paths = self.files.borrow().keys().cloned().collect();
        self.read(paths, settings);
    }

    fn settle(self: &Rc<Self>, task: Task, answer: Answer) {
        if matches!(answer, Ok((Reply::NeedsExtras, _))) && self.file_of(&task).is_some() {
            return self.change_to_extras(task.settings);
        }
        let mut files = self.files.borrow_mut();
        let Some(dropped) = files.get_mut(&task.path).filter(|dropped| dropped.reading == task.reading) else { return };
        dropped.open_tasks -= 1;
        match answer {
            Ok((Reply::Split(ranges), _)) => {
                dropped.open_tasks += ranges.len();
                for range in ranges.into_iter().rev() {
                    let (path, settings) = (task.path.clone(), task.settings.clone());
                    self.queue.borrow_mut().push_front(Task {
                        path,
                        settings,
                        range: Some(range),
                        reading: task.reading,
                    });
                }
            }
            Ok((_, part)) => self.engine().tell(&Request::Add, part),
            Err(reason) => {
                (dropped.reading, dropped.open_tasks) = (0, 0);
                self.engine().tell(
                    &Request::AddFailure { path: task.path, bytes: dropped.file.size() as u64, reason },
                    JsValue::UNDEFINED,
                );
            }
        }
        self.files_read.set(self.files_read.get() + usize::from(dropped.open_tasks == 0));
        self.hire();
    }

    pub(crate) fn files_read(&self) -> usize {
        self.files_read.get()
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.busy.borrow().is_empty()
    }

    pub(crate) async fn idle(&self) {
        if !self.is_idle() {
            let (sender, receiver) = oneshot::channel();
            self.on_idle.replace(Some(sender));
            // Dropping the sender is the signal.
            let _ = receiver.await;
        }
    }

    /// Stops reading, and gives the number of files that were left unread.
    pub(crate) fn cancel(&self) -> usize {
        self.queue.borrow_mut().clear();
        let paths: Vec<String> =
            self.files.borrow_mut().extract_if(.., |_, dropped| dropped.open_tasks > 0).map(|(path, _)| path).collect();
        self.busy.borrow().iter().for_each(|reader| reader.stop());
        let count = paths.len();
        self.engine().tell(&Request::Forget { paths }, JsValue::UNDEFINED);
        count
    }

    pub(crate) fn end(&self) {
        self.cancel();
        self.engine().stop();
    }

    pub(crate) async fn ask(&self, request: Request) -> Answer {
        self.engine().ask(&request, JsValue::UNDEFINED).await
    }

    pub(crate) async fn files_of(&self, kind: &str) -> Vec<Place> {
        if let Ok((Reply::Places(places), _)) = self.ask(Request::Files { kind: kind.into() }).await {
            places
        } else {
            Vec::new()
        }
    }
}
