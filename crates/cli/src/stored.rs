//! Report files among the inputs.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use joblens_report::text::file_name;
use joblens_report::{Report, Settings, file};

use crate::inputs::{Input, Source, name_of};

/// Absent for any other kind of file.
pub(crate) fn read(input: &Input) -> Result<Option<Report>> {
    let Source::File { path, .. } = &input.source else { return Ok(None) };
    let (Ok(mut opened), mut bytes) = (File::open(path), Vec::new()) else { return Ok(None) };
    if (&mut opened).take(file::HEAD as u64).read_to_end(&mut bytes).is_err() || !file::is_report(&bytes) {
        return Ok(None);
    }
    opened.take(file::MOST_BYTES as u64).read_to_end(&mut bytes).with_context(|| input.name.clone())?;
    file::read(&String::from_utf8_lossy(&bytes)).map(Some).map_err(|reason| anyhow!("{}: {reason}", input.name))
}

/// Makes baselines of the report files that `paths` name themselves, and gives the other inputs.
pub(crate) fn take_baselines<'a>(
    paths: &[PathBuf],
    inputs: &'a [Input],
    settings: &mut Settings,
) -> Result<Vec<&'a Input>> {
    let named: std::collections::HashSet<String> = paths.iter().map(|path| name_of(path)).collect();
    let mut others = Vec::new();
    for input in inputs {
        match if named.contains(&input.name) { read(input)? } else { None } {
            Some(report) => settings.baselines.extend(
                file::baselines(file_name(&input.name), report)
                    .map_err(|reason| anyhow!("{}: {reason}", input.name))?,
            ),
            None => others.push(input),
        }
    }
    Ok(others)
}
