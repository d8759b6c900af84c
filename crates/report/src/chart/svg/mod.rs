//! Draws a chart as SVG. This module lays it out, and `pen` draws its parts with plotters.
//!
//! Margins are fixed and no text is measured, so the result is the same everywhere. All lengths are
//! in pixels.

mod pen;

use self::pen::Pen;
use super::{Axis, Chart, Curve, Mark, Scale, Span, with_short_names};

const MIN_WIDTH: f64 = 240.0;
const MAX_WIDTH: f64 = 4000.0;
const LEFT_MARGIN: f64 = 58.0;
const RIGHT_MARGIN: f64 = 18.0;
const BOTTOM_MARGIN: f64 = 42.0;
const LINE_HEIGHT: f64 = 18.0;
const CHARACTER_WIDTH: f64 = 6.6;
const PLOT_HEIGHT: f64 = 250.0;
/// The gap between the title of y and the plot.
const TITLE_GAP: f64 = 10.0;
/// The room above and below the curves, as a share of their range.
const CURVE_PADDING: f64 = 0.06;

const ROW_HEIGHT: f64 = 36.0;
const ROWS_TOP_MARGIN: f64 = 4.0;
/// The room for the first row's label, which stands above it.
const FIRST_LABEL_ROOM: f64 = 8.0;
/// More rows share the height of this many, and only the first and the last have a label.
const MAX_LABELLED_ROWS: usize = 12;
/// The room for each of those two labels.
const OUTER_LABEL_ROOM: f64 = 24.0;
/// The room on both sides of the rows' intervals, as a share of their range.
const ROW_PADDING: f64 = 0.08;

/// The characters of a name in the legend.
const MAX_LEGEND_NAME: usize = 44;
/// The width of a legend entry's line and gaps.
const LEGEND_KEY_WIDTH: f64 = 32.0;

/// Larger values would overflow when an axis is padded.
const MAX_VALUE: f64 = 1e300;
/// Values that differ by less than this share of their size count as constant.
const MIN_RELATIVE_RANGE: f64 = 1e-5;
/// The axis of a constant reaches this share of it to both sides.
const CONSTANT_MARGIN: f64 = 0.05;

/// A drawn chart, and its mapping for hover and drag.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawing {
    pub svg: String,
    pub x: Scale,
    /// In a chart of rows, it counts those from the top.
    pub y: Scale,
}

/// Where the plot is, and how values map into it.
#[derive(Clone, Copy)]
struct Layout {
    x: Scale,
    y: Scale,
    top: f64,
    bottom: f64,
}

impl Chart {
    pub fn draw(&self, width: f64) -> Drawing {
        let width = width.clamp(MIN_WIDTH, MAX_WIDTH);
        let legend = legend(&self.curves, width);
        let row_count = self.rows().count();
        let layout = if row_count > 0 {
            self.layout_of_rows(width, row_count)
        } else {
            self.layout_of_curves(width, &legend)
        };

        let mut svg = String::new();
        let pen = Pen::new(&mut svg, [width, layout.bottom + BOTTOM_MARGIN], layout);
        pen.x_axis(&self.x.title);
        if row_count == 0 {
            pen.y_axis(&self.y.title);
        }
        pen.baseline();
        for mark in &self.marks {
            pen.mark(mark);
        }
        pen.rows(self, layout.y);
        for curve in &self.curves {
            pen.curve(curve);
        }
        for entry in &legend {
            pen.legend_entry(entry);
        }
        // Dropping the pen writes the closing tag.
        drop(pen);
        Drawing {
            svg,
            x: layout.x,
            y: layout.y,
        }
    }

    fn layout_of_curves(&self, width: f64, legend: &[LegendEntry]) -> Layout {
        let legend_lines = legend.last().map_or(0.0, |entry| entry.line + 1.0);
        // The title of y has a line of its own below the legend.
        let top = LINE_HEIGHT * (legend_lines + 1.0) + TITLE_GAP;
        let bottom = top + PLOT_HEIGHT;
        let x_pixels = [LEFT_MARGIN, width - RIGHT_MARGIN];
        let x = fitted_scale(&self.x, self.x_values(), x_pixels, 0.0);
        let y = fitted_scale(&self.y, self.y_values(x.span), [bottom, top], CURVE_PADDING);
        Layout { x, y, top, bottom }
    }

    fn layout_of_rows(&self, width: f64, row_count: usize) -> Layout {
        let top = ROWS_TOP_MARGIN;
        let rows_height = row_count.min(MAX_LABELLED_ROWS) as f64 * ROW_HEIGHT;
        let bottom = top + FIRST_LABEL_ROOM + rows_height;
        let x_pixels = [RIGHT_MARGIN, width - RIGHT_MARGIN];
        let x = fitted_scale(&self.x, self.x_values(), x_pixels, ROW_PADDING);
        let pixels = if row_count > MAX_LABELLED_ROWS {
            [bottom - OUTER_LABEL_ROOM, top + OUTER_LABEL_ROOM]
        } else {
            [bottom, top + FIRST_LABEL_ROOM]
        };
        let y = Scale {
            span: [row_count as f64, 0.0],
            pixels,
            log: false,
        };
        Layout { x, y, top, bottom }
    }

    fn x_values(&self) -> Vec<f64> {
        let points = self.curves.iter().flat_map(|curve| &curve.points);
        let mut values: Vec<f64> = points.map(|[x, _]| *x).collect();
        for row in self.rows() {
            values.extend(row.interval.iter().flatten());
            values.push(row.value);
        }
        values
    }

