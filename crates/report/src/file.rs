//! The report file. docs/formats.md describes it.

use crate::records::{self, VERSION};
use crate::{Measurement, Report};

pub const ENDING: &str = ".joblens";
/// How many bytes `is_report` needs.
pub const HEAD: usize = 32;
const MAGIC: &str = "joblens report ";
pub const MAX_BYTES: usize = 64 << 20;
const END: &str = "end\n";

/// By its first line, whatever its name.
pub fn is_report(head: &[u8]) -> bool {
    version(&String::from_utf8_lossy(head)).is_some()
}

fn version(text: &str) -> Option<u32> {
    text.trim_start_matches('\u{feff}')
        .split(['\r', '\n'])
        .next()?
        .strip_prefix(MAGIC)?
        .trim_end()
        .parse()
        .ok()
}

pub fn write(shared: &Report) -> String {
    format!(
        "{MAGIC}{VERSION}\n{}{END}",
        records::write(&records::bounded(shared, MAX_BYTES - (1 << 20)))
    )
}

pub fn read(text: &str) -> Result<Report, String> {
    let rest = text
        .split_once(['\r', '\n'])
        .unwrap_or_default()
        .1
        .replace('\r', "\n");
    match version(text) {
        _ if text.len() > MAX_BYTES => {
            Err("it is larger than 64 MiB, the limit for a report file".into())
        }
        Some(version @ 1..=VERSION) => {
            let body = rest
                .trim_end_matches(['\0', '\n', '\t', ' '])
                .strip_suffix(END.trim_end())
                .filter(|body| body.is_empty() || body.ends_with('\n'));
            records::read(body.ok_or("its end is missing")?, version)
                .map_err(|_| "it has more findings, blocks or curves than a report file may".into())
        }
        Some(_) => Err("it was made by a newer joblens".into()),
        None => Err("it is not a report file".into()),
    }
}

/// What a report file has to compare with, under the file's name.
pub fn baselines(name: &str, report: Report) -> Result<Vec<Measurement>, String> {
    let mut found = report.measurements;
    found.retain(|measured| {
        !measured.runs.is_empty()
            && measured
                .runs
                .iter()
                .all(|run| run.value > 0.0 && run.log_margin >= 0.0)
    });
    match &mut found[..] {
        [] => return Err("it has no throughput to compare with".into()),
        [only] => only.name = name.into(),
        several => several
            .iter_mut()
            .for_each(|measured| measured.name = format!("{name}: {}", measured.name)),
    }
    Ok(found)
}
