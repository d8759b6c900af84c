//! A log as version 1 stored it.

use crate::formats::Format;
pub(super) use crate::formats::log::Log;
use crate::formats::log::LogFormat;
pub(crate) use crate::formats::log::Vocabulary;
use crate::source::Problems;

/// The log as version 2 stores it, or `None` if no reader could have made it.
pub(super) fn migrate(
    mut log: Log,
    vocabulary: &Vocabulary,
    problems: &mut Problems,
) -> Option<<LogFormat as Format>::Stored> {
    log.is_consistent().then_some(())?;
    vocabulary.translation().apply(&mut log, problems);
    Some(log)
}
