//! The dropped files, and how far each has been read.

use std::collections::BTreeMap;

use crate::{CRASHED, Host, Task};

const LARGEST_LEFT_OUT: &str = "the analysis stopped, most likely for lack of memory, so this \
                                file, the largest, was left out; drop it by itself, or use the \
                                command line";

pub(crate) struct Inputs<H: Host> {
    by_path: BTreeMap<String, Input<H>>,
    readings_begun: u32,
}

pub(crate) struct Input<H: Host> {
    pub file: H::File,
    /// Why it is not read: an engine is thought to have crashed over it.
    pub blame: Option<&'static str>,
    /// The tasks of its latest reading that are queued or running.
    pub open_tasks: usize,
    latest_reading: u32,
}

impl<H: Host> Inputs<H> {
    pub(crate) fn new() -> Self {
        Self {
            by_path: BTreeMap::new(),
            readings_begun: 0,
        }
    }

    pub(crate) fn get(&self, path: &str) -> Option<&Input<H>> {
        self.by_path.get(path)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, &H::File)> {
        let inputs = self.by_path.iter();
        inputs.map(|(path, input)| (path.as_str(), &input.file))
    }

    /// The path under which a dropped file is kept. The same file again keeps its path, and another
    /// file of that name gets a number.
    pub(crate) fn path_for(&self, path: &str, file: &H::File) -> String {
        let is_taken = |path: &str| {
            let known = self.get(path);
            known.is_some_and(|known| !H::is_same(&known.file, file))
        };
        let mut candidate = path.to_owned();
        let mut number = 1;
        while is_taken(&candidate) {
            number += 1;
            candidate = format!("({number})/{path}");
        }
        candidate
    }

    /// Adds a file, and says whether it took the place of one.
    pub(crate) fn insert(&mut self, path: String, file: H::File) -> bool {
        let input = Input {
            file,
            blame: None,
            open_tasks: 0,
            latest_reading: 0,
        };
        self.by_path.insert(path, input).is_some()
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
        if let Some(largest) = blameless.max_by_key(|input| H::size(&input.file)) {
            largest.blame = Some(LARGEST_LEFT_OUT);
        }
    }
}
