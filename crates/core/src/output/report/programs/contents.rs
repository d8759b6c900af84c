//! One program's variables and operators as tables, searched and linked.

use joblens_report::text::{counted, printable, shortened};
use joblens_report::{Block, Cell, Control, SettingKey, Settings, Table, number};

use crate::formats::program::model::{Links, Program, Slot};

const MAX_NAMES_IN_A_CELL: usize = 6;

pub(crate) struct Contents<'a> {
    path: &'a str,
    program: &'a Program,
    links: Vec<Links>,
    most_rows: usize,
}

/// The first rows, and a note if there are more.
pub(crate) fn limited<T>(
    title: &str,
    columns: &[&str],
    items: &[T],
    most_rows: usize,
    row: impl Fn(&T) -> Vec<Cell>,
) -> Table {
    let table = Table::new(title, columns, items.iter().take(most_rows).map(row));
    if items.len() <= most_rows {
        return table;
    }
    table.note(format!(
        "The first {} of {}.",
        number::count(most_rows as u64),
        counted(items.len(), "row")
    ))
}

/// Whether one of the texts has what is searched for, in any case.
pub(crate) fn searcher(settings: &Settings) -> impl Fn(&[&str]) -> bool {
    let wanted = settings
        .programs
        .search
        .as_deref()
        .unwrap_or_default()
        .to_lowercase();
    move |texts| {
        wanted.is_empty()
            || texts
                .iter()
                .any(|text| text.to_lowercase().contains(&wanted))
    }
}

fn in_brief(mut names: impl ExactSizeIterator<Item = String>) -> Cell {
    let mut shown: Vec<String> = names.by_ref().take(MAX_NAMES_IN_A_CELL).collect();
    shown.extend((names.len() > 0).then(|| format!("{} more", number::count(names.len() as u64))));
    shown.join(", ").into()
}

impl<'a> Contents<'a> {
    pub(crate) fn of(path: &'a str, program: &'a Program, most_rows: usize) -> Self {
        Self {
            path,
            program,
            links: program.links(),
            most_rows,
        }
    }

    fn link(&self, label: String, target: String) -> Cell {
        Cell::from(&label).control(Control::button(
            label,
            SettingKey::ProgramSelection(self.path.to_string()),
            target,
        ))
    }

    fn variable_name(&self, index: usize) -> String {
        shortened(&printable(self.program.name_of(index)), 200)
    }

    fn operator_name(&self, index: usize) -> String {
        format!(
            "{} #{index}",
            shortened(&printable(&self.program.operators[index].kind), 200)
        )
    }

    fn variable_table(&self, title: &str, variables: &[usize]) -> Table {
        let columns = [
            "Variable",
            "Block",
            "Kind",
            "Type",
            "Shape",
            "LoD",
            "Persistable",
            "Produced by",
            "Consumed by",
        ];
        let operators =
            |indices: &[usize]| in_brief(indices.iter().map(|index| self.operator_name(*index)));
        let row = |&index: &usize| {
            let declared = self.program.variables.get(index);
            let layout = declared.and_then(|variable| variable.layout.as_ref());
            let level = declared
                .map(|variable| variable.lod_level)
                .filter(|level| *level != 0);
            vec![
                self.link(self.variable_name(index), format!("@{index}")),
                declared.map_or_else(Cell::unknown, |variable| self.block(variable.block)),
                declared
                    .map_or("not declared".into(), |variable| {
                        variable.kind.name(self.program.dialect)
                    })
                    .into(),
                layout
                    .map(|layout| layout.element.element_name())
                    .unwrap_or_default()
                    .into(),
                layout
                    .map(|layout| layout.shape_text())
                    .unwrap_or_default()
                    .into(),
                level
                    .map(|level| level.to_string())
                    .unwrap_or_default()
                    .into(),
                if declared.is_some_and(|variable| variable.is_persistable) {
                    "yes"
                } else {
                    ""
                }
                .into(),
                operators(&self.links[index].producers),
                operators(&self.links[index].consumers),
            ]
        };
        limited(title, &columns, variables, self.most_rows, row)
    }

