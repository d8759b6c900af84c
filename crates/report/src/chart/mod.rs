//! Charts as data: curves and marks over two axes.
//!
//! `thin` reduces a curve to what a screen can show, `svg` draws a chart, and `scale` maps between
//! its values and its pixels.

mod scale;
#[cfg(feature = "svg")]
mod svg;
mod thin;

use serde::{Deserialize, Serialize};

pub use self::scale::Scale;
#[cfg(feature = "svg")]
pub use self::svg::Drawing;
use self::thin::thinned;
use crate::text::{csv_field, shortened, shortened_apart};
use crate::{SettingKey, is_default, number};

/// A point as `[x, y]`.
pub type Point = [f64; 2];
/// A stretch of one axis as `[from, to]`.
pub type Span = [f64; 2];

/// Okabe and Ito's colour-blind-safe hues and two more; all read on light and on dark.
const PALETTE: [(u8, u8, u8); 8] = [
    (0x1a, 0x82, 0xc4),
    (0xe6, 0x9f, 0x00),
    (0x00, 0x9e, 0x73),
    (0xcc, 0x79, 0xa7),
    (0xd5, 0x5e, 0x00),
    (0x56, 0xb4, 0xe9),
    (0x99, 0x99, 0x33),
    (0x8a, 0x6f, 0xdf),
];

/// The characters of a name in the text that the pointer shows.
const MAX_READ_OUT_NAME: usize = 28;
/// A curve of at most this many points gets a dot at each.
const MAX_DOTTED_POINTS: usize = 30;

/// The colour of guides, which belong to no series.
pub const GREY: usize = 1_000_000;

/// The red, green and blue of a series' colour, or of [`GREY`].
pub fn rgb(color: usize) -> (u8, u8, u8) {
    if color == GREY {
        (0x8b, 0x94, 0x9e)
    } else {
        PALETTE[color % PALETTE.len()]
    }
}

