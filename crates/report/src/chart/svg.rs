//! Draws a chart with plotters. Margins are fixed and no text is measured, so the result is the same everywhere.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Axis, Chart, Curve, GREY, Mark, Point, Scale, Span, rgb};
use crate::{number, text};

// The style sheet swaps these two for the dark theme.
const INK: RGBColor = RGBColor(0x57, 0x60, 0x6a);
const GRID: RGBColor = RGBColor(0xe4, 0xe7, 0xeb);

const LEFT: f64 = 58.0;
const RIGHT: f64 = 18.0;
const BOTTOM: f64 = 42.0;
const TEXT_LINE: f64 = 18.0;
const CHARACTER: f64 = 6.6;
const PLOT_HEIGHT: f64 = 250.0;
const ROW_HEIGHT: f64 = 36.0;
/// More rows share the height of this many, and only the first and the last have a label.
const MAX_LABELLED_ROWS: usize = 12;

/// A drawn chart, and its mapping for hover and drag. In a chart of rows, y counts those from the top.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawing {
    pub svg: String,
    pub x: Scale,
    pub y: Scale,
}

impl Chart {
    pub fn draw(&self, width: f64) -> Drawing {
        let width = width.clamp(240.0, 4000.0);
        let rows = self.row_labels().len();
        let legend = legend(&self.curves, width);
        let top = TEXT_LINE * (legend.last().map_or(0.0, |entry| entry.row + 1.0) + 1.0) + 10.0;
        let (left, top, plot_height) = if rows > 0 {
            (
                RIGHT,
                4.0,
                rows.min(MAX_LABELLED_ROWS) as f64 * ROW_HEIGHT + 8.0,
            )
        } else {
            (LEFT, top, PLOT_HEIGHT)
        };
        let x = fitted(
            &self.x,
            self.x_values(),
            [left, width - RIGHT],
            if rows > 0 { 0.08 } else { 0.0 },
        );
        let y = match rows {
            0 => fitted(
                &self.y,
                self.y_values(x.span),
                [top + plot_height, top],
                0.06,
            ),
            _ => {
                // The first row's label stands above it, and in a crowd the last one's below.
                let [below, above] = if rows > MAX_LABELLED_ROWS {
                    [24.0, 24.0]
                } else {
                    [0.0, 8.0]
                };
                Scale {
                    span: [rows as f64, 0.0],
                    pixels: [top + plot_height - below, top + above],
                    log: false,
                }
            }
        };

        let mut svg = String::new();
        let size = (width as u32, (top + plot_height + BOTTOM) as u32);
        let frame = Scale {
            pixels: [top + plot_height, top],
            ..y
        };
        let pen = Pen {
            area: SVGBackend::with_string(&mut svg, size).into_drawing_area(),
            x,
            y: frame,
        };
        pen.axes(self, rows == 0);
        pen.marks(&self.marks);
        pen.rows(self, y);
        self.curves.iter().for_each(|curve| pen.curve(curve));
        for entry in legend {
            let y = TEXT_LINE * (entry.row + 0.5);
            pen.line(
                &[[entry.left, y], [entry.left + 14.0, y]],
                color(entry.color).stroke_width(3),
            );
            pen.text(&entry.name, [entry.left + 19.0, y], HPos::Left);
        }
        drop(pen);
        Drawing { svg, x, y }
    }

    fn row_labels(&self) -> Vec<&str> {
        self.rows().map(|(label, ..)| label).collect()
    }

    fn x_values(&self) -> Vec<f64> {
        let mut values: Vec<f64> = self
            .curves
            .iter()
            .flat_map(|curve| &curve.points)
            .map(|point| point[0])
            .collect();
        values.extend(
            self.rows()
                .flat_map(|(_, _, value, interval)| interval.into_iter().flatten().chain([value])),
        );
        values
    }

    fn y_values(&self, [from, to]: Span) -> Vec<f64> {
        let points = || self.curves.iter().flat_map(|curve| &curve.points);
        let mut values: Vec<f64> = points()
            .filter(|point| (from..=to).contains(&point[0]))
            .map(|point| point[1])
            .collect();
        if values.len() < 2 {
            values = points().map(|point| point[1]).collect();
        }
        for mark in &self.marks {
            match mark {
                Mark::Band {
                    value, interval, ..
                } => values.extend(interval.iter().flatten().chain([value])),
                Mark::Whisker { y, .. } => values.extend(y),
                _ => {}
            }
        }
        values
    }
}

fn fitted(axis: &Axis, mut values: Vec<f64>, pixels: Span, padding: f64) -> Scale {
    if let Some(span) = axis.span.filter(|[from, to]| from < to) {
        return Scale {
            span,
            pixels,
            log: axis.log,
        };
    }
    values.retain(|value| value.abs() < 1e300 && (!axis.log || *value > 0.0));
    let low = values.iter().copied().reduce(f64::min).unwrap_or(1.0);
    let high = values.iter().copied().reduce(f64::max).unwrap_or(1.0);
    let slack = if low == 0.0 { 1.0 } else { low.abs() * 0.05 };
    let span = if high - low > low.abs() * 1e-5 {
        [low, high]
    } else {
        [low - slack, high + slack]
    };
    let unpadded = Scale {
        span,
        pixels: [0.0, 1.0],
        log: axis.log,
    };
    let from = unpadded.to_value(-padding);
    let span = [
        if low > 0.0 { from.max(0.0) } else { from },
        unpadded.to_value(1.0 + padding),
    ];
    Scale {
        span,
        pixels,
        log: axis.log,
    }
}

