//! Draws the parts of a chart that has been laid out.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{CHARACTER_WIDTH, LABEL_GAP, LINE_HEIGHT, Layout, LegendEntry, RIGHT_MARGIN};
use crate::chart::{Axis, Chart, Curve, GREY, Mark, Point, Row, Scale, Span, rgb};
use crate::number;
use crate::share::redacted;
use crate::text::{printable, shortened_apart};

// The style sheet swaps these two for the dark theme.
const INK: RGBColor = RGBColor(0x57, 0x60, 0x6a);
const GRID: RGBColor = RGBColor(0xe4, 0xe7, 0xeb);

const FONT: (&str, i32) = ("sans-serif", 15);
const X_TICK_SPACING: f64 = 80.0;
const Y_TICK_SPACING: f64 = 45.0;
/// How far a row's label is from its line.
const ROW_LABEL_OFFSET: f64 = 14.0;
const BAR_HEIGHT: f64 = 14.0;
/// The height of the marks for saves and restarts.
const EVENT_SIZE: f64 = 7.0;
// How far the middle of a text is from the plot's edge.
const X_TICK_OFFSET: f64 = 12.0;
const X_TITLE_OFFSET: f64 = 31.0;
const Y_TITLE_OFFSET: f64 = 14.0;
/// The gap between a text and what it names.
const TEXT_GAP: f64 = 6.0;
/// The line before a name in the legend, and where that name begins.
const LEGEND_LINE_LENGTH: f64 = 14.0;
const LEGEND_NAME_OFFSET: f64 = 19.0;

const AREA_OPACITY: f64 = 0.2;
const BAND_OPACITY: f64 = 0.25;
const EVENT_OPACITY: f64 = 0.8;
const DENSE_OPACITY: f64 = 0.7;
const FAINT_OPACITY: f64 = 0.45;
/// A curve of more points is drawn thin and pale, so that others show through it.
const MAX_BOLD_POINTS: usize = 150;
/// Coordinates are clamped to this, so that plotters' arithmetic on them cannot overflow.
const MAX_PIXEL: f64 = 1e5;

/// Writing to a string cannot fail, so the results of plotters' calls are dropped.
pub(super) struct Pen<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    x: Scale,
    /// Its pixels are the plot's bottom and top.
    y: Scale,
}

impl<'a> Pen<'a> {
    pub(super) fn new(svg: &'a mut String, [width, height]: [f64; 2], layout: Layout) -> Self {
        let backend = SVGBackend::with_string(svg, (width as u32, height as u32));
        Self {
            area: backend.into_drawing_area(),
            x: layout.x,
            y: Scale {
                pixels: [layout.bottom, layout.top],
                ..layout.y
            },
        }
    }

    pub(super) fn x_axis(&self, axis: &Axis) {
        let [bottom, top] = self.y.pixels;
        let mut ticks = axis.ticks.clone();
        ticks.retain(|tick| self.is_visible(self.x.to_pixel(*tick)));
        if ticks.is_empty() {
            ticks = self.x.ticks(X_TICK_SPACING);
        }
        for tick in ticks {
            let x = self.x.to_pixel(tick);
            self.line(&[[x, top], [x, bottom]], GRID.into());
            let label = tick_label(tick);
            let half_width = label.len() as f64 * CHARACTER_WIDTH / 2.0;
            let x = x.min(self.x.pixels[1] + RIGHT_MARGIN - half_width);
            self.text(&label, [x, bottom + X_TICK_OFFSET], HPos::Center);
        }
        self.text(
            &axis.title,
            [self.middle_x(), bottom + X_TITLE_OFFSET],
            HPos::Center,
        );
    }

    pub(super) fn y_axis(&self, title: &str) {
        let [left, right] = self.x.pixels;
        let [_, top] = self.y.pixels;
        for tick in self.y.ticks(Y_TICK_SPACING) {
            let y = self.y.to_pixel(tick);
            self.line(&[[left, y], [right, y]], GRID.into());
            self.text(&tick_label(tick), [left - TEXT_GAP, y], HPos::Right);
        }
        self.text(title, [0.0, top - Y_TITLE_OFFSET], HPos::Left);
    }

    pub(super) fn baseline(&self) {
        let [left, right] = self.x.pixels;
        let [bottom, _] = self.y.pixels;
        self.line(&[[left, bottom], [right, bottom]], paint(GREY).into());
    }

