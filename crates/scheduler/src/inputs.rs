//! The dropped files, and how far each has been read.

use std::collections::BTreeMap;

use joblens_report::follow::{FileChange, Followed, Observation};
use joblens_report::protocol::engine::Changed;

use crate::{CRASHED, Host, MILLISECONDS_PER_SECOND, Task};

const LARGEST_LEFT_OUT: &str = "the analysis stopped, most likely for lack of memory, so this \
                                file, the largest, was left out; drop it by itself, or use the \
                                command line";

pub(crate) struct Inputs<H: Host> {
    by_path: BTreeMap<String, Input<H>>,
    readings_begun: u32,
    /// When files were last dropped, and when the followed ones were last looked at, in seconds.
    last_drop: f64,
    last_look: f64,
}

pub(crate) struct Input<H: Host> {
    pub file: H::File,
    /// Why it is not read: an engine is thought to have crashed over it.
    pub blame: Option<&'static str>,
    /// The tasks of its latest reading that are queued or running.
    pub open_tasks: usize,
    latest_reading: u32,
    /// When it was dropped or found, in seconds.
    arrived: f64,
    /// Present if its later states can be seen.
    pub followed: Option<Followed>,
}

impl<H: Host> Inputs<H> {
    pub(crate) fn new() -> Self {
        Self {
            by_path: BTreeMap::new(),
            readings_begun: 0,
            last_drop: 0.0,
            last_look: 0.0,
        }
    }

    pub(crate) fn get(&self, path: &str) -> Option<&Input<H>> {
        self.by_path.get(path)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, &H::File)> {
        let inputs = self.by_path.iter();
        inputs.map(|(path, input)| (path.as_str(), &input.file))
    }

    /// The followed inputs, each with what was seen of it.
    pub(crate) fn followed(&self) -> impl Iterator<Item = (&str, &H::File, &Followed)> {
        let inputs = self.by_path.iter();
        inputs.filter_map(|(path, own)| Some((path.as_str(), &own.file, own.followed.as_ref()?)))
    }

    /// Adds a dropped file, and says whether it took the place of one.
    pub(crate) fn insert(&mut self, path: String, file: H::File, now: f64) -> bool {
        self.last_drop = now / MILLISECONDS_PER_SECOND;
        let mut input = Input::new(file, self.last_drop);
        // The writes that were seen show that the job is live, and how often it writes.
        let earlier = self.by_path.get(&path).and_then(|known| known.followed);
        if let Some((followed, earlier)) = input.followed.as_mut().zip(earlier) {
            *followed = earlier;
            followed.look(H::state(&input.file), self.last_drop);
        }
        self.by_path.insert(path, input).is_some()
    }

    pub(crate) fn remove(&mut self, path: &str) {
        self.by_path.remove(path);
    }

    /// Takes the followed files as they are now, and gives those of which there is more to read.
    pub(crate) fn look(
        &mut self,
        files: Vec<(String, H::File)>,
        now: f64,
    ) -> Vec<(Changed, H::File)> {
        let now = now / MILLISECONDS_PER_SECOND;
        self.last_look = now;
        let look = |(path, file): (String, H::File)| {
            let is_new = !self.by_path.contains_key(&path);
            let entry = self.by_path.entry(path.clone());
            let input = entry.or_insert_with(|| Input::new(file.clone(), now));
            let followed = input.followed.as_mut().filter(|_| input.blame.is_none())?;
            let change = if is_new {
                FileChange::Rewritten
            } else {
                followed.look(H::state(&file), now)?
            };
            input.file = file.clone();
            let changed = Changed {
                input: path,
                change,
                last_line: followed.last_line,
            };
            Some((changed, file))
        };
        files.into_iter().filter_map(look).collect()
    }

    /// The latest time at which files were seen, and those files. Time stands still for a file that
    /// is not looked at, or it would seem to fall silent.
    pub(crate) fn observation(&self) -> Observation {
        let now = self.last_drop.max(self.last_look);
        let seen = |input: &Input<H>| match input.followed {
            Some(followed) => (input.arrived.max(self.last_look) == now).then_some(followed),
            None => (input.arrived == now).then(|| Followed::new(H::state(&input.file), now)),
        };
        let inputs = self.by_path.iter();
        let inputs = inputs.filter_map(|(path, input)| Some((path.clone(), seen(input)?)));
        Observation {
            now,
            inputs: inputs.collect(),
            ..Observation::default()
        }
    }

    /// Gives the first task of a new reading, which voids the tasks of any earlier one.
    pub(crate) fn begin_reading(&mut self, path: String, limits_detail: bool) -> Option<Task> {
        let input = self.by_path.get_mut(&path)?;
        self.readings_begun += 1;
        input.latest_reading = self.readings_begun;
        input.open_tasks = 1;
        Some(Task {
            path,
            range: None,
            limits_detail,
            following: input.followed.map(|followed| followed.last_line),
            reading: input.latest_reading,
        })
    }

    /// The input of a task, unless the task is void.
    pub(crate) fn waiting_for(&mut self, task: &Task) -> Option<&mut Input<H>> {
        let input = self.by_path.get_mut(&task.path)?;
        (input.latest_reading == task.reading && input.open_tasks > 0).then_some(input)
    }

    /// Drops the inputs that are not read to their end, and gives their paths.
    pub(crate) fn remove_unfinished(&mut self) -> Vec<String> {
        let unfinished = self.by_path.extract_if(.., |_, input| input.open_tasks > 0);
        unfinished.map(|(path, _)| path).collect()
    }

    pub(crate) fn blame(&mut self, path: &str) {
        if let Some(input) = self.by_path.get_mut(path) {
            input.blame = Some(CRASHED);
        }
    }

    pub(crate) fn blame_largest(&mut self) {
        let inputs = self.by_path.values_mut();
        let blameless = inputs.filter(|input| input.blame.is_none());
        if let Some(largest) = blameless.max_by_key(|input| H::state(&input.file).bytes) {
            largest.blame = Some(LARGEST_LEFT_OUT);
        }
    }
}

impl<H: Host> Input<H> {
    fn new(file: H::File, now: f64) -> Self {
        Self {
            followed: H::can_follow(&file).then(|| Followed::new(H::state(&file), now)),
            file,
            blame: None,
            open_tasks: 0,
            latest_reading: 0,
            arrived: now,
        }
    }
}
