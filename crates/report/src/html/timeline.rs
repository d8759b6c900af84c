//! A timeline's coarse picture as SVG.

use std::ops::Range;

use super::{WIDTH, element};
use crate::chart::{GREY, css_color};
use crate::text::shortened;
use crate::{Lane, Timeline, number};

/// The pixels at the left in which the rows' names stand.
const NAME_WIDTH: f64 = 150.0;
/// The characters that fit there.
const MAX_NAME: usize = 22;
const ROW_HEIGHT: usize = 20;
/// The painted part of a row's height.
const LANE_HEIGHT: usize = 16;
/// A lane paints at most this many stretches in one column.
const MAX_LAYERS: usize = 3;

struct Rectangle {
    x: Range<usize>,
    y: Range<usize>,
    color: usize,
}

impl Rectangle {
    fn to_svg(&self) -> String {
        let Range {
            start: left,
            end: right,
        } = self.x;
        let Range {
            start: top,
            end: bottom,
        } = self.y;
        let fill = css_color(self.color);
        format!(r#"<path d="M{left} {top}H{right}V{bottom}H{left}z" fill="{fill}"/>"#)
    }
}

/// The picture, and below it the meaning of its colours.
pub(super) fn draw(timeline: &Timeline) -> String {
    let columns = timeline.columns();
    let bottom = timeline.rows.len() * ROW_HEIGHT;
    let height = bottom + ROW_HEIGHT;
    let mut html =
        format!(r##"<svg viewBox="0 0 {WIDTH} {height}" font-size="12" fill="#57606a">"##);
    for (index, row) in timeline.rows.iter().enumerate() {
        let top = index * ROW_HEIGHT;
        let tag = format!(r#"text y="{}""#, top + 13);
        html += &element(&tag, &shortened(&row.name, MAX_NAME));
        html += &draw_lane(&row.lane, columns, top);
    }
    let [from, to] = timeline.span;
    html += &time_label(from, NAME_WIDTH, bottom, "start");
    html += &time_label(to, WIDTH, bottom, "end");
    html += "</svg>";
    if timeline.rows.iter().any(|row| is_activity(&row.lane)) {
        html += &color_key(Lane::COMPUTE_COLOR, "compute");
        html += &color_key(Lane::COMMUNICATION_COLOR, "communication");
    }
    html
}

fn is_activity(lane: &Lane) -> bool {
    matches!(lane, Lane::Activity { .. })
}

fn draw_lane(lane: &Lane, columns: usize, top: usize) -> String {
    let scale = (WIDTH - NAME_WIDTH) / columns.max(1) as f64;
    let transform = format!("translate({NAME_WIDTH} {top}) scale({scale} 1)");
    let paths: String = rectangles(lane, columns)
        .iter()
        .map(Rectangle::to_svg)
        .collect();
    format!(r#"<g transform="{transform}" shape-rendering="crispEdges">{paths}</g>"#)
}

/// What a lane paints, with neighbours that look alike joined into one rectangle.
fn rectangles(lane: &Lane, columns: usize) -> Vec<Rectangle> {
    let mut rectangles: Vec<Rectangle> = Vec::new();
    lane.paint(columns, LANE_HEIGHT, &mut |column, y, color| {
        if y.is_empty() {
            return;
        }
        // Later rectangles cover earlier ones, so of an activity only the bottom layer may grow.
        let may_grow = !is_activity(lane) || color == GREY;
        let mut latest = rectangles.iter_mut().rev().take(MAX_LAYERS);
        let neighbour =
            latest.find(|other| other.x.end == column && other.y == y && other.color == color);
        match neighbour {
            Some(neighbour) if may_grow => neighbour.x.end += 1,
            _ => rectangles.push(Rectangle {
                x: column..column + 1,
                y,
                color,
            }),
        }
    });
    rectangles
}

fn time_label(seconds: f64, x: f64, rows_bottom: usize, anchor: &str) -> String {
    let y = rows_bottom + 14;
    let tag = format!(r#"text x="{x}" y="{y}" text-anchor="{anchor}""#);
    element(&tag, &format!("{} s", number::significant(seconds, 4)))
}

fn color_key(color: usize, meaning: &str) -> String {
    format!(r#"<b style="color:{}">■</b> {meaning} "#, css_color(color))
}
