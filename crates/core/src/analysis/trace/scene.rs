//! What shares one axis of time: a set of traces, and the counters and log lines of the same time.

use std::sync::Arc;

use joblens_report::Evidence;
use joblens_report::chart::Span;

use super::gpus::Gpus;
use super::sets::{RankTrace, TraceSet};
use super::traffic::{Network, TrainerName};
use crate::formats::counter::Curve;
use crate::formats::dcgm::GpuCounters;
use crate::formats::net::ByDirection;
use crate::formats::trace::{Interval, joined};
use crate::log_facts::step_axis::StepUnit;

/// Nanoseconds that are later than this are Unix time.
const YEAR_2000: i64 = 946_684_800_000_000_000;
/// A time that is asked for is at most this many seconds from the scene's start.
const MAX_SECONDS: f64 = 4e9;

/// One timeline. Its times are nanoseconds on the common clock. Outside of core, they are seconds
/// since the start of `home`.
pub(crate) struct Scene {
    pub kind: SceneKind,
    pub members: Vec<RankTrace>,
    /// Several scenes may share a panel.
    pub panels: Vec<Arc<Panel>>,
    pub mark_rows: Vec<MarkRow>,
    /// The time that the traces cover, or else the counters.
    pub home: Interval,
    /// The time that anything on it covers.
    pub bounds: Interval,
    pub assumed_zones: Vec<AssumedZone>,
}

/// A run whose logs fit the scene only in another zone than UTC.
pub(crate) struct AssumedZone {
    pub run: String,
    pub seconds_ahead: f64,
}

/// What a scene was made for.
pub(crate) enum SceneKind {
    /// The set of traces with this name.
    Traces(String),
    Traffic,
    GpuCounters,
}

/// The counters of one file that is no trace.
pub(crate) enum Panel {
    Traffic {
        trainer: TrainerName,
        /// The rates in Mbit/s.
        rates: Arc<ByDirection<Curve>>,
    },
    Gpus {
        host: String,
        content: Arc<GpuCounters>,
    },
}

/// A step, a save or a failure from a log.
pub(crate) struct Mark {
    pub span: [i64; 2],
    pub kind: MarkKind,
    pub evidence: Evidence,
}

pub(crate) enum MarkKind {
    Step {
        unit: StepUnit,
        number: f64,
    },
    Save {
        is_complete: bool,
    },
    Failure {
        /// The log's words. A loss that stays NaN has none.
        message: Option<String>,
        /// Without a time of its own, a failure stands at the last step.
        has_own_time: bool,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum MarkRowKind {
    Steps,
    Saves,
    Failure,
}

pub(crate) struct MarkRow {
    pub run: String,
    pub kind: MarkRowKind,
    /// In order.
    pub marks: Vec<Mark>,
}

impl Panel {
    fn span(&self) -> Option<Interval> {
        match self {
            Self::Traffic { rates, .. } => joined(rates.iter().filter_map(Curve::span)),
            Self::Gpus { content, .. } => {
                let counters = content.counters.iter();
                joined(counters.filter_map(|counter| counter.curve.span()))
            }
        }
    }
}

impl Scene {
    fn new(kind: SceneKind, members: Vec<RankTrace>, home: Interval) -> Self {
        Self {
            kind,
            members,
            panels: Vec::new(),
            mark_rows: Vec::new(),
            home,
            bounds: home,
            assumed_zones: Vec::new(),
        }
    }

    fn from_set(set: &TraceSet) -> Self {
        let members = set.members.iter();
        let spans = members.map(|member| member.on_common_clock(member.trace.span));
        let home = joined(spans).unwrap_or_default();
        let kind = SceneKind::Traces(set.name.clone());
        Self::new(kind, set.members.clone(), home)
    }

    /// An interval of the common clock as seconds since the scene's start.
    pub(crate) fn span(&self, interval: Interval) -> Span {
        interval.map(|time| time.saturating_sub(self.home[0]) as f64 / 1e9)
    }

    /// The time on the common clock that is so many seconds after the scene's start.
    pub(crate) fn time(&self, seconds: f64) -> i64 {
        let nanoseconds = seconds.clamp(-MAX_SECONDS, MAX_SECONDS) * 1e9;
        self.home[0].saturating_add(nanoseconds.round() as i64)
    }

    pub(crate) fn has_wall_clock(&self) -> bool {
        self.home[0] > YEAR_2000
    }

    /// The highest rate of any trainer in Mbit/s, if the scene shows traffic.
    pub(crate) fn traffic_peak(&self) -> Option<f64> {
        let peaks = self.panels.iter().filter_map(|panel| match &**panel {
            Panel::Traffic { rates, .. } => Some(rates.tx.peak().max(rates.rx.peak())),
            Panel::Gpus { .. } => None,
        });
        peaks.reduce(f64::max)
    }

    /// Widens the bounds to hold an interval.
    pub(super) fn include(&mut self, [from, to]: Interval) {
        self.bounds = [self.bounds[0].min(from), self.bounds[1].max(to)];
    }

    fn overlaps(&self, [from, to]: Interval) -> bool {
        self.home[0] <= to && from <= self.home[1]
    }
}

/// Makes one scene for each set, and one more for each kind of counters that fits none before it.
pub(super) fn arrange(
    sets: &[TraceSet],
    network: Option<&Network>,
    gpus: Option<&Gpus>,
) -> Vec<Scene> {
    let mut scenes: Vec<Scene> = sets.iter().map(Scene::from_set).collect();
    if let Some(network) = network {
        let panels = network.trainers.iter().map(|trainer| Panel::Traffic {
            trainer: trainer.name.clone(),
            rates: Arc::clone(&trainer.rates),
        });
        add_panels(&mut scenes, SceneKind::Traffic, panels);
    }
    if let Some(gpus) = gpus {
        let panels = gpus.hosts.iter().map(|host| Panel::Gpus {
            host: host.name.clone(),
            content: Arc::clone(&host.content),
        });
        add_panels(&mut scenes, SceneKind::GpuCounters, panels);
    }
    scenes
}

/// Adds the panels to each scene of their time, or else to a new scene of this kind.
fn add_panels(scenes: &mut Vec<Scene>, kind: SceneKind, panels: impl Iterator<Item = Panel>) {
    let panels: Vec<Arc<Panel>> = panels.map(Arc::new).collect();
    let Some(span) = joined(panels.iter().filter_map(|panel| panel.span())) else {
        return;
    };
    if !scenes.iter().any(|scene| scene.overlaps(span)) {
        scenes.push(Scene::new(kind, Vec::new(), span));
    }
    for scene in scenes.iter_mut().filter(|scene| scene.overlaps(span)) {
        scene.panels.extend(panels.iter().cloned());
        scene.include(span);
    }
}
