//! Joins the lines that begin and end saves, and works out which step each save holds.

use std::sync::Arc;

use joblens_report::text::file_name;
use rustc_hash::FxHashMap;

use super::wording::{location_in, says_step, step_in};
use super::{Save, SaveState};
use crate::common::clock;
use crate::common::pattern::pattern;
use crate::common::words::without_digits;
use crate::formats::log::{Event, EventKind, Log, Point, ProcessId, SaveMark};
use crate::log_facts::incident::Origin;
use crate::log_facts::outcome::{Course, LogOutcome};
use crate::log_facts::points::{points_before, points_until};
use crate::log_facts::step_axis::StepUnit;
use crate::log_facts::{Status, stated};

/// A line that ends a save is matched against this many of the latest saves.
const MAX_OPEN_SAVES: usize = 2048;
/// In a log without steps, two starts that are more seconds apart than this are of two saves.
const MAX_SECONDS_WITHIN_SAVE: f64 = 10.0;
/// A line at most this far above a save may give its step.
const MAX_LINES_TO_STEP: u64 = 2;

/// The saves in the order of their starts.
///
/// A process that prints every kind of line about saves that the log has writes saves of its own.
/// The lines of all other processes are taken together, as one may begin a save and another end it.
pub(in crate::log_facts) fn find_saves(
    origin: Origin,
    log: &Log,
    course: Course,
    outcome: &LogOutcome,
) -> Vec<Save> {
    use EventKind::{SaveEnd, SaveFailed, SaveStart};
    let events = log.events.meaning(&[SaveStart, SaveEnd, SaveFailed]);
    let mut by_process: FxHashMap<&ProcessId, LineKinds> = FxHashMap::default();
    let mut by_all = LineKinds::default();
    for event in &events {
        by_process.entry(&event.process_id).or_default().add(event);
        by_all.add(event);
    }
    let finder = SaveFinder {
        origin,
        course,
        points: course.progress.map_or(&[], |progress| progress.points()),
        marks: &log.landmarks.saves,
        outcome,
        announces_ends: by_all.ends,
    };
    let mut by_writer: FxHashMap<Option<&ProcessId>, Vec<PlacedSave>> = FxHashMap::default();
    for event in events {
        let writer = Some(&event.process_id).filter(|process| by_process[process] == by_all);
        finder.add(event, by_writer.entry(writer).or_default());
    }
    let mut placed: Vec<PlacedSave> = by_writer.into_values().flatten().collect();
    placed.sort_by_key(|placed| placed.offset);
    placed.into_iter().map(|placed| placed.save).collect()
}

/// The kinds of line about saves that a process prints.
#[derive(Default, PartialEq)]
struct LineKinds {
    starts: bool,
    ends: bool,
}

impl LineKinds {
    fn add(&mut self, event: &Event) {
        self.starts |= event.pattern().means == EventKind::SaveStart;
        self.ends |= event.pattern().means == EventKind::SaveEnd;
    }
}

/// A line about a save.
struct SaveLine<'a> {
    event: &'a Event,
    /// The step that the line names.
    step: Option<f64>,
    location: Option<String>,
    /// How many points of the log's progress come before it.
    points_before: usize,
}

/// A save, with the place of its first line.
struct PlacedSave {
    save: Save,
    offset: u64,
    points_before: usize,
}

impl SaveLine<'_> {
    fn is_start(&self) -> bool {
        self.event.pattern().means == EventKind::SaveStart
    }

    /// Whether its path differs from a save's in numbers only, as those of two shards do.
    fn is_of_other_shard(&self, save: &Save) -> bool {
        let both = self.location.as_ref().zip(save.location.as_ref());
        both.is_some_and(|(own, other)| {
            own != other && without_digits(own) == without_digits(other)
        })
    }
}

