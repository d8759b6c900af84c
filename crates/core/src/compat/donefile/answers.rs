//! What `joblens donefile last`, `check` and `passes` print.

use joblens_report::Settings;
use joblens_report::text::{counted, file_name, printable};
use serde::Serialize;

use crate::analysis::checkpoints::{Basis, Checkpoints, Fault, Save, Schedule};
use crate::formats::donefile::{Product, is_named_donefile};
use crate::output::json::checkpoints::{FaultJson, fault_json, save_json, schedule_json};
use crate::output::json::to_text;
use crate::output::report::checkpoints::{fault_sentence, schedule_error_clause};
use crate::output::report::passes::{flag_title, format_slot};
use crate::{Analysis, Ancillary};

pub struct Answer {
    /// The answer as lines that are safe for a terminal.
    pub text: String,
    pub json: String,
    pub warnings: Vec<String>,

    pub is_success: bool,
}

/// What fleet_util gives where nothing was saved.
#[derive(Serialize)]
struct NoSaveJson {
    day: i32,
    pass: i32,
    path: &'static str,
    key: u64,
}

#[derive(Serialize)]
struct CheckJson<'a> {
    problems: Vec<FaultJson<'a>>,
}

/// The newest save of a product, and the pass after it.
///
/// With none saved, the answer is fleet_util's: -1, -1, no path, and `now` for a new key.
pub fn last_saved(
    analysis: &Analysis,
    product: Product,
    only_healthy: bool,
    now: u64,
) -> Result<Answer, String> {
    let checkpoints = trusted_checkpoints(analysis)?;
    if only_healthy && analysis.passes.is_empty() {
        return Err(
            "there are no metrics by pass to tell a healthy one by; add the job's log".into(),
        );
    }
    let save = match checkpoints.last_saves_of(product) {
        Some(saves) if only_healthy => saves.healthy.as_ref(),
        Some(saves) => Some(&saves.newest),
        None => None,
    };
    let Some(save) = save else {
        let healthy = if only_healthy { "healthy " } else { "" };
        return Ok(Answer {
            text: format!("-1\t-1\t\t{now}\t-1\t-1\n"),
            json: to_text(&NoSaveJson {
                day: -1,
                pass: -1,
                path: "",
                key: now,
            }),
            warnings: vec![format!("no {healthy}{} was saved", product.name())],
            is_success: false,
        });
    };
    if save.record.path.contains(char::REPLACEMENT_CHARACTER) {
        return Err(format!(
            "{}:{}: the path could not be decoded; name the file's encoding with --encoding",
            save.donefile, save.record.line
        ));
    }
    let fields = [
        save.record.day.to_string(),
        save.record.pass.to_string(),
        printable(&save.record.path),
        save.record.key.to_string(),
        save.next.slot.day.to_string(),
        save.next.slot.pass.to_string(),
    ];
    Ok(Answer {
        text: fields.join("\t") + "\n",
        json: to_text(&save_json(save)),
        warnings: warnings_on(save, &checkpoints.faults),
        is_success: true,
    })
}

fn warnings_on(save: &Save, faults: &[Fault]) -> Vec<String> {
    let mut warnings = Vec::new();
    for fault in faults {
        if fault.path == save.donefile && fault.line > save.record.line {
            warnings.push(format!(
                "{}:{}: {}",
                fault.path,
                fault.line,
                fault_sentence(fault)
            ));
        }
    }
    if let Some(flag) = save.trouble {
        let slot = format_slot(save.record.slot());
        warnings.push(format!(
            "{slot} is flagged ({}); see --healthy",
            flag_title(flag)
        ));
    }
    if save.next.basis == Basis::Unknown {
        warnings.push(
            "the next pass is a guess, as the day may have ended; give --split-interval".into(),
        );
    }
    warnings
}

/// The faults of the donefiles. It is a success if nothing but blank lines is wrong.
pub fn check_donefiles(analysis: &Analysis) -> Result<Answer, String> {
    let checkpoints = trusted_checkpoints(analysis)?;
    if checkpoints.files.is_empty() {
        return Err("there is no donefile to check".into());
    }
    let problems: Vec<FaultJson> = checkpoints.faults.iter().map(fault_json).collect();
    let mut text = String::new();
    for FaultJson {
        path,
        line,
        kind,
        message,
        ..
    } in &problems
    {
        text += &printable(&format!("{path}:{line}: {kind}: {message}"));
        text += "\n";
    }
    text += &format!(
        "{} in {} of {}.\n",
        counted(problems.len(), "problem"),
        counted(checkpoints.records().count(), "record"),
        counted(checkpoints.files.len(), "file")
    );
    Ok(Answer {
        text,
        json: to_text(&CheckJson { problems }),
        warnings: Vec::new(),
        is_success: checkpoints.faults.iter().all(Fault::is_harmless),
    })
}

/// Each pass of a day with its splits. The JSON is on one line.
pub fn list_passes(settings: &Settings) -> Result<Answer, String> {
    let schedule = Schedule::new(&settings.schedule)
        .map_err(|error| schedule_error_clause(&error))?
        .ok_or("give the minutes in a split with --split-interval")?;
    let mut warnings = Vec::new();
    if !schedule.left_over.is_empty() {
        warnings.push(format!(
            "no pass trains on the splits {}",
            schedule.left_over.join(", ")
        ));
    }
    let numbered = (1..).zip(&schedule.passes);
    let lines = numbered.map(|(pass, splits)| format!("{pass}\t{}\n", splits.join(" ")));
    let json =
        serde_json::to_string(&schedule_json(&schedule)).map_err(|error| error.to_string())?;
    Ok(Answer {
        text: lines.collect(),
        json: json + "\n",
        warnings,
        is_success: true,
    })
}

/// The checkpoints, unless the schedule is wrong or a file that matters could not be read.
///
/// Such a file must not be taken for absent, since that would make a job start from nothing.
fn trusted_checkpoints(analysis: &Analysis) -> Result<&Checkpoints, String> {
    let was_given = |path: &str| analysis.find(path).is_some_and(|(input, _)| input == path);
    let matters = |path: &str| is_named_donefile(file_name(path)) || was_given(path);
    let mut unread = analysis
        .files
        .iter()
        .filter(|file| file.content.is_none() && file.ancillary != Some(Ancillary::Copy));
    if let Some(file) = unread.find(|file| matters(&file.path)) {
        return Err(file.refusal());
    }
    match &analysis.checkpoints.schedule {
        Ok(_) => Ok(&analysis.checkpoints),
        Err(error) => Err(schedule_error_clause(error)),
    }
}
