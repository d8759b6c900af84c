//! The checkpoints that one log saved and loaded.

use std::sync::Arc;

use super::incident::Origin;
use super::outcome::LogOutcome;
use super::step_axis::StepUnit;
use super::{LogId, Progress, Status, stated};
use crate::common::pattern::pattern;
use crate::formats::log::{Event, EventKind, Log, Point, SaveMark};
use crate::source::lossy;

/// A checkpoint that a log began to write.
#[derive(Clone)]
pub(crate) struct Save {
    pub log: LogId,
    /// The log's path.
    pub path: Arc<str>,
    /// The line that ends the save, or else the one that begins it.
    pub line: u64,
    pub step: Option<f64>,
    /// Present where the log's steps begin anew in each epoch, so that `step` is joblens's count.
    pub epoch: Option<f64>,
    /// Where the checkpoint was written.
    pub location: Option<String>,
    pub is_complete: bool,
    /// When the step that it holds was reached.
    pub time: Option<f64>,
}

/// A line that tells of looking for a checkpoint.
pub(crate) struct Load {
    pub line: u64,
    /// If not, the job started from scratch.
    pub is_found: bool,
    /// The step of the checkpoint that was found, if the line names it.
    pub step: Option<f64>,
}

pub(super) fn find_loads(log: &Log) -> Vec<Load> {
    let to_load = |event: &Event| {
        let is_found = event.pattern().means == EventKind::Resume;
        Load {
            line: event.line,
            is_found,
            step: if is_found { step_in(&event.text) } else { None },
        }
    };
    let events = log.events.meaning(&[EventKind::Resume, EventKind::Scratch]);
    events.into_iter().map(to_load).collect()
}

pub(super) fn find_saves(
    origin: Origin,
    log: &Log,
    progress: Option<&Progress>,
    outcome: &LogOutcome,
) -> Vec<Save> {
    let events = log
        .events
        .meaning(&[EventKind::SaveStart, EventKind::SaveEnd]);
    let mut finder = SaveFinder {
        origin,
        progress,
        points: progress.map_or(&[], Progress::points),
        marks: &log.landmarks.saves,
        outcome,
        announces_ends: events.iter().copied().any(is_save_end),
        saves: Vec::new(),
        points_before_last_save: None,
    };
    for event in events {
        finder.add(event);
    }
    finder.saves
}

/// A line about a save.
struct SaveLine<'a> {
    event: &'a Event,
    /// The step that the line names.
    step: Option<f64>,
    /// How many points of the log's progress come before it.
    points_before: usize,
}

/// Joins the lines that begin and end saves, of which one save may have several.
struct SaveFinder<'a> {
    origin: Origin<'a>,
    progress: Option<&'a Progress>,
    points: &'a [Point],
    marks: &'a [SaveMark],
    outcome: &'a LogOutcome,
    /// The framework says when a save is done.
    announces_ends: bool,
    saves: Vec<Save>,
    points_before_last_save: Option<usize>,
}

impl SaveFinder<'_> {
    fn add(&mut self, event: &Event) {
        let line = SaveLine {
            event,
            step: step_in(&event.text),
            // A bar's drawing and the message that interrupts it share a line, and so an offset.
            points_before: self
                .points
                .partition_point(|point| point.offset <= event.offset),
        };
        let position = match self.known_save(&line) {
            Some(position) => position,
            None => {
                self.saves.push(self.new_save(&line));
                self.points_before_last_save = Some(line.points_before);
                self.saves.len() - 1
            }
        };
        let save = &mut self.saves[position];
        if save.location.is_none() {
            save.location = location_in(&event.text);
        }
        if is_save_end(event) {
            // An asynchronous save announces only that it is staged. If the job then failed
            // before its next step, the checkpoint may never have reached the disk.
            let is_only_staged = event.text.contains("or staging")
                && line.points_before == self.points.len()
                && self.outcome.status == Status::Failed;
            save.is_complete = !is_only_staged;
            save.line = event.line;
        }
    }

    /// The position of the save that an earlier line told of, if this line is about the same.
    fn known_save(&self, line: &SaveLine) -> Option<usize> {
        let is_end = is_save_end(line.event);
        let is_at_same_point = self.points_before_last_save == Some(line.points_before);
        let is_same = |save: &Save| match (line.step, save.step) {
            (Some(named), Some(step)) if self.points.is_empty() || is_end => named == step,
            _ => is_at_same_point && (is_end || !save.is_complete || line.step.is_some()),
        };
        let position = self.saves.iter().rposition(is_same)?;
        // A save in the background may end after the next has begun.
        (is_end || position + 1 == self.saves.len()).then_some(position)
    }

    fn new_save(&self, line: &SaveLine) -> Save {
        let mut save = Save {
            log: self.origin.log,
            path: Arc::clone(self.origin.path),
            line: line.event.line,
            step: line.step,
            epoch: None,
            location: None,
            // A framework that never says "done" has finished a save once the job goes on.
            is_complete: !self.announces_ends && self.goes_on_after(line),
            time: stated(line.event.time),
        };
        // The step that was logged last fills in what the line does not say.
        let (Some(progress), Some(index)) = (self.progress, line.points_before.checked_sub(1))
        else {
            return save;
        };
        let point = &self.points[index];
        if !progress.is_bar() {
            save.time = stated(point.time).or(save.time);
        }
        if line.step.is_none() {
            let step_axis = &progress.step_axis;
            if progress.counts_steps() {
                let steps_since = self.steps_since(index, line.event.offset);
                save.step = step_axis.steps.get(index).map(|step| step + steps_since);
            }
            if !step_axis.epoch_starts.is_empty() || step_axis.unit == StepUnit::Epoch {
                save.epoch = stated(point.epoch.into());
            }
        }
        save
    }

    /// The steps from the point at `index` to the save at an offset, which pooling has merged.
    fn steps_since(&self, index: usize, offset: u64) -> f64 {
        let is_pooled = self
            .progress
            .is_some_and(|progress| progress.series.samples.is_pooled());
        let mark = self.marks.iter().find(|mark| mark.offset == offset);
        let step = mark.and_then(|mark| mark.step).filter(|_| is_pooled);
        match (step, &self.points[index..]) {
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

fn is_save_end(event: &Event) -> bool {
    event.pattern().means == EventKind::SaveEnd
}

/// The step that a line about a checkpoint names.
pub(crate) fn step_in(text: &str) -> Option<f64> {
    let named_step = pattern!(concat!(
        r"(?i)(?:\b|_)(?:iteration|iter|step|checkpoint-|global_step)[ :=_-]*(\d+)",
        r"|(\d+) (?:updates|iterations|steps)\b"
    ));
    let found = named_step.captures(text.as_bytes())?;
    let digits = found.get(1).or(found.get(2))?;
    lossy(digits.as_bytes()).parse().ok()
}

/// The path that a line about a checkpoint names. A bare word counts only after "to".
fn location_in(text: &str) -> Option<String> {
    let named_location = pattern!(
        r#"(?i)(?:checkpoint|model)(?:.*? (?:to|in)|:| ) *['"]?([^\s'",]*/[^\s'",]*|[\w.-]+$)"#
    );
    let found = named_location.captures(text.trim_end_matches('.').as_bytes())?;
    let location = lossy(&found[1]).into_owned();
    let follows_to = found[0].ends_with(format!(" to {location}").as_bytes());
    (location.contains('/') || follows_to).then_some(location)
}
