//! Lists the `trainer_state.json` of Hugging Face's Trainer.

use std::io::Read;

use jiter::JsonValue;

use super::listing::{Aim, Fate, Listing, Moment, Record, Tracker};
use crate::common::pattern::pattern;
use crate::source::Problem;
use crate::source::settings::number_text;

/// A larger file is refused. A row of its history takes about 150 bytes.
const MAX_BYTES: u64 = 128 << 20;
/// Two bytes of text can take dozens of memory. A row has about five values.
const MAX_VALUES: usize = 8_000_000;
/// The keys that tell the file are within this many of its first bytes.
const TELLING_BYTES: usize = 2048;

/// The fields that are settings of the run.
const SETTINGS: [&str; 6] = [
    "max_steps",
    "num_train_epochs",
    "train_batch_size",
    "logging_steps",
    "eval_steps",
    "save_steps",
];

/// The Trainer sorts the keys. Other programs that write such a state may not.
pub(in crate::source) fn is_state(head: &[u8]) -> bool {
    let start = &head[..head.len().min(TELLING_BYTES)];
    let opening = pattern!(r#"^\s*\{\s*"(?:best_\w+|epoch|global_step|log_history)"\s*:"#);
    start.trim_ascii_start().starts_with(b"{")
        && opening.is_match(start)
        && pattern!(r#""log_history"\s*:\s*\["#).is_match(start)
}

pub(in crate::source) fn list(stream: impl Read) -> Result<Listing, Problem> {
    let mut bytes = Vec::new();
    stream.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Problem::over_limit(
            "a Trainer's state may be 128 MiB at most",
        ));
    }
    if memchr::memchr_iter(b',', &bytes).count() > MAX_VALUES {
        return Err(Problem::over_limit("it has more than 8 million values"));
    }
    let state = JsonValue::parse(&bytes, true).map_err(|error| Problem {
        line: Some(line_at(&bytes, error.index)),
        ..Problem::damaged(format!(
            "the Trainer's state is cut short or damaged ({})",
            error.error_type
        ))
    })?;
    let rows = match field(&state, "log_history") {
        Some(JsonValue::Array(rows)) => &rows[..],
        _ => &[],
    };

    let mut listing = Listing::new(Tracker::Trainer);
    list_settings(&state, rows, &mut listing);
    if let Some((label, aim)) = selection(&state, rows) {
        listing.add(Record::Selects { label, aim });
    }
    let planned = number(&state, "max_steps").filter(|steps| *steps > 0.0);
    if let Some(steps) = planned {
        listing.add(Record::PlannedSteps(steps));
    }
    for row in rows {
        list_row(row, &mut listing);
    }
    let reached = number(&state, "global_step");
    if let Some(step) = reached {
        listing.add(Record::ReachedStep(step as u64));
    }
    if planned.is_some() && reached >= planned {
        let (fate, words) = (Fate::Finished, "global_step has reached max_steps");
        listing.add(Record::End { fate, words });
    }
    Ok(listing)
}

fn line_at(bytes: &[u8], offset: usize) -> u64 {
    let before = bytes.get(..offset).unwrap_or(bytes);
    memchr::memchr_iter(b'\n', before).count() as u64 + 1
}

fn list_settings(state: &JsonValue, rows: &[JsonValue], listing: &mut Listing) {
    for name in SETTINGS {
        if let Some(value) = number(state, name) {
            listing.add_setting(name, &number_text(value));
        }
    }
    // The logged rate follows the schedule, so it is the setting only if it never changes.
    let rates = || rows.iter().filter_map(|row| number(row, "learning_rate"));
    if let Some(highest) = rates().reduce(f64::max) {
        let is_constant = rates().count() > 1 && rates().all(|rate| rate == highest);
        let name = match is_constant {
            true => "learning_rate",
            false => "highest_learning_rate",
        };
        // Three digits hide how far the schedule had moved at the first logged step.
        let rounded = format!("{highest:.2e}").parse().unwrap_or(highest);
        listing.add_setting(
            name,
            &number_text(if is_constant { highest } else { rounded }),
        );
    }
}

fn list_row(row: &JsonValue, listing: &mut Listing) {
    let moment = Moment {
        time: f64::NAN,
        step: number(row, "step").unwrap_or(f64::NAN),
        epoch: number(row, "epoch").unwrap_or(f64::NAN),
    };
    for (label, value) in numbers(row).filter(|(key, _)| !matches!(*key, "step" | "epoch")) {
        listing.add(Record::Value {
            moment,
            label,
            value,
        });
    }
}

/// The state has the best value and not its name, so that is looked for among the results.
fn selection<'a>(state: &JsonValue, rows: &'a [JsonValue]) -> Option<(&'a str, Option<Aim>)> {
    let best = number(state, "best_metric")?;
    let best_step = number(state, "best_global_step");
    let at_best_step = rows
        .iter()
        .filter(|row| best_step.is_none() || number(row, "step") == best_step);
    let (label, _) = at_best_step
        .flat_map(numbers)
        .find(|(key, value)| key.starts_with("eval") && *value == best)?;
    let values = || rows.iter().filter_map(|row| number(row, label));
    let has_lower = values().any(|value| value < best);
    let has_higher = values().any(|value| value > best);
    let aim = match (has_lower, has_higher) {
        (false, true) => Some(Aim::Min),
        (true, false) => Some(Aim::Max),
        _ => None,
    };
    Some((label, aim))
}

fn fields<'a>(object: &'a JsonValue) -> impl Iterator<Item = (&'a str, &'a JsonValue<'a>)> {
    let fields = match object {
        JsonValue::Object(fields) => &fields[..],
        _ => &[],
    };
    fields.iter().map(|(key, value)| (&**key, value))
}

fn field<'a>(object: &'a JsonValue, name: &str) -> Option<&'a JsonValue<'a>> {
    Some(fields(object).find(|(key, _)| *key == name)?.1)
}

fn numbers<'a>(object: &'a JsonValue) -> impl Iterator<Item = (&'a str, f64)> {
    fields(object).filter_map(|(key, value)| Some((key, as_number(value)?)))
}

fn number(object: &JsonValue, name: &str) -> Option<f64> {
    as_number(field(object, name)?)
}

pub(super) fn as_number(value: &JsonValue) -> Option<f64> {
    match value {
        JsonValue::Int(number) => Some(*number as f64),
        JsonValue::Float(number) => Some(*number),
        _ => None,
    }
}
