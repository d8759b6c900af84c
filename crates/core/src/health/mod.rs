//! Did the job finish, and if not, what broke it.

mod blame;
mod fate;
mod present;
#[cfg(test)]
mod tests;
mod verdict;

use serde::Serialize;

pub(crate) use self::blame::Incident;
pub(crate) use self::fate::Fate;
pub(crate) use self::present::present;
pub(crate) use self::verdict::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Complete,
    Failed,
    /// Neither an end nor a failure: still running, or stopped without a word.
    Incomplete,
}
