//! What each kind of failure means, what to try, and what the evidence cannot show.

use joblens_report::text::{counted, ranges};

use super::ranks::format_ranks;
use crate::analysis::health::verdict::Caveat;
use crate::formats::log::FailureKind;
use crate::runs::RankTable;

/// The clause that follows "failed: ". `culprit` is a phrase such as "rank 3 on n2".
pub(super) fn what_happened(kind: FailureKind, culprit: &str, host: Option<&str>) -> String {
    match kind {
        FailureKind::GpuOom => format!("{culprit} ran out of GPU memory"),
        FailureKind::HostOom => format!("{culprit} ran out of host memory"),
        FailureKind::CollectiveTimeout => "a collective timed out".into(),
        FailureKind::CollectiveError => "communication failed".into(),
        FailureKind::CudaError => format!("{culprit} hit a CUDA error"),
        FailureKind::GpuHardware => format!("the GPU of {culprit} failed"),
        FailureKind::NodeFailure => match host {
            Some(host) => format!("the node {host} failed"),
            None => "a node failed".into(),
        },
        FailureKind::TimeLimit => "it reached its time limit".into(),
        FailureKind::Preempted => "it was preempted".into(),
        FailureKind::Cancelled => "it was cancelled".into(),
        FailureKind::Signal => format!("{culprit} was ended by a signal"),
        FailureKind::NanLoss => "the loss became NaN and stayed so".into(),
        FailureKind::Exception => format!("{culprit} stopped with an error"),
        FailureKind::Disk => format!("{culprit} could not write to disk"),
        FailureKind::Dataloader => format!("{culprit} lost a data loader"),
        FailureKind::Hang => format!("{culprit} went silent while the others waited"),
        FailureKind::MissingRank => format!("{culprit} never joined"),
    }
}

pub(super) fn remedy(kind: FailureKind) -> &'static str {
    match kind {
        FailureKind::GpuOom => {
            "Lower the micro-batch size or the sequence length, or turn on activation \
             checkpointing."
        }
        FailureKind::HostOom => {
            "Ask for more memory, or use fewer data-loader workers and less prefetching."
        }
        FailureKind::CollectiveTimeout => {
            "One rank did not arrive. Check that all ranks run the same collectives, and set \
             TORCH_NCCL_TRACE_BUFFER_SIZE to record who is late."
        }
        FailureKind::CollectiveError => {
            "A peer died or the network failed. Look for a rank whose log is missing, or run with \
             NCCL_DEBUG=WARN."
        }
        FailureKind::CudaError => {
            "Kernels report errors late. Run with CUDA_LAUNCH_BLOCKING=1, and check indices such \
             as token ids and labels."
        }
        FailureKind::GpuHardware => {
            "Exclude the node, report it, and resume from the last checkpoint."
        }
        FailureKind::NodeFailure => "Resume from the last checkpoint on other nodes.",
        FailureKind::TimeLimit => "Resume from the last checkpoint, or ask for more time.",
        FailureKind::Preempted => "Resume from the last checkpoint.",
        FailureKind::Cancelled => "Someone stopped it, or the scheduler did; `sacct` says who.",
        FailureKind::Signal => {
            "SIGKILL often means that the kernel ran out of memory (see `dmesg`), SIGSEGV a fault \
             in native code, and SIGTERM a stop from outside."
        }
        FailureKind::NanLoss => {
            "Resume from before that step with a lower learning rate or gradient clipping, and \
             check the batch."
        }
        FailureKind::Exception => "The lines above it show where.",
        FailureKind::Disk => {
            "Free some space or quota; the checkpoint that was being written may be torn."
        }
        FailureKind::Dataloader => {
            "A killed loader usually ran out of memory or of /dev/shm. Run with num_workers=0 to \
             see its own error."
        }
        FailureKind::Hang => "Take its stack with `py-spy dump` when it happens again.",
        FailureKind::MissingRank => {
            "Check that its node started, and that it can reach the master's address."
        }
    }
}

pub(super) fn caveat(caveat: &Caveat, rank_table: &RankTable) -> String {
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
        Caveat::SeveralSilent(silent) => format!(
            "The culprit is unknown; look among those without an error, {}.",
            format_ranks(silent, rank_table)
        ),
        Caveat::Absent(numbers) if numbers.is_empty() => {
            "The culprit is unknown, and may be a rank whose log is not here.".into()
        }
        Caveat::Absent(numbers) => format!(
            "The culprit is unknown; look first at what has no log here, {}: {}.",
            counted(numbers.len(), "rank"),
            ranges(numbers)
        ),
    }
}
