//! Which splits of a day's data each pass trains on.

use std::ops::Range;

use joblens_report::settings::ScheduleSettings;

/// The hours that have data, unless the user names others.
pub(crate) const WHOLE_DAY: &str = "0..23";

pub(crate) struct Schedule {
    /// The names of each pass's splits. The first is pass 1, and there is at least one.
    pub passes: Vec<Vec<String>>,
    /// The splits that are too few, or too short, for another pass.
    pub left_over: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum ScheduleError {
    /// This text is neither one hour nor a rising range of hours.
    BadHours(String),
    /// The split interval or the number of splits in a pass is 0.
    EmptyPass,
    /// One pass takes more minutes of data than the hours hold.
    PassTooLong { needed: usize, available: usize },
}

impl Schedule {
    /// Gives `None` until the split interval is set.
    pub(crate) fn new(settings: &ScheduleSettings) -> Result<Option<Self>, ScheduleError> {
        let hours = settings.hours.as_deref().unwrap_or(WHOLE_DAY);
        let hours = parse_hours(hours).ok_or_else(|| ScheduleError::BadHours(hours.into()))?;
        let Some(split_minutes) = settings.split_minutes else {
            return Ok(None);
        };
        let splits_per_pass = settings.splits_per_pass.unwrap_or(1);
        let minutes = hours.start * 60..hours.end * 60;
        let available = minutes.len();
        let needed = split_minutes.saturating_mul(splits_per_pass);
        if needed == 0 {
            return Err(ScheduleError::EmptyPass);
        }
        if needed > available {
            return Err(ScheduleError::PassTooLong { needed, available });
        }
        let name = |minute| split_name(minute, settings.is_hourly);
        let mut splits: Vec<String> = minutes.step_by(split_minutes).map(name).collect();
        let left_over = splits.split_off(available / needed * splits_per_pass);
        let passes = splits
            .chunks(splits_per_pass)
            .map(<[String]>::to_vec)
            .collect();
        Ok(Some(Self { passes, left_over }))
    }
}

/// The folder of the data that starts at this minute of the day: HH or HHMM.
fn split_name(minute: usize, is_hourly: bool) -> String {
    let hour = minute / 60;
    if is_hourly {
        format!("{hour:02}")
    } else {
        format!("{hour:02}{:02}", minute % 60)
    }
}

/// Reads `5`, `{8..17}`, `8..17`, `8-17`, or the `8 9 10` that a shell makes of a range.
fn parse_hours(text: &str) -> Option<Range<usize>> {
    let parse = |hour: &str| hour.trim().parse::<usize>().ok().filter(|hour| *hour < 24);
    let text = text.trim_start_matches('{').trim_end_matches('}');
    if let Some((first, last)) = text.split_once("..").or(text.split_once('-')) {
        let hours = parse(first)?..parse(last)? + 1;
        return (!hours.is_empty()).then_some(hours);
    }
    let listed: Vec<usize> = text.split(' ').map(parse).collect::<Option<_>>()?;
    let hours = *listed.first()?..*listed.last()? + 1;
    hours.clone().eq(listed).then_some(hours)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(hours: &str, split_minutes: usize, splits_per_pass: usize) -> ScheduleSettings {
        ScheduleSettings {
            hours: Some(hours.into()),
            split_minutes: Some(split_minutes),
            splits_per_pass: Some(splits_per_pass),
            is_hourly: false,
        }
    }

    #[test]
    fn splits_start_at_the_first_hour() {
        for hours in ["{09..11}", "9-11", "9 10 11"] {
            let schedule = Schedule::new(&settings(hours, 40, 2)).unwrap().unwrap();
            assert_eq!(schedule.passes, [["0900", "0940"], ["1020", "1100"]]);
            assert_eq!(schedule.left_over, ["1140"]);
        }
    }

    #[test]
    fn hourly_data_has_one_folder_for_all_splits_of_an_hour() {
        let hourly = ScheduleSettings {
            is_hourly: true,
            ..settings("7", 20, 3)
        };
        let schedule = Schedule::new(&hourly).unwrap().unwrap();
        assert_eq!(schedule.passes, [["07", "07", "07"]]);
    }

    #[test]
    fn impossible_settings_are_errors() {
        let error = |hours, minutes, splits| Schedule::new(&settings(hours, minutes, splits)).err();
        for hours in ["9..3", "24", "9 11", ""] {
            assert_eq!(
                error(hours, 5, 1),
                Some(ScheduleError::BadHours(hours.into()))
            );
        }
        assert_eq!(error("1", 0, 1), Some(ScheduleError::EmptyPass));
        assert_eq!(error("1", 1, 0), Some(ScheduleError::EmptyPass));
        for (count, needed) in [(8, 64), (usize::MAX, usize::MAX)] {
            let too_long = ScheduleError::PassTooLong {
                needed,
                available: 60,
            };
            assert_eq!(error("1", count, count), Some(too_long));
        }
    }
}
