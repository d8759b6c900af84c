//! Shows which column is which and which set each file is in, and lets the user correct both.

use joblens_report::settings::ColumnRole as Role;
use joblens_report::text::{file_name, shortest_names};
use joblens_report::{Block, Cell, Control, SettingKey, Settings, Table};

use crate::analysis::ctr::{Ctr, Set};
use crate::formats::File;
use crate::formats::predictions::{Plan, Rows};
use crate::output::report::tab::TabContent;

/// The preview has this many columns, and any later ones that have a role.
const MAX_PREVIEW_COLUMNS: usize = 30;

pub(super) fn add_blocks(content: &mut TabContent, ctr: &Ctr, settings: &Settings) {
    // The columns shown are those of a file that needs the user's help, if there is one.
    let unusable = ctr.files.iter().find(|file| !file.content.plan.is_usable());
    let Some(shown) = unusable.or(ctr.files.first()) else {
        return;
    };
    let controls = column_controls(&shown.content.plan, &ctr.files, settings);
    content.blocks.push(Block::Heading("Columns".into()));
    content.blocks.push(Block::Controls(controls));
    content.add_table(preview(shown));
    content.add_table(file_table(ctr));
}

fn column_controls(plan: &Plan, files: &[File<Rows>], settings: &Settings) -> Vec<Control> {
    let mut names = vec![Role::NONE.to_owned()];
    for name in files.iter().flat_map(|file| &file.content.plan.names) {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
    let mut controls = Vec::new();
    for role in Role::ALL {
        let chosen = settings
            .ctr
            .columns
            .get(&role)
            .filter(|chosen| names.contains(chosen));
        let value = chosen
            .map(String::as_str)
            .or(plan.column_name(role))
            .unwrap_or(Role::NONE);
        controls.push(Control::choice(
            role.title(),
            SettingKey::Column(role),
            names.clone(),
            value,
        ));
    }
    controls.push(Control::number(
        "Buckets",
        SettingKey::Buckets,
        plan.buckets as f64,
    ));
    controls
}

fn preview(file: &File<Rows>) -> Table {
    let plan = &file.content.plan;
    let shown: Vec<usize> = (0..plan.names.len())
        .filter(|column| *column < MAX_PREVIEW_COLUMNS || plan.role(*column).is_some())
        .collect();
    let column_title = |&column: &usize| match plan.role(column) {
        Some(role) => format!("{} → {}", plan.names[column], role.name()),
        None => plan.names[column].clone(),
    };
    let row = |cells: &Vec<String>| {
        shown
            .iter()
            .map(|column| Cell::from(&cells[*column]))
            .collect()
    };
    let title = format!("The first rows of {}", file_name(&file.path));
    let mut table = Table::new(title, &[], plan.preview.iter().map(row));
    table.columns = shown.iter().map(column_title).collect();
    table.own()
}

fn file_table(ctr: &Ctr) -> Table {
    let paths: Vec<&str> = ctr.files.iter().map(|file| &*file.path).collect();
    let named = ctr.files.iter().zip(shortest_names(&paths));
    let rows = named.map(|(file, name)| file_row(file, name, &ctr.sets));
    let columns = ["File", "Set", "Rows", "Skipped", "Columns"];
    Table::new("Prediction files", &columns, rows).note("Files of one set are merged.")
}

fn file_row(file: &File<Rows>, name: &str, sets: &[Set]) -> Vec<Cell> {
    let rows = &file.content;
    let set = sets.iter().find(|set| set.paths.contains(&file.path));
    let group = set.map_or("", |set| &set.group);
    let key = SettingKey::PredictionSet(file.path.to_string());
    let control = Control::text(format!("Set of {name}"), key, group);
    let describe = |role: Role| Some(format!("{}: {}", role.name(), rows.plan.column_name(role)?));
    let columns: Vec<String> = Role::ALL.into_iter().filter_map(describe).collect();
    vec![
        Cell::from(name),
        Cell::from(group).control(control),
        Cell::count(rows.len()),
        Cell::count(rows.skipped),
        Cell::from(columns.join(", ")),
    ]
}
