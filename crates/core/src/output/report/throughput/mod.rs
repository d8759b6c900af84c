//! The Throughput tab and its findings.

pub(crate) mod details;

use crate::Analysis;
use joblens_report::chart::{Axis, Curve, GREY, Mark};
use joblens_report::settings::{self, LogScope};
use joblens_report::text::counted;
use joblens_report::{
    Block, Cell, Chart, Control, Evidence, Finding, SettingKey, Settings, Tab, Table, Tone, number,
};

use super::tab::TabContent;
use crate::common::clock;
use crate::formats::log::{Scope, Series};
use crate::log_facts::AnalysedLog;
use crate::log_facts::speed::Speed;
use crate::log_facts::speed::intervals::StepInterval;
use crate::log_facts::step_axis::StepAxis;
use crate::runs::Run;

/// As many as there are colours.
pub(crate) const MAX_CURVES: usize = 8;
const MAX_ROWS: usize = 200;
const MAX_RANKED: usize = 400;
const MAX_SENTENCES: usize = 3;

/// A run with the log that speaks for it.
#[derive(Clone, Copy)]
pub(crate) struct Timed<'a> {
    pub run: &'a Run,
    pub log: &'a AnalysedLog,
    pub speed: &'a Speed,
    color: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum XAxis {
    Steps,
    Time,
}

impl XAxis {
    /// Time only if it was asked for and every series has it.
    pub(crate) fn chosen<'a>(
        settings: &Settings,
        mut series: impl Iterator<Item = &'a Series>,
    ) -> Self {
        let has_time = |series: &Series| {
            series
                .samples
                .points()
                .iter()
                .all(|point| point.time.is_finite())
        };
        if settings.throughput.x_axis == settings::XAxis::Time && series.all(has_time) {
            Self::Time
        } else {
            Self::Steps
        }
    }

    pub(crate) fn of(self, series: &Series, step_axis: &StepAxis, index: usize) -> f64 {
        let points = series.samples.points();
        if self == Self::Time {
            clock::between(points[0].time, points[index].time) / 60.0
        } else {
            step_axis.steps[index]
        }
    }

    pub(crate) fn titled(self, noun: &str) -> Axis {
        Axis::titled(if self == Self::Time {
            "wall clock (minutes since the first value)"
        } else {
            noun
        })
    }
}

fn content(runs: &[Run], settings: &Settings) -> TabContent {
    let mut content = TabContent::new(Tab::Throughput);
    let timed = runs.iter().enumerate().filter_map(|(color, run)| {
        Some(Timed {
            run,
            log: run.timed_log()?,
            speed: run.speed()?,
            color,
        })
    });
    let timed: Vec<Timed> = timed.collect();
    if !timed.is_empty() {
        add_rates(&timed, settings, &mut content);
        details::add_disturbances(&timed, &mut content);
    }
    details::add_other_series(runs, settings, &mut content);
    content
}

fn add_rates(timed: &[Timed], settings: &Settings, content: &mut TabContent) {
    // Unlike units never share an axis; the commonest comes first.
    let mut units: Vec<Vec<Timed>> = Vec::new();
    for entry in timed {
        match units
            .iter_mut()
            .find(|group| group[0].speed.unit == entry.speed.unit)
        {
            Some(group) => group.push(*entry),
            None => units.push(vec![*entry]),
        }
    }
    units.sort_by_key(|group| std::cmp::Reverse(group.len()));
    if timed.len() <= MAX_SENTENCES {
        content.findings.extend(timed.iter().map(finding));
    } else {
        content.findings.push(range_finding(&units[0], timed.len()));
    }
    for group in &units {
        let mut charts = vec![by_step(group, settings)];
        if group.len() > 1 {
            // The chart that has every run comes first.
            charts.insert(usize::from(group.len() <= MAX_CURVES), intervals(group));
        }
        content.blocks.extend(charts.into_iter().map(Block::Chart));
    }
    content.blocks.insert(
        if units[0].len() > 1 { 2 } else { 1 },
        Block::Table(table(timed)),
    );
    if timed.iter().any(|entry| entry.speed.has_wall_clock()) {
        content.blocks.insert(
            0,
            Block::Controls(vec![Control::variant(
                "Horizontal axis",
                SettingKey::XAxis,
                settings.throughput.x_axis,
            )]),
        );
    }
}

