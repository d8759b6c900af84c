//! The CTR tab and its findings.

pub(crate) mod charts;

use crate::Analysis;
use joblens_report::settings::ColumnRole as Role;
use joblens_report::text::{counted, file_name, shortest_names};
use joblens_report::{
    Block, Cell, Control, Finding, SettingKey, Settings, Tab, Table, TableId, Tone, number,
};

use super::tab::TabContent;
use crate::analysis::ctr::Evaluation;
use crate::analysis::ctr::breakdown::Breakdown;
use crate::analysis::ctr::metrics::{Grain, Metrics};
use crate::analysis::ctr::paired::Pair;
use crate::analysis::ctr::sets::Set;
use crate::common::stats::Z_95;
use crate::formats::predictions::rows::Rows;

const MAX_SHOWN: usize = 8;
/// A COPC within this of 1 is good enough, however sure the gap is.
const COPC_TOLERANCE: f64 = 0.05;
const MAX_PREVIEW_COLUMNS: usize = 30;
const PAIRS: TableId = TableId::new("model-pairs");
const AUC_AND_COPC: &str = "AUC is the chance that a click outscores a non-click. COPC is clicks over predicted clicks, and should be 1.";

fn content(
    Evaluation {
        files,
        sets,
        pairs,
        refusals,
    }: &Evaluation,
    settings: &Settings,
) -> TabContent {
    let mut content = TabContent::new(Tab::Ctr);
    let shown = &sets[..sets.len().min(MAX_SHOWN)];
    content
        .findings
        .extend(pairs.iter().map(|pair| pair_finding(pair, sets)));
    content
        .findings
        .extend(unpaired_finding(shown).filter(|_| pairs.is_empty()));
    for (index, set) in shown.iter().enumerate() {
        content.findings.push(finding(set, index == 0));
        content.findings.extend(
            set.breakdowns
                .iter()
                .filter_map(|breakdown| outlier_finding(set, breakdown)),
        );
    }
    content.findings.extend(
        refusals
            .iter()
            .take(MAX_SHOWN)
            .map(|text| Finding::new(joblens_report::Code::UNKNOWN, Tone::Warning, Tab::Ctr, text)),
    );
    content
        .blocks
        .extend(refusals.iter().map(|text| Block::Note(text.into())));
    if let Some(first) = pairs.first() {
        content.add_table(pair_table(pairs, sets));
        let names = sets.iter().map(|set| set.name.clone()).collect();
        content.add_picker(
            "Base model",
            SettingKey::BaseModel,
            names,
            &sets[first.base].name,
        );
    }
    content.blocks.extend(
        sets.chunks(MAX_SHOWN)
            .map(|sets| Block::Table(metric_table(sets))),
    );
    content
        .blocks
        .extend(charts::charts(shown).into_iter().map(Block::Chart));
    for set in shown {
        set.breakdowns
            .iter()
            .for_each(|breakdown| content.add_table(breakdown_table(set, breakdown)));
    }
    if let Some(file) = files
        .iter()
        .find(|(_, rows)| !rows.plan.is_usable())
        .or(files.first())
    {
        add_columns(*file, files, settings, &mut content);
        content.add_table(file_table(files, sets));
    }
    content
}

