//! Sets aside the slices whose times cannot be true.
//!
//! A profiler that loses a time writes 0 or rubbish in its place. One such slice would add years
//! to a trace, or hide all of its idle time.

use std::mem;

use joblens_report::text;
use joblens_report::text::counted;
use rustc_hash::{FxHashMap, FxHashSet};

use super::threads::OpenThread;
use super::{Device, Interval, Label, Slice, joined};
use crate::common::stats::median_of;
use crate::formats::counter::{Counter, Curve};
use crate::source::{Problem, Problems, quoted};

const SECOND: i64 = 1_000_000_000;
/// The starts of about this many slices show when the recording was made.
const SAMPLED_STARTS: usize = 1000;
/// The *bulk* of a trace is the time in which its slices start, less this share at each end.
const FRINGE_SHARE: f64 = 0.1;
/// A time is astray if it is this many times further from the bulk than the bulk is long, and
/// further than the margin for its kind.
const MAX_BULK_LENGTHS: i64 = 100;
const MARGIN: i64 = 86_400 * SECOND;
/// The margin of a kernel, which cannot run long before or after all that the CPU did.
const KERNEL_MARGIN: i64 = 60 * SECOND;
/// A time of 0 is a lost one if nothing follows it for this long, and for longer than all the rest
/// of the trace takes.
const MIN_GAP_AFTER_ZERO: i64 = SECOND / 2;
/// A kernel may end this many nanoseconds after the next, since a GPU can start that one early.
const MAX_OVERHANG: i64 = 100_000;
/// Kernels of one name really run beside others, as the branches of a CUDA graph do, if this many
/// and this share of them outlast the next.
const MIN_CONCURRENT: usize = 3;
const MIN_CONCURRENT_SHARE: f64 = 0.5;
/// A kernel's length is not in doubt up to this many times the usual one of its name.
const MAX_USUAL_LENGTHS: f64 = 2.0;

/// The slices that were set aside, by their offsets in the file.
#[derive(Default)]
pub(super) struct SetAside {
    /// These may have run at any time.
    pub astray: FxHashSet<u64>,
    /// These have a true start, and a false length.
    pub too_long: FxHashSet<u64>,
}

/// The times that the events of one trace can have.
struct Window {
    of_all: Interval,
    of_kernels: Interval,
    is_zero_lost: bool,
}

/// Takes the impossible slices and counter values out, and reports them.
pub(super) fn set_aside(
    threads: &mut [OpenThread],
    counters: &mut [Counter],
    labels: &[Label],
    problems: &mut Problems,
) -> SetAside {
    let Some(window) = Window::new(threads) else {
        return SetAside::default();
    };
    let mut astray = Vec::new();
    let mut too_long = Vec::new();
    for thread in threads {
        for slices in [&mut thread.slices, &mut thread.unended] {
            astray.extend(slices.extract_if(.., |slice| !window.holds(slice)));
        }
        let offsets = outlasting_kernels(&thread.slices, labels);
        if !offsets.is_empty() {
            let is_too_long = |slice: &mut Slice| offsets.contains(&slice.offset);
            too_long.extend(thread.slices.extract_if(.., is_too_long));
        }
    }
    let mut report = |slices: &[Slice], noun: &str, reason: &str| {
        if let Some(first) = slices.iter().min_by_key(|slice| slice.offset) {
            let count = counted(slices.len(), noun);
            problems.of_file(Problem::bad_record(text![
                format!("{count} with impossible times set aside, for {reason}; the first is "),
                quoted(labels[first.label as usize].name.as_bytes()),
                format!(" at byte {}", first.offset),
            ]));
        }
    };
    report(&astray, "event", "lying at 0 or far from all the others");
    report(&too_long, "kernel", "outlasting the next on the stream");
    set_aside_values(counters, &window, problems);

    let offsets = |slices: Vec<Slice>| slices.iter().map(|slice| slice.offset).collect();
    SetAside {
        astray: offsets(astray),
        too_long: offsets(too_long),
    }
}

fn set_aside_values(counters: &mut [Counter], window: &Window, problems: &mut Problems) {
    let mut count: usize = 0;
    for counter in counters {
        let all: Curve = mem::take(&mut counter.curve);
        for point in all.points() {
            if is_within([point.time; 2], window.of_all) {
                counter.curve.push(point.time, point.value);
            } else {
                count += 1;
            }
        }
    }
    if count > 0 {
        problems.of_file(Problem::bad_record(format!(
            "{} with impossible times set aside, for lying far from all the slices",
            counted(count, "counter value")
        )));
    }
}

