//! The report file: a line with the version, the records, and a last line that shows that it is
//! whole. docs/reference/stored-formats.md describes it.

use crate::records::{self, VERSION};
use crate::{Measurement, Report};

/// The ending of a report file's name.
pub const ENDING: &str = ".joblens";
/// How many bytes [`is_report`] needs.
pub const HEAD: usize = 32;
/// The size of the largest file that is read.
pub const MAX_BYTES: usize = 64 << 20;
/// The findings and blocks that are written leave 1 MiB for the file's other records.
const MAX_CONTENT_BYTES: usize = MAX_BYTES - (1 << 20);
/// The first line, without the version.
const MAGIC: &str = "joblens report ";
const LAST_LINE: &str = "end";

/// Whether a file that begins with these bytes is a report file.
pub fn is_report(head: &[u8]) -> bool {
    stated_version(&String::from_utf8_lossy(head)).is_some()
}

fn stated_version(text: &str) -> Option<u32> {
    let first_line = text
        .trim_start_matches('\u{feff}')
        .split(['\r', '\n'])
        .next()?;
    first_line.strip_prefix(MAGIC)?.trim_end().parse().ok()
}

/// The file of a report that [`Report::for_sharing`] made.
pub fn write(shared: &Report) -> String {
    let records = records::write(&records::bounded(shared, MAX_CONTENT_BYTES));
    format!("{MAGIC}{VERSION}\n{records}{LAST_LINE}\n")
}

/// Reads a file of this or an earlier version. The error is a clause about the file.
pub fn read(text: &str) -> Result<Report, String> {
    if text.len() > MAX_BYTES {
        return Err("it is larger than 64 MiB, the limit for a report file".into());
    }
    let version = stated_version(text).ok_or("it is not a report file")?;
    if !(1..=VERSION).contains(&version) {
        return Err("it was made by a newer joblens".into());
    }
    let (_, rest) = text.split_once(['\r', '\n']).unwrap_or_default();
    let rest = rest.replace('\r', "\n");
    let body = without_last_line(&rest).ok_or("its end is missing")?;
    records::read(body, version)
        .map_err(|_| "it has more findings, blocks or curves than a report file may".into())
}

/// The text before [`LAST_LINE`], if it ends with that line.
fn without_last_line(text: &str) -> Option<&str> {
    let body = text
        .trim_end_matches(['\0', '\n', '\t', ' '])
        .strip_suffix(LAST_LINE)?;
    (body.is_empty() || body.ends_with('\n')).then_some(body)
}

/// The names of report files, with a number after each that an earlier one has too.
pub fn distinct_names(names: &[&str]) -> Vec<String> {
    let mut distinct = Vec::new();
    for (position, name) in names.iter().enumerate() {
        let earlier = names[..position].iter().filter(|other| *other == name);
        distinct.push(match earlier.count() {
            0 => name.to_string(),
            count => format!("{name} ({})", count + 1),
        });
    }
    distinct
}

/// A report's measurements that can be compared with, named after its file.
pub fn baselines(name: &str, report: Report) -> Result<Vec<Measurement>, String> {
    let mut measurements = report.measurements;
    measurements.retain(Measurement::is_comparable);
    match &mut measurements[..] {
        [] => return Err("it has no throughput to compare with".into()),
        [only] => only.name = name.into(),
        several => {
            for measurement in several {
                measurement.name = format!("{name}: {}", measurement.name);
            }
        }
    }
    Ok(measurements)
}
