//! The dropped files and the workers that read them.

mod browse;
mod engine;
mod handle;
mod program;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use futures::channel::oneshot;
use gloo::timers::future::TimeoutFuture;
use joblens_report::Settings;
use joblens_report::protocol::{LateRows, ReadTask, Reply, Request};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;
use web_sys::File;

pub(crate) use self::browse::{MergedPage, Search};
use self::handle::{Answer, Handle};
pub(crate) use self::program::{fetch, meta, preload};

const MAX_READERS: usize = 8;
const MANY_FILES: usize = 500;
/// The longest that the page's thread works through many files without a pause.
const SLICE_MILLISECONDS: f64 = 5.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Progress {
    pub done: u64,
    pub total: u64,
    /// Unix milliseconds.
    pub started: f64,
}

struct Task {
    path: String,
    range: Option<Vec<u8>>,
    /// Which reading of the file this belongs to; a task of an earlier one is void.
    reading: u32,
}

struct Dropped {
    file: File,
    reading: u32,
    open_tasks: usize,
    /// Why it is not read again: the engine is thought to have stopped over it.
    blame: Option<&'static str>,
}

pub(crate) struct Session {
    engine: RefCell<Rc<Handle>>,
    late_rows: Rc<RefCell<Vec<LateRows>>>,
    engines_lost: Cell<usize>,
    settings: RefCell<Settings>,
    /// Reads lines on demand, so that evidence never waits for a reader.
    viewer: RefCell<Option<Rc<Handle>>>,
    busy: RefCell<Vec<Rc<Handle>>>,
    files: RefCell<BTreeMap<String, Dropped>>,
    queue: RefCell<VecDeque<Task>>,
    readings: Cell<u32>,
    files_read: Cell<usize>,
    on_idle: RefCell<Option<oneshot::Sender<()>>>,
    progress: RwSignal<Option<Progress>>,
    /// Called when reading starts after a rest.
    on_start: Box<dyn Fn(Rc<Self>)>,
}

impl Session {
    pub(crate) fn new(
        progress: RwSignal<Option<Progress>>,
        on_start: impl Fn(Rc<Self>) + 'static,
    ) -> Self {
        let late_rows = Rc::default();
        Self {
            engine: engine::spawn(&late_rows).into(),
            late_rows,
            engines_lost: Cell::new(0),
            settings: RefCell::default(),
            viewer: RefCell::default(),
            busy: RefCell::default(),
            files: RefCell::default(),
            queue: RefCell::default(),
            readings: Cell::new(0),
            files_read: Cell::new(0),
            on_idle: RefCell::default(),
            progress,
            on_start: Box::new(on_start),
        }
    }

    /// Gives the files' paths. The same file again replaces itself; another of that name gets a number.
    pub(crate) fn admit(&self, dropped: Vec<(String, File)>) -> Vec<String> {
        let mut files = self.files.borrow_mut();
        let admit = |(path, file): (String, File)| {
            let is_other = |known: &Dropped| {
                known.file.size() != file.size()
                    || known.file.last_modified() != file.last_modified()
            };
            let numbered = (2..).map(|number| format!("({number})/{path}"));
            let free = [path.clone()]
                .into_iter()
                .chain(numbered)
                .find(|path| !files.get(path).is_some_and(is_other))
                .unwrap_or_default();
            files.insert(
                free.clone(),
                Dropped {
                    file,
                    reading: 0,
                    open_tasks: 0,
                    blame: None,
                },
            );
            free
        };
        dropped.into_iter().map(admit).collect()
    }

    /// The dropped file that is, or holds, the file at `path`.
    pub(crate) fn input_of(&self, path: &str) -> Option<String> {
        let ends = path
            .match_indices('/')
            .map(|(at, _)| at)
            .chain([path.len()]);
        ends.rev()
            .map(|end| &path[..end])
            .find(|input| self.files.borrow().contains_key(*input))
            .map(String::from)
    }

    pub(crate) fn read(self: &Rc<Self>, paths: Vec<String>, settings: Settings) {
        self.settings.replace(settings);
        let mut files = Vec::new();
        for path in &paths {
            let mut known = self.files.borrow_mut();
            let Some(dropped) = known.get_mut(path) else {
                continue;
            };
            self.readings.set(self.readings.get() + 1);
            (dropped.reading, dropped.open_tasks) = (self.readings.get(), 1);
            files.push(dropped.file.clone());
            self.queue.borrow_mut().push_back(Task {
                path: path.clone(),
                range: None,
                reading: dropped.reading,
            });
        }
        self.tell(Request::Forget { paths }, JsValue::UNDEFINED, None);
        if self.progress.get_untracked().is_none() {
            self.progress.set(Some(Progress {
                done: 0,
                total: 0,
                started: js_sys::Date::now(),
            }));
            (self.on_start)(self.clone());
        }
        spawn_local(add_sizes(files, self.progress));
        self.hire();
    }

