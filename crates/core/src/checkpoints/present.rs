//! The Checkpoints tab and its findings.

use std::collections::BTreeMap;

use joblens_report::text::{counted, file_name};
use joblens_report::{Block, Cell, Evidence, Figure, Finding, Tab, Table, Tone};

use super::audit::{Ledger, when};
use super::records::Product;
use crate::outline::Outline;

const PRODUCTS: [(Product, &str); 3] = [(Product::Model, "model"), (Product::Base, "base"), (Product::Patch, "patch")];

pub(crate) fn present(ledger: &Ledger) -> Outline {
    let mut outline = Outline::new(Tab::Checkpoints);
    let newest: Vec<_> = PRODUCTS.iter().filter_map(|&(product, name)| Some((name, ledger.newest(product)?))).collect();
    let Some(&(name, (path, record))) = newest.first() else { return outline };
    let text = format!("The last saved {name} is from {}: {}", when(record.day, record.pass), record.path);
    let tone = if ledger.faults.is_empty() { Tone::Good } else { Tone::Neutral };
    outline.findings.push(Finding::new(tone, Tab::Checkpoints, text).evidence(Evidence::new(path, record.line)));
    let figures = newest
        .iter()
        .map(|(name, (_, record))| Figure::new(format!("Last {name}"), when(record.day, record.pass), &record.path));
    outline.blocks.push(Block::Figures(figures.collect()));

    if let Some(first) = ledger.faults.first() {
        let text = format!("The donefiles have {}. {}", counted(ledger.faults.len(), "problem"), first.message);
        outline
            .findings
            .push(Finding::new(Tone::Warning, Tab::Checkpoints, text).evidence(Evidence::new(first.path, first.line)));
        let rows = ledger.faults.iter().map(|fault| {
            vec![file_name(fault.path).into(), Cell::line(fault.path, fault.line), Cell::from(&fault.message)]
        });
        outline.blocks.push(Block::Table(Table::new("Problems", &["File", "Line", "Problem"], rows)));
    }

    let mut by_pass: BTreeMap<(u32, i32), Vec<Cell>> = BTreeMap::new();
    for (path, record) in ledger.records() {
        let row = by_pass.entry((record.day, record.pass)).or_insert_with(|| {
            let pass = if record.pass < 0 { "day start".into() } else { record.pass.to_string() };
            let [day, pass] = [Cell::from(record.day.to_string()), Cell::number(record.pass.into(), pass)];
            vec![day, pass, Cell::unknown(), Cell::unknown(), Cell::unknown(), record.key.to_string().into()]
        });
        row[2 + record.product as usize] =
            Cell::from("saved").tone(Tone::Good).evidence(Evidence::new(path, record.line));
    }
    let table =
        Table::new("By day and pass", &["Day", "Pass", "Model", "Base", "Patch", "Key"], by_pass.into_values().rev());
    outline.blocks.push(Block::Table(table.note("The newest first.").without_empty_columns()));
    outline
}