fn calibration(metrics: &Metrics) -> (Tone, String) {
    let (copc, rows_in_weight) = (metrics.copc(), metrics.sums.rows / metrics.sums.weight);
    let expected = metrics.sums.predicted * rows_in_weight;
    let margin = Z_95 * (copc * (1.0 - metrics.actual_ctr()) / expected).sqrt();
    let [value, low, high] = number::with_interval(copc, (copc - margin).max(0.0), copc + margin);
    let stated = format!("COPC {value}, 95% CI {low} to {high}");
    // Errors in opposite directions cancel in the COPC, and not in the tenths.
    let bins = &metrics.ranked.deciles;
    let misfit: f64 = bins
        .iter()
        .map(|bin| (bin.clicks - bin.expected).powi(2) / bin.expected * rows_in_weight)
        .sum();
    let is_bent = misfit > 3.0 * bins.len().max(4) as f64
        && metrics.calibration_error() > 2.0 * COPC_TOLERANCE * metrics.actual_ctr();
    match copc {
        _ if !copc.is_finite() => (Tone::Neutral, String::new()),
        _ if (copc - 1.0).abs() > margin.max(COPC_TOLERANCE) => (
            Tone::Warning,
            format!(
                " It predicts too {} clicks ({stated}).",
                if copc > 1.0 { "few" } else { "many" }
            ),
        ),
        _ if is_bent && metrics.grain != Grain::Buckets => (
            Tone::Warning,
            format!(" It is calibrated in total ({stated}), but not at each score."),
        ),
        _ if margin > 2.0 * COPC_TOLERANCE => (
            Tone::Neutral,
            format!(" There are too few clicks to judge its calibration ({stated})."),
        ),
        _ => (Tone::Neutral, format!(" It is calibrated ({stated}).")),
    }
}

fn finding(
    Set {
        name,
        paths,
        metrics,
        remarks,
        ..
    }: &Set,
    explains_terms: bool,
) -> Finding {
    let size = counted(metrics.sums.rows as u64, "row");
    let (tone, text) = match metrics.ranked.auc {
        None if metrics.sums.rows == 0.0 => (
            Tone::Warning,
            format!("{name}: AUC is undefined, as there are no rows."),
        ),
        None => (
            Tone::Warning,
            format!("{name}: AUC is undefined, as all {size} have the same label."),
        ),
        Some(auc) => {
            let ((value, interval), (tone, calibration)) = (auc.spelled(), calibration(metrics));
            let interval =
                interval.map_or(String::new(), |interval| format!(" (95% CI {interval})"));
            let files = if paths.len() > 1 && metrics.grain != Grain::Buckets {
                format!(" in {}", counted(paths.len(), "file"))
            } else {
                String::new()
            };
            (
                tone,
                format!("{name} has AUC {value}{interval}, over {size}{files}.{calibration}"),
            )
        }
    };
    let meaning = metrics
        .ranked
        .auc
        .filter(|_| explains_terms)
        .map(|_| AUC_AND_COPC.to_owned());
    Finding::new(joblens_report::Code::UNKNOWN, tone, Tab::Ctr, text).detail(
        remarks
            .iter()
            .cloned()
            .chain(meaning)
            .collect::<Vec<_>>()
            .join(" "),
    )
}

/// The difference, and its interval.
fn signed(pair: &Pair) -> [String; 2] {
    let [low, high] = pair.difference.interval.unwrap_or([f64::NAN; 2]);
    let decimals = (2.0 - (high - low).log10().floor()).clamp(3.0, 7.0);
    let signed = |value: f64| {
        format!(
            "{}{}",
            if value >= 0.0 { "+" } else { "" },
            number::fixed(
                value,
                if decimals.is_nan() {
                    4
                } else {
                    decimals as i32
                }
            )
        )
    };
    [
        signed(pair.difference.value),
        if low.is_nan() {
            "unknown".into()
        } else {
            format!("{} to {}", signed(low), signed(high))
        },
    ]
}

fn tone(pair: &Pair) -> Tone {
    match pair.verdict() {
        "better" => Tone::Good,
        "worse" => Tone::Bad,
        _ => Tone::Warning,
    }
}

