//! The records of all donefiles together: the newest of each product, and what is wrong.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::records::{Donefile, Product, Record};
use crate::order::Order;

pub(crate) struct Ledger<'a> {
    pub(super) files: &'a [(&'a str, &'a Donefile)],
    pub faults: Vec<Fault<'a>>,
}

#[derive(Serialize)]
pub(crate) struct Fault<'a> {
    pub kind: &'static str,
    pub path: &'a str,
    pub line: u64,
    pub message: String,
}

pub(super) fn when(day: u32, pass: i32) -> String {
    if pass < 0 { format!("day {day}") } else { format!("day {day}, pass {pass}") }
}

impl<'a> Ledger<'a> {
    pub(crate) fn of(files: &'a [(&'a str, &'a Donefile)]) -> Self {
        let mut ledger = Self { files, faults: Vec::new() };
        let base_keys: BTreeSet<u64> = ledger
            .records()
            .filter(|(_, record)| record.product == Product::Base)
            .map(|(_, record)| record.key)
            .collect();
        for (path, file) in files {
            let mut faults = faults_of(path, file, &base_keys);
            faults.order_by_key(|fault| fault.line);
            ledger.faults.extend(faults);
        }
        ledger
    }

    pub(super) fn records(&self) -> impl Iterator<Item = (&'a str, &'a Record)> + use<'a> {
        self.files.iter().flat_map(|(path, file)| file.records.iter().map(move |record| (*path, record)))
    }

    /// By day and pass. fleet_util takes the last line, which may be stale or torn.
    pub(crate) fn newest(&self, product: Product) -> Option<(&'a str, &'a Record)> {
        self.records()
            .filter(|(_, record)| record.product == product)
            .max_by_key(|(_, record)| (record.day, record.pass))
    }
}

fn faults_of<'a>(path: &'a str, file: &Donefile, base_keys: &BTreeSet<u64>) -> Vec<Fault<'a>> {
    let mut faults = Vec::new();
    let mut add = |kind, line, message| faults.push(Fault { kind, path, line, message });
    file.torn.iter().for_each(|&line| add("truncated_line", line, "The line is not a whole record.".into()));
    let mut lines: BTreeMap<(Product, u32, i32), u64> = BTreeMap::new();
    let mut previous: Option<&Record> = None;
    for record in &file.records {
        let Record { product, day, pass, line, key, .. } = *record;
        if let Some(first) = lines.get(&(product, day, pass)) {
            add("duplicate", line, format!("The record for {} is already on line {first}.", when(day, pass)));
            continue;
        }
        lines.insert((product, day, pass), line);
        if let Some(previous) = previous.filter(|previous| (previous.day, previous.pass) > (day, pass)) {
            add(
                "out_of_order",
                line,
                format!(
                    "The record for {} comes after that for {}.",
                    when(day, pass),
                    when(previous.day, previous.pass)
                ),
            );
        }
        previous = Some(record);
        if product == Product::Patch && !base_keys.is_empty() && !base_keys.contains(&key) {
            add(
                "key_matches_no_base",
                line,
                format!("The patch for {} has the key {key}, which no base has.", when(day, pass)),
            );
        }
    }
    // A job may save every nth pass, so a gap is a distance above the commonest.
    let passes: Vec<_> = lines.iter().filter(|((_, _, pass), _)| *pass >= 0).collect();
    let neighbours = || passes.windows(2).filter(|pair| pair[0].0.0 == pair[1].0.0 && pair[0].0.1 == pair[1].0.1);
    let mut distances: BTreeMap<i32, usize> = BTreeMap::new();
    neighbours().for_each(|pair| *distances.entry(pair[1].0.2 - pair[0].0.2).or_default() += 1);
    let usual = distances.iter().rev().max_by_key(|(_, count)| **count).map_or(1, |(distance, _)| *distance);
    for pair in neighbours().filter(|pair| pair[1].0.2 - pair[0].0.2 > usual) {
        let (day, first, last) = (pair[0].0.1, pair[0].0.2 + usual, pair[1].0.2 - usual);
        let missing = if last > first { format!("passes {first} to {last}") } else { format!("pass {first}") };
        add("missing_pass", *pair[1].1, format!("There is no record for day {day}, {missing}."));
    }
    faults
}
