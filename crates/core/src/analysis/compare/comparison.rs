//! Is one configuration faster than another?

use joblens_report::text::counted;
use joblens_report::{Settings, number};
use serde::Serialize;

use super::configuration::Configuration;
use crate::common::stats;
use crate::common::stats::Estimate;
use crate::common::words::{has_word, words};
use crate::log_facts::Status;

/// In percent.
pub(crate) const NOISE_FLOOR: f64 = 2.0;
/// An interval within this many percent of no change means "same".
const TOLERANCE: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    Faster,
    Slower,
    Same,
    Unclear,
}

pub(crate) struct Comparison<'a> {
    pub base: &'a Configuration<'a>,
    pub other: &'a Configuration<'a>,
    /// The other's rate over the base's, or why there is none.
    pub ratio: Result<Estimate, String>,
    pub outcome: Outcome,
    /// Where the interval comes from.
    pub basis: String,
    /// On each side, to settle an unclear outcome.
    pub repeats_needed: Option<u64>,
}

pub(crate) fn baseline<'a>(
    configurations: &'a [Configuration<'a>],
    settings: &Settings,
) -> Option<&'a Configuration<'a>> {
    let timed = || {
        configurations
            .iter()
            .filter(|configuration| configuration.unit().is_some())
    };
    let sounds_like_it = |configuration: &&Configuration| {
        has_word(
            &words(&configuration.name),
            &[
                "base",
                "baseline",
                "before",
                "old",
                "main",
                "master",
                "ref",
                "reference",
                "control",
                "last",
            ],
        )
    };
    let has_peer = |configuration: &&Configuration| {
        timed()
            .filter(|other| other.unit() == configuration.unit())
            .count()
            > 1
    };
    let chosen = configurations.iter().find(|configuration| {
        Some(configuration.name.as_str()) == settings.compare.baseline.as_deref()
    });
    chosen
        .or_else(|| timed().find(|configuration| configuration.is_stored()))
        .or_else(|| timed().find(sounds_like_it))
        .or_else(|| timed().find(has_peer))
}

/// Each configuration against the baseline. Those of another unit are left out, unless the user named them as a side.
pub(crate) fn comparisons<'a>(
    configurations: &'a [Configuration<'a>],
    settings: &Settings,
) -> Vec<Comparison<'a>> {
    let Some(base) = baseline(configurations, settings) else {
        return Vec::new();
    };
    let others = configurations
        .iter()
        .filter(|other| other.name != base.name && !(other.is_stored() && base.is_stored()));
    others
        .map(|other| Comparison::new(base, other, settings))
        .filter(|found| {
            found.ratio.is_ok()
                || found
                    .other
                    .runs
                    .first()
                    .is_none_or(|run| run.side.is_some() || base.is_stored())
        })
        .collect()
}

/// What makes the two figures alike: per-device ones are multiplied where both counts are known.
fn scale(base: &Configuration, other: &Configuration) -> Result<f64, String> {
    let unit = |side: &Configuration| {
        let is_mixed = side.runs.iter().any(|run| run.speed().is_some());
        let missing = || {
            format!(
                "{} has {}",
                side.name,
                if is_mixed {
                    "runs of different units"
                } else {
                    "no throughput"
                }
            )
        };
        side.unit()
            .map(|unit| unit.trim_end_matches("/GPU").to_owned())
            .ok_or_else(missing)
    };
    let (other_unit, base_unit) = (unit(other)?, unit(base)?);
    match (base.devices(), other.devices()) {
        _ if base_unit != other_unit => Err(format!(
            "{} has another unit: {other_unit} against {base_unit}",
            other.name
        )),
        (Some(base), Some(other)) => Ok(other / base),
        _ if base.is_per_device() == other.is_per_device() => Ok(1.0),
        _ => Err(format!(
            "{} has another unit: one figure is per device, and their number is not known",
            other.name
        )),
    }
}

impl<'a> Comparison<'a> {
    fn new(base: &'a Configuration<'a>, other: &'a Configuration<'a>, settings: &Settings) -> Self {
        let mut found = Self {
            base,
            other,
            ratio: Err(String::new()),
            outcome: Outcome::Unclear,
            basis: String::new(),
            repeats_needed: None,
        };
        let floor = settings
            .compare
            .noise_floor
            .unwrap_or(NOISE_FLOOR)
            .clamp(0.0, 100.0)
            / 100.0;
        let tolerance = settings
            .compare
            .tolerance
            .unwrap_or(TOLERANCE)
            .clamp(0.1, 100.0)
            / 100.0;
        found.ratio = scale(base, other).map(|scale| {
            let Uncertainty {
                margin,
                run_spread,
                basis,
            } = uncertainty(base, other, floor);
            let base_level = base
                .history
                .as_ref()
                .map_or(stats::mean(&base.log_rates()), |history| {
                    history.reference.ln()
                });
            let ratio = Estimate::within_log_margin(
                (stats::mean(&other.log_rates()) - base_level).exp() * scale,
                Some(margin),
            );
            found.basis = basis;
            found.outcome = match ratio.interval {
                Some([low, _]) if low > 1.0 => Outcome::Faster,
                Some([_, high]) if high < 1.0 => Outcome::Slower,
                Some([low, high]) if low >= 1.0 - tolerance && high <= 1.0 / (1.0 - tolerance) => {
                    Outcome::Same
                }
                _ => Outcome::Unclear,
            };
            if found.outcome == Outcome::Unclear {
                // Enough for the interval to exclude 1, or else to fit within the tolerance.
                let change = ratio.value.ln().abs();
                let wanted = change.max(tolerance - change);
                let suffices = |count: &u64| {
                    stats::t_95(2.0 * (*count - 1) as f64)
                        * run_spread
                        * (2.0 / *count as f64).sqrt()
                        < wanted
                };
                found.repeats_needed =
                    (base.measured.runs.len().min(other.measured.runs.len()) as u64 + 1..1000)
                        .find(suffices);
            }
            ratio
        });
        found
    }

