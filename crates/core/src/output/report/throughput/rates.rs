//! The findings, the table and the order of the charts that say how fast each run was.

use std::cmp::Reverse;

use joblens_report::settings::{LogScope, ThroughputSettings};
use joblens_report::text::counted;
use joblens_report::{Block, Cell, Code, Control, Finding, SettingKey, Tab, Table, Tone, number};

use super::charts::{rate_chart, steady_state_chart};
use super::notes::format_notes;
use super::reading::rate_scope;
use super::{MAX_CURVES, TimedRun};
use crate::formats::log::Scope;
use crate::output::report::estimates::FormattedEstimate;
use crate::output::report::runs::name_cell;
use crate::output::report::tab::TabContent;

const RUN_THROUGHPUT: Code = Code::new("run-throughput");
const THROUGHPUT_RANGE: Code = Code::new("throughput-range");

/// More runs than this share one finding.
const MAX_FINDINGS: usize = 3;
/// The menu of a run's series offers at most this many.
const MAX_SERIES_CHOICES: usize = 200;

/// `timed` has at least one run.
pub(super) fn add(timed: &[TimedRun], settings: &ThroughputSettings, content: &mut TabContent) {
    let groups = group_by_unit(timed);
    if timed.len() <= MAX_FINDINGS {
        content.findings.extend(timed.iter().map(run_finding));
    } else {
        content
            .findings
            .push(range_finding(&groups[0], timed.len()));
    }
    if timed.iter().any(|timed| timed.speed.has_wall_clock()) {
        let axis = Control::variant("Horizontal axis", SettingKey::XAxis, settings.x_axis);
        content.blocks.push(Block::Controls(vec![axis]));
    }
    add_charts(&groups[0], settings, content);
    content.add_table(table(timed));
    for group in &groups[1..] {
        add_charts(group, settings, content);
    }
}

/// Unlike units never share an axis. The commonest unit comes first.
fn group_by_unit<'a>(timed: &[TimedRun<'a>]) -> Vec<Vec<TimedRun<'a>>> {
    let mut groups: Vec<Vec<TimedRun>> = Vec::new();
    for &one in timed {
        match groups
            .iter_mut()
            .find(|group| group[0].speed.unit == one.speed.unit)
        {
            Some(group) => group.push(one),
            None => groups.push(vec![one]),
        }
    }
    groups.sort_by_key(|group| Reverse(group.len()));
    groups
}

fn add_charts(group: &[TimedRun], settings: &ThroughputSettings, content: &mut TabContent) {
    let mut charts = vec![rate_chart(group, settings)];
    if group.len() > 1 {
        charts.push(steady_state_chart(group));
    }
    if group.len() > MAX_CURVES {
        // The chart that has every run comes first.
        charts.reverse();
    }
    content.blocks.extend(charts.into_iter().map(Block::Chart));
}

fn format_scope(scope: Scope) -> &'static str {
    rate_scope(scope).into()
}

fn run_finding(timed: &TimedRun) -> Finding {
    let TimedRun { run, speed, .. } = timed;
    let rate = FormattedEstimate::new(speed.rate).with_unit(&speed.unit.to_string());
    let counts = speed.value_counts();
    let after_warmup = match counts.warmup {
        0 => String::new(),
        count => format!(", after {}", counted(count, "warm-up value")),
    };
    let mut sentences = vec![format!(
        "From {} of “{}”, {}{after_warmup}.",
        counted(counts.used, "value"),
        timed.series_title(),
        format_scope(speed.scope),
    )];
    sentences.extend(format_notes(speed));
    let text = format!("{} ran at {rate}.", run.name);
    Finding::new(RUN_THROUGHPUT, Tone::Neutral, Tab::Throughput, text)
        .run(run.id)
        .with_interval(speed.rate.interval.is_some())
        .detail(sentences.join(" "))
        .evidence(timed.evidence())
}

