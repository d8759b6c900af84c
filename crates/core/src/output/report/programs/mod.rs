//! The Programs tab and its findings.
//!
//! The checked programs and saved variables go in. The tab has a summary of all of them, then the
//! contents of one program with its exports, and then the saved tensors. `joblens program` prints
//! the same parts without a limit on rows.

mod contents;
mod findings;
mod listing;
mod mismatches;
mod summary;
mod tensors;
#[cfg(test)]
mod tests;

use joblens_report::text::printable;
use joblens_report::{Block, Control, SettingKey, Settings, Tab};

pub(crate) use self::contents::Contents;
pub(crate) use self::findings::findings;
pub(crate) use self::listing::RowLimit;
pub(crate) use self::mismatches::format_mismatch;
pub(crate) use self::summary::summary;
pub(crate) use self::tensors::tensor_table;
use super::tab::TabContent;
use crate::Analysis;
use crate::analysis::programs::{CheckedProgram, Programs};
use crate::output::program_export::{Export, paddle_version};

/// The search reaches the rows past this limit.
const ROW_LIMIT: RowLimit = RowLimit(500);
/// Past this many findings, the least serious are left out.
const MAX_FINDINGS: usize = 12;

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let all = analysis.programs();
    let settings = &analysis.settings;
    let mut content = TabContent::new(Tab::Programs);
    if all.is_empty() {
        return content;
    }
    content.findings = findings(all);
    content.findings.truncate(MAX_FINDINGS);
    let blocks = &mut content.blocks;
    blocks.extend(summary(all, ROW_LIMIT));
    let chosen = settings.programs.shown.as_ref();
    match chosen
        .and_then(|path| all.find(path))
        .or(all.programs.first())
    {
        Some(shown) => blocks.extend(inside_program(all, shown, settings)),
        None => blocks.push(Block::Controls(vec![search_control(settings)])),
    }
    blocks.extend(tensor_table(all, settings, ROW_LIMIT));
    content
}

fn search_control(settings: &Settings) -> Control {
    let search = settings.programs.search.as_deref().unwrap_or_default();
    Control::text("Search", SettingKey::ProgramSearch, search)
}

fn inside_program(all: &Programs, shown: &CheckedProgram, settings: &Settings) -> Vec<Block> {
    let path = &*shown.path;
    let paths = all.programs.iter().map(|one| one.path.to_string());
    let picker = Control::choice("Program", SettingKey::ShownProgram, paths.collect(), path);
    let mut blocks = vec![
        Block::Heading(format!("Inside {}", printable(&shown.name))),
        Block::Controls(export_controls(shown, settings)),
        Block::Controls(vec![picker, search_control(settings)]),
    ];
    let contents = Contents::new(shown, ROW_LIMIT);
    if let Some(target) = settings.programs.selections.get(path)
        && let Some(selection) = contents.selection(target)
    {
        let key = SettingKey::ProgramSelection(path.into());
        let clear = Control::button("Clear the selection", key, "");
        blocks.extend(selection);
        blocks.push(Block::Controls(vec![clear]));
    }
    blocks.extend(contents.tables(settings));
    blocks
}

fn export_controls(shown: &CheckedProgram, settings: &Settings) -> Vec<Control> {
    let version = paddle_version(&shown.program, settings);
    let picker = Control::variant("Export for", SettingKey::ProgramDialect, version);
    let mut controls = vec![picker];
    for export in Export::available_for(&shown.program) {
        controls.push(Control::download(&shown.path, export.file_name()));
    }
    controls
}
