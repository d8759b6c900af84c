//! The tables of where the time went.

use joblens_report::{Cell, Table, number};
use rustc_hash::FxHashMap;

use crate::analysis::trace::scene::Panel;
use crate::analysis::trace::sets::{Member, Set};
use crate::formats::counter::Counter;
use crate::formats::trace::activity::Breakdown;
use crate::formats::trace::{Class, Label};
use crate::source::for_report;

const MAX_CHANGES: usize = 20;

pub(crate) fn time(nanoseconds: f64) -> Cell {
    if nanoseconds.is_nan() {
        Cell::unknown()
    } else {
        Cell::number(
            nanoseconds / 1e3,
            number::duration(nanoseconds.max(0.0) / 1e9),
        )
    }
}

pub(crate) fn share(share: Option<f64>) -> Cell {
    share
        .filter(|share| share.is_finite())
        .map_or_else(Cell::unknown, |share| {
            Cell::number(share, number::percent(share))
        })
}

pub(crate) fn rank(member: &Member) -> Cell {
    Cell::count(member.rank.into())
}

pub(crate) fn breakdown(title: &str, rows: Vec<(&Member, Breakdown)>) -> Table {
    let row = |(member, parts): (&Member, Breakdown)| {
        let shares = [
            parts.compute,
            parts.communication,
            parts.non_compute(),
            parts.idle,
        ]
        .map(|part| share(Some(part / parts.total)));
        [
            vec![rank(member), time(parts.total)],
            shares.into(),
            vec![share(parts.overlap)],
        ]
        .concat()
    };
    Table::new(
        title,
        &[
            "Rank",
            "Time",
            "Compute",
            "Communication",
            "Not computing",
            "Idle",
            "Overlap",
        ],
        rows.into_iter().map(row),
    )
}

/// One name's slices, on all ranks together.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    count: u64,
    pub nanoseconds: f64,
    pub own: f64,
    pub is_communication: bool,
}

impl Usage {
    pub(crate) fn add(
        &mut self,
        label: &Label,
        is_on_gpu: bool,
        count: u64,
        nanoseconds: f64,
        own: f64,
    ) {
        if label.class(is_on_gpu) != Class::Frame {
            let is_communication = label.class(is_on_gpu) == Class::Communication;
            *self = Self {
                count: self.count + count,
                nanoseconds: self.nanoseconds + nanoseconds,
                own: self.own + own,
                is_communication,
            };
        }
    }
}

pub(crate) fn usages<'a>(
    members: impl IntoIterator<Item = &'a Member>,
    is_on_gpu: bool,
) -> FxHashMap<&'a str, Usage> {
    let mut usages: FxHashMap<&str, Usage> = FxHashMap::default();
    for label in members.into_iter().flat_map(|member| &member.trace.labels) {
        let totals = label.totals[usize::from(is_on_gpu)];
        if totals.nanoseconds > 0.0 {
            usages.entry(&label.name).or_default().add(
                label,
                is_on_gpu,
                totals.count,
                totals.nanoseconds,
                totals.own,
            );
        }
    }
    usages.retain(|_, usage| usage.count > 0);
    usages
}

pub(crate) fn short_name(name: &str) -> String {
    for_report(name.trim_start_matches("void ").as_bytes(), 110)
}

/// Those with the most time in all, and those with the most of their own.
pub(crate) fn top(title: &str, usages: FxHashMap<&str, Usage>, count: usize) -> Table {
    let mut usages: Vec<(&str, Usage)> = usages
        .into_iter()
        .filter(|(_, usage)| usage.count > 0)
        .collect();
    usages.sort_by(|a, b| b.1.own.total_cmp(&a.1.own).then(a.0.cmp(b.0)));
    let least_own = usages.get(count).map_or(f64::MIN, |(_, usage)| usage.own);
    let all_own: f64 = usages.iter().map(|(_, usage)| usage.own).sum();
    usages.sort_by(|a, b| {
        b.1.nanoseconds
            .total_cmp(&a.1.nanoseconds)
            .then(a.0.cmp(b.0))
    });
    let shown = usages
        .iter()
        .enumerate()
        .filter(|(place, (_, usage))| *place < count || usage.own > least_own);
    let rows = shown.map(|(_, (name, usage))| {
        let mean = time(usage.nanoseconds / usage.count as f64);
        vec![
            short_name(name).into(),
            time(usage.nanoseconds),
            time(usage.own),
            share(Some(usage.own / all_own)),
            Cell::count(usage.count),
            mean,
        ]
    });
    Table::new(
        title,
        &["Name", "Total", "Self", "Of all", "Calls", "Mean"],
        rows,
    )
    .without_empty_columns()
}

