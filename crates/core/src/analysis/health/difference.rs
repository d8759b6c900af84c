//! The lines that one rank, or one run, prints and the others do not.
//!
//! Lines are compared by their templates, which have `#` in place of each number.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::formats::log::MAX_SEEN_IN;
use crate::log_facts::AnalysedLog;
use crate::runs::{Attempt, RankId, Run};

/// The first line with a template that the others lack.
pub(crate) struct UniqueLine {
    pub template: Arc<str>,
    pub path: Arc<str>,
    pub line: u64,
}

pub(crate) struct Difference {
    /// In the order of the logs and their lines.
    pub lines: Vec<UniqueLine>,
    /// Some log has more templates than are kept.
    pub is_partial: bool,
}

impl Difference {
    /// What only this rank of the attempt prints.
    pub(super) fn between_ranks(attempt: &Attempt, rank: RankId) -> Self {
        let mut own = Vec::new();
        let mut of_others = FxHashSet::default();
        for log in &attempt.logs {
            for entry in &log.log.templates.entries {
                // A full list may have left out other ranks of a shared log.
                let lists_all_ranks =
                    entry.seen_in.len() < MAX_SEEN_IN || log.naming.rank.is_some();
                for &(process, line) in &entry.seen_in {
                    let process_id = &log.log.processes[process].process_id;
                    let Some(printer) = attempt.rank_table.find_by_process(log.id, process_id)
                    else {
                        continue;
                    };
                    if printer != rank {
                        of_others.insert(&entry.shape);
                    } else if lists_all_ranks {
                        own.push(Occurrence {
                            template: &entry.shape,
                            log,
                            line,
                        });
                    }
                }
            }
        }
        Self {
            lines: first_of_each(own, of_others),
            is_partial: has_dropped_templates(&attempt.logs),
        }
    }

    /// What `run` prints and `other` does not.
    pub(super) fn between_runs(run: &Run, other: &Run) -> Self {
        let of_other = occurrences(other).map(|seen| seen.template).collect();
        Self {
            lines: first_of_each(occurrences(run), of_other),
            is_partial: has_dropped_templates(&run.logs) || has_dropped_templates(&other.logs),
        }
    }
}

/// A line of a log, with its template.
struct Occurrence<'a> {
    template: &'a Arc<str>,
    log: &'a AnalysedLog,
    line: u64,
}

/// The first line of each template in each of the run's logs.
fn occurrences(run: &Run) -> impl Iterator<Item = Occurrence<'_>> {
    run.logs.iter().flat_map(|log| {
        log.log.templates.entries.iter().filter_map(move |entry| {
            let &(_, line) = entry.seen_in.first()?;
            Some(Occurrence {
                template: &entry.shape,
                log,
                line,
            })
        })
    })
}

/// The first occurrence of each template that is not among the `known`.
fn first_of_each<'a>(
    occurrences: impl IntoIterator<Item = Occurrence<'a>>,
    mut known: FxHashSet<&'a Arc<str>>,
) -> Vec<UniqueLine> {
    let mut lines = Vec::new();
    for occurrence in occurrences {
        if known.insert(occurrence.template) {
            lines.push(UniqueLine {
                template: Arc::clone(occurrence.template),
                path: Arc::clone(&occurrence.log.path),
                line: occurrence.line,
            });
        }
    }
    lines
}

fn has_dropped_templates(logs: &[Arc<AnalysedLog>]) -> bool {
    logs.iter().any(|log| log.log.templates.is_full)
}
