//! What Slurm's accounting and the kernels of the hosts say of an attempt.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::hosts::hosts_of;
use super::last_step;
use crate::common::clock;
use crate::common::pattern::pattern;
use crate::common::signals::SIGKILL;
use crate::formats::File;
use crate::formats::accounting::{Accounting, Row};
use crate::formats::log::{EventKind, FailureKind};
use crate::log_facts::AnalysedLog;
use crate::log_facts::incident::{Incident, Symptom};
use crate::runs::{Attempt, Runs};

/// A kernel's line about a job comes at most this many seconds before its last step.
const MAX_SECONDS_BEFORE: f64 = 60.0;
/// It comes at most this many seconds after its last line.
const MAX_SECONDS_AFTER: f64 = 600.0;

const OUT_OF_MEMORY: &str = "OUT_OF_ME";
/// The first letters of each of sacct's states that is a failure. A narrow column cuts the rest.
const STATES: [(&str, FailureKind, EventKind); 9] = [
    (OUT_OF_MEMORY, FailureKind::HostOom, EventKind::Cause),
    ("TIMEOUT", FailureKind::TimeLimit, EventKind::Stop),
    ("DEADLINE", FailureKind::TimeLimit, EventKind::Stop),
    ("NODE_FAIL", FailureKind::NodeFailure, EventKind::Stop),
    ("BOOT_FAIL", FailureKind::NodeFailure, EventKind::Stop),
    ("PREEMPTED", FailureKind::Preempted, EventKind::Stop),
    ("REQUEUED", FailureKind::Preempted, EventKind::Stop),
    ("CANCELLED", FailureKind::Cancelled, EventKind::Stop),
    ("FAILED", FailureKind::Exception, EventKind::Exit),
];

/// The files that may bear on any run.
pub(super) struct Cluster<'a> {
    /// In the order of the files.
    pub jobs: Vec<AccountedJob<'a>>,
    /// The positions of the jobs with each number, of which an array has several.
    by_number: FxHashMap<u64, Vec<usize>>,
    kernel_logs: &'a [Arc<AnalysedLog>],
    has_one_run: bool,
}

/// A job's row of sacct, with the rows of its steps.
pub(super) struct AccountedJob<'a> {
    pub path: &'a Arc<str>,
    pub row: &'a Row,
    steps: &'a [Row],
}

impl AccountedJob<'_> {
    pub(super) fn is_completed(&self) -> bool {
        self.row.state.starts_with("COMPLETED")
    }

    /// A step's state counts only if it ran out of memory, as the job's end cancels its steps.
    pub(super) fn failure(&self) -> Option<Incident> {
        let is_out_of_memory = |step: &&Row| step.state.starts_with(OUT_OF_MEMORY);
        let row = self.steps.iter().find(is_out_of_memory).unwrap_or(self.row);
        let (_, kind, means) = STATES
            .iter()
            .find(|(start, ..)| row.state.starts_with(start))?;
        let signal = row.signal.filter(|_| *means == EventKind::Exit);
        let kind = signal.map_or(*kind, |_| FailureKind::Signal);
        Some(Incident {
            symptom: Symptom::Message(format!("{} {}", row.job, row.state)),
            signal,
            ..Incident::new(kind, *means, self.path, row.line)
        })
    }
}

impl<'a> Cluster<'a> {
    pub(super) fn new(accounts: &'a [File<Accounting>], runs: &'a Runs) -> Self {
        let mut jobs = Vec::new();
        let mut by_number: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for File { path, content } in accounts {
            for rows in content.rows.chunk_by(|a, b| b.is_step && a.job == b.job) {
                let row = &rows[0];
                let steps = &rows[1..];
                by_number.entry(row.job).or_default().push(jobs.len());
                jobs.push(AccountedJob { path, row, steps });
            }
        }
        Self {
            jobs,
            by_number,
            kernel_logs: &runs.kernel_logs,
            has_one_run: runs.all.len() == 1,
        }
    }

