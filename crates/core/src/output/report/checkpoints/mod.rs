//! The Checkpoints tab and its findings.

pub(crate) mod calendar;

use crate::Analysis;
use joblens_report::text::{counted, file_name};
use joblens_report::{Block, Cell, Evidence, Figure, Finding, Settings, Tab, Table, Tone};

use self::calendar::calendar;
use super::tab::TabContent;
use crate::analysis::checkpoints::ledger::{Filed, Ledger};
use crate::analysis::checkpoints::resume::Basis;
use crate::analysis::checkpoints::schedule;
use crate::formats::donefile::Product;
use crate::formats::pass_metrics::slots::{day_after, spelled};

/// The JSON has the rest.
const MAX_ROWS: usize = 300;

fn content(ledger: &Ledger, settings: &Settings) -> TabContent {
    let mut content = TabContent::new(Tab::Checkpoints);
    let newest: Vec<Filed> = Product::ALL
        .into_iter()
        .filter_map(|product| ledger.newest(product))
        .collect();
    if let Some(&first) = newest.first() {
        add_resume(ledger, first, &mut content);
        let figures = newest.iter().map(|(_, record)| {
            Figure::new(
                format!("Last {}", record.product.name()),
                spelled(record.slot()),
                &record.path,
            )
        });
        content.blocks.push(Block::Figures(figures.collect()));
        content.add_table(calendar(ledger));
    }
    add_faults(ledger, &mut content);
    if !newest.is_empty() {
        add_schedule(ledger, settings, &mut content);
    }
    add_caches(ledger, &mut content);
    crate::output::report::passes::add_to(&mut content, ledger.monitored());
    content
}

fn finding(tone: Tone, text: String, path: &str, line: u64) -> Finding {
    Finding::new(joblens_report::Code::UNKNOWN, tone, Tab::Checkpoints, text)
        .evidence(Evidence::new(path, line))
}

fn add_resume(ledger: &Ledger, newest: Filed, content: &mut TabContent) {
    let advice = |tone, lead: &str, which: &str, (path, record): Filed| {
        let (name, saved) = (record.product.name(), spelled(record.slot()));
        if record.product != Product::Model {
            let text = format!("The last {which} {name} is from {saved}: {}", record.path);
            return finding(tone, text, path, record.line)
                .detail("Training resumes from a model, which donefile.txt lists.");
        }
        let (next, basis) = ledger.next_pass(record.slot());
        let doubt = match basis {
            Basis::Certain => String::new(),
            Basis::EarlierDays => {
                " The day is taken to have as many passes as the earlier ones.".into()
            }
            Basis::Unknown => {
                format!(
                    " If that was the day's last pass, the next is {}.",
                    spelled((day_after(record.day), 1))
                )
            }
        };
        let text = format!(
            "{lead} from {} and go on with {}.",
            record.path,
            spelled(next)
        );
        finding(tone, text, path, record.line)
            .table(calendar::TABLE)
            .detail(format!(
                "The last {which} model is from {saved}, with the key {}.{doubt}",
                record.key
            ))
    };
    let (path, record) = newest;
    if let Some(flag) = ledger.trouble(record.slot()) {
        let mut doubted = advice(Tone::Warning, "Resume", "saved", newest);
        let healthy = ledger.newest_healthy(record.product);
        let other = if healthy.is_some() {
            ""
        } else {
            " So are all before it."
        };
        doubted.text.push(format!(
            " But the pass that it saved is flagged: {}.{other}",
            flag.names().1
        ));
        content.findings.push(doubted);
        content.findings.extend(
            healthy.map(|healthy| advice(Tone::Warning, "To be safe, resume", "healthy", healthy)),
        );
    } else {
        content
            .findings
            .push(advice(Tone::Good, "Resume", "saved", newest));
    }
    if let Some((other, rival)) = ledger
        .records()
        .find(|(other, rival)| rival.product == record.product && *other != path)
    {
        let text = format!(
            "Both {path} and {other} list saves. They are taken for one job's; open two jobs apart."
        );
        content
            .findings
            .push(finding(Tone::Warning, text, other, rival.line));
    }
}

