//! The parts of the Throughput tab that look inside a run: disturbances, goodput and the other series.

use joblens_report::chart::{Axis, Curve};
use joblens_report::settings::Smoothing;
use joblens_report::text::counted;
use joblens_report::{
    Block, Cell, Chart, Control, Evidence, Finding, SettingKey, Settings, Tab, Table, Tone, number,
};

use super::{MAX_CURVES, Timed, XAxis};
use crate::formats::log::measure::Measure;
use crate::formats::log::{Phase, Role};
use crate::log_facts::metrics::Metric;
use crate::log_facts::step_axis::StepAxis;
use crate::output::report::tab::TabContent;
use crate::runs::Run;

const MAX_SENTENCES: usize = 4;

/// Something that happened to a run, worded to follow its name.
struct Disturbance {
    text: String,
    line: u64,
    matters: bool,
}

fn disturbances(&Timed { speed, .. }: &Timed) -> Vec<Disturbance> {
    let mut found = Vec::new();
    for shift in &speed.shifts {
        let text = format!(
            "became {} from step {} on",
            shift.ratio.as_change(),
            number::plain(shift.step)
        );
        found.push(Disturbance {
            text,
            line: shift.line,
            matters: shift.ratio.value < 1.0,
        });
    }
    for restart in speed.restarts() {
        let [from, to] = [restart.from, restart.to].map(number::plain);
        let text = format!(
            "restarted, going from step {from} back to {to} and repeating {}",
            counted(restart.repeated_steps as u64, "step")
        );
        found.push(Disturbance {
            text,
            line: restart.line,
            matters: true,
        });
    }
    if let Some(stalls) = speed.stalls() {
        let (count, share, worst) = (
            counted(stalls.count, "time"),
            number::percent(stalls.share),
            number::plain(stalls.worst_step),
        );
        let text = match stalls.period {
            Some(period) => format!(
                "stalls periodically, every {} steps ({count}), which takes {share} of its time",
                number::plain(period)
            ),
            None if stalls.count == 1 => {
                format!("stalled at step {worst}, which took {share} of its time")
            }
            None => {
                format!("stalled {count}, longest at step {worst}, which took {share} of its time")
            }
        };
        found.push(Disturbance {
            text,
            line: stalls.worst_line,
            matters: stalls.share >= 0.02,
        });
    }
    found
}

pub(crate) fn add_disturbances(timed: &[Timed], content: &mut TabContent) {
    let all: Vec<(&Timed, Disturbance)> = timed
        .iter()
        .flat_map(|entry| {
            disturbances(entry)
                .into_iter()
                .map(move |found| (entry, found))
        })
        .collect();
    for (entry, found) in all
        .iter()
        .filter(|(_, found)| found.matters)
        .take(MAX_SENTENCES)
    {
        let finding = Finding::new(
            joblens_report::Code::UNKNOWN,
            Tone::Warning,
            Tab::Throughput,
            format!("{} {}.", entry.run.name, found.text),
        );
        content
            .findings
            .push(finding.evidence(Evidence::new(&*entry.log.path, found.line)));
    }
    let rows = all.iter().map(|(entry, found)| {
        vec![
            Cell::from(&entry.run.name),
            Cell::from(&found.text),
            Cell::line(&*entry.log.path, found.line),
        ]
    });
    content.add_table(Table::new(
        "Slowdowns, stalls and restarts",
        &["Run", "What happened", "Line"],
        rows,
    ));

    let seconds = |seconds: Option<f64>| {
        seconds.map_or_else(Cell::unknown, |seconds| {
            Cell::number(seconds, number::duration(seconds))
        })
    };
    let row = |&Timed {
                   run, log, speed, ..
               }: &Timed| {
        let (step_times, goodput) = (speed.step_times(&log.metrics), speed.goodput(&log.log));
        let mut row = vec![
            Cell::from(&run.name),
            seconds(step_times.map(|times| times.median)),
            seconds(step_times.map(|times| times.p99)),
        ];
        row.push(seconds(goodput.as_ref().map(|goodput| goodput.total())));
        let shares = goodput.as_ref().map(|parts| {
            [
                parts.undisturbed,
                parts.start_up,
                parts.stalls,
                parts.repeated,
            ]
            .map(|part| part / parts.total())
        });
        row.extend((0..4).map(|part| {
            shares.map_or_else(Cell::unknown, |shares| {
                Cell::number(shares[part], number::percent(shares[part]))
            })
        }));
        (step_times.is_some() || goodput.is_some()).then_some(row)
    };
    let columns = [
        "Run",
        "Median step",
        "p99 step",
        "Wall clock",
        "Goodput",
        "Start-up",
        "Stalls",
        "Repeated",
    ];
    let note = "Goodput is the share of the wall clock spent on undisturbed steps that were done for the first time; \
                the rest is start-up, stalls, and steps done again after a restart. One step in 100 is slower than p99. \
                Where several steps lie between two log lines, a step's time is their mean.";
    content.add_table(
        Table::new(
            "Where the time went",
            &columns,
            timed.iter().filter_map(row),
        )
        .note(note)
        .without_empty_columns(),
    );
}

