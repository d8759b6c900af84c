//! The mismatches, what goes with what, and the metrics in the saved counters.

use joblens_report::settings::ProgramChoice;
use joblens_report::text::printable;
use joblens_report::{Block, Cell, Control, Figure, SettingKey, Table, Tone, number};

use super::listing::table_blocks;
use super::{RowLimit, format_mismatch};
use crate::analysis::programs::{CounterMetrics, ProgramId, Programs};

/// The limit on the scores whose metrics are shown.
const MAX_SCORES: usize = 12;
/// The significant digits of a metric.
const DIGITS: i32 = 4;

pub(crate) fn summary(all: &Programs, limit: RowLimit) -> Vec<Block> {
    let mut blocks = table_blocks([
        mismatch_table(all, limit),
        program_table(all, limit),
        set_table(all, limit),
    ]);
    let scores = all
        .sets
        .iter()
        .flat_map(|set| set.counters.iter().map(move |counters| (set, counters)));
    for (set, counters) in scores.take(MAX_SCORES) {
        let note = format!(
            "From the counters that one worker saved in {} ({} and its companions):",
            printable(&set.name),
            printable(&counters.variables.positive_buckets)
        );
        blocks.push(Block::Note(note.into()));
        blocks.push(Block::Figures(figures(&counters.metrics)));
    }
    blocks
}

fn mismatch_table(all: &Programs, limit: RowLimit) -> Table {
    let mut mismatches = Vec::new();
    for checked in &all.programs {
        mismatches.extend(checked.mismatches.iter().map(|one| (&checked.name, one)));
    }
    for set in &all.sets {
        mismatches.extend(set.mismatches.iter().map(|one| (&set.name, one)));
    }
    let columns = ["In", "Mismatch"];
    limit.table("Mismatches", &columns, &mismatches, |&(name, mismatch)| {
        let text = format_mismatch(mismatch);
        vec![name.into(), Cell::from(text).tone(Tone::Bad)]
    })
}

fn program_table(all: &Programs, limit: RowLimit) -> Table {
    let columns = [
        "Program",
        "Form",
        "Blocks",
        "Operators",
        "Variables",
        "Persistable",
        "Pruned from",
    ];
    limit.table("Programs", &columns, &all.programs, |checked| {
        let program = &checked.program;
        let menu = PartnerMenu {
            label: format!("Training program of {}", checked.name),
            key: SettingKey::TrainingProgram(checked.path.to_string()),
            own_path: &checked.path,
        };
        vec![
            Cell::from(&checked.name),
            <&str>::from(program.form).into(),
            Cell::count(program.block_count as u64),
            Cell::count(program.operators.len() as u64),
            Cell::count(program.variables.len() as u64),
            Cell::count(checked.persistable_count as u64),
            menu.into_cell(all, checked.training),
        ]
    })
}

fn set_table(all: &Programs, limit: RowLimit) -> Table {
    let columns = ["Saved in", "Tensors", "Checked against"];
    limit.table("Saved variables", &columns, &all.sets, |set| {
        let menu = PartnerMenu {
            label: format!("Program of {}", set.name),
            key: SettingKey::SavedProgram(set.path.clone()),
            own_path: &set.path,
        };
        vec![
            Cell::from(&set.name),
            Cell::count(set.tensors.len() as u64),
            menu.into_cell(all, set.program),
        ]
    })
}

/// The menu that chooses the program against which a file is checked.
struct PartnerMenu<'a> {
    label: String,
    key: SettingKey,
    own_path: &'a str,
}

impl PartnerMenu<'_> {
    fn into_cell(self, all: &Programs, partner: Option<ProgramId>) -> Cell {
        let paths = all.programs.iter().map(|other| other.path.to_string());
        let mut choices = vec![ProgramChoice::NONE.to_owned()];
        choices.extend(paths.filter(|path| path != self.own_path));
        let partner = partner.map(|id| all.get(id));
        let path = partner.map_or(ProgramChoice::NONE, |partner| &partner.path);
        let name = partner.map_or(ProgramChoice::NONE, |partner| &partner.name);
        Cell::from(name).control(Control::choice(self.label, self.key, choices, path))
    }
}

fn figures(metrics: &CounterMetrics) -> Vec<Figure> {
    let mut figures = Vec::new();
    for (label, value) in [
        ("AUC", metrics.auc),
        ("Bucket error", metrics.bucket_error),
        ("MAE", metrics.mae),
        ("RMSE", metrics.rmse),
        ("Actual CTR", metrics.actual_ctr),
        ("Predicted CTR", metrics.predicted_ctr),
        ("COPC", metrics.copc),
        ("Mean q", metrics.mean_q),
    ] {
        if let Some(value) = value {
            figures.push(Figure::new(label, number::significant(value, DIGITS), ""));
        }
    }
    if let Some(rows) = metrics.rows {
        figures.push(Figure::new("Rows", number::count(rows as u64), ""));
    }
    figures
}
