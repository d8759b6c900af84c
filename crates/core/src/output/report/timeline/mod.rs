//! The Timeline tab, and the findings on traces.

pub(crate) mod counters;
pub(crate) mod tables;

use crate::Analysis;
use joblens_report::text::{counted, shortest_names};
use joblens_report::{
    Block, Cell, Control, Finding, SettingKey, Settings, Tab, Table, TableId, Tone, Viewport, Zoom,
    number,
};

use super::tab::TabContent;
use crate::analysis::trace::Recordings;
use crate::analysis::trace::scene::Scene;
use crate::analysis::trace::sets::{Member, Set};
use crate::common::stats::mean;

/// The picture that the report carries, until the engine gives a finer one.
const COARSE_COLUMNS: usize = 240;
const COARSE_ROWS: usize = 64;
const MAX_SHOWN: usize = 4;
const TOP: usize = 15;
const SELF_TIME: &str =
    "Self time is without what runs inside it; the percentage is of all self time.";
const MAX_STRAGGLERS: usize = 3;
const MAX_DIFFERENCES: usize = 5;

fn content(recordings: &Recordings, scenes: &[Scene], settings: &Settings) -> TabContent {
    let mut content = TabContent::new(Tab::Timeline);
    let sets = &recordings.sets;
    let chosen = sets
        .iter()
        .position(|set| Some(set.name.as_str()) == settings.traces.inspected_set.as_deref())
        .unwrap_or(sets.len().min(2).saturating_sub(1));
    for (id, scene) in scenes
        .iter()
        .enumerate()
        .filter(|(id, _)| *id == 0 || *id == chosen || *id >= sets.len())
    {
        let view = Viewport {
            id,
            span: scene.span(scene.home),
            columns: COARSE_COLUMNS,
            rows: COARSE_ROWS,
            ..Viewport::default()
        };
        content.blocks.push(Block::Timeline(scene.frame(&view)));
    }
    for (id, set) in sets
        .iter()
        .enumerate()
        .filter(|(id, _)| *id < MAX_SHOWN || *id == chosen)
    {
        let of_set = if sets.len() > 1 {
            format!(" in {}", set.name)
        } else {
            String::new()
        };
        content
            .findings
            .extend(findings(set, &scenes[id], id, &of_set));
        for position in set.waits.stragglers.iter().take(MAX_STRAGGLERS) {
            content.add_table(straggler_table(&set.members, *position, &of_set));
        }
    }
    if let Some(set) = sets.get(chosen) {
        let names = sets.iter().map(|set| set.name.clone()).collect();
        content.add_picker(
            "Traces to look at",
            SettingKey::InspectedSet,
            names,
            &set.name,
        );
        if chosen > 0 {
            content.findings.extend(change_finding(&sets[0], set));
            content.add_table(tables::change_table(&sets[0], set));
        }
        add_tables(set, settings, &mut content);
    }
    crate::output::report::timeline::counters::add(recordings, scenes, &mut content);
    content.add_table(file_table(sets));
    content
}

fn duration(nanoseconds: f64) -> String {
    number::duration(nanoseconds / 1e9)
}

