//! A timeline's coarse picture as SVG.

use std::ops::Range;

use super::{WIDTH, element};
use crate::chart::css_color;
use crate::text::shortened;
use crate::{Lane, Timeline, number};

const NAMES: f64 = 150.0;
const ROW: usize = 20;
const PAINTED: usize = 16;

pub(super) fn svg(timeline: &Timeline) -> String {
    let (columns, bottom) = (timeline.columns(), timeline.rows.len() * ROW);
    let scale = (WIDTH - NAMES) / columns.max(1) as f64;
    let mut svg = format!(
        "<svg viewBox=\"0 0 {WIDTH} {}\" font-size=\"12\" fill=\"#57606a\">",
        bottom + ROW
    );
    for (top, row) in (0..).step_by(ROW).zip(&timeline.rows) {
        svg += &element(
            &format!("text y=\"{}\"", top + 13),
            &shortened(&row.name, 22),
        );
        // Neighbours that look alike become one rectangle.
        let mut boxes: Vec<(Range<usize>, Range<usize>, usize)> = Vec::new();
        row.lane
            .paint(columns, PAINTED, &mut |column, lines, color| {
                let is_twin = |other: &&mut (Range<usize>, Range<usize>, usize)| {
                    other.0.end == column && other.1 == lines && other.2 == color
                };
                match boxes.iter_mut().rev().take(3).find(is_twin) {
                    _ if lines.is_empty() => {}
                    // The grey of an activity lies below the rest, so it may grow beneath later boxes; not the other way.
                    Some(twin)
                        if !matches!(row.lane, Lane::Activity { .. })
                            || color == crate::chart::GREY =>
                    {
                        twin.0.end += 1
                    }
                    _ => boxes.push((column..column + 1, lines, color)),
                }
            });
        svg += &format!(
            "<g transform=\"translate({NAMES} {top}) scale({scale} 1)\" shape-rendering=\"crispEdges\">"
        );
        svg.extend(boxes.into_iter().map(|(x, y, color)| {
            format!(
                "<path d=\"M{} {}H{}V{}H{}z\" fill=\"{}\"/>",
                x.start,
                y.start,
                x.end,
                y.end,
                x.start,
                css_color(color)
            )
        }));
        svg += "</g>";
    }
    for (x, anchor, seconds) in [
        (NAMES, "start", timeline.span[0]),
        (WIDTH, "end", timeline.span[1]),
    ] {
        let tag = format!(
            "text x=\"{x}\" y=\"{}\" text-anchor=\"{anchor}\"",
            bottom + 14
        );
        svg += &element(&tag, &format!("{} s", number::significant(seconds, 4)));
    }
    let key =
        |color, meaning: &str| format!("<b style=\"color:{}\">■</b> {meaning} ", css_color(color));
    let has_activity = timeline
        .rows
        .iter()
        .any(|row| matches!(row.lane, Lane::Activity { .. }));
    svg += "</svg>";
    svg.extend(has_activity.then(|| {
        key(Lane::COMPUTE_COLOR, "compute") + &key(Lane::COMMUNICATION_COLOR, "communication")
    }));
    svg
}
