//! The words for a comparison that its finding, its table, the gate and the JSON share.

use joblens_report::text::counted;
use joblens_report::{Tone, number};

use crate::analysis::compare::{Basis, Comparison, NoRatio, Outcome, Parameters, Ratio};
use crate::common::stats::Estimate;
use crate::log_facts::Status;
use crate::log_facts::speed::Unit;
use crate::output::report::estimates::{MIN_FACTOR, format_factor};

/// The JSON has these names too.
pub(crate) fn outcome_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Faster => "faster",
        Outcome::Slower => "slower",
        Outcome::Same => "same",
        Outcome::Unclear => "unclear",
    }
}

pub(super) fn outcome_tone(outcome: Outcome) -> Tone {
    match outcome {
        Outcome::Faster => Tone::Good,
        Outcome::Slower => Tone::Bad,
        Outcome::Same => Tone::Neutral,
        Outcome::Unclear => Tone::Warning,
    }
}

pub(crate) fn format_no_ratio(reason: &NoRatio) -> String {
    match reason {
        NoRatio::NoThroughput { name } => format!("{name} has no throughput"),
        NoRatio::NoCounterpart { name } => {
            format!("the report file has several configurations, and none is named {name}")
        }
        NoRatio::MixedUnits { name } => format!("{name} has runs of different units"),
        NoRatio::OtherUnit {
            name,
            unit,
            base_unit,
        } => {
            format!("{name} has another unit: {unit} against {base_unit}")
        }
        NoRatio::OtherStep { name } => {
            format!("{name} counts steps of another sequence length or gradient accumulation")
        }
        NoRatio::UnknownBatch { name } => format!(
            "{name} counts steps on another number of devices, and its global batch size is not \
             known"
        ),
        NoRatio::UnknownDevices { name } => format!(
            "{name} has another unit: one figure is per device, and their number is not known"
        ),
    }
}

/// Where the interval comes from and what puts the result in doubt.
pub(super) fn format_caveats(comparison: &Comparison) -> String {
    let Comparison {
        base, other, ratio, ..
    } = comparison;
    let mut text = ratio.as_ref().map(format_basis).unwrap_or_default();
    if let Some(side) = [base, other]
        .into_iter()
        .find(|side| side.has_uneven_runs())
    {
        text += &format!(" The runs of {} differ too much to be repeats.", side.name);
    }
    if let Some((from, to)) = base.measured.batch.zip(other.measured.batch)
        && from.samples != to.samples
        && ratio.is_ok()
    {
        let [from, to] = [from, to].map(|batch| number::count(batch.samples));
        text += &format!(" Samples are compared, as a step has {to} of them against {from}.");
    }
    if other.status == Status::Failed {
        text += " It failed; this is its speed until then.";
    }
    text
}

fn format_basis(ratio: &Ratio) -> String {
    let mut text = match ratio.basis {
        Basis::History { noise_floor } => format!(
            "Against the first nights of the baseline, with a noise floor of {} from its history.",
            number::percent(noise_floor)
        ),
        Basis::Repeats(runs) => format!(
            "From {} against {}.",
            counted(runs.other, "run"),
            number::count(runs.base as u64)
        ),
        Basis::SingleRuns { noise_floor } => format!(
            "Without repeats, the interval is widened by a noise floor of {} on each side.",
            number::percent(noise_floor)
        ),
    };
    if let Some(count) = ratio.repeats_needed {
        text += &format!(" About {} of each would settle it.", counted(count, "run"));
    }
    text
}

/// A ratio as "+6.1%", or as "45×".
pub(super) fn format_signed(ratio: f64) -> String {
    if ratio >= MIN_FACTOR {
        return format_factor(ratio);
    }
    let sign = if ratio >= 1.0 { "+" } else { "" };
    format!("{sign}{}", number::percent(ratio - 1.0))
}

/// A ratio's interval as "+4.8% to +7.4%".
pub(super) fn format_signed_interval(ratio: Estimate) -> String {
    match ratio.interval {
        Some([low, high]) => format!("{} to {}", format_signed(low), format_signed(high)),
        None => "unknown".into(),
    }
}

/// A unit's spelling, or nothing if there is no unit.
pub(crate) fn format_unit(unit: Option<&Unit>) -> String {
    unit.map(Unit::to_string).unwrap_or_default()
}

/// The unit of a total over all devices, as "tokens/s in all".
pub(super) fn format_total_unit(unit: Option<&Unit>) -> String {
    let unit = unit.map(Unit::for_all_devices);
    format!("{} in all", format_unit(unit.as_ref()))
}

/// The model's words, and then a `key=value` for each parameter.
pub(super) fn parameter_words(parameters: &Parameters) -> Vec<String> {
    let of_model = parameters.model.split_terminator(' ').map(String::from);
    let of_values = parameters
        .values
        .iter()
        .map(|(key, value)| format!("{key}={value}"));
    of_model.chain(of_values).collect()
}

pub(super) fn format_parameters(parameters: &Parameters) -> String {
    parameter_words(parameters).join(" ")
}
