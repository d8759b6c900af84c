//! One program's variables and operators as tables, searched and linked.

use joblens_report::text::{printable, shortened};
use joblens_report::{Block, Cell, Control, SettingKey, Settings, Table, number};

use super::RowLimit;
use super::listing::{Search, table_blocks};
use crate::analysis::programs::CheckedProgram;
use crate::formats::program::{Layout, Links, Program, Slot, arguments};

/// A cell names this many variables or operators, and counts the rest.
const MAX_NAMES_IN_A_CELL: usize = 6;
/// A longer name is shortened.
const MAX_NAME_CHARACTERS: usize = 200;

// In a selection, these stand before the index of an operator and that of a variable.
const OPERATOR_MARK: char = '#';
const VARIABLE_MARK: char = '@';

const OPERATOR_COLUMNS: [&str; 4] = ["Operator", "Block", "Inputs", "Outputs"];
const VARIABLE_COLUMNS: [&str; 9] = [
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

pub(crate) struct Contents<'a> {
    path: &'a str,
    program: &'a Program,
    links: Vec<Links>,
    limit: RowLimit,
}

impl<'a> Contents<'a> {
    pub(crate) fn new(checked: &'a CheckedProgram, limit: RowLimit) -> Self {
        Self {
            path: &checked.path,
            program: &checked.program,
            links: checked.program.links(),
            limit,
        }
    }

    /// The variables and operators that match the search.
    pub(crate) fn tables(&self, settings: &Settings) -> Vec<Block> {
        let search = Search::new(settings);
        let program = self.program;
        let variables: Vec<usize> = (0..program.variables.len())
            .filter(|index| search.matches(program.name_of(*index)))
            .collect();
        let operators: Vec<usize> = (0..program.operators.len())
            .filter(|index| self.operator_matches(*index, &search))
            .collect();
        if variables.is_empty() && operators.is_empty() {
            return vec![Block::Note("No variable or operator was found.".into())];
        }
        let mut persistables = variables.clone();
        persistables.retain(|index| program.variables[*index].is_persistable);
        table_blocks([
            self.variable_table("Persistable variables", &persistables),
            self.variable_table("All variables", &variables),
            self.operator_table("Operators", &operators),
        ])
    }

    /// An operator is found by its own name, and by those of its variables.
    fn operator_matches(&self, index: usize, search: &Search) -> bool {
        let operator = &self.program.operators[index];
        let mut variables = arguments(&operator.inputs).chain(arguments(&operator.outputs));
        search.matches(&self.operator_name(index))
            || variables.any(|variable| search.matches(self.program.name_of(variable)))
    }

    /// One operator or variable with its neighbours. `target` is `#` and an operator's index, `@`
    /// and a variable's index, or a variable's name.
    pub(crate) fn selection(&self, target: &str) -> Option<Vec<Block>> {
        let index_after = |mark| target.strip_prefix(mark)?.parse::<usize>().ok();
        if let Some(index) = index_after(OPERATOR_MARK) {
            return self.selected_operator(index);
        }
        let is_target = |index: &usize| self.program.name_of(*index) == target;
        let by_name = || (0..self.program.name_count()).find(is_target);
        self.selected_variable(index_after(VARIABLE_MARK).or_else(by_name)?)
    }

    fn selected_operator(&self, index: usize) -> Option<Vec<Block>> {
        let operator = self.program.operators.get(index)?;
        let name = self.operator_name(index);
        Some(table_blocks([
            self.slot_table(&format!("Inputs of {name}"), &operator.inputs),
            self.slot_table(&format!("Outputs of {name}"), &operator.outputs),
            self.limit.table(
                &format!("Attributes of {name}"),
                &["Attribute"],
                &operator.attributes,
                |attribute| vec![attribute.as_str().into()],
            ),
        ]))
    }

    fn selected_variable(&self, index: usize) -> Option<Vec<Block>> {
        let links = self.links.get(index)?;
        let name = self.variable_name(index);
        Some(table_blocks([
            self.variable_table(&format!("Variable {name}"), &[index]),
            self.operator_table(&format!("Producers of {name}"), &links.producers),
            self.operator_table(&format!("Consumers of {name}"), &links.consumers),
        ]))
    }

