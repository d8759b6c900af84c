//! The sweep's table, its best cell, and the scaling plots.

use std::collections::{BTreeMap, BTreeSet};

use joblens_report::chart::{Axis, Curve, GREY, Mark};
use joblens_report::settings::SweepMethod;
use joblens_report::text::{counted, natural_order};
use joblens_report::{
    Block, Cell, Chart, Control, Finding, SettingKey, Tab, Table, TableId, Tone, number,
};

use crate::analysis::compare::names::{BATCH_SIZE, GPUS};
use crate::analysis::compare::sweep::{Sweep, SweepCell};
use crate::formats::log::FailureKind;
use crate::output::report::tab::TabContent;

const MAX_CURVES: usize = 8;
pub const SWEEP: TableId = TableId::new("sweep");
pub const PENDING: TableId = TableId::new("pending");
const EFFICIENCY: &str =
    "Efficiency is the throughput of each device, as a share of that at the smallest size.";

pub(crate) fn add(sweep: &Sweep, content: &mut TabContent) {
    if sweep.cells.is_empty() {
        return;
    }
    // Totals of different models or units say nothing about each other.
    let mut best: BTreeMap<(&str, &str), &SweepCell> = BTreeMap::new();
    let total = |cell: &SweepCell| cell.total.or(cell.rate).map_or(0.0, |total| total.value);
    for cell in sweep.cells.iter().filter(|cell| cell.rate.is_some()) {
        let leader = best
            .entry((&cell.configuration.parameters.model, &cell.unit))
            .or_insert(cell);
        *leader = if total(cell) > total(leader) {
            cell
        } else {
            leader
        };
    }
    best.retain(|(model, _), _| {
        sweep
            .cells
            .iter()
            .filter(|cell| cell.configuration.parameters.model == *model)
            .count()
            > 1
    });
    content
        .findings
        .extend(best.values().take(3).filter_map(|cell| finding(cell)));

    let mut units: BTreeMap<&str, Vec<&SweepCell>> = BTreeMap::new();
    sweep
        .cells
        .iter()
        .filter(|cell| cell.efficiency.is_some())
        .for_each(|cell| units.entry(&cell.unit).or_default().push(cell));
    for (unit, cells) in units {
        content
            .blocks
            .extend(scaling_charts(unit.trim_end_matches("/GPU"), &cells).map(Block::Chart));
    }

    content.blocks.push(Block::Controls(vec![Control::variant(
        "Method",
        SettingKey::SweepMethod,
        if sweep.is_classic {
            SweepMethod::Classic
        } else {
            SweepMethod::Steady
        },
    )]));
    content.add_table(table(sweep, &best.into_values().collect::<Vec<_>>()));
    content.add_table(
        Table::new(
            "Not run yet",
            &["Cell"],
            sweep
                .pending()
                .iter()
                .map(|cell| vec![cell.spelled().into()]),
        )
        .id(PENDING),
    );
}

fn finding(best: &SweepCell) -> Option<Finding> {
    let (value, interval) = best.total.or(best.rate)?.spelled();
    let unit = if best.total.is_some() {
        format!("{} in all", best.unit.trim_end_matches("/GPU"))
    } else {
        best.unit.clone()
    };
    let interval = interval.map_or(String::new(), |interval| format!(" (95% CI {interval})"));
    let text = format!(
        "The best configuration is {}, at {value} {unit}{interval}.",
        best.configuration.parameters.spelled()
    );
    let efficiency = best.efficiency.map(|efficiency| {
        format!(
            "That is {} of ideal scaling from the smallest size.",
            number::percent(efficiency)
        )
    });
    Some(
        Finding::new(
            joblens_report::Code::UNKNOWN,
            Tone::Neutral,
            Tab::Compare,
            text,
        )
        .table(SWEEP)
        .detail(efficiency.unwrap_or_default()),
    )
}

