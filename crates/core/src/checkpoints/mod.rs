//! Paddle's donefiles: which models, bases and patches were published, and where to resume.

mod answers;
mod append;
mod audit;
mod calendar;
mod json;
mod lateness;
mod ledger;
mod present;
mod records;
mod resume;
mod schedule;
#[cfg(test)]
mod tests;

pub use self::answers::Answer;
pub use self::append::{Addition, Appended, Entry, Xbox, job_id};
pub(crate) use self::json::to_json;
pub(crate) use self::ledger::Ledger;
pub(crate) use self::present::present;
pub(crate) use self::records::{Donefile, Reader, is_record};
pub use self::records::{Product, is_named_donefile};
pub use self::schedule::Schedule;