    /// The values that y must show while x shows this span.
    fn y_values(&self, [from, to]: Span) -> Vec<f64> {
        let points = || self.curves.iter().flat_map(|curve| &curve.points);
        let visible = points().filter(|[x, _]| (from..=to).contains(x));
        let mut values: Vec<f64> = visible.map(|[_, y]| *y).collect();
        if values.len() < 2 {
            values = points().map(|[_, y]| *y).collect();
        }
        for mark in &self.marks {
            match mark {
                Mark::Band {
                    value, interval, ..
                } => {
                    values.extend(interval.iter().flatten());
                    values.push(*value);
                }
                Mark::Whisker { y, .. } => values.extend(y),
                _ => {}
            }
        }
        values
    }
}

/// The scale of an axis's own span, or else of one that holds the values.
fn fitted_scale(axis: &Axis, values: Vec<f64>, pixels: Span, padding: f64) -> Scale {
    let span = match axis.span {
        Some([from, to]) if from < to => [from, to],
        _ => padded_span(values, axis.log, padding),
    };
    Scale {
        span,
        pixels,
        log: axis.log,
    }
}

/// The range of the values, widened on each side by the share `padding`.
fn padded_span(mut values: Vec<f64>, log: bool, padding: f64) -> Span {
    values.retain(|value| value.abs() < MAX_VALUE && (!log || *value > 0.0));
    let low = values.iter().copied().reduce(f64::min).unwrap_or(1.0);
    let high = values.iter().copied().reduce(f64::max).unwrap_or(1.0);
    let span = if high - low > low.abs() * MIN_RELATIVE_RANGE {
        [low, high]
    } else {
        let margin = if low == 0.0 {
            1.0
        } else {
            low.abs() * CONSTANT_MARGIN
        };
        [low - margin, high + margin]
    };
    let unpadded = Scale {
        span,
        pixels: [0.0, 1.0],
        log,
    };
    let mut from = unpadded.to_value(-padding);
    if low > 0.0 {
        from = from.max(0.0);
    }
    [from, unpadded.to_value(1.0 + padding)]
}

struct LegendEntry {
    name: String,
    color: usize,
    left: f64,
    /// The line of the legend that it is on, from 0.
    line: f64,
}

/// Places the curves' names from left to right, in as many lines as they need.
fn legend(curves: &[Curve], width: f64) -> Vec<LegendEntry> {
    let named = curves.iter().filter(|curve| !curve.name.is_empty());
    let mut entries = Vec::new();
    let mut right = 0.0;
    let mut line = 0.0;
    for (curve, name) in with_short_names(named, MAX_LEGEND_NAME) {
        let length = name.chars().count() as f64 * CHARACTER_WIDTH + LEGEND_KEY_WIDTH;
        if right > 0.0 && right + length > width {
            right = 0.0;
            line += 1.0;
        }
        right += length;
        entries.push(LegendEntry {
            name,
            color: curve.color,
            left: right - length,
            line,
        });
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_names_stays_text() {
        let markup = "</text><script>alert(1)</script>";
        let curves = vec![Curve::new(markup, 0, [[0.0, 1.0], [1.0, 2.0]])];
        let chart = Chart {
            x: Axis::titled(markup),
            curves,
            ..Chart::default()
        };
        let svg = chart.draw(600.0).svg;
        assert!(!svg.contains("<script"));
        assert_eq!(svg.matches("&lt;script&gt;").count(), 2);
    }

    #[test]
    fn the_mapping_says_where_points_were_drawn() {
        let chart = Chart {
            curves: vec![Curve::new("a", 0, [[10.0, 1.0], [30.0, 2.0]])],
            ..Chart::default()
        };
        let drawing = chart.draw(600.0);
        let circle = format!("cx=\"582\" cy=\"{}\"", drawing.y.to_pixel(2.0).round());
        assert!(drawing.svg.contains(&circle), "{}", drawing.svg);
        assert_eq!(drawing.x.to_value(582.0), 30.0);
    }

    #[test]
    fn two_hundred_rows_fit_a_screen_and_each_can_be_pointed_at() {
        let row = |row| Mark::Row {
            label: format!("run {row}"),
            color: 0,
            value: f64::from(row),
            interval: None,
        };
        let chart = Chart {
            marks: (0..200).map(row).collect(),
            ..Chart::default()
        };
        let drawing = chart.draw(600.0);
        assert_eq!(drawing.svg.matches("<circle").count(), 200);
        assert_eq!(drawing.svg.matches("run ").count(), 2);
        let [bottom, top] = drawing.y.pixels;
        assert!(bottom < 600.0 && bottom - top > 200.0);
        assert_eq!(
            [top + 1.0, bottom - 1.0].map(|pixel| drawing.y.to_value(pixel) as usize),
            [0, 199]
        );
    }

    #[test]
    fn absurd_numbers_draw_without_panic() {
        for (value, log) in [
            (0.0, true),
            (-1e308, false),
            (1e308, true),
            (5e-324, false),
            (1e299, true),
        ] {
            let axis = Axis {
                log,
                ..Axis::default()
            };
            let curves = vec![Curve::new("a", 0, [[value, value], [1e-300, -value]])];
            let chart = Chart {
                x: axis.clone(),
                y: axis,
                curves,
                ..Chart::default()
            };
            assert!(chart.draw(0.0).svg.ends_with("</svg>\n"));
        }
    }
}
