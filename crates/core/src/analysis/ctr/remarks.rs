//! What was assumed about a set, and what limits its metrics.

use std::sync::Arc;

use joblens_report::settings::ColumnRole as Role;

use super::metrics::{Metrics, Resolution};
use super::repeats::Repeats;
use super::shard_names::stated_shard_count;
use super::workers::{Worker, total_of_workers};
use crate::formats::bucket_arrays::Variable;
use crate::formats::predictions::{MINUS_ONE, Plan, Reading, Rows};

/// Bucket arrays with an AUC below this were probably given the wrong way round.
const MIN_PLAUSIBLE_AUC: f64 = 0.45;

/// Something that was assumed about a set, or that limits its metrics.
pub(crate) enum Remark {
    /// Some scores lie outside 0 to 1.
    Logits,
    /// Every score is 0 or 1.
    OnlyClasses,
    /// The score is the logit of a click less that of none.
    LogitsOfBothClasses,
    /// The score was the chance of the class that the column with this name predicts.
    OfPredictedClass(String),
    /// The files do not all have their label and score in the same columns.
    OtherColumns,
    /// This many rows were copies of others, and were left out.
    CopiesLeftOut(u64),
    /// This many rows have the id of another, and were kept.
    RepeatedIds(u64),
    /// The files' names say that there are this many shards, and some are missing.
    MissingShards(usize),
    /// This many lines were no row.
    SkippedRows(u64),
    Weighted,
    /// Only some of the files have weights.
    PartlyWeighted,
    MinusOneIsNoClick,
    MinusOneIsUnlabelled,
    /// Labels are words such as true and yes.
    WordLabels,
    /// The rows were folded into fine buckets.
    Folded,
    /// The AUC is from Paddle's buckets.
    Bucketed,
    /// The AUC is so low that positives and negatives seem swapped.
    Swapped,
    /// `ins_num` gives this many rows, and the buckets another number.
    OtherRowCount(u64),
}

pub(super) fn remarks_on_files(
    paths: &[Arc<str>],
    files: &[Arc<Rows>],
    model: usize,
    repeats: Repeats,
) -> Vec<Remark> {
    let mut remarks = Vec::new();
    let plan = &files[0].plan;
    match plan.scores[model].reading {
        Reading::Plain => {}
        Reading::ListOfLogits | Reading::LessLogit(_) => remarks.push(Remark::LogitsOfBothClasses),
        Reading::OfPredictedClass(column) => {
            remarks.push(Remark::OfPredictedClass(plan.names[column].clone()));
        }
    }
    let columns = |plan: &Plan| (plan.column(Role::Label), plan.scores[model]);
    if files
        .iter()
        .any(|rows| columns(&rows.plan) != columns(plan))
    {
        remarks.push(Remark::OtherColumns);
    }
    if repeats.copies > 0 {
        remarks.push(Remark::CopiesLeftOut(repeats.copies));
    }
    if repeats.others > 0 {
        remarks.push(Remark::RepeatedIds(repeats.others));
    }
    if let Some(count) = stated_shard_count(&paths[0])
        && count > paths.len()
    {
        remarks.push(Remark::MissingShards(count));
    }
    let skipped = files.iter().map(|rows| rows.skipped).sum();
    if skipped > 0 {
        remarks.push(Remark::SkippedRows(skipped));
    }
    remarks
}

pub(super) fn remarks_on_rows(files: &[Arc<Rows>], metrics: &Metrics, negative: u8) -> Vec<Remark> {
    let mut remarks = Vec::new();
    if metrics.has_logits() {
        remarks.push(Remark::Logits);
    }
    if metrics.sums.has_only_classes() {
        remarks.push(Remark::OnlyClasses);
    }
    let is_weighted = |rows: &Arc<Rows>| rows.plan.column(Role::Weight).is_some();
    if files.iter().any(is_weighted) {
        remarks.push(Remark::Weighted);
        if !files.iter().all(is_weighted) {
            remarks.push(Remark::PartlyWeighted);
        }
    }
    if negative == MINUS_ONE {
        remarks.push(Remark::MinusOneIsNoClick);
    } else if has_label(files, MINUS_ONE) {
        remarks.push(Remark::MinusOneIsUnlabelled);
    }
    if files.iter().any(|rows| has_word_labels(rows)) {
        remarks.push(Remark::WordLabels);
    }
    if metrics.resolution == Resolution::FineBuckets {
        remarks.push(Remark::Folded);
    }
    remarks
}

pub(super) fn has_label(files: &[Arc<Rows>], label: u8) -> bool {
    files.iter().any(|rows| rows.count(label) > 0)
}

fn has_word_labels(rows: &Rows) -> bool {
    let Some(label) = rows.plan.column(Role::Label) else {
        return false;
    };
    let is_word = |cell: &str| !cell.is_empty() && cell.chars().all(char::is_alphabetic);
    rows.plan.preview.iter().any(|row| is_word(&row[label]))
}

pub(super) fn remarks_on_workers(workers: &[Worker], metrics: &Metrics) -> Vec<Remark> {
    let mut remarks = Vec::new();
    if let Some(auc) = metrics.auc {
        remarks.push(Remark::Bucketed);
        if auc.value < MIN_PLAUSIBLE_AUC {
            remarks.push(Remark::Swapped);
        }
    }
    if let Some(stated) = total_of_workers(workers, Variable::InsNum)
        && stated.is_finite()
        && stated != metrics.sums.rows
    {
        remarks.push(Remark::OtherRowCount(stated as u64));
    }
    remarks
}