struct LegendEntry {
    name: String,
    color: usize,
    left: f64,
    row: f64,
}

fn legend(curves: &[Curve], width: f64) -> Vec<LegendEntry> {
    let (mut left, mut row) = (0.0, 0.0);
    let named = || curves.iter().filter(|curve| !curve.name.is_empty());
    let names = text::shortened_apart(
        &named().map(|curve| curve.name.as_str()).collect::<Vec<_>>(),
        44,
    );
    let place = |(curve, name): (&Curve, String)| {
        let length = name.chars().count() as f64 * CHARACTER + 32.0;
        if left > 0.0 && left + length > width {
            (left, row) = (0.0, row + 1.0);
        }
        left += length;
        LegendEntry {
            name,
            color: curve.color,
            left: left - length,
            row,
        }
    };
    named().zip(names).map(place).collect()
}

fn color(color: usize) -> RGBColor {
    let (red, green, blue) = rgb(color);
    RGBColor(red, green, blue)
}

fn tick_label(value: f64) -> String {
    match value.abs() {
        1e6..1e12 => format!("{}M", number::plain(value / 1e6)),
        1e5..1e6 => format!("{}k", number::plain(value / 1e3)),
        _ => number::plain(value),
    }
}

/// Draws in pixels. Writing to a string cannot fail, so the results of plotters' calls are dropped.
struct Pen<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    x: Scale,
    y: Scale,
}

fn whole([x, y]: Point) -> (i32, i32) {
    (
        x.round().clamp(-1e5, 1e5) as i32,
        y.round().clamp(-1e5, 1e5) as i32,
    )
}