    /// Draws any mark but a row, since those are placed together.
    pub(super) fn mark(&self, mark: &Mark) {
        match *mark {
            Mark::Shade { ref label, x } => self.shade(label, x),
            Mark::Band {
                color,
                x,
                value,
                interval,
            } => self.band(paint(color), x, value, interval),
            Mark::Whisker { color, x, y } => self.whisker(paint(color), x, y),
            Mark::Moment { ref label, x } => self.moment(label, x),
            Mark::Area { color, ref points } => self.area(paint(color), points),
            Mark::Saves { color, ref x } => {
                let [bottom, _] = self.y.pixels;
                self.triangles(paint(color), x, [bottom, bottom - EVENT_SIZE]);
            }
            Mark::Restarts { color, ref x } => {
                let [_, top] = self.y.pixels;
                self.triangles(paint(color), x, [top, top + EVENT_SIZE]);
            }
            Mark::Row { .. } | Mark::Bar { .. } => {}
        }
    }

    fn area(&self, color: RGBColor, points: &[[f64; 3]]) {
        let edge = |side: usize| {
            let pixel =
                |point: &[f64; 3]| [self.x.to_pixel(point[0]), self.y.to_pixel(point[side])];
            self.clipped(&Vec::from_iter(points.iter().map(pixel)))
        };
        let outline = edge(1).into_iter().chain(edge(2).into_iter().rev());
        self.polygon(outline, color.mix(AREA_OPACITY));
    }

    /// Each has its base and its tip at these two heights.
    fn triangles(&self, color: RGBColor, places: &[f64], [base, tip]: Span) {
        let pixels = places.iter().map(|x| self.x.to_pixel(*x));
        for x in pixels.filter(|x| self.is_visible(*x)) {
            let half = EVENT_SIZE / 2.0;
            self.polygon(
                [[x - half, base], [x + half, base], [x, tip]],
                color.mix(EVENT_OPACITY),
            );
        }
    }

    fn shade(&self, label: &str, x: Span) {
        let [from, to] = x.map(|end| self.clamped_x(end));
        let [bottom, _] = self.y.pixels;
        if to > from {
            self.fill([from, to], self.y.pixels, paint(GREY).mix(AREA_OPACITY));
            self.text(label, [to + TEXT_GAP, bottom - 10.0], HPos::Left);
        }
    }

    fn band(&self, color: RGBColor, x: Span, value: f64, interval: Option<Span>) {
        let [from, to] = x.map(|end| self.clamped_x(end));
        if let Some(interval) = interval {
            let y = interval.map(|end| self.clamped_y(end));
            self.fill([from, to], y, color.mix(BAND_OPACITY));
        }
        let y = self.clamped_y(value);
        self.line(&[[from, y], [to, y]], color.stroke_width(2));
    }

    fn whisker(&self, color: RGBColor, x: f64, y: Span) {
        let x = self.x.to_pixel(x);
        if self.is_visible(x) {
            self.line(&y.map(|end| [x, self.clamped_y(end)]), color.into());
        }
    }

    fn moment(&self, label: &str, x: f64) {
        let x = self.x.to_pixel(x);
        if !self.is_visible(x) {
            return;
        }
        let [bottom, top] = self.y.pixels;
        self.line(&[[x, top], [x, bottom]], INK.into());
        if x > self.middle_x() {
            self.text(label, [x - 4.0, top + 8.0], HPos::Right);
        } else {
            self.text(label, [x + 4.0, top + 8.0], HPos::Left);
        }
    }

    pub(super) fn rows(&self, chart: &Chart, layout: Layout) {
        let [left, right] = self.x.pixels;
        let room = if layout.has_side_labels {
            left - LABEL_GAP
        } else {
            right - left
        };
        let labels: Vec<&str> = chart.rows().map(|row| row.label).collect();
        let labels = shortened_apart(&labels, (room / CHARACTER_WIDTH) as usize);
        for (index, (row, label)) in chart.rows().zip(labels).enumerate() {
            let y = layout.y.to_pixel(index as f64 + 0.5);
            if layout.has_side_labels {
                self.text(&label, [left - LABEL_GAP, y], HPos::Right);
            } else {
                self.text(&label, [left, y - ROW_LABEL_OFFSET], HPos::Left);
            }
            if row.parts.is_empty() {
                self.estimate(&row, y);
            } else {
                self.bar(&row, y);
            }
        }
    }

    fn estimate(&self, row: &Row, y: f64) {
        let color = paint(row.color);
        if let Some(interval) = row.interval {
            let ends = interval.map(|end| [self.clamped_x(end), y]);
            self.line(&ends, color.stroke_width(3));
        }
        self.dot([self.x.to_pixel(row.value), y], 4, color);
    }

    fn bar(&self, row: &Row, y: f64) {
        let edges = [y + BAR_HEIGHT / 2.0, y - BAR_HEIGHT / 2.0];
        let mut start = 0.0;
        for &(color, value) in row.parts {
            let ends = [start, start + value].map(|end| self.clamped_x(end));
            self.fill(ends, edges, paint(color).into());
            start += value;
        }
        let place = [self.clamped_x(start.max(0.0)) + TEXT_GAP, y];
        self.text(&number::significant(row.value, 3), place, HPos::Left);
    }

