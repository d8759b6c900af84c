//! The time, which core does not have.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::ZonedDateTime;
use joblens_report::follow::{Followed, Observation};

use crate::inputs::Input;

/// The time since 1970.
pub(crate) fn unix_time(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}

pub(crate) fn unix_seconds(time: SystemTime) -> f64 {
    unix_time(time).as_secs_f64()
}

pub(crate) fn unix_now() -> Duration {
    unix_time(SystemTime::now())
}

pub(crate) fn now() -> f64 {
    unix_now().as_secs_f64()
}

/// The seconds by which this computer's zone is ahead of UTC.
pub(crate) fn utc_offset() -> f64 {
    ZonedDateTime::now().offset().seconds().into()
}

/// Gives "09:41:07".
pub(crate) fn time_of_day() -> String {
    ZonedDateTime::now().strftime("%H:%M:%S").to_string()
}

/// What one look at the inputs shows.
pub(crate) fn observe<'a>(inputs: impl IntoIterator<Item = &'a Input>) -> Observation {
    let now = now();
    let files = inputs.into_iter().filter_map(|input| {
        let file = Followed::new(input.file()?.state(), now);
        Some((input.name.clone(), file))
    });
    Observation {
        now,
        inputs: files.collect(),
        utc_offset: utc_offset(),
        ..Observation::default()
    }
}
