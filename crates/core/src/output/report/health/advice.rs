//! What each kind of failure means, what to try, and what the evidence cannot show.

use joblens_report::text::{counted, ranges};

use crate::analysis::health::groups;
use crate::analysis::health::verdict::Caveat;
use crate::formats::log::FailureKind;
use crate::runs::RankTable;

/// What happened, with WHO for the rank, and what to try.
pub(crate) fn describe(kind: FailureKind) -> (&'static str, &'static str) {
    use FailureKind::*;
    match kind {
        GpuOom => (
            "WHO ran out of GPU memory",
            "Lower the micro-batch size or the sequence length, or turn on activation checkpointing.",
        ),
        HostOom => (
            "WHO ran out of host memory",
            "Ask for more memory, or use fewer data-loader workers and less prefetching.",
        ),
        CollectiveTimeout => (
            "a collective timed out",
            "One rank did not arrive. Check that all ranks run the same collectives, and set TORCH_NCCL_TRACE_BUFFER_SIZE to record who is late.",
        ),
        CollectiveError => (
            "communication failed",
            "A peer died or the network failed. Look for a rank whose log is missing, or run with NCCL_DEBUG=WARN.",
        ),
        CudaError => (
            "WHO hit a CUDA error",
            "Kernels report errors late. Run with CUDA_LAUNCH_BLOCKING=1, and check indices such as token ids and labels.",
        ),
        GpuHardware => (
            "the GPU of WHO failed",
            "Exclude the node, report it, and resume from the last checkpoint.",
        ),
        NodeFailure => (
            "a node failed",
            "Resume from the last checkpoint on other nodes.",
        ),
        TimeLimit => (
            "it reached its time limit",
            "Resume from the last checkpoint, or ask for more time.",
        ),
        Preempted => ("it was preempted", "Resume from the last checkpoint."),
        Cancelled => (
            "it was cancelled",
            "Someone stopped it, or the scheduler did; `sacct` says who.",
        ),
        Signal => (
            "WHO was ended by a signal",
            "SIGKILL often means that the kernel ran out of memory (see `dmesg`), SIGSEGV a fault in native code, and SIGTERM a stop from outside.",
        ),
        NanLoss => (
            "the loss became NaN and stayed so",
            "Resume from before that step with a lower learning rate or gradient clipping, and check the batch.",
        ),
        Exception => (
            "WHO stopped with an error",
            "The lines above it show where.",
        ),
        Disk => (
            "WHO could not write to disk",
            "Free some space or quota; the checkpoint that was being written may be torn.",
        ),
        Dataloader => (
            "WHO lost a data loader",
            "A killed loader usually ran out of memory or of /dev/shm. Run with num_workers=0 to see its own error.",
        ),
        Hang => (
            "WHO went silent while the others waited",
            "Take its stack with `py-spy dump` when it happens again.",
        ),
        MissingRank => (
            "WHO never joined",
            "Check that its node started, and that it can reach the master's address.",
        ),
    }
}

pub(crate) fn caveat(caveat: &Caveat, rank_table: &RankTable) -> String {
    match caveat {
        Caveat::OnlyExit => {
            "The evidence is thin: only the launcher saw it end, and it gave no reason.".into()
        }
        Caveat::BySilence => {
            "The evidence is indirect: every other rank has an error of waiting, and it has none."
                .into()
        }
        Caveat::AllWaited => "Every rank was waiting, so the culprit is unknown.".into(),
        Caveat::OnlyVictims => {
            "The evidence is thin: these logs show only the consequence, so the culprit is unknown."
                .into()
        }
        Caveat::SeveralSilent(seats) => {
            let silent: Vec<_> = seats.iter().map(|seat| &rank_table.ranks[*seat]).collect();
            format!(
                "The culprit is unknown; look among those without an error, {}.",
                groups::spelled(&silent)
            )
        }
        Caveat::Absent(numbers) if numbers.is_empty() => {
            "The culprit is unknown, and may be a rank whose log is not here.".into()
        }
        Caveat::Absent(numbers) => {
            format!(
                "The culprit is unknown; look first at what has no log here, {}: {}.",
                counted(numbers.len(), "rank"),
                ranges(numbers)
            )
        }
    }
}
