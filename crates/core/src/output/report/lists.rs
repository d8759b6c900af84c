//! The words for a list or a table that shows only some of its items.

use joblens_report::number;
use joblens_report::text::counted;

/// Gives "a, b and 5 more", with at most `max` names.
pub(super) fn first_and_more(names: &[impl AsRef<str>], max: usize) -> String {
    let first: Vec<&str> = names.iter().take(max).map(AsRef::as_ref).collect();
    match names.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// Gives "The first 30 of 45 rows.", or nothing if there are no more than `max`.
pub(super) fn note_on_first(max: usize, count: usize, noun: &str) -> String {
    note_on_part("first", max, count, noun)
}

/// Gives "The last 30 of 45 rows.", or nothing if there are no more than `max`.
pub(super) fn note_on_last(max: usize, count: usize, noun: &str) -> String {
    note_on_part("last", max, count, noun)
}

fn note_on_part(end: &str, max: usize, count: usize, noun: &str) -> String {
    if count <= max {
        return String::new();
    }
    let shown = number::count(max as u64);
    format!("The {end} {shown} of {}.", counted(count, noun))
}
