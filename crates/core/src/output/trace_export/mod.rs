//! Writes the merged timeline as one Chrome trace.
//!
//! The events' arguments were never loaded, so an export takes two steps. [`export_plan`] turns an
//! analysis into a head, a tail and one part for each rank. [`export_part`] then reads that rank's
//! file again, and passes its events on with new process ids, flow ids and times.

mod plan;
mod rewrite;
mod syntax;
#[cfg(test)]
pub(crate) mod tests;

use std::io::Read;

pub use self::plan::export_plan;
pub use self::rewrite::export_part;
pub(crate) use self::syntax::process_name_event;
use crate::formats::opener;
use crate::source::{ReadAt, for_report, json};

/// So many bytes of an event are read for its arguments.
const MAX_EVENT_BYTES: u64 = 1 << 20;
/// The characters that are shown of an argument's name or value.
const MAX_ARGUMENT_LENGTH: usize = 2000;

/// The names and values of the arguments of the event at an offset.
pub fn arguments_at(
    file: &dyn ReadAt,
    input: &str,
    path: &str,
    offset: u64,
) -> Result<Vec<(String, String)>, String> {
    let mut event = Vec::new();
    opener(None).at_offset(input, file, path, offset, &mut |stream| {
        // A file that is damaged further on may still hold the whole event.
        let _ = stream.take(MAX_EVENT_BYTES).read_to_end(&mut event);
    })?;
    let shown = |written| for_report(json::text_of(written).as_bytes(), MAX_ARGUMENT_LENGTH);
    let arguments = json::fields(json::field(&event, "args")).into_iter();
    Ok(arguments
        .map(|(name, value)| (shown(name), shown(value)))
        .collect())
}