    fn operator_table(&self, title: &str, operators: &[usize]) -> Table {
        let names = |slots: &[Slot]| {
            in_brief(
                indices(slots)
                    .into_iter()
                    .map(|index| self.variable_name(index)),
            )
        };
        limited(
            title,
            &["Operator", "Block", "Inputs", "Outputs"],
            operators,
            self.most_rows,
            |&index| {
                let operator = &self.program.operators[index];
                let link = self.link(self.operator_name(index), format!("#{index}"));
                vec![
                    link,
                    self.block(operator.block),
                    names(&operator.inputs),
                    names(&operator.outputs),
                ]
            },
        )
    }

    fn block(&self, block: usize) -> Cell {
        if self.program.blocks > 1 {
            Cell::count(block as u64)
        } else {
            Cell::default()
        }
    }

    /// `target` is `#` and an operator's index, `@` and a variable's, or a variable's name.
    pub(crate) fn selection(&self, target: &str) -> Option<Vec<Block>> {
        let index_after = |mark| target.strip_prefix(mark)?.parse::<usize>().ok();
        if let Some(index) = index_after('#') {
            let (operator, name) = (
                self.program.operators.get(index)?,
                self.operator_name(index),
            );
            let attributes = limited(
                &format!("Attributes of {name}"),
                &["Attribute"],
                &operator.attributes,
                self.most_rows,
                |attribute| vec![attribute.into()],
            );
            let inputs = self.slot_table(&format!("Inputs of {name}"), &operator.inputs);
            return Some(blocks([
                inputs,
                self.slot_table(&format!("Outputs of {name}"), &operator.outputs),
                attributes,
            ]));
        }
        let by_name = || (0..self.links.len()).find(|index| self.program.name_of(*index) == target);
        let index = index_after('@').or_else(by_name)?;
        let (links, name) = (self.links.get(index)?, self.variable_name(index));
        Some(blocks([
            self.variable_table(&format!("Variable {name}"), &[index]),
            self.operator_table(&format!("Producers of {name}"), &links.producers),
            self.operator_table(&format!("Consumers of {name}"), &links.consumers),
        ]))
    }

    fn slot_table(&self, title: &str, slots: &[Slot]) -> Table {
        let mut table = self.variable_table(title, &indices(slots));
        let parameters = slots
            .iter()
            .flat_map(|slot| slot.variables.iter().map(|_| printable(&slot.name)));
        table.columns.insert(0, "Parameter".into());
        table
            .rows
            .iter_mut()
            .zip(parameters)
            .for_each(|(row, parameter)| row.insert(0, parameter.into()));
        table
    }

    pub(crate) fn tables(&self, settings: &Settings) -> Vec<Block> {
        let (is_wanted, program) = (searcher(settings), self.program);
        let mut variables: Vec<usize> = (0..program.variables.len()).collect();
        variables.retain(|index| is_wanted(&[program.name_of(*index)]));
        let mut persistables = variables.clone();
        persistables.retain(|index| program.variables[*index].is_persistable);
        let mut operators: Vec<usize> = (0..program.operators.len()).collect();
        operators.retain(|index| {
            let operator = &program.operators[*index];
            is_wanted(&[&self.operator_name(*index)])
                || [&operator.inputs, &operator.outputs]
                    .iter()
                    .any(|slots| is_wanted(&program.names_in(slots)))
        });
        if variables.is_empty() && operators.is_empty() {
            return vec![Block::Note("No variable or operator was found.".into())];
        }
        blocks([
            self.variable_table("Persistable variables", &persistables),
            self.variable_table("All variables", &variables),
            self.operator_table("Operators", &operators),
        ])
    }
}

fn indices(slots: &[Slot]) -> Vec<usize> {
    crate::formats::program::model::arguments(slots).collect()
}

pub(crate) fn blocks(tables: impl IntoIterator<Item = Table>) -> Vec<Block> {
    let filled = tables.into_iter().filter(|table| !table.rows.is_empty());
    filled
        .map(|table| Block::Table(table.without_empty_columns()))
        .collect()
}
