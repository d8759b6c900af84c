//! The Files tab: what each file was taken for, and what in it was skipped.

use std::collections::HashMap;

use joblens_report::text::{counted, file_name, shortest_names};
use joblens_report::{
    Block, Cell, Code, Control, Evidence, Finding, Measurement, SettingKey, Tab, Table, Tone,
    number, text,
};

use super::tab::TabContent;
use crate::Analysis;
use crate::formats::{Kind, ParsedFile};
use crate::runs::{MAX_PAIRS, Matching};
use crate::source::{Ancillary, Problem, ProblemKind};

const NOT_UNDERSTOOD: Code = Code::new("files-not-understood");
const NOT_MATCHED: Code = Code::new("runs-not-matched");
const NO_INPUT: Code = Code::new("no-input");
const PROBLEMS: Code = Code::new("file-problems");

/// The encodings that the page offers, by their WHATWG labels. The first is the default.
const ENCODINGS: [&str; 14] = [
    "utf-8",
    "windows-1252",
    "windows-1250",
    "windows-1251",
    "koi8-r",
    "windows-1254",
    "gbk",
    "gb18030",
    "big5",
    "shift_jis",
    "euc-jp",
    "euc-kr",
    "utf-16le",
    "utf-16be",
];

pub(super) fn present(analysis: &Analysis) -> TabContent {
    let mut content = TabContent::new(Tab::Files);
    let files: Vec<&ParsedFile> = analysis.files.iter().map(|file| &**file).collect();
    if files.is_empty() {
        return content;
    }
    content.findings.extend(unknown_files(&files));
    content.findings.extend(lack_of_inputs(&files));
    content.findings.extend(troubled_files(&files, analysis));
    content.findings.extend(unmatched_runs(analysis));

    let paths: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
    let named = || files.iter().copied().zip(shortest_names(&paths));
    let problems = named().flat_map(|(file, name)| problem_rows(file, name));
    content.add_table(Table::new(
        "Problems",
        &["File", "Line", "Problem"],
        problems,
    ));

    let encoding = analysis
        .settings
        .files
        .encoding
        .as_deref()
        .unwrap_or(ENCODINGS[0]);
    let encodings = ENCODINGS.map(String::from).into();
    let choice = Control::choice("Encoding", SettingKey::Encoding, encodings, encoding);
    content.blocks.push(Block::Controls(vec![choice]));

    let mut kinds: Vec<String> = Kind::ALL.iter().map(|kind| kind.name().into()).collect();
    kinds.push(Kind::UNKNOWN.into());
    kinds.sort();
    let rows = named().map(|(file, name)| {
        let is_chosen = analysis.settings.files.kinds.contains_key(&file.path);
        file_row(file, name, choices(file, is_chosen, &kinds))
    });
    let rows = rows.chain(analysis.settings.kept_baselines().map(baseline_row));
    content.add_table(Table::new(
        "Files",
        &["File", "Kind", "Size", "Problems", ""],
        rows,
    ));
    content.blocks.extend(copies_note(&files));
    content
}

fn unknown_files(files: &[&ParsedFile]) -> Option<Finding> {
    let unknown = || files.iter().filter(|file| file.is_unknown());
    let first = unknown().next()?;
    let count = unknown().count();
    let tone = if files.iter().all(|file| file.content.is_none()) {
        Tone::Bad
    } else {
        Tone::Warning
    };
    let text = format!(
        "Not understood: {} of {}.",
        number::count(count as u64),
        counted(files.len(), "file")
    );
    Some(with_example(
        Finding::new(NOT_UNDERSTOOD, tone, Tab::Files, text),
        first,
    ))
}

/// Where all files are merely listed, the report would otherwise say nothing.
fn lack_of_inputs(files: &[&ParsedFile]) -> Option<Finding> {
    if files.iter().any(|file| file.ancillary.is_none()) {
        return None;
    }
    let first = files.first()?;
    let reason = first.ancillary?.refusal().message;
    let text = "There is no log, trace or other input among the files.";
    let finding = Finding::new(NO_INPUT, Tone::Bad, Tab::Files, text);
    Some(finding.detail(text![file_name(&first.path), ": ", reason, "."]))
}

fn unmatched_runs(analysis: &Analysis) -> Option<Finding> {
    let text = "A run may be listed twice: there are too many trackers’ runs and logs to match.";
    let limit = number::count(MAX_PAIRS as u64);
    let detail = format!("The limit is {limit} pairs of them. Open fewer folders at once.");
    (analysis.runs.matching == Matching::TooManyPairs)
        .then(|| Finding::new(NOT_MATCHED, Tone::Warning, Tab::Files, text).detail(detail))
}