    pub(super) fn curve(&self, curve: &Curve) {
        let pixels: Vec<Point> = curve
            .points
            .iter()
            .filter(|[x, y]| (!self.x.log || *x > 0.0) && (!self.y.log || *y > 0.0))
            .map(|[x, y]| [self.x.to_pixel(*x), self.y.to_pixel(*y)])
            .collect();
        let color = paint(curve.color);
        let is_dense = pixels.len() > MAX_BOLD_POINTS;
        let opacity = match (curve.is_faint, is_dense) {
            (true, _) => FAINT_OPACITY,
            (false, true) => DENSE_OPACITY,
            (false, false) => 1.0,
        };
        let is_thin = is_dense || curve.is_faint || curve.color == GREY;
        let style = color.mix(opacity).stroke_width(if is_thin { 1 } else { 2 });
        // Where x runs backwards the job restarted, and a line would join two launches.
        for launch in pixels.chunk_by(|a, b| a[0] <= b[0]) {
            self.line(&self.clipped(launch), style);
        }
        if curve.dots {
            for pixel in pixels {
                self.dot(pixel, 3, color);
            }
        }
    }

    pub(super) fn legend_entry(&self, entry: &LegendEntry) {
        let y = LINE_HEIGHT * (entry.line + 0.5);
        let key = [[entry.left, y], [entry.left + LEGEND_LINE_LENGTH, y]];
        self.line(&key, paint(entry.color).stroke_width(3));
        self.text(
            &entry.name,
            [entry.left + LEGEND_NAME_OFFSET, y],
            HPos::Left,
        );
    }

    /// The part of a line that is inside the plot. It is cut at the sides, and flattened at the top
    /// and the bottom.
    fn clipped(&self, pixels: &[Point]) -> Vec<Point> {
        let [left, right] = self.x.pixels;
        let [bottom, top] = self.y.pixels;
        let mut inside = Vec::new();
        for segment in pixels.windows(2) {
            let [x0, y0] = segment[0];
            let [x1, y1] = segment[1];
            if x1 >= left && x0 <= right {
                for &[x, mut y] in segment {
                    let clamped_x = x.clamp(left, right);
                    if clamped_x != x {
                        y = y0 + (y1 - y0) * (clamped_x - x0) / (x1 - x0);
                    }
                    inside.push([clamped_x, y.clamp(top, bottom)]);
                }
            }
        }
        inside.dedup();
        inside
    }

    fn middle_x(&self) -> f64 {
        let [left, right] = self.x.pixels;
        (left + right) / 2.0
    }

    fn clamped_x(&self, value: f64) -> f64 {
        let [left, right] = self.x.pixels;
        self.x.to_pixel(value).clamp(left, right)
    }

    fn clamped_y(&self, value: f64) -> f64 {
        let [bottom, top] = self.y.pixels;
        self.y.to_pixel(value).clamp(top, bottom)
    }

    fn is_visible(&self, pixel_x: f64) -> bool {
        let [left, right] = self.x.pixels;
        (left - 0.5..=right + 0.5).contains(&pixel_x)
    }

    fn line(&self, pixels: &[Point], style: ShapeStyle) {
        let corners: Vec<_> = pixels.iter().copied().map(coordinates).collect();
        let _ = self.area.draw(&PathElement::new(corners, style));
    }

    fn fill(&self, [left, right]: Span, [bottom, top]: Span, color: RGBAColor) {
        let corners = [[left, top], [right, bottom]].map(coordinates);
        let _ = self.area.draw(&Rectangle::new(corners, color.filled()));
    }

    fn polygon(&self, corners: impl IntoIterator<Item = Point>, color: RGBAColor) {
        let corners: Vec<_> = corners.into_iter().map(coordinates).collect();
        let _ = self.area.draw(&Polygon::new(corners, color.filled()));
    }

    /// A dot beside the plot is left out.
    fn dot(&self, pixel: Point, radius: i32, color: RGBColor) {
        if self.is_visible(pixel[0]) {
            let circle = Circle::new(coordinates(pixel), radius, color.filled());
            let _ = self.area.draw(&circle);
        }
    }

    fn text(&self, words: &str, pixel: Point, anchor: HPos) {
        let position = Pos::new(anchor, VPos::Center);
        let style = FONT.into_font().color(&INK).pos(position);
        let words = printable(&redacted(words));
        let _ = self.area.draw_text(&words, &style, coordinates(pixel));
    }
}

fn coordinates(pixel: Point) -> (i32, i32) {
    let [x, y] = pixel.map(|value| value.round().clamp(-MAX_PIXEL, MAX_PIXEL) as i32);
    (x, y)
}

fn paint(color: usize) -> RGBColor {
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
