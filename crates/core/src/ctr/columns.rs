//! Finds the separator, the header, and the columns of label and score.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::logs::measure::{has_word, words};
use crate::order::Order;
use crate::source::{fields, lossy, number};

/// Title rows above the header, at most.
const MOST_TITLES: usize = 20;
const LABEL_WORDS: &[&str] =
    &["label", "labels", "click", "clicked", "clk", "y", "target", "true", "truth", "actual", "gt"];
const SCORE_WORDS: &[&str] =
    &["score", "scores", "prob", "proba", "probability", "pctr", "ctr", "p", "logit", "logits"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(super) separator: u8,
    /// The header, and the titles above it, end before this offset.
    pub(super) first_row: u64,
    /// Kept, because joined files repeat it.
    pub(super) header: Option<Vec<u8>>,
    pub(super) width: usize,
    pub(super) label: usize,
    pub(super) score: usize,
    pub(super) weight: Option<usize>,
    pub(super) q: Option<usize>,
    /// What was guessed.
    pub(super) description: String,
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
                write!(out, "it is a table, but no label and score were found among its columns ({names})")
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Label {
    Positive,
    Zero,
    /// A negative beside +1, but unlabelled beside 0 and 1.
    MinusOne,
}

#[inline]
pub(super) fn label(field: &[u8]) -> Option<Label> {
    match field {
        b"0" => Some(Label::Zero),
        b"1" => Some(Label::Positive),
        _ if field.eq_ignore_ascii_case(b"true") || field.eq_ignore_ascii_case(b"yes") => Some(Label::Positive),
        _ if field.eq_ignore_ascii_case(b"false") || field.eq_ignore_ascii_case(b"no") => Some(Label::Zero),
        _ => match number(field)? {
            1.0 => Some(Label::Positive),
            0.0 => Some(Label::Zero),
            -1.0 => Some(Label::MinusOne),
            _ => None,
        },
    }
}

impl Plan {
    pub(crate) fn has_header(&self) -> bool {
        self.header.is_some()
    }

    /// From the first lines and their offsets.
    pub(crate) fn sniff(lines: &[(u64, Vec<u8>)]) -> Result<Self, Miss> {
        let mut miss = Miss::NoTable;
        for separator in *b"\t;,| " {
            match Self::with_separator(lines, separator) {
                Ok(plan) => return Ok(plan),
                Err(found @ Miss::Columns(_)) if matches!(miss, Miss::NoTable) => miss = found,
                Err(_) => {}
            }
        }
        Err(miss)
    }

    fn with_separator(lines: &[(u64, Vec<u8>)], separator: u8) -> Result<Self, Miss> {
        let rows: Vec<Vec<Cow<[u8]>>> = lines.iter().map(|(_, text)| fields(text, separator)).collect();
        let is_data = |row: &Vec<Cow<[u8]>>| {
            row.iter().filter(|field| number(field).or(label(field).map(|_| 0.0)).is_some()).count() >= 2
        };
        let start = rows.iter().take(MOST_TITLES + 2).position(is_data).ok_or(Miss::NoTable)?;
        let filled = |row: &[Cow<[u8]>]| row.iter().filter(|field| !field.is_empty()).count();
        let width = rows[start].len();
        let data: Vec<&Vec<Cow<[u8]>>> =
            rows[start..].iter().filter(|row| row.len() == width && is_data(row)).collect();
        if data.len() * 10 < rows[start..].iter().filter(|row| filled(row) > 0).count() * 6 {
            return Err(Miss::NoTable);
        }
        let is_header = |&index: &usize| {
            let row = &rows[index];
            row.len() == width && filled(row) >= 2 && row.iter().all(|field| number(field).is_none())
        };
        // A row of units may stand between the names and the data.
        let names_a_role = |&index: &usize| {
            rows[index].iter().any(|field| has_word(&words(&lossy(field)), &[LABEL_WORDS, SCORE_WORDS].concat()))
        };
        let header = (0..start).rev().filter(is_header).take(2).find(names_a_role).or((0..start).rev().find(is_header));
        let names: Vec<String> = match header {
            Some(header) => rows[header].iter().map(|field| lossy(field).into_owned()).collect(),
            None => (1..=width).map(|column| format!("column {column}")).collect(),
        };
        let share = |column: usize, holds: &dyn Fn(&[u8]) -> bool| {
            data.iter().filter(|row| holds(&row[column])).count() * 10 / data.len()
        };
        let is_label = |column: &usize| share(*column, &|field| label(field).is_some()) >= 8;
        let is_number = |column: &usize| share(*column, &|field| number(field).is_some()) >= 8;
        let named = |any_of: &[&str], fits: &dyn Fn(&usize) -> bool| -> Vec<usize> {
            (0..width)
                .filter(|&column| has_word(&words(&names[column]), any_of))
                .filter(|column| fits(column))
                .collect()
        };
        let named_labels = named(LABEL_WORDS, &is_label);
        let mut scores = named(SCORE_WORDS, &is_number);
        scores.extend(named(&["pred", "preds", "predict", "predicted", "prediction", "yhat", "hat"], &is_number));
        let named_label = named_labels.iter().copied().find(|column| !scores.contains(column));
        // Without names, only a table of nothing but plain fields is taken for predictions.
        let is_plain = (0..width).all(|column| {
            is_number(&column)
                || is_label(&column)
                || share(column, &|field| !field.contains(&b' ') && !field.contains(&b':')) == 10
        });
        let may_guess = if header.is_some() {
            named_label.is_some() || !scores.is_empty()
        } else {
            is_plain && width <= 6 && (separator != b' ' || width <= 3)
        };
        let label_column =
            named_label.or_else(|| (0..width).filter(|column| may_guess && !scores.contains(column)).find(is_label));
        let is_probability = |column: &usize| {
            share(*column, &|field| number(field).is_some_and(|value| (0.0..=1.0).contains(&value))) >= 9
                && (width == 2 || !is_label(column))
        };
        let others = || (0..width).filter(|&column| Some(column) != label_column && may_guess);
        let is_logit = |column: &usize| {
            width == 2
                && is_number(column)
                && share(*column, &|field| number(field).is_some_and(|value| value.fract() != 0.0)) >= 5
        };
        // A hard 0 or 1 prediction beside a probability is not the score.
        scores.order_by_key(is_label);
        let score =
            scores.first().copied().or_else(|| others().find(is_probability)).or_else(|| others().find(is_logit));
        let (Some(label), Some(score)) = (label_column, score) else {
            let is_table = header.is_some() && start <= 3 && separator != b' ' && separator != b'|';
            return Err(if is_table {
                Miss::Columns(joblens_report::text::shortened(&names.join(", "), 100))
            } else {
                Miss::NoTable
            });
        };
        let other =
            |any_of: &[&str]| named(any_of, &is_number).into_iter().find(|&column| column != label && column != score);
        let (weight, q) = (other(&["weight", "weights", "w"]), other(&["q"]));
        let roles = [("label", Some(label)), ("score", Some(score)), ("weight", weight), ("q", q)];
        let described: Vec<String> =
            roles.iter().filter_map(|(role, column)| Some(format!("{role}: {}", names[(*column)?]))).collect();

        // Without a header, lines above the first good row may be bad rows, and are reported as such.
        let first_row = header.map_or(0, |header| lines[header].0 + 1);
        let header = header.map(|header| lines[header].1.clone());
        Ok(Self { separator, first_row, header, width, label, score, weight, q, description: described.join(", ") })
    }
}
