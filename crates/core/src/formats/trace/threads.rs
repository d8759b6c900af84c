//! Names the threads of a trace, and stacks the slices of each in rows.

use joblens_report::text::natural_order;
use rustc_hash::FxHashMap;

use super::{Device, Label, PID_BLOCK, Slice, Thread, Trace};
use crate::source::lossy;

/// Slices that are nested deeper than this share the last row.
const MAX_ROWS: usize = 256;

/// A thread whose events are still being read.
#[derive(Default)]
pub(super) struct OpenThread {
    pub pid: Vec<u8>,
    pub tid: Vec<u8>,
    /// It is empty unless the trace names the thread.
    pub name: String,
    pub slices: Vec<Slice>,
    /// The slices that have begun and not ended, from the outermost in.
    pub unended: Vec<Slice>,
}

impl OpenThread {
    pub(super) fn new(pid: &[u8], tid: &[u8]) -> Self {
        Self {
            pid: pid.into(),
            tid: tid.into(),
            ..Self::default()
        }
    }

    /// Ends the unended slices at `trace_end`, and puts each slice before those inside it.
    fn close(&mut self, process: &str, trace_end: i64) {
        for slice in self.unended.drain(..) {
            let duration = trace_end - slice.start;
            self.slices.push(Slice { duration, ..slice });
        }
        // TensorFlow and JAX say by the names alone what runs on a GPU.
        if process.contains("/device:GPU") && self.name.starts_with("Stream") {
            for slice in &mut self.slices {
                slice.device = Device::Gpu;
            }
        }
        self.slices
            .sort_unstable_by_key(|slice| (slice.start, -slice.duration, slice.offset));
    }

    fn cpu_name(&self, process: &str) -> String {
        match self.name.trim() {
            "" => format!("{process} {}", lossy(&self.tid)).trim().into(),
            name => name.into(),
        }
    }

    fn gpu_name(&self) -> String {
        let gpu = match lossy(&self.pid).parse::<u64>() {
            Ok(pid) => (pid % PID_BLOCK).to_string(),
            Err(_) => String::new(),
        };
        let tid = lossy(&self.tid);
        match self.name.trim() {
            "" => format!("GPU {gpu} stream {}", tid.trim_start_matches("stream ")),
            name => format!("GPU {gpu} {name}"),
        }
    }
}

/// Gives the threads that have slices, those of GPUs first, and adds the slices to the totals of
/// the trace's labels.
pub(super) fn finish(
    open_threads: Vec<OpenThread>,
    process_names: &FxHashMap<Vec<u8>, String>,
    trace: &mut Trace,
) -> Vec<Thread> {
    let [_, trace_end] = trace.span;
    let mut of_gpus = Vec::new();
    let mut of_cpus = Vec::new();
    for mut open in open_threads {
        let process = match process_names.get(&open.pid) {
            Some(name) => name.clone(),
            None => lossy(&open.pid).into(),
        };
        open.close(&process, trace_end);
        if open.slices.is_empty() {
            continue;
        }
        add_totals(&open.slices, &mut trace.labels);
        let rows = stack(&open.slices);
        if open.slices.iter().any(|slice| slice.device == Device::Gpu) {
            let name = open.gpu_name();
            of_gpus.push(Thread { name, rows });
        } else {
            let name = open.cpu_name(&process);
            of_cpus.push(Thread { name, rows });
        }
    }
    for threads in [&mut of_gpus, &mut of_cpus] {
        threads.sort_by(|a, b| natural_order(&a.name, &b.name));
    }
    of_gpus.into_iter().chain(of_cpus).collect()
}

/// Puts each of the sorted slices in the first row that is free at its start.
fn stack(slices: &[Slice]) -> Vec<Vec<Slice>> {
    let mut rows: Vec<Vec<Slice>> = Vec::new();
    for slice in slices {
        let is_free = |row: &Vec<Slice>| row.last().is_none_or(|last| last.end() <= slice.start);
        match rows.iter().position(is_free) {
            Some(depth) => rows[depth].push(*slice),
            None if rows.len() < MAX_ROWS => rows.push(vec![*slice]),
            None => rows[MAX_ROWS - 1].push(*slice),
        }
    }
    rows.iter_mut().for_each(Vec::shrink_to_fit);
    rows
}

/// Adds the sorted slices of one thread to the totals of their labels.
fn add_totals(slices: &[Slice], labels: &mut [Label]) {
    let mut parents: Vec<&Slice> = Vec::new();
    for slice in slices {
        let totals = labels[slice.label as usize].totals_mut(slice.device);
        totals.count += 1;
        totals.nanoseconds += slice.duration as f64;
        totals.self_time += slice.duration as f64;
        // Kernels that overlap are not inside each other.
        if slice.device == Device::Gpu {
            continue;
        }
        let has_ended = |parent: &&Slice| parent.end() <= slice.start;
        while parents.last().is_some_and(has_ended) {
            parents.pop();
        }
        if let Some(parent) = parents.last() {
            let inside = slice.end().min(parent.end()) - slice.start;
            let totals = labels[parent.label as usize].totals_mut(Device::Cpu);
            totals.self_time -= inside as f64;
        }
        parents.push(slice);
    }
}