impl Pen<'_> {
    fn line(&self, pixels: &[Point], style: ShapeStyle) {
        let _ = self.area.draw(&PathElement::new(
            pixels.iter().copied().map(whole).collect::<Vec<_>>(),
            style,
        ));
    }

    fn fill(&self, [left, right]: Span, [bottom, top]: Span, color: RGBAColor) {
        let _ = self.area.draw(&Rectangle::new(
            [whole([left, top]), whole([right, bottom])],
            color.filled(),
        ));
    }

    fn dot(&self, pixel: Point, radius: i32, color: RGBColor) {
        let _ = self
            .area
            .draw(&Circle::new(whole(pixel), radius, color.filled()));
    }

    fn text(&self, words: &str, pixel: Point, anchor: HPos) {
        let style = ("sans-serif", 15)
            .into_font()
            .color(&INK)
            .pos(Pos::new(anchor, VPos::Center));
        let _ = self.area.draw_text(
            &text::printable(&crate::share::redacted(words)),
            &style,
            whole(pixel),
        );
    }

    fn clamped_x(&self, value: f64) -> f64 {
        self.x
            .to_pixel(value)
            .clamp(self.x.pixels[0], self.x.pixels[1])
    }

    fn clamped_y(&self, value: f64) -> f64 {
        self.y
            .to_pixel(value)
            .clamp(self.y.pixels[1], self.y.pixels[0])
    }

    fn shows(&self, x: f64) -> bool {
        (self.x.pixels[0] - 0.5..=self.x.pixels[1] + 0.5).contains(&self.x.to_pixel(x))
    }

    fn axes(&self, chart: &Chart, with_y: bool) {
        let ([left, right], [bottom, top]) = (self.x.pixels, self.y.pixels);
        for tick in self.x.ticks(80.0) {
            let x = self.x.to_pixel(tick);
            self.line(&[[x, top], [x, bottom]], GRID.into());
            self.text(&tick_label(tick), [x, bottom + 12.0], HPos::Center);
        }
        self.text(
            &chart.x.title,
            [(left + right) / 2.0, bottom + 31.0],
            HPos::Center,
        );
        if with_y {
            for tick in self.y.ticks(45.0) {
                let y = self.y.to_pixel(tick);
                self.line(&[[left, y], [right, y]], GRID.into());
                self.text(&tick_label(tick), [left - 6.0, y], HPos::Right);
            }
            self.text(&chart.y.title, [0.0, top - 14.0], HPos::Left);
        }
        self.line(&[[left, bottom], [right, bottom]], color(GREY).into());
    }

    fn marks(&self, marks: &[Mark]) {
        let ([left, right], [bottom, top]) = (self.x.pixels, self.y.pixels);
        for mark in marks {
            match mark {
                Mark::Shade { label, x } => {
                    let [from, to] = x.map(|end| self.clamped_x(end));
                    if to > from {
                        self.fill([from, to], [bottom, top], color(GREY).mix(0.2));
                        self.text(label, [to + 6.0, bottom - 10.0], HPos::Left);
                    }
                }
                Mark::Band {
                    color: index,
                    x,
                    value,
                    interval,
                } => {
                    let [from, to] = x.map(|end| self.clamped_x(end));
                    if let Some(interval) = interval {
                        self.fill(
                            [from, to],
                            interval.map(|end| self.clamped_y(end)),
                            color(*index).mix(0.25),
                        );
                    }
                    let y = self.clamped_y(*value);
                    self.line(&[[from, y], [to, y]], color(*index).stroke_width(2));
                }
                Mark::Whisker { color: index, x, y } if self.shows(*x) => {
                    self.line(
                        &y.map(|end| [self.x.to_pixel(*x), self.clamped_y(end)]),
                        color(*index).into(),
                    );
                }
                Mark::Moment { label, x } if self.shows(*x) => {
                    let x = self.x.to_pixel(*x);
                    self.line(&[[x, top], [x, bottom]], INK.into());
                    let (offset, anchor) = if x > (left + right) / 2.0 {
                        (-4.0, HPos::Right)
                    } else {
                        (4.0, HPos::Left)
                    };
                    self.text(label, [x + offset, top + 8.0], anchor);
                }
                Mark::Row { .. } | Mark::Whisker { .. } | Mark::Moment { .. } => {}
            }
        }
    }

    fn rows(&self, chart: &Chart, places: Scale) {
        let [left, right] = self.x.pixels;
        let labels =
            text::shortened_apart(&chart.row_labels(), ((right - left) / CHARACTER) as usize);
        let is_crowd = labels.len() > MAX_LABELLED_ROWS;
        for (row, (_, index, value, interval)) in chart.rows().enumerate() {
            let middle = places.to_pixel(row as f64 + 0.5);
            if !is_crowd || row == 0 {
                self.text(&labels[row], [left, middle - 14.0], HPos::Left);
            } else if row + 1 == labels.len() {
                self.text(&labels[row], [left, middle + 14.0], HPos::Left);
            }
            if let Some(interval) = interval {
                let width = if is_crowd { 1 } else { 3 };
                self.line(
                    &interval.map(|end| [self.clamped_x(end), middle]),
                    color(index).stroke_width(width),
                );
            }
            if self.shows(value) {
                self.dot(
                    [self.x.to_pixel(value), middle],
                    if is_crowd { 2 } else { 4 },
                    color(index),
                );
            }
        }
    }

    fn curve(&self, curve: &Curve) {
        let drawable = curve
            .points
            .iter()
            .filter(|[x, y]| (!self.x.log || *x > 0.0) && (!self.y.log || *y > 0.0));
        let pixels: Vec<Point> = drawable
            .map(|[x, y]| [self.x.to_pixel(*x), self.y.to_pixel(*y)])
            .collect();
        let style = color(curve.color).mix(if pixels.len() > 150 { 0.7 } else { 1.0 });
        // Where x runs backwards the job restarted, and a line would join two launches.
        for launch in pixels.chunk_by(|a, b| a[0] <= b[0]) {
            self.line(
                &self.clipped(launch),
                style.stroke_width(if pixels.len() > 150 || curve.color == GREY {
                    1
                } else {
                    2
                }),
            );
        }
        if curve.dots {
            let visible = pixels
                .iter()
                .filter(|[x, _]| (self.x.pixels[0] - 0.5..=self.x.pixels[1] + 0.5).contains(x));
            visible.for_each(|pixel| self.dot(*pixel, 3, color(curve.color)));
        }
    }

    fn clipped(&self, pixels: &[Point]) -> Vec<Point> {
        let ([left, right], [bottom, top]) = (self.x.pixels, self.y.pixels);
        let mut inside = Vec::new();
        for pair in pixels
            .windows(2)
            .filter(|pair| pair[1][0] >= left && pair[0][0] <= right)
        {
            let ([x0, y0], [x1, y1]) = (pair[0], pair[1]);
            for [x, y] in [pair[0], pair[1]] {
                let edge = x.clamp(left, right);
                let y = if edge == x {
                    y
                } else {
                    y0 + (y1 - y0) * (edge - x0) / (x1 - x0)
                };
                inside.push([edge, y.clamp(top, bottom)]);
            }
        }
        inside.dedup();
        inside
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_names_stays_text() {
        let markup = "</text><script>alert(1)</script>";
        let curves = vec![Curve::new(markup, 0, [[0.0, 1.0], [1.0, 2.0]])];
        let svg = Chart {
            x: Axis::titled(markup),
            curves,
            ..Chart::default()
        }
        .draw(600.0)
        .svg;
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
        let drawing = Chart {
            marks: (0..200).map(row).collect(),
            ..Chart::default()
        }
        .draw(600.0);
        assert_eq!(
            (
                drawing.svg.matches("<circle").count(),
                drawing.svg.matches("run ").count()
            ),
            (200, 2)
        );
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
            assert!(
                Chart {
                    x: axis.clone(),
                    y: axis,
                    curves,
                    ..Chart::default()
                }
                .draw(0.0)
                .svg
                .ends_with("</svg>\n")
            );
        }
    }
}