fn findings(set: &Set, scene: &Scene, id: usize, of_set: &str) -> Vec<Finding> {
    let (members, waits) = (&set.members, &set.waits);
    let finding =
        |tone, text| Finding::new(joblens_report::Code::UNKNOWN, tone, Tab::Timeline, text);
    let partial = set
        .world_size()
        .filter(|size| *size as usize > members.len())
        .map_or(String::new(), |size| {
            format!(
                "These are {} of {}; a straggler may be among the others.",
                members.len(),
                counted(size, "rank")
            )
        });
    let mut findings = Vec::new();
    for position in waits.stragglers.iter().take(MAX_STRAGGLERS) {
        let (member, tally) = (&members[*position], &waits.tallies[*position]);
        let share = member
            .trace
            .activity
            .breakdown()
            .map_or(String::new(), |traced| {
                format!(
                    " ({} of its traced time)",
                    number::percent(tally.caused / traced.total)
                )
            });
        let text = format!(
            "Rank {} is the straggler{of_set}: it is last into {} of {}, and the others wait {} for it{share}.",
            member.rank,
            tally.times_last,
            counted(tally.collectives, "collective"),
            duration(tally.caused)
        );
        let span = scene.span(
            tally
                .worst
                .1
                .map(|time| time.saturating_sub(member.correction)),
        );
        let detail = format!("{} {partial}", why_late(members, *position));
        findings.push(
            finding(Tone::Warning, text)
                .table(TableId::new("straggler").numbered(member.rank as usize))
                .detail(detail.trim())
                .zoom(Zoom { id, span }),
        );
    }
    if waits.stragglers.is_empty() && members.len() > 1 {
        let matched = counted(waits.collectives, "matched collective");
        findings.push(match waits.can_tell {
            true => finding(
                Tone::Good,
                format!("No straggler{of_set}: in {matched}, no rank holds up the others enough to matter."),
            )
            .detail(partial),
            false => finding(
                Tone::Neutral,
                format!("With {matched}{of_set}, the traces cannot tell whether a rank straggles."),
            )
            .detail(partial),
        });
    }
    let parts: Vec<_> = members
        .iter()
        .filter_map(|member| member.trace.activity.breakdown())
        .filter(|parts| parts.total > 0.0)
        .collect();
    if !parts.is_empty() {
        let share = |part: fn(&crate::formats::trace::activity::Breakdown) -> f64| {
            number::percent(mean(
                &parts
                    .iter()
                    .map(|parts| part(parts) / parts.total)
                    .collect::<Vec<_>>(),
            ))
        };
        let text = format!(
            "On {}{of_set}, the {} computes {} of the time, communicates {} and is idle {}.",
            counted(members.len(), "rank"),
            if members[0].trace.activity.is_of_gpu {
                "GPU"
            } else {
                "CPU"
            },
            share(|parts| parts.compute),
            share(|parts| parts.communication),
            share(|parts| parts.idle)
        );
        let largest = members
            .iter()
            .map(|member| member.correction.abs())
            .max()
            .filter(|largest| *largest >= 100_000);
        let detail = largest.map(|largest| {
            format!(
                "Their clocks differed by up to {}, and were corrected.",
                duration(largest as f64)
            )
        });
        findings.push(finding(Tone::Neutral, text).detail(detail.unwrap_or_default()));
    }
    findings
}

fn others(members: &[Member], position: usize) -> Vec<Member> {
    [&members[..position], &members[position + 1..]].concat()
}

fn straggler_title(member: &Member, of_set: &str) -> String {
    format!("Where rank {} differs from the others{of_set}", member.rank)
}

fn straggler_table(members: &[Member], position: usize, of_set: &str) -> Table {
    let (own, others) = (&members[position..=position], others(members, position));
    let names = ["The others", &format!("Rank {}", own[0].rank)];
    tables::side_by_side(
        straggler_title(&own[0], of_set),
        names,
        [&others, own],
        MAX_DIFFERENCES,
    )
    .id(TableId::new("straggler").numbered(own[0].rank as usize))
}

/// What the straggler does for longer than the others, if that explains much of the wait.
fn why_late(members: &[Member], position: usize) -> String {
    let others = others(members, position);
    let sides = [&others[..], &members[position..=position]];
    let changes = tables::changes(sides);
    let waited: f64 = changes
        .iter()
        .filter(|change| change.is_communication)
        .map(|change| change.times[0] - change.times[1])
        .sum();
    let grown = changes.iter().find(|change| {
        !change.is_communication && change.times[1] - change.times[0] > 0.2 * waited
    });
    let each = if tables::is_per_step(sides) {
        " a step"
    } else {
        ""
    };
    match grown {
        Some(change) => format!(
            "It spends {}{each} in {}, against {} on the others.",
            duration(change.times[1]),
            tables::short_name(change.name),
            duration(change.times[0])
        ),
        None => "No kernel or operator explains it: the time goes between them, as in data loading or Python.".into(),
    }
}

fn change_finding(base: &Set, other: &Set) -> Option<Finding> {
    let changes = tables::changes([&base.members, &other.members]);
    let &tables::Change {
        name,
        times: [before, after],
        ..
    } = changes.first()?;
    let (verb, [before, after]) = (
        if after > before { "grew" } else { "shrank" },
        [before, after].map(duration),
    );
    let text = format!(
        "From {} to {}, {} {verb} most: from {before} to {after}.",
        base.name,
        other.name,
        tables::short_name(name)
    );
    Some(Finding::new(
        joblens_report::Code::UNKNOWN,
        Tone::Neutral,
        Tab::Timeline,
        text,
    ))
}

