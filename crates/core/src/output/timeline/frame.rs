//! Draws a scene's rows for one viewport. A column of pixels costs one binary search, however many
//! events it covers.

use joblens_report::text::shortened;
use joblens_report::{Lane, Row, Timeline, Viewport};

use super::names::{RateUnit, scene_title};
use super::rows::{Bars, RowContent, SceneRow, visible_rows};
use crate::analysis::trace::scene::Scene;
use crate::analysis::trace::sets::RankTrace;
use crate::common::clock;
use crate::formats::counter::Curve;
use crate::formats::net::Direction;
use crate::formats::trace::IntervalSet;
use crate::source::{MAX_REPORTED_BYTES, for_report};

/// One frame has at most this many rows.
const MAX_ROWS: usize = 256;
/// A bar that is this many columns wide carries its name.
const MIN_NAMED_WIDTH: usize = 40;
/// A bar that is this many columns wide leaves its last one blank, to part it from the next.
const MIN_PARTED_WIDTH: usize = 4;
/// The characters that are shown of a row's name, and of a bar's.
const MAX_ROW_NAME: usize = 60;
const MAX_BAR_NAME: usize = 200;

const TX_COLOR: usize = 2;
const RX_COLOR: usize = 3;
const COUNTER_COLOR: usize = 7;

pub(super) fn draw(scene: &Scene, view: &Viewport) -> Timeline {
    let all_rows = visible_rows(scene, &view.open);
    let height = view.rows.min(MAX_ROWS);
    let first_row = view.first_row.min(all_rows.len().saturating_sub(height));
    let painter = Painter::new(scene, view);
    let with_state = |key: &String| (key.clone(), view.open.contains(key));
    let draw_row = |row: &SceneRow| Row {
        name: for_report(row.name.as_bytes(), MAX_ROW_NAME),
        depth: row.depth,
        fold: row.fold_key.as_ref().map(with_state),
        lane: painter.lane(row.content),
    };
    let shown = all_rows.iter().skip(first_row).take(height);
    Timeline {
        id: view.id,
        title: scene_title(scene).into(),
        note: note(scene, view.id),
        home: scene.span(scene.home),
        bounds: scene.span(scene.bounds),
        span: view.span,
        first_row,
        row_count: all_rows.len(),
        rows: shown.map(draw_row).collect(),
        open: view.open.clone(),
    }
}

fn note(scene: &Scene, id: usize) -> String {
    let mut sentences = Vec::new();
    if scene.has_wall_clock() {
        let start = clock::format_time(scene.home[0] as f64 / 1e9);
        sentences.push(format!("Time since {start} UTC."));
    }
    // Counters get a scene of their own only if they fit none before it.
    if scene.members.is_empty() && id > 0 {
        sentences.push("These are from another time than the timeline above.".into());
    }
    for zone in &scene.assumed_zones {
        let hours = zone.seconds_ahead / clock::HOUR;
        sentences.push(format!(
            "The times of {} were taken to be UTC{hours:+}.",
            zone.run
        ));
    }
    sentences.join(" ")
}

/// Turns what a row holds into one value for each column.
struct Painter<'a> {
    scene: &'a Scene,
    /// The time at which each column begins, and at which the last one ends.
    edges: Vec<i64>,
    /// The search text in lower case.
    search: String,
    /// All trainers' rates are drawn to this one scale.
    traffic_peak: f64,
}

impl<'a> Painter<'a> {
    fn new(scene: &'a Scene, view: &Viewport) -> Self {
        let columns = view.columns.clamp(1, Timeline::MAX_COLUMNS);
        let [from, to] = view.span;
        let edge = |column| scene.time(from + (to - from) * column as f64 / columns as f64);
        Self {
            scene,
            edges: (0..=columns).map(edge).collect(),
            search: view.search.to_lowercase(),
            traffic_peak: scene.traffic_peak().unwrap_or(0.0),
        }
    }

