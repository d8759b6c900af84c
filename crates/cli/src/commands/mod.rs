//! One module for each command, and what those that make a report share.

pub(crate) mod check;
pub(crate) mod clean;
pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod donefile;
mod flags;
pub(crate) mod grep;
pub(crate) mod paddle_analysis;
pub(crate) mod program;
pub(crate) mod report;
pub(crate) mod scan;
pub(crate) mod serve;
pub(crate) mod state;
pub(crate) mod sweep;
pub(crate) mod trace;
pub(crate) mod watch;

use std::mem::ManuallyDrop;
use std::process::ExitCode;

use anyhow::Result;
use joblens_core::Analysis;
use joblens_core::output::{Gate, breach};
use joblens_report::Settings;

use crate::inputs::{self, Input};
use crate::{clock, load, output, warn};

/// Reads and analyses the inputs, prints what `present` makes of that, and then checks the gates.
fn run_analysis<'a>(
    inputs: impl IntoIterator<Item = &'a Input>,
    settings: &Settings,
    gates: &[Gate],
    present: &dyn Fn(&Analysis) -> Result<String>,
) -> Result<ExitCode> {
    let inputs: Vec<&Input> = inputs.into_iter().collect();
    let observation = clock::observe(inputs.iter().copied());
    // The program ends after this, and freeing thousands of logs would only delay that.
    let store = ManuallyDrop::new(load::load(inputs, settings));
    let analysis = ManuallyDrop::new(Analysis::observed(&store, settings, &observation));
    output::print(&present(&analysis)?)?;
    if !analysis.understood_any() {
        let no_input = || "there is no log, trace or other input among the files".to_owned();
        let has_files = !store.kinds().is_empty();
        let problem = store.problems().into_iter().next();
        let reason = problem.or_else(|| has_files.then(no_input));
        return Err(inputs::nothing_read(reason.as_ref()));
    }
    let mut has_passed = true;
    for gate in gates {
        if let Some(reason) = breach(&analysis, *gate) {
            warn(&reason);
            has_passed = false;
        }
    }
    Ok(exit_code(has_passed))
}

fn exit_code(has_passed: bool) -> ExitCode {
    if has_passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// A flag's text without the blanks around it, unless nothing is left.
fn given(flag: &Option<String>) -> Option<String> {
    flag.as_deref()
        .map(str::trim)
        .filter(|text| !text.is_empty())
        .map(String::from)
}
