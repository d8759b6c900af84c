//! The Programs tab and its findings.

pub(crate) mod contents;

use crate::Analysis;
use joblens_report::text::{counted, printable};
use joblens_report::{
    Block, Cell, Control, Figure, Finding, SettingKey, Settings, Tab, Table, Tone, number,
};

use self::contents::{Contents, blocks, limited, searcher};
use super::tab::TabContent;
use crate::analysis::programs::checks::Mismatch;
use crate::analysis::programs::saved::expected;
use crate::analysis::programs::study::{Checked, NONE, Saved, Study};
use crate::formats::program::types::Dialect;

const MAX_ROWS: usize = 500;
const MAX_FINDINGS: usize = 12;
const MAX_IN_A_FINDING: usize = 3;

fn content(study: &Study, settings: &Settings) -> TabContent {
    let mut content = TabContent {
        findings: findings(study),
        blocks: summary(study, MAX_ROWS),
        tab: Tab::Programs,
    };
    content.findings.truncate(MAX_FINDINGS);
    let search = settings.programs.search.as_deref().unwrap_or_default();
    let search = Control::text("Search", SettingKey::ProgramSearch, search);
    let chosen = study
        .programs
        .iter()
        .find(|checked| Some(checked.path) == settings.programs.shown.as_deref());
    if let Some(Checked {
        path,
        name,
        program,
        ..
    }) = chosen.or(study.programs.first())
    {
        let paths = study
            .programs
            .iter()
            .map(|checked| checked.path.into())
            .collect();
        let dialect = match crate::output::program_export::dialect(program, settings) {
            Dialect::Paddle2 => joblens_report::settings::PaddleVersion::Paddle2,
            Dialect::Paddle3 => joblens_report::settings::PaddleVersion::Paddle3,
        };
        let mut exports = vec![Control::variant(
            "Export for",
            SettingKey::ProgramDialect,
            dialect,
        )];
        let download = |name| Control::download(path, name);
        exports.extend(
            crate::output::program_export::file_names(program)
                .into_iter()
                .map(download),
        );
        let choice = Control::choice("Program", SettingKey::ShownProgram, paths, *path);
        content.blocks.extend([
            Block::Heading(format!("Inside {}", printable(name))),
            Block::Controls(exports),
            Block::Controls(vec![choice, search]),
        ]);
        let contents = Contents::of(path, program, MAX_ROWS);
        let selection = settings
            .programs
            .selections
            .get(*path)
            .map(String::as_str)
            .and_then(|target| contents.selection(target));
        if let Some(selection) = selection {
            let clear = Control::button(
                "Clear the selection",
                SettingKey::ProgramSelection(path.to_string()),
                "",
            );
            content
                .blocks
                .extend(selection.into_iter().chain([Block::Controls(vec![clear])]));
        }
        content.blocks.extend(contents.tables(settings));
    } else if !study.saved.is_empty() {
        content.blocks.push(Block::Controls(vec![search]));
    }
    content
        .blocks
        .extend(blocks([tensor_table(study, settings, MAX_ROWS)]));
    content
}

/// Worst first.
pub(crate) fn findings(study: &Study) -> Vec<Finding> {
    let programs = study
        .programs
        .iter()
        .map(|checked| program_finding(study, checked));
    let mut findings: Vec<Finding> = programs
        .chain(study.saved.iter().map(|set| saved_finding(study, set)))
        .collect();
    findings.sort_by_key(|finding| finding.tone);
    findings
}

fn failure(subject: String, mismatches: &[Mismatch]) -> Finding {
    if let [only] = mismatches {
        return Finding::new(
            joblens_report::Code::UNKNOWN,
            Tone::Bad,
            Tab::Programs,
            format!("{subject}: {}.", only.text),
        );
    }
    let mut texts: Vec<String> = mismatches
        .iter()
        .take(MAX_IN_A_FINDING)
        .map(|one| one.text.clone())
        .collect();
    let more = mismatches.len() - texts.len();
    texts.extend((more > 0).then(|| format!("and {} more", number::count(more as u64))));
    Finding::new(
        joblens_report::Code::UNKNOWN,
        Tone::Bad,
        Tab::Programs,
        format!("{subject}: {}.", counted(mismatches.len(), "problem")),
    )
    .detail(texts.join("; ") + ".")
}

