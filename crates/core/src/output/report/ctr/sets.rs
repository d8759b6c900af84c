//! The finding on each model, and those on bucket arrays that could not be used.

use joblens_report::settings::ColumnRole as Role;
use joblens_report::text::{counted, file_name, printable};
use joblens_report::{Block, Code, Finding, Tab, Text, Tone, number};

use super::{AUC_AND_COPC, MAX_SHOWN};
use crate::analysis::ctr::{
    Calibration, CalibrationVerdict, Metrics, Refusal, RefusalReason, Remark, Resolution, Set,
    Stray,
};
use crate::common::stats::Estimate;
use crate::output::report::estimates::FormattedEstimate;
use crate::output::report::lists::first_and_more;
use crate::output::report::tab::TabContent;

const AUC: Code = Code::new("ctr-auc");
const AUC_UNDEFINED: Code = Code::new("ctr-auc-undefined");
const ARRAYS_REFUSED: Code = Code::new("ctr-arrays-refused");
const ARRAY_ALONE: Code = Code::new("ctr-array-alone");

/// A finding names this many of the columns that were not used.
const MAX_LISTED_COLUMNS: usize = 6;

pub(super) fn finding(set: &Set, explains_terms: bool) -> Finding {
    let mut details = Vec::new();
    if set.ranks_backwards() {
        details.push(
            "The score may be the chance of no click, the labels may be reversed, or a column may \
             be the wrong one."
                .into(),
        );
    }
    details.extend(column_sentences(set));
    details.extend(remark_sentences(set));
    let finding = match set.metrics.auc {
        Some(auc) => auc_finding(set, auc),
        None => undefined_finding(set),
    };
    if explains_terms && set.metrics.auc.is_some() {
        details.push(AUC_AND_COPC.into());
    }
    finding.detail(Text::join(details, " "))
}

/// Says which columns were used, and which were not.
fn column_sentences(set: &Set) -> Vec<String> {
    let Some((plan, score)) = set.plan().zip(set.score_name()) else {
        return Vec::new();
    };
    let describe = |role: Role| {
        let name = match role {
            Role::Score => score,
            Role::SecondScore => return None,
            _ => plan.column_name(role)?,
        };
        Some(format!("{} “{name}”", role.name()))
    };
    let used: Vec<String> = Role::ALL.into_iter().filter_map(describe).collect();
    let mut sentences = vec![format!("Columns: {}.", used.join(", "))];

    let unused = plan.unused_names();
    if !unused.is_empty() {
        let listed = first_and_more(&unused, MAX_LISTED_COLUMNS);
        sentences.push(format!("Not used: {listed}."));
    }
    sentences
}

fn undefined_finding(set: &Set) -> Finding {
    let reason = if set.metrics.is_empty() {
        "there are no rows".into()
    } else {
        format!(
            "all {} have the same label",
            counted(set.metrics.rows(), "row")
        )
    };
    let text = format!("{}: AUC is undefined, as {reason}.", set.name);
    Finding::new(AUC_UNDEFINED, Tone::Warning, Tab::Ctr, text)
}

fn auc_finding(set: &Set, auc: Estimate) -> Finding {
    let metrics = &set.metrics;
    let FormattedEstimate { value, interval } = FormattedEstimate::new(auc);
    let mut text = format!("{} has AUC {value}", set.name);
    if let Some(interval) = &interval {
        text += &format!(" (95% CI {interval})");
    }
    text += &format!(", over {}", counted(metrics.rows(), "row"));
    if set.paths.len() > 1 && metrics.resolution != Resolution::PaddleBuckets {
        text += &format!(" in {}", counted(set.paths.len(), "file"));
    }
    text += ".";
    let mut tone = Tone::Neutral;
    if set.ranks_backwards() {
        text += " That is worse than chance, so check its columns.";
        tone = Tone::Warning;
    } else if let Some(calibration) = &metrics.calibration {
        text += &format!(" {}", calibration_sentence(calibration));
        tone = calibration_tone(calibration.verdict);
    }
    Finding::new(AUC, tone, Tab::Ctr, text)
        .with_interval(interval.is_some() || metrics.calibration.is_some())
}

fn calibration_sentence(calibration: &Calibration) -> String {
    let [low, high] = calibration.interval;
    let [value, low, high] = number::with_interval(calibration.copc, low, high);
    let copc = format!("COPC {value}, 95% CI {low} to {high}");
    match calibration.verdict {
        CalibrationVerdict::Calibrated => format!("It is calibrated ({copc})."),
        CalibrationVerdict::PredictsTooFew => format!("It predicts too few clicks ({copc})."),
        CalibrationVerdict::PredictsTooMany => format!("It predicts too many clicks ({copc})."),
        CalibrationVerdict::OnlyInTotal => {
            format!("It is calibrated in total ({copc}), but not at each score.")
        }
        CalibrationVerdict::TooFewClicks => {
            format!("There are too few clicks to judge its calibration ({copc}).")
        }
    }
}

