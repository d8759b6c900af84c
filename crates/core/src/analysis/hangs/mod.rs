//! Which rank the others wait for.
//!
//! The flight-recorder dumps, the stacks or the NCCL watchdogs' lines of one attempt go in, and a
//! [`Hang`] comes out. It names a culprit only where the files single one out.

mod blame;
mod dumps;
mod operation;
mod party;
mod stack_groups;
mod stacks;
#[cfg(test)]
pub(crate) mod tests;
mod watchdogs;

use std::sync::Arc;

pub(crate) use self::dumps::RankDump;
pub(crate) use self::party::Party;
pub(crate) use self::stack_groups::StackGroup;
pub(crate) use self::stacks::RankStack;
pub(crate) use self::watchdogs::Watchdog;
use crate::formats::stacks::Frame;

/// Ranks that wait, and what the files say of the reason.
#[derive(Clone, Debug)]
pub(crate) struct Hang {
    pub kind: HangKind,
    pub basis: Basis,
    /// The files prove that the job could not go on, by a mismatch or a timeout. Without that they
    /// show one moment, and a job with a slow rank looks the same in it.
    pub is_certain: bool,
    /// In the order of their ranks. Of a mismatch, only the ranks that made the call are here.
    pub states: Vec<RankState>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum HangKind {
    /// The ranks of a group made different calls. In a tie there is no culprit.
    Mismatch,
    /// The culprits have not reached the call that the others wait in.
    NotArrived,
    /// The others wait for ranks that left no dump, stack or watchdog's line.
    NoDump,
    /// Ranks wait, and the files do not say for whom.
    Unexplained,
}

/// What a hang was worked out from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Basis {
    Dumps,
    Stacks,
    Watchdogs,
}

/// Where one rank is.
#[derive(Clone, Debug)]
pub(crate) struct RankState {
    pub rank: u32,
    pub is_culprit: bool,
    pub activity: Activity,
    /// The call that the activity is about. For `Outside` it is the rank's last one.
    pub call: Option<Call>,
    /// The innermost frame of the job's own code.
    pub frame: Option<Frame>,
    pub evidence: Option<FileLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Activity {
    /// It is in no call that the files show.
    Outside,
    /// It has not finished a call that its peers have finished.
    Stalled,
    /// It is in a call.
    Waiting,
    /// It made the call of a mismatch, and is no longer in it.
    Called,
    /// The files have nothing from it.
    Unknown,
}

/// A collective, a send or a receive. Its texts are a file's own words.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Call {
    /// Such as `all_reduce`, in the same spelling from every kind of file.
    pub operation: String,
    pub group: Option<String>,
    pub sequence: Option<u64>,
    /// The elements of its inputs.
    pub elements: Option<u64>,
    pub element_type: Option<String>,
}

/// A line of a file, or of a dump's listing.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FileLine {
    pub path: Arc<str>,
    pub line: u64,
}

impl Hang {
    /// The ranks to blame, in order. There are none where the files do not say.
    pub(crate) fn culprits(&self) -> Vec<u32> {
        let culprits = self.states.iter().filter(|state| state.is_culprit);
        culprits.map(|state| state.rank).collect()
    }

    /// The line that shows a culprit, or else a rank that waits.
    pub(crate) fn evidence(&self) -> Option<&FileLine> {
        let shown = self.states.iter().filter(|state| state.evidence.is_some());
        let best = shown.min_by_key(|state| (!state.is_culprit, !state.is_waiting()))?;
        best.evidence.as_ref()
    }
}

impl RankState {
    fn new(rank: u32, activity: Activity) -> Self {
        Self {
            rank,
            is_culprit: false,
            activity,
            call: None,
            frame: None,
            evidence: None,
        }
    }

    fn is_waiting(&self) -> bool {
        self.activity == Activity::Waiting
    }

    pub(crate) fn operation(&self) -> Option<&str> {
        Some(&self.call.as_ref()?.operation)
    }
}
