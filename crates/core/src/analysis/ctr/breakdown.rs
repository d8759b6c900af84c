//! A model's metrics by worker or by segment, and the part that stands out.

use std::collections::BTreeMap;
use std::sync::Arc;

use joblens_report::settings::ColumnRole as Role;
use joblens_report::text::natural_order;
use statrs::distribution::{ContinuousCDF, Normal};

use super::if_finite;
use super::metrics::{ClassSums, Predictions};
use super::ranking::Ranking;
use crate::common::stats::{Estimate, Z_95, median_of};
use crate::formats::predictions::{CLICK, Chunk, Rows, Sums};

/// An AUC that is nearer than this to the others' is no news, however sure the gap is.
const MIN_AUC_GAP: f64 = 0.02;
/// The same for the COPC, as a share of the others'.
const MIN_COPC_GAP: f64 = 0.1;
/// With fewer clicks than this, the interval of an AUC cannot be trusted.
const MIN_CLICKS: f64 = 20.0;
/// All tests of one breakdown together raise a false alarm with this chance.
const FALSE_ALARM_RATE: f64 = 0.01;
/// Each part has two tests, and each test has two tails.
const TAILS_PER_PART: usize = 4;
/// Two parts are equally far from each other, and this factor makes the worse one stand out.
const WORSE_AUC_BONUS: f64 = 1.001;
/// The name of the segment whose cell is blank.
const BLANK_SEGMENT: &str = "(empty)";

pub(crate) struct Breakdown {
    pub by: Dimension,
    /// There are at least two.
    pub parts: Vec<Part>,
    pub outlier: Option<Outlier>,
}

/// What the rows are divided by.
pub(crate) enum Dimension {
    Worker,
    /// The column of segments that has this name.
    Column(String),
}

pub(crate) struct Part {
    pub name: String,
    pub rows: u64,
    pub auc: Option<Estimate>,
    pub ctr: Option<f64>,
    /// It is NaN where it is undefined, and infinite where clicks came that had no chance.
    copc: f64,
    clicks: f64,
}

/// The part that differs most from the others, and by more than chance explains.
pub(crate) struct Outlier {
    /// Its position among the parts.
    pub position: usize,
    pub metric: OutlierMetric,
    pub own: f64,
    /// The median of the other parts.
    pub usual: f64,
    /// The gap in standard errors.
    distance: f64,
}

#[derive(Clone, Copy)]
pub(crate) enum OutlierMetric {
    Auc,
    Copc,
}

impl Part {
    pub(super) fn new(name: &str, predictions: &Predictions) -> Self {
        let clicks = predictions.sums.clicks;
        let total = predictions.sums.total();
        Self {
            name: name.into(),
            rows: total.rows as u64,
            auc: Ranking::new(predictions.parts, predictions.negative).auc(),
            ctr: if_finite(clicks.weight / total.weight),
            copc: if total.has_logits() {
                f64::NAN
            } else {
                clicks.weight / total.score
            },
            clicks: clicks.rows,
        }
    }

    pub(crate) fn copc(&self) -> Option<f64> {
        if_finite(self.copc)
    }

    fn auc_error(&self) -> Option<f64> {
        let [low, high] = self.auc?.interval?;
        (self.clicks >= MIN_CLICKS).then(|| (high - low) / (2.0 * Z_95))
    }
}

impl Breakdown {
    /// Gives `None` for fewer than two parts.
    pub(super) fn new(by: Dimension, parts: Vec<Part>) -> Option<Self> {
        (parts.len() > 1).then(|| Self {
            by,
            outlier: find_outlier(&parts),
            parts,
        })
    }

    /// Divides the rows by the first file's column of segments. Folded rows have none.
    pub(super) fn by_segment(files: &[Arc<Rows>], model: usize, negative: u8) -> Option<Self> {
        let column = files[0].plan.column_name(Role::Segment)?;
        let mut parts = Vec::new();
        for (name, chunk) in split_by_segment(files, model) {
            let rows = chunk.scored(0);
            let predictions = Predictions {
                parts: &[rows],
                negative,
                sums: ClassSums {
                    clicks: Sums::new(rows, CLICK),
                    others: Sums::new(rows, negative),
                },
            };
            let name = if name.is_empty() { BLANK_SEGMENT } else { name };
            parts.push(Part::new(name, &predictions));
        }
        parts.sort_by(|a, b| natural_order(&a.name, &b.name));
        Self::new(Dimension::Column(column.into()), parts)
    }
}

/// One model's rows by the name of their segment.
fn split_by_segment(files: &[Arc<Rows>], model: usize) -> BTreeMap<&str, Chunk> {
    let mut segments: BTreeMap<&str, Chunk> = BTreeMap::new();
    for file in files {
        for chunk in &file.chunks {
            for (row, segment) in chunk.scored(model).rows().zip(chunk.segments.iter()) {
                let name = &file.segment_names[usize::from(*segment)];
                let own = segments.entry(name).or_default();
                own.labels.push(row.label);
                own.scores[0].push(row.score);
                if let Some(weight) = chunk.weights.get(row.index) {
                    own.weights.push(*weight);
                }
            }
        }
    }
    segments
}