fn add_faults(ledger: &Ledger, content: &mut TabContent) {
    let Some(first) = ledger.faults.iter().min_by_key(|fault| fault.is_harmless()) else {
        return;
    };
    let tone = if first.is_harmless() {
        Tone::Neutral
    } else {
        Tone::Warning
    };
    let (count, file) = (
        counted(ledger.faults.len(), "problem"),
        file_name(first.path),
    );
    let text = format!(
        "The donefiles have {count}. {file}, line {}: {}",
        first.line, first.message
    );
    content
        .findings
        .push(finding(tone, text, first.path, first.line));
    let rows = ledger.faults.iter().take(MAX_ROWS).map(|fault| {
        vec![
            file_name(fault.path).into(),
            Cell::line(fault.path, fault.line),
            Cell::from(&fault.message),
        ]
    });
    let note = if ledger.faults.len() > MAX_ROWS {
        "The JSON has those that are not listed."
    } else {
        ""
    };
    content.add_table(Table::new("Problems", &["File", "Line", "Problem"], rows).note(note));
}

fn add_schedule(ledger: &Ledger, settings: &Settings, content: &mut TabContent) {
    content.blocks.extend([
        Block::Heading("Schedule".into()),
        Block::Controls(schedule::controls(settings)),
    ]);
    let mut warn = |text: String| {
        content.blocks.push(Block::Note(text.as_str().into()));
        content.findings.push(Finding::new(
            joblens_report::Code::UNKNOWN,
            Tone::Warning,
            Tab::Checkpoints,
            text,
        ));
    };
    let schedule = match &ledger.schedule {
        Ok(Some(schedule)) => schedule,
        Ok(None) => return,
        Err(reason) => return warn(format!("The schedule is not used: {reason}.")),
    };
    if !schedule.left_over.is_empty() {
        warn(format!(
            "No pass trains on the splits {}.",
            schedule.left_over.join(", ")
        ));
    }
    if let Some((_, beyond)) =
        ledger.newest_that(&|record| record.pass > schedule.passes.len() as i32)
    {
        let count = counted(schedule.passes.len(), "pass");
        warn(format!(
            "The schedule has {count} a day, but there is a record for {}.",
            spelled(beyond.slot())
        ));
    }
    let rows = schedule
        .passes
        .iter()
        .zip(1..)
        .map(|(splits, pass)| vec![Cell::count(pass), splits.join(" ").into()]);
    content.add_table(Table::new("Data of each pass", &["Pass", "Splits"], rows));
}

fn add_caches(ledger: &Ledger, content: &mut TabContent) {
    let mut caches = ledger.caches();
    caches.sort_by_key(|cache| cache.slot);
    if let Some(last) = caches.last().filter(|_| ledger.records().next().is_none()) {
        let text = format!(
            "{}, and no donefile that lists a model.",
            counted(caches.len(), "cache file")
        );
        content
            .findings
            .push(finding(Tone::Neutral, text, last.path, 1));
    }
    let rows = caches.iter().rev().take(MAX_ROWS).map(|cache| {
        let place = Cell::from(cache.slot.map_or(cache.path.into(), spelled))
            .evidence(Evidence::new(cache.path, 1));
        let [table, parts, keys] = [cache.table, cache.parts, cache.keys]
            .map(|count| count.map_or_else(Cell::unknown, Cell::count));
        vec![
            place,
            table,
            cache.prefix.map_or_else(Cell::unknown, Cell::from),
            parts,
            keys,
        ]
    });
    let table = Table::new(
        "Sparse caches",
        &["Of", "Table", "File prefix", "Parts", "Keys"],
        rows,
    );
    content.add_table(table.note("The newest first."));
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    content(&analysis.checkpoints.ledger, &analysis.settings)
}
