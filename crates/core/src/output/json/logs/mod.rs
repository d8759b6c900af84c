//! The JSON's `logs`, `runs`, `failure_groups`, `hosts` and `completion`.

mod completion;
mod log;
mod run;

use serde::Serialize;

use self::completion::CompletionJson;
use self::log::LogJson;
use self::run::RunJson;
use crate::Analysis;
use crate::formats::log::FailureKind;
use crate::output::report::health::errors::error_text;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Fields<'a> {
    /// One for each log file, however many ranks it holds.
    logs: Vec<LogJson<'a>>,
    /// One for each job, with all its ranks and attempts.
    runs: Vec<RunJson<'a>>,
    /// Runs that failed alike.
    failure_groups: Vec<FailureGroup<'a>>,
    hosts: Vec<Host<'a>>,
    /// What `joblens check` finds. Null unless that check is on.
    completion: Option<CompletionJson<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct FailureGroup<'a> {
    kind: FailureKind,
    text: &'a str,
    /// The runs' names.
    runs: Vec<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Host<'a> {
    name: &'a str,
    /// The attempts that it took part in.
    runs: usize,
    /// Those of them that failed in a way that may be this host's fault.
    failures: usize,
    /// It has more failures than chance explains.
    suspect: bool,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    let Analysis { runs, health, .. } = analysis;
    let failure_groups = health.failure_groups.iter().map(|group| FailureGroup {
        kind: group.first.kind,
        text: error_text(&group.first),
        runs: group
            .runs
            .iter()
            .map(|run| runs[*run].name.as_str())
            .collect(),
    });
    let hosts = health.hosts.iter().map(|host| Host {
        name: &host.name,
        runs: host.runs,
        failures: host.failures,
        suspect: host.is_suspect,
    });
    Fields {
        failure_groups: failure_groups.collect(),
        hosts: hosts.collect(),
        logs: runs.logs.iter().map(|log| LogJson::new(log)).collect(),
        runs: runs
            .all
            .iter()
            .map(|run| RunJson::new(run, analysis))
            .collect(),
        completion: health.completion.as_ref().map(CompletionJson::new),
    }
}
