//! Finds a hang in the stacks of the ranks' main threads.
//!
//! Stacks have no groups and no sequence numbers. So they blame only a minority: the ranks that
//! are outside every collective, that left no stack, or that are in another operation.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::blame::{are_few_unknown, blame_all, blame_minority, count_of, with_unknown_ranks};
use super::{Activity, Basis, Call, FileLine, Hang, HangKind, RankState, operation};
use crate::formats::stacks::Frame;

/// The module of `torch.distributed` that has the collectives.
const COLLECTIVES_MODULE: &str = "distributed_c10d.py";
/// A function of that module waits for other ranks if its name has one of these parts.
const WAITING_FUNCTIONS: [&str; 11] = [
    "reduce",
    "gather",
    "scatter",
    "broadcast",
    "barrier",
    "all_to_all",
    "send",
    "recv",
    "init_process_group",
    "new_group",
    "destroy_process_group",
];
/// Code under these paths may wait for a collective that no frame shows.
const HIDDEN_WAITS: [&str; 7] = [
    "torch/autograd/",
    "torch/cuda/",
    "torch/nn/parallel/distributed.py",
    "torch/distributed/fsdp/",
    "torch/distributed/utils.py",
    "torch/distributed/pipelining/",
    "torch/distributed/_functional_collectives.py",
];
const DATA_LOADER: &str = "torch/utils/data/";

/// The main thread of one rank, from a file of stacks or from a traceback in a log.
#[derive(Clone, Debug)]
pub(crate) struct RankStack {
    pub rank: u32,
    /// The innermost comes first, which is the reverse of a traceback's order.
    pub frames: Vec<Frame>,
    pub path: Arc<str>,
    pub line: u64,
}

impl RankStack {
    /// The innermost frame of the job's own code.
    pub(crate) fn own_frame(&self) -> Option<&Frame> {
        self.frames.iter().find(|frame| frame.is_own_code())
    }

    /// The function of `torch.distributed` that the rank called and waits in.
    pub(crate) fn operation(&self) -> Option<&str> {
        let outermost_first = self.frames.iter().rev();
        let in_module = outermost_first.filter(|frame| frame.position().0 == COLLECTIVES_MODULE);
        let waits = |name: &&str| WAITING_FUNCTIONS.iter().any(|part| name.contains(part));
        in_module.map(Frame::bare_function).find(waits)
    }

    fn may_wait_unseen(&self) -> bool {
        let innermost = self.frames.first();
        innermost.is_some_and(|frame| HIDDEN_WAITS.iter().any(|path| frame.file.contains(path)))
    }

    fn is_in_forward(&self) -> bool {
        let mut functions = self.frames.iter().map(Frame::bare_function);
        !self.may_wait_unseen() && functions.any(|function| function == "forward")
    }

    fn is_loading_data(&self) -> bool {
        let mut files = self.frames.iter().map(|frame| &frame.file);
        files.any(|file| file.contains(DATA_LOADER))
    }

    fn state(&self) -> RankState {
        let call = self.operation().map(|name| Call {
            operation: operation::plain_name(name),
            ..Call::default()
        });
        let activity = if call.is_some() || self.may_wait_unseen() {
            Activity::Waiting
        } else {
            Activity::Outside
        };
        RankState {
            call,
            frame: self.own_frame().or(self.frames.first()).cloned(),
            evidence: Some(FileLine {
                path: Arc::clone(&self.path),
                line: self.line,
            }),
            ..RankState::new(self.rank, activity)
        }
    }
}

/// The first stack with frames of each rank.
pub(super) fn one_for_each_rank(stacks: &[RankStack]) -> BTreeMap<u32, &RankStack> {
    let mut chosen = BTreeMap::new();
    for stack in stacks.iter().filter(|stack| !stack.frames.is_empty()) {
        chosen.entry(stack.rank).or_insert(stack);
    }
    chosen
}

