//! Charts as data: curves and marks over two axes.
//!
//! `thin` reduces a curve to what a screen can show, `svg` draws a chart, and `scale` maps between
//! its values and its pixels. `pointer` says what is at a point, and `csv` writes the values.

mod csv;
mod pointer;
mod scale;
#[cfg(feature = "svg")]
mod svg;
mod thin;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::scale::Scale;
#[cfg(feature = "svg")]
pub use self::svg::Drawing;
use self::thin::thinned;
use crate::text::shortened_apart;
use crate::{SettingKey, is_default};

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

/// Up to this many curves of a chart keep all columns. More curves share the columns of these.
const CURVES_AT_FULL_WIDTH: usize = 16;
/// A curve keeps this many columns, however many others there are.
const MIN_COLUMNS: usize = 20;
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
    /// What each colour in its bars stands for.
    #[serde(skip_serializing_if = "is_default")]
    pub parts: Vec<(String, usize)>,
    /// It is one of many small charts, which share their zoom and have the list of runs as legend.
    #[serde(skip_serializing_if = "is_default")]
    pub is_in_grid: bool,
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
    /// Round values are chosen when there are none.
    #[serde(skip_serializing_if = "is_default")]
    pub ticks: Vec<f64>,
}

impl Axis {
    pub fn titled(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            ..Self::default()
        }
    }

    pub fn logarithmic(title: impl Into<String>) -> Self {
        Self {
            log: true,
            ..Self::titled(title)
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
    /// It is drawn thin and pale, as training is behind validation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_faint: bool,
    pub points: Vec<Point>,
    /// The lines of its points, in their order. Only the engine's own report has them.
    #[serde(skip)]
    pub sources: Vec<Source>,
}

/// The lines of one file that gave some points of a curve.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub path: Arc<str>,
    pub lines: Vec<u64>,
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
            is_faint: false,
            points,
            sources: Vec::new(),
        }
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
    /// One row of a bar chart. Its parts, each with a colour, are stacked from 0.
    Bar {
        label: String,
        parts: Vec<(usize, f64)>,
    },
    /// The room between the lowest and the highest of several curves, as `[x, low, high]`.
    Area { color: usize, points: Vec<[f64; 3]> },
    /// Where the run of this colour saved a checkpoint.
    Saves { color: usize, x: Vec<f64> },
    /// Where the run of this colour started again.
    Restarts { color: usize, x: Vec<f64> },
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
            Self::Bar { ref parts, .. } => parts.iter().all(|(_, value)| value.is_finite()),
            Self::Area { ref points, .. } => points.as_flattened().iter().all(|x| x.is_finite()),
            Self::Saves { ref x, .. } | Self::Restarts { ref x, .. } => {
                x.iter().all(|x| x.is_finite())
            }
            Self::Whisker { x, y, .. } => x.is_finite() && is_finite_span(y),
            Self::Moment { x, .. } => x.is_finite(),
        }
    }
}

/// A [`Mark::Row`] or a [`Mark::Bar`].
struct Row<'a> {
    label: &'a str,
    color: usize,
    /// That of a bar is the sum of its parts.
    value: f64,
    interval: Option<Span>,
    /// Only a bar has any.
    parts: &'a [(usize, f64)],
}

impl Mark {
    fn as_row(&self) -> Option<Row<'_>> {
        match *self {
            Self::Row {
                ref label,
                color,
                value,
                interval,
            } => Some(Row {
                label,
                color,
                value,
                interval,
                parts: &[],
            }),
            Self::Bar {
                ref label,
                ref parts,
            } => Some(Row {
                label,
                color: parts.first().map_or(GREY, |(color, _)| *color),
                value: parts.iter().map(|(_, value)| value).sum(),
                interval: None,
                parts,
            }),
            _ => None,
        }
    }
}

impl Chart {
    /// The part within `span` of x, thinned to `columns` across.
    pub fn window(&self, span: Option<Span>, columns: usize) -> Self {
        let shared_columns =
            columns.saturating_mul(CURVES_AT_FULL_WIDTH) / self.curves.len().max(1);
        let columns = shared_columns.max(MIN_COLUMNS).min(columns);
        let thin = |curve: &Curve| Curve {
            name: curve.name.clone(),
            points: thinned(&curve.points, span, columns),
            sources: Vec::new(),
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
            parts: self.parts.clone(),
            is_in_grid: self.is_in_grid,
            handle: self.handle.clone(),
        }
    }

    /// Charts that have the same key are zoomed together.
    pub fn zoom_key(&self) -> String {
        if self.is_in_grid {
            format!("grid by {}", self.x.title)
        } else {
            self.id.clone()
        }
    }

    /// A copy that can be read without the grid around it.
    pub fn standing_alone(&self) -> Self {
        Self {
            is_in_grid: false,
            ..self.clone()
        }
    }

    /// A copy with at most `count` rows, and a note that says so.
    pub(crate) fn with_first_rows(&self, count: usize) -> Self {
        let mut chart = self.clone();
        let mut rows = 0;
        chart.marks.retain(|mark| {
            let is_row = mark.as_row().is_some();
            rows += usize::from(is_row);
            !is_row || rows <= count
        });
        if rows > count {
            chart.note = format!("The first {count} of {rows} rows. {}", chart.note);
        }
        chart
    }

    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.marks.iter().filter_map(Mark::as_row)
    }

    fn name_of_part(&self, color: usize) -> Option<&str> {
        let (name, _) = self.parts.iter().find(|(_, own)| *own == color)?;
        Some(name)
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
