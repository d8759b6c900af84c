//! Reads rows of predictions into one column of scores for each label.

use joblens_report::text::counted;
use serde::{Deserialize, Serialize};

use super::columns::{Label, Plan, label};
use crate::source::{Line, Problems, fields, number, quoted};

/// 8 bytes each, and as much again while a set is merged.
const MOST_ROWS: usize = 120_000_000;

/// The rows of one label.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Class {
    pub scores: Vec<f64>,
    /// Empty without a weight column.
    pub weights: Vec<f64>,
    /// The weighted sum of the q column.
    pub q: f64,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Rows {
    pub(super) positives: Class,
    pub(super) zeros: Class,
    pub(super) minus_ones: Class,
    pub(super) has_q: bool,
    pub(super) skipped: u64,
    pub(super) description: String,
}

pub(crate) struct Reader<'a> {
    plan: &'a Plan,
    rows: Rows,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(plan: &'a Plan) -> Self {
        Self { plan, rows: Rows { has_q: plan.q.is_some(), description: plan.description.clone(), ..Rows::default() } }
    }

    #[inline]
    pub(crate) fn line(&mut self, line: Line, problems: &mut Problems) {
        if line.offset < self.plan.first_row || self.rows.len() > MOST_ROWS {
            return;
        }
        let separator = self.plan.separator;
        let is_simple = separator != b' ' && !line.text.contains(&b'"');
        let outcome = if is_simple {
            self.row(line.text.split(|&byte| byte == separator).map(<[u8]>::trim_ascii))
        } else {
            self.row(fields(line.text, separator).iter().map(|field| &field[..]))
        };
        let Err(reason) = outcome else { return };
        let is_blank = line.text.iter().all(|&byte| byte == separator || byte == b'"' || byte.is_ascii_whitespace());
        if !is_blank && self.plan.header.as_deref() != Some(line.text) {
            self.rows.skipped += 1;
            problems.at_line(line.number, || format!("skipped, as {reason}: {}", quoted(line.text)));
        }
    }

    #[inline]
    fn row<'b>(&mut self, fields: impl Iterator<Item = &'b [u8]>) -> Result<(), &'static str> {
        let plan = self.plan;
        let (mut class, mut score, mut weight, mut q, mut width) = (None, None, Some(1.0), Some(0.0), 0);
        for (column, field) in fields.enumerate() {
            match column {
                _ if column == plan.label => class = label(field),
                _ if column == plan.score => score = number(field),
                _ if Some(column) == plan.weight => weight = number(field).filter(|weight| *weight >= 0.0),
                _ if Some(column) == plan.q => q = number(field),
                _ => {}
            }
            width += usize::from(column < plan.width || !field.is_empty());
        }
        if width != plan.width {
            return Err("it has another number of fields than the rest");
        }
        let class = match class.ok_or("its label is not 0, 1 or -1")? {
            Label::Positive => &mut self.rows.positives,
            Label::Zero => &mut self.rows.zeros,
            Label::MinusOne => &mut self.rows.minus_ones,
        };
        let score = score.ok_or("its score is not a number")?;
        let (weight, q) = (weight.ok_or("its weight is not a number from 0 up")?, q.ok_or("its q is not a number")?);
        // Adding 0 makes -0 equal to 0 in a total order.
        class.scores.push(score + 0.0);
        class.weights.extend(plan.weight.map(|_| weight));
        class.q += weight * q;
        Ok(())
    }

    /// Sorting here spreads the work over the readers; merging sorted runs later is cheap.
    pub(crate) fn finish(mut self) -> Rows {
        for class in self.rows.classes().into_iter().filter(|class| class.weights.is_empty()) {
            class.scores.sort_unstable_by(f64::total_cmp);
        }
        self.rows
    }
}

impl Rows {
    fn classes(&mut self) -> [&mut Class; 3] {
        [&mut self.positives, &mut self.zeros, &mut self.minus_ones]
    }

    pub(super) fn len(&self) -> usize {
        self.positives.scores.len() + self.zeros.scores.len() + self.minus_ones.scores.len()
    }

    pub(crate) fn append(&mut self, mut later: Self) {
        if self.len() <= MOST_ROWS {
            for (class, later) in self.classes().into_iter().zip(later.classes()) {
                class.scores.append(&mut later.scores);
                class.weights.append(&mut later.weights);
                class.q += later.q;
            }
        }
        self.skipped += later.skipped;
    }

    pub(crate) fn close(&mut self, problems: &mut Problems) -> Result<(), String> {
        if !self.zeros.scores.is_empty() && !self.minus_ones.scores.is_empty() {
            problems.of_file(format!(
                "left out as unlabelled, with -1 beside 0 and 1: {}",
                counted(self.minus_ones.scores.len(), "row")
            ));
        }
        match self.len() {
            0 => Err("it has no row with a label and a score".into()),
            1..=MOST_ROWS => Ok(()),
            _ => Err("it has more than 120 million rows".into()),
        }
    }
}
