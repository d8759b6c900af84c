//! Finds the line that shows an attempt complete.

use std::sync::Arc;

use super::cluster::Cluster;

use super::verdict::End;
use crate::log_facts::{AnalysedLog, ProcessRole, Standing, Status};
use crate::runs::Attempt;

/// One complete log is enough, since often only one rank prints. Logs with a role must all end.
pub(super) fn end_of(attempt: &Attempt, cluster: &Cluster) -> Option<End> {
    let logs = || attempt.logs.iter();
    let lacks_own_end = |log: &Arc<AnalysedLog>| {
        matches!(log.role, Some(ProcessRole::Worker | ProcessRole::Server))
            && log.outcome.end_line.is_none()
    };
    if logs().any(lacks_own_end) {
        return None;
    }
    // A batch script's last words are no end while another log is short of its plan.
    let is_short = |log: &Arc<AnalysedLog>| log.outcome.standing == Standing::Short;
    let has_short_log = logs().any(is_short);
    let ends = |log: &&Arc<AnalysedLog>| {
        let has_support = log.progress.is_some() || log.outcome.is_end_certain || !has_short_log;
        log.outcome.status == Status::Complete && has_support
    };
    let by_accounting = || {
        let job = cluster.job_of(attempt).filter(|job| job.is_completed())?;
        (!has_short_log).then(|| End {
            path: Arc::clone(job.path),
            line: job.row.line,
            late_error_line: None,
        })
    };
    let by_log = logs().filter(ends).find_map(|log| End::new(log));
    by_log.or_else(by_accounting)
}

impl End {
    fn new(log: &AnalysedLog) -> Option<Self> {
        let line = log.outcome.end_line?;
        let mut error_lines = log.outcome.incidents.iter().map(|incident| incident.line);
        Some(Self {
            path: Arc::clone(&log.path),
            line,
            late_error_line: error_lines.find(|error_line| *error_line > line),
        })
    }
}