fn pair_finding(pair: &Pair, sets: &[Set]) -> Finding {
    let ((base, other), [difference, interval]) = (
        (&sets[pair.base].name, &sets[pair.other].name),
        signed(pair),
    );
    let text = match pair.verdict() {
        "unclear" => {
            format!(
                "It is unclear whether {other} is better than {base}: AUC {difference} (95% CI {interval})."
            )
        }
        verdict => {
            format!("{other} is {verdict} than {base}: AUC {difference} (95% CI {interval}).")
        }
    };
    let left_out = if pair.left_out > 0 {
        format!(
            " Left out, for an id that is unmatched, repeated or labelled otherwise: {}.",
            counted(pair.left_out, "row")
        )
    } else {
        String::new()
    };
    Finding::new(joblens_report::Code::UNKNOWN, tone(pair), Tab::Ctr, text)
        .table(PAIRS)
        .detail(format!(
            "By DeLong’s paired test on the same {}.{left_out}",
            counted(pair.rows, "row")
        ))
}

/// Two sets of one size are likely meant to be compared.
fn unpaired_finding(sets: &[Set]) -> Option<Finding> {
    let [a, b] = sets else { return None };
    let lacks_ids = |set: &Set| set.files.iter().any(|rows| rows.least_id.is_none());
    (a.metrics.sums.rows == b.metrics.sums.rows && (lacks_ids(a) || lacks_ids(b))).then(|| {
        Finding::new(
            joblens_report::Code::UNKNOWN,
            Tone::Neutral,
            Tab::Ctr,
            format!("{} is not tested against {}.", b.name, a.name),
        )
        .detail("That needs a column of row ids in both, or both scores in one file.")
    })
}

fn pair_table(pairs: &[Pair], sets: &[Set]) -> Table {
    let row = |pair: &Pair| {
        let [difference, interval] = signed(pair);
        let verdict = Cell::from(pair.verdict()).tone(tone(pair));
        let (names, p) = (
            [pair.other, pair.base].map(|set| Cell::from(&sets[set].name)),
            Cell::number(pair.p, number::significant(pair.p, 2)),
        );
        [
            names.into(),
            vec![
                Cell::number(pair.difference.value, difference),
                interval.into(),
                verdict,
                p,
                Cell::count(pair.rows),
            ],
        ]
        .concat()
    };
    Table::new("Models on the same rows", &["Model", "Against", "AUC difference", "95% interval", "Verdict", "p", "Rows"], pairs.iter().map(row)).id(PAIRS)
    .note("Better or worse: the whole interval of the difference lies on one side of 0. p is the chance of so large a difference between equally good models.")
}

fn outlier_finding(set: &Set, breakdown: &Breakdown) -> Option<Finding> {
    let outlier = breakdown.outlier.as_ref()?;
    let [own, usual] = [outlier.own, outlier.usual].map(|value| number::significant(value, 3));
    let (by, name, metric) = (
        &breakdown.by,
        &breakdown.parts[outlier.position].name,
        outlier.metric,
    );
    Some(Finding::new(
        joblens_report::Code::UNKNOWN,
        Tone::Warning,
        Tab::Ctr,
        format!(
            "In {}, the {by} {name} stands out: {metric} {own}, against {usual} for the others.",
            set.name
        ),
    ))
}

fn exact(value: f64) -> Cell {
    if value.is_finite() {
        Cell::number(value, number::significant(value, 6))
    } else {
        Cell::unknown()
    }
}