    /// Why a gate that allows a slowdown of `allowed` percent fails, if it does.
    pub(crate) fn breach(&self, allowed: Option<f64>, is_strict: bool) -> Option<String> {
        let name = &self.other.name;
        if self.other.measured.has_failed
            || self
                .other
                .runs
                .iter()
                .any(|run| self.other.verdict(run).status == Status::Failed)
        {
            return Some(format!("{name} failed"));
        }
        match &self.ratio {
            Err(reason) => Some(reason.clone()),
            Ok(ratio)
                if self.outcome == Outcome::Slower
                    && allowed.is_some_and(|allowed| ratio.value < 1.0 - allowed / 100.0) =>
            {
                Some(format!("{name} is {}", ratio.as_change()))
            }
            Ok(_) => (is_strict && self.outcome == Outcome::Unclear)
                .then(|| format!("it is unclear whether {name} is slower")),
        }
    }
}

/// In logarithms.
struct Uncertainty {
    margin: f64,
    /// The standard deviation between runs of one configuration.
    run_spread: f64,
    basis: String,
}

fn uncertainty(base: &Configuration, other: &Configuration, floor: f64) -> Uncertainty {
    let own = |side: &Configuration| {
        stats::mean(
            &side
                .measured
                .runs
                .iter()
                .map(|run| run.log_margin)
                .collect::<Vec<_>>(),
        ) / (side.measured.runs.len() as f64).sqrt()
    };
    let unsteady_pair = base
        .speeds
        .first()
        .zip(other.speeds.first())
        .filter(|(base, other)| !base.is_steady || !other.is_steady);
    let within = unsteady_pair
        .and_then(|(base, other)| base.paired_log_margin(other))
        .unwrap_or_else(|| own(base).hypot(own(other)));
    let [(base_count, base_variance), (other_count, other_variance)] = [base, other].map(|side| {
        (
            side.measured.runs.len() as f64,
            stats::variance(&side.log_rates()),
        )
    });
    if let Some(history) = &base.history {
        let basis = format!(
            "Against the first nights of the baseline, with a noise floor of {} from its history.",
            number::percent(history.noise_floor)
        );
        return Uncertainty {
            margin: history.noise_floor.max(own(other)),
            run_spread: history.noise_floor / 2.0,
            basis,
        };
    }
    let basis = format!(
        "From {} against {}.",
        counted(other.measured.runs.len(), "run"),
        number::count(base.measured.runs.len() as u64)
    );
    if base_count >= 2.0 && other_count >= 2.0 {
        // Welch's t. Repeats that happen to agree are still no surer than each of them is.
        let (a, b) = (base_variance / base_count, other_variance / other_count);
        let freedom = (a + b).powi(2) / (a * a / (base_count - 1.0) + b * b / (other_count - 1.0));
        let margin = if a + b > 0.0 {
            stats::t_95(freedom) * (a + b).sqrt()
        } else {
            0.0
        };
        let steadiest = |side: &Configuration| {
            side.measured
                .runs
                .iter()
                .filter_map(|run| {
                    Estimate {
                        value: run.value,
                        interval: run.interval,
                    }
                    .log_margin()
                })
                .reduce(f64::min)
                .unwrap_or(0.0)
                / (side.measured.runs.len() as f64).sqrt()
        };
        return Uncertainty {
            margin: margin.max(steadiest(base).hypot(steadiest(other))),
            run_spread: base_variance.midpoint(other_variance).sqrt(),
            basis,
        };
    }
    let (count, variance) = if base_count > other_count {
        (base_count, base_variance)
    } else {
        (other_count, other_variance)
    };
    if count >= 3.0 {
        // The single run is taken to vary as the repeats do.
        let margin = stats::t_95(count - 1.0) * (variance * (1.0 + 1.0 / count)).sqrt();
        return Uncertainty {
            margin: margin.max(within.min(own(if base_count > other_count {
                other
            } else {
                base
            }))),
            run_spread: variance.sqrt(),
            basis,
        };
    }
    let basis = format!(
        "Without repeats, the interval is widened by a noise floor of {} on each side.",
        number::percent(floor)
    );
    Uncertainty {
        margin: within + floor.ln_1p(),
        run_spread: (floor / 2.0).hypot(within / 3.0),
        basis,
    }
}
