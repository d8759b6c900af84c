//! What follows from a whole trace: nesting, totals, the rank's activity, and each collective's step and operation.

use joblens_report::text::{counted, natural_order};
use rustc_hash::FxHashMap;

use super::activity::Activity;
use super::builder::{Builder, OpenThread};
use super::label::{Class, Label, step_of};
use super::{Slice, Thread, Trace};
use crate::source::{Problems, lossy};

/// Deeper slices share the last row.
const MAX_ROWS: usize = 256;

impl Builder {
    pub(crate) fn finish(mut self, problems: &mut Problems) -> Trace {
        let all = self
            .threads
            .iter()
            .flat_map(|thread| thread.slices.iter().chain(&thread.open));
        let counted_times = self
            .trace
            .counters
            .iter()
            .flat_map(|counter| &counter.points)
            .map(|(time, _)| [*time; 2]);
        let spans = all
            .map(|slice| [slice.start, slice.end()])
            .chain(counted_times);
        self.trace.span = spans
            .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
            .unwrap_or_default();
        let unended: usize = self.threads.iter().map(|thread| thread.open.len()).sum();
        if unended > 0 {
            problems.of_file(format!(
                "{} began and did not end; drawn up to the trace's end",
                counted(unended, "slice")
            ));
        }
        if self.stray_ends > 0 {
            problems.of_file(format!(
                "{} without a beginning left out",
                counted(self.stray_ends, "slice end")
            ));
        }
        if self.trace.labels.len() > crate::formats::trace::builder::MAX_LABELS {
            problems.of_file("it has more than 500,000 different names; the later ones share one");
        }
        let mut threads: Vec<(bool, Thread)> = Vec::new();
        for thread in std::mem::take(&mut self.threads) {
            threads.extend(self.nest(thread));
        }
        threads.sort_by(|a, b| {
            b.0.cmp(&a.0)
                .then_with(|| natural_order(&a.1.name, &b.1.name))
        });
        self.trace.threads = threads.into_iter().map(|(_, thread)| thread).collect();
        for counter in &mut self.trace.counters {
            counter.owner = self
                .process_names
                .get(counter.owner.as_bytes())
                .cloned()
                .unwrap_or_default();
            counter.settle();
        }
        self.trace.activity = Activity::of(&self.trace);
        self.place_collectives();
        self.trace
    }

    /// Gives the thread, and whether it is a GPU's, unless it is empty.
    fn nest(
        &mut self,
        OpenThread {
            pid,
            tid,
            name,
            mut slices,
            open,
        }: OpenThread,
    ) -> Option<(bool, Thread)> {
        slices.extend(open.into_iter().map(|slice| Slice {
            duration: self.trace.span[1] - slice.start,
            ..slice
        }));
        let process = self
            .process_names
            .get(&pid)
            .cloned()
            .unwrap_or_else(|| lossy(&pid).into());
        // TensorFlow and JAX say by the names alone what runs on a GPU.
        if process.contains("/device:GPU") && name.starts_with("Stream") {
            slices.iter_mut().for_each(|slice| slice.is_on_gpu = true);
        }
        let is_on_gpu = slices.iter().any(|slice| slice.is_on_gpu);
        slices.sort_unstable_by_key(|slice| (slice.start, -slice.duration, slice.offset));
        let (mut rows, mut parents): (Vec<Vec<Slice>>, Vec<Slice>) = Default::default();
        for slice in &slices {
            let free = rows
                .iter()
                .position(|row| row.last().is_none_or(|last| last.end() <= slice.start));
            let depth = free.unwrap_or(rows.len()).min(MAX_ROWS - 1);
            rows.resize_with(rows.len().max(depth + 1), Vec::new);
            rows[depth].push(*slice);
            let totals =
                &mut self.trace.labels[slice.label as usize].totals[usize::from(slice.is_on_gpu)];
            totals.count += 1;
            totals.nanoseconds += slice.duration as f64;
            totals.own += slice.duration as f64;
            // Kernels that overlap are not inside each other.
            if !slice.is_on_gpu {
                while parents
                    .pop_if(|parent| parent.end() <= slice.start)
                    .is_some()
                {}
                if let Some(parent) = parents.last() {
                    self.trace.labels[parent.label as usize].totals[0].own -=
                        (slice.end().min(parent.end()) - slice.start) as f64;
                }
                parents.push(*slice);
            }
        }
        rows.iter_mut().for_each(Vec::shrink_to_fit);
        let name = match (name.trim(), lossy(&tid)) {
            ("", tid) if is_on_gpu => format!("stream {}", tid.trim_start_matches("stream ")),
            ("", tid) => format!("{process} {tid}").trim().into(),
            (name, _) => name.into(),
        };
        let name = if is_on_gpu {
            format!(
                "GPU {} {name}",
                lossy(&pid).parse::<u64>().map_or(String::new(), |pid| (pid
                    % crate::formats::trace::PID_BLOCK)
                    .to_string())
            )
        } else {
            name
        };
        (!rows.is_empty()).then_some((is_on_gpu, Thread { name, rows }))
    }

    fn place_collectives(&mut self) {
        let trace = &mut self.trace;
        let on_cpu = |is_wanted: &dyn Fn(&Label) -> bool| {
            let wanted: Vec<bool> = trace
                .labels
                .iter()
                .map(|label| is_wanted(label) && !label.category.starts_with("gpu"))
                .collect();
            let all = trace
                .threads
                .iter()
                .flat_map(|thread| &thread.rows)
                .flatten();
            let mut found: Vec<Slice> = all
                .filter(|slice| wanted[slice.label as usize])
                .copied()
                .collect();
            found.sort_by_key(|slice| slice.start);
            found
        };
        let steps = on_cpu(&|label| {
            label.on_cpu == Class::Frame
                && label.name.starts_with("Profile")
                && step_of(&label.name).is_some()
        });
        trace.steps = steps.len() as u32;
        if trace.collectives.is_empty() {
            return;
        }
        let calls = on_cpu(&|label| label.name.starts_with("nccl:"));
        let name_around = |slices: &[Slice], time: i64| {
            let latest = slices[..slices.partition_point(|slice| slice.start <= time)].last()?;
            (time <= latest.end()).then(|| trace.labels[latest.label as usize].name.as_str())
        };
        let launches: FxHashMap<u64, i64> = self.launches.drain(..).collect();
        trace.collectives.sort_by_key(|collective| collective.start);
        let mut streams: Vec<String> = Vec::new();
        for collective in &mut trace.collectives {
            let launch = collective
                .correlation
                .and_then(|id| launches.get(&id))
                .copied();
            collective.step =
                name_around(&steps, launch.unwrap_or(collective.start)).and_then(step_of);
            let called = launch
                .and_then(|launch| name_around(&calls, launch))
                .map(|name| &name[5..]);
            let operation = match collective.operation.strip_prefix('?') {
                Some(kernel) => called.or(kernel.split(['_', '(']).nth(1)).unwrap_or(kernel),
                None => &collective.operation,
            };
            collective.operation = operation
                .chars()
                .filter(char::is_ascii_alphabetic)
                .collect::<String>()
                .to_lowercase();
            // Streams are numbered differently on each rank, but come into use in the same order.
            if collective.lane.starts_with('?') {
                let position = streams
                    .iter()
                    .position(|stream| *stream == collective.lane)
                    .unwrap_or(streams.len());
                streams.extend((position == streams.len()).then(|| collective.lane.clone()));
                collective.lane = format!("stream {position}");
            }
        }
    }
}
