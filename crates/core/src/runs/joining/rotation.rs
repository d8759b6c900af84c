//! Joins the pieces into which a logger has cut one log.

use rustc_hash::FxHashMap;

use super::{Job, Join};
use crate::common::pattern::pattern;
use crate::log_facts::Status;
use crate::runs::group_in_order;
use crate::source::naming::without_compressor;

/// The steps of a piece, and the distance between its lines.
struct Piece {
    job: usize,
    first: f64,
    last: f64,
    spacing: f64,
}

/// `train.log.2`, `train.log.1` and `train.log` are one log if each goes on where another stops.
pub(super) fn pieces_of_one_log(jobs: &mut [Job]) -> Vec<Join> {
    let suffix = pattern!(r"[.-](\d{1,4}|\d{4}-?\d\d-?\d\d[\d_T:-]*)$");
    let pieces = jobs.iter().enumerate().filter_map(|(position, job)| {
        let [log] = &job.logs[..] else {
            return None;
        };
        let step_axis = &log.progress.as_ref()?.step_axis;
        let found = suffix.find(without_compressor(&log.path).as_bytes());
        let piece = Piece {
            job: position,
            first: *step_axis.steps.first()?,
            last: *step_axis.steps.last()?,
            spacing: step_axis.spacing,
        };
        let end = found.map_or(log.path.len(), |found| found.start());
        Some((&log.path[..end], piece))
    });
    let mut joins = Vec::new();
    // The newest piece may hold nothing but the error.
    let stepless = jobs.iter().enumerate().filter(|(_, job)| !job.has_steps());
    let newest: FxHashMap<&str, usize> =
        stepless.map(|(at, job)| (&*job.logs[0].path, at)).collect();
    for (path, mut pieces) in group_in_order(pieces) {
        pieces.sort_by(|a, b| a.first.total_cmp(&b.first));
        let goes_on = |earlier: &Piece, later: &Piece| {
            let spacing = earlier.spacing.max(later.spacing);
            later.first > earlier.last && later.first <= earlier.last + spacing
        };
        if let Some((&member, last)) = newest.get(path).zip(pieces.last())
            && pieces.windows(2).all(|pair| goes_on(&pair[0], &pair[1]))
            && !jobs[last.job].has_status(Status::Complete)
            && !jobs[last.job].has_status(Status::Failed)
        {
            let guests = pieces.iter().map(|piece| piece.job).collect();
            joins.push(Join::with_guests(member, guests));
            continue;
        }
        for chain in pieces.chunk_by(goes_on) {
            let mut guests: Vec<usize> = chain.iter().map(|piece| piece.job).collect();
            let members = Vec::from_iter(guests.pop());
            joins.push(Join { members, guests });
        }
    }
    joins
}