/// What is known of the log in which saves are looked for.
struct SaveFinder<'a> {
    origin: Origin<'a>,
    course: Course<'a>,
    points: &'a [Point],
    marks: &'a [SaveMark],
    outcome: &'a LogOutcome,
    /// The framework says when a save is done.
    announces_ends: bool,
}

impl SaveFinder<'_> {
    /// Adds a line to the saves of its writer.
    fn add(&self, event: &Event, saves: &mut Vec<PlacedSave>) {
        let location = location_in(&event.text);
        // Orbax names a checkpoint's folder by its bare step.
        let folder: Option<f64> = location
            .as_deref()
            .and_then(|own| file_name(own).parse().ok());
        let mut open = saves.iter().rev().take(MAX_OPEN_SAVES);
        let folder_step = folder.filter(|_| open.any(|own| own.save.step == folder));
        let line = SaveLine {
            event,
            step: step_in(&event.text).or(folder_step),
            location,
            // A bar's drawing and the message that interrupts it share a line, and so an offset.
            points_before: points_until(self.points, event.offset).len(),
        };
        let position = self.known_save(&line, saves).unwrap_or_else(|| {
            saves.push(PlacedSave {
                save: self.new_save(&line),
                offset: event.offset,
                points_before: line.points_before,
            });
            saves.len() - 1
        });
        let save = &mut saves[position].save;
        let on_own_disk = pattern!(r"local checkpoint| /(tmp|dev/shm)/");
        save.is_local |= on_own_disk.is_match(event.text.as_bytes());
        if !line.is_start() && save.state != SaveState::Failed {
            save.state = self.state_after(&line);
            save.line = event.line;
        }
        if line.step.is_some() && !save.names_step && says_step(&event.text) {
            save.step = line.step;
            save.epoch = None;
            save.names_step = true;
            save.location = line.location.clone().or(save.location.take());
        }
        save.location = save.location.take().or(line.location);
    }

    fn state_after(&self, end: &SaveLine) -> SaveState {
        // An asynchronous save announces only that it is staged. If the job then failed before
        // its next step, the checkpoint may never have reached the disk.
        let is_only_staged = end.event.text.contains("staging")
            && end.points_before == self.points.len()
            && self.outcome.status == Status::Failed;
        match end.event.pattern().means {
            EventKind::SaveFailed => SaveState::Failed,
            _ if is_only_staged => SaveState::Unfinished,
            _ => SaveState::Whole,
        }
    }

    /// The position of the save that an earlier line told of, if this line is about the same.
    fn known_save(&self, line: &SaveLine, saves: &[PlacedSave]) -> Option<usize> {
        let is_start = line.is_start();
        let is_same = |placed: &PlacedSave| {
            let (save, points_before) = (&placed.save, placed.points_before);
            let is_much_later = |time| clock::gap(time, line.event.time) > MAX_SECONDS_WITHIN_SAVE;
            match (line.step, save.step) {
                _ if line.is_of_other_shard(save) => false,
                // A job may try again after a failure.
                _ if is_start && save.state == SaveState::Failed => false,
                (Some(named), Some(step)) if self.points.is_empty() || !is_start => {
                    named == step || (!save.names_step && points_before == line.points_before)
                }
                _ if is_start && self.points.is_empty() => {
                    !save.is_whole() && !save.time.is_some_and(is_much_later)
                }
                _ => {
                    points_before == line.points_before
                        && (!is_start || !save.is_whole() || line.step.is_some())
                }
            }
        };
        // A save in the background may end after the next has begun.
        let looked_at = if is_start { 1 } else { MAX_OPEN_SAVES };
        let mut latest = saves.iter().enumerate().rev().take(looked_at);
        let (position, _) = latest.find(|(_, placed)| is_same(placed))?;
        Some(position)
    }

    fn new_save(&self, line: &SaveLine) -> Save {
        // A framework that never says "done" has finished a save once the job goes on.
        let is_passed = !self.announces_ends && self.goes_on_after(line);
        let mut save = Save {
            log: self.origin.log,
            path: Arc::clone(self.origin.path),
            line: line.event.line,
            process_id: line.event.process_id.clone(),
            step: line.step,
            names_step: line.step.is_some(),
            epoch: None,
            location: None,
            state: if is_passed {
                SaveState::Whole
            } else {
                SaveState::Unfinished
            },
            is_local: false,
            awaits_end: self.announces_ends,
            time: stated(line.event.time),
        };
        // The step that was logged last fills in what the line does not say.
        let (Some(progress), Some(index)) =
            (self.course.progress, line.points_before.checked_sub(1))
        else {
            return save;
        };
        let point = &self.points[index];
        if !progress.is_bar() {
            save.time = stated(point.time).or(save.time);
        }
        // `checkpoint-30` may count epochs.
        let is_epoch = |named: f64| {
            let is_near = (named - f64::from(point.epoch)).abs() <= 1.0;
            let is_far = (named - point.step).abs() > progress.step_axis.spacing;
            is_near && is_far && !says_step(&line.event.text)
        };
        if line.step.is_none_or(is_epoch) {
            save.step = None;
            save.names_step = false;
            let step_axis = &progress.step_axis;
            if progress.counts_steps() {
                let steps_since = steps_until_name(point, line, step_axis.spacing)
                    .or_else(|| self.steps_until_evaluation(index, line.event, step_axis.spacing))
                    .unwrap_or_else(|| self.steps_since(index, line.event.offset));
                save.step = step_axis.steps.get(index).map(|step| step + steps_since);
            }
            if !step_axis.epoch_starts.is_empty() || step_axis.unit == StepUnit::Epoch {
                save.epoch = stated(point.epoch.into());
            }
        }
        save
    }

    /// The steps from the point at `index` to a result just above the save. A job may evaluate
    /// and save before it logs that step.
    fn steps_until_evaluation(&self, index: usize, save: &Event, spacing: f64) -> Option<f64> {
        let logged = &self.points[index];
        let metrics = self.course.metrics.iter();
        let mut above = metrics
            .filter_map(|metric| points_before(metric.main().samples.points(), save.offset).last());
        let result = above.find(|point| {
            point.line > logged.line
                && point.line + MAX_LINES_TO_STEP >= save.line
                && point.total.is_nan()
                && point.step == logged.step + spacing
        })?;
        Some(result.step - logged.step)
    }

    /// The steps from the point at `index` to the save at an offset, which pooling has merged.
    fn steps_since(&self, index: usize, offset: u64) -> f64 {
        let progress = self.course.progress;
        let is_pooled = progress.is_some_and(|progress| progress.series.samples.is_pooled());
        let position = self.marks.binary_search_by_key(&offset, |mark| mark.offset);
        let step = position.ok().and_then(|found| self.marks[found].step);
        match (step.filter(|_| is_pooled), &self.points[index..]) {
            (Some(step), [before, after, ..]) if (before.step..after.step).contains(&step) => {
                step - before.step
            }
            _ => 0.0,
        }
    }

    /// Whether the job takes another step after the line, or ends without an error.
    fn goes_on_after(&self, line: &SaveLine) -> bool {
        let (before, after) = self.points.split_at(line.points_before);
        let is_new_step = |point: &Point| before.last().is_none_or(|last| point.step != last.step);
        let ends_well = self.outcome.end_line.is_some() && self.outcome.incidents.is_empty();
        after.iter().any(is_new_step) || ends_well
    }
}

/// The steps from the last logged one to a number in the checkpoint's name, as in `model_1249.pt`.
fn steps_until_name(logged: &Point, line: &SaveLine, spacing: f64) -> Option<f64> {
    let name = file_name(line.location.as_deref()?);
    let numbers = name.split(|own: char| !own.is_ascii_digit());
    let mut distances =
        numbers.filter_map(|digits| Some(digits.parse::<f64>().ok()? - logged.step));
    distances.find(|distance| (0.0..=spacing).contains(distance) && logged.step >= spacing)
}
