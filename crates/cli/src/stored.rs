//! Report files among the inputs.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Error, Result};
use joblens_core::{Input as Content, read_text};
use joblens_report::text::file_name;
use joblens_report::{Report, Settings, file};

use crate::inputs::{Input, name_of};

/// Absent for any other kind of file.
pub(crate) fn read(input: &Input) -> Result<Option<Report>> {
    let Some(Ok(opened)) = input.file().map(|listed| listed.open()) else {
        return Ok(None);
    };
    let is_report = read_text(Content::File(&opened), file::HEAD)
        .is_ok_and(|head| file::is_report(head.as_bytes()));
    is_report
        .then(|| input.parse(file::MAX_BYTES, file::read))
        .transpose()
}

/// Makes baselines of the report files that `paths` name themselves, and gives the other inputs.
pub(crate) fn take_baselines<'a>(
    paths: &[PathBuf],
    inputs: &'a [Input],
    settings: &mut Settings,
) -> Result<Vec<&'a Input>> {
    let named: HashSet<String> = paths.iter().map(|path| name_of(path)).collect();
    let mut others = Vec::new();
    for input in inputs {
        match if named.contains(&input.name) {
            read(input)?
        } else {
            None
        } {
            Some(report) => settings.baselines.extend(
                file::baselines(file_name(&input.name), report)
                    .map_err(Error::msg)
                    .with_context(|| input.name.clone())?,
            ),
            None => others.push(input),
        }
    }
    Ok(others)
}