fn find_outlier(parts: &[Part]) -> Option<Outlier> {
    let tails = TAILS_PER_PART * parts.len();
    let limit = Normal::standard().inverse_cdf(1.0 - FALSE_ALARM_RATE / tails as f64);
    let figures = Figures {
        aucs: Sorted::new(parts, |part| Some(part.auc?.value)),
        auc_errors: Sorted::new(parts, Part::auc_error),
        copcs: Sorted::new(parts, Part::copc),
        clicks: Sorted::new(parts, |part| Some(part.clicks)),
    };
    let suspect = |position| Suspect {
        parts,
        position,
        all: &figures,
    };
    (0..parts.len())
        .map(suspect)
        .flat_map(|suspect| [suspect.auc_gap(), suspect.copc_gap()])
        .flatten()
        .filter(|outlier| outlier.distance > limit)
        .max_by(|a, b| a.distance.total_cmp(&b.distance))
}

/// One figure of all parts that have it, in order. It is sorted once, since there may be thousands
/// of workers.
struct Sorted {
    figure: fn(&Part) -> Option<f64>,
    values: Vec<f64>,
}

impl Sorted {
    fn new(parts: &[Part], figure: fn(&Part) -> Option<f64>) -> Self {
        let mut values: Vec<f64> = parts
            .iter()
            .filter_map(figure)
            .filter_map(if_finite)
            .collect();
        values.sort_by(f64::total_cmp);
        Self { figure, values }
    }

    /// The median of the other parts.
    fn usual_beside(&self, part: &Part) -> Option<f64> {
        let own = (self.figure)(part).and_then(if_finite);
        let own_place = own.map(|own| self.values.partition_point(|value| *value < own));
        let other =
            |place| self.values[place + usize::from(own_place.is_some_and(|own| own <= place))];
        let count = self.values.len() - usize::from(own.is_some());
        let middle = [count.checked_sub(1)? / 2, count / 2];
        Some(median_of(middle.into_iter().map(other)))
    }
}

struct Figures {
    aucs: Sorted,
    auc_errors: Sorted,
    copcs: Sorted,
    clicks: Sorted,
}

/// One part, to be held against the others.
struct Suspect<'a> {
    parts: &'a [Part],
    position: usize,
    all: &'a Figures,
}

impl Suspect<'_> {
    fn other_count(&self) -> f64 {
        (self.parts.len() - 1) as f64
    }

    fn auc_gap(&self) -> Option<Outlier> {
        let part = &self.parts[self.position];
        let own = part.auc?.value;
        let usual = self.all.aucs.usual_beside(part)?;
        // The others' median has an error of its own.
        let usual_error = self.all.auc_errors.usual_beside(part)? / self.other_count().sqrt();
        let error = part.auc_error()?.hypot(usual_error);
        let gap = (own - usual).abs();
        let bonus = if own < usual { WORSE_AUC_BONUS } else { 1.0 };
        (gap >= MIN_AUC_GAP).then(|| Outlier {
            position: self.position,
            metric: OutlierMetric::Auc,
            own,
            usual,
            distance: gap / error * bonus,
        })
    }

    /// Only a COPC that is further from 1 than the others' counts.
    fn copc_gap(&self) -> Option<Outlier> {
        let part = &self.parts[self.position];
        let own = part.copc;
        let usual = self.all.copcs.usual_beside(part)?;
        let is_off = own > 0.0
            && (own / usual - 1.0).abs() >= MIN_COPC_GAP
            && (own - 1.0).abs() > (usual - 1.0).abs();
        if !is_off {
            return None;
        }
        let due_clicks = part.clicks / own * usual;
        let usual_clicks = self.all.clicks.usual_beside(part)?;
        // Clicks are counts, so their square root has a spread of a half. The others add to that.
        let error = (1.0 + due_clicks / usual_clicks / self.other_count()).sqrt() / 2.0;
        Some(Outlier {
            position: self.position,
            metric: OutlierMetric::Copc,
            own,
            usual,
            distance: (part.clicks.sqrt() - due_clicks.sqrt()).abs() / error,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_figure_leaves_out_the_part_itself() {
        let parts = [9.0, 1.0, f64::NAN, 4.0, 2.0].map(|copc| Part {
            name: String::new(),
            rows: 0,
            auc: None,
            ctr: None,
            copc,
            clicks: 0.0,
        });
        let sorted = Sorted::new(&parts, Part::copc);
        let usual = parts.each_ref().map(|part| sorted.usual_beside(part));
        assert_eq!(usual, [2.0, 4.0, 3.0, 2.0, 4.0].map(Some));
        let alone = Sorted::new(&parts[..1], Part::copc);
        assert_eq!(alone.usual_beside(&parts[0]), None);
    }
}
