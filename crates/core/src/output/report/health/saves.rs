//! The findings and the table on the checkpoints in a run's logs.

use joblens_report::text::{counted, file_name};
use joblens_report::{Cell, Code, Evidence, Finding, Table, TableId, Tone, number};

use super::{run_finding, step_cell};
use crate::analysis::health::RunHealth;
use crate::analysis::health::saves::{Action, FreshStart, HistoryEntry, Lost, Saves, StartedOver};
use crate::log_facts::Status;
use crate::log_facts::saves::Save;
use crate::runs::Run;

const STARTED_OVER: Code = Code::new("started-over");
const FRESH_START: Code = Code::new("started-from-scratch");
const RESUME: Code = Code::new("resume-from-save");
const NO_SOUND_SAVE: Code = Code::new("no-sound-save");

const SAVES: TableId = TableId::new("saves");

pub(super) fn table_id(run: &Run) -> TableId {
    SAVES.numbered(run.id.0)
}

pub(super) fn findings(run: &Run, health: &RunHealth, is_only_run: bool) -> Vec<Finding> {
    let saves = &health.saves;
    let mut findings = Vec::new();
    if let Some(restart) = &saves.started_over {
        findings.push(started_over(run, restart));
    }
    if let Some(start) = &saves.fresh_start {
        findings.push(fresh_start(run, start));
    }
    if health.verdict.status != Status::Complete {
        findings.extend(where_to_resume(run, saves, is_only_run));
    }
    let table = (!saves.history.is_empty()).then(|| table_id(run));
    findings
        .into_iter()
        .map(|finding| finding.table(table.clone()))
        .collect()
}

fn started_over(run: &Run, restart: &StartedOver) -> Finding {
    let text = format!(
        "{} started again from scratch, though step {} had been saved.",
        run.name,
        number::plain(restart.saved_step)
    );
    run_finding(STARTED_OVER, Tone::Bad, run, text)
        .detail("Check the path that it loads from, before it overwrites the older checkpoints.")
        .evidence(Evidence::new(&restart.path, restart.line))
}

fn fresh_start(run: &Run, start: &FreshStart) -> Finding {
    let text = format!(
        "{} looked for a checkpoint, found none and started from scratch.",
        run.name
    );
    run_finding(FRESH_START, Tone::Neutral, run, text)
        .detail("That is as it should be for a first launch, but not for a resume.")
        .evidence(Evidence::new(&start.path, start.line))
}

/// Gives `None` if the logs tell of no save at all.
fn where_to_resume(run: &Run, saves: &Saves, is_only_run: bool) -> Option<Finding> {
    // The verdict has already named the only run.
    let name = if is_only_run {
        String::new()
    } else {
        format!(" {}", run.name)
    };
    let unfinished = saves
        .interrupted()
        .map(|save| format!("The save{} did not finish; do not load it.", of_step(save)));
    let Some(save) = &saves.resumable else {
        let last = saves.all.last()?;
        let text = format!("The logs show no sound checkpoint to resume{name} from.");
        let after_nan = "Those that were saved come after the loss became NaN.";
        let finding = run_finding(NO_SOUND_SAVE, Tone::Warning, run, text)
            .detail(unfinished.as_deref().unwrap_or(after_nan))
            .evidence(Evidence::new(&last.path, last.line));
        return Some(finding);
    };
    let mut text = format!("Resume{name} from the checkpoint{}", of_step(save));
    if let Some(location) = &save.location {
        text += &format!(" ({location})");
    }
    text += ".";
    if let Some(lost) = saves.lost {
        text += &format!(" {}", format_lost(lost));
    }
    let finding = run_finding(RESUME, Tone::Warning, run, text)
        .detail(unfinished.unwrap_or_default())
        .evidence(Evidence::new(&save.path, save.line));
    Some(finding)
}

/// Gives " of step 200", " of epoch 3", or nothing.
fn of_step(save: &Save) -> String {
    match (save.epoch, save.step) {
        (Some(epoch), _) => format!(" of epoch {}", number::plain(epoch)),
        (None, Some(step)) => format!(" of step {}", number::plain(step)),
        (None, None) => String::new(),
    }
}

fn format_lost(lost: Lost) -> String {
    let count = lost.steps as u64;
    let steps = counted(count, "step");
    match lost.seconds {
        _ if count == 0 => "No step is lost.".into(),
        Some(seconds) => format!("That loses {steps} and {}.", number::duration(seconds)),
        None => format!("That loses {steps}."),
    }
}

pub(super) fn table(run: &Run, saves: &Saves) -> Table {
    let title = format!("Checkpoints in the logs of {}", run.name);
    let columns = ["What", "Step", "Where", "Log", "Line"];
    Table::new(title, &columns, saves.history.iter().map(row))
        .id(table_id(run))
        .note("Of many saves, the first and the last twelve are listed.")
        .without_empty_columns()
}

fn row(entry: &HistoryEntry) -> Vec<Cell> {
    let action = match entry.action {
        Action::Saved => Cell::from("saved").tone(Tone::Good),
        Action::SaveUnfinished => Cell::from("not finished").tone(Tone::Bad),
        Action::Loaded => Cell::from("loaded"),
        Action::FoundNone => Cell::from("found none").tone(Tone::Warning),
    };
    vec![
        action,
        step_cell(entry.step),
        entry.location.as_deref().unwrap_or_default().into(),
        file_name(&entry.path).into(),
        Cell::line(&entry.path, entry.line),
    ]
}
