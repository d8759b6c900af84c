//! What the things on a timeline are called, in the report, the JSON and the export alike.

use joblens_report::number;

use crate::analysis::trace::scene::{
    Mark, MarkKind, MarkRow, MarkRowKind, Panel, Scene, SceneKind,
};
use crate::analysis::trace::sets::RankTrace;
use crate::analysis::trace::traffic::TrainerName;
use crate::formats::counter::Counter;
use crate::source::for_report;

/// The characters of a kernel's name that a table or a sentence shows.
const MAX_KERNEL_NAME: usize = 110;
/// Rates are shown in Gbit/s if the highest is at least this many Mbit/s.
const MIN_PEAK_FOR_GBIT: f64 = 1e4;

pub(crate) fn scene_title(scene: &Scene) -> &str {
    match &scene.kind {
        SceneKind::Traces(name) => name,
        SceneKind::Traffic => "Network traffic",
        SceneKind::GpuCounters => "GPU counters",
    }
}

pub(crate) fn rank_name(member: &RankTrace) -> String {
    format!("rank {}", member.rank)
}

pub(crate) fn trainer_name(name: &TrainerName) -> String {
    match name {
        TrainerName::Number(number) => format!("trainer {number}"),
        TrainerName::Path(path) => path.clone(),
    }
}

pub(crate) fn panel_name(panel: &Panel) -> String {
    match panel {
        Panel::Traffic { trainer, .. } => trainer_name(trainer),
        Panel::Gpus { host, .. } => host.clone(),
    }
}

pub(crate) fn counter_name(counter: &Counter) -> String {
    format!("{} {}", counter.owner, counter.name)
}

/// The name of a kernel or an operator, short enough for a table or a sentence.
pub(crate) fn kernel_name(name: &str) -> String {
    for_report(name.trim_start_matches("void ").as_bytes(), MAX_KERNEL_NAME)
}

pub(crate) fn format_nanoseconds(nanoseconds: f64) -> String {
    number::duration(nanoseconds / 1e9)
}

/// The unit in which network rates are shown.
#[derive(Clone, Copy)]
pub(crate) enum RateUnit {
    Mbit,
    Gbit,
}

impl RateUnit {
    pub(crate) fn for_peak(mbit_per_second: f64) -> Self {
        if mbit_per_second >= MIN_PEAK_FOR_GBIT {
            Self::Gbit
        } else {
            Self::Mbit
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Mbit => "Mbit/s",
            Self::Gbit => "Gbit/s",
        }
    }

    pub(crate) fn convert(self, mbit_per_second: f64) -> f64 {
        match self {
            Self::Mbit => mbit_per_second,
            Self::Gbit => mbit_per_second / 1e3,
        }
    }
}

pub(super) fn mark_row_name(row: &MarkRow) -> String {
    let content = match row.kind {
        MarkRowKind::Steps => "steps",
        MarkRowKind::Saves => "saves",
        MarkRowKind::Failure => "failure",
    };
    format!("{content} of {}", row.run)
}

/// A failure's name quotes the log. Its mark has no length, so no picture in a report shows that.
pub(super) fn mark_name(mark: &Mark) -> String {
    match &mark.kind {
        MarkKind::Step { unit, number } => format!("{} {}", unit.noun(), number::plain(*number)),
        MarkKind::Save { is_complete: true } => "checkpoint".into(),
        MarkKind::Save { is_complete: false } => "checkpoint, not finished".into(),
        MarkKind::Failure {
            message,
            has_own_time,
        } => {
            let lead = if *has_own_time {
                "failed"
            } else {
                "failed after this"
            };
            match message {
                Some(words) => format!("{lead}: “{words}”"),
                None => format!("{lead}: the loss is NaN from here on"),
            }
        }
    }
}
