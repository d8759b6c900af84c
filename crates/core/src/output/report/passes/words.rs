//! The words for slots, flags and metrics.

use joblens_report::Tone;

use crate::analysis::passes::Flag;
use crate::formats::pass_metrics::{Metric, Slot, Span};

pub(crate) fn format_slot(slot: Slot) -> String {
    format_with_noun(slot, "pass")
}

pub(crate) fn format_span(Span { first, last }: Span) -> String {
    if first == last {
        format_slot(first)
    } else if first.day == last.day {
        format!("{} to {}", format_with_noun(first, "passes"), last.pass)
    } else {
        format!("{} to {}", format_slot(first), format_slot(last))
    }
}

fn format_with_noun(slot: Slot, noun: &str) -> String {
    let Slot { day, pass } = slot;
    if slot.is_day_start() {
        format!("day {day}")
    } else if day == Slot::NO_DAY {
        format!("{noun} {pass}")
    } else {
        format!("day {day}, {noun} {pass}")
    }
}

pub(crate) fn flag_title(flag: Flag) -> &'static str {
    match flag {
        Flag::AucDrop => "AUC drop",
        Flag::CalibrationShift => "COPC drift",
        Flag::NoValue => "no value",
        Flag::LowVolume => "few rows",
        Flag::EmptyPass => "no rows",
        Flag::OneClass => "one label only",
        Flag::NotReset => "not reset",
        Flag::RepeatedAfterRestart => "repeated",
    }
}

pub(super) fn flag_tone(flag: Flag) -> Tone {
    match flag {
        Flag::AucDrop | Flag::CalibrationShift => Tone::Bad,
        Flag::NoValue | Flag::LowVolume | Flag::EmptyPass | Flag::OneClass | Flag::NotReset => {
            Tone::Warning
        }
        Flag::RepeatedAfterRestart => Tone::Neutral,
    }
}

pub(super) fn metric_title(metric: Metric) -> &'static str {
    match metric {
        Metric::Auc => "AUC",
        Metric::Copc => "COPC",
        Metric::ActualCtr => "Actual CTR",
        Metric::PredictedCtr => "Predicted CTR",
        Metric::BucketError => "Bucket error",
        Metric::Mae => "MAE",
        Metric::Rmse => "RMSE",
        Metric::MeanQ => "Mean Q",
        Metric::Count => "Rows",
    }
}