    fn variable_table(&self, title: &str, variables: &[usize]) -> Table {
        let row = |index: &usize| self.variable_row(*index);
        self.limit.table(title, &VARIABLE_COLUMNS, variables, row)
    }

    fn operator_table(&self, title: &str, operators: &[usize]) -> Table {
        let row = |index: &usize| self.operator_row(*index);
        self.limit.table(title, &OPERATOR_COLUMNS, operators, row)
    }

    /// A table of variables in which each row begins with the parameter that it is given for.
    fn slot_table(&self, title: &str, slots: &[Slot]) -> Table {
        let mut given = Vec::new();
        for slot in slots {
            given.extend(slot.variables.iter().map(|index| (&slot.name, *index)));
        }
        let columns = [&["Parameter"][..], &VARIABLE_COLUMNS].concat();
        let row = |&(parameter, index): &(&String, usize)| {
            let mut row = self.variable_row(index);
            row.insert(0, printable(parameter).into());
            row
        };
        self.limit.table(title, &columns, &given, row)
    }

    fn variable_row(&self, index: usize) -> Vec<Cell> {
        let declared = self.program.variables.get(index);
        let kind = match declared {
            Some(variable) => variable.kind.name(self.program.dialect),
            None => "not declared".into(),
        };
        let layout = declared.and_then(|variable| variable.layout.as_ref());
        let lod_level = declared
            .map(|variable| variable.lod_level)
            .filter(|level| *level != 0);
        let is_persistable = declared.is_some_and(|variable| variable.is_persistable);
        let operators = |indices: &[usize]| names_cell(indices, |index| self.operator_name(index));
        vec![
            self.link(self.variable_name(index), VARIABLE_MARK, index),
            declared.map_or_else(Cell::unknown, |variable| self.block_cell(variable.block)),
            kind.into(),
            or_blank(layout.map(|layout| layout.element.element_name())),
            or_blank(layout.map(Layout::format_shape)),
            or_blank(lod_level.map(|level| level.to_string())),
            or_blank(is_persistable.then_some("yes")),
            operators(&self.links[index].producers),
            operators(&self.links[index].consumers),
        ]
    }

    fn operator_row(&self, index: usize) -> Vec<Cell> {
        let operator = &self.program.operators[index];
        let variables = |slots: &[Slot]| {
            let indices: Vec<usize> = arguments(slots).collect();
            names_cell(&indices, |index| self.variable_name(index))
        };
        vec![
            self.link(self.operator_name(index), OPERATOR_MARK, index),
            self.block_cell(operator.block),
            variables(&operator.inputs),
            variables(&operator.outputs),
        ]
    }

    /// A cell that selects a variable or an operator.
    fn link(&self, label: String, mark: char, index: usize) -> Cell {
        let key = SettingKey::ProgramSelection(self.path.into());
        Cell::from(&label).control(Control::button(label, key, format!("{mark}{index}")))
    }

    /// The block is named only if the program has several.
    fn block_cell(&self, block: usize) -> Cell {
        or_blank((self.program.block_count > 1).then(|| Cell::count(block as u64)))
    }

    fn variable_name(&self, index: usize) -> String {
        short_name(self.program.name_of(index))
    }

    fn operator_name(&self, index: usize) -> String {
        let kind = short_name(&self.program.operators[index].kind);
        format!("{kind} {OPERATOR_MARK}{index}")
    }
}

fn short_name(name: &str) -> String {
    shortened(&printable(name), MAX_NAME_CHARACTERS)
}

fn or_blank(content: Option<impl Into<Cell>>) -> Cell {
    content.map(Into::into).unwrap_or_default()
}

fn names_cell(indices: &[usize], name: impl Fn(usize) -> String) -> Cell {
    let named = indices.iter().copied().take(MAX_NAMES_IN_A_CELL);
    let mut names: Vec<String> = named.map(name).collect();
    let more = indices.len() - names.len();
    if more > 0 {
        names.push(format!("{} more", number::count(more as u64)));
    }
    names.join(", ").into()
}
