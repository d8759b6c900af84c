//! The finding, the bars and the tables on what the runs wasted.

use joblens_report::chart::{Axis, GREY, Mark};
use joblens_report::text::counted;
use joblens_report::{Block, Cell, Chart, Code, Finding, Tab, Table, TableId, Tone, number};

use super::tab::TabContent;
use crate::Analysis;
use crate::analysis::waste::{Cause, Parts};
use crate::runs::Run;

const WASTE: Code = Code::new("waste");
const BY_CAUSE: TableId = TableId::new("waste");

/// Fewer wasted GPU-hours than this are worth no finding.
const MIN_HOURS: f64 = 0.05;
/// Faults that take this share of all hours are worth a warning.
const COSTLY_SHARE: f64 = 0.05;
/// A single run without such faults gets a finding if it wasted this share.
const NOTABLE_SHARE: f64 = 0.2;
/// The finding names this many causes.
const MAX_NAMED: usize = 3;
/// More bars than this would fill several screens.
const MAX_BARS: usize = 60;

const REST: &str = "training and other";

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let has_several = analysis.runs.all.len() > 1;
    let mut content = TabContent::new(if has_several { Tab::Runs } else { Tab::Health });
    let all = analysis.runs.all.iter();
    let mut runs: Vec<(&Run, &Parts)> = all
        .filter_map(|run| Some((run, analysis.waste.of(run.id).hours.as_ref()?)))
        .collect();
    runs.sort_by(|(_, a), (_, b)| b.wasted().total_cmp(&a.wasted()));
    let total = &analysis.waste.total;
    let left_out = left_out(analysis);
    if total.wasted() == 0.0 {
        if has_several && !left_out.is_empty() {
            content.blocks.push(Block::Note(left_out.into()));
        }
        return content;
    }
    let finding = finding(total, &runs, &left_out, content.tab);
    if finding.is_none() && !has_several {
        return content;
    }
    content.findings.extend(finding);
    content.blocks.push(Block::Chart(chart(total, &runs)));
    content.add_table(by_cause(total, &runs).note(left_out));
    if runs.len() > 1 {
        content.add_table(by_run(total, &runs));
    }
    content
}

fn name(cause: Cause) -> &'static str {
    match cause {
        Cause::FailedJobs => "failed jobs",
        Cause::LostSteps => "lost steps",
        Cause::Hangs => "waiting in a hang",
        Cause::Stalls => "stalls",
        Cause::StartUp => "start-up",
        Cause::Saves => "saves",
        Cause::Evaluation => "evaluation",
        Cause::EvaluationAndSaves => "evaluation with saves",
    }
}

fn meaning(cause: Cause) -> &'static str {
    match cause {
        Cause::FailedJobs => {
            "All of a job that failed, and left no checkpoint that the files show."
        }
        Cause::LostSteps => "Steps after the last checkpoint of a failed job, or taken twice.",
        Cause::Hangs => "From the last step until a timeout or the scheduler ended the job.",
        Cause::Stalls => "What steps took beyond their usual time, where that was far more.",
        Cause::StartUp => "From the first line to the first step, and the warm-up’s extra time.",
        Cause::Saves => "Pauses of training in which a checkpoint was written.",
        Cause::Evaluation => "Pauses of training in which the model was evaluated.",
        Cause::EvaluationAndSaves => "Pauses in which the job did both.",
    }
}

/// Faults have the warm colours of the palette.
fn color(cause: Cause) -> usize {
    match cause {
        Cause::FailedJobs => 4,
        Cause::LostSteps => 1,
        Cause::Hangs => 3,
        Cause::Stalls => 6,
        Cause::StartUp => 0,
        Cause::Saves => 2,
        Cause::Evaluation => 5,
        Cause::EvaluationAndSaves => 7,
    }
}

fn hours(hours: f64) -> String {
    number::significant(hours, if hours < 1.0 { 2 } else { 3 })
}

fn hours_cell(value: f64) -> Cell {
    if value > 0.0 {
        Cell::number(value, hours(value))
    } else {
        Cell::default()
    }
}

/// Says which runs have no GPU-hours, and why. It is empty if all have.
fn left_out(analysis: &Analysis) -> String {
    let usages = analysis
        .runs
        .all
        .iter()
        .map(|run| analysis.waste.of(run.id));
    let missing = usages.filter(|usage| usage.hours.is_none());
    let without_devices = missing.clone().filter(|own| own.devices.is_none()).count();
    let without_clock = missing.count() - without_devices;
    let reasons = [
        (without_devices, "whose number of GPUs is not known"),
        (without_clock, "whose duration is not known"),
    ];
    let reasons = reasons.iter().filter(|(count, _)| *count > 0);
    let reasons: Vec<String> = reasons
        .map(|(count, reason)| format!("{} {reason}", counted(*count, "run")))
        .collect();
    if reasons.is_empty() {
        String::new()
    } else {
        format!("The GPU-hours leave out {}.", reasons.join(", and "))
    }
}

