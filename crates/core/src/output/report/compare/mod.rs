//! The Compare tab and its findings.

pub(crate) mod sweep;

use crate::Analysis;
use joblens_report::chart::{Axis, Curve, GREY, Mark};
use joblens_report::text::counted;
use joblens_report::{
    Block, Cell, Chart, Control, Finding, SettingKey, Settings, Tab, Table, TableId, Tone, number,
};

use super::tab::TabContent;
use super::throughput::ranked_if_many;
use crate::analysis::compare::changes::{changes, divergence};
use crate::analysis::compare::comparison::{Comparison, NOISE_FLOOR, Outcome, baseline};
use crate::analysis::compare::configuration::Configuration;
use crate::analysis::compare::history::History;
use crate::analysis::compare::sweep::Sweep;
use crate::common::stats::Estimate;
use crate::log_facts::Status;

const MAX_SENTENCES: usize = 3;
const MAX_CHANGES: usize = 60;
pub const COMPARISON: TableId = TableId::new("comparison");
pub const CHANGES: TableId = TableId::new("changes");

fn content(
    configurations: &[Configuration],
    comparisons: &[Comparison],
    sweep: &Sweep,
    settings: &Settings,
) -> TabContent {
    let mut content = TabContent::new(Tab::Compare);
    if configurations
        .iter()
        .map(|configuration| configuration.runs.len().max(1))
        .sum::<usize>()
        < 2
        && sweep.cells.is_empty()
    {
        return content;
    }
    crate::output::report::compare::sweep::add(sweep, &mut content);
    for configuration in configurations {
        configuration
            .history
            .iter()
            .for_each(|history| add_history(configuration, history, &mut content));
    }
    // In a sweep the best cell is the news, and not each cell against the first.
    let is_asked = settings.compare.baseline.as_deref().is_some();
    let told = if comparisons.len() <= MAX_SENTENCES && sweep.cells.len() <= 2 || is_asked {
        MAX_SENTENCES
    } else {
        0
    };
    for comparison in comparisons.iter().take(told) {
        content.findings.push(finding(comparison));
        content
            .findings
            .extend(
                divergence(comparison.base, comparison.other).map(|(step, losses)| {
                    let ([base, other], step) = (
                        losses.map(|loss| number::significant(loss, 3)),
                        number::plain(step),
                    );
                    let text = format!(
                        "The losses diverge: by step {step}, {} is at {other} and {} at {base}.",
                        comparison.other.name, comparison.base.name
                    );
                    Finding::new(
                        joblens_report::Code::UNKNOWN,
                        Tone::Warning,
                        Tab::Compare,
                        text,
                    )
                    .detail("The two may not be doing the same work.")
                }),
            );
    }
    if told == 0 && sweep.cells.is_empty() {
        let count = |outcome| {
            comparisons
                .iter()
                .filter(|comparison| comparison.outcome == outcome)
                .count()
        };
        let (all, base) = (
            counted(comparisons.len(), "configuration"),
            &comparisons[0].base.name,
        );
        let text = format!(
            "Against {base}, {} of {all} ran faster and {} slower.",
            count(Outcome::Faster),
            count(Outcome::Slower)
        );
        content.findings.push(Finding::new(
            joblens_report::Code::UNKNOWN,
            Tone::Neutral,
            Tab::Compare,
            text,
        ));
    }
    if let Some(base) = baseline(configurations, settings) {
        let names = configurations
            .iter()
            .filter(|other| other.unit().is_some())
            .map(|other| other.name.clone())
            .collect();
        let floor = settings.compare.noise_floor.unwrap_or(NOISE_FLOOR);
        content.blocks.push(Block::Controls(vec![
            Control::choice("Baseline", SettingKey::Baseline, names, &base.name),
            Control::number("Noise floor, %", SettingKey::NoiseFloor, floor),
        ]));
        content.add_table(table(base, comparisons));
        content.blocks.extend(
            comparisons
                .iter()
                .any(|comparison| comparison.ratio.is_ok())
                .then(|| Block::Chart(ratio_chart(base, comparisons))),
        );
        comparisons
            .iter()
            .take(told)
            .for_each(|comparison| content.add_table(change_table(comparison)));
    }
    if configurations
        .iter()
        .any(|configuration| configuration.runs.iter().any(|run| run.speed().is_some()))
    {
        content.add_table(grouping(configurations));
    }
    content
}

fn tone(outcome: Outcome) -> Tone {
    match outcome {
        Outcome::Faster => Tone::Good,
        Outcome::Slower => Tone::Bad,
        Outcome::Same => Tone::Neutral,
        Outcome::Unclear => Tone::Warning,
    }
}

fn advice(comparison: &Comparison) -> String {
    let repeats = comparison
        .repeats_needed
        .map(|count| format!(" About {} of each would settle it.", counted(count, "run")));
    let is_uneven = |side: &&Configuration| {
        side.log_rates()
            .iter()
            .any(|rate| (rate - side.log_rates()[0]).abs() > 0.25)
    };
    let uneven = [comparison.base, comparison.other]
        .into_iter()
        .find(is_uneven)
        .map(|side| format!(" The runs of {} differ too much to be repeats.", side.name));
    let failed = (comparison.other.status() == Status::Failed)
        .then(|| " It failed; this is its speed until then.".into());
    [Some(comparison.basis.clone()), repeats, uneven, failed]
        .into_iter()
        .flatten()
        .collect()
}