    fn hire(self: &Rc<Self>) {
        // More than there are cores, since each also waits for the browser: with small files, most of the time.
        let cores = window().navigator().hardware_concurrency() as usize;
        let waiting = self.queue.borrow().len();
        let readers = if waiting > MANY_FILES {
            MAX_READERS
        } else {
            MAX_READERS.min(cores + 1)
        };
        let wanted = readers
            .saturating_sub(self.busy.borrow().len())
            .min(waiting);
        for _ in 0..wanted {
            let progress = self.progress;
            let reader = Rc::new(Handle::spawn(move |news, _| {
                let Reply::Progress(bytes) = news else { return };
                count(progress, |counts| counts.done += bytes);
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
            let Some(task) = self.queue.borrow_mut().pop_front() else {
                break;
            };
            let Some(file) = self.file_of(&task) else {
                continue;
            };
            let blame = self
                .files
                .borrow()
                .get(&task.path)
                .and_then(|dropped| dropped.blame);
            let settings = self.settings.borrow().clone();
            let request = Request::Read(ReadTask {
                path: task.path.clone(),
                settings,
                range: task.range.clone(),
            });
            let answer = match blame {
                Some(reason) => Err(reason.into()),
                None => reader.ask(&request, file.into()).await,
            };
            self.settle(task, answer);
        }
        reader.stop();
        self.busy
            .borrow_mut()
            .retain(|other| !Rc::ptr_eq(other, &reader));
        self.hire();
        if self.is_idle() {
            count(self.progress, |counts| counts.done = counts.total);
            self.progress.notify();
            self.on_idle.take();
        }
    }

    fn settle(self: &Rc<Self>, task: Task, answer: Answer) {
        let mut files = self.files.borrow_mut();
        let Some(dropped) = files
            .get_mut(&task.path)
            .filter(|dropped| dropped.reading == task.reading)
        else {
            return;
        };
        dropped.open_tasks -= 1;
        match answer {
            Ok((Reply::Split(ranges), _)) => {
                dropped.open_tasks += ranges.len();
                for range in ranges.into_iter().rev() {
                    self.queue.borrow_mut().push_front(Task {
                        path: task.path.clone(),
                        range: Some(range),
                        ..task
                    });
                }
            }
            Ok((_, part)) => self.tell(Request::Add, part, Some(task.path)),
            Err(reason) => {
                (dropped.reading, dropped.open_tasks) = (0, 0);
                let failure = Request::AddFailure {
                    path: task.path,
                    bytes: dropped.file.size() as u64,
                    reason,
                };
                self.tell(failure, JsValue::UNDEFINED, None);
            }
        }
        self.files_read
            .set(self.files_read.get() + usize::from(dropped.open_tasks == 0));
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
    pub(crate) fn cancel(self: &Rc<Self>) -> usize {
        self.queue.borrow_mut().clear();
        let paths: Vec<String> = self
            .files
            .borrow_mut()
            .extract_if(.., |_, dropped| dropped.open_tasks > 0)
            .map(|(path, _)| path)
            .collect();
        self.busy.borrow().iter().for_each(|reader| reader.stop());
        let count = paths.len();
        self.tell(Request::Forget { paths }, JsValue::UNDEFINED, None);
        count
    }

    pub(crate) fn end(self: &Rc<Self>) {
        self.cancel();
        self.engine.borrow().stop();
    }
}

/// Tells no view, since the bar redraws by the clock.
fn count(progress: RwSignal<Option<Progress>>, change: impl FnOnce(&mut Progress)) {
    progress.update_untracked(|progress| progress.as_mut().map(change));
}

/// A browser asks the disk for each size, and waits for the answer.
async fn add_sizes(files: Vec<File>, progress: RwSignal<Option<Progress>>) {
    let mut files = files.into_iter().peekable();
    while files.peek().is_some() {
        let (mut bytes, pause) = (0, js_sys::Date::now() + SLICE_MILLISECONDS);
        while let Some(file) = files.next_if(|_| js_sys::Date::now() < pause) {
            bytes += file.size() as u64;
        }
        count(progress, |counts| counts.total += bytes);
        TimeoutFuture::new(0).await;
    }
}
