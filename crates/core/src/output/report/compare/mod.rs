//! The Compare tab and its findings.
//!
//! The analysis' [`Comparisons`] go in. What comes out is the sweep, the histories, each
//! configuration against the baseline, and the table in which the user can regroup the runs.

pub(crate) mod changes;
mod findings;
mod history;
mod ratios;
mod scaling;
pub(crate) mod standings;
pub(crate) mod sweep;
pub(crate) mod wording;

use joblens_report::{Block, Cell, Control, Measurement, SettingKey, Tab, Table, TableId};

use joblens_report::settings::AUTOMATIC;

use self::wording::format_no_ratio;
use super::estimates::format_change;
use super::tab::TabContent;
use crate::Analysis;
use crate::analysis::compare::{
    Breach, Comparison, Comparisons, MAX_DETAILED_COMPARISONS, noise_floor_percent,
};

pub const COMPARISON: TableId = TableId::new("comparison");
/// Each table of changes is numbered by the position of its comparison.
pub const CHANGES: TableId = TableId::new("changes");

/// In a sweep of more cells, the best cell is the news, and not each cell against the first.
const MAX_CELLS_WITH_DETAILS: usize = 2;

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let Comparisons {
        configurations,
        baseline,
        comparisons,
        left_out,
        sweep,
        ..
    } = &analysis.comparisons;
    let mut content = TabContent::new(Tab::Compare);
    let has_several_runs = analysis.runs.all.len() + analysis.settings.kept_baselines().count() > 1;
    if !has_several_runs && sweep.cells.is_empty() {
        return content;
    }
    sweep::add(analysis, &mut content);
    for configuration in configurations {
        history::add(configuration, &mut content);
    }
    if let Some(base) = baseline {
        let detailed = detailed_comparisons(analysis);
        for comparison in detailed {
            findings::add(comparison, &mut content);
        }
        if detailed.is_empty() && !comparisons.is_empty() && sweep.cells.is_empty() {
            content.findings.push(findings::summary(base, comparisons));
        }
        content.findings.extend(findings::unmatched(left_out));
        content.blocks.extend(controls(analysis));
        ratios::add(base, comparisons, left_out, &mut content);
        for (position, comparison) in detailed.iter().enumerate() {
            content.add_table(changes::table(comparison).id(CHANGES.numbered(position)));
        }
    } else {
        content.blocks.extend(controls(analysis));
        standings::add(analysis, &mut content);
    }
    if analysis.runs.all.iter().any(|run| run.speed().is_some()) {
        content.add_table(grouping_table(analysis));
    }
    content
}

/// The rates that a report file stores, so that later runs can be compared with it.
pub(crate) fn measurements(analysis: &Analysis) -> Vec<Measurement> {
    let configurations = analysis.comparisons.configurations.iter();
    configurations
        .filter(|configuration| !configuration.is_stored() && configuration.unit.is_some())
        .map(|configuration| configuration.measured.clone())
        .collect()
}

/// Why a gate that allows a slowdown of `allowed` percent fails, if it does.
pub(crate) fn breach(analysis: &Analysis, allowed: Option<f64>, is_strict: bool) -> Option<String> {
    let found = &analysis.comparisons;
    if let Some(one) = found.left_out.first() {
        return Some(format_no_ratio(&one.reason));
    }
    if found.comparisons.is_empty() {
        return Some("one side has no log".into());
    }
    let mut all = found.comparisons.iter();
    let (comparison, breach) = all.find_map(|one| Some((one, one.breach(allowed, is_strict)?)))?;
    let name = &comparison.other.name;
    Some(match breach {
        Breach::RunFailed => format!("{name} failed"),
        Breach::NoRatio(reason) => format_no_ratio(reason),
        Breach::Slower(ratio) => format!("{name} is {}", format_change(ratio)),
        Breach::Unclear => format!("it is unclear whether {name} is slower"),
    })
}

/// The comparisons that get findings and a table of changes of their own.
fn detailed_comparisons(analysis: &Analysis) -> &[Comparison] {
    let Comparisons {
        comparisons, sweep, ..
    } = &analysis.comparisons;
    let are_few = comparisons.len() <= MAX_DETAILED_COMPARISONS
        && sweep.cells.len() <= MAX_CELLS_WITH_DETAILS;
    let is_asked = analysis.settings.compare.baseline.is_some();
    if are_few || is_asked {
        &comparisons[..comparisons.len().min(MAX_DETAILED_COMPARISONS)]
    } else {
        &[]
    }
}

fn controls(analysis: &Analysis) -> Option<Block> {
    let found = &analysis.comparisons;
    let timed = found.configurations.iter().filter(|one| one.unit.is_some());
    let mut names: Vec<String> = timed.map(|one| one.name.clone()).collect();
    if names.is_empty() {
        return None;
    }
    names.insert(0, AUTOMATIC.into());
    let chosen = found.baseline.as_ref().map_or(AUTOMATIC, |base| &base.name);
    let noise_floor = noise_floor_percent(&analysis.settings.compare);
    Some(Block::Controls(vec![
        Control::choice("Baseline", SettingKey::Baseline, names, chosen),
        Control::number("Noise floor, %", SettingKey::NoiseFloor, noise_floor),
    ]))
}

fn grouping_table(analysis: &Analysis) -> Table {
    let mut rows = Vec::new();
    for configuration in &analysis.comparisons.configurations {
        for &id in &configuration.runs {
            let run_name = &analysis.runs[id].name;
            let control = Control::text(
                format!("Configuration of {run_name}"),
                SettingKey::Configuration(run_name.clone()),
                &configuration.name,
            );
            rows.push(vec![
                Cell::from(run_name),
                Cell::from(&configuration.name).control(control),
                super::activity::status_cell(&analysis.runs[id], analysis),
            ]);
        }
    }
    Table::new("Grouping", &["Run", "Configuration", "Status"], rows)
        .note("Runs of one configuration are repeats. The Health tab groups logs into runs.")
}