/// Any series of the logs, by default the one taught last or the training loss.
pub(crate) fn add_other_series(runs: &[Run], settings: &Settings, content: &mut TabContent) {
    let plottable = |metric: &&Metric| metric.is_series() && metric.name.role != Role::Counter;
    let all = || {
        runs.iter()
            .flat_map(|run| &run.logs)
            .flat_map(|log| log.metrics.iter().filter(plottable))
    };
    let mut titles: Vec<String> = all().map(|metric| metric.title.clone()).collect();
    titles.sort();
    titles.dedup();
    titles.truncate(500);
    let chosen = settings
        .throughput
        .plotted
        .as_deref()
        .and_then(|chosen| all().find(|metric| metric.title == chosen));
    let taught = || all().rfind(|metric| metric.name.role == Role::UserRule);
    let loss = || {
        all().find(|metric| metric.measure == Measure::Loss && metric.name.phase == Phase::Train)
    };
    let Some(shown) = chosen
        .or_else(taught)
        .or_else(loss)
        .or_else(|| all().next())
    else {
        return;
    };
    let (log, smoothing) = (
        settings.throughput.has_log_scale,
        settings.throughput.smoothing,
    );
    let memory = match smoothing {
        Smoothing::None => 0.0,
        Smoothing::Light => 0.6,
        Smoothing::Medium => 0.9,
        Smoothing::Heavy => 0.99,
    };

    let of_run = |run: &'_ Run| {
        let same = run
            .logs
            .iter()
            .flat_map(|log| &log.metrics)
            .filter(|metric| metric.title == shown.title);
        let series = same
            .map(Metric::main)
            .rev()
            .max_by_key(|series| series.samples.len())?;
        Some((run.name.clone(), series.clone()))
    };
    let series: Vec<_> = runs.iter().filter_map(of_run).take(MAX_CURVES).collect();
    let axis = XAxis::chosen(settings, series.iter().map(|(_, series)| series));
    let curve = |(index, (name, series)): (usize, &(String, crate::formats::log::Series))| {
        let step_axis = StepAxis::of(series);
        let values = series
            .samples
            .iter()
            .enumerate()
            .filter(|(_, (_, pool))| pool.count > 0);
        // An exponential moving average, corrected for its start as TensorBoard's is.
        let smoothed = values.scan((0.0, 0.0), |(sum, weight), (index, (_, pool))| {
            (*sum, *weight) = (*sum * memory + pool.mean(), *weight * memory + 1.0);
            Some([axis.of(series, &step_axis, index), *sum / *weight])
        });
        let color = runs
            .iter()
            .position(|run| run.name == *name)
            .unwrap_or(index);
        Curve::new(name, color, smoothed)
    };
    let unit = if shown.name.unit.is_empty() {
        String::new()
    } else {
        format!(" ({})", shown.name.unit)
    };
    content.blocks.push(Block::Heading("Other series".into()));
    content.blocks.push(Block::Controls(vec![
        Control::choice("Plot", SettingKey::Plotted, titles, &shown.title),
        Control::variant("Smoothing", SettingKey::Smoothing, smoothing),
        Control::switch("Log scale", SettingKey::LogScale, log),
    ]));
    content.blocks.push(Block::Chart(Chart {
        id: "series".into(),
        title: shown.title.clone(),
        x: axis.titled(StepAxis::of(shown.main()).unit.noun()),
        y: Axis {
            log,
            ..Axis::titled(format!("{}{unit}", shown.title))
        },
        curves: series.iter().enumerate().map(curve).collect(),
        ..Chart::default()
    }));
}
