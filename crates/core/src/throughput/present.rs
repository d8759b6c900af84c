//! The Throughput tab and its findings.

use joblens_report::chart::{Axis, Curve, Mark};
use joblens_report::text::counted;
use joblens_report::{Block, Cell, Chart, Control, Evidence, Finding, Input, Knob, Tab, Table, Tone, number};

use super::Speed;
use crate::logs::Scope;
use crate::outline::Outline;
use crate::runs::{Run, Studied};

/// More lines than this cannot be told apart.
const MOST_CURVES: usize = 12;
const MOST_ROWS: usize = 200;
const MOST_SENTENCES: usize = 3;

/// A run with the log that speaks for it.
#[derive(Clone, Copy)]
struct Timed<'a> {
    run: &'a Run<'a>,
    log: &'a Studied<'a>,
    speed: &'a Speed<'a>,
    color: usize,
}

pub(crate) fn present(runs: &[Run]) -> Outline {
    let mut outline = Outline::new(Tab::Throughput);
    let timed: Vec<Timed> = runs
        .iter()
        .filter_map(|run| Some((run, run.timed_log()?)))
        .enumerate()
        .filter_map(|(color, (run, log))| Some(Timed { run, log, speed: log.speed.as_ref()?, color }))
        .collect();
    if timed.is_empty() {
        return outline;
    }
    if timed.len() <= MOST_SENTENCES {
        outline.findings.extend(timed.iter().map(finding));
    } else {
        let text = format!("{} have a throughput.", counted(timed.len(), "run"));
        outline.findings.push(Finding::new(Tone::Neutral, Tab::Throughput, text));
    }
    // Unlike units never share an axis; the commonest comes first.
    let mut units: Vec<Vec<Timed>> = Vec::new();
    for entry in &timed {
        match units.iter_mut().find(|group| group[0].speed.unit == entry.speed.unit) {
            Some(group) => group.push(*entry),
            None => units.push(vec![*entry]),
        }
    }
    units.sort_by_key(|group| std::cmp::Reverse(group.len()));
    for group in &units {
        outline.blocks.push(Block::Chart(by_step(group)));
        outline.blocks.extend((group.len() > 1).then(|| Block::Chart(intervals(group))));
    }
    outline.blocks.insert(if units[0].len() > 1 { 2 } else { 1 }, Block::Table(table(&timed)));
    outline
}

fn scope_words(speed: &Speed) -> &'static str {
    match speed.scope {
        Scope::Global => "global",
        Scope::Device => "per device",
        Scope::Thread => "per thread",
        Scope::Unknown => "as logged",
    }
}

fn finding(&Timed { run, log, speed, .. }: &Timed) -> Finding {
    let (value, interval) = speed.rate.spelled();
    let interval = interval.map_or(String::new(), |interval| format!(" (95% CI {interval})"));
    let (warmup, used) = speed.counts();
    let source = format!(
        "From {} of “{}”, {}{}.",
        counted(used, "value"),
        log.variables[speed.variable].title,
        scope_words(speed),
        if warmup > 0 { format!(", after {}", counted(warmup, "warm-up value")) } else { String::new() },
    );
    Finding::new(Tone::Neutral, Tab::Throughput, format!("{} ran at {value} {}{interval}.", run.name, speed.unit))
        .detail([vec![source], speed.notes.clone()].concat().join(" "))
        .evidence(Evidence::new(log.path, speed.line_of(&speed.steady()[0])))
}

fn by_step(group: &[Timed]) -> Chart {
    let first = group[0].speed;
    let mut chart = Chart {
        id: format!("throughput {}", first.unit),
        title: format!("Throughput by {}", first.course.noun),
        note: "The band is the steady state with its 95% interval; the warm-up is shaded.".into(),
        x: Axis::titled(first.course.noun),
        y: Axis::titled(&first.unit),
        ..Chart::default()
    };
    if group.len() > MOST_CURVES {
        chart.note += &format!(" Showing the first {MOST_CURVES} of {} runs.", group.len());
    }
    let mut shaded: Option<[f64; 2]> = None;
    for &Timed { run, speed, color, .. } in group.iter().take(MOST_CURVES) {
        let points =
            speed.launches.iter().flatten().map(|stride| [speed.step_of(stride), speed.factor / stride.pace()]);
        chart.curves.push(Curve::new(&run.name, color, points));
        let (start, steady) = (speed.step_of(&speed.strides()[0]), speed.steady());
        let x = [speed.step_of(&steady[0]), speed.step_of(&steady[steady.len() - 1])];
        chart.marks.push(Mark::Band { color, x, value: speed.rate.value, interval: speed.rate.interval });
        if speed.warmup > 0 {
            shaded = Some(shaded.map_or([start, x[0]], |[from, to]| [from.min(start), to.max(x[0])]));
        }
    }
    if let Some(x) = shaded {
        chart.marks.insert(0, Mark::Shade { label: "← warm-up".into(), x });
    }
    chart
}

fn intervals(group: &[Timed]) -> Chart {
    let row = |&Timed { run, speed, color, .. }: &Timed| Mark::Row {
        label: run.name.clone(),
        color,
        value: speed.rate.value,
        interval: speed.rate.interval,
    };
    Chart {
        id: format!("intervals {}", group[0].speed.unit),
        title: "Steady state of each run".into(),
        note: "A bar is the 95% interval within one run. Runs differ from each other by more than that.".into(),
        x: Axis::titled(&group[0].speed.unit),
        marks: group.iter().take(MOST_ROWS).map(row).collect(),
        ..Chart::default()
    }
}

fn table(timed: &[Timed]) -> Table {
    let row = |&Timed { run, log, speed, .. }: &Timed| {
        let (value, interval) = speed.rate.spelled();
        let title = &log.variables[speed.variable].title;
        let choices = log.variables.iter().filter(|variable| variable.is_series() || variable.title == *title);
        let choices = Input::Choice(choices.map(|variable| variable.title.clone()).take(MOST_ROWS).collect());
        let first_steady = speed.step_of(&speed.steady()[0]);
        vec![
            Cell::from(&run.name),
            Cell::number(speed.rate.value, value).evidence(Evidence::new(log.path, speed.line_of(&speed.steady()[0]))),
            interval.map_or_else(Cell::unknown, Cell::from),
            format!("{}, {}", speed.unit, scope_words(speed)).into(),
            Cell::from(title).control(Control::new(
                format!("Series of {}", run.name),
                Knob::Series.of(log.path),
                choices,
                title,
            )),
            Cell::number(first_steady, number::plain(first_steady)).control(Control::new(
                format!("First steady step of {}", run.name),
                Knob::Warmup.of(log.path),
                Input::Number,
                first_steady.to_string(),
            )),
            Cell::count(speed.counts().1),
            speed.notes.join(" ").into(),
        ]
    };
    let columns = ["Run", "Throughput", "95% interval", "Unit", "Series", "Steady from", "Values", "Notes"];
    Table::new("Runs", &columns, timed.iter().map(row))
        .note("Throughput is total work over total time after the warm-up, so recurring stalls count.")
        .without_empty_columns()
}
