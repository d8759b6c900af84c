//! Passes on the events of one rank, with new process ids, flow ids and times.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::io::{self, Write};

use joblens_report::protocol::ExportPart;
use joblens_report::share::Secrets;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::de::IgnoredAny;

use super::syntax::{format_microseconds, process_name_event, repaired};
use crate::common::pattern::pattern;
use crate::formats::opener;
use crate::formats::state::json_string;
use crate::formats::trace::stream::{self, Event, Outcome, Sink};
use crate::formats::trace::{Interval, PID_BLOCK};
use crate::source::json::{self, unquoted};
use crate::source::{Problems, ReadAt, lossy};

/// Each rank has this many flow ids. With 8,191 ranks they still fit a JavaScript number.
const ID_BLOCK: u64 = 1 << 40;

/// Reads one part of a plan from its input, and writes its events, each after a comma.
pub fn export_part(file: &dyn ReadAt, part: &ExportPart, out: &mut dyn Write) -> io::Result<()> {
    let mut rewriter = Rewriter {
        part,
        out,
        written: Ok(()),
        processes: FxHashMap::default(),
        unended: FxHashMap::default(),
    };
    let walked = opener(None).with_member(&part.input, file, &part.path, |member| {
        // The trace's problems were reported when it was first read.
        stream::walk(member.stream, &mut rewriter, &mut Problems::default());
        Ok(())
    });
    walked.map_err(|problem| io::Error::other(problem.located(&part.path)))?;
    rewriter.finish()
}

/// A value's name may be in its own string, or be its key.
fn without_secrets(event: Vec<u8>) -> Vec<u8> {
    let hints = pattern!(r"(?i)pass|pwd|secret|token|key|auth|cred|ugi|hook|hf_|://|@");
    if !hints.is_match(&event) {
        return event;
    }
    let secrets = Secrets::default();
    let by_strings = secrets.redacted_json(&lossy(&event));
    let by_keys = secrets.redacted(&by_strings);
    let is_json = serde_json::from_str::<IgnoredAny>(&by_keys).is_ok();
    if is_json { by_keys } else { by_strings }.into()
}

struct Process {
    new_pid: u64,
    is_named: bool,
}

/// An event that begins a slice, as it will be written.
struct Beginning {
    time: i64,
    text: Vec<u8>,
}

struct Rewriter<'a> {
    part: &'a ExportPart,
    out: &'a mut dyn Write,
    /// The first error of `out` ends the walk.
    written: io::Result<()>,
    /// The processes by their old ids.
    processes: FxHashMap<Vec<u8>, Process>,
    /// In an export of a range, each thread's beginnings wait here until their ends show whether
    /// they reach into it.
    unended: FxHashMap<Vec<u8>, Vec<Beginning>>,
}

impl Sink for Rewriter<'_> {
    fn event(&mut self, event: &Event) -> Outcome {
        let from_block = self.part.from_block;
        let is_own = from_block.is_none_or(|block| event.block() == block);
        if event.phase.is_some() && is_own {
            self.pass_on(event);
        }
        Outcome::default()
    }

    fn has_failed(&self) -> bool {
        self.written.is_err()
    }
}

impl Rewriter<'_> {
    fn pass_on(&mut self, event: &Event) {
        let time = json::nanoseconds(event.time).map(|time| time.saturating_add(self.part.shift));
        let is_kept = match (self.part.range, time) {
            (Some(range), Some(time)) => self.admit(event, time, range),
            _ => true,
        };
        if is_kept {
            let text = self.rewrite(event, time);
            self.write(&text);
        }
    }

    /// Whether an event is to be written now. A beginning is held back, and is written here when
    /// its end is admitted.
    fn admit(&mut self, event: &Event, time: i64, [from, to]: Interval) -> bool {
        let thread = || [unquoted(event.pid), b" ", unquoted(event.tid)].concat();
        match event.phase {
            Some(b'M') => true,
            Some(b'B') => {
                let text = self.rewrite(event, Some(time));
                let beginnings = self.unended.entry(thread()).or_default();
                beginnings.push(Beginning { time, text });
                false
            }
            Some(b'E') => match self.unended.get_mut(&thread()).and_then(Vec::pop) {
                Some(beginning) if beginning.time <= to && time >= from => {
                    self.write(&beginning.text);
                    true
                }
                _ => false,
            },
            _ => {
                let duration = json::nanoseconds(event.duration).unwrap_or(0);
                time <= to && time.saturating_add(duration) >= from
            }
        }
    }

    fn rewrite(&mut self, event: &Event, time: Option<i64>) -> Vec<u8> {
        let is_metadata = event.phase == Some(b'M');
        let names_process = is_metadata && unquoted(event.name) == b"process_name";
        let process = self.process(event);
        process.is_named |= names_process;

        let mut text = format!("{{\"pid\":{}", process.new_pid).into_bytes();
        for (key, value) in json::fields(event.whole) {
            let replacement = match key {
                b"pid" => continue,
                b"ts" => time.map(|time| format_microseconds(if is_metadata { 0 } else { time })),
                // A counter's id is a part of its name.
                b"id" | b"bind_id" if event.phase != Some(b'C') => Some(self.flow_id(value)),
                // The processes of an earlier export already have their rank in their names.
                b"args" if names_process && self.part.from_block.is_none() => {
                    Some(self.process_arguments(value))
                }
                _ => None,
            };
            text.extend_from_slice(b",\"");
            text.extend_from_slice(key);
            text.extend_from_slice(b"\":");
            text.extend_from_slice(replacement.as_deref().map_or(value, str::as_bytes));
        }
        text.push(b'}');
        without_secrets(repaired(text))
    }

    fn process(&mut self, event: &Event) -> &mut Process {
        let new = Process {
            new_pid: self.part.block * PID_BLOCK + self.processes.len() as u64 % PID_BLOCK,
            is_named: false,
        };
        let pid = unquoted(event.pid).into();
        self.processes.entry(pid).or_insert(new)
    }

    fn flow_id(&self, old: &[u8]) -> String {
        let id = json::whole_number(old).unwrap_or_else(|| FxBuildHasher.hash_one(unquoted(old)));
        (self.part.block * ID_BLOCK + id % ID_BLOCK).to_string()
    }

    /// The arguments of a `process_name` event, with the rank before the name.
    fn process_arguments(&self, old: &[u8]) -> String {
        let old_name = json::text_of(json::field(old, "name"));
        let name = json_string(&format!("{}: {old_name}", self.part.name));
        format!(r#"{{"name":{name}}}"#)
    }

    fn write(&mut self, event: &[u8]) {
        if self.written.is_ok() {
            let out = &mut self.out;
            self.written = out.write_all(b",\n").and_then(|()| out.write_all(event));
        }
    }

    /// Names the processes that the trace did not name, and writes the slices that never ended.
    fn finish(mut self) -> io::Result<()> {
        // These are sorted, because a hash map's order differs between the page and the CLI.
        let mut rest: BTreeSet<Vec<u8>> = BTreeSet::new();
        for (pid, process) in &self.processes {
            if !process.is_named {
                let name = format!("{}: {}", self.part.name, lossy(pid));
                let name = name.trim_end_matches([':', ' ']);
                rest.insert(process_name_event(process.new_pid, name).into());
            }
        }
        for beginning in self.unended.drain().flat_map(|(_, of_thread)| of_thread) {
            if self.part.range.is_some_and(|[_, to]| beginning.time <= to) {
                rest.insert(beginning.text);
            }
        }
        for event in rest {
            self.write(&event);
        }
        self.written
    }
}
