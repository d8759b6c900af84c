//! What is wrong with the donefiles.

use std::collections::BTreeSet;
use std::sync::Arc;

use strum::VariantArray;

use super::lateness::{LatePatch, late_patches};
use crate::analysis::passes::find_gaps;
use crate::formats::File;
use crate::formats::donefile::{Donefile, Product, Record};
use crate::formats::pass_metrics::{Slot, Span};

pub(crate) struct Fault {
    pub path: Arc<str>,
    pub line: u64,
    pub kind: FaultKind,
}

#[derive(Clone, Copy)]
pub(crate) enum FaultKind {
    /// The line is not a whole record.
    TornLine,
    /// A cache file lacks one of its fields.
    IncompleteCache,
    /// The file ends in a blank line, which FleetUtil cannot read.
    TrailingBlankLine,
    /// The records for these passes are missing. The line is that of the record after them.
    Missing { product: Product, passes: Span },
    /// Something is wrong with the record on the line.
    Record {
        product: Product,
        slot: Slot,
        fault: RecordFault,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum RecordFault {
    Duplicate {
        first_line: u64,
    },
    /// It is listed after the record for a later slot.
    OutOfOrder {
        after: Slot,
    },
    /// It is a patch with a key that no base has.
    NoBase {
        key: u64,
    },
    Late {
        seconds: f64,
    },
}

impl Fault {
    /// Whether nothing is lost by it.
    pub(crate) fn is_harmless(&self) -> bool {
        matches!(self.kind, FaultKind::TrailingBlankLine)
    }

    /// The passes that it is about.
    pub(crate) fn span(&self) -> Option<Span> {
        match self.kind {
            FaultKind::Missing { passes, .. } => Some(passes),
            FaultKind::Record { slot, .. } => Some(Span::new(slot, slot)),
            FaultKind::TornLine | FaultKind::IncompleteCache | FaultKind::TrailingBlankLine => None,
        }
    }
}

pub(super) fn find_faults(files: &[File<Donefile>], passes_per_day: Option<i32>) -> Vec<Fault> {
    let records = files.iter().flat_map(|file| &file.content.records);
    let bases = records.filter(|record| record.product == Product::Base);
    let base_keys: BTreeSet<u64> = bases.map(|base| base.key).collect();
    let mut faults = Vec::new();
    for file in files {
        let mut audit = Audit {
            path: &file.path,
            faults: Vec::new(),
        };
        audit.check_lines(&file.content);
        for product in Product::VARIANTS {
            let records = file.content.records.iter();
            let records = records.filter(|record| record.product == *product);
            let mut records = audit.distinct(records.collect());
            audit.check_order(&records);
            if *product == Product::Patch && !base_keys.is_empty() {
                audit.check_keys(&records, &base_keys);
            }
            records.retain(|record| !record.slot().is_day_start());
            audit.check_delays(&records);
            audit.check_gaps(&records, passes_per_day);
        }
        audit.faults.sort_by_key(|fault| fault.line);
        faults.append(&mut audit.faults);
    }
    faults
}

/// The faults of one file. Each check of records takes those of one product, by day and pass.
struct Audit<'a> {
    path: &'a Arc<str>,
    faults: Vec<Fault>,
}

impl Audit<'_> {
    fn add(&mut self, line: u64, kind: FaultKind) {
        self.faults.push(Fault {
            path: Arc::clone(self.path),
            line,
            kind,
        });
    }

    fn blame(&mut self, record: &Record, fault: RecordFault) {
        let kind = FaultKind::Record {
            product: record.product,
            slot: record.slot(),
            fault,
        };
        self.add(record.line, kind);
    }

    fn check_lines(&mut self, file: &Donefile) {
        for line in &file.torn_lines {
            self.add(*line, FaultKind::TornLine);
        }
        if !file.is_cache() {
            if let Some(line) = file.trailing_blank_line {
                self.add(line, FaultKind::TrailingBlankLine);
            }
        } else if file.torn_lines.is_empty() && !file.has_all_cache_fields() {
            let last_line = file.cache.values().map(|value| value.line).max();
            self.add(last_line.unwrap_or(1), FaultKind::IncompleteCache);
        }
    }

    /// The first record of each slot, by day and pass. The others are blamed.
    fn distinct<'r>(&mut self, mut records: Vec<&'r Record>) -> Vec<&'r Record> {
        records.sort_by_key(|record| record.slot());
        let mut distinct = Vec::new();
        for alike in records.chunk_by(|a, b| a.slot() == b.slot()) {
            let first = alike[0];
            for duplicate in &alike[1..] {
                let first_line = first.line;
                self.blame(duplicate, RecordFault::Duplicate { first_line });
            }
            distinct.push(first);
        }
        distinct
    }

    fn check_order(&mut self, records: &[&Record]) {
        let mut as_written = records.to_vec();
        as_written.sort_by_key(|record| record.line);
        for pair in as_written.windows(2) {
            let after = pair[0].slot();
            if after > pair[1].slot() {
                self.blame(pair[1], RecordFault::OutOfOrder { after });
            }
        }
    }

    fn check_keys(&mut self, patches: &[&Record], base_keys: &BTreeSet<u64>) {
        for patch in patches {
            if !base_keys.contains(&patch.key) {
                self.blame(patch, RecordFault::NoBase { key: patch.key });
            }
        }
    }

    fn check_delays(&mut self, records: &[&Record]) {
        for LatePatch { record, seconds } in late_patches(records) {
            self.blame(record, RecordFault::Late { seconds });
        }
    }

    fn check_gaps(&mut self, records: &[&Record], passes_per_day: Option<i32>) {
        let slots: Vec<Slot> = records.iter().map(|record| record.slot()).collect();
        for gap in find_gaps(&slots, passes_per_day) {
            let next = records[gap.next];
            let kind = FaultKind::Missing {
                product: next.product,
                passes: gap.missing,
            };
            self.add(next.line, kind);
        }
    }
}
