//! Which of several errors caused the others.

use super::incident::Incident;
use crate::common::clock;
use crate::formats::log::EventKind;
use crate::formats::log::FailureKind::{
    Cancelled, CollectiveError, CollectiveMismatch, CollectiveTimeout, Dataloader, GpuHardware,
    HostOom, NanLoss, NodeFailure, Signal,
};

/// A fault that seems to come later than this after a timeout is on a clock of another zone.
const MAX_SECONDS_AFTER_TIMEOUT: f64 = 900.0;

/// Picks the cause among incidents, or gives `None` to leave that to the next rule.
type Rule = fn(&[Incident]) -> Option<&Incident>;

/// The first of these that picks an incident decides.
const RULES: [Rule; 12] = [
    stop_from_outside,
    nan_loss,
    broken_hardware,
    stated_cause_of_vague_fault,
    signal_that_ended_a_loader,
    local_fault,
    killed_process,
    collective_mismatch,
    collective_timeout,
    any_stated_cause,
    any_consequence,
    earliest,
];

/// The likeliest cause among incidents that are in the order in which they happened.
pub(crate) fn first_cause(incidents: &[Incident]) -> Option<&Incident> {
    RULES.iter().find_map(|rule| rule(incidents))
}

/// Marks each fault that came after a timeout as a consequence, since a timeout leaves garbage in
/// tensors and connections. Broken hardware and a lack of host memory are exempt, as they are often
/// reported late.
pub(crate) fn demote_after_timeout(incidents: &mut [Incident]) {
    let is_timeout = |incident: &&Incident| incident.kind == CollectiveTimeout;
    let timeouts: Vec<Incident> = incidents.iter().filter(is_timeout).cloned().collect();
    let follows = |fault: &Incident, timeout: &Incident| {
        let is_own =
            fault.log == timeout.log && (fault.rank.is_none() || fault.rank == timeout.rank);
        match timeout.time.zip(fault.time) {
            Some((timed_out, failed)) if !is_own => {
                (0.0..MAX_SECONDS_AFTER_TIMEOUT).contains(&clock::gap(timed_out, failed))
            }
            _ => is_own && timeout.line < fault.line,
        }
    };
    for fault in incidents {
        if fault.is_local_fault()
            && !matches!(fault.kind, GpuHardware | HostOom)
            && timeouts.iter().any(|timeout| follows(fault, timeout))
        {
            fault.means = EventKind::Consequence;
        }
    }
}

/// The scheduler or the user ended the job, and nothing but the signals of that came before.
fn stop_from_outside(incidents: &[Incident]) -> Option<&Incident> {
    // torch.distributed.launch also kills its ranks when it is told to stop.
    let is_mere_signal = |incident: &Incident| {
        let is_sent = incident
            .message()
            .is_some_and(|own| own.starts_with("Killing subprocess"));
        is_sent || (incident.kind == Signal && !incident.is_local_fault())
    };
    let position = incidents
        .iter()
        .position(|incident| !is_mere_signal(incident))?;
    let stop = &incidents[position];
    if stop.means != EventKind::Stop {
        return None;
    }
    if stop.kind != Cancelled {
        return Some(stop);
    }
    // srun also cancels a job after one of its tasks has died.
    if incidents[..position].iter().any(Incident::is_killed) {
        return None;
    }
    // Slurm says that the job ran out of memory only after it has cancelled it.
    let out_of_memory = incidents.iter().find(|incident| incident.kind == HostOom);
    // LSF ends a job at its limit with the signal of Ctrl-C.
    let is_reason = |own: &&Incident| own.means == EventKind::Stop && own.kind != Cancelled;
    out_of_memory
        .or(incidents.iter().find(is_reason))
        .or(Some(stop))
}

/// The first fault of any process is a loss that became NaN.
fn nan_loss(incidents: &[Incident]) -> Option<&Incident> {
    first_local_fault(incidents).filter(|fault| fault.kind == NanLoss)
}

/// A GPU or a node failed, however late that is reported.
fn broken_hardware(incidents: &[Incident]) -> Option<&Incident> {
    incidents
        .iter()
        .find(|incident| matches!(incident.kind, GpuHardware | NodeFailure))
}

/// The first fault says little, or there is none, and another line says more.
fn stated_cause_of_vague_fault(incidents: &[Incident]) -> Option<&Incident> {
    let is_vague = first_local_fault(incidents).is_none_or(|fault| {
        fault.means == EventKind::Exception || matches!(fault.kind, Dataloader | Signal)
    });
    if !is_vague {
        return None;
    }
    incidents.iter().find(|incident| {
        incident.means == EventKind::Cause
            && !matches!(incident.kind, Signal | Dataloader | CollectiveError)
    })
}

/// The first fault is a broken pipe to a worker process, and another line says what ended that.
fn signal_that_ended_a_loader(incidents: &[Incident]) -> Option<&Incident> {
    let traceback = first_local_fault(incidents)?.traceback.as_ref()?;
    let is_reason = |incident: &&Incident| {
        let is_of_loader = incident
            .message()
            .is_some_and(|own| own.contains("DataLoader worker"));
        is_of_loader && incident.signal.is_some()
    };
    incidents
        .iter()
        .find(is_reason)
        .filter(|_| traceback.is_in_pipe())
}

/// A process says what went wrong in it. A signal counts only if the errors begin with one.
fn local_fault(incidents: &[Incident]) -> Option<&Incident> {
    let first = incidents.first()?;
    first_local_fault(incidents).filter(|fault| fault.kind != Signal || first.kind == Signal)
}

/// A process was killed, and the errors do not begin with a timeout or a fault.
fn killed_process(incidents: &[Incident]) -> Option<&Incident> {
    let first = incidents.first()?;
    if first.kind == CollectiveTimeout || first.is_local_fault() {
        return None;
    }
    // In one log, a kill that follows a stated cause is the launcher's cleaning up.
    let may_precede = |own: &&Incident| first.means != EventKind::Cause || own.log != first.log;
    incidents
        .iter()
        .filter(may_precede)
        .find(|own| own.is_killed())
}

fn collective_mismatch(incidents: &[Incident]) -> Option<&Incident> {
    incidents
        .iter()
        .find(|incident| incident.kind == CollectiveMismatch)
}

fn collective_timeout(incidents: &[Incident]) -> Option<&Incident> {
    incidents
        .iter()
        .find(|incident| incident.kind == CollectiveTimeout)
}

fn any_stated_cause(incidents: &[Incident]) -> Option<&Incident> {
    incidents
        .iter()
        .find(|incident| incident.means == EventKind::Cause)
}

fn any_consequence(incidents: &[Incident]) -> Option<&Incident> {
    incidents
        .iter()
        .find(|incident| incident.means == EventKind::Consequence)
}

fn earliest(incidents: &[Incident]) -> Option<&Incident> {
    incidents.first()
}

fn first_local_fault(incidents: &[Incident]) -> Option<&Incident> {
    incidents.iter().find(|incident| incident.is_local_fault())
}