fn scope_words(speed: &Speed) -> &'static str {
    match speed.scope {
        Scope::Global => "global",
        Scope::Device => "per device",
        Scope::Thread => "per thread",
        Scope::Unknown => "as logged",
    }
}

fn finding(
    &Timed {
        run, log, speed, ..
    }: &Timed,
) -> Finding {
    let (value, interval) = speed.rate.spelled();
    let has_interval = interval.is_some();
    let interval = interval.map_or(String::new(), |interval| format!(" (95% CI {interval})"));
    let (warmup, used) = speed.counts();
    let source = format!(
        "From {} of “{}”, {}{}.",
        counted(used, "value"),
        log.metrics[speed.metric].title,
        scope_words(speed),
        if warmup > 0 {
            format!(", after {}", counted(warmup, "warm-up value"))
        } else {
            String::new()
        },
    );
    Finding::new(
        joblens_report::Code::UNKNOWN,
        Tone::Neutral,
        Tab::Throughput,
        format!("{} ran at {value} {}{interval}.", run.name, speed.unit),
    )
    .with_interval(has_interval)
    .detail([vec![source], speed.notes.clone()].concat().join(" "))
    .evidence(Evidence::new(&*log.path, speed.line_of(&speed.steady()[0])))
}

/// `group` has one unit, and is a part of `count` runs.
fn range_finding(group: &[Timed], count: usize) -> Finding {
    let mut group = group.to_vec();
    group.sort_by(|a, b| a.speed.rate.value.total_cmp(&b.speed.rate.value));
    let [slowest, fastest] = [group[0], group[group.len() - 1]];
    let [low, high] = [slowest, fastest].map(|entry| entry.speed.rate.spelled().0);
    let (runs, unit) = (counted(group.len(), "run"), &fastest.speed.unit);
    let text = match group.len() {
        1 => format!(
            "{} have a throughput, each in a unit of its own.",
            counted(count, "run")
        ),
        _ => format!(
            "{runs} ran at {low} to {high} {unit}; the highest is {}.",
            fastest.run.name
        ),
    };
    let others = (group.len() > 1 && group.len() < count)
        .then(|| format!("In other units: {}.", counted(count - group.len(), "run")));
    Finding::new(
        joblens_report::Code::UNKNOWN,
        Tone::Neutral,
        Tab::Throughput,
        text,
    )
    .detail(others.unwrap_or_default())
}

/// Rows too many for a colour each are ordered by value instead. Also gives the words that say so.
pub(crate) fn ranked_if_many(mut rows: Vec<Mark>) -> (Vec<Mark>, String) {
    if rows.len() <= MAX_CURVES {
        return (rows, String::new());
    }
    let value = |row: &Mark| {
        if let Mark::Row { value, .. } = row {
            *value
        } else {
            0.0
        }
    };
    rows.sort_by(|a, b| value(b).total_cmp(&value(a)));
    let which = if rows.len() > MAX_RANKED {
        format!("The first {MAX_RANKED}")
    } else {
        "All".into()
    };
    rows.truncate(MAX_RANKED);
    for row in &mut rows {
        if let Mark::Row { color, .. } = row {
            *color = if *color == GREY { GREY } else { 0 };
        }
    }
    (
        rows,
        format!(" {which} are shown, from the highest down; point at one for its name."),
    )
}