/// `runs` begin with the one that wasted most.
fn finding(total: &Parts, runs: &[(&Run, &Parts)], left_out: &str, tab: Tab) -> Option<Finding> {
    let faults = Cause::ALL.into_iter().filter(|cause| cause.is_fault());
    let faulty: f64 = faults.map(|cause| total[cause]).sum();
    let is_costly = faulty >= COSTLY_SHARE * total.total() && faulty >= MIN_HOURS;
    let share = total.wasted() / total.total();
    let is_notable = runs.len() > 1 || share >= NOTABLE_SHARE;
    if !is_costly && (!is_notable || total.wasted() < MIN_HOURS) {
        return None;
    }
    let causes = total.causes().into_iter().take(MAX_NAMED);
    let causes = causes.map(|cause| format!("{} on {}", hours(total[cause]), name(cause)));
    let text = format!(
        "{} of {} GPU-hours ({}) {}: {}.",
        hours(total.wasted()),
        hours(total.total()),
        number::percent(share),
        if is_costly {
            "were wasted"
        } else {
            "did not go into training"
        },
        causes.collect::<Vec<_>>().join(", ")
    );
    let (worst, parts) = runs.first()?;
    let mut details = Vec::new();
    if runs.len() > 1 {
        details.push(format!(
            "Most went in {}: {}.",
            worst.name,
            hours(parts.wasted())
        ));
    }
    if total[Cause::FailedJobs] > 0.0 {
        details.push("A failed job counts in full if the files show no checkpoint of it.".into());
    }
    details.extend((!left_out.is_empty()).then(|| left_out.into()));
    let tone = if is_costly {
        Tone::Warning
    } else {
        Tone::Neutral
    };
    let finding = Finding::new(WASTE, tone, tab, text);
    Some(finding.detail(details.join(" ")).table(BY_CAUSE))
}

fn chart(total: &Parts, runs: &[(&Run, &Parts)]) -> Chart {
    let causes = total.causes();
    let bar = |(run, own): &(&Run, &Parts)| {
        let wasted = causes.iter().map(|cause| (color(*cause), own[*cause]));
        let parts = wasted.chain([(GREY, own.rest)]);
        Mark::Bar {
            label: run.name.clone(),
            parts: parts.filter(|(_, hours)| *hours > 0.0).collect(),
        }
    };
    let legend = causes
        .iter()
        .map(|cause| (name(*cause).into(), color(*cause)));
    let mut note = "The runs that wasted most come first.".to_owned();
    if runs.len() > MAX_BARS {
        note += &format!(" These are {MAX_BARS} of {}.", runs.len());
    }
    Chart {
        id: "waste".into(),
        title: "Where the GPU-hours went".into(),
        note,
        x: Axis::titled("GPU-hours"),
        marks: runs.iter().take(MAX_BARS).map(bar).collect(),
        parts: legend.chain([(REST.into(), GREY)]).collect(),
        ..Chart::default()
    }
}

fn share_cell(hours: f64, of: &Parts) -> Cell {
    Cell::share(hours / of.total())
}

fn by_cause(total: &Parts, runs: &[(&Run, &Parts)]) -> Table {
    let row = |cause: Cause| {
        let having = runs.iter().filter(|(_, own)| own[cause] > 0.0);
        vec![
            name(cause).into(),
            hours_cell(total[cause]),
            share_cell(total[cause], total),
            Cell::count(having.count() as u64),
            meaning(cause).into(),
        ]
    };
    let columns = ["Cause", "GPU-hours", "Of all", "Runs", "Meaning"];
    Table::new(
        "Waste by cause",
        &columns,
        total.causes().into_iter().map(row),
    )
    .id(BY_CAUSE)
}

fn by_run(total: &Parts, runs: &[(&Run, &Parts)]) -> Table {
    let causes = total.causes();
    let row = |(run, own): &(&Run, &Parts)| {
        let mut cells = vec![
            Cell::from(&run.name),
            hours_cell(own.total()),
            hours_cell(own.wasted()),
            share_cell(own.wasted(), own),
        ];
        cells.extend(causes.iter().map(|cause| hours_cell(own[*cause])));
        cells
    };
    let mut columns = vec!["Run", "In all", "Wasted", "Share"];
    columns.extend(causes.iter().map(|cause| name(*cause)));
    Table::new("Waste by run, in GPU-hours", &columns, runs.iter().map(row))
}