impl Window {
    /// There is none if no slice has a time but 0.
    fn new(threads: &[OpenThread]) -> Option<Self> {
        let slices = || threads.iter().flat_map(|thread| &thread.slices);
        let timed = || slices().filter(|slice| slice.start != 0);
        let count: usize = threads.iter().map(|thread| thread.slices.len()).sum();
        let sampled = timed().step_by(count / SAMPLED_STARTS + 1);
        let bulk = bulk(sampled.map(|slice| slice.start).collect())?;
        let reach = (bulk[1] - bulk[0]).saturating_mul(MAX_BULK_LENGTHS);
        let of_all = widened(bulk, reach.max(MARGIN));

        let sound = || timed().filter(|slice| is_within(slice.span(), of_all));
        let on_cpu = sound().filter(|slice| slice.device == Device::Cpu);
        let around_cpu = |span: Interval| {
            let both = [span[0].min(bulk[0]), span[1].max(bulk[1])];
            widened(both, reach.max(KERNEL_MARGIN))
        };
        let [from, to] = joined(sound().map(Slice::span))?;
        let at_zero = slices().filter(|slice| slice.start == 0);
        let gap = from.saturating_sub(at_zero.map(Slice::end).max().unwrap_or(from));
        Some(Self {
            of_all,
            of_kernels: joined(on_cpu.map(Slice::span)).map_or(of_all, around_cpu),
            is_zero_lost: gap > MIN_GAP_AFTER_ZERO.max(to - from),
        })
    }

    fn holds(&self, slice: &Slice) -> bool {
        let allowed = match slice.device {
            Device::Cpu => self.of_all,
            Device::Gpu => self.of_kernels,
        };
        is_within(slice.span(), allowed) && !(self.is_zero_lost && slice.start == 0)
    }
}

fn bulk(mut starts: Vec<i64>) -> Option<Interval> {
    starts.sort_unstable();
    let fringe = (starts.len() as f64 * FRINGE_SHARE) as usize;
    Some([*starts.get(fringe)?, starts[starts.len() - 1 - fringe]])
}

fn widened([from, to]: Interval, margin: i64) -> Interval {
    [from.saturating_sub(margin), to.saturating_add(margin)]
}

fn is_within([start, end]: Interval, [from, to]: Interval) -> bool {
    from <= start && end <= to
}

/// The offsets of the kernels that claim to run on after the next of their stream has ended.
fn outlasting_kernels(slices: &[Slice], labels: &[Label]) -> FxHashSet<u64> {
    // The profiler draws a wait for a stream on that stream, across its kernels.
    let is_kernel = |slice: &&Slice| {
        slice.device == Device::Gpu
            && slice.duration > 0
            && !labels[slice.label as usize].category.ends_with("sync")
    };
    let mut kernels: Vec<&Slice> = slices.iter().filter(is_kernel).collect();
    kernels.sort_by_key(|kernel| kernel.start);

    let mut suspects: FxHashMap<u32, Vec<&Slice>> = FxHashMap::default();
    for pair in kernels.windows(2) {
        if pair[0].end() - pair[1].end() > MAX_OVERHANG {
            suspects.entry(pair[0].label).or_default().push(pair[0]);
        }
    }
    let mut lengths: FxHashMap<u32, Vec<f64>> = FxHashMap::default();
    for kernel in kernels
        .iter()
        .filter(|one| suspects.contains_key(&one.label))
    {
        let of_name = lengths.entry(kernel.label).or_default();
        of_name.push(kernel.duration as f64);
    }
    let of_names = suspects.iter();
    let impossible = of_names.flat_map(|(label, suspects)| too_long(suspects, &lengths[label]));
    impossible.collect()
}

/// The offsets of those suspects of one name whose length is at fault. `lengths` are those of all
/// kernels of the name.
fn too_long(suspects: &[&Slice], lengths: &[f64]) -> Vec<u64> {
    let share = suspects.len() as f64 / lengths.len() as f64;
    if suspects.len() >= MIN_CONCURRENT && share >= MIN_CONCURRENT_SHARE {
        return Vec::new();
    }
    let max_length = if share < MIN_CONCURRENT_SHARE {
        MAX_USUAL_LENGTHS * median_of(lengths.iter().copied())
    } else {
        0.0
    };
    let unusual = suspects
        .iter()
        .filter(|one| one.duration as f64 > max_length);
    unusual.map(|one| one.offset).collect()
}
