//! The Runs tab, the list of runs at the side, and the line that says what a report is about.

mod groups;
mod table;
#[cfg(test)]
mod tests;

use joblens_report::text::counted;
use joblens_report::{Block, Control, ListedRun, SettingKey, Tab, Tone, number};

pub(super) use self::table::name_cell;
use super::activity::{self, runs_that_are};
use super::tab::TabContent;
use crate::Analysis;
use crate::analysis::activity::Activity;
use crate::analysis::differences::differences;
use crate::log_facts::Status;
use crate::runs::{HiddenRun, Run};

/// The entry of the menu that groups by nothing.
const UNGROUPED: &str = "(nothing)";
/// Fewer GPU-hours than this are not worth the headline.
const MIN_HOURS: f64 = 0.05;

fn has_several(analysis: &Analysis) -> bool {
    analysis.runs.all.len() + analysis.runs.hidden.len() > 1
}

fn status_of(run: &Run, analysis: &Analysis) -> Status {
    analysis.health.of(run.id).verdict.status
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let mut content = TabContent::new(Tab::Runs);
    if !has_several(analysis) {
        return content;
    }
    if analysis.runs.all.is_empty() {
        content
            .blocks
            .push(Block::Note("Every run is hidden.".into()));
        return content;
    }
    let differences = differences(&analysis.runs.all);
    let wanted = analysis.settings.runs.grouped_by.as_deref();
    let grouped_by = differences.iter().find(|own| Some(own.name) == wanted);
    if !differences.is_empty() {
        let names = differences.iter().map(|own| own.name);
        let choices = [UNGROUPED]
            .into_iter()
            .chain(names)
            .map(String::from)
            .collect();
        let chosen = grouped_by.map_or(UNGROUPED, |own| own.name);
        let menu = Control::choice("Group by", SettingKey::GroupRunsBy, choices, chosen);
        content.blocks.push(Block::Controls(vec![menu]));
    }
    if let Some(setting) = grouped_by {
        content.add_table(groups::table(analysis, setting));
    }
    content.add_table(table::table(analysis, &differences, grouped_by));
    content
}

/// The shown and the hidden runs in their one order.
pub(crate) fn list(analysis: &Analysis) -> Vec<ListedRun> {
    if !has_several(analysis) {
        return Vec::new();
    }
    let shown = analysis.runs.all.iter().map(|run| ListedRun {
        name: run.name.clone(),
        color: run.color,
        tone: activity::status_cell(run, analysis).tone,
        is_shown: true,
        switch: Some(SettingKey::ShownRun(run.given_name.clone())),
    });
    let hidden = analysis
        .runs
        .hidden
        .iter()
        .map(|run: &HiddenRun| ListedRun {
            name: run.name.clone(),
            color: run.color,
            tone: Tone::Neutral,
            is_shown: false,
            switch: run
                .matches_filter
                .then(|| SettingKey::ShownRun(run.given_name.clone())),
        });
    let mut all: Vec<ListedRun> = shown.chain(hidden).collect();
    all.sort_by_key(|run| run.color);
    all
}

/// Gives "53 runs · 4 failed · 237 GPU-hours".
pub(crate) fn headline(analysis: &Analysis) -> String {
    if !has_several(analysis) {
        return String::new();
    }
    let runs = &analysis.runs.all;
    let mut parts = vec![counted(runs.len(), "run")];
    let count = |status| {
        runs.iter()
            .filter(|run| status_of(run, analysis) == status)
            .count()
    };
    let silent = runs_that_are(Activity::Silent, analysis).len();
    let running = runs_that_are(Activity::Running, analysis).len();
    let counts = [
        (count(Status::Failed), "failed"),
        (silent, Activity::Silent.word()),
        (running, Activity::Running.word()),
        (count(Status::Incomplete) - silent - running, "incomplete"),
        (analysis.runs.hidden.len(), "more hidden"),
    ];
    for (count, word) in counts.into_iter().filter(|(count, _)| *count > 0) {
        parts.push(format!("{} {word}", number::count(count as u64)));
    }
    let hours: Vec<f64> = runs
        .iter()
        .filter_map(|run| analysis.waste.of(run.id).gpu_hours())
        .collect();
    let total: f64 = hours.iter().sum();
    if total >= MIN_HOURS {
        let bound = if hours.len() < runs.len() {
            "at least "
        } else {
            ""
        };
        let total = number::significant(total, 3);
        parts.push(format!("{bound}{total} GPU-hours"));
    }
    parts.join(" · ")
}
