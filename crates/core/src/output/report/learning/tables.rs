//! The tables of each run's best result.

use joblens_report::settings::Goal;
use joblens_report::{Cell, Evidence, RunId, Table, TableId, Text, Tone, text};

use super::{format_value, place_name};
use crate::Analysis;
use crate::analysis::learning::{Entry, Evaluation, Ranking, RunLearning};

pub(super) const RANKING: TableId = TableId::new("learning-ranking");
pub(super) const UNRANKED: TableId = TableId::new("learning-unranked");

/// Close results must differ in a table, so it shows more digits than a sentence.
const DIGITS: i32 = 6;
/// A row names this many settings.
const MAX_SETTINGS: usize = 4;
const RESULT_COLUMNS: [&str; 5] = ["Best", "At", "Last", "Overfits", "Checkpoint to keep"];

pub(super) fn all(analysis: &Analysis) -> Vec<Table> {
    let rankings = analysis.learning.rankings.iter().enumerate();
    let of_rankings = rankings.map(|(at, own)| ranked(analysis, own).id(RANKING.numbered(at)));
    of_rankings.chain([unranked(analysis)]).collect()
}

fn metric_name(own: &RunLearning) -> String {
    let direction = match own.goal {
        Goal::Min => "lower",
        Goal::Max => "higher",
    };
    format!("{}, {direction} is better", own.curve.label)
}

fn ranked(analysis: &Analysis, ranking: &Ranking) -> Table {
    let has_repeats = ranking.entries.iter().any(|entry| entry.runs.len() > 1);
    let row = |rank: u64, entry: &Entry, run: RunId| {
        let settings = entry.settings.iter().take(MAX_SETTINGS);
        let settings = settings.map(|(name, value)| text![name, " ", Text::verbatim(value)]);
        let more = entry.settings.len().saturating_sub(MAX_SETTINGS);
        let more = (more > 0).then(|| format!("{more} more").into());
        let mut cells = vec![
            Cell::count(rank),
            Cell::from(&analysis.runs[run].name),
            Cell::from(Text::join(settings.chain(more), ", ")),
            match has_repeats {
                true => Cell::number(entry.mean(), format_value(entry.mean(), DIGITS)),
                false => Cell::default(),
            },
        ];
        cells.extend(result_cells(analysis.learning.of(run)?));
        Some(cells)
    };
    let rows = (1..).zip(&ranking.entries).flat_map(|(rank, entry)| {
        let runs = entry.runs.iter();
        runs.filter_map(move |run| row(rank, entry, *run))
    });
    let own_columns = ["Rank", "Run", "Settings that differ", "Mean of repeats"];
    let metric = analysis.learning.of(ranking.best_run()).map(metric_name);
    let title = format!("Runs by {}", metric.unwrap_or_default());
    Table::new(title, &[&own_columns[..], &RESULT_COLUMNS].concat(), rows).without_empty_columns()
}

fn unranked(analysis: &Analysis) -> Table {
    let learning = &analysis.learning;
    let mut is_ranked = vec![false; analysis.runs.all.len()];
    for run in learning.rankings.iter().flat_map(Ranking::runs) {
        is_ranked[run.0] = true;
    }
    let alone = learning.judged().filter(|(run, _)| !is_ranked[run.0]);
    let rows = alone.map(|(run, own)| {
        let names = [
            Cell::from(&analysis.runs[run].name),
            metric_name(own).into(),
        ];
        names.into_iter().chain(result_cells(own)).collect()
    });
    let judged = learning.judged().count();
    let mut notes = Vec::new();
    if judged > 1 {
        notes.push("These are not ranked, as no other run is known to share their task.".into());
    }
    let without = analysis.runs.all.len() - judged;
    if without > 0 {
        notes.push(format!(
            "No result of validation was found in {}.",
            text::counted(without, "other run")
        ));
    }
    let columns = [&["Run", "Metric"][..], &RESULT_COLUMNS].concat();
    Table::new("Best results", &columns, rows)
        .id(UNRANKED)
        .note(notes.join(" "))
        .without_empty_columns()
}

fn result_cells(own: &RunLearning) -> [Cell; 5] {
    let value = |at: &Evaluation| {
        Cell::number(at.value, format_value(at.value, DIGITS))
            .evidence(Evidence::new(&at.path, at.line))
    };
    let place = own.best.place;
    let number = place.step.or(place.epoch).unwrap_or(f64::NAN);
    let keep = own.keep.as_ref().and_then(|keep| match &keep.location {
        Some(location) => Some(Cell::quote(location)),
        None => place_name(keep.evaluation.place).map(Cell::from),
    });
    [
        value(&own.best),
        place_name(place).map_or_else(Cell::unknown, |name| Cell::number(number, name)),
        value(own.curve.last()),
        match own.overfitting.is_plain() {
            true => Cell::from("yes").tone(Tone::Warning),
            false => Cell::default(),
        },
        keep.unwrap_or_default(),
    ]
}
