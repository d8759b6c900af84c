//! Finds a table's dialect and header, and guesses which column is which.

use std::borrow::Cow;
use std::fmt;

use joblens_report::Settings;
use joblens_report::settings::ColumnRole as Role;
use joblens_report::text::shortened;
use serde::{Deserialize, Serialize};

use super::chunk::{CLICK, MINUS_ONE, ZERO};
use super::dialect::Dialect;
use crate::common::words::{has_word, words};
use crate::source::{MAX_TITLES, Notation, for_report, lossy, number};

const PREVIEW_ROWS: usize = 5;
const LABEL_WORDS: &[&str] = &[
    "label", "labels", "click", "clicked", "clk", "y", "target", "true", "truth", "actual", "gt",
];
const SCORE_WORDS: &[&str] = &[
    "score",
    "scores",
    "prob",
    "proba",
    "probability",
    "pctr",
    "ctr",
    "p",
    "logit",
    "logits",
];
const PREDICTION_WORDS: &[&str] = &[
    "pred",
    "preds",
    "predict",
    "predicted",
    "prediction",
    "yhat",
    "hat",
    "sigmoid",
    "softmax",
];
const SEGMENT_WORDS: &[&str] = &[
    "segment", "group", "slot", "scene", "channel", "country", "device", "platform", "worker",
    "tag",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) dialect: Dialect,
    /// The header, and the titles above it, end before this offset.
    pub(crate) first_row: u64,
    /// Kept, because joined files repeat it.
    pub(crate) header: Option<Vec<u8>>,
    pub(crate) names: Vec<String>,
    /// In the order of `Role::ALL`.
    columns: [Option<usize>; Role::ALL.len()],
    /// For each column.
    #[serde(default)]
    notations: Vec<Notation>,
    pub(crate) preview: Vec<Vec<String>>,
    /// Names that the user gave and this table lacks.
    pub(crate) unmet: Vec<String>,
    pub(crate) buckets: usize,
    /// Rows are kept up to this many.
    pub(crate) most_rows: u64,
}

/// How readily a text is taken for predictions.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Expectation {
    /// Any table will do, for the user to name its columns.
    Certain,
    Open,
    /// Only if its columns have names.
    Unlikely,
}

pub(crate) enum Miss {
    NoTable,
    /// It is a table with these columns, but not one of predictions.
    Columns(String),
}

impl fmt::Display for Miss {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoTable => write!(out, "it has no rows of a label (0 or 1) and a score"),
            Self::Columns(names) => {
                write!(
                    out,
                    "it is a table, but no label and score were found among its columns ({names})"
                )
            }
        }
    }
}

#[inline]
pub(crate) fn label(field: &[u8]) -> Option<u8> {
    match field {
        b"0" => Some(ZERO),
        b"1" => Some(CLICK),
        _ if field.eq_ignore_ascii_case(b"true") || field.eq_ignore_ascii_case(b"yes") => {
            Some(CLICK)
        }
        _ if field.eq_ignore_ascii_case(b"false") || field.eq_ignore_ascii_case(b"no") => {
            Some(ZERO)
        }
        _ => match number(field)? {
            1.0 => Some(CLICK),
            0.0 => Some(ZERO),
            -1.0 => Some(MINUS_ONE),
            _ => None,
        },
    }
}

type Row<'a> = Vec<Cow<'a, [u8]>>;

/// The first rows of a table.
struct Sample<'a> {
    names: Vec<String>,
    is_named: bool,
    rows: Vec<Row<'a>>,
}

impl Plan {
    pub(crate) fn column(&self, role: Role) -> Option<usize> {
        self.columns[role as usize]
    }

