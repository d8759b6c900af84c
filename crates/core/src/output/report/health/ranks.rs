//! One run, rank by rank: its errors in groups, the grid, and what is different about one rank.

use crate::analysis::health::groups::groups;
use std::collections::{BTreeMap, BTreeSet};

use joblens_report::text::{counted, file_name, natural_order, shortened};
use joblens_report::{
    Block, Cell, Evidence, Finding, Grid, GridHost, RankState, SettingKey, Settings, Tab, Table,
    TableId, Tone, number,
};

use crate::analysis::health::RunHealth as Run;
use crate::analysis::health::difference::Difference;
use crate::analysis::health::slow::slow_rank;
use crate::analysis::health::{difference, groups};
use crate::formats::log::FailureKind;
use crate::log_facts::Status;
use crate::output::report::tab::TabContent;
use crate::source::for_report;

const MAX_ODDITIES: usize = 100;
const MAX_GROUPS: usize = 50;
/// Ranks without a log are drawn only while that tells something.
const MAX_ABSENT: usize = 4096;

pub(crate) fn add(runs: &[Run], settings: &Settings, content: &mut TabContent) {
    let interest = |run: &&Run| {
        (
            run.verdict.status == Status::Failed,
            run.rank_table.ranks.len() > 1,
        )
    };
    let chosen = runs
        .iter()
        .find(|run| Some(run.name.as_str()) == settings.runs.inspected_run.as_deref());
    let Some(run) = chosen.or(runs.iter().rev().max_by_key(interest)) else {
        return;
    };
    let names = runs.iter().map(|run| run.name.clone()).collect();
    content.add_picker("Look at", SettingKey::InspectedRun, names, &run.name);
    content.add_table(error_table(run));
    if run.rank_table.ranks.len() > 1 {
        add_ranks(run, settings, content);
    }
    let is_peer = |other: &&Run| {
        other.verdict.status == Status::Complete && format_of(other) == format_of(run)
    };
    if let Some(good) = runs
        .iter()
        .find(is_peer)
        .filter(|_| run.verdict.status != Status::Complete)
    {
        let title = format!(
            "What is different here? Only in {}, and not in {}",
            run.name, good.name
        );
        content.add_table(difference_table(title, &difference::of_run(run, good)));
    }
    content.add_table(crate::output::report::health::saves::table(run));
}

fn format_of(run: &Run) -> Option<&str> {
    Some(
        &run.timed_log()
            .unwrap_or(&run.logs[0])
            .formats
            .first()?
            .name,
    )
}

pub(crate) fn error_title(run: &Run) -> String {
    format!("Errors in {}", run.name)
}

fn error_table(run: &Run) -> Table {
    let groups = groups(run);
    let rows = groups.iter().take(MAX_GROUPS).map(|group| {
        let role = match group.is_cause {
            true => Cell::from("cause").tone(Tone::Bad),
            false if group.first.is_own() => Cell::from("also failed").tone(Tone::Warning),
            false => Cell::from("consequence").tone(Tone::Warning),
        };
        let who = if group.ranks.is_empty() {
            Cell::unknown()
        } else {
            groups::spelled(&group.ranks).into()
        };
        let Evidence { path, line, .. } = crate::output::report::health::evidence(&group.first);
        let place =
            Cell::from(format!("{}:{line}", file_name(&path))).evidence(Evidence::new(&path, line));
        vec![
            role,
            who,
            Cell::quote(shortened(&group.first.text, 200)),
            place,
        ]
    });
    let silence = run
        .verdict
        .cause
        .as_ref()
        .filter(|cause| matches!(cause.kind, FailureKind::Hang | FailureKind::MissingRank))
        .map(|cause| {
            let place = Cell::from(format!("{}:{}", file_name(&*cause.path), cause.line))
                .evidence(Evidence::new(&*cause.path, cause.line));
            vec![
                Cell::from("cause").tone(Tone::Bad),
                crate::output::report::health::culprit(run, &cause).into(),
                "No error: the others waited for it.".into(),
                place,
            ]
        });
    let rows = silence.into_iter().chain(rows);
    let note = if groups.len() > MAX_GROUPS {
        format!("The first {MAX_GROUPS} of {}.", groups.len())
    } else {
        String::new()
    };
    Table::new(
        error_title(run),
        &["Role", "Who", "Error", "First at"],
        rows,
    )
    .id(TableId::new("errors"))
    .note(note)
    .without_empty_columns()
}

