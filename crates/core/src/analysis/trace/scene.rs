//! What shares one axis: a set of traces, and the counters and log lines of the same time.

use std::sync::Arc;

use joblens_report::chart::Span;
use joblens_report::text::shortest_names;
use joblens_report::{Evidence, number};

use super::sets::{Member, Set};
use super::traffic;
use crate::common::clock;
use crate::formats::counter::Counter;
use crate::formats::dcgm::Gauges;
use crate::formats::log::Role;
use crate::formats::net::Trainer;
use crate::log_facts::step_axis::StepAxis;
use crate::runs::Run;

/// Later than this, nanoseconds are Unix time.
const YEAR_2000: i64 = 946_684_800_000_000_000;

/// The counters of one trainer's network, or of one host's GPUs.
pub(crate) struct Panel {
    pub name: String,
    pub counters: Vec<Counter>,
    /// Mbit/s, on one scale for all trainers.
    pub is_traffic: bool,
}

/// A step, a save or a failure from a log.
pub(crate) struct Mark {
    pub span: [i64; 2],
    pub text: String,
    pub evidence: Evidence,
}

pub(crate) struct MarkRow {
    pub name: String,
    pub color: usize,
    /// In order.
    pub marks: Vec<Mark>,
}

/// Times are nanoseconds on the common clock, and seconds since `origin` outside of core.
#[derive(Default)]
pub struct Scene {
    pub(crate) name: String,
    pub(crate) members: Vec<Member>,
    pub(crate) panels: Vec<Arc<Panel>>,
    pub(crate) mark_rows: Vec<MarkRow>,
    /// What the traces cover, or else the counters.
    pub(crate) home: [i64; 2],
    pub(crate) bounds: [i64; 2],
    pub(crate) notes: Vec<String>,
}

pub(super) fn joined(spans: impl Iterator<Item = [i64; 2]>) -> Option<[i64; 2]> {
    spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

impl Scene {
    pub(crate) fn seconds(&self, time: i64) -> f64 {
        time.saturating_sub(self.home[0]) as f64 / 1e9
    }

    pub(crate) fn span(&self, span: [i64; 2]) -> Span {
        span.map(|time| self.seconds(time))
    }

    pub(crate) fn time(&self, seconds: f64) -> i64 {
        self.home[0].saturating_add((seconds.clamp(-4e9, 4e9) * 1e9).round() as i64)
    }

    pub(crate) fn has_wall_clock(&self) -> bool {
        self.home[0] > YEAR_2000
    }

    pub(super) fn include(&mut self, span: [i64; 2]) {
        self.bounds = [self.bounds[0].min(span[0]), self.bounds[1].max(span[1])];
    }

    fn of_set(set: &Set) -> Self {
        let span = |member: &Member| {
            member
                .trace
                .span
                .map(|time| time.saturating_add(member.shift()))
        };
        let home = joined(set.members.iter().map(span)).unwrap_or_default();
        Self {
            name: set.name.clone(),
            members: set.members.clone(),
            home,
            bounds: home,
            ..Self::default()
        }
    }
}

/// One for each set, in order, and one more for counters from another time than any of them.
pub(crate) fn scenes(sets: &[Set], trainers: &[Trainer], gauges: &[(&str, &Gauges)]) -> Vec<Scene> {
    let mut scenes: Vec<Scene> = sets.iter().map(Scene::of_set).collect();
    let hosts = shortest_names(&gauges.iter().map(|(path, _)| *path).collect::<Vec<_>>());
    let of_trainer = |trainer: &Trainer| Panel {
        name: trainer.name.clone(),
        counters: traffic::counters(trainer).into(),
        is_traffic: true,
    };
    let of_host = |(name, (_, gauges)): (&str, &(&str, &Gauges))| Panel {
        name: name.into(),
        counters: gauges.0.clone(),
        is_traffic: false,
    };
    let kinds: [Vec<Arc<Panel>>; 2] = [
        trainers.iter().map(of_trainer).map(Arc::new).collect(),
        hosts
            .into_iter()
            .zip(gauges)
            .map(of_host)
            .map(Arc::new)
            .collect(),
    ];
    for panels in kinds {
        let counters = panels.iter().flat_map(|panel| &panel.counters);
        let Some(span) = joined(
            counters
                .filter_map(|counter| Some([counter.points.first()?.0, counter.points.last()?.0])),
        ) else {
            continue;
        };
        let overlaps = |scene: &Scene| scene.home[0] <= span[1] && span[0] <= scene.home[1];
        if !scenes.iter().any(overlaps) {
            let name = if panels[0].is_traffic {
                "Network traffic"
            } else {
                "GPU counters"
            }
            .into();
            let notes = Vec::from_iter(
                (!scenes.is_empty())
                    .then(|| "These are from another time than the timeline above.".into()),
            );
            scenes.push(Scene {
                name,
                home: span,
                bounds: span,
                notes,
                ..Scene::default()
            });
        }
        for scene in scenes.iter_mut().filter(|scene| overlaps(scene)) {
            scene.panels.extend(panels.iter().cloned());
            scene.include(span);
        }
    }
    scenes
}