fn add_tables(set: &Set, settings: &Settings, content: &mut TabContent) {
    let members = &set.members;
    let breakdowns = members
        .iter()
        .filter_map(|member| Some((member, member.trace.activity.breakdown()?)));
    let basis = match members[0].trace.activity.is_of_gpu {
        true => "From the first kernel to the last, as HolisticTraceAnalysis defines it.",
        false => "There are no kernels, so this is from the CPU’s operators.",
    };
    content.add_table(tables::breakdown("Where the time went", breakdowns.collect()).note(format!(
        "{basis} Not computing: busy with communication or copies alone. Overlap: the share of communication that runs beside compute."
    )));
    if members.len() > 1 {
        content.add_table(clock_table(set));
        let is_on = !settings.traces.keeps_own_clocks;
        content.blocks.push(Block::Controls(vec![Control::switch(
            "Correct the clocks",
            SettingKey::AlignClocks,
            is_on,
        )]));
    }
    content.add_table(
        tables::top("Top kernels", tables::usages(members, true), TOP)
            .note(format!("On all ranks together. {SELF_TIME}")),
    );
    content.add_table(
        tables::top("Top operators", tables::usages(members, false), TOP)
            .note(format!("On the CPUs of all ranks together. {SELF_TIME}")),
    );
}

fn clock_table(set: &Set) -> Table {
    let row = |(position, member): (usize, &Member)| {
        let (tally, microseconds) = (&set.waits.tallies[position], member.correction as f64 / 1e3);
        let control = Control::number(
            format!("Offset of {}", member.name()),
            SettingKey::ClockOffset {
                path: member.path.clone(),
                rank: member.rank,
            },
            microseconds,
        );
        let tone = if set.waits.stragglers.contains(&position) {
            Tone::Warning
        } else {
            Tone::Neutral
        };
        vec![
            tables::rank(member),
            Cell::number(
                tally.times_last as f64,
                format!("{} of {}", tally.times_last, tally.collectives),
            )
            .tone(tone),
            tables::time(tally.caused),
            tables::time(tally.waited),
            Cell::number(microseconds, number::fixed(microseconds, 1)).control(control),
            member
                .offset
                .filter(|offset| offset.pairs > 0)
                .map_or_else(Cell::unknown, |offset| tables::time(offset.residual)),
            match member.offset {
                None => "as recorded: no collectives pair".into(),
                Some(offset) if offset.pairs == 0 => "the reference".into(),
                Some(offset) if offset.nanoseconds == 0 => {
                    format!("agrees, by {}", counted(offset.pairs, "pair")).into()
                }
                Some(offset) => format!(
                    "{} µs off, by {}",
                    number::fixed(offset.nanoseconds as f64 / 1e3, 1),
                    counted(offset.pairs, "pair")
                )
                .into(),
            },
        ]
    };
    let columns = [
        "Rank",
        "Last to arrive",
        "Others waited",
        "It waited",
        "Offset, µs",
        "Residual",
        "Clock",
    ];
    Table::new("Collectives and clocks", &columns, set.members.iter().enumerate().map(row))
        .note("The last rank into a collective has the shortest one, and the others wait for the difference. Ranks leave it together, which gives each clock’s offset; the residual is how far the pairs scatter.")
}

fn file_table(sets: &[Set]) -> Table {
    let members: Vec<(&Set, &Member)> = sets
        .iter()
        .flat_map(|set| set.members.iter().map(move |member| (set, member)))
        .collect();
    let names = shortest_names(
        &members
            .iter()
            .map(|(_, member)| member.path.as_str())
            .collect::<Vec<_>>(),
    );
    let row = |((set, member), name): (&(&Set, &Member), &str)| {
        let control = Control::text(
            format!("Set of {name}"),
            SettingKey::TraceSet(member.path.clone()),
            &set.name,
        );
        vec![
            name.into(),
            Cell::from(&set.name).control(control),
            tables::rank(member),
            Cell::count(member.trace.events),
            Cell::count(member.trace.steps.into()),
        ]
    };
    Table::new(
        "Traces",
        &["File", "Set", "Rank", "Events", "Steps"],
        members.iter().zip(names).map(row),
    )
    .note(
        "Traces of one set are the ranks of one recording. A later set is compared with the first.",
    )
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    content(
        &analysis.traces().recordings,
        &analysis.traces().scenes,
        &analysis.settings,
    )
}