impl Hang {
    /// Gives `None` if no rank is seen to wait. The hang is never certain, as stacks show one
    /// moment. Of several stacks of one rank, the first counts.
    pub(crate) fn from_stacks(stacks: &[RankStack], world_size: Option<u32>) -> Option<Self> {
        let stacks = one_for_each_rank(stacks);
        let known = stacks.iter().map(|(rank, stack)| (*rank, stack.state()));
        let mut states = with_unknown_ranks(known.collect(), world_size);

        let waiting = count_of(&states, Activity::Waiting);
        let outside = count_of(&states, Activity::Outside);
        let unknown = count_of(&states, Activity::Unknown);
        let in_collectives = states.iter().filter(|state| state.call.is_some()).count();
        let loading = stacks.values().filter(|stack| stack.is_loading_data());
        // Under NCCL a rank also waits in its own code, as at `.item()`, but not in a data loader.
        let stand_out = outside < waiting || (outside == waiting && outside == loading.count());

        // One rank in a forward pass and the others in a backward pass is any moment of a step.
        let is_stepping = in_collectives == 0 && stacks.values().any(|stack| stack.is_in_forward());

        let kind = if outside > 0 && stand_out && !is_stepping {
            blame_all(&mut states, Activity::Outside);
            HangKind::NotArrived
        } else if in_collectives == 0 {
            return None;
        } else if outside == 0 && are_few_unknown(&states) {
            blame_all(&mut states, Activity::Unknown);
            HangKind::NoDump
        } else if unknown == 0 && in_collectives == states.len() && are_two_collectives(&states) {
            blame_minority(&mut states);
            HangKind::Mismatch
        } else {
            HangKind::Unexplained
        };
        Some(Self {
            kind,
            basis: Basis::Stacks,
            is_certain: false,
            states,
        })
    }

    /// Adds the lines of code that dumps or watchdogs lack, and clears a culprit that its stack
    /// shows to be waiting too.
    pub(crate) fn with_stacks(mut self, stacks: &[RankStack]) -> Self {
        let stacks = one_for_each_rank(stacks);
        let seen = |state: &RankState| Some(stacks.get(&state.rank)?.state());
        let is_confirmed = |state: &RankState| {
            state.is_culprit && seen(state).is_some_and(|seen| !seen.is_waiting())
        };
        let has_confirmed_culprit = self.states.iter().any(is_confirmed);
        for state in &mut self.states {
            if let Some(seen) = seen(state) {
                state.take_stack(seen, has_confirmed_culprit);
            }
        }
        if self.kind == HangKind::NoDump && has_confirmed_culprit {
            self.kind = HangKind::NotArrived;
        } else if self.kind == HangKind::NoDump && self.culprits().is_empty() {
            self.kind = HangKind::Unexplained;
        }
        self
    }
}

impl RankState {
    /// Takes what the rank's stack shows.
    fn take_stack(&mut self, seen: Self, has_confirmed_culprit: bool) {
        match self.activity {
            Activity::Outside | Activity::Unknown => {
                let has_other_suspect = has_confirmed_culprit || self.activity == Activity::Unknown;
                let is_cleared = seen.call.is_some() && has_other_suspect;
                let is_culprit = self.is_culprit && !is_cleared;
                *self = Self { is_culprit, ..seen };
            }
            // Under NCCL the code runs ahead of the GPU, so the stack may be at a later call.
            Activity::Waiting if self.frame.is_none() && self.operation() == seen.operation() => {
                self.frame = seen.frame;
            }
            _ => {}
        }
    }
}

/// Whether the ranks are in exactly two collectives. More of them, or sends and receives, speak
/// for ranks that wait in different groups.
fn are_two_collectives(states: &[RankState]) -> bool {
    let operations: BTreeSet<&str> = states.iter().filter_map(RankState::operation).collect();
    operations.len() == 2 && !operations.into_iter().any(operation::is_point_to_point)
}