fn add_ranks(run: &Run, settings: &Settings, content: &mut TabContent) {
    let (ranks, slow) = (&run.rank_table.ranks, slow_rank(run));
    let asked = settings
        .runs
        .inspected_ranks
        .get(&run.name)
        .map(String::as_str);
    let asked = ranks.iter().position(|rank| {
        Some(rank.key().as_str()) == asked || Some(rank.number.to_string().as_str()) == asked
    });
    let slow_seat = slow.as_ref().and_then(|slow| {
        ranks.iter().position(|rank| {
            slow.as_ref()
                .is_some_and(|slow| std::ptr::eq(rank, slow.rank))
        })
    });
    let seat = asked
        .or(run.verdict.culprits.first().copied())
        .or(slow_seat);
    let note = match slow {
        Some(Some(_)) => "",
        Some(None) => "No rank is slow by its own data or compute time.",
        None => {
            "These logs cannot tell whether one rank is slow: collectives make all step times equal. Traces can: \
             wrap a few steps in torch.profiler.profile() on every rank, call export_chrome_trace, and drop those files here."
        }
    };
    let key = seat.map(|seat| ranks[seat].key()).unwrap_or_default();
    let choice = Some((SettingKey::InspectedRank(run.name.clone()), key));
    content.blocks.push(Block::Grid(Grid {
        title: "Ranks".into(),
        note: note.into(),
        hosts: hosts(run),
        choice,
    }));
    let Some(rank) = seat.map(|seat| &ranks[seat]) else {
        return;
    };
    let difference = difference::of_rank(run, seat.unwrap_or_default());
    let mut table = difference_table(
        format!("What is different here? Only on {}", rank.title()),
        &difference,
    );
    if let Some((log, process)) = rank.last_words() {
        let text = format!("Its last line: {}", for_report(&process.last_text, 200));
        table.rows.push(vec![
            Cell::quote(text),
            file_name(&*log.path).into(),
            Cell::line(&*log.path, process.last_line),
        ]);
    } else {
        table.rows.push(vec![
            "Its log is empty.".into(),
            file_name(&*rank.logs[0].path).into(),
            Cell::unknown(),
        ]);
    }
    content.add_table(table);
}

fn hosts(run: &Run) -> Vec<GridHost> {
    let verdict = &run.verdict;
    let culprits: BTreeSet<usize> = verdict.culprits.iter().copied().collect();
    let mut hosts: BTreeMap<&str, BTreeSet<(u32, RankState)>> = BTreeMap::new();
    for (seat, rank) in run.rank_table.ranks.iter().enumerate() {
        let state = match verdict.endings[seat] {
            _ if culprits.contains(&seat) => RankState::Cause,
            Some(_) => RankState::Followed,
            None if rank
                .logs
                .iter()
                .any(|log| log.outcome.status == Status::Complete) =>
            {
                RankState::Complete
            }
            None => RankState::Quiet,
        };
        hosts
            .entry(&rank.host)
            .or_default()
            .insert((rank.number, state));
    }
    let blamed = verdict
        .cause
        .as_ref()
        .and_then(|cause| cause.rank)
        .filter(|_| culprits.is_empty());
    let absent = Some(run.rank_table.absent())
        .filter(|absent| absent.len() <= MAX_ABSENT)
        .unwrap_or_default();
    for number in absent
        .into_iter()
        .filter(|number| run.rank_table.world_size.is_some() || blamed == Some(*number))
    {
        hosts.entry("").or_default().insert((
            number,
            if blamed == Some(number) {
                RankState::Cause
            } else {
                RankState::Absent
            },
        ));
    }
    let mut hosts: Vec<GridHost> = hosts
        .into_iter()
        .map(|(name, ranks)| GridHost {
            name: name.into(),
            ranks: ranks.into_iter().collect(),
        })
        .collect();
    hosts.sort_by(|a, b| natural_order(&a.name, &b.name));
    hosts
}

fn difference_table(
    title: String,
    Difference {
        oddities,
        is_partial,
    }: &Difference,
) -> Table {
    // What comes last is nearest to the failure.
    let shown = &oddities[oddities.len().saturating_sub(MAX_ODDITIES)..];
    let rows = shown.iter().map(|oddity| {
        vec![
            Cell::quote(for_report(oddity.shape.as_bytes(), 200)),
            file_name(oddity.path).into(),
            Cell::line(oddity.path, oddity.line),
        ]
    });
    let count = match oddities.len() {
        0 => "It prints nothing that the others do not.".into(),
        count if count > shown.len() => {
            format!(
                "The last {} of {}; # stands for a number.",
                shown.len(),
                counted(count, "line shape")
            )
        }
        _ => "Each shape of line at its first appearance; # stands for a number.".to_owned(),
    };
    let partial = if *is_partial {
        " Some logs have over 4,000 shapes; later ones were not compared."
    } else {
        ""
    };
    Table::new(title, &["Line", "Log", "At"], rows).note(count + partial)
}

pub(crate) fn slow_finding(run: &Run) -> Option<Finding> {
    let slow = slow_rank(run)??;
    let [own, usual] = [slow.own, slow.usual].map(|value| {
        format!("{} {}", number::significant(value, 3), slow.unit)
            .trim()
            .to_owned()
    });
    let text = format!(
        "In {}, {} is slow: its {} is {own}, against {usual} on the others.",
        run.name,
        slow.rank.title(),
        slow.label
    );
    let detail =
        "Medians of a time that is each rank’s own. The others wait for it at every collective.";
    Some(
        Finding::new(
            joblens_report::Code::UNKNOWN,
            Tone::Warning,
            Tab::Health,
            text,
        )
        .detail(detail)
        .evidence(Evidence::new(slow.path, slow.line)),
    )
}