/// `group` has the runs of the commonest unit, among `run_count` runs with a throughput.
fn range_finding(group: &[TimedRun], run_count: usize) -> Finding {
    let finding = |text| Finding::new(THROUGHPUT_RANGE, Tone::Neutral, Tab::Throughput, text);
    let mut by_rate = group.to_vec();
    by_rate.sort_by(|a, b| a.speed.rate.value.total_cmp(&b.speed.rate.value));
    let [slowest, .., fastest] = by_rate[..] else {
        let runs = counted(run_count, "run");
        return finding(format!(
            "{runs} have a throughput, each in a unit of its own."
        ));
    };
    // The rate of one device says nothing of which job is faster, if the jobs differ in size.
    let basis = |timed: &TimedRun| {
        let is_of_all = timed.speed.scope == Scope::Global;
        (!is_of_all).then_some((timed.speed.scope, timed.run.rank_table.world_size))
    };
    let ending = match group.iter().all(|timed| basis(timed) == basis(&fastest)) {
        true => format!("; the highest is {}", fastest.run.name),
        false => ", as each logged it".into(),
    };
    let range = finding(format!(
        "{} ran at {} to {} {}{ending}.",
        counted(group.len(), "run"),
        FormattedEstimate::new(slowest.speed.rate).value,
        FormattedEstimate::new(fastest.speed.rate).value,
        fastest.speed.unit,
    ));
    match run_count - group.len() {
        0 => range,
        others => range.detail(format!("In other units: {}.", counted(others, "run"))),
    }
}

fn table(timed: &[TimedRun]) -> Table {
    let columns = [
        "Run",
        "Throughput",
        "95% interval",
        "Unit",
        "Series",
        "Steady from",
        "Batch size",
        "Values",
        "Notes",
    ];
    let note =
        "Throughput is total work over total time after the warm-up, so recurring stalls count.";
    Table::new("Runs", &columns, timed.iter().map(row))
        .note(note)
        .without_empty_columns()
}

fn row(timed: &TimedRun) -> Vec<Cell> {
    let speed = timed.speed;
    let rate = FormattedEstimate::new(speed.rate);
    let interval = match rate.interval {
        Some(interval) => interval.into(),
        None if speed.is_steady => Cell::unknown(),
        None => "no steady state".into(),
    };
    vec![
        name_cell(timed.run),
        Cell::number(speed.rate.value, rate.value).evidence(timed.evidence()),
        interval,
        format!("{}, {}", speed.unit, format_scope(speed.scope)).into(),
        series_cell(timed),
        first_steady_cell(timed),
        batch_size_cell(timed),
        Cell::count(speed.value_counts().used),
        format_notes(speed).join(" ").into(),
    ]
}

pub(super) fn only_its_log(timed: &TimedRun) -> LogScope {
    LogScope::Log(timed.log.path.to_string())
}

fn series_cell(timed: &TimedRun) -> Cell {
    let title = timed.series_title();
    let metrics = timed.log.metrics.iter().enumerate();
    let choices = metrics
        .filter(|(position, metric)| metric.is_series() || *position == timed.speed.metric)
        .map(|(_, metric)| metric.title.clone())
        .take(MAX_SERIES_CHOICES)
        .collect();
    let label = format!("Series of {}", timed.run.name);
    let key = SettingKey::Series(only_its_log(timed));
    Cell::from(title).control(Control::choice(label, key, choices, title))
}

fn first_steady_cell(timed: &TimedRun) -> Cell {
    let step = timed.speed.step_of(timed.speed.first_steady());
    let label = format!("First steady step of {}", timed.run.name);
    let key = SettingKey::Warmup(only_its_log(timed));
    Cell::number(step, number::plain(step)).control(Control::number(label, key, step))
}

/// A batch size can be set only for a rate that is derived from steps.
fn batch_size_cell(timed: &TimedRun) -> Cell {
    if !timed.speed.is_in_seconds {
        return Cell::default();
    }
    let size = timed.speed.batch_size.filter(|size| *size != 1.0);
    let text = size.map(|size| size.to_string()).unwrap_or_default();
    let label = format!("Batch size of {}", timed.run.name);
    let key = SettingKey::BatchSize(only_its_log(timed));
    Cell::from(text).control(Control::number(label, key, size))
}
