//! The state machine that turns events into commands.

use std::collections::{BTreeMap, VecDeque};
use std::mem;

use joblens_report::follow::{Followed, Observation};
use joblens_report::protocol::reader::SMALL_FILE_BYTES;

use crate::following::Following;
use crate::inputs::Inputs;
use crate::pacing::Pacing;
use crate::{Command, EngineWork, Event, Host, Look, Progress, ReadOutcome, ReaderId, Task};

const MAX_READERS: usize = 8;
/// With more tasks waiting than this, small files go to a reader in batches. The browser then
/// fetches them together, where the reader would mostly wait for each.
const MANY_TASKS: usize = 100;
const TASKS_PER_BATCH: usize = 16;
/// After this many crashed engines the fault is not in a few files, and no further one is started.
const MAX_REPLACED_ENGINES: usize = 3;

/// Whether a reader may pool the logs that are not among the longest of their run.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Limited,
    Full,
}

/// The dropped files of one report, and the work that is left to do on them.
pub struct Scheduler<H: Host> {
    cores: usize,
    inputs: Inputs<H>,
    queue: VecDeque<Task>,
    /// A reader lives only while it has tasks, which it ends in their order.
    running: BTreeMap<ReaderId, VecDeque<Task>>,
    readers_started: u32,
    engines_replaced: usize,
    /// A `ReadMore`, an `Update` or an `Analyse` is not answered yet. Only one is asked at a time.
    awaits_engine: bool,
    /// The settings or the set of inputs changed since the last `Update`.
    has_changed: bool,
    /// There was reading during or after the last `Update`.
    has_read: bool,
    /// Present from the start of a reading until its final report.
    progress: Option<Progress>,
    pacing: Pacing,
    following: Following,
    /// The work at hand follows from a look alone, so it gets no progress bar.
    is_quiet: bool,
    /// When the latest report may be out of date, though no file changes.
    next_change: Option<f64>,
    /// The time of the event that is being handled.
    now: f64,
    commands: Vec<Command<H>>,
}

impl<H: Host> Scheduler<H> {
    pub fn new(cores: usize) -> Self {
        Self {
            cores,
            inputs: Inputs::new(),
            queue: VecDeque::new(),
            running: BTreeMap::new(),
            readers_started: 0,
            engines_replaced: 0,
            awaits_engine: false,
            has_changed: false,
            has_read: false,
            progress: None,
            pacing: Pacing::new(0.0),
            following: Following::default(),
            is_quiet: false,
            next_change: None,
            now: 0.0,
            commands: Vec::new(),
        }
    }

    /// Takes an event that happened at `now`, in milliseconds, and gives what is to be done.
    pub fn handle(&mut self, event: Event<H>, now: f64) -> Vec<Command<H>> {
        self.now = now;
        self.is_quiet &= !event.calls_for_report();
        match event {
            Event::FilesDropped(files) => self.add_files(files),
            Event::SettingsChanged => self.has_changed = true,
            Event::RemovalUndone(path) => self.read_input_of(&path),
            Event::Cancelled => self.cancel(),
            Event::FilesGone(paths) => self.forget(paths),
            Event::Following(is_on) => self.following.is_on = is_on,
            Event::Looked(look) => self.take_look(look),
            Event::ReadMore(left) => self.read_what_is_left(left),
            Event::BytesFound(bytes) => self.count(|progress| progress.total_bytes += bytes),
            Event::BytesRead(bytes) => self.count(|progress| progress.bytes_read += bytes),
            Event::ReadEnded(reader, outcome) => self.end_read(reader, outcome),
            Event::Updated(stale) => self.read_again(stale),
            Event::Analysed(report) => self.show(report),
            Event::EngineCrashed(work) => self.replace_engine(work),
            Event::EngineFailed(reason) => return vec![Command::GiveUp(reason)],
        }
        self.start_readers();
        self.ask_engine();
        if self.has_no_work() {
            let pause = self.following.next_look(now);
            self.commands.extend(pause.map(Command::Look));
        }
        mem::take(&mut self.commands)
    }

    pub fn progress(&self) -> Option<Progress> {
        let mut progress = self.progress?;
        // Readers do not report their last bytes, and they read the start of a large file twice.
        if self.is_idle() || progress.bytes_read > progress.total_bytes {
            progress.bytes_read = progress.total_bytes;
        }
        Some(progress)
    }

    /// The dropped files, with their paths.
    pub fn files(&self) -> impl Iterator<Item = (&str, &H::File)> {
        self.inputs.files()
    }

    /// The files whose later states can be seen, with their paths and what was seen of them.
    pub fn followed(&self) -> impl Iterator<Item = (&str, &H::File, &Followed)> {
        self.inputs.followed()
    }

