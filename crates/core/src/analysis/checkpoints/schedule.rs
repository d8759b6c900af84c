//! Which splits of a day's data each pass trains on.

use joblens_report::{Control, SettingKey, Settings};

use crate::output::json::legacy::object;

const WHOLE_DAY: &str = "0..23";

pub struct Schedule {
    /// The names of each pass's splits; the first is pass 1.
    pub passes: Vec<Vec<String>>,
    /// The splits that are too few, or too short, for another pass.
    pub left_over: Vec<String>,
}

impl Schedule {
    /// `None` until the split interval is given.
    pub fn of(settings: &Settings) -> Result<Option<Self>, String> {
        let (first, last) = hours(settings.schedule.hours.as_deref().unwrap_or(WHOLE_DAY))?;
        let per_pass = settings.schedule.splits_per_pass.unwrap_or(1);
        let Some(interval) = settings.schedule.split_minutes else {
            return Ok(None);
        };
        let is_hourly = settings.schedule.is_hourly;
        let name = |minute: usize| {
            if is_hourly {
                format!("{:02}", minute / 60)
            } else {
                format!("{:02}{:02}", minute / 60, minute % 60)
            }
        };
        let minutes = first * 60..(last + 1) * 60;
        let used = minutes.len() / interval / per_pass * per_pass;
        if used == 0 {
            return Err(format!(
                "a pass takes {} minutes of data, but the hours hold {}",
                interval * per_pass,
                minutes.len()
            ));
        }
        let mut splits: Vec<String> = minutes.step_by(interval).map(name).collect();
        let left_over = splits.split_off(used);
        Ok(Some(Self {
            passes: splits.chunks(per_pass).map(<[String]>::to_vec).collect(),
            left_over,
        }))
    }

    pub fn to_json(&self) -> serde_json::Value {
        object! {"passes": self.passes, "splits_in_no_pass": self.left_over}
    }
}

/// `5`, `{8..17}`, `8..17`, `8-17`, or the `8 9 10` that a shell makes of a range.
fn hours(text: &str) -> Result<(usize, usize), String> {
    let bare = text.trim_start_matches('{').trim_end_matches('}');
    let range = bare.split_once("..").or(bare.split_once('-'));
    let parts: Vec<&str> = range.map_or_else(
        || bare.split(' ').collect(),
        |(first, last)| vec![first, last],
    );
    let hours: Vec<usize> = parts
        .iter()
        .filter_map(|part| part.trim().parse().ok().filter(|hour| *hour < 24))
        .collect();
    let is_unbroken = hours
        .windows(2)
        .all(|pair| pair[0] + 1 == pair[1] || (range.is_some() && pair[0] <= pair[1]));
    match (hours.first(), hours.last()) {
        (Some(first), Some(last)) if hours.len() == parts.len() && is_unbroken => {
            Ok((*first, *last))
        }
        _ => Err(format!(
            "the hours must be one hour or a rising range within {WHOLE_DAY}, not “{text}”"
        )),
    }
}

pub(crate) fn controls(settings: &Settings) -> Vec<Control> {
    let schedule = &settings.schedule;
    vec![
        Control::text(
            "Hours",
            SettingKey::Hours,
            schedule.hours.as_deref().unwrap_or(WHOLE_DAY),
        ),
        Control::number(
            "Split interval (minutes)",
            SettingKey::SplitInterval,
            schedule.split_minutes.map(|minutes| minutes as f64),
        ),
        Control::number(
            "Splits per pass",
            SettingKey::SplitsPerPass,
            schedule.splits_per_pass.unwrap_or(1) as f64,
        ),
        Control::switch(
            "Data placed by hour",
            SettingKey::HourlyData,
            schedule.is_hourly,
        ),
    ]
}