    fn lane(&self, content: RowContent) -> Lane {
        match content {
            RowContent::Heading => Lane::Empty,
            RowContent::Activity(member) => self.activity(member),
            RowContent::Bars(bars) => self.bars(bars),
            RowContent::Counter { curve, shift } => Lane::Counter {
                color: COUNTER_COLOR,
                unit: String::new(),
                peak: curve.peak(),
                values: self.highest_values(curve, shift, |value| value),
            },
            RowContent::Traffic(curve, direction) => self.traffic(curve, direction),
        }
    }

    fn activity(&self, member: &RankTrace) -> Lane {
        let activity = &member.trace.activity;
        let shift = member.shift();
        Lane::Activity {
            compute: self.shares(&activity.compute, shift),
            communication: self.shares(&activity.communication, shift),
            busy: self.shares(&activity.busy, shift),
        }
    }

    /// How much of each column the intervals cover, as a digit.
    fn shares(&self, intervals: &IntervalSet, shift: i64) -> String {
        let length_before = |edge: &i64| intervals.length_before(edge.saturating_sub(shift));
        let lengths: Vec<i64> = self.edges.iter().map(length_before).collect();
        let digit = |column: usize| {
            let covered = lengths[column + 1] - lengths[column];
            let width = self.edges[column + 1].saturating_sub(self.edges[column]);
            let share = covered as f64 / width.max(1) as f64;
            // The share is rounded up, so that a little is never drawn as nothing.
            char::from(b'0' + (share * f64::from(Lane::FULL)).ceil() as u8)
        };
        (0..self.edges.len() - 1).map(digit).collect()
    }

    fn traffic(&self, curve: &Curve, direction: Direction) -> Lane {
        let unit = RateUnit::for_peak(self.traffic_peak);
        Lane::Counter {
            color: match direction {
                Direction::Tx => TX_COLOR,
                Direction::Rx => RX_COLOR,
            },
            unit: unit.name().into(),
            peak: unit.convert(self.traffic_peak),
            values: self.highest_values(curve, 0, |rate| unit.convert(rate)),
        }
    }

    fn highest_values(
        &self,
        curve: &Curve,
        shift: i64,
        convert: impl Fn(f64) -> f64,
    ) -> Vec<Option<f32>> {
        let highest = |edges: &[i64]| {
            let from = edges[0].saturating_sub(shift);
            let to = edges[1].saturating_sub(shift);
            Some(convert(curve.highest(from, to)?) as f32)
        };
        self.edges.windows(2).map(highest).collect()
    }

    /// Each column shows the first bar that reaches into it, and the others in it are skipped.
    fn bars(&self, bars: Bars) -> Lane {
        let columns = self.edges.len() - 1;
        let right_edge = self.edges[columns];
        let mut colors = vec![b' '; columns];
        let mut names = Vec::new();
        let mut column = 0;
        let mut index = 0;
        while column < columns {
            let edge = self.edges[column];
            index = bars.first_where(index, |[start, end]| end > edge || start >= edge);
            if index == bars.count() || bars.span(index)[0] >= right_edge {
                break;
            }
            let [start, end] = bars.span(index);
            let first = self.column_at(start).max(column);
            let past = self.column_at(end).clamp(first + 1, columns);
            let width = past - first;
            let is_parted = width >= MIN_PARTED_WIDTH && end < right_edge;
            colors[first..past - usize::from(is_parted)].fill(self.color_digit(bars, index));
            if width >= MIN_NAMED_WIDTH {
                let name = for_report(bars.name(index).as_bytes(), MAX_REPORTED_BYTES);
                let span = self.scene.span([start, end]);
                names.push((span, shortened(&name, MAX_BAR_NAME)));
            }
            column = past;
            index += 1;
        }
        Lane::Slices {
            colors: colors.into_iter().map(char::from).collect(),
            names,
        }
    }

    fn column_at(&self, time: i64) -> usize {
        let edges_passed = self.edges.partition_point(|edge| *edge <= time);
        edges_passed.saturating_sub(1)
    }

    fn color_digit(&self, bars: Bars, index: usize) -> u8 {
        if self.search.is_empty() || bars.name(index).to_lowercase().contains(&self.search) {
            b'0' + bars.color(index) as u8
        } else {
            Lane::DIMMED
        }
    }
}
