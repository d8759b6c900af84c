//! Files each event under its thread or its counter, with its strings interned.

use rustc_hash::FxHashMap;

use super::label::{Class, Label, without_duration};
use super::stream::Event;
use super::{Collective, Slice, Trace, is_stretch};
use crate::formats::counter::Counter;
use crate::source::json;
use crate::source::json::{field, nanoseconds, text_of, unquoted, whole_number};

/// Past this many, further names share one label.
pub(crate) const MAX_LABELS: usize = 500_000;
const MAX_THREADS: usize = 100_000;
const MAX_COUNTERS: usize = 10_000;

/// Whether the arguments of a label's events need a look.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Cpu,
    /// A call that starts a kernel.
    Launch,
    Gpu,
    /// On the GPU if it names a stream.
    Unknown,
}

#[derive(Default)]
pub(crate) struct OpenThread {
    pub pid: Vec<u8>,
    pub tid: Vec<u8>,
    pub name: String,
    pub slices: Vec<Slice>,
    /// Begun and not ended.
    pub open: Vec<Slice>,
}

#[derive(Default)]
pub(crate) struct Builder {
    pub trace: Trace,
    pub threads: Vec<OpenThread>,
    pub process_names: FxHashMap<Vec<u8>, String>,
    /// Correlation id and time.
    pub launches: Vec<(u64, i64)>,
    pub stray_ends: u64,
    labels: FxHashMap<Vec<u8>, (u32, Origin)>,
    thread_positions: FxHashMap<Vec<u8>, usize>,
    counter_positions: FxHashMap<Vec<u8>, usize>,
    latest_thread: usize,
    key: Vec<u8>,
}

fn join(key: &mut Vec<u8>, parts: &[&[u8]]) {
    key.clear();
    for part in parts {
        key.extend_from_slice(part);
        key.push(0);
    }
}

impl Builder {
    pub(crate) fn new(trace: Trace) -> Self {
        Self {
            trace,
            ..Self::default()
        }
    }