fn program_finding(
    study: &Study,
    Checked {
        name,
        program,
        training,
        mismatches,
        ..
    }: &Checked,
) -> Finding {
    let (name, persistables) = (printable(name), program.persistables().len());
    let Some(training) = training.map(|training| printable(study.programs[training].name)) else {
        let text = format!(
            "{name} is a {}program of {} and {} ({} persistable).",
            if program.has_gradients() {
                "training "
            } else {
                ""
            },
            counted(program.operators.len(), "operator"),
            counted(program.variables.len(), "variable"),
            number::count(persistables as u64)
        );
        return Finding::new(
            joblens_report::Code::UNKNOWN,
            Tone::Neutral,
            Tab::Programs,
            text,
        );
    };
    if !mismatches.is_empty() {
        return failure(
            format!("{name} does not match its training program {training}"),
            mismatches,
        );
    }
    let text = format!(
        "{name} matches its training program {training} in {}.",
        counted(persistables, "persistable variable")
    );
    Finding::new(
        joblens_report::Code::UNKNOWN,
        Tone::Good,
        Tab::Programs,
        text,
    )
}

fn saved_finding(
    study: &Study,
    Saved {
        name,
        program,
        tensors,
        mismatches,
        ..
    }: &Saved,
) -> Finding {
    let subject = format!("The variables saved in {}", printable(name));
    let Some(owner) = program.map(|owner| &study.programs[owner]) else {
        if !mismatches.is_empty() {
            return failure(format!("{subject} are not sound"), mismatches);
        }
        let text = format!(
            "{subject} have no NaN or infinity ({}).",
            counted(tensors.len(), "tensor")
        );
        return Finding::new(
            joblens_report::Code::UNKNOWN,
            Tone::Neutral,
            Tab::Programs,
            text,
        )
        .detail("No program goes with them to check their shapes.");
    };
    if !mismatches.is_empty() {
        return failure(
            format!("{subject} fail the check against {}", printable(owner.name)),
            mismatches,
        );
    }
    let checked = expected(owner.program).len();
    let text = format!(
        "{subject} match {}: {}, no NaN or infinity.",
        printable(owner.name),
        counted(checked, "tensor")
    );
    let remarks = [
        (
            tensors.len().saturating_sub(checked),
            "Not used by the program",
            "saved tensor",
        ),
        (
            owner.program.persistables().len() - checked,
            "Not checked, as sparse or not a tensor",
            "persistable variable",
        ),
    ];
    let remarks = remarks.iter().filter(|(count, ..)| *count > 0);
    let remarks: Vec<String> = remarks
        .map(|(count, why, noun)| format!("{why}: {}.", counted(*count, noun)))
        .collect();
    Finding::new(
        joblens_report::Code::UNKNOWN,
        Tone::Good,
        Tab::Programs,
        text,
    )
    .detail(remarks.join(" "))
}

