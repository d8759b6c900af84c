//! Decides what an export holds, and writes its head. The counters are in the head, because they
//! are small and in memory.

use std::sync::Arc;

use joblens_report::protocol::{ExportPart, ExportPlan, Selection};

use super::syntax::{format_microseconds, process_name_event};
use crate::Analysis;
use crate::analysis::trace::scene::{Panel, Scene};
use crate::analysis::trace::sets::RankTrace;
use crate::formats::counter::{Curve, Point};
use crate::formats::net::Direction;
use crate::formats::state::json_string;
use crate::formats::trace::{Interval, PID_BLOCK};
use crate::output::timeline::names::{counter_name, panel_name, rank_name, scene_title};

/// The times of an export.
#[derive(Clone, Copy)]
struct Axis {
    /// The time on the common clock from which the export counts. It is a whole microsecond.
    origin: i64,
    /// The nanoseconds since the origin to keep, unless all are kept.
    range: Option<Interval>,
}

/// One rank of an export.
struct ChosenRank<'a> {
    scene: &'a Scene,
    member: &'a RankTrace,
}

/// Plans the export of a selection. The error is a clause for the user.
pub fn export_plan(analysis: &Analysis, selection: &Selection) -> Result<ExportPlan, String> {
    let all_scenes = &analysis.traces().scenes[..];
    let scenes = match selection.id {
        Some(id) => all_scenes.get(id).map_or(&[][..], std::slice::from_ref),
        None => all_scenes,
    };
    let axis = Axis::new(scenes, selection)
        .ok_or("none of the files has a trace, tx or rx records, or GPU counters")?;
    let ranks = choose_ranks(scenes, &selection.ranks)?;
    let parts: Vec<ExportPart> = std::iter::zip(1.., &ranks)
        .map(|(block, rank)| rank.part(analysis, axis, block))
        .collect();

    let mut events = panel_events(scenes, axis);
    // Each part begins with a comma, so the head must hold an event.
    if events.is_empty()
        && let Some(first) = parts.first()
    {
        events.push(process_name_event(PID_BLOCK, &first.name));
    }
    Ok(ExportPlan {
        head: head(axis, &ranks, &events),
        parts,
        tail: "\n]}\n".into(),
    })
}

impl Axis {
    /// A selection's span counts from the start of the first scene. Without a scene, there is no
    /// axis.
    fn new(scenes: &[Scene], selection: &Selection) -> Option<Self> {
        let start = scenes.iter().map(|scene| scene.home[0]).min()?;
        let origin = start.max(0) / 1000 * 1000;
        let since_origin = |seconds| scenes[0].time(seconds).saturating_sub(origin);
        let range = selection.span.map(|span| span.map(since_origin));
        Some(Self { origin, range })
    }
}

/// The members with the wanted ranks, or all if none is named.
fn choose_ranks<'a>(scenes: &'a [Scene], wanted: &[u32]) -> Result<Vec<ChosenRank<'a>>, String> {
    let mut chosen = Vec::new();
    for scene in scenes {
        for member in &scene.members {
            if wanted.is_empty() || wanted.contains(&member.rank) {
                chosen.push(ChosenRank { scene, member });
            }
        }
    }
    let is_missing = |rank: &&u32| chosen.iter().all(|found| found.member.rank != **rank);
    match wanted.iter().find(is_missing) {
        Some(rank) => Err(format!("there is no trace of rank {rank}")),
        None => Ok(chosen),
    }
}

impl ChosenRank<'_> {
    fn part(&self, analysis: &Analysis, axis: Axis, block: u64) -> ExportPart {
        let path = &self.member.path;
        let input = analysis.find(path).map_or(&**path, |(input, _)| input);
        let mut name = rank_name(self.member);
        if analysis.traces().sets.len() > 1 {
            name = format!("{} {name}", scene_title(self.scene));
        }
        ExportPart {
            input: input.into(),
            path: path.clone(),
            name,
            shift: self.member.shift().saturating_sub(axis.origin),
            range: axis.range,
            from_block: self.member.trace.block,
            block,
        }
    }
}

/// `joblensRanks` lets joblens tell the ranks apart when it reads the export.
fn head(axis: Axis, ranks: &[ChosenRank], events: &[String]) -> String {
    let ranks: Vec<(u32, Option<u32>)> = ranks
        .iter()
        .map(|rank| (rank.member.rank, rank.member.trace.world_size))
        .collect();
    format!(
        "{{\"displayTimeUnit\":\"ms\",\"baseTimeNanoseconds\":{},\"joblensRanks\":{},\
         \"traceEvents\":[\n{}",
        axis.origin,
        serde_json::to_string(&ranks).expect("numbers can be written as JSON"),
        events.join(",\n")
    )
}

/// Each panel becomes one process in the first block of ids, however many scenes share it.
fn panel_events(scenes: &[Scene], axis: Axis) -> Vec<String> {
    let mut panels: Vec<&Arc<Panel>> = Vec::new();
    for panel in scenes.iter().flat_map(|scene| &scene.panels) {
        if !panels.iter().any(|known| Arc::ptr_eq(known, panel)) {
            panels.push(panel);
        }
    }
    let mut events = Vec::new();
    for (pid, panel) in (1..PID_BLOCK).zip(panels) {
        events.push(process_name_event(pid, &panel_name(panel)));
        for track in tracks(panel) {
            track.add_events(pid, axis, &mut events);
        }
    }
    events
}

/// One counter as a viewer shows it.
struct Track<'a> {
    name: String,
    category: &'static str,
    /// The name of the argument that holds the value.
    argument: &'static str,
    curve: &'a Curve,
}

fn tracks(panel: &Panel) -> Vec<Track<'_>> {
    match panel {
        Panel::Traffic { rates, .. } => {
            let tracks = Direction::BOTH.map(|direction| Track {
                name: direction.name().into(),
                category: "net",
                argument: "Mbit/s",
                curve: &rates[direction],
            });
            tracks.into()
        }
        Panel::Gpus { content, .. } => {
            let tracks = content.counters.iter().map(|counter| Track {
                name: counter_name(counter),
                category: "dcgm",
                argument: "value",
                curve: &counter.curve,
            });
            tracks.collect()
        }
    }
}

impl Track<'_> {
    fn add_events(&self, pid: u64, axis: Axis, events: &mut Vec<String>) {
        let Self {
            category, argument, ..
        } = self;
        let name = json_string(&self.name);
        let common = format!(r#""name":{name},"cat":"{category}","ph":"C","pid":{pid},"tid":0"#);
        for Point { time, value } in self.curve.points() {
            let time = time.saturating_sub(axis.origin);
            if axis
                .range
                .is_none_or(|[from, to]| from <= time && time <= to)
            {
                let ts = format_microseconds(time);
                events.push(format!(
                    r#"{{{common},"ts":{ts},"args":{{"{argument}":{value}}}}}"#
                ));
            }
        }
    }
}
