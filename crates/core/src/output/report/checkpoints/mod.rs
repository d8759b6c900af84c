//! The Checkpoints tab and its findings.
//!
//! The analysis of the donefiles goes in. Out come the advice on where to resume, a calendar of the
//! saves, the files' faults, the schedule, the sparse caches and the metrics of `monitor_data`.

mod calendar;
mod faults;
mod resume;
mod schedule;

use joblens_report::text::counted;
use joblens_report::{Block, Cell, Code, Evidence, Figure, Finding, Tab, Table, Tone};

pub(crate) use self::faults::fault_sentence;
pub(crate) use self::schedule::schedule_error_clause;
use super::passes::{self, format_slot};
use super::tab::TabContent;
use crate::Analysis;
use crate::analysis::checkpoints::{Cache, Checkpoints, LastSaves};

const ONLY_CACHES: Code = Code::new("checkpoint-only-caches");

/// A table lists this many faults or caches, and the JSON has the rest.
const MAX_ROWS: usize = 300;

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let checkpoints = &analysis.checkpoints;
    let mut content = TabContent::new(Tab::Checkpoints);
    if let Some(saves) = checkpoints.last_saves.first() {
        content.findings = resume::findings(checkpoints, saves);
        let figures = checkpoints.last_saves.iter().map(figure);
        content.blocks.push(Block::Figures(figures.collect()));
        content.add_table(calendar::table(checkpoints));
    }
    faults::add_faults(&mut content, &checkpoints.faults);
    if !checkpoints.last_saves.is_empty() {
        schedule::add_schedule(&mut content, checkpoints, &analysis.settings.schedule);
    }
    add_caches(&mut content, checkpoints);
    passes::add_streams(&mut content, &analysis.passes.monitored);
    content
}

fn figure(saves: &LastSaves) -> Figure {
    let record = &saves.newest.record;
    let title = format!("Last {}", record.product.name());
    Figure::new(title, format_slot(record.slot()), &record.path)
}

fn add_caches(content: &mut TabContent, checkpoints: &Checkpoints) {
    let mut caches: Vec<&Cache> = checkpoints.caches.iter().collect();
    caches.sort_by_key(|cache| cache.slot);
    if let Some(newest) = caches.last()
        && checkpoints.last_saves.is_empty()
    {
        let files = counted(caches.len(), "cache file");
        let text = format!("{files}, and no donefile that lists a model.");
        let finding = Finding::new(ONLY_CACHES, Tone::Neutral, Tab::Checkpoints, text);
        content
            .findings
            .push(finding.evidence(Evidence::new(&newest.path, 1)));
    }
    let columns = ["Of", "Table", "File prefix", "Parts", "Keys"];
    let rows = caches.into_iter().rev().take(MAX_ROWS).map(cache_row);
    content.add_table(Table::new("Sparse caches", &columns, rows).note("The newest first."));
}

fn cache_row(cache: &Cache) -> Vec<Cell> {
    let place = cache
        .slot
        .map_or_else(|| cache.path.to_string(), format_slot);
    let count = |count: Option<u64>| count.map_or_else(Cell::unknown, Cell::count);
    vec![
        Cell::from(place).evidence(Evidence::new(&cache.path, 1)),
        count(cache.table),
        cache
            .file_prefix
            .as_ref()
            .map_or_else(Cell::unknown, Cell::from),
        count(cache.parts),
        count(cache.keys),
    ]
}