pub(crate) fn highest(counters: Vec<(&Panel, &Counter)>, [from, to]: [i64; 2]) -> Table {
    let rows = counters.into_iter().filter_map(|(panel, counter)| {
        let name = if panel.is_traffic {
            format!("{} {}, Mbit/s", panel.name, counter.name)
        } else {
            format!("{} {} {}", panel.name, counter.owner, counter.name)
        };
        Some(vec![name.into(), Cell::measure(counter.highest(from, to)?)])
    });
    Table::new("Counters in this range", &["Counter", "Highest"], rows)
}

pub(crate) struct Change<'a> {
    pub name: &'a str,
    /// Self time, in nanoseconds for each rank, and for each step if `is_per_step`.
    pub times: [f64; 2],
    pub is_communication: bool,
}

/// Both sides have marked steps, so that recordings of different lengths can be compared.
pub(crate) fn is_per_step(sides: [&[Member]; 2]) -> bool {
    sides
        .iter()
        .copied()
        .flatten()
        .all(|member| member.trace.steps > 0)
}

/// The largest first, whether they grew or shrank.
pub(crate) fn changes<'a>(sides: [&'a [Member]; 2]) -> Vec<Change<'a>> {
    let is_on_gpu = sides
        .iter()
        .copied()
        .flatten()
        .all(|member| member.trace.activity.is_of_gpu);
    let mut changes: FxHashMap<&str, Change> = FxHashMap::default();
    for (side, members) in sides.into_iter().enumerate() {
        let units: f64 = members
            .iter()
            .map(|member| {
                if is_per_step(sides) {
                    member.trace.steps.into()
                } else {
                    1.0
                }
            })
            .sum();
        for (
            name,
            Usage {
                own,
                is_communication,
                ..
            },
        ) in usages(members, is_on_gpu)
        {
            changes
                .entry(name)
                .or_insert(Change {
                    name,
                    times: [0.0; 2],
                    is_communication,
                })
                .times[side] = own / units;
        }
    }
    let mut changes: Vec<Change> = changes
        .into_values()
        .filter(|change| change.times[0] != change.times[1])
        .collect();
    let size = |change: &Change| (change.times[1] - change.times[0]).abs();
    changes.sort_by(|a, b| size(b).total_cmp(&size(a)).then(a.name.cmp(b.name)));
    changes
}

pub(crate) fn change_table(base: &Set, other: &Set) -> Table {
    let title = format!("What grew or shrank in {}", other.name);
    side_by_side(
        title,
        [&base.name, &other.name],
        [&base.members, &other.members],
        MAX_CHANGES,
    )
}

/// The `count` names whose times differ most between the sides.
pub(crate) fn side_by_side(
    title: String,
    names: [&str; 2],
    sides: [&[Member]; 2],
    count: usize,
) -> Table {
    let row = |Change {
                   name,
                   times: [before, after],
                   ..
               }: Change| {
        let sign = if after > before { "+" } else { "-" };
        let difference = Cell::number(
            (after - before) / 1e3,
            format!("{sign}{}", time((after - before).abs()).text.as_str()),
        );
        let change = match (before > 0.0, after > 0.0) {
            (false, _) => "new".into(),
            (_, false) => "gone".into(),
            _ => Cell::number(
                after / before - 1.0,
                format!("{sign}{}", number::percent((after / before - 1.0).abs())),
            ),
        };
        vec![
            short_name(name).into(),
            difference,
            change,
            time(before),
            time(after),
        ]
    };
    let unit = if is_per_step(sides) {
        "rank and step"
    } else {
        "rank; without marked steps, the recordings must be equally long"
    };
    let columns = ["Name", "Difference", "Change", names[0], names[1]];
    Table::new(
        title,
        &columns,
        changes(sides).into_iter().take(count).map(row),
    )
    .note(format!(
        "Self time, which is without what runs inside, for each {unit}."
    ))
}
