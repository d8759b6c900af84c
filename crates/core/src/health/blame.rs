//! Which of several errors caused the others.

use crate::logs::{Event, FailureKind, Meaning};

/// An error that the job did not get past.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Incident<'a> {
    pub kind: FailureKind,
    pub means: Meaning,
    pub path: &'a str,
    pub line: u64,
    pub text: &'a str,
    pub rank: Option<u32>,
    /// The signal that a launcher saw.
    pub signal: Option<f64>,
    /// NaN if the line has none.
    pub time: f64,
}

impl<'a> Incident<'a> {
    pub(super) fn of(event: &'a Event, all: &[&Event], path: &'a str, file_rank: Option<u32>) -> Option<Self> {
        let cue = event.cue();
        let own_rank = event.speaker.best_rank().or(event.rank).or(file_rank);
        let rank = match cue.means {
            Meaning::Exit => rank_in_summary(event, all).or(event.rank).or(file_rank),
            Meaning::Stop => None,
            _ => own_rank,
        };
        let Event { line, text, number: signal, time, .. } = event;
        Some(Self { kind: cue.kind?, means: cue.means, path, line: *line, text, rank, signal: *signal, time: *time })
    }

    /// Launchers end the survivors with SIGTERM and watchdogs abort them; other signals come from outside.
    fn is_own_death(&self) -> bool {
        let is_killed = self.signal.map_or(self.text.contains("Killed"), |signal| signal != 15.0 && signal != 6.0);
        self.means == Meaning::Exit && self.kind == FailureKind::Signal && is_killed
    }
}

/// torchrun's summary gives the global rank just above each exit code, and beside each local rank.
fn rank_in_summary(exit: &Event, all: &[&Event]) -> Option<u32> {
    let is_its_entry = |entry: &&&Event| match exit.rank {
        Some(local) => entry.offset > exit.offset && entry.number == Some(local.into()),
        None => entry.line + 1 == exit.line,
    };
    all.iter()
        .filter(|entry| entry.cue().means == Meaning::Identity && entry.speaker == exit.speaker)
        .find(is_its_entry)?
        .rank
}

/// The likeliest cause among incidents in the order in which they happened.
pub(super) fn first_cause<'a>(incidents: &[Incident<'a>]) -> Option<Incident<'a>> {
    use FailureKind::{
        Cancelled, CollectiveError, CollectiveTimeout, Dataloader, GpuHardware, HostOom, NanLoss, NodeFailure, Signal,
    };
    let find = |wanted: &dyn Fn(&Incident) -> bool| incidents.iter().copied().find(|incident| wanted(incident));
    let is_cause = |incident: &Incident| incident.means == Meaning::Cause;
    // A broken link is what the other ranks see when one of them dies of anything.
    let is_own = |incident: &Incident| {
        (is_cause(incident) && incident.kind != CollectiveError) || incident.means == Meaning::Exception
    };
    let first = incidents.first()?;
    let was_stopped_first =
        incidents.iter().take_while(|incident| incident.kind == Signal && !is_own(incident)).count();
    if let Some(stop) = incidents.get(was_stopped_first).filter(|stop| stop.means == Meaning::Stop) {
        // srun cancels the step after a task has died; and Slurm's verdict on memory comes last.
        if stop.kind != Cancelled || !incidents[..was_stopped_first].iter().any(Incident::is_own_death) {
            return find(&|incident| incident.kind == HostOom && stop.kind == Cancelled).or(Some(*stop));
        }
    }
    let own = find(&is_own);
    if own.is_some_and(|own| own.kind == NanLoss) {
        return own;
    }
    let is_vague = own.is_none_or(|own| own.means == Meaning::Exception || matches!(own.kind, Dataloader | Signal));
    find(&|incident| incident.kind == GpuHardware || incident.kind == NodeFailure)
        .or_else(|| {
            find(&|incident| {
                is_vague && is_cause(incident) && !matches!(incident.kind, Signal | Dataloader | CollectiveError)
            })
        })
        .or_else(|| own.filter(|own| own.kind != Signal || first.kind == Signal))
        .or_else(|| {
            find(&|incident| incident.is_own_death()).filter(|_| first.kind != CollectiveTimeout && !is_cause(first))
        })
        .or_else(|| find(&|incident| incident.kind == CollectiveTimeout))
        .or_else(|| find(&is_cause))
        .or_else(|| find(&|incident| incident.means == Meaning::Consequence))
        .or(Some(*first))
}