fn table(sweep: &Sweep, best: &[&SweepCell]) -> Table {
    let values_of = |key: &String| {
        sweep
            .cells
            .iter()
            .map(|cell| cell.configuration.parameters.values.get(key))
            .collect::<BTreeSet<_>>()
            .len()
    };
    let keys: BTreeSet<&String> = sweep
        .cells
        .iter()
        .flat_map(|cell| cell.configuration.parameters.values.keys())
        .collect();
    let varied: Vec<&str> = keys
        .into_iter()
        .filter(|key| ![GPUS, BATCH_SIZE].contains(&key.as_str()) && values_of(key) > 1)
        .map(String::as_str)
        .collect();
    let row = |cell: &SweepCell| {
        let configuration = cell.configuration;
        let mut row = vec![Cell::from(&configuration.parameters.model)];
        row.extend(
            [cell.batch_size(), configuration.gpus]
                .map(|count| count.map_or_else(Cell::unknown, Cell::count)),
        );
        row.extend(varied.iter().map(|key| {
            configuration
                .parameters
                .values
                .get(*key)
                .map_or_else(Cell::unknown, |text| Cell {
                    value: text.parse().ok().filter(|value: &f64| value.is_finite()),
                    ..text.into()
                })
        }));
        let cause = configuration
            .runs
            .iter()
            .find_map(|run| configuration.verdict(run).cause.as_ref())
            .filter(|_| cell.rate.is_none());
        let failure = cause.map(|cause| {
            let text = if matches!(cause.kind, FailureKind::GpuOom | FailureKind::HostOom) {
                "failed: out of memory"
            } else {
                "failed"
            };
            Cell::from(text)
                .tone(Tone::Bad)
                .evidence(joblens_report::Evidence::new(&*cause.path, cause.line))
        });
        let is_best = best
            .iter()
            .any(|best| best.configuration.name == configuration.name);
        row.extend([
            cell.rate.map_or_else(Cell::unknown, |rate| {
                Cell::number(rate.value, rate.spelled().0)
            }),
            cell.rate
                .and_then(|rate| rate.spelled().1)
                .map_or_else(Cell::unknown, Cell::from),
            Cell::from(
                if configuration.is_per_device() && !cell.unit.ends_with("/GPU") {
                    format!("{}/GPU", cell.unit)
                } else {
                    cell.unit.clone()
                },
            ),
            cell.total.map_or_else(Cell::unknown, |total| {
                Cell::number(total.value, total.spelled().0)
            }),
            cell.efficiency.map_or_else(Cell::unknown, |efficiency| {
                Cell::number(efficiency, number::percent(efficiency))
            }),
            Cell::count(configuration.runs.len() as u64),
            failure.unwrap_or_else(|| {
                if is_best {
                    Cell::from("best").tone(Tone::Good)
                } else {
                    Cell::default()
                }
            }),
        ]);
        row
    };
    let columns = [
        &["Model", "Batch size", "GPUs"],
        &varied[..],
        &[
            "Throughput",
            "95% interval",
            "Unit",
            "In all",
            "Efficiency",
            "Runs",
            "Result",
        ],
    ]
    .concat();
    let note = match sweep.is_classic {
        true => {
            "As process_logs.py has it: the plain mean without the first and the last step. Its interval is too narrow."
        }
        false => {
            "Repeats are pooled, and are the unit of the interval. Per-device figures are multiplied for the total; others are not."
        }
    };
    Table::new("Sweep", &columns, sweep.cells.iter().map(row))
        .id(SWEEP)
        .note(format!("{note} {EFFICIENCY}"))
        .without_empty_columns()
}

fn scaling_charts(unit: &str, cells: &[&SweepCell]) -> [Chart; 2] {
    let x = Axis {
        log: true,
        ..Axis::titled(
            if cells.iter().all(|cell| cell.configuration.gpus.is_some()) {
                "GPUs"
            } else {
                "nodes"
            },
        )
    };
    let chart = |id: &str, title: &str, y| Chart {
        id: format!("{id} {unit}"),
        title: title.into(),
        x: x.clone(),
        y,
        ..Chart::default()
    };
    let mut scaling = chart(
        "scaling",
        "Scaling",
        Axis {
            log: true,
            ..Axis::titled(format!("{unit} in all"))
        },
    );
    let mut efficiency = chart(
        "efficiency",
        "Scaling efficiency",
        Axis::titled("% of ideal"),
    );
    efficiency.note = EFFICIENCY.into();
    let mut lines: BTreeMap<String, Vec<(f64, &SweepCell)>> = BTreeMap::new();
    cells.iter().for_each(|cell| {
        lines
            .entry(cell.scaling_name())
            .or_default()
            .extend(cell.size().map(|size| (size as f64, *cell)))
    });
    let mut lines: Vec<_> = lines.into_iter().collect();
    lines.sort_by(|a, b| natural_order(&a.0, &b.0));
    if lines.len() > MAX_CURVES {
        scaling.note = format!("Showing {MAX_CURVES} of {}.", counted(lines.len(), "line"));
    }
    // A legend needs only the words in which the names differ.
    let is_shared = |word: &&str| {
        lines.len() > 1
            && lines
                .iter()
                .all(|(name, _)| name.split(' ').any(|other| other == *word))
    };
    for (color, (name, line)) in lines.iter().take(MAX_CURVES).enumerate() {
        let name = name
            .split(' ')
            .filter(|word| !is_shared(word))
            .collect::<Vec<_>>()
            .join(" ");
        let points = |y: &dyn Fn(&SweepCell) -> Option<f64>| {
            line.iter()
                .filter_map(|(size, cell)| Some([*size, y(cell)?]))
                .collect::<Vec<_>>()
        };
        scaling.curves.push(Curve::new(
            if color == 0 { "ideal" } else { "" },
            GREY,
            points(&|cell| Some(cell.total?.value / cell.efficiency?)),
        ));
        scaling.curves.push(Curve::new(
            &name,
            color,
            points(&|cell| Some(cell.total?.value)),
        ));
        scaling.marks.extend(line.iter().filter_map(|(size, cell)| {
            Some(Mark::Whisker {
                color,
                x: *size,
                y: cell.total?.interval?,
            })
        }));
        efficiency
            .curves
            .extend((color == 0).then(|| Curve::new("ideal", GREY, points(&|_| Some(100.0)))));
        efficiency.curves.push(Curve::new(
            &name,
            color,
            points(&|cell| Some(100.0 * cell.efficiency?)),
        ));
    }
    [scaling, efficiency]
}
