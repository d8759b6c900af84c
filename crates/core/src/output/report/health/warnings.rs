//! The findings on what did not stop a run: spikes and NaNs of its loss, and a slow rank.

use joblens_report::text::counted;
use joblens_report::{Code, Evidence, Finding, Tone, number};

use super::ranks::format_rank;
use super::run_finding;
use crate::analysis::health::RunHealth;
use crate::analysis::health::losses::LossTroubles;
use crate::analysis::health::slow::SlowRank;
use crate::runs::Run;

const LOSS_SPIKE: Code = Code::new("loss-spike");
const PASSING_NAN: Code = Code::new("loss-not-finite");
const SLOW_RANK: Code = Code::new("slow-rank-in-logs");

/// The significant digits of a loss or a time in a sentence.
const DIGITS: i32 = 3;

pub(super) fn findings(run: &Run, health: &RunHealth) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(troubles) = &health.loss_troubles {
        findings.extend(worst_spike(run, troubles));
        findings.extend(first_nan(run, troubles));
    }
    if let Some(slow) = health.slow_rank.found() {
        findings.push(slow_rank(run, slow));
    }
    findings
}

fn worst_spike(run: &Run, troubles: &LossTroubles) -> Option<Finding> {
    let spike = troubles.worst_spike()?;
    let text = format!(
        "The loss of {} spikes at {} {}, from about {} to {}.",
        run.name,
        troubles.unit.noun(),
        number::plain(spike.step),
        number::significant(spike.usual, DIGITS),
        number::significant(spike.value, DIGITS),
    );
    let finding = run_finding(LOSS_SPIKE, Tone::Warning, run, text)
        .detail(total_if_several(troubles.spikes.len(), "spike"))
        .evidence(Evidence::new(&troubles.path, spike.line));
    Some(finding)
}

fn first_nan(run: &Run, troubles: &LossTroubles) -> Option<Finding> {
    let nan = troubles.passing_nans.first()?;
    let text = format!(
        "The loss of {} is not finite at {} {}.",
        run.name,
        troubles.unit.noun(),
        number::plain(nan.step),
    );
    let finding = run_finding(PASSING_NAN, Tone::Warning, run, text)
        .detail(total_if_several(troubles.passing_nans.len(), "such value"))
        .evidence(Evidence::new(&troubles.path, nan.line));
    Some(finding)
}

fn total_if_several(count: usize, noun: &str) -> String {
    if count > 1 {
        format!("There are {} in all.", counted(count, noun))
    } else {
        String::new()
    }
}

fn slow_rank(run: &Run, slow: &SlowRank) -> Finding {
    let with_unit = |time: f64| {
        let text = format!("{} {}", number::significant(time, DIGITS), slow.unit);
        text.trim().to_owned()
    };
    let text = format!(
        "In {}, {} is slow: its {} is {}, against {} on the others.",
        run.name,
        format_rank(slow.rank, &run.rank_table),
        slow.label,
        with_unit(slow.own),
        with_unit(slow.usual),
    );
    let detail =
        "Medians of a time that is each rank’s own. The others wait for it at every collective.";
    run_finding(SLOW_RANK, Tone::Warning, run, text)
        .detail(detail)
        .evidence(Evidence::new(&slow.path, slow.line))
}
