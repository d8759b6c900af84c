//! Finds the main thread of each process in a file of stacks.

use std::collections::BTreeMap;

use super::line::StackLine;
use super::{Frame, MAX_FRAMES, MAX_PROCESSES, Stack, Stacks};
use crate::source::{Line, Problem, Problems};

/// How sure it is that a thread is the main one.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum MainThread {
    /// The module `threading` did not start it, but native code may have.
    Possible,
    /// It runs a script, or is too deep for its start to be shown.
    Likely,
    Named,
}

/// What tells the processes of a file apart. The ids of two hosts may be equal.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct ProcessKey {
    rank: Option<u32>,
    pid: Option<u32>,
}

struct Thread {
    line: u64,
    is_named_main: bool,
    /// Its outer frames are missing in the file.
    is_shortened: bool,
    has_too_many_frames: bool,
    frames: Vec<Frame>,
}

#[derive(Default)]
pub(super) struct Reader {
    process: ProcessKey,
    parent: Option<u32>,
    thread: Option<Thread>,
    /// The best claim among the threads since the process began.
    best: Option<MainThread>,
    stacks: BTreeMap<ProcessKey, Stack>,
    has_cut_a_stack: bool,
}

impl Reader {
    pub(super) fn read_line(&mut self, line: Line) {
        match StackLine::of(line.text) {
            StackLine::Indented => {
                if let Some(thread) = &mut self.thread {
                    thread.add(line.text);
                }
            }
            StackLine::Thread { is_named_main } => {
                self.end_thread();
                self.thread = Some(Thread {
                    line: line.number,
                    is_named_main,
                    is_shortened: false,
                    has_too_many_frames: false,
                    frames: Vec::new(),
                });
            }
            StackLine::Process(pid) => self.begin_process(self.process.rank, Some(pid)),
            StackLine::Heading { rank: Some(rank) } => self.begin_process(Some(rank), None),
            StackLine::Parent(pid) => self.parent = Some(pid),
            StackLine::Heading { .. } | StackLine::Remark | StackLine::Other => self.end_thread(),
        }
    }

    pub(super) fn finish(mut self, problems: &mut Problems) -> Result<Stacks, Problem> {
        self.end_thread();
        if self.stacks.is_empty() {
            return Err(Problem::unsupported("it has no stack of a main thread"));
        }
        if self.stacks.len() > MAX_PROCESSES {
            return Err(Problem::over_limit("it has over 20,000 processes"));
        }
        if self.has_cut_a_stack {
            problems.of_file(Problem::over_limit(
                "a stack has over 200 frames; the outer ones are not compared or shown",
            ));
        }
        let mut processes: Vec<Stack> = self.stacks.into_values().collect();
        processes.sort_by_key(|stack| stack.line);
        Ok(Stacks { processes })
    }

    fn begin_process(&mut self, rank: Option<u32>, pid: Option<u32>) {
        self.end_thread();
        self.process = ProcessKey { rank, pid };
        self.parent = None;
        self.best = None;
    }

    /// Of equal claims the later one wins. So the last of repeated dumps counts, and within a dump
    /// of faulthandler the oldest thread, which it prints last.
    fn end_thread(&mut self) {
        let Some(thread) = self.thread.take() else {
            return;
        };
        let claim = thread.claim();
        if claim.is_none() || claim < self.best || self.stacks.len() > MAX_PROCESSES {
            return;
        }
        self.best = claim;
        self.has_cut_a_stack |= thread.has_too_many_frames;
        let stack = Stack {
            rank: self.process.rank,
            pid: self.process.pid,
            parent: self.parent,
            line: thread.line,
            frames: thread.frames,
        };
        self.stacks.insert(self.process, stack);
    }
}

impl Thread {
    fn add(&mut self, line: &[u8]) {
        if line.trim_ascii() == b"..." {
            self.is_shortened = true;
        } else if self.frames.len() == MAX_FRAMES {
            self.has_too_many_frames = true;
        } else {
            self.frames.extend(Frame::parse(line));
        }
    }

    fn claim(&self) -> Option<MainThread> {
        let outermost = self.frames.last()?;
        if self.is_named_main {
            return Some(MainThread::Named);
        }
        match outermost.bare_function() {
            _ if outermost.position().0 == "threading.py" && !self.is_ending() => None,
            "<module>" | "_run_module_as_main" => Some(MainThread::Likely),
            _ if self.is_shortened || self.has_too_many_frames || self.is_ending() => {
                Some(MainThread::Likely)
            }
            _ => Some(MainThread::Possible),
        }
    }

    /// Whether the script has ended, and its thread waits for the others.
    fn is_ending(&self) -> bool {
        let outermost = self.frames.last();
        outermost.is_some_and(|frame| frame.function == "_shutdown")
    }
}