    /// The error is `reason`, unless the cell could be two numbers.
    #[inline]
    pub(crate) fn number(
        &self,
        role: Role,
        cell: &[u8],
        reason: &'static str,
    ) -> Result<f64, &'static str> {
        let notation = self
            .column(role)
            .and_then(|column| self.notations.get(column))
            .copied()
            .unwrap_or_default();
        notation.number(cell).ok_or_else(|| {
            if notation.is_ambiguous(cell) {
                Notation::AMBIGUOUS
            } else {
                reason
            }
        })
    }

    pub(crate) fn is_usable(&self) -> bool {
        self.column(Role::Label)
            .and(self.column(Role::Score))
            .is_some()
    }

    /// From the first lines and their offsets.
    pub(crate) fn sniff(
        lines: &[(u64, Vec<u8>)],
        expectation: Expectation,
        settings: &Settings,
        most_rows: u64,
    ) -> Result<Self, Miss> {
        let (mut fallback, is_certain) = (None, expectation == Expectation::Certain);
        for dialect in Dialect::ALL {
            let Some((sample, header)) = Sample::of(lines, dialect, expectation) else {
                continue;
            };
            let (columns, unmet) = sample.columns(dialect, settings);
            let shown = |row: &Row| row.iter().map(|cell| for_report(cell, 40)).collect();
            let plan = Self {
                dialect,
                // Without a header, lines above the first good row may be bad rows, and are reported as such.
                first_row: header.map_or(0, |header| lines[header].0 + 1),
                header: header.map(|header| lines[header].1.clone()),
                preview: sample.rows.iter().take(PREVIEW_ROWS).map(shown).collect(),
                notations: Notation::of_columns(&sample.rows, sample.names.len()),
                names: sample.names,
                columns,
                unmet,
                buckets: settings
                    .ctr
                    .buckets
                    .map_or(4096, |count| count.clamp(2, 1_048_577) as usize),
                most_rows,
            };
            if plan.is_usable() {
                return Ok(plan);
            }
            let is_table = header.is_some_and(|header| header < 3)
                && matches!(dialect, Dialect::Delimited(b'\t' | b';' | b','));
            fallback = fallback.or((is_table || is_certain).then_some(plan));
        }
        match fallback {
            Some(plan) if is_certain => Ok(plan),
            Some(plan) => Err(Miss::Columns(shortened(&plan.names.join(", "), 100))),
            None => Err(Miss::NoTable),
        }
    }
}

impl<'a> Sample<'a> {
    /// With the position of the header's line, if there is one.
    fn of(
        lines: &'a [(u64, Vec<u8>)],
        dialect: Dialect,
        expectation: Expectation,
    ) -> Option<(Self, Option<usize>)> {
        let is_delimited = matches!(dialect, Dialect::Delimited(_));
        let names_in =
            |count: usize| dialect.names(lines.iter().take(count).map(|line| line.1.as_slice()));
        let may_name = !is_delimited && !names_in(MAX_TITLES + 2).is_empty();
        let own_names = if may_name {
            names_in(lines.len())
        } else {
            Vec::new()
        };
        let mut unread = lines
            .iter()
            .map(|(_, text)| dialect.cells(text, &own_names));
        let is_data = |row: &Row| {
            row.iter()
                .filter(|cell| number(cell).is_some() || label(cell).is_some())
                .count()
                >= 2
        };
        let mut rows: Vec<Row> = Vec::new();
        while !rows.last().is_some_and(is_data) {
            rows.push(unread.next().filter(|_| rows.len() < MAX_TITLES + 2)?);
        }
        let start = rows.len() - 1;
        let filled = |row: &Row| row.iter().filter(|cell| !cell.is_empty()).count();
        let width = rows[start].len();
        let is_header = |index: &usize| {
            let row = &rows[*index];
            is_delimited
                && row.len() == width
                && filled(row) >= 2
                && row.iter().all(|cell| number(cell).is_none())
        };
        // A row of units may stand between the names and the data.
        let names_a_role = |index: &usize| {
            rows[*index]
                .iter()
                .any(|cell| has_word(&words(&lossy(cell)), &[LABEL_WORDS, SCORE_WORDS].concat()))
        };
        let header = (0..start)
            .rev()
            .filter(is_header)
            .take(2)
            .find(names_a_role)
            .or((0..start).rev().find(is_header));
        let is_named = header.is_some() || !is_delimited;
        if !is_named && expectation == Expectation::Unlikely {
            return None;
        }
        rows.extend(unread);
        let names = match header {
            Some(header) => rows[header]
                .iter()
                .map(|cell| for_report(cell, 80))
                .collect(),
            None if is_delimited => (1..=width)
                .map(|column| format!("column {column}"))
                .collect(),
            None => own_names,
        };
        let candidates = rows[start..]
            .iter()
            .filter(|row| filled(row) > 0 || !is_delimited)
            .count();
        let rows: Vec<Row> = rows
            .into_iter()
            .skip(start)
            .filter(|row| row.len() == width && is_data(row))
            .collect();
        (rows.len() * 10 >= candidates * 6).then_some((
            Self {
                names,
                is_named,
                rows,
            },
            header,
        ))
    }