fn finding(comparison: &Comparison) -> Finding {
    let (base, other) = (&comparison.base.name, &comparison.other.name);
    let text = match &comparison.ratio {
        Err(reason) => format!("{other} cannot be compared with {base}: {reason}."),
        Ok(ratio) => match comparison.outcome {
            Outcome::Faster | Outcome::Slower => {
                format!(
                    "{other} is {}.",
                    ratio
                        .as_change()
                        .replacen(" (", &format!(" than {base} ("), 1)
                )
            }
            Outcome::Same => format!(
                "{other} is as fast as {base} (95% CI {}).",
                signed_interval(ratio)
            ),
            Outcome::Unclear => format!(
                "It is unclear whether {other} is faster or slower than {base} (95% CI {}).",
                signed_interval(ratio)
            ),
        },
    };
    let changes = changes(comparison.base, comparison.other);
    let printed = changes
        .iter()
        .filter(|change| change.values[0].1.is_some() || change.name == "world size")
        .take(3);
    let printed: Vec<String> = printed
        .map(|change| {
            format!(
                "{} from “{}” to “{}”",
                change.name, change.values[0].0, change.values[1].0
            )
        })
        .collect();
    let changed = if printed.is_empty() {
        String::new()
    } else {
        format!(" Changed: {}.", printed.join(", "))
    };
    Finding::new(
        joblens_report::Code::UNKNOWN,
        tone(comparison.outcome),
        Tab::Compare,
        text,
    )
    .table(COMPARISON)
    .detail(advice(comparison) + &changed)
}

fn signed(ratio: f64) -> String {
    format!(
        "{}{}",
        if ratio >= 1.0 { "+" } else { "" },
        number::percent(ratio - 1.0)
    )
}

fn signed_interval(ratio: &Estimate) -> String {
    ratio.interval.map_or("unknown".into(), |[low, high]| {
        format!("{} to {}", signed(low), signed(high))
    })
}

fn table(base: &Configuration, comparisons: &[Comparison]) -> Table {
    let start = |side: &Configuration| {
        let (devices, unit) = (
            side.devices()
                .filter(|_| side.is_per_device() && base.devices().is_some()),
            side.unit().unwrap_or_default(),
        );
        let rate = side.rate().map(|rate| rate.times(devices.unwrap_or(1.0)));
        let rate = rate.map_or_else(Cell::unknown, |rate| {
            Cell::number(rate.value, rate.spelled().0)
        });
        let unit = if devices.is_some() {
            format!("{} in all", unit.trim_end_matches("/GPU"))
        } else {
            unit.into()
        };
        [
            Cell::from(&side.name),
            rate,
            unit.into(),
            Cell::count(side.runs.len().max(side.measured.runs.len()) as u64),
        ]
    };
    // The answer comes first, since a phone shows only the first columns.
    let ordered = |[name, rate, unit, runs]: [Cell; 4],
                   [change, interval, verdict, basis]: [Cell; 4]| {
        vec![name, change, interval, verdict, rate, unit, runs, basis]
    };
    let row = |comparison: &Comparison| {
        let verdict = Cell::from(format!("{:?}", comparison.outcome).to_lowercase())
            .tone(tone(comparison.outcome));
        let rest = match &comparison.ratio {
            Ok(ratio) => [
                Cell::number(ratio.value, signed(ratio.value)),
                signed_interval(ratio).into(),
                verdict,
                advice(comparison).into(),
            ],
            Err(reason) => [
                Cell::unknown(),
                Cell::unknown(),
                verdict,
                format!("Not compared: {reason}.").into(),
            ],
        };
        ordered(start(comparison.other), rest)
    };
    let first = ordered(
        start(base),
        [
            Cell::unknown(),
            Cell::unknown(),
            "baseline".into(),
            Cell::default(),
        ],
    );
    let columns = [
        "Configuration",
        "Change",
        "95% interval",
        "Verdict",
        "Throughput",
        "Unit",
        "Runs",
        "Basis",
    ];
    Table::new("Comparison", &columns, [first].into_iter().chain(comparisons.iter().map(row))).id(COMPARISON)
        .note("Faster or slower: the whole interval lies on one side of 0%. Per-device figures are multiplied by the devices; unlike units are never compared.")
}

fn ratio_chart(base: &Configuration, comparisons: &[Comparison]) -> Chart {
    let percent = |ratio: f64| (ratio - 1.0) * 100.0;
    let rows = comparisons
        .iter()
        .enumerate()
        .filter_map(|(index, comparison)| {
            let ratio = comparison.ratio.as_ref().ok()?;
            Some(Mark::Row {
                label: comparison.other.name.clone(),
                color: index + 1,
                value: percent(ratio.value),
                interval: ratio.interval.map(|ends| ends.map(percent)),
            })
        });
    let own = Mark::Row {
        label: base.name.clone(),
        color: GREY,
        value: 0.0,
        interval: None,
    };
    let (mut marks, order) = ranked_if_many([own].into_iter().chain(rows).collect());
    marks.insert(
        0,
        Mark::Moment {
            label: String::new(),
            x: 0.0,
        },
    );
    Chart {
        id: "ratios".into(),
        title: "Change against the baseline".into(),
        note: format!(
            "A bar is the 95% interval of the change; one that crosses 0 may be chance.{order}"
        ),
        x: Axis::titled("change in throughput (%)"),
        marks,
        ..Chart::default()
    }
}