fn calibration_tone(verdict: CalibrationVerdict) -> Tone {
    match verdict {
        CalibrationVerdict::Calibrated | CalibrationVerdict::TooFewClicks => Tone::Neutral,
        CalibrationVerdict::PredictsTooFew
        | CalibrationVerdict::PredictsTooMany
        | CalibrationVerdict::OnlyInTotal => Tone::Warning,
    }
}

pub(crate) fn remark_sentences(set: &Set) -> Vec<String> {
    set.remarks
        .iter()
        .map(|remark| remark_sentence(remark, &set.metrics))
        .collect()
}

fn remark_sentence(remark: &Remark, metrics: &Metrics) -> String {
    let bound = number::significant(metrics.auc_bound(), 2);
    match remark {
        Remark::Logits => {
            "Some scores lie outside 0 to 1, so they were taken for logits and only ranked.".into()
        }
        Remark::OnlyClasses => {
            "Every score is 0 or 1, so the metrics judge one threshold and not the model’s ranking."
                .into()
        }
        Remark::LogitsOfBothClasses => {
            "The score is the logit of a click less that of none.".into()
        }
        Remark::OfPredictedClass(column) => format!(
            "The score is the chance of the predicted class, so it was taken from 1 where {column} \
             is no click."
        ),
        Remark::OtherColumns => {
            "Its files differ in their columns; the table of prediction files has each one’s."
                .into()
        }
        Remark::CopiesLeftOut(rows) => format!(
            "A row that is repeated with its id, label and score counts once, since samplers pad \
             their shares so. That leaves out {}.",
            counted(*rows, "row")
        ),
        Remark::RepeatedIds(rows) => format!(
            "Counted although an earlier row has the same id: {}.",
            counted(*rows, "row")
        ),
        Remark::MissingShards(stated) => {
            format!("By their names there are {stated} files, so some are missing.")
        }
        Remark::SkippedRows(rows) => format!("Skipped as unreadable: {}.", counted(*rows, "row")),
        Remark::Weighted => {
            "Rows are weighted; the interval takes them for a weighted sample.".into()
        }
        Remark::PartlyWeighted => "Rows of files without weights count once.".into(),
        Remark::MinusOneIsNoClick => "The label -1 was read as no click.".into(),
        Remark::MinusOneIsUnlabelled => {
            "Rows with the label -1 were left out as unlabelled.".into()
        }
        Remark::WordLabels => "True and yes were read as a click.".into(),
        Remark::Folded => format!(
            "Past 100 million rows the scores are in fine buckets, so the AUC is within {bound} of \
             the exact one, and users, segments and ids are not kept."
        ),
        Remark::Bucketed => {
            let buckets = number::count(metrics.bucket_count as u64);
            format!("It is from {buckets} buckets, and within {bound} of the exact AUC.")
        }
        Remark::Swapped => {
            "So low an AUC suggests that positives and negatives are swapped.".into()
        }
        Remark::OtherRowCount(stated) => format!(
            "ins_num says {}, but the buckets are exact and were used; Paddle’s 32-bit sums drift \
             past 16.7 million.",
            counted(*stated, "row")
        ),
    }
}

/// One finding for all arrays that have no others to go with.
pub(super) fn strays_finding(strays: &[Stray]) -> Option<Finding> {
    let first = strays.first()?;
    let name = printable(file_name(&first.path));
    let mut text = format!("{name} ({}) was left out", counted(first.rows, "row"));
    if strays.len() > 1 {
        text += &format!(", with {}", counted(strays.len() - 1, "other array"));
    }
    text += ": labels of 0 and 1 and scores are both needed.";
    let detail = "Arrays are joined if they lie in one folder, have the same length, and are named \
        like y_true and y_pred.";
    Some(Finding::new(ARRAY_ALONE, Tone::Warning, Tab::Files, text).detail(detail))
}

/// Adds a note for each refusal, and a finding for the first few.
pub(super) fn add_refusals(content: &mut TabContent, refusals: &[Refusal]) {
    for (position, refusal) in refusals.iter().enumerate() {
        let text = refusal_sentence(refusal);
        if position < MAX_SHOWN {
            content
                .findings
                .push(Finding::new(ARRAYS_REFUSED, Tone::Warning, Tab::Ctr, &text));
        }
        content.blocks.push(Block::Note(text.into()));
    }
}

fn refusal_sentence(refusal: &Refusal) -> String {
    let worker = &refusal.worker;
    let left_out = |reason| format!("{} was left out: {reason}.", printable(file_name(worker)));
    match refusal.reason {
        RefusalReason::MissingArray => left_out("it lacks stat_pos or stat_neg"),
        RefusalReason::UnequalArrays => left_out("its stat_pos and stat_neg differ in length"),
        RefusalReason::SlidingWindow => left_out(
            "these are the sliding window’s variables, which cover only the last batches; save \
             stat_pos and stat_neg",
        ),
        RefusalReason::OtherSize { own, usual } => format!(
            "{worker} has {own} buckets and the others {usual}, so it was not added to them."
        ),
    }
}