    /// The position of an attempt's job. Of a job that was requeued, the last row counts.
    pub(super) fn position_of(&self, attempt: &Attempt) -> Option<usize> {
        let is_own = |position: &usize| {
            let Row {
                job, array_task, ..
            } = self.jobs[*position].row;
            array_task.is_none_or(|task| {
                let name = format!("{job}_{task}");
                let is_whole =
                    |rest: &str| !rest.starts_with(|character: char| character.is_ascii_digit());
                let mut paths = attempt.logs.iter().map(|log| log.path.split_once(&name));
                paths.any(|parts| parts.is_some_and(|(_, rest)| is_whole(rest)))
            })
        };
        let numbers = BTreeSet::from_iter(attempt.job_ids());
        let known = numbers
            .iter()
            .rev()
            .find_map(|number| self.by_number.get(number))?;
        known.iter().copied().rfind(is_own)
    }

    pub(super) fn job_of(&self, attempt: &Attempt) -> Option<&AccountedJob<'a>> {
        Some(&self.jobs[self.position_of(attempt)?])
    }

    /// Adds what the kernels saw, which came first, and then how the scheduler saw the job end.
    pub(super) fn add_evidence(&self, attempt: &Attempt, incidents: &mut Vec<Incident>) {
        let of_kernels = self.kernel_logs.iter().flat_map(|log| {
            let errors = log.outcome.incidents.iter();
            errors.filter_map(|error| self.as_cause(error, log, attempt, incidents))
        });
        let of_kernels: Vec<Incident> = of_kernels.collect();
        incidents.splice(..0, of_kernels);
        incidents.extend(self.job_of(attempt).and_then(AccountedJob::failure));
    }

    /// A kernel's error, with the rank that it hit, if it is about the attempt.
    fn as_cause(
        &self,
        error: &Incident,
        log: &AnalysedLog,
        attempt: &Attempt,
        incidents: &[Incident],
    ) -> Option<Incident> {
        let hosts = hosts_of(attempt, self).all;
        let in_path = hosts.iter().find(|host| log.path.contains(host.as_str()));
        let host = error.host.as_ref().or(in_path).or(log.naming.host.as_ref());
        let is_on_own_host = host.is_some_and(|host| hosts.contains(host));
        if host.is_some() && !hosts.is_empty() && !is_on_own_host {
            return None;
        }
        let pid = pid_in(error);
        let with_pid = incidents
            .iter()
            .find(|incident| pid.is_some() && pid_in(incident) == pid);
        let symptom = with_pid.or(incidents
            .iter()
            .find(|incident| is_symptom(incident, error.kind)));
        let is_only_candidate = is_on_own_host || self.has_one_run;
        // Other programs run on the host too, so a job that has a fault of its own keeps that.
        let is_of_python =
            pattern!(r"\((python|pt_|torch|ray)|NVRM").is_match(error.message()?.as_bytes());
        let may_be_unseen = is_of_python && !incidents.iter().any(Incident::is_local_fault);
        let is_about = match error.time.zip(attempt.span()) {
            _ if with_pid.is_some() => true,
            Some((time, span)) => {
                let last_step = last_step::time(attempt).unwrap_or(span.start);
                is_only_candidate
                    && (symptom.is_some() || may_be_unseen)
                    && clock::gap(time, last_step) <= MAX_SECONDS_BEFORE
                    && clock::gap(span.end, time) <= MAX_SECONDS_AFTER
            }
            None => is_only_candidate && symptom.is_some(),
        };
        is_about.then(|| Incident {
            log: None,
            rank: symptom.and_then(|symptom| symptom.rank),
            host: host
                .or(symptom.and_then(|symptom| symptom.host.as_ref()))
                .cloned(),
            ..error.clone()
        })
    }
}

/// Whether a job's error is what it would see of a kernel's error of this kind.
fn is_symptom(error: &Incident, kind: FailureKind) -> bool {
    match kind {
        FailureKind::HostOom => error.signal == Some(SIGKILL),
        _ => matches!(
            error.kind,
            FailureKind::CudaError | FailureKind::GpuHardware
        ),
    }
}

fn pid_in(incident: &Incident) -> Option<&[u8]> {
    let numbered = pattern!(r"(?i)(?:\bpid[=: ]+|Killed process )(\d+)|(\d+) Killed");
    let found = numbered.captures(incident.message()?.as_bytes())?;
    Some(found.get(1).or(found.get(2))?.as_bytes())
}
