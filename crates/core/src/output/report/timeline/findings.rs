//! The findings on sets of traces.

use joblens_report::number::percent;
use joblens_report::text::counted;
use joblens_report::{Code, Finding, Tab, Text, Tone, Zoom};

use crate::analysis::trace::Traces;
use crate::analysis::trace::scene::Scene;
use crate::analysis::trace::sets::TraceSet;
use crate::analysis::trace::straggler::Explanation;
use crate::analysis::trace::usage::Comparison;
use crate::formats::trace::Device;
use crate::output::timeline::names::{format_nanoseconds, kernel_name};

const STRAGGLER: Code = Code::new("trace-straggler");
const NO_STRAGGLER: Code = Code::new("trace-no-straggler");
const TOO_FEW_COLLECTIVES: Code = Code::new("trace-too-few-collectives");
const TIME_SHARES: Code = Code::new("trace-time-shares");
const LARGEST_CHANGE: Code = Code::new("trace-largest-change");

/// Words the findings on one set.
pub(super) struct SetFindings<'a> {
    set: &'a TraceSet,
    scene: &'a Scene,
    scene_id: usize,
    /// " in NAME" if there are several sets, and else nothing.
    pub in_set: String,
}

impl<'a> SetFindings<'a> {
    pub(super) fn new(traces: &'a Traces, position: usize) -> Self {
        let set = &traces.sets[position];
        Self {
            set,
            scene: &traces.scenes[position],
            scene_id: position,
            in_set: match traces.sets.len() {
                1 => String::new(),
                _ => format!(" in {}", set.name),
            },
        }
    }

    pub(super) fn straggler(&self, straggler: &Explanation) -> Finding {
        let tally = &self.set.waits.tallies[straggler.member];
        let text = format!(
            "Rank {} is the straggler{}: it is last into {} of {}, and the others wait {} for it \
             ({} of its traced time).",
            self.set.members[straggler.member].rank,
            self.in_set,
            tally.times_last,
            counted(tally.collectives, "collective"),
            format_nanoseconds(tally.caused),
            percent(straggler.caused_share)
        );
        let zoom = Zoom {
            id: self.scene_id,
            span: self.scene.span(straggler.worst_span),
        };
        Finding::new(STRAGGLER, Tone::Warning, Tab::Timeline, text)
            .detail(Text::join([why_late(straggler), self.missing_ranks()], " "))
            .zoom(zoom)
    }

    /// Says of several ranks that none straggles, or that the traces cannot tell.
    pub(super) fn no_straggler(&self) -> Option<Finding> {
        let waits = &self.set.waits;
        if !waits.stragglers.is_empty() || self.set.members.len() < 2 {
            return None;
        }
        let in_set = &self.in_set;
        let matched = counted(waits.collectives, "matched collective");
        let finding = if waits.can_tell {
            let text = format!(
                "No straggler{in_set}: in {matched}, no rank holds up the others enough to matter."
            );
            Finding::new(NO_STRAGGLER, Tone::Good, Tab::Timeline, text)
        } else {
            let text =
                format!("With {matched}{in_set}, the traces cannot tell whether a rank straggles.");
            Finding::new(TOO_FEW_COLLECTIVES, Tone::Neutral, Tab::Timeline, text)
        };
        Some(finding.detail(self.missing_ranks()))
    }

    pub(super) fn time_shares(&self) -> Option<Finding> {
        let shares = self.set.mean_shares.as_ref()?;
        let device = match self.set.device() {
            Device::Cpu => "CPU",
            Device::Gpu => "GPU",
        };
        let text = format!(
            "On {}{}, the {device} computes {} of the time, communicates {} and is idle {}.",
            counted(self.set.members.len(), "rank"),
            self.in_set,
            percent(shares.compute),
            percent(shares.communication),
            percent(shares.idle)
        );
        let mut finding = Finding::new(TIME_SHARES, Tone::Neutral, Tab::Timeline, text);
        if let Some(correction) = self.set.notable_correction() {
            finding = finding.detail(format!(
                "Their clocks differed by up to {}, and were corrected.",
                format_nanoseconds(correction as f64)
            ));
        }
        Some(finding)
    }

    /// A sentence if the set lacks some of the job's ranks, and else nothing.
    fn missing_ranks(&self) -> String {
        let Some(world_size) = self.set.larger_world_size() else {
            return String::new();
        };
        format!(
            "These are {} of {}; a straggler may be among the others.",
            self.set.members.len(),
            counted(world_size, "rank")
        )
    }
}

fn why_late(straggler: &Explanation) -> String {
    let Some(cause) = &straggler.cause else {
        return "No kernel or operator explains it: the time goes between them, as in data loading \
                or Python."
            .into();
    };
    let each_step = if straggler.comparison.is_per_step {
        " a step"
    } else {
        ""
    };
    format!(
        "It spends {}{each_step} in {}, against {} on the others.",
        format_nanoseconds(cause.other),
        kernel_name(&cause.name),
        format_nanoseconds(cause.base)
    )
}

pub(super) fn largest_change(
    base: &TraceSet,
    other: &TraceSet,
    comparison: &Comparison,
) -> Option<Finding> {
    let change = comparison.changes.first()?;
    let verb = if change.growth() > 0.0 {
        "grew"
    } else {
        "shrank"
    };
    let text = format!(
        "From {} to {}, {} {verb} most: from {} to {}.",
        base.name,
        other.name,
        kernel_name(&change.name),
        format_nanoseconds(change.base),
        format_nanoseconds(change.other)
    );
    Some(Finding::new(
        LARGEST_CHANGE,
        Tone::Neutral,
        Tab::Timeline,
        text,
    ))
}
