//! What `joblens donefile last` and `check` print.

use joblens_report::Settings;
use joblens_report::text::{counted, printable};

use crate::Analysis;
use crate::analysis::checkpoints::ledger::Ledger;
use crate::analysis::checkpoints::resume::Basis;
use crate::formats::donefile::Product;
use crate::formats::pass_metrics::slots::spelled;
use crate::output::json::checkpoints::{problems, resume_point};
use crate::output::json::legacy::object;

pub struct Answer {
    /// Safe for a terminal.
    pub text: String,
    pub json: String,
    pub warnings: Vec<String>,
    pub is_yes: bool,
}

/// With none saved, the answer is fleet_util's: -1, -1, no path, and `now` for a new key.
pub fn last_saved(
    analysis: &Analysis,
    product: Product,
    only_healthy: bool,
    now: u64,
) -> Result<Answer, String> {
    ask_ledger(analysis, &|ledger| {
        if only_healthy && ledger.streams.is_empty() {
            return Err(
                "there are no metrics by pass to tell a healthy one by; add the job's log".into(),
            );
        }
        let found = if only_healthy {
            ledger.newest_healthy(product)
        } else {
            ledger.newest(product)
        };
        let Some((path, record)) = found else {
            let json = object! {"day": -1, "pass": -1, "path": "", "key": now};
            let warnings = vec![format!(
                "no {}{} was saved",
                if only_healthy { "healthy " } else { "" },
                product.name()
            )];
            return Ok(Answer {
                text: format!("-1\t-1\t\t{now}\t-1\t-1\n"),
                json: format!("{json:#}\n"),
                warnings,
                is_yes: false,
            });
        };
        let later = ledger
            .faults
            .iter()
            .filter(|fault| fault.path == path && fault.line > record.line);
        let mut warnings: Vec<String> = later
            .map(|fault| format!("{path}:{}: {}", fault.line, fault.message))
            .collect();
        if let Some(flag) = ledger.trouble(record.slot()) {
            warnings.push(format!(
                "{} is flagged ({}); see --healthy",
                spelled(record.slot()),
                flag.names().1
            ));
        }
        let ((day, pass), basis) = ledger.next_pass(record.slot());
        if basis == Basis::Unknown {
            warnings.push(
                "the next pass is a guess, as the day may have ended; give --split-interval".into(),
            );
        }
        Ok(Answer {
            text: format!(
                "{}\t{}\t{}\t{}\t{day}\t{pass}\n",
                record.day,
                record.pass,
                printable(&record.path),
                record.key
            ),
            json: format!("{:#}\n", resume_point(ledger, (path, record))),
            warnings,
            is_yes: true,
        })
    })
}

/// Yes if nothing but blank lines is wrong.
pub fn check_donefiles(analysis: &Analysis) -> Result<Answer, String> {
    ask_ledger(analysis, &|ledger| {
        if ledger.files.is_empty() {
            return Err("there is no donefile to check".into());
        }
        let lines = ledger.faults.iter().map(|fault| {
            printable(&format!(
                "{}:{}: {}: {}",
                fault.path, fault.line, fault.kind.0, fault.message
            )) + "\n"
        });
        let [faults, records, files] = [
            (ledger.faults.len(), "problem"),
            (ledger.records().count(), "record"),
            (ledger.files.len(), "file"),
        ]
        .map(|(count, noun)| counted(count, noun));
        Ok(Answer {
            text: lines
                .chain([format!("{faults} in {records} of {files}.\n")])
                .collect(),
            json: format!("{:#}\n", object! {"problems": problems(ledger)}),
            warnings: Vec::new(),
            is_yes: ledger.faults.iter().all(|fault| fault.is_harmless()),
        })
    })
}

/// A file that could not be read is an error: taken for absent, it would make a job start from nothing.
fn ask_ledger(
    analysis: &Analysis,
    ask: &dyn Fn(&Ledger) -> Result<Answer, String>,
) -> Result<Answer, String> {
    let files = &analysis.files;
    let is_needed = |path: &str| {
        crate::formats::donefile::is_named_donefile(joblens_report::text::file_name(path))
    };
    let is_input = |path: &str| analysis.find(path).is_some_and(|(input, _)| input == path);
    let mut unread = files.iter().filter(|file| file.content.is_none());
    if let Some(file) = unread.find(|file| is_needed(&file.path) || is_input(&file.path)) {
        return Err(file.problems.located(&file.path).join("; "));
    }
    let ledger = &analysis.checkpoints.ledger;
    ledger.schedule.as_ref().map_err(String::clone)?;
    ask(ledger)
}