fn copies_note(files: &[&ParsedFile]) -> Option<Block> {
    let is_copy = |file: &&ParsedFile| file.ancillary == Some(Ancillary::Copy);
    let text = "A copy has the content of the file beside it, packed otherwise. That counts once.";
    files.iter().any(is_copy).then(|| Block::Note(text.into()))
}

fn troubled_files(files: &[&ParsedFile], analysis: &Analysis) -> Option<Finding> {
    let running = analysis
        .runs
        .all
        .iter()
        .filter(|run| analysis.is_running(run.id));
    let logs = running.flat_map(|run| &run.logs);
    let last_lines: HashMap<&str, u64> = logs
        .filter_map(|log| Some((&*log.path, log.last_line()?.line)))
        .collect();
    // It is no fault that a running job's log stops inside a line, or grows while it is read.
    let is_only_unfinished = |file: &ParsedFile| {
        last_lines.get(file.path.as_str()).is_some_and(|last| {
            let is_at_end = |problem: &Problem| match problem.line {
                Some(line) => line >= *last,
                None => problem.kind == ProblemKind::Unreadable,
            };
            file.problems.list().iter().all(is_at_end)
        })
    };
    let troubled = || {
        files
            .iter()
            .filter(|file| file.content.is_some() && file.problems.count() > 0)
            .filter(|file| !is_only_unfinished(file))
    };
    let first = troubled().next()?;
    let problems: u64 = troubled().map(|file| file.problems.count()).sum();
    let text = format!(
        "{} in {} that otherwise loaded.",
        counted(problems, "problem"),
        counted(troubled().count(), "file")
    );
    Some(with_example(
        Finding::new(PROBLEMS, Tone::Warning, Tab::Files, text),
        first,
    ))
}

/// Adds the file's first problem to a finding.
fn with_example(finding: Finding, file: &ParsedFile) -> Finding {
    let Some(problem) = file.problems.list().into_iter().next() else {
        return finding;
    };
    finding
        .detail(text![file_name(&file.path), ": ", problem.message, "."])
        .evidence(problem.line.map(|line| Evidence::new(&file.path, line)))
}

fn problem_rows(file: &ParsedFile, name: &str) -> Vec<Vec<Cell>> {
    let rows = file.problems.list().into_iter().map(|problem| {
        let line = problem
            .line
            .map_or_else(Cell::unknown, |line| Cell::line(&file.path, line));
        vec![name.into(), line, problem.message.into()]
    });
    rows.collect()
}

/// The kinds that the user may give to a file. There are none for what has no content of its own.
fn choices(file: &ParsedFile, is_chosen: bool, kinds: &[String]) -> Vec<String> {
    let is_listed_text = |kind| Ancillary::OF_TEXTS.contains(&kind);
    match file.ancillary {
        Some(kind) if !is_listed_text(kind) => Vec::new(),
        None if !is_chosen => kinds.to_vec(),
        _ => {
            let listed = Ancillary::OF_TEXTS.map(|kind| kind.name().into());
            [kinds, &listed].concat()
        }
    }
}

fn file_row(file: &ParsedFile, name: &str, choices: Vec<String>) -> Vec<Cell> {
    let kind = file.kind_name();
    let mut kind_cell = Cell::from(kind);
    if !choices.is_empty() {
        let key = SettingKey::FileKind(file.path.clone());
        let choice = Control::choice(format!("Kind of {name}"), key, choices, kind);
        kind_cell = kind_cell.control(choice);
    }
    let size = if file.ancillary.is_some_and(Ancillary::is_folder) {
        Cell::unknown()
    } else {
        Cell::number(file.bytes as f64, number::bytes(file.bytes)).unit("bytes")
    };
    vec![
        name.into(),
        kind_cell,
        size,
        Cell::count(file.problems.count()),
        remove_cell(&file.path),
    ]
}

fn baseline_row(baseline: &Measurement) -> Vec<Cell> {
    vec![
        Cell::from(&baseline.name),
        "report file".into(),
        Cell::unknown(),
        Cell::count(0),
        remove_cell(&baseline.name),
    ]
}

fn remove_cell(name: &str) -> Cell {
    let key = SettingKey::Removed(name.into());
    Cell::default().control(Control::button("Remove", key, true.to_string()))
}
