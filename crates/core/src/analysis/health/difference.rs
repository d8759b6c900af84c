//! The shapes of line that one rank, or one run, has and the others lack.

use rustc_hash::FxHashSet;
use std::sync::Arc;

use crate::formats::log::MAX_SEEN_IN;
use crate::log_facts::AnalysedLog;
use crate::runs::Run;

pub(crate) struct Oddity<'a> {
    pub shape: &'a str,
    pub path: &'a str,
    pub line: u64,
}

#[derive(Default)]
pub(crate) struct Difference<'a> {
    pub oddities: Vec<Oddity<'a>>,
    /// Some log has more shapes than are kept.
    pub is_partial: bool,
}

pub(crate) fn of_rank<'a>(run: &'a Run, seat: usize) -> Difference<'a> {
    let (mut own, mut common) = (Vec::new(), FxHashSet::default());
    let logs = run.attempts.last().map_or(&[][..], Vec::as_slice);
    for log in logs {
        for entry in &log.log.templates.entries {
            for (process, line) in &entry.seen_in {
                match run
                    .rank_table
                    .of_speaker(&log.path, &log.log.processes[*process].process_id)
                {
                    Some(other) if other != seat => drop(common.insert(&*entry.shape)),
                    Some(_) if entry.seen_in.len() < MAX_SEEN_IN || log.naming.rank.is_some() => {
                        own.push(Oddity {
                            shape: &entry.shape,
                            path: &*log.path,
                            line: *line,
                        });
                    }
                    _ => {}
                }
            }
        }
    }
    without(own, common, logs)
}

pub(crate) fn of_run<'a>(run: &'a Run, good: &'a Run) -> Difference<'a> {
    let oddities = |log: &'a Arc<AnalysedLog>| {
        let (path, entries) = (&*log.path, log.log.templates.entries.iter());
        entries.filter_map(move |entry| {
            Some(Oddity {
                shape: &entry.shape,
                path,
                line: entry.seen_in.first()?.1,
            })
        })
    };
    let common = good
        .logs
        .iter()
        .flat_map(oddities)
        .map(|oddity| oddity.shape)
        .collect();
    without(
        run.logs.iter().flat_map(oddities).collect(),
        common,
        &[&run.logs[..], &good.logs[..]].concat(),
    )
}

fn without<'a>(
    mut oddities: Vec<Oddity<'a>>,
    mut seen: FxHashSet<&'a str>,
    logs: &[Arc<AnalysedLog>],
) -> Difference<'a> {
    oddities.retain(|oddity| seen.insert(oddity.shape));
    Difference {
        oddities,
        is_partial: logs.iter().any(|log| log.log.templates.is_full),
    }
}
