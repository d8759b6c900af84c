//! What is wrong with the donefiles.

use joblens_report::number;

use super::lateness::late_patches;
use super::ledger::Ledger;
use crate::formats::donefile::{Donefile, Product, Record};
use crate::formats::pass_metrics::slots::{Slot, Span, gaps, spelled, spelled_span};

/// Its name in the JSON, and the word for it in the calendar.
pub(crate) type Kind = (&'static str, &'static str);
const TORN: Kind = ("truncated_line", "torn");
const BLANK: Kind = ("blank_line", "blank");
const DUPLICATE: Kind = ("duplicate", "twice");
const OUT_OF_ORDER: Kind = ("out_of_order", "order");
const MISSING: Kind = ("missing_pass", "gap");
const NO_BASE: Kind = ("key_matches_no_base", "key");
const LATE: Kind = ("late_publication", "late");

pub(crate) struct Fault<'a> {
    pub kind: Kind,
    pub path: &'a str,
    pub line: u64,
    /// The passes that it is about.
    pub span: Option<Span>,
    pub message: String,
}

impl Fault<'_> {
    /// Nothing is lost by it.
    pub(crate) fn is_harmless(&self) -> bool {
        self.kind == BLANK
    }
}

pub(crate) fn faults<'a>(ledger: &Ledger<'a>) -> Vec<Fault<'a>> {
    let bases = ledger
        .records()
        .filter(|(_, record)| record.product == Product::Base);
    let mut base_keys: Vec<u64> = bases.map(|(_, record)| record.key).collect();
    base_keys.sort();
    let mut all = Vec::new();
    for (path, file) in ledger.files {
        let mut faults = Vec::new();
        let mut add = |kind, line, span, message| {
            faults.push(Fault {
                kind,
                path,
                line,
                span,
                message,
            })
        };
        check_lines(file, &mut add);
        for product in Product::ALL {
            let records = file
                .records
                .iter()
                .filter(|record| record.product == product)
                .collect();
            check_records(records, &base_keys, ledger.scheduled_passes(), &mut add);
        }
        faults.sort_by_key(|fault| fault.line);
        all.append(&mut faults);
    }
    all
}

type Add<'a> = &'a mut dyn FnMut(Kind, u64, Option<Span>, String);

fn check_lines(file: &Donefile, add: Add) {
    file.torn
        .iter()
        .for_each(|&line| add(TORN, line, None, "The line is not a whole record.".into()));
    if !file.is_cache() {
        let message = "The file ends in a blank line, which FleetUtil cannot read.";
        file.blank_end
            .into_iter()
            .for_each(|line| add(BLANK, line, None, message.into()));
    } else if file.torn.is_empty() && file.cache.contains(&None) {
        let last = file
            .cache
            .iter()
            .flatten()
            .fold(1, |last, (line, _)| last.max(*line));
        add(
            TORN,
            last,
            None,
            "The cache file lacks one of file_prefix, part_num and key_num.".into(),
        );
    }
}

/// The records are of one product, in the order of their file.
fn check_records(
    mut records: Vec<&Record>,
    base_keys: &[u64],
    passes_per_day: Option<i32>,
    add: Add,
) {
    let mut blame = |kind, record: &Record, predicate: String| {
        let message = format!(
            "The {} for {} {predicate}.",
            record.product.name(),
            spelled(record.slot())
        );
        add(kind, record.line, Some([record.slot(); 2]), message);
    };
    records.sort_by_key(|record| record.slot());
    records.dedup_by(|later, first| {
        let is_duplicate = later.slot() == first.slot();
        if is_duplicate {
            blame(
                DUPLICATE,
                later,
                format!("is already on line {}", first.line),
            );
        }
        is_duplicate
    });
    let mut as_written = records.clone();
    as_written.sort_by_key(|record| record.line);
    for pair in as_written
        .windows(2)
        .filter(|pair| pair[0].slot() > pair[1].slot())
    {
        blame(
            OUT_OF_ORDER,
            pair[1],
            format!("comes after that for {}", spelled(pair[0].slot())),
        );
    }
    for patch in records
        .iter()
        .filter(|record| record.product == Product::Patch && !base_keys.is_empty())
    {
        if base_keys.binary_search(&patch.key).is_err() {
            blame(
                NO_BASE,
                patch,
                format!("has the key {}, which no base has", patch.key),
            );
        }
    }
    records.retain(|record| record.pass >= 0);
    for (patch, seconds) in late_patches(&records) {
        blame(
            LATE,
            patch,
            format!("was published about {} late", number::duration(seconds)),
        );
    }
    let slots: Vec<Slot> = records.iter().map(|record| record.slot()).collect();
    for (at, span) in gaps(&slots, passes_per_day) {
        let message = format!(
            "There is no {} for {}.",
            records[at].product.name(),
            spelled_span(span)
        );
        add(MISSING, records[at].line, Some(span), message);
    }
}