    /// In tenths.
    fn share(&self, column: usize, holds: &dyn Fn(&[u8]) -> bool) -> usize {
        self.rows.iter().filter(|row| holds(&row[column])).count() * 10 / self.rows.len()
    }

    fn is_label(&self, column: usize) -> bool {
        self.share(column, &|cell| label(cell).is_some()) >= 8
    }

    fn is_number(&self, column: usize) -> bool {
        self.share(column, &|cell| number(cell).is_some()) >= 8
    }

    fn named(&self, any_of: &[&str]) -> Vec<usize> {
        (0..self.names.len())
            .filter(|column| has_word(&words(&self.names[*column]), any_of))
            .collect()
    }

    /// The user's choices, then the guesses for the other roles; and the chosen names that are not here.
    fn columns(
        &self,
        dialect: Dialect,
        settings: &Settings,
    ) -> ([Option<usize>; Role::ALL.len()], Vec<String>) {
        let chosen = Role::ALL.map(|role| settings.ctr.columns.get(&role).map(String::as_str));
        let find = |name: &str| {
            let by_number = || {
                name.parse::<usize>()
                    .ok()?
                    .checked_sub(1)
                    .filter(|column| *column < self.names.len())
            };
            self.names
                .iter()
                .position(|known| known.eq_ignore_ascii_case(name))
                .or_else(by_number)
        };
        let mut columns = chosen.map(|name| find(name?));
        let [label, score] = [Role::Label, Role::Score].map(|role| columns[role as usize]);
        // A column is read once, so that this one would give a model without scores.
        columns[Role::SecondScore as usize]
            .take_if(|second| [label, score].contains(&Some(*second)));
        let is_open =
            |name: Option<&str>| name.is_none_or(|name| name != Role::NONE && find(name).is_none());
        for role in Role::ALL
            .into_iter()
            .filter(|role| is_open(chosen[*role as usize]))
        {
            let guess = self
                .candidates(role, dialect, &columns)
                .into_iter()
                .find(|column| !columns.contains(&Some(*column)));
            columns[role as usize] = guess;
        }
        (
            columns,
            chosen
                .into_iter()
                .filter(|name| is_open(*name))
                .flatten()
                .map(String::from)
                .collect(),
        )
    }