fn by_step(group: &[Timed], settings: &Settings) -> Chart {
    let axis = XAxis::chosen(settings, group.iter().map(|entry| &*entry.speed.series));
    let first = group[0].speed;
    let mut chart = Chart {
        id: format!("throughput {}", first.unit),
        title: format!(
            "Throughput by {}",
            if axis == XAxis::Time {
                "time"
            } else {
                first.step_axis.unit.noun()
            }
        ),
        note: "The band is the steady state with its 95% interval; the warm-up is shaded.".into(),
        x: axis.titled(first.step_axis.unit.noun()),
        y: Axis::titled(&first.unit),
        ..Chart::default()
    };
    if group.len() > MAX_CURVES {
        chart.note += &format!(" Showing the first {MAX_CURVES} of {} runs.", group.len());
    }
    let (mut shaded, mut latest_start) = (None::<[f64; 2]>, f64::NEG_INFINITY);
    for &Timed {
        run, speed, color, ..
    } in group.iter().take(MAX_CURVES)
    {
        let x_of = |stride: &StepInterval| axis.of(&speed.series, &speed.step_axis, stride.index);
        let points = speed
            .launches
            .iter()
            .flatten()
            .map(|stride| [x_of(stride), speed.factor / stride.pace()]);
        chart.curves.push(Curve::new(&run.name, color, points));
        let (start, steady) = (x_of(&speed.strides()[0]), speed.steady());
        let x = [x_of(&steady[0]), x_of(&steady[steady.len() - 1])];
        chart.marks.push(Mark::Band {
            color,
            x,
            value: speed.rate.value,
            interval: speed.rate.interval,
        });
        latest_start = latest_start.max(x[0]);
        if speed.warmup > 0 {
            shaded =
                Some(shaded.map_or([start, x[0]], |[from, to]| [from.min(start), to.max(x[0])]));
        }
        let restarts = speed.step_axis.launches[1..]
            .iter()
            .take(10)
            .map(|launch| axis.of(&speed.series, &speed.step_axis, launch.start));
        chart.marks.extend(restarts.map(|x| Mark::Moment {
            label: "restart".into(),
            x,
        }));
    }
    if axis == XAxis::Steps {
        chart.handle = Some((
            SettingKey::Warmup(if let [only] = group {
                LogScope::Log(only.log.path.to_string())
            } else {
                LogScope::Unit(first.unit.clone())
            }),
            latest_start,
        ));
    }
    if let Some(x) = shaded {
        chart.marks.insert(
            0,
            Mark::Shade {
                label: "← warm-up".into(),
                x,
            },
        );
    }
    chart
}

fn intervals(group: &[Timed]) -> Chart {
    let row = |&Timed {
                   run, speed, color, ..
               }: &Timed| Mark::Row {
        label: run.name.clone(),
        color,
        value: speed.rate.value,
        interval: speed.rate.interval,
    };
    let (marks, order) = ranked_if_many(group.iter().map(row).collect());
    Chart {
        id: format!("intervals {}", group[0].speed.unit),
        title: "Steady state of each run".into(),
        note: format!(
            "A bar is the 95% interval within one run. Runs differ from each other by more than that.{order}"
        ),
        x: Axis::titled(&group[0].speed.unit),
        marks,
        ..Chart::default()
    }
}

fn table(timed: &[Timed]) -> Table {
    let row = |&Timed {
                   run, log, speed, ..
               }: &Timed| {
        let (value, interval) = speed.rate.spelled();
        let title = &log.metrics[speed.metric].title;
        let choices = log
            .metrics
            .iter()
            .filter(|metric| metric.is_series() || metric.title == *title);
        let choices = choices
            .map(|metric| metric.title.clone())
            .take(MAX_ROWS)
            .collect();
        let first_steady = speed.step_of(&speed.steady()[0]);
        vec![
            Cell::from(&run.name).control(Control::text(
                format!("Name of {}", run.name),
                SettingKey::RunName(run.given_name.clone()),
                &run.name,
            )),
            Cell::number(speed.rate.value, value)
                .evidence(Evidence::new(&*log.path, speed.line_of(&speed.steady()[0]))),
            interval.map_or_else(
                || {
                    if speed.is_steady {
                        Cell::unknown()
                    } else {
                        "no steady state".into()
                    }
                },
                Cell::from,
            ),
            format!("{}, {}", speed.unit, scope_words(speed)).into(),
            Cell::from(title).control(Control::choice(
                format!("Series of {}", run.name),
                SettingKey::Series(LogScope::Log(log.path.to_string())),
                choices,
                title,
            )),
            Cell::number(first_steady, number::plain(first_steady)).control(Control::number(
                format!("First steady step of {}", run.name),
                SettingKey::Warmup(LogScope::Log(log.path.to_string())),
                first_steady,
            )),
            if speed.is_in_seconds {
                let size = if speed.factor == 1.0 {
                    String::new()
                } else {
                    speed.factor.to_string()
                };
                Cell::from(&size).control(Control::number(
                    format!("Batch size of {}", run.name),
                    SettingKey::BatchSize(LogScope::Log(log.path.to_string())),
                    (speed.factor != 1.0).then_some(speed.factor),
                ))
            } else {
                Cell::default()
            },
            Cell::count(speed.counts().1),
            speed.notes.join(" ").into(),
        ]
    };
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
    Table::new("Runs", &columns, timed.iter().map(row))
        .note("Throughput is total work over total time after the warm-up, so recurring stalls count.")
        .without_empty_columns()
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    content(&analysis.runs.all, &analysis.settings)
}
