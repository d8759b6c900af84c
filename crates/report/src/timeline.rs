//! A picture of some rows over some stretch of time. Its size follows the pixels, and not the events.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::chart::{GREY, Span};
use crate::{is_default, number};

/// Times are seconds since the timeline's own origin.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timeline {
    /// Names it to the engine.
    pub id: usize,
    pub title: String,
    pub note: String,
    /// What it opens on, and all that there is.
    pub home: Span,
    pub bounds: Span,
    /// What the rows show.
    pub span: Span,
    pub first_row: usize,
    /// With those that are scrolled out of sight.
    pub row_count: usize,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub depth: u8,
    /// For a row with others inside: its key, and whether they are shown.
    #[serde(skip_serializing_if = "is_default")]
    pub fold: Option<(String, bool)>,
    pub lane: Lane,
}

/// Each has one entry for each column of pixels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lane {
    #[default]
    Empty,
    /// The shares of the time, as digits from 0 to 8.
    Activity {
        compute: String,
        communication: String,
        busy: String,
    },
    /// Each column's colour as a digit, `DIMMED`, or a blank; and the slices that are wide enough for their names.
    Slices {
        colors: String,
        names: Vec<(Span, String)>,
    },
    Counter {
        color: usize,
        unit: String,
        peak: f64,
        values: Vec<Option<f32>>,
    },
}

impl Lane {
    pub const FULL: u8 = 8;
    /// A slice that a search did not find.
    pub const DIMMED: u8 = b'-';
    pub const COMPUTE_COLOR: usize = 0;
    pub const COMMUNICATION_COLOR: usize = 1;

    fn columns(&self) -> usize {
        match self {
            Self::Empty => 0,
            Self::Activity { busy: columns, .. }
            | Self::Slices {
                colors: columns, ..
            } => columns.len(),
            Self::Counter { values, .. } => values.len(),
        }
    }

    fn eighths(digits: &str, column: usize) -> usize {
        digits
            .as_bytes()
            .get(column)
            .map_or(0, |digit| digit.saturating_sub(b'0').min(Self::FULL).into())
    }

    /// Gives each column's coloured stretches, in lines from the top; later ones cover earlier ones.
    pub fn paint(
        &self,
        columns: usize,
        height: usize,
        fill: &mut dyn FnMut(usize, Range<usize>, usize),
    ) {
        for column in 0..columns.min(self.columns()) {
            match self {
                Self::Empty => {}
                Self::Activity {
                    compute,
                    communication,
                    busy,
                } => {
                    let [compute, communication, busy] =
                        [compute, communication, busy].map(|digits| {
                            Self::eighths(digits, column) * height / usize::from(Self::FULL)
                        });
                    // Where both go on at once, they share the room.
                    let shared = (compute + communication)
                        .saturating_sub(busy.max(compute).max(communication))
                        / 2;
                    let (compute, communication) = (
                        compute - shared.min(compute),
                        communication - shared.min(communication),
                    );
                    fill(column, height - busy..height, GREY);
                    fill(
                        column,
                        height.saturating_sub(compute + communication)..height - compute,
                        Self::COMMUNICATION_COLOR,
                    );
                    fill(column, height - compute..height, Self::COMPUTE_COLOR);
                }
                Self::Slices { colors, .. } => match colors.as_bytes()[column] {
                    digit @ b'0'..=b'9' => fill(column, 0..height, (digit - b'0').into()),
                    Self::DIMMED => fill(column, 0..height, GREY),
                    _ => {}
                },
                Self::Counter {
                    color,
                    peak,
                    values,
                    ..
                } => {
                    let share = values[column].map_or(0.0, |value| f64::from(value) / peak);
                    fill(
                        column,
                        height - ((share * height as f64).ceil() as usize).min(height)..height,
                        *color,
                    );
                }
            }
        }
    }
}

impl Timeline {
    pub fn columns(&self) -> usize {
        self.rows
            .iter()
            .map(|row| row.lane.columns())
            .max()
            .unwrap_or(0)
            .min(Self::MAX_COLUMNS)
    }

    pub const MAX_COLUMNS: usize = 8192;

    /// Counted from the first of all rows.
    pub fn row(&self, row: usize) -> Option<&Row> {
        self.rows.get(row.checked_sub(self.first_row)?)
    }

    /// What the picture itself says of a time in a row, or of the row's name.
    pub fn read_out(&self, row: usize, seconds: f64, is_on_name: bool) -> Option<String> {
        let (Row { name, lane, .. }, [from, to]) = (self.row(row)?, self.span);
        let column = ((seconds - from) / (to - from) * lane.columns() as f64) as usize;
        match lane {
            _ if is_on_name => (!name.is_empty()).then(|| name.clone()),
            Lane::Counter { unit, values, .. } => Some(format!(
                "{name}: {} {unit}",
                number::significant((*values.get(column)?)?.into(), 4)
            )),
            Lane::Activity {
                compute,
                communication,
                busy,
            } => {
                let doing = match [compute, communication, busy]
                    .map(|digits| Lane::eighths(digits, column) > 0)
                {
                    [true, true, _] => "computing and communicating",
                    [true, ..] => "computing",
                    [_, true, _] => "communicating",
                    [.., true] => "copying or waiting",
                    _ => "idle",
                };
                Some(format!("{name}: {doing}"))
            }
            Lane::Slices { names, .. } => names
                .iter()
                .find(|([from, to], _)| (*from..=*to).contains(&seconds))
                .map(|(_, name)| name.clone()),
            Lane::Empty => None,
        }
    }
}

/// What the user is looking at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Viewport {
    pub id: usize,
    pub span: Span,
    pub columns: usize,
    pub first_row: usize,
    pub rows: usize,
    /// The keys of the rows that are unfolded.
    pub open: Vec<String>,
    pub search: String,
}

/// A stretch of one timeline.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Zoom {
    pub id: usize,
    pub span: Span,
}
