//! Did the job finish, and if not, what broke it.

mod advice;
mod blame;
mod completion;
mod difference;
mod fate;
mod groups;
mod losses;
mod present;
mod present_ranks;
mod present_saves;
mod saves;
mod slow;
#[cfg(test)]
mod tests;
mod verdict;

use serde::Serialize;

pub(crate) use self::blame::Incident;
pub use self::completion::COMPLETION;
pub(crate) use self::completion::{Completion, Duty, Outcome};
pub(crate) use self::fate::Fate;
pub(crate) use self::groups::groups;
pub(crate) use self::losses::loss_troubles;
pub(crate) use self::present::present;
pub(crate) use self::saves::{Save, Saves, saves_in, step_in};
pub(crate) use self::slow::slow_rank;
pub(crate) use self::verdict::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Complete,
    Failed,
    /// Neither an end nor a failure: still running, or stopped without a word.
    Incomplete,
}