fn change_table(&Comparison { base, other, .. }: &Comparison) -> Table {
    let changes = changes(base, other);
    let note = if changes.len() > MAX_CHANGES {
        format!("The first {MAX_CHANGES} of {}.", changes.len())
    } else {
        String::new()
    };
    let rows = changes.into_iter().take(MAX_CHANGES).map(|change| {
        let [base, other] = change.values.map(|(value, evidence)| {
            if evidence.is_some() {
                Cell::quote(value).evidence(evidence)
            } else {
                value.into()
            }
        });
        vec![change.name.into(), base, other]
    });
    Table::new(
        format!("What changed in {}", other.name),
        &["What", &base.name, &other.name],
        rows,
    )
    .id(CHANGES)
    .note(note)
}

fn grouping(configurations: &[Configuration]) -> Table {
    let rows = configurations.iter().flat_map(|configuration| {
        configuration.runs.iter().map(|run| {
            let control = Control::text(
                format!("Configuration of {}", run.name),
                SettingKey::Configuration(run.name.clone()),
                &configuration.name,
            );
            vec![
                Cell::from(&run.name),
                Cell::from(&configuration.name).control(control),
                configuration.verdict(run).status.cell(),
            ]
        })
    });
    Table::new("Grouping", &["Run", "Configuration", "Status"], rows)
        .note("Runs of one configuration are repeats. The Health tab groups logs into runs.")
}

fn add_history(configuration: &Configuration, history: &History, content: &mut TabContent) {
    let History {
        nights,
        reference,
        noise_floor,
        trend,
        first_bad,
    } = history;
    let (name, last) = (&configuration.name, &nights[nights.len() - 1]);
    let drift = if trend.excludes(1.0) {
        format!("Each night it gets {}.", trend.as_change())
    } else {
        "There is no clear trend.".into()
    };
    let finding = match first_bad {
        Some(night) => {
            let text = format!(
                "{name} has been slower since {}: by {} on {}.",
                nights[*night].0,
                number::percent(1.0 - last.1 / reference),
                last.0
            );
            Finding::new(joblens_report::Code::UNKNOWN, Tone::Bad, Tab::Compare, text)
        }
        None if trend.excludes(1.0) && trend.value < 1.0 => Finding::new(
            joblens_report::Code::UNKNOWN,
            Tone::Warning,
            Tab::Compare,
            format!("{name} is creeping slower."),
        ),
        None => Finding::new(
            joblens_report::Code::UNKNOWN,
            Tone::Good,
            Tab::Compare,
            format!(
                "{name} has kept its speed over {}.",
                counted(nights.len(), "night")
            ),
        ),
    };
    content.findings.push(finding.detail(format!(
        "{drift} The noise floor from its history is {}.",
        number::percent(*noise_floor)
    )));
    let normal = Estimate::within_log_margin(*reference, Some(*noise_floor));
    let band = Mark::Band {
        color: GREY,
        x: [1.0, nights.len() as f64],
        value: normal.value,
        interval: normal.interval,
    };
    let bad = first_bad.map(|night| Mark::Moment {
        label: nights[night].0.clone(),
        x: night as f64 + 1.0,
    });
    content.blocks.push(Block::Chart(Chart {
        id: format!("history {name}"),
        title: format!("History of {name}"),
        note: "The band is the level of the first three nights, with the noise floor.".into(),
        x: Axis::titled(format!("night, from {} to {}", nights[0].0, last.0)),
        y: Axis::titled(configuration.unit().unwrap_or_default()),
        curves: vec![Curve::new(
            name,
            0,
            nights
                .iter()
                .enumerate()
                .map(|(night, (_, rate))| [night as f64 + 1.0, *rate]),
        )],
        marks: [band].into_iter().chain(bad).collect(),
        ..Chart::default()
    }));
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let found = &analysis.comparisons;
    content(
        found.configurations,
        &found.comparisons,
        &found.sweep,
        &analysis.settings,
    )
}

pub(crate) fn measurements(analysis: &Analysis) -> Vec<joblens_report::Measurement> {
    let own = analysis
        .comparisons
        .configurations
        .iter()
        .filter(|configuration| !configuration.is_stored() && configuration.unit().is_some());
    own.map(|configuration| configuration.measured.clone())
        .collect()
}

pub(crate) fn breach(analysis: &Analysis, allowed: Option<f64>, is_strict: bool) -> Option<String> {
    match analysis.comparisons.comparisons.first() {
        Some(comparison) => comparison.breach(allowed, is_strict),
        None => Some("one side has no log".into()),
    }
}
