//! The finding on each model, and those on bucket arrays that could not be used.

use joblens_report::text::{counted, file_name, printable};
use joblens_report::{Block, Code, Finding, Tab, Text, Tone, number};

use super::{AUC_AND_COPC, MAX_SHOWN};
use crate::analysis::ctr::{
    Calibration, CalibrationVerdict, Metrics, Refusal, RefusalReason, Remark, Resolution, Set,
};
use crate::common::stats::Estimate;
use crate::output::report::tab::TabContent;

const AUC: Code = Code::new("ctr-auc");
const AUC_UNDEFINED: Code = Code::new("ctr-auc-undefined");
const ARRAYS_REFUSED: Code = Code::new("ctr-arrays-refused");

pub(super) fn finding(set: &Set, explains_terms: bool) -> Finding {
    let mut details = remark_sentences(set);
    let finding = match set.metrics.auc {
        Some(auc) => auc_finding(set, auc),
        None => undefined_finding(set),
    };
    if explains_terms && set.metrics.auc.is_some() {
        details.push(AUC_AND_COPC.into());
    }
    finding.detail(Text::join(details, " "))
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
    let (value, interval) = auc.spelled();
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
    if let Some(calibration) = &metrics.calibration {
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