fn metric_table(sets: &[Set]) -> Table {
    type Entry = (&'static str, &'static str, fn(&Metrics) -> Cell);
    let entries: [Entry; 16] = [
        (
            "AUC",
            "The chance that a click outscores a non-click; a tie counts half.",
            |metrics| match metrics.if_fine(metrics.ranked.auc) {
                Some(None) => if metrics.sums.rows > 0.0 {
                    "undefined: one class"
                } else {
                    "undefined: no rows"
                }
                .into(),
                auc => exact(auc.flatten().map_or(f64::NAN, |auc| auc.value)),
            },
        ),
        (
            "Bucketed AUC",
            "The same from buckets of scores, as Paddle has it; 0.5 with one class.",
            |metrics| exact(metrics.bucket_auc),
        ),
        (
            "Its error",
            "The bucketed AUC less the exact one.",
            |metrics| {
                metrics
                    .exact_auc()
                    .filter(|_| !metrics.has_logits())
                    .map_or_else(Cell::unknown, |auc| {
                        Cell::number(
                            metrics.bucket_auc - auc.value,
                            number::fixed(metrics.bucket_auc - auc.value, 6),
                        )
                    })
            },
        ),
        (
            "GAUC",
            "The mean of each user’s own AUC, by their rows; users with one label have none.",
            |metrics| {
                metrics.gauc.map_or_else(Cell::unknown, |gauc| {
                    Cell::number(
                        gauc.value,
                        format!(
                            "{} ({})",
                            exact(gauc.value).text.as_str(),
                            counted(gauc.users, "user")
                        ),
                    )
                })
            },
        ),
        (
            "Average precision",
            "The area under the precision-recall curve.",
            |metrics| {
                exact(
                    metrics
                        .if_fine(metrics.ranked.average_precision)
                        .unwrap_or(f64::NAN),
                )
            },
        ),
        (
            "Log loss",
            "The mean of minus the log of the chance given to what happened.",
            |metrics| exact(metrics.mean(metrics.sums.logloss)),
        ),
        (
            "Normalised entropy",
            "The log loss over that of always predicting the mean CTR; lower is better.",
            |metrics| exact(metrics.normalised_entropy()),
        ),
        ("Actual CTR", "The share of rows with a click.", |metrics| {
            exact(metrics.actual_ctr())
        }),
        ("Predicted CTR", "The mean score.", |metrics| {
            exact(metrics.mean(metrics.sums.predicted))
        }),
        (
            "COPC",
            "Actual over predicted CTR; above 1 the model predicts too few clicks.",
            |metrics| exact(metrics.copc()),
        ),
        (
            "Calibration error",
            "The mean distance between actual and predicted CTR, over tenths of the rows.",
            |metrics| exact(metrics.calibration_error()),
        ),
        (
            "Bucket error",
            "The mean relative error of the CTR among rows of like scores.",
            |metrics| {
                metrics
                    .bucket_error
                    .map_or(Cell::number(0.0, "0 (too few rows)"), exact)
            },
        ),
        (
            "MAE",
            "The mean distance between score and label.",
            |metrics| exact(metrics.mean(metrics.sums.absolute)),
        ),
        (
            "RMSE",
            "The root of the mean squared distance.",
            |metrics| exact(metrics.mean(metrics.sums.squared).sqrt()),
        ),
        (
            "Mean q",
            "The mean of the q column or, as in Paddle, of the score’s sigmoid.",
            |metrics| exact(metrics.mean(metrics.q)),
        ),
        ("Instances", "Rows with a label and a score.", |metrics| {
            Cell::count(metrics.sums.rows as u64)
        }),
    ];
    let rows = entries.into_iter().filter_map(|(name, meaning, cell)| {
        let cells: Vec<Cell> = sets.iter().map(|set| cell(&set.metrics)).collect();
        cells
            .iter()
            .any(|cell| *cell != Cell::unknown())
            .then(|| [vec![name.into()], cells, vec![meaning.into()]].concat())
    });
    let columns: Vec<&str> = ["Metric"]
        .into_iter()
        .chain(sets.iter().map(|set| set.name.as_str()))
        .chain(["Meaning"])
        .collect();
    Table::new("Metrics", &columns, rows).note(
        "Over the rows of all workers together, which is not the mean of the workers’ metrics.",
    )
}

