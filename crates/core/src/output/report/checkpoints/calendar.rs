//! What was saved when: a row for each day and a column for each pass.

use joblens_report::{Cell, Evidence, Table, TableId, Tone};

use crate::analysis::checkpoints::ledger::Ledger;
use crate::formats::pass_metrics::slots::Slot;

pub(crate) const TABLE: TableId = TableId::new("calendar");
const MAX_DAYS: usize = 31;
/// With more passes in a day, neighbours share a column.
const MAX_COLUMNS: usize = 48;

pub(crate) fn calendar(ledger: &Ledger) -> Table {
    let mut records: Vec<_> = ledger.records().collect();
    records.sort_by_key(|(_, record)| record.product);
    let mut days: Vec<u32> = records.iter().map(|(_, record)| record.day).collect();
    days.sort_by(|a, b| b.cmp(a));
    days.dedup();
    let more = if days.len() > MAX_DAYS {
        format!(" Only the newest {MAX_DAYS} days are shown.")
    } else {
        "".into()
    };
    days.truncate(MAX_DAYS);
    let shown = records
        .iter()
        .filter(|(_, record)| days.contains(&record.day));
    let last = shown.fold(
        ledger.scheduled_passes().unwrap_or(1),
        |last, (_, record)| last.max(record.pass),
    );
    let width = (last as usize).div_ceil(MAX_COLUMNS);
    let column_of = |pass: i32| 1 + (pass.clamp(0, last) as usize).div_ceil(width);

    let mut rows = vec![vec![Cell::default(); column_of(last) + 1]; days.len()];
    let mut write = |(day, pass): Slot, word: &str, tone: Tone, path: &str, line: u64| {
        let Some(row) = days.iter().position(|other| *other == day) else {
            return;
        };
        let cell = &mut rows[row][column_of(pass)];
        if !cell.text.split(' ').any(|other| other == word) {
            cell.text = format!("{} {word}", cell.text.as_str()).trim_start().into();
        }
        if cell.evidence.is_none() || tone < cell.tone {
            (cell.tone, cell.evidence) = (tone, Some(Evidence::new(path, line)));
        }
    };
    for (path, record) in &records {
        write(
            record.slot(),
            ["M", "B", "P"][record.product as usize],
            Tone::Neutral,
            path,
            record.line,
        );
    }
    for cache in ledger.caches() {
        cache
            .slot
            .into_iter()
            .for_each(|slot| write(slot, "C", Tone::Neutral, cache.path, 1));
    }
    for fault in &ledger.faults {
        let Some([from, to]) = fault.span else {
            continue;
        };
        for &day in days.iter().filter(|day| (from.0..=to.0).contains(day)) {
            let (first, end) = (
                if day == from.0 { from.1 } else { 1 },
                if day == to.0 { to.1 } else { last },
            );
            for pass in (first..end).step_by(width).take(MAX_COLUMNS).chain([end]) {
                write(
                    (day, pass),
                    fault.kind.1,
                    Tone::Warning,
                    fault.path,
                    fault.line,
                );
            }
        }
    }
    for (path, record) in records
        .iter()
        .filter(|(_, record)| ledger.trouble(record.slot()).is_some())
    {
        write(record.slot(), "flagged", Tone::Bad, path, record.line);
    }

    rows.iter_mut()
        .zip(&days)
        .for_each(|(row, day)| row[0] = day.to_string().into());
    let title = |column: usize| match (
        column * width + 1,
        ((column + 1) * width).min(last as usize),
    ) {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    };
    let mut table = Table::new("By day and pass", &["Day", "Start"], rows).id(TABLE);
    table.columns.extend((0..column_of(last) - 1).map(title));
    let key = "M model, B base, P patch, C cache. The other words are the problems listed, or a pass whose metrics were flagged.";
    table.note(format!("{key}{more}")).without_empty_columns()
}
