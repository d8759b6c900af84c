//! The controls that set the schedule, its table, and the warnings on it.

use joblens_report::settings::ScheduleSettings;
use joblens_report::text::counted;
use joblens_report::{Block, Cell, Code, Control, Finding, SettingKey, Tab, Table, Tone};

use crate::analysis::checkpoints::{Checkpoints, ScheduleError, WHOLE_DAY};
use crate::output::report::passes::format_slot;
use crate::output::report::tab::TabContent;

const INVALID: Code = Code::new("schedule-invalid");
const SPLITS_LEFT_OVER: Code = Code::new("schedule-splits-left-over");
const TOO_SHORT: Code = Code::new("schedule-too-short");

pub(super) fn add_schedule(
    content: &mut TabContent,
    checkpoints: &Checkpoints,
    settings: &ScheduleSettings,
) {
    content.blocks.push(Block::Heading("Schedule".into()));
    content.blocks.push(Block::Controls(controls(settings)));
    if let Err(error) = &checkpoints.schedule {
        let reason = schedule_error_clause(error);
        add_warning(
            content,
            INVALID,
            format!("The schedule is not used: {reason}."),
        );
    }
    let Some(schedule) = checkpoints.valid_schedule() else {
        return;
    };
    if !schedule.left_over.is_empty() {
        let text = format!(
            "No pass trains on the splits {}.",
            schedule.left_over.join(", ")
        );
        add_warning(content, SPLITS_LEFT_OVER, text);
    }
    if let Some(slot) = checkpoints.beyond_schedule() {
        let text = format!(
            "The schedule has {} a day, but there is a record for {}.",
            counted(schedule.passes.len(), "pass"),
            format_slot(slot)
        );
        add_warning(content, TOO_SHORT, text);
    }
    let numbered = (1..).zip(&schedule.passes);
    let rows = numbered.map(|(pass, splits)| vec![Cell::count(pass), splits.join(" ").into()]);
    content.add_table(Table::new("Data of each pass", &["Pass", "Splits"], rows));
}

/// A warning stands both in the verdict and beside the controls.
fn add_warning(content: &mut TabContent, code: Code, text: String) {
    content.blocks.push(Block::Note(text.as_str().into()));
    content
        .findings
        .push(Finding::new(code, Tone::Warning, Tab::Checkpoints, text));
}

pub(crate) fn schedule_error_clause(error: &ScheduleError) -> String {
    match error {
        ScheduleError::BadHours(hours) => format!(
            "the hours must be one hour or a rising range within {WHOLE_DAY}, not “{hours}”"
        ),
        ScheduleError::EmptyPass => {
            "the split interval and the splits per pass must be at least 1".into()
        }
        ScheduleError::PassTooLong { needed, available } => {
            format!("a pass takes {needed} minutes of data, but the hours hold {available}")
        }
    }
}

fn controls(settings: &ScheduleSettings) -> Vec<Control> {
    let hours = settings.hours.as_deref().unwrap_or(WHOLE_DAY);
    let split_minutes = settings.split_minutes.map(|minutes| minutes as f64);
    let splits_per_pass = settings.splits_per_pass.unwrap_or(1) as f64;
    vec![
        Control::text("Hours", SettingKey::Hours, hours),
        Control::number(
            "Split interval (minutes)",
            SettingKey::SplitInterval,
            split_minutes,
        ),
        Control::number(
            "Splits per pass",
            SettingKey::SplitsPerPass,
            splits_per_pass,
        ),
        Control::switch(
            "Data placed by hour",
            SettingKey::HourlyData,
            settings.is_hourly,
        ),
    ]
}