    pub(crate) fn add(&mut self, event: &Event) -> Result<(), &'static str> {
        self.trace.events += 1;
        let time = || nanoseconds(event.time).ok_or("its ts is no time in microseconds");
        match event.phase {
            b'X' | b'i' | b'I' => {
                let duration = if event.phase == b'X' && !event.duration.is_empty() {
                    nanoseconds(event.duration)
                } else {
                    Some(0)
                };
                let start = time()?;
                let duration = duration.filter(|duration| is_stretch([start, start + duration]));
                let slice = self.slice(event, start, duration.ok_or("its dur is no duration")?);
                self.thread(event)?.slices.push(slice);
            }
            b'B' => {
                let slice = self.slice(event, time()?, 0);
                self.thread(event)?.open.push(slice);
            }
            b'E' => {
                let (end, thread) = (time()?, self.thread(event)?);
                match thread.open.pop() {
                    Some(slice) => thread.slices.push(Slice {
                        duration: (end - slice.start).max(0),
                        ..slice
                    }),
                    None => self.stray_ends += 1,
                }
            }
            b'C' => self.count(event, time()?)?,
            b'M' => match (
                unquoted(event.name),
                text_of(field(event.arguments, "name")),
            ) {
                (b"process_name", name) => {
                    drop(self.process_names.insert(unquoted(event.pid).into(), name))
                }
                (b"thread_name", name) => self.thread(event)?.name = name,
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    fn thread(&mut self, event: &Event) -> Result<&mut OpenThread, &'static str> {
        let (pid, tid) = (unquoted(event.pid), unquoted(event.tid));
        if self
            .threads
            .get(self.latest_thread)
            .is_none_or(|latest| latest.tid != tid || latest.pid != pid)
        {
            join(&mut self.key, &[pid, tid]);
            self.latest_thread = match self.thread_positions.get(&self.key) {
                Some(position) => *position,
                None if self.threads.len() == MAX_THREADS => {
                    return Err("the trace has more than 100,000 threads");
                }
                None => {
                    self.thread_positions
                        .insert(self.key.clone(), self.threads.len());
                    self.threads.push(OpenThread {
                        pid: pid.into(),
                        tid: tid.into(),
                        ..OpenThread::default()
                    });
                    self.threads.len() - 1
                }
            };
        }
        Ok(&mut self.threads[self.latest_thread])
    }

    fn label(&mut self, name: &[u8], category: &[u8]) -> (u32, Origin) {
        let bare = without_duration(name);
        join(&mut self.key, &[bare.unwrap_or(name), category]);
        if let Some(known) = self.labels.get(&self.key) {
            return *known;
        }
        const OTHERS: &[u8] = b"(further names)";
        if self.labels.len() >= MAX_LABELS && name != OTHERS {
            return self.label(OTHERS, b"");
        }
        let label = Label::new(
            &bare.map_or(name.into(), |bare| [bare, b"\""].concat()),
            category,
        );
        let origin = match label.category.to_lowercase().as_str() {
            "cuda_runtime" | "cuda_driver" | "runtime" if label.name.contains("Launch") => {
                Origin::Launch
            }
            "cuda_runtime" | "cuda_driver" | "runtime" | "cpu_op" | "operator" | "" => Origin::Cpu,
            "kernel" | "gpu_memcpy" | "gpu_memset" | "memcpy" | "memset" => Origin::Gpu,
            _ if label.on_cpu == Class::Frame || label.category.contains("annotation") => {
                Origin::Cpu
            }
            _ => Origin::Unknown,
        };
        let known = (self.trace.labels.len() as u32, origin);
        self.trace.labels.push(label);
        self.labels.insert(self.key.clone(), known);
        known
    }

    fn slice(&mut self, event: &Event, start: i64, duration: i64) -> Slice {
        let (label, origin) = self.label(event.name, event.category);
        let number = |name| whole_number(field(event.arguments, name));
        let is_on_gpu = event.phase == b'X'
            && (origin == Origin::Gpu || (origin == Origin::Unknown && number("stream").is_some()));
        if origin == Origin::Launch {
            self.launches
                .extend(number("correlation").map(|id| (id, start)));
        }
        let Label {
            name,
            on_gpu,
            on_cpu,
            ..
        } = &self.trace.labels[label as usize];
        let is_gloo = *on_cpu == Class::Communication
            && name.starts_with("gloo:")
            && !event.category.starts_with(b"\"gpu");
        if event.phase == b'X' && ((is_on_gpu && *on_gpu == Class::Communication) || is_gloo) {
            let text = |name| text_of(field(event.arguments, name));
            let (group, stated) = (text("Process Group Name"), text("Collective name"));
            self.trace.collectives.push(Collective {
                start,
                end: start + duration,
                // Marked, so that the launch's own word can replace it.
                operation: if is_gloo {
                    name[5..].into()
                } else if stated.is_empty() {
                    format!("?{name}")
                } else {
                    stated
                },
                size: number("In msg nelems"),
                lane: match () {
                    () if !group.is_empty() => {
                        format!("group {group} {}", text("Process Group Ranks"))
                    }
                    () if is_gloo => "gloo".into(),
                    () => format!("?{}", text_of(event.tid)),
                },
                sequence: number("Seq").filter(|_| !group.is_empty()),
                step: None,
                correlation: number("correlation"),
            });
        }
        Slice {
            start,
            duration,
            offset: event.offset,
            label,
            is_on_gpu,
        }
    }

    fn count(&mut self, event: &Event, time: i64) -> Result<(), &'static str> {
        let fields = json::fields(event.arguments);
        let mut outcome = Ok(());
        for (key, value) in &fields {
            let digits: Vec<u8> = unquoted(value)
                .iter()
                .copied()
                .filter(|byte| *byte != b',')
                .collect();
            let Some(value) = fast_float2::parse::<f64, _>(digits)
                .ok()
                .filter(|value| value.is_finite())
            else {
                outcome = Err("a value of its counter is no number");
                continue;
            };
            join(
                &mut self.key,
                &[unquoted(event.pid), event.name, unquoted(event.id), key],
            );
            let counters = &mut self.trace.counters;
            let position = self
                .counter_positions
                .get(&self.key)
                .copied()
                .unwrap_or(counters.len());
            if position == MAX_COUNTERS {
                return Err("the trace has more than 10,000 counters");
            } else if position == counters.len() {
                let name = [text_of(event.name), text_of(event.id), text_of(key)].join(" ");
                counters.push(Counter::new(
                    name.split_whitespace().collect::<Vec<_>>().join(" "),
                    text_of(event.pid),
                ));
                self.counter_positions.insert(self.key.clone(), position);
            }
            counters[position].points.push((time, value));
        }
        outcome
    }
}
