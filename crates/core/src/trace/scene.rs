//! What shares one axis: a set of traces, and the counters and log lines of the same time.

use std::sync::Arc;

use joblens_report::chart::Span;
use joblens_report::text::shortest_names;
use joblens_report::{Evidence, number};

use super::counter::Counter;
use super::net::Trainer;
use super::sets::{Member, Set};
use super::{Gauges, traffic};
use crate::clock;
use crate::logs::Role;
use crate::runs::{Run, naming};
use crate::throughput::Course;

/// Later than this, nanoseconds are Unix time.
const YEAR_2000: i64 = 946_684_800_000_000_000;
/// Time zones differ by multiples of this many seconds.
const ZONE_STEP: f64 = 900.0;

/// The counters of one trainer's network, or of one host's GPUs.
pub(super) struct Panel {
    pub name: String,
    pub counters: Vec<Counter>,
    /// Mbit/s, on one scale for all trainers.
    pub is_traffic: bool,
}

/// A step, a save or a failure from a log.
pub(super) struct Mark {
    pub span: [i64; 2],
    pub text: String,
    pub evidence: Evidence,
}

pub(super) struct MarkRow {
    pub name: String,
    pub color: usize,
    /// In order.
    pub marks: Vec<Mark>,
}

/// Times are nanoseconds on the common clock, and seconds since `origin` outside of core.
#[derive(Default)]
pub struct Scene {
    pub(super) name: String,
    pub(super) members: Vec<Member>,
    pub(super) panels: Vec<Arc<Panel>>,
    pub(super) mark_rows: Vec<MarkRow>,
    /// What the traces cover, or else the counters.
    pub(super) home: [i64; 2],
    pub(super) bounds: [i64; 2],
    pub(super) notes: Vec<String>,
}

fn joined(spans: impl Iterator<Item = [i64; 2]>) -> Option<[i64; 2]> {
    spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

impl Scene {
    pub(super) fn seconds(&self, time: i64) -> f64 {
        time.saturating_sub(self.home[0]) as f64 / 1e9
    }

    pub(super) fn span(&self, span: [i64; 2]) -> Span {
        span.map(|time| self.seconds(time))
    }

    pub(super) fn time(&self, seconds: f64) -> i64 {
        self.home[0].saturating_add((seconds.clamp(-4e9, 4e9) * 1e9).round() as i64)
    }

    pub(super) fn has_wall_clock(&self) -> bool {
        self.home[0] > YEAR_2000
    }

    fn include(&mut self, span: [i64; 2]) {
        self.bounds = [self.bounds[0].min(span[0]), self.bounds[1].max(span[1])];
    }

    fn of_set(set: &Set) -> Self {
        let span = |member: &Member| member.trace.span.map(|time| time.saturating_add(member.shift()));
        let home = joined(set.members.iter().map(span)).unwrap_or_default();
        Self { name: set.name.clone(), members: set.members.clone(), home, bounds: home, ..Self::default() }
    }

    fn add_log(&mut self, run: &Run) -> Option<()> {
        let log = run.timed_log().or(run.logs.iter().copied().find(|log| log.progress.is_some()))?;
        let series = log.progress.filter(|series| series.name.role != Role::Bar && self.has_wall_clock())?;
        let (points, [from, to]) = (series.samples.points(), self.home.map(|time| time as f64 / 1e9));
        let dated =
            |time: f64| if clock::has_year(time) { time } else { time + (from - clock::without_year(from)).round() };
        let [first, last] = [points.first()?, points.last()?].map(|point| dated(point.time));
        // A log states no zone. Its own is taken to be the nearest to UTC in which it ran while the rest was recorded.
        let zones = (0..=112).map(|turn| f64::from(if turn % 2 == 0 { turn / 2 } else { -(turn + 1) / 2 }) * ZONE_STEP);
        let zone = zones.into_iter().find(|zone| first - zone <= to + 1.0 && last - zone >= from - 1.0)?;
        let time = |seconds: f64| {
            Some(dated(seconds) - zone)
                .filter(|seconds| (1e9..4e9).contains(seconds))
                .map(|seconds| (seconds * 1e6).round() as i64 * 1000)
        };
        let mark = |span, text, path, line| Mark { span, text, evidence: Evidence::new(path, line) };
        let course = Course::of(series);
        let step = |index: usize| {
            let span = [time(points[index - 1].time)?, time(points[index].time)?];
            let text = format!("{} {}", course.noun, number::plain(course.steps[index]));
            (span[0] <= span[1]).then(|| mark(span, text, log.path, points[index].line))
        };
        let saves = run.saves.all.iter().filter_map(|save| {
            let text = if save.is_complete { "checkpoint" } else { "checkpoint, not finished" };
            Some(mark([time(save.time)?; 2], text.into(), save.log.path, save.line))
        });
        let failure = run.verdict.cause.and_then(|cause| {
            let (seconds, text) = if cause.time.is_finite() {
                (cause.time, "failed")
            } else {
                (points.last()?.time, "failed after this")
            };
            Some(mark([time(seconds)?; 2], format!("{text}: “{}”", cause.text), cause.path, cause.line))
        });
        let rows = [
            ("steps", 5, (1..points.len()).filter_map(step).collect()),
            ("saves", 2, saves.collect()),
            ("failure", 4, Vec::from_iter(failure)),
        ];
        for (name, color, mut marks) in rows {
            marks.sort_by_key(|mark| mark.span);
            let Some(span) = joined(marks.iter().map(|mark| mark.span)) else { continue };
            self.include(span);
            self.mark_rows.push(MarkRow { name: format!("{name} of {}", run.name), color, marks });
        }
        self.notes.extend(
            (zone != 0.0).then(|| format!("The times of {} were taken to be UTC{:+}.", run.name, zone / 3600.0)),
        );
        Some(())
    }
}

/// One for each set, in order, and one more for counters from another time than any of them.
pub(crate) fn scenes(sets: &[Set], trainers: &[Trainer], gauges: &[(&str, &Gauges)], runs: &[Run]) -> Vec<Scene> {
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
        hosts.into_iter().zip(gauges).map(of_host).map(Arc::new).collect(),
    ];
    for panels in kinds {
        let counters = panels.iter().flat_map(|panel| &panel.counters);
        let Some(span) =
            joined(counters.filter_map(|counter| Some([counter.points.first()?.0, counter.points.last()?.0])))
        else {
            continue;
        };
        let overlaps = |scene: &Scene| scene.home[0] <= span[1] && span[0] <= scene.home[1];
        if !scenes.iter().any(overlaps) {
            let name = if panels[0].is_traffic { "Network traffic" } else { "GPU counters" }.into();
            let notes = Vec::from_iter(
                (!scenes.is_empty()).then(|| "These are from another time than the timeline above.".into()),
            );
            scenes.push(Scene { name, home: span, bounds: span, notes, ..Scene::default() });
        }
        for scene in scenes.iter_mut().filter(|scene| overlaps(scene)) {
            scene.panels.extend(panels.iter().cloned());
            scene.include(span);
        }
    }
    for scene in &mut scenes {
        // Another job may have run at the same time, so a run that lies beside the traces is the only one shown.
        let folder = scene.members.first().map(|member| naming(&member.path).folder);
        let is_beside = |run: &&Run| run.logs.iter().any(|log| Some(&log.naming.folder) == folder.as_ref());
        let has_own = runs.iter().any(|run| is_beside(&run));
        for run in runs.iter().filter(|run| !has_own || is_beside(run)) {
            scene.add_log(run);
        }
    }
    scenes
}