    pub fn file(&self, input: &str) -> Option<&H::File> {
        Some(&self.inputs.get(input)?.file)
    }

    /// The path of the dropped file that is, or holds, the file at `path`.
    pub fn input_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        let mut candidate = path;
        while self.inputs.get(candidate).is_none() {
            (candidate, _) = candidate.rsplit_once('/')?;
        }
        Some(candidate)
    }

    fn is_idle(&self) -> bool {
        self.running.is_empty() && self.queue.is_empty()
    }

    fn has_no_work(&self) -> bool {
        self.is_idle() && !self.awaits_engine
    }

    fn count(&mut self, change: impl FnOnce(&mut Progress)) {
        if let Some(progress) = &mut self.progress {
            change(progress);
        }
    }

    fn add_files(&mut self, files: Vec<(String, H::File)>) {
        let mut paths = Vec::new();
        let mut replaced = Vec::new();
        for (path, file) in files {
            if self.inputs.insert(path.clone(), file, self.now) {
                replaced.push(path.clone());
            }
            paths.push(path);
        }
        if !replaced.is_empty() {
            // The engine may hold some ranges of an unfinished reading.
            self.commands.push(Command::Forget(replaced));
        }
        self.commands.push(Command::BringBack(paths.clone()));
        self.enqueue(paths, Detail::Limited);
    }

    fn forget(&mut self, paths: Vec<String>) {
        if paths.is_empty() {
            return;
        }
        for path in &paths {
            self.inputs.remove(path);
        }
        self.has_changed = true;
        self.commands.push(Command::Forget(paths));
    }

    /// A look is void if the user has done something since it was asked for. Another follows.
    fn take_look(&mut self, look: Look<H>) {
        self.following.look_ended(look.started);
        if !self.following.is_on || !self.has_no_work() {
            return;
        }
        self.is_quiet = true;
        self.forget(look.gone);
        let changes = self.inputs.look(look.files, self.now);
        if changes.is_empty() {
            self.has_changed |= self.next_change.is_some_and(|time| self.now >= time);
        } else {
            self.awaits_engine = true;
            self.commands.push(Command::ReadMore(changes));
        }
    }

    fn read_what_is_left(&mut self, paths: Vec<String>) {
        self.awaits_engine = false;
        self.has_changed = true;
        if !paths.is_empty() {
            self.has_changed = !self.is_quiet;
            self.enqueue(paths, Detail::Limited);
        }
    }

    /// A baseline or a whole folder has no input of its own, and needs only a new report.
    fn read_input_of(&mut self, path: &str) {
        self.has_changed = true;
        if let Some(input) = self.input_of(path) {
            self.enqueue(vec![input.into()], Detail::Limited);
        }
    }

    fn enqueue(&mut self, paths: Vec<String>, detail: Detail) {
        let mut files = Vec::new();
        for path in paths {
            files.extend(self.file(&path).cloned());
            let task = self.inputs.begin_reading(path, detail == Detail::Limited);
            self.queue.extend(task);
        }
        self.has_read = true;
        if self.is_quiet {
            return;
        }
        if self.progress.is_none() {
            self.progress = Some(Progress {
                bytes_read: 0,
                total_bytes: 0,
                started: self.now,
            });
            self.pacing = Pacing::new(self.now);
            self.commands.push(Command::ShowProgress);
        }
        self.commands.push(Command::Measure(files));
    }

    fn start_readers(&mut self) {
        // One more than there are cores, since each also waits for the browser.
        let max_readers = MAX_READERS.min(self.cores + 1);
        while self.running.len() < max_readers && self.assign(ReaderId(self.readers_started)) {
            self.readers_started += 1;
        }
    }

    /// How many tasks a reader may have if it is to get the next. A large file is work enough.
    fn batch_size(&self) -> usize {
        let is_small = |file: &H::File| H::state(file).bytes <= SMALL_FILE_BYTES;
        let next = self.queue.front().and_then(|task| self.file(&task.path));
        if self.queue.len() > MANY_TASKS && next.is_some_and(is_small) {
            TASKS_PER_BATCH
        } else {
            1
        }
    }

    /// Tops up a reader's tasks once half of them are done, and says whether it has any.
    fn assign(&mut self, reader: ReaderId) -> bool {
        let mut tasks = self.running.remove(&reader).unwrap_or_default();
        let needs_more = tasks.len() <= TASKS_PER_BATCH / 2;
        while needs_more
            && tasks.len() < self.batch_size()
            && let Some(task) = self.queue.pop_front()
        {
            let Some(input) = self.inputs.waiting_for(&task) else {
                continue;
            };
            if let Some(reason) = input.blame {
                self.record(task, ReadOutcome::Failed(reason.into()));
                continue;
            }
            let read = Command::Read(reader, task.clone(), input.file.clone());
            self.commands.push(read);
            tasks.push_back(task);
        }
        let has_tasks = !tasks.is_empty();
        if has_tasks {
            self.running.insert(reader, tasks);
        }
        has_tasks
    }

    fn end_read(&mut self, reader: ReaderId, outcome: ReadOutcome<H>) {
        // A reader that was stopped has no task any more.
        let Some(task) = self.running.get_mut(&reader).and_then(VecDeque::pop_front) else {
            return;
        };
        let is_lost = matches!(outcome, ReadOutcome::ReaderLost(_));
        if is_lost {
            // The rest of its batch is not to blame.
            self.queue
                .extend(self.running.remove(&reader).into_iter().flatten());
        }
        self.record(task, outcome);
        if is_lost || !self.assign(reader) {
            self.commands.push(Command::StopReader(reader));
        }
    }

    fn record(&mut self, task: Task, outcome: ReadOutcome<H>) {
        let Some(input) = self.inputs.waiting_for(&task) else {
            return;
        };
        input.open_tasks -= 1;
        match outcome {
            ReadOutcome::Part(part) => self.commands.push(Command::AddPart(task.path, part)),
            ReadOutcome::Split(ranges) => {
                input.open_tasks += ranges.len();
                // They go first and in order, so that the engine can join them as they come.
                for range in ranges.into_iter().rev() {
                    let range = Some(range);
                    self.queue.push_front(Task {
                        range,
                        ..task.clone()
                    });
                }
            }
            ReadOutcome::Failed(reason) | ReadOutcome::ReaderLost(reason) => {
                // That voids the input's other ranges.
                input.open_tasks = 0;
                self.commands.push(Command::AddFailure {
                    path: task.path,
                    bytes: H::state(&input.file).bytes,
                    reason,
                });
            }
        }
        if input.open_tasks == 0 {
            self.pacing.input_finished();
        }
    }

    fn is_update_due(&self) -> bool {
        self.has_changed || (self.has_read && self.is_idle())
    }

    fn ask_engine(&mut self) {
        if self.awaits_engine {
            return;
        }
        if self.is_update_due() {
            self.has_changed = false;
            self.has_read = !self.is_idle();
            self.awaits_engine = true;
            self.commands.push(Command::Update);
        } else if !self.is_idle() && !self.is_quiet && self.pacing.is_report_due(self.now) {
            self.analyse();
        }
    }

    fn read_again(&mut self, mut stale: Vec<String>) {
        self.awaits_engine = false;
        // An input that is being read will be checked by the update at the end of the reading.
        stale.retain(|path| {
            let input = self.inputs.get(path);
            input.is_some_and(|input| input.open_tasks == 0)
        });
        if !stale.is_empty() {
            self.enqueue(stale, Detail::Full);
        } else if !self.is_update_due() {
            self.analyse();
        }
    }

    fn analyse(&mut self) {
        self.awaits_engine = true;
        self.pacing.analysis_started(self.now);
        // The dates of the files are not asked for while there is reading to do.
        let observation = if self.is_idle() {
            self.inputs.observation()
        } else {
            Observation::default()
        };
        self.commands.push(Command::Analyse(observation));
    }

    fn show(&mut self, report: H::Report) {
        self.awaits_engine = false;
        self.pacing.analysis_ended(self.now);
        self.next_change = H::next_change(&report);
        if self.is_quiet {
            return self.commands.push(Command::ShowUpdate(report));
        }
        let is_final = !self.has_changed && !self.has_read;
        self.commands.push(Command::ShowReport { report, is_final });
        if is_final && self.progress.take().is_some() {
            self.commands.push(Command::HideProgress);
        }
    }

    fn stop_reading(&mut self) {
        self.queue.clear();
        let readers = mem::take(&mut self.running).into_keys();
        self.commands.extend(readers.map(Command::StopReader));
    }

    fn cancel(&mut self) {
        self.stop_reading();
        let unread = self.inputs.remove_unfinished();
        if !unread.is_empty() {
            self.has_changed = true;
            self.commands.push(Command::ShowUnread(unread.len()));
            self.commands.push(Command::Forget(unread));
        }
    }

    fn replace_engine(&mut self, work: EngineWork) {
        if self.engines_replaced == MAX_REPLACED_ENGINES {
            return;
        }
        self.engines_replaced += 1;
        match work {
            EngineWork::Adding(path) => self.inputs.blame(&path),
            EngineWork::Analysing => self.inputs.blame_largest(),
            EngineWork::Other => {}
        }
        self.stop_reading();
        self.commands.push(Command::ReplaceEngine);
        self.awaits_engine = false;
        self.progress = None;
        let paths = self.files().map(|(path, _)| path.to_owned()).collect();
        self.enqueue(paths, Detail::Limited);
    }
}