    /// The likeliest first.
    fn candidates(&self, role: Role, dialect: Dialect, taken: &[Option<usize>]) -> Vec<usize> {
        let width = self.names.len();
        let keep = |mut columns: Vec<usize>, fits: &dyn Fn(usize) -> bool| {
            columns.retain(|column| fits(*column));
            columns
        };
        let mut scores = keep(
            [self.named(SCORE_WORDS), self.named(PREDICTION_WORDS)].concat(),
            &|column| self.is_number(column),
        );
        // A hard 0 or 1 prediction beside a probability is not the score.
        scores.sort_by_key(|column| self.is_label(*column));
        let labels = keep(self.named(LABEL_WORDS), &|column| {
            self.is_label(column) && !scores.contains(&column)
        });
        // Without names, only a table of nothing but plain cells is taken for predictions.
        let is_plain = |column| {
            self.is_number(column)
                || self.share(column, &|cell| {
                    !cell.contains(&b' ') && !cell.contains(&b':')
                }) == 10
        };
        let may_guess = match dialect {
            // A log in JSON lines may well have a flag and a share.
            Dialect::JsonLines => !labels.is_empty(),
            _ if self.is_named => {
                !labels.is_empty() || !scores.is_empty() || dialect == Dialect::Dump
            }
            _ => {
                (0..width).all(is_plain)
                    && width
                        <= if dialect == Dialect::Delimited(b' ') {
                            3
                        } else {
                            6
                        }
            }
        };
        let any = |fits: &dyn Fn(usize) -> bool| {
            keep((0..width).collect(), &|column| may_guess && fits(column))
        };
        let is_probability = |column| {
            self.share(column, &|cell| {
                number(cell).is_some_and(|value| (0.0..=1.0).contains(&value))
            }) >= 9
                && (width == 2 || !self.is_label(column))
        };
        let is_fractional = |column| {
            self.share(column, &|cell| {
                number(cell).is_some_and(|value| value.fract() != 0.0)
            }) >= 5
        };
        let is_filled = |column| self.share(column, &|cell| !cell.is_empty()) >= 5;
        let distinct = |column: usize| {
            self.rows
                .iter()
                .map(|row| &row[column][..])
                .collect::<rustc_hash::FxHashSet<_>>()
                .len()
        };
        match role {
            Role::Label => [
                labels,
                any(&|column| self.is_label(column) && !scores.contains(&column)),
            ]
            .concat(),
            Role::Score => [
                scores,
                any(&is_probability),
                any(&|column| width == 2 && is_fractional(column)),
            ]
            .concat(),
            // A logit beside its probability, or the chance of no click, is the same model again.
            Role::SecondScore => keep(scores, &|column| {
                let first = taken[Role::Score as usize].unwrap_or(column);
                let mut pairs: Vec<(f64, f64)> = self
                    .rows
                    .iter()
                    .filter_map(|row| number(&row[first]).zip(number(&row[column])))
                    .collect();
                pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
                let follows =
                    |sign: f64| pairs.is_sorted_by(|a, b| a.0 == b.0 || sign * a.1 <= sign * b.1);
                !self.is_label(column) && !(pairs.len() >= 20 && (follows(1.0) || follows(-1.0)))
            }),
            Role::Q => keep(self.named(&["q"]), &|column| self.is_number(column)),
            Role::Weight => keep(self.named(&["weight", "weights", "w"]), &|column| {
                self.is_number(column)
            }),
            Role::User => keep(
                self.named(&["user", "uid", "userid", "uin", "cuid"]),
                &|column| {
                    is_filled(column)
                        && !is_fractional(column)
                        && matches!(
                            words(&self.names[column])
                                .iter()
                                .map(String::as_str)
                                .collect::<Vec<_>>()[..],
                            [_] | [.., "id" | "user"]
                        )
                },
            ),
            Role::Id => keep(
                self.named(&["id", "insid", "logid", "key", "index", "idx"]),
                &|column| is_filled(column) && distinct(column) == self.rows.len(),
            ),
            Role::Segment => {
                let is_category = |column| {
                    is_filled(column)
                        && !self.is_number(column)
                        && (2..=12).contains(&distinct(column))
                        && self.rows.len() >= 30
                };
                [
                    keep(self.named(SEGMENT_WORDS), &|column| {
                        is_filled(column) && !is_fractional(column) && distinct(column) <= 50
                    }),
                    any(&is_category),
                ]
                .concat()
            }
        }
    }
}
