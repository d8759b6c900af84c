//! What was saved when: a row for each day and a column for each pass.

use joblens_report::{Cell, Evidence, Table, TableId, Tone};

use crate::analysis::checkpoints::{Checkpoints, Fault, FaultKind, Listed, RecordFault};
use crate::formats::donefile::Product;
use crate::formats::pass_metrics::Slot;

pub(super) const TABLE: TableId = TableId::new("calendar");

/// Only this many of the newest days are shown.
const MAX_DAYS: usize = 31;
/// With more passes in a day than this, neighbours share a column.
const MAX_PASS_COLUMNS: usize = 48;

/// The table has rows whenever there is a record.
pub(super) fn table(checkpoints: &Checkpoints) -> Table {
    let mut records: Vec<Listed> = checkpoints.records().collect();
    records.sort_by_key(|listed| listed.record.product);
    let mut calendar = Calendar::new(&records, checkpoints.passes_per_day());
    for listed in &records {
        calendar.mark_record(listed, product_letter(listed.record.product), Tone::Neutral);
    }
    for cache in &checkpoints.caches {
        if let Some(slot) = cache.slot {
            calendar.mark(slot, "C", Tone::Neutral, || Evidence::new(&cache.path, 1));
        }
    }
    for fault in &checkpoints.faults {
        calendar.mark_fault(fault);
    }
    for listed in &records {
        if checkpoints.trouble(listed.record.slot()).is_some() {
            calendar.mark_record(listed, "flagged", Tone::Bad);
        }
    }
    calendar.into_table()
}

fn product_letter(product: Product) -> &'static str {
    match product {
        Product::Model => "M",
        Product::Base => "B",
        Product::Patch => "P",
    }
}

/// The word for a fault that is about some passes.
fn fault_word(kind: FaultKind) -> Option<&'static str> {
    match kind {
        FaultKind::TornLine | FaultKind::IncompleteCache | FaultKind::TrailingBlankLine => None,
        FaultKind::Missing { .. } => Some("gap"),
        FaultKind::Record { fault, .. } => Some(match fault {
            RecordFault::Duplicate { .. } => "twice",
            RecordFault::OutOfOrder { .. } => "order",
            RecordFault::NoBase { .. } => "key",
            RecordFault::Late { .. } => "late",
        }),
    }
}

struct Calendar {
    /// The days that are shown, the newest first.
    days: Vec<u32>,
    has_more_days: bool,
    /// The highest pass of those days, which is at least 1.
    last_pass: i32,
    passes_per_column: usize,
    /// For each day, an entry for its start and one for each column of passes.
    entries: Vec<Vec<Entry>>,
}

#[derive(Clone, Default)]
struct Entry {
    words: Vec<&'static str>,
    /// The worst tone of the words.
    tone: Tone,
    /// The line behind the first word of that tone.
    evidence: Option<Evidence>,
}

impl Calendar {
    fn new(records: &[Listed], passes_per_day: Option<i32>) -> Self {
        let mut days: Vec<u32> = records.iter().map(|listed| listed.record.day).collect();
        days.sort_by(|a, b| b.cmp(a));
        days.dedup();
        let has_more_days = days.len() > MAX_DAYS;
        days.truncate(MAX_DAYS);
        let last_pass = records
            .iter()
            .filter(|listed| days.contains(&listed.record.day))
            .map(|listed| listed.record.pass)
            .fold(passes_per_day.unwrap_or(1), i32::max);
        let passes_per_column = (last_pass as usize).div_ceil(MAX_PASS_COLUMNS);
        let pass_columns = (last_pass as usize).div_ceil(passes_per_column);
        Self {
            entries: vec![vec![Entry::default(); 1 + pass_columns]; days.len()],
            days,
            has_more_days,
            last_pass,
            passes_per_column,
        }
    }

    fn mark(
        &mut self,
        slot: Slot,
        word: &'static str,
        tone: Tone,
        evidence: impl Fn() -> Evidence,
    ) {
        let Some(row) = self.days.iter().position(|day| *day == slot.day) else {
            return;
        };
        let pass = slot.pass.clamp(0, self.last_pass) as usize;
        let entry = &mut self.entries[row][pass.div_ceil(self.passes_per_column)];
        if !entry.words.contains(&word) {
            entry.words.push(word);
        }
        if entry.evidence.is_none() || tone < entry.tone {
            entry.tone = tone;
            entry.evidence = Some(evidence());
        }
    }

    fn mark_record(&mut self, listed: &Listed, word: &'static str, tone: Tone) {
        let evidence = || Evidence::new(listed.donefile, listed.record.line);
        self.mark(listed.record.slot(), word, tone, evidence);
    }

    fn mark_fault(&mut self, fault: &Fault) {
        let Some((span, word)) = fault.span().zip(fault_word(fault.kind)) else {
            return;
        };
        let evidence = || Evidence::new(&fault.path, fault.line);
        for row in 0..self.days.len() {
            let day = self.days[row];
            if !(span.first.day..=span.last.day).contains(&day) {
                continue;
            }
            let first = if day == span.first.day {
                span.first.pass
            } else {
                1
            };
            let last = if day == span.last.day {
                span.last.pass
            } else {
                self.last_pass
            };
            // A gap may be billions of passes long, so each column is visited only once.
            let passes = (first..last)
                .step_by(self.passes_per_column)
                .take(MAX_PASS_COLUMNS);
            for pass in passes.chain([last]) {
                self.mark(Slot::new(day, pass), word, Tone::Warning, evidence);
            }
        }
    }

    fn pass_titles(&self) -> Vec<String> {
        let last_pass = self.last_pass as usize;
        let title = |first: usize| match (first + self.passes_per_column - 1).min(last_pass) {
            last if last == first => first.to_string(),
            last => format!("{first}-{last}"),
        };
        (1..=last_pass)
            .step_by(self.passes_per_column)
            .map(title)
            .collect()
    }

    fn into_table(self) -> Table {
        let pass_titles = self.pass_titles();
        let rows = self.days.iter().zip(self.entries).map(|(day, entries)| {
            let mut row = vec![Cell::from(day.to_string())];
            row.extend(entries.into_iter().map(Entry::into_cell));
            row
        });
        let mut table = Table::new("By day and pass", &["Day", "Start"], rows).id(TABLE);
        table.columns.extend(pass_titles);
        let mut note = String::from(
            "M model, B base, P patch, C cache. The other words are the problems listed, or a pass \
             whose metrics were flagged.",
        );
        if self.has_more_days {
            note += &format!(" Only the newest {MAX_DAYS} days are shown.");
        }
        table.note(note).without_empty_columns()
    }
}

impl Entry {
    fn into_cell(self) -> Cell {
        Cell::from(self.words.join(" "))
            .tone(self.tone)
            .evidence(self.evidence)
    }
}
