//! What scripts ask of donefiles, and add to them.

mod answers;
mod append;

pub use self::answers::{Answer, check_donefiles, last_saved};
pub use self::append::{Addition, Appended, Entry, Xbox, job_id};
pub use crate::analysis::checkpoints::schedule::Schedule;
pub use crate::formats::donefile::{Product, is_named_donefile};
