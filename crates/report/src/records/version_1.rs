//! Turns the records of version 1 into those of version 2.
//!
//! Version 1 had no types for what version 2 states outright. It marked a log's words by curly
//! quotation marks or by a cell's `q`, pointed at a table by its title, and showed an interval only
//! in a finding's wording. Only migrations still read those signs.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Tag;
use crate::{Tab, TableId, Text};

/// The kind of id that a table of version 1 gets, if a finding points at it.
const TABLE: TableId = TableId::new("table");

/// How a finding of version 1 pointed at a table.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TableName {
    tab: Tab,
    title: String,
}

/// Migrates the records of one report in their order, in which findings come before sections.
#[derive(Default)]
pub(super) struct Migration {
    /// The tables that the findings so far have pointed at.
    table_ids: BTreeMap<TableName, TableId>,
}

impl Migration {
    /// The JSON of a record of version 2, or `None` if the record is damaged.
    pub(super) fn record(&mut self, tag: Tag, json: &str) -> Option<String> {
        let parse = || serde_json::from_str(json).ok();
        let record = match tag {
            Tag::Finding => self.finding(parse()?)?,
            Tag::Section => self.section(parse()?)?,
            _ => return Some(json.into()),
        };
        Some(record.to_string())
    }

    fn finding(&mut self, mut finding: Value) -> Option<Value> {
        let has_interval = finding.get("text")?.as_str()?.contains("95% CI");
        finding["ci"] = has_interval.into();
        mark_quotation(finding.get_mut("text"));
        mark_quotation(finding.get_mut("detail"));
        if let Some(title) = finding.get("table") {
            let name = TableName {
                tab: tab_of(&finding)?,
                title: title.as_str()?.into(),
            };
            let next_id = TABLE.numbered(self.table_ids.len());
            finding["table"] = json!(self.table_ids.entry(name).or_insert(next_id));
        }
        Some(finding)
    }

    fn section(&self, mut section: Value) -> Option<Value> {
        let tab = tab_of(&section)?;
        for block in section.get_mut("blocks")?.as_array_mut()? {
            mark_quotation(block.get_mut("note"));
            if let Some(table) = block.get_mut("table") {
                self.table(tab, table)?;
            }
        }
        Some(section)
    }

    fn table(&self, tab: Tab, table: &mut Value) -> Option<()> {
        let title = table.get("title")?.as_str()?.into();
        table["id"] = json!(self.table_ids.get(&TableName { tab, title }));
        mark_quotation(table.get_mut("note"));
        for row in table.get_mut("rows")?.as_array_mut()? {
            row.as_array_mut()?.iter_mut().for_each(migrate_cell);
        }
        Some(())
    }
}

fn tab_of(record: &Value) -> Option<Tab> {
    Tab::deserialize(record.get("tab")?).ok()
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
