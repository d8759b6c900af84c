//! Turns the records of version 1 into those of version 2.
//!
//! Version 1 had no types for what version 2 states outright. It marked a log's words by curly
//! quotation marks or by a cell's `q`, pointed at a table by its title, and showed an interval only
//! in a finding's wording. Only migrations still read those signs.

use serde_json::{Value, json};

use crate::{TableId, Text};

/// The kind of id that a table of version 1 gets, if a finding points at it.
const TABLE: TableId = TableId::new("table");

/// What the findings so far have pointed at. Findings are stored before the sections.
#[derive(Default)]
pub(super) struct Migration {
    /// The tab and the title of each table, in the order of their ids.
    tables: Vec<(Value, Value)>,
}

impl Migration {
    /// The JSON of a record of version 2, or `None` if the record is damaged.
    pub(super) fn record(&mut self, tag: &str, json: &str) -> Option<String> {
        let mut record: Value = serde_json::from_str(json).ok()?;
        match tag {
            "finding" => self.finding(&mut record)?,
            "section" => self.section(&mut record)?,
            _ => return Some(json.into()),
        }
        Some(record.to_string())
    }

    fn finding(&mut self, finding: &mut Value) -> Option<()> {
        let has_interval = finding.get("text")?.as_str()?.contains("95% CI");
        finding["ci"] = has_interval.into();
        mark_quotation(finding.get_mut("text"));
        mark_quotation(finding.get_mut("detail"));
        if let Some(title) = finding.get("table") {
            let table = (finding["tab"].clone(), title.clone());
            if !self.tables.contains(&table) {
                self.tables.push(table.clone());
            }
            finding["table"] = self.id_of(&table);
        }
        Some(())
    }

    fn section(&self, section: &mut Value) -> Option<()> {
        let tab = section.get("tab")?.clone();
        for block in section.get_mut("blocks")?.as_array_mut()? {
            mark_quotation(block.get_mut("note"));
            let Some(table) = block.get_mut("table") else {
                continue;
            };
            let title = table.get("title")?.clone();
            table["id"] = self.id_of(&(tab.clone(), title));
            mark_quotation(table.get_mut("note"));
            for row in table.get_mut("rows")?.as_array_mut()? {
                row.as_array_mut()?.iter_mut().for_each(migrate_cell);
            }
        }
        Some(())
    }

    /// Null for a table that no finding points at.
    fn id_of(&self, table: &(Value, Value)) -> Value {
        let position = self.tables.iter().position(|other| other == table);
        json!(position.map(|position| TABLE.numbered(position)))
    }
}

fn migrate_cell(cell: &mut Value) {
    match cell["t"].as_str() {
        Some(words) if cell["q"] == true => cell["t"] = json!(Text::verbatim(words)),
        _ => mark_quotation(cell.get_mut("t")),
    }
}

fn mark_quotation(field: Option<&mut Value>) {
    if let Some(field) = field
        && let Some(sentence) = field.as_str()
    {
        *field = json!(Text::from_version_1(sentence));
    }
}

impl Text {
    /// A sentence as version 1 stored it. A log's words may hold quotation marks too, so all
    /// between the outermost marks counts as quoted.
    pub fn from_version_1(sentence: &str) -> Self {
        let (before, rest) = sentence.split_at(sentence.find('“').unwrap_or(sentence.len()));
        let end = rest.rfind('”').map_or(rest.len(), |at| at + '”'.len_utf8());
        let (quotation, after) = rest.split_at(end);
        crate::text![before, Self::verbatim(quotation), after]
    }
}
