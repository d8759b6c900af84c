//! The JSON's `logs`, `runs` and `completion`.

mod completion;
mod log;
mod run;

use serde::Serialize;

use self::completion::CompletionJson;
use self::log::LogJson;
use self::run::RunJson;
use crate::Analysis;

#[derive(Serialize)]
pub(super) struct Fields<'a> {
    logs: Vec<LogJson<'a>>,
    runs: Vec<RunJson<'a>>,
    completion: Option<CompletionJson<'a>>,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    let Analysis { runs, health, .. } = analysis;
    Fields {
        logs: runs.logs.iter().map(|log| LogJson::new(log)).collect(),
        runs: runs
            .all
            .iter()
            .map(|run| RunJson::new(run, health.of(run.id)))
            .collect(),
        completion: health.completion.as_ref().map(CompletionJson::new),
    }
}
