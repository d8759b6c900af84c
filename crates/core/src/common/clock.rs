//! Times as logs give them: seconds since 1970 in no stated zone. A date without a year falls in 1970,
//! and a time without a date on its first day.

use jiff::SignedDuration;
use jiff::civil::{Date, date};

pub(crate) const DAY: f64 = 86_400.0;
const EPOCH: Date = date(1970, 1, 1);

pub(crate) fn midnight(year: i16, month: i8, day: i8) -> Option<f64> {
    // Without a year, 29 February has to be some day.
    let day = if (year, month, day) == (1970, 2, 29) {
        28
    } else {
        day
    };
    Some(
        Date::new(year, month, day)
            .ok()?
            .duration_since(EPOCH)
            .as_secs() as f64,
    )
}

pub(crate) fn has_year(seconds: f64) -> bool {
    seconds >= 366.0 * DAY
}

/// With the parts that the log gave.
pub(crate) fn format_time(seconds: f64) -> String {
    let since = SignedDuration::from_secs(seconds as i64);
    let Ok(time) = EPOCH.at(0, 0, 0, 0).checked_add(since) else {
        return format!("{seconds} s");
    };
    let of_day = format!(
        "{:02}:{:02}:{:02}",
        time.hour(),
        time.minute(),
        time.second()
    );
    match seconds {
        ..DAY => of_day,
        _ if has_year(seconds) => format!(
            "{}-{:02}-{:02} {of_day}",
            time.year(),
            time.month(),
            time.day()
        ),
        _ => format!("{:02}-{:02} {of_day}", time.month(), time.day()),
    }
}

/// The same day and time in 1970, since lines of one job may give the year or leave it out.
pub(crate) fn without_year(seconds: f64) -> f64 {
    let day = EPOCH
        .checked_add(SignedDuration::from_secs(seconds as i64))
        .ok();
    day.and_then(|day| midnight(1970, day.month(), day.day()))
        .map_or(seconds, |midnight| midnight + seconds.rem_euclid(DAY))
}

/// The time of day.
pub(crate) fn format_milliseconds(seconds: f64) -> String {
    let milliseconds = (seconds.rem_euclid(DAY) * 1e3).round().min(DAY * 1e3 - 1.0);
    format!(
        "{}.{:03}",
        format_time(milliseconds / 1e3),
        milliseconds as u64 % 1000
    )
}

/// Seconds from one time to a later one, across midnight where the log gives no date.
pub(crate) fn between(earlier: f64, later: f64) -> f64 {
    if later < earlier - DAY / 2.0 && earlier < DAY {
        later + DAY - earlier
    } else {
        later - earlier
    }
}
