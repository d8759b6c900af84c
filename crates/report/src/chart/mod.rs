//! Charts as data. `svg` draws them.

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

/// x and y.
pub type Point = [f64; 2];
/// From and to.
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

/// Characters.
const READ_OUT_NAME: usize = 28;

/// The colour of guides, which belong to no series.
pub const GREY: usize = 1_000_000;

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
            dots: color != GREY && points.len() <= 30,
            points,
        }
    }
}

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
    /// Any other has no place, and no JSON by which to reach the page.
    fn is_finite(&self) -> bool {
        let spans = match *self {
            Self::Shade { x, .. } => vec![x],
            Self::Band {
                x, value, interval, ..
            } => vec![x, [value; 2], interval.unwrap_or_default()],
            Self::Row {
                value, interval, ..
            } => vec![[value; 2], interval.unwrap_or_default()],
            Self::Whisker { x, y, .. } => vec![[x; 2], y],
            Self::Moment { x, .. } => vec![[x; 2]],
        };
        spans.iter().flatten().all(|number| number.is_finite())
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
            marks: self
                .marks
                .iter()
                .filter(|mark| mark.is_finite())
                .cloned()
                .collect(),
            handle: self.handle.clone(),
        }
    }

    /// The label, colour, value and interval of each row.
    fn rows(&self) -> impl Iterator<Item = (&str, usize, f64, Option<Span>)> {
        self.marks.iter().filter_map(|mark| match mark {
            Mark::Row {
                label,
                color,
                value,
                interval,
            } => Some((label.as_str(), *color, *value, *interval)),
            _ => None,
        })
    }

    /// In words and with its colour, the row at `y` or each curve's point nearest to `x`.
    pub fn read_out(&self, [x, y]: Point) -> Vec<(usize, String)> {
        if let Some((label, color, value, interval)) = self.rows().nth(y as usize) {
            let [low, high] = interval.unwrap_or([value; 2]);
            let [value, low, high] = number::with_interval(value, low, high);
            let interval = interval.map_or(String::new(), |_| format!(" ({low} to {high})"));
            return vec![(
                color,
                format!("{}: {value}{interval}", shortened(label, READ_OUT_NAME)),
            )];
        }
        let named = || self.curves.iter().filter(|curve| curve.color != GREY);
        let names = shortened_apart(
            &named().map(|curve| curve.name.as_str()).collect::<Vec<_>>(),
            READ_OUT_NAME,
        );
        let nearest = |(curve, name): (&Curve, String)| {
            let [x, y] = curve
                .points
                .iter()
                .min_by(|a, b| (a[0] - x).abs().total_cmp(&(b[0] - x).abs()))?;
            Some((
                curve.color,
                format!(
                    "{name}: {} at {}",
                    number::significant(*y, 4),
                    number::plain(*x)
                ),
            ))
        };
        named().zip(names).filter_map(nearest).collect()
    }

    pub fn to_csv(&self) -> String {
        let [x, y] = [&self.x.title, &self.y.title].map(|title| csv_field(title));
        let mut csv = if self.curves.is_empty() {
            format!("name,{x},low,high\n")
        } else {
            format!("series,{x},{y}\n")
        };
        for curve in &self.curves {
            let name = csv_field(&curve.name);
            csv.extend(
                curve
                    .points
                    .iter()
                    .map(|[x, y]| format!("{name},{x},{y}\n")),
            );
        }
        for (label, _, value, interval) in self.rows() {
            let ends = interval.map_or(",".into(), |[low, high]| format!("{low},{high}"));
            csv += &format!("{},{value},{ends}\n", csv_field(label));
        }
        csv
    }
}