pub fn css_color(color: usize) -> String {
    let (red, green, blue) = rgb(color);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Chart {
    /// Names the chart when the page asks for a closer look.
    pub id: String,
    pub title: String,
    pub note: String,
    pub x: Axis,
    pub y: Axis,
    pub curves: Vec<Curve>,
    pub marks: Vec<Mark>,
    /// A setting that is changed by dragging along x, and where it stands now.
    #[serde(skip_serializing_if = "is_default")]
    pub handle: Option<(SettingKey, f64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Axis {
    pub title: String,
    #[serde(skip_serializing_if = "is_default")]
    pub log: bool,
    /// Fitted to the data when absent.
    #[serde(skip_serializing_if = "is_default")]
    pub span: Option<Span>,
}

impl Axis {
    pub fn titled(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    pub name: String,
    pub color: usize,
    /// Dots at the points, as well as the line.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dots: bool,
    pub points: Vec<Point>,
}

impl Curve {
    /// Points that cannot be drawn are left out.
    pub fn new(
        name: impl Into<String>,
        color: usize,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        let points: Vec<Point> = points
            .into_iter()
            .filter(|[x, y]| x.is_finite() && y.is_finite())
            .collect();
        Self {
            name: name.into(),
            color,
            dots: color != GREY && points.len() <= MAX_DOTTED_POINTS,
            points,
        }
    }

    fn nearest_point(&self, x: f64) -> Option<Point> {
        let distance = |point: &Point| (point[0] - x).abs();
        self.points
            .iter()
            .copied()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

/// Something that is drawn beside the curves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    /// A stretch of x set apart, such as the warm-up.
    Shade { label: String, x: Span },
    /// An estimate that holds over a stretch of x.
    Band {
        color: usize,
        x: Span,
        value: f64,
        interval: Option<Span>,
    },
    /// One row of an interval plot; rows run from the top.
    Row {
        label: String,
        color: usize,
        value: f64,
        interval: Option<Span>,
    },
    /// An interval in y at one x.
    Whisker { color: usize, x: f64, y: Span },
    /// Something that happened at one x.
    Moment { label: String, x: f64 },
}

impl Mark {
    /// Whether all its numbers are finite. Others can be neither drawn nor written as JSON.
    fn is_finite(&self) -> bool {
        let is_finite_span = |[from, to]: Span| from.is_finite() && to.is_finite();
        match *self {
            Self::Shade { x, .. } => is_finite_span(x),
            Self::Band {
                x, value, interval, ..
            } => is_finite_span(x) && value.is_finite() && interval.is_none_or(is_finite_span),
            Self::Row {
                value, interval, ..
            } => value.is_finite() && interval.is_none_or(is_finite_span),
            Self::Whisker { x, y, .. } => x.is_finite() && is_finite_span(y),
            Self::Moment { x, .. } => x.is_finite(),
        }
    }
}

/// The fields of a [`Mark::Row`].
struct IntervalRow<'a> {
    label: &'a str,
    color: usize,
    value: f64,
    interval: Option<Span>,
}

impl IntervalRow<'_> {
    fn read_out(&self) -> String {
        let label = shortened(self.label, MAX_READ_OUT_NAME);
        let [low, high] = self.interval.unwrap_or([self.value; 2]);
        let [value, low, high] = number::with_interval(self.value, low, high);
        match self.interval {
            Some(_) => format!("{label}: {value} ({low} to {high})"),
            None => format!("{label}: {value}"),
        }
    }
}

impl Chart {
    /// The part within `span` of x, thinned to `columns` across.
    pub fn window(&self, span: Option<Span>, columns: usize) -> Self {
        let thin = |curve: &Curve| Curve {
            name: curve.name.clone(),
            points: thinned(&curve.points, span, columns),
            ..*curve
        };
        let marks = self.marks.iter().filter(|mark| mark.is_finite());
        Self {
            id: self.id.clone(),
            title: self.title.clone(),
            note: self.note.clone(),
            x: Axis {
                span: span.or(self.x.span),
                ..self.x.clone()
            },
            y: self.y.clone(),
            curves: self.curves.iter().map(thin).collect(),
            marks: marks.cloned().collect(),
            handle: self.handle.clone(),
        }
    }

    fn rows(&self) -> impl Iterator<Item = IntervalRow<'_>> {
        self.marks.iter().filter_map(|mark| match *mark {
            Mark::Row {
                ref label,
                color,
                value,
                interval,
            } => Some(IntervalRow {
                label,
                color,
                value,
                interval,
            }),
            _ => None,
        })
    }

    /// What the pointer shows at a point: the row at `y`, or each curve's point nearest to `x`.
    /// Each line of text comes with its colour.
    pub fn read_out(&self, [x, y]: Point) -> Vec<(usize, String)> {
        if let Some(row) = self.rows().nth(y as usize) {
            return vec![(row.color, row.read_out())];
        }
        let series = self.curves.iter().filter(|curve| curve.color != GREY);
        let mut lines = Vec::new();
        for (curve, name) in with_short_names(series, MAX_READ_OUT_NAME) {
            if let Some([x, y]) = curve.nearest_point(x) {
                let value = number::significant(y, 4);
                let place = number::plain(x);
                lines.push((curve.color, format!("{name}: {value} at {place}")));
            }
        }
        lines
    }

    pub fn to_csv(&self) -> String {
        let x_title = csv_field(&self.x.title);
        let y_title = csv_field(&self.y.title);
        let mut csv = if self.curves.is_empty() {
            format!("name,{x_title},low,high\n")
        } else {
            format!("series,{x_title},{y_title}\n")
        };
        for curve in &self.curves {
            let name = csv_field(&curve.name);
            for [x, y] in &curve.points {
                csv += &format!("{name},{x},{y}\n");
            }
        }
        for row in self.rows() {
            let ends = row
                .interval
                .map_or(",".into(), |[low, high]| format!("{low},{high}"));
            csv += &format!("{},{},{ends}\n", csv_field(row.label), row.value);
        }
        csv
    }
}

/// Each curve with a name of at most `limit` characters that tells it from the others.
fn with_short_names<'a>(
    curves: impl Iterator<Item = &'a Curve>,
    limit: usize,
) -> impl Iterator<Item = (&'a Curve, String)> {
    let curves: Vec<&Curve> = curves.collect();
    let names: Vec<&str> = curves.iter().map(|curve| curve.name.as_str()).collect();
    curves.into_iter().zip(shortened_apart(&names, limit))
}
