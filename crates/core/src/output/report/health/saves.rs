//! The findings and the table on the checkpoints in a run's logs.

use joblens_report::text::{counted, file_name};
use joblens_report::{Cell, Code, Evidence, Finding, Table, TableId, Tone, number};

use super::{on_disk, run_finding, step_cell};
use crate::Analysis;
use crate::analysis::health::saves::{Action, FreshStart, HistoryEntry, Lost, Saves, StartedOver};
use crate::log_facts::Status;
use crate::log_facts::saves::{Save, SaveState};
use crate::output::report::lists::note_on_last;
use crate::runs::Run;

const STARTED_OVER: Code = Code::new("started-over");
const FRESH_START: Code = Code::new("started-from-scratch");
const RESUME: Code = Code::new("resume-from-save");
const NO_SOUND_SAVE: Code = Code::new("no-sound-save");
const LAST_SAVE: Code = Code::new("last-save");

/// The last saves and loads that the table lists.
const MAX_ROWS: usize = 200;

const SAVES: TableId = TableId::new("saves");

pub(super) fn table_id(run: &Run) -> TableId {
    SAVES.numbered(run.id.0)
}

pub(super) fn findings(run: &Run, analysis: &Analysis) -> Vec<Finding> {
    let health = analysis.health.of(run.id);
    let is_only_run = analysis.runs.all.len() == 1;
    let saves = &health.saves;
    let mut findings = Vec::new();
    if let Some(restart) = &saves.started_over {
        findings.push(started_over(run, restart));
    }
    if let Some(start) = &saves.fresh_start {
        findings.push(fresh_start(run, start));
    }
    // The verdict has already named the only run.
    let name = if is_only_run {
        String::new()
    } else {
        format!(" {}", run.name)
    };
    if health.verdict.cause.is_some() {
        findings.extend(where_to_resume(run, saves, &name));
    } else if health.verdict.status == Status::Incomplete {
        findings.extend(last_save(run, saves, is_only_run));
    }
    let of_logs = (!saves.history.is_empty()).then(|| table_id(run));
    let of_disk = (!run.attachments.checkpoints.is_empty()).then(|| on_disk::table_id(run));
    let table = of_logs.or(of_disk);
    findings
        .into_iter()
        .map(|finding| finding.table(table.clone()))
        .chain(on_disk::finding(run, analysis.is_running(run.id)))
        .collect()
}

fn evidence(save: &Save) -> Option<Evidence> {
    (!save.is_from_disk()).then(|| Evidence::new(&save.path, save.line))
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

/// A job that may still be running has lost nothing yet.
fn last_save(run: &Run, saves: &Saves, is_only_run: bool) -> Option<Finding> {
    let save = saves.resumable.as_ref()?;
    let whose = if is_only_run {
        "Its".into()
    } else {
        format!("{}’s", run.name)
    };
    let which = match of_step(save) {
        step if step.is_empty() => "whole".into(),
        step => format!("that{step}"),
    };
    let text = format!("{whose} last checkpoint is {which}{}.", at_location(save));
    let pending = saves.interrupted().map(|save| match save.state {
        SaveState::Failed => format!("The save{} failed.", of_step(save)),
        _ => format!("The save{} has begun and not finished.", of_step(save)),
    });
    let finding = run_finding(LAST_SAVE, Tone::Neutral, run, text)
        .detail(pending.unwrap_or_default())
        .evidence(evidence(save));
    Some(finding)
}

/// Gives `None` if the logs tell of no save at all. `name` is empty or begins with a blank.
fn where_to_resume(run: &Run, saves: &Saves, name: &str) -> Option<Finding> {
    let Some(save) = &saves.resumable else {
        let last = saves.all.last()?;
        let text = format!("The logs show no sound checkpoint to resume{name} from.");
        let finding = run_finding(NO_SOUND_SAVE, Tone::Warning, run, text)
            .detail(why_no_later(saves))
            .evidence(evidence(last));
        return Some(finding);
    };
    let mut text = format!(
        "Resume{name} from the checkpoint{}{}.",
        of_step(save),
        at_location(save)
    );
    if let Some(lost) = saves.lost {
        text += &format!(" {}", format_lost(lost));
    }
    let mut detail = why_no_later(saves);
    if save.is_local {
        detail += " It is on the nodes’ own disks, so it needs the same nodes.";
    }
    if let Some(shared) = saves.last_shared() {
        detail += &format!(" The last on shared storage is that{}.", of_step(shared));
    }
    let finding = run_finding(RESUME, Tone::Warning, run, text)
        .detail(detail.trim_start().to_string())
        .evidence(evidence(save));
    Some(finding)
}

/// What is wrong with the saves after the one to resume from. It tells of the last of each state.
fn why_no_later(saves: &Saves) -> String {
    let is_offered = |save: &Save| {
        let offered = saves.resumable.as_ref();
        offered.is_some_and(|own| own.path == save.path && own.line == save.line)
    };
    let mut later: Vec<&Save> = Vec::new();
    for save in saves.all.iter().rev().take_while(|save| !is_offered(save)) {
        if later.iter().all(|known| known.state != save.state) {
            later.push(save);
        }
    }
    let sentence = |save: &&Save| {
        let fate = match save.state {
            SaveState::Whole => "was on the nodes’ own disks",
            SaveState::Unfinished => "did not finish; do not load it",
            SaveState::Failed => "failed; do not load it",
            SaveState::Deleted => "was deleted",
            SaveState::Overwritten => "was overwritten by the next, which went to the same path",
            SaveState::Unsound => "came after the loss or the gradients became NaN",
            SaveState::Unreadable => "could not be loaded",
        };
        format!("The save{} {fate}.", of_step(save))
    };
    Vec::from_iter(later.iter().map(sentence)).join(" ")
}

fn at_location(save: &Save) -> String {
    let location = save.location.as_ref();
    location.map_or(String::new(), |own| format!(" ({own})"))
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
    let count = saves.history.len();

    let shown = &saves.history[count.saturating_sub(MAX_ROWS)..];
    Table::new(title, &columns, shown.iter().map(row))
        .id(table_id(run))
        .note(note_on_last(MAX_ROWS, count, "row"))
        .without_empty_columns()
}

fn row(entry: &HistoryEntry) -> Vec<Cell> {
    let action = match entry.action {
        Action::Saved(SaveState::Whole) => Cell::from("saved").tone(Tone::Good),
        Action::Saved(SaveState::Unfinished) => Cell::from("not finished").tone(Tone::Bad),
        Action::Saved(SaveState::Failed) => Cell::from("failed").tone(Tone::Bad),
        Action::Saved(SaveState::Deleted) => Cell::from("saved, then deleted"),
        Action::Saved(SaveState::Overwritten) => Cell::from("saved, then overwritten"),
        Action::Saved(SaveState::Unsound) => Cell::from("saved after NaN").tone(Tone::Warning),
        Action::Saved(SaveState::Unreadable) => Cell::from("saved, but unreadable").tone(Tone::Bad),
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
