//! The rows of a scene from the top down, and what each of them shows.

use std::borrow::Cow;

use joblens_report::Lane;

use super::names::{counter_name, mark_name, mark_row_name, panel_name, rank_name};
use crate::analysis::trace::scene::{MarkRow, MarkRowKind, Panel, Scene};
use crate::analysis::trace::sets::RankTrace;
use crate::formats::counter::Curve;
use crate::formats::net::Direction;
use crate::formats::trace::{Class, Device, Interval, Slice};

/// The colours of slices that are neither kernels nor communication. A name always gets the same.
const OTHER_COLORS: [usize; 5] = [2, 3, 5, 6, 7];

// The colours of the marks from logs, as positions in the palette.
const STEP_COLOR: usize = 5;
const SAVE_COLOR: usize = 2;
const FAILURE_COLOR: usize = 4;

pub(super) struct SceneRow<'a> {
    pub name: String,
    /// How many rows it is inside of.
    pub depth: u8,
    /// The key that unfolds it, if it has rows inside.
    pub fold_key: Option<String>,
    pub content: RowContent<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum RowContent<'a> {
    Heading,
    Activity(&'a RankTrace),
    Bars(Bars<'a>),
    Counter {
        curve: &'a Curve,
        /// What to add to its times to get the common clock.
        shift: i64,
    },
    Traffic(&'a Curve, Direction),
}

/// Named intervals in the order of time.
#[derive(Clone, Copy)]
pub(super) enum Bars<'a> {
    Slices(&'a RankTrace, &'a [Slice]),
    Marks(&'a MarkRow),
}

impl Bars<'_> {
    pub(super) fn count(&self) -> usize {
        match self {
            Self::Slices(_, slices) => slices.len(),
            Self::Marks(row) => row.marks.len(),
        }
    }

    /// The time of one bar on the common clock.
    pub(super) fn span(&self, index: usize) -> Interval {
        match self {
            Self::Slices(member, slices) => member.on_common_clock(slices[index].span()),
            Self::Marks(row) => row.marks[index].span,
        }
    }

    pub(super) fn name(&self, index: usize) -> Cow<'_, str> {
        match self {
            Self::Slices(member, slices) => Cow::Borrowed(&member.trace.label(&slices[index]).name),
            Self::Marks(row) => mark_name(&row.marks[index]).into(),
        }
    }

    pub(super) fn color(&self, index: usize) -> usize {
        match self {
            Self::Slices(member, slices) => slice_color(member, &slices[index]),
            Self::Marks(row) => match row.kind {
                MarkRowKind::Steps => STEP_COLOR,
                MarkRowKind::Saves => SAVE_COLOR,
                MarkRowKind::Failure => FAILURE_COLOR,
            },
        }
    }

    /// The first index from `from` on whose span meets a condition that all later ones meet too.
    pub(super) fn first_where(&self, mut from: usize, holds: impl Fn(Interval) -> bool) -> usize {
        let mut to = self.count();
        while from < to {
            let middle = from.midpoint(to);
            if holds(self.span(middle)) {
                to = middle;
            } else {
                from = middle + 1;
            }
        }
        from
    }
}

fn slice_color(member: &RankTrace, slice: &Slice) -> usize {
    let label = member.trace.label(slice);
    match label.class(slice.device) {
        Class::Communication => Lane::COMMUNICATION_COLOR,
        Class::Compute if slice.device == Device::Gpu => Lane::COMPUTE_COLOR,
        _ => {
            let hash: usize = label.name.bytes().map(usize::from).sum();
            OTHER_COLORS[hash % OTHER_COLORS.len()]
        }
    }
}

impl<'a> SceneRow<'a> {
    fn new(name: String, depth: u8, content: RowContent<'a>) -> Self {
        Self {
            name,
            depth,
            fold_key: None,
            content,
        }
    }

    fn foldable(name: String, key: &str, content: RowContent<'a>) -> Self {
        Self {
            fold_key: Some(key.into()),
            ..Self::new(name, 0, content)
        }
    }
}

/// The key that unfolds the member at this position.
pub(super) fn member_key(position: usize) -> String {
    format!("r{position}")
}

/// Every row that is not folded away. `open` has the keys of those that are unfolded.
pub(super) fn visible_rows<'a>(scene: &'a Scene, open: &[String]) -> Vec<SceneRow<'a>> {
    let mut rows = Vec::new();
    for row in &scene.mark_rows {
        let marks = RowContent::Bars(Bars::Marks(row));
        rows.push(SceneRow::new(mark_row_name(row), 0, marks));
    }
    for (position, member) in scene.members.iter().enumerate() {
        let key = member_key(position);
        let activity = RowContent::Activity(member);
        rows.push(SceneRow::foldable(rank_name(member), &key, activity));
        if open.contains(&key) {
            add_trace_rows(member, &mut rows);
        }
    }
    for (position, panel) in scene.panels.iter().enumerate() {
        add_panel_rows(panel, format!("p{position}"), open, &mut rows);
    }
    rows
}

fn add_trace_rows<'a>(member: &'a RankTrace, rows: &mut Vec<SceneRow<'a>>) {
    for counter in &member.trace.counters {
        let content = RowContent::Counter {
            curve: &counter.curve,
            shift: member.shift(),
        };
        rows.push(SceneRow::new(counter_name(counter), 1, content));
    }
    for thread in &member.trace.threads {
        for (nesting, slices) in thread.rows.iter().enumerate() {
            let name = if nesting == 0 { &*thread.name } else { "" };
            let content = RowContent::Bars(Bars::Slices(member, slices));
            rows.push(SceneRow::new(name.into(), 1, content));
        }
    }
}

fn add_panel_rows<'a>(
    panel: &'a Panel,
    key: String,
    open: &[String],
    rows: &mut Vec<SceneRow<'a>>,
) {
    let name = panel_name(panel);
    match panel {
        Panel::Traffic { rates, .. } => {
            for direction in Direction::BOTH {
                let name = format!("{name} {}", direction.name());
                let content = RowContent::Traffic(&rates[direction], direction);
                rows.push(SceneRow::new(name, 0, content));
            }
        }
        Panel::Gpus { content, .. } => {
            rows.push(SceneRow::foldable(name, &key, RowContent::Heading));
            if open.contains(&key) {
                for counter in &content.counters {
                    let curve = &counter.curve;
                    let content = RowContent::Counter { curve, shift: 0 };
                    rows.push(SceneRow::new(counter_name(counter), 1, content));
                }
            }
        }
    }
}
