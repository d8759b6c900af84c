//! Puts the steps, saves and failure of a run's log on a scene.

use joblens_report::{Evidence, number};

use super::scene::{Mark, MarkRow, Scene, joined};
use crate::analysis::health::Health;
use crate::common::clock;
use crate::formats::log::Role;

use crate::runs::{Run, Runs};
use crate::source::naming::naming;

/// Time zones differ by multiples of this many seconds.
const ZONE_STEP: f64 = 900.0;

pub(super) fn add(scene: &mut Scene, runs: &Runs, health: &Health) {
    // Another job may have run at the same time, so a run that lies beside the traces is the only one shown.
    let folder = scene
        .members
        .first()
        .map(|member| naming(&member.path).folder);
    let is_beside = |run: &&Run| {
        run.logs
            .iter()
            .any(|log| Some(&log.naming.folder) == folder.as_ref())
    };
    let has_own = runs.all.iter().any(|run| is_beside(&run));
    for run in runs.all.iter().filter(|run| !has_own || is_beside(run)) {
        scene.add_log(run, health);
    }
}

impl Scene {
    fn add_log(&mut self, run: &Run, health: &Health) -> Option<()> {
        let log = run.timed_log().or(run
            .logs
            .iter()
            .map(|log| &**log)
            .find(|log| log.progress.is_some()))?;
        let series = log
            .progress
            .as_ref()
            .map(|progress| &progress.series)
            .filter(|series| series.name.role != Role::Bar && self.has_wall_clock())?;
        let (points, [from, to]) = (
            series.samples.points(),
            self.home.map(|time| time as f64 / 1e9),
        );
        let dated = |time: f64| {
            if clock::has_year(time) {
                time
            } else {
                time + (from - clock::without_year(from)).round()
            }
        };
        let [first, last] = [points.first()?, points.last()?].map(|point| dated(point.time));
        // A log states no zone. Its own is taken to be the nearest to UTC in which it ran while the rest was recorded.
        let zones = (0..=112).map(|turn| {
            f64::from(if turn % 2 == 0 {
                turn / 2
            } else {
                -(turn + 1) / 2
            }) * ZONE_STEP
        });
        let zone = zones
            .into_iter()
            .find(|zone| first - zone <= to + 1.0 && last - zone >= from - 1.0)?;
        let time = |seconds: f64| {
            Some(dated(seconds) - zone)
                .filter(|seconds| (1e9..4e9).contains(seconds))
                .map(|seconds| (seconds * 1e6).round() as i64 * 1000)
        };
        let mark = |span, text, path, line| Mark {
            span,
            text,
            evidence: Evidence::new(path, line),
        };
        let step_axis = &log.progress.as_ref()?.step_axis;
        let step = |index: usize| {
            let span = [time(points[index - 1].time)?, time(points[index].time)?];
            let text = format!(
                "{} {}",
                step_axis.unit.noun(),
                number::plain(step_axis.steps[index])
            );
            (span[0] <= span[1]).then(|| mark(span, text, &*log.path, points[index].line))
        };
        let saves = health.of(run.id).saves.all.iter().filter_map(|save| {
            let text = if save.is_complete {
                "checkpoint"
            } else {
                "checkpoint, not finished"
            };
            Some(mark(
                [time(save.time)?; 2],
                text.into(),
                &*save.log.path,
                save.line,
            ))
        });
        let failure = health.of(run.id).verdict.cause.as_ref().and_then(|cause| {
            let (seconds, text) = if cause.time.is_finite() {
                (cause.time, "failed")
            } else {
                (points.last()?.time, "failed after this")
            };
            Some(mark(
                [time(seconds)?; 2],
                format!("{text}: “{}”", cause.text),
                &*cause.path,
                cause.line,
            ))
        });
        let rows = [
            ("steps", 5, (1..points.len()).filter_map(step).collect()),
            ("saves", 2, saves.collect()),
            ("failure", 4, Vec::from_iter(failure)),
        ];
        for (name, color, mut marks) in rows {
            marks.sort_by_key(|mark| mark.span);
            let Some(span) = joined(marks.iter().map(|mark| mark.span)) else {
                continue;
            };
            self.include(span);
            self.mark_rows.push(MarkRow {
                name: format!("{name} of {}", run.name),
                color,
                marks,
            });
        }
        self.notes.extend((zone != 0.0).then(|| {
            format!(
                "The times of {} were taken to be UTC{:+}.",
                run.name,
                zone / 3600.0
            )
        }));
        Some(())
    }
}