/// The mismatches, what goes with what, and the metrics in the saved counters.
pub(crate) fn summary(study: &Study, most_rows: usize) -> Vec<Block> {
    let partner = |label: &str,
                   key: fn(String) -> SettingKey,
                   path: &str,
                   name: &str,
                   chosen: Option<usize>| {
        let chosen = chosen.map(|index| &study.programs[index]);
        let others = study
            .programs
            .iter()
            .map(|other| other.path)
            .filter(|other| *other != path);
        let choices = [NONE].into_iter().chain(others).map(String::from).collect();
        let control = Control::choice(
            format!("{label} {name}"),
            key(path.into()),
            choices,
            chosen.map_or(NONE, |one| one.path),
        );
        Cell::from(chosen.map_or(NONE, |one| one.name)).control(control)
    };
    let count = |count: usize| Cell::count(count as u64);
    let mismatches: Vec<_> = study.mismatches().collect();
    let columns = [
        "Program",
        "Form",
        "Blocks",
        "Operators",
        "Variables",
        "Persistable",
        "Pruned from",
    ];
    let mut summary = blocks([
        limited(
            "Mismatches",
            &["In", "Mismatch"],
            &mismatches,
            most_rows,
            |(name, mismatch)| vec![(*name).into(), Cell::from(&mismatch.text).tone(Tone::Bad)],
        ),
        limited(
            "Programs",
            &columns,
            &study.programs,
            most_rows,
            |Checked {
                 path,
                 name,
                 program,
                 training,
                 ..
             }| {
                vec![
                    (*name).into(),
                    program.form.name().into(),
                    count(program.blocks),
                    count(program.operators.len()),
                    count(program.variables.len()),
                    count(program.persistables().len()),
                    partner(
                        "Training program of",
                        SettingKey::TrainingProgram,
                        path,
                        name,
                        *training,
                    ),
                ]
            },
        ),
        limited(
            "Saved variables",
            &["Saved in", "Tensors", "Checked against"],
            &study.saved,
            most_rows,
            |set| {
                let owner = partner(
                    "Program of",
                    SettingKey::SavedProgram,
                    set.path,
                    set.name,
                    set.program,
                );
                vec![set.name.into(), count(set.tensors.len()), owner]
            },
        ),
    ]);
    let counters = study
        .saved
        .iter()
        .flat_map(|set| set.counters.iter().map(|counters| (set.name, counters)));
    for (name, counters) in counters.take(MAX_FINDINGS) {
        let (name, buckets) = (printable(name), printable(counters.variables[0].1));
        let figure = |&(key, title, value): &(&str, &str, Option<f64>)| {
            let text = if key == "ins_num" {
                number::count(value? as u64)
            } else {
                number::significant(value?, 4)
            };
            Some(Figure::new(title, text, ""))
        };
        summary.extend([
            Block::Note(
                format!("From the counters that one worker saved in {name} ({buckets} and its companions):").into(),
            ),
            Block::Figures(counters.metrics.iter().filter_map(figure).collect()),
        ]);
    }
    summary
}

pub(crate) fn tensor_table(study: &Study, settings: &Settings, most_rows: usize) -> Table {
    let is_wanted = searcher(settings);
    let all = study.saved.iter().flat_map(|set| {
        set.tensors
            .iter()
            .map(|(name, tensor)| (set.name, *name, *tensor))
    });
    let tensors: Vec<_> = all
        .filter(|(_, name, _)| is_wanted(&[name.unwrap_or_default()]))
        .collect();
    let faults = |count: u64| {
        if count > 0 {
            Cell::count(count).tone(Tone::Bad)
        } else {
            Cell::default()
        }
    };
    let columns = [
        "Variable",
        "Saved in",
        "Type",
        "Shape",
        "Min",
        "Max",
        "Sum",
        "NaN",
        "Infinite",
        "Bytes missing",
    ];
    limited(
        "Saved tensors",
        &columns,
        &tensors,
        most_rows,
        |(set, name, tensor)| {
            vec![
                name.map_or_else(
                    || format!("at byte {}", number::count(tensor.offset)),
                    printable,
                )
                .into(),
                if study.saved.len() > 1 { set } else { "" }.into(),
                tensor.layout.element.element_name().into(),
                tensor.layout.shape_text().into(),
                Cell::measure(tensor.range.map(|[least, _]| least)),
                Cell::measure(tensor.range.map(|[_, greatest]| greatest)),
                Cell::measure(tensor.range.map(|_| tensor.sum)),
                faults(tensor.nans),
                faults(tensor.infinities),
                faults(tensor.missing_bytes),
            ]
        },
    )
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    match &analysis.programs().study {
        Some(study) => content(study, &analysis.settings),
        None => TabContent::new(Tab::Programs),
    }
}