fn breakdown_table(set: &Set, breakdown: &Breakdown) -> Table {
    let rows = breakdown.parts.iter().enumerate().map(|(position, part)| {
        let is_outlier = breakdown
            .outlier
            .as_ref()
            .is_some_and(|outlier| outlier.position == position);
        let (auc, interval) = part.auc.map_or(("undefined".into(), None), |auc| {
            (Cell::number(auc.value, auc.spelled().0), auc.spelled().1)
        });
        let known = |value: f64| Cell::measure(Some(value).filter(|value| value.is_finite()));
        let name = Cell::from(&part.name).tone(if is_outlier {
            Tone::Warning
        } else {
            Tone::Neutral
        });
        vec![
            name,
            auc,
            interval.map_or_else(Cell::unknown, Cell::from),
            known(part.copc),
            known(part.ctr),
            Cell::count(part.rows),
        ]
    });
    Table::new(
        format!("{} by {}", set.name, breakdown.by),
        &["Part", "AUC", "95% interval", "COPC", "Actual CTR", "Rows"],
        rows,
    )
    .note(match breakdown.outlier {
        Some(_) => AUC_AND_COPC.into(),
        None => {
            format!("None differs from the others by more than chance explains. {AUC_AND_COPC}")
        }
    })
    .without_empty_columns()
}

fn add_columns(
    (path, Rows { plan, .. }): (&str, &Rows),
    files: &[(&str, &Rows)],
    settings: &Settings,
    content: &mut TabContent,
) {
    let mut names = vec![Role::NONE.to_owned()];
    for name in files.iter().flat_map(|(_, rows)| &rows.plan.names) {
        names.extend((!names.contains(name)).then(|| name.clone()));
    }
    let control = |role: Role| {
        let own = plan
            .column(role)
            .map_or(Role::NONE, |column| &plan.names[column]);
        let value = settings
            .ctr
            .columns
            .get(&role)
            .map(String::as_str)
            .filter(|chosen| names.iter().any(|name| name == chosen))
            .unwrap_or(own);
        Control::choice(role.title(), SettingKey::Column(role), names.clone(), value)
    };
    let mut controls: Vec<Control> = Role::ALL.map(control).into();
    controls.push(Control::number(
        "Buckets",
        SettingKey::Buckets,
        plan.buckets as f64,
    ));
    content
        .blocks
        .extend([Block::Heading("Columns".into()), Block::Controls(controls)]);
    let role_of = |column: usize| {
        Role::ALL
            .into_iter()
            .find(|role| plan.column(*role) == Some(column))
    };
    let shown: Vec<usize> = (0..plan.names.len())
        .filter(|column| *column < MAX_PREVIEW_COLUMNS || role_of(*column).is_some())
        .collect();
    let title = |column: &usize| {
        role_of(*column).map_or(plan.names[*column].clone(), |role| {
            format!("{} → {}", plan.names[*column], role.name())
        })
    };
    let rows = plan.preview.iter().map(|row| {
        shown
            .iter()
            .map(|column| Cell::from(&row[*column]))
            .collect()
    });
    let table = Table {
        columns: shown.iter().map(title).collect(),
        ..Table::new(format!("The first rows of {}", file_name(path)), &[], rows)
    };
    content.add_table(table.own());
}

fn file_table(files: &[(&str, &Rows)], sets: &[Set]) -> Table {
    let names = shortest_names(&files.iter().map(|(path, _)| *path).collect::<Vec<_>>());
    let rows = files.iter().zip(names).map(|((path, rows), name)| {
        let group = sets
            .iter()
            .find(|set| set.paths.contains(path))
            .map_or("", |set| &set.group);
        let control = Control::text(
            format!("Set of {name}"),
            SettingKey::PredictionSet(path.to_string()),
            group,
        );
        let columns: Vec<String> = Role::ALL
            .into_iter()
            .filter_map(|role| {
                Some(format!(
                    "{}: {}",
                    role.name(),
                    rows.plan.names[rows.plan.column(role)?]
                ))
            })
            .collect();
        vec![
            name.into(),
            Cell::from(group).control(control),
            Cell::count(rows.len()),
            Cell::count(rows.skipped),
            columns.join(", ").into(),
        ]
    });
    Table::new(
        "Prediction files",
        &["File", "Set", "Rows", "Skipped", "Columns"],
        rows,
    )
    .note("Files of one set are merged.")
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    content(&analysis.ctr().evaluation, &analysis.settings)
}
