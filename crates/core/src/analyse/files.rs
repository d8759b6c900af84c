//! The Files tab: what each file was taken for, and what in it was skipped.

use joblens_report::text::{counted, file_name, shortest_names};
use joblens_report::{Block, Cell, Control, Evidence, Finding, SettingKey, Tab, Table, Tone, number};

use crate::outline::Outline;
use crate::read::{Digest, Kind};

pub(super) fn present(files: &[&Digest]) -> Outline {
    let mut outline = Outline::new(Tab::Files);
    if files.is_empty() {
        return outline;
    }
    let (unknown, known): (Vec<&Digest>, Vec<&Digest>) = files.iter().partition(|file| file.kind() == Kind::Unknown);
    let troubled: Vec<&Digest> = known.iter().copied().filter(|file| file.problems.count() > 0).collect();
    if let Some(first) = unknown.first() {
        let text =
            format!("Not understood: {} of {}.", number::count(unknown.len() as u64), counted(files.len(), "file"));
        outline.findings.push(example(if known.is_empty() { Tone::Bad } else { Tone::Warning }, text, first));
    }
    if let Some(first) = troubled.first() {
        let count: u64 = troubled.iter().map(|file| file.problems.count()).sum();
        let text =
            format!("{} in {} that otherwise loaded.", counted(count, "problem"), counted(troubled.len(), "file"));
        outline.findings.push(example(Tone::Warning, text, first));
    }

    let names = shortest_names(&files.iter().map(|file| file.path.as_str()).collect::<Vec<_>>());
    let mut problems = Vec::new();
    let mut rows = Vec::new();
    for (file, name) in files.iter().zip(names) {
        let kinds = Kind::ALL.map(|kind| kind.name().into()).into();
        let kind = file.kind().name();
        rows.push(vec![
            name.into(),
            Cell::from(kind).control(Control::choice(
                format!("Kind of {name}"),
                SettingKey::FileKind(file.path.clone()),
                kinds,
                kind,
            )),
            Cell::number(file.bytes as f64, number::bytes(file.bytes)),
            Cell::count(file.problems.count()),
            Cell::default().control(Control::button("Remove", SettingKey::Removed(file.path.clone()), "true")),
        ]);
        for problem in file.problems.list() {
            let line = problem.line.map_or_else(Cell::unknown, |line| Cell::line(&file.path, line));
            problems.push(vec![name.into(), line, problem.message.into()]);
        }
    }
    outline.blocks.extend(
        (!problems.is_empty()).then(|| Block::Table(Table::new("Problems", &["File", "Line", "Problem"], problems))),
    );
    outline.blocks.push(Block::Table(Table::new("Files", &["File", "Kind", "Size", "Problems", ""], rows)));
    outline
}

fn example(tone: Tone, text: String, file: &Digest) -> Finding {
    let finding = Finding::new(joblens_report::Code::UNKNOWN, tone, Tab::Files, text);
    let Some(problem) = file.problems.list().into_iter().next() else { return finding };
    finding
        .detail(format!("{}: {}.", file_name(&file.path), problem.message))
        .evidence(problem.line.map(|line| Evidence::new(&file.path, line)))
}
