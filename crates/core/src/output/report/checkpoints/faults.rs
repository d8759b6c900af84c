//! The finding and the table on what is wrong with the donefiles.

use joblens_report::text::{counted, file_name};
use joblens_report::{Cell, Code, Evidence, Finding, Tab, Table, Tone, number};

use super::MAX_ROWS;
use crate::analysis::checkpoints::{Fault, FaultKind, RecordFault};
use crate::output::report::passes::{format_slot, format_span};
use crate::output::report::tab::TabContent;

const FAULTS: Code = Code::new("donefile-faults");

pub(super) fn add_faults(content: &mut TabContent, faults: &[Fault]) {
    let harmful = faults.iter().find(|fault| !fault.is_harmless());
    let Some(named) = harmful.or(faults.first()) else {
        return;
    };
    let tone = if harmful.is_some() {
        Tone::Warning
    } else {
        Tone::Neutral
    };
    let text = format!(
        "The donefiles have {}. {}, line {}: {}",
        counted(faults.len(), "problem"),
        file_name(&named.path),
        named.line,
        fault_sentence(named)
    );
    let finding = Finding::new(FAULTS, tone, Tab::Checkpoints, text);
    content
        .findings
        .push(finding.evidence(Evidence::new(&named.path, named.line)));

    let rows = faults.iter().take(MAX_ROWS).map(|fault| {
        vec![
            Cell::from(file_name(&fault.path)),
            Cell::line(&fault.path, fault.line),
            Cell::from(fault_sentence(fault)),
        ]
    });
    let mut table = Table::new("Problems", &["File", "Line", "Problem"], rows);
    if faults.len() > MAX_ROWS {
        table = table.note("The JSON has those that are not listed.");
    }
    content.add_table(table);
}

pub(crate) fn fault_sentence(fault: &Fault) -> String {
    match fault.kind {
        FaultKind::TornLine => "The line is not a whole record.".into(),
        FaultKind::IncompleteCache => {
            "The cache file lacks one of file_prefix, part_num and key_num.".into()
        }
        FaultKind::TrailingBlankLine => {
            "The file ends in a blank line, which FleetUtil cannot read.".into()
        }
        FaultKind::Missing { product, passes } => {
            format!(
                "There is no {} for {}.",
                product.name(),
                format_span(passes)
            )
        }
        FaultKind::Record {
            product,
            slot,
            fault,
        } => {
            format!(
                "The {} for {} {}.",
                product.name(),
                format_slot(slot),
                predicate(fault)
            )
        }
    }
}

fn predicate(fault: RecordFault) -> String {
    match fault {
        RecordFault::Duplicate { first_line } => format!("is already on line {first_line}"),
        RecordFault::OutOfOrder { after } => format!("comes after that for {}", format_slot(after)),
        RecordFault::NoBase { key } => format!("has the key {key}, which no base has"),
        RecordFault::Late { seconds } => {
            format!("was published about {} late", number::duration(seconds))
        }
    }
}
