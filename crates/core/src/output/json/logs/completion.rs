//! The JSON's `completion`.

use serde::Serialize;

use crate::analysis::health::completion::{CheckedLog, Completion};
use crate::output::report::health::completion::last_call;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Completion"))]
pub(super) struct CompletionJson<'a> {
    workers: RoleLogs<'a>,
    /// The parameter servers.
    servers: RoleLogs<'a>,
    /// The paths of the logs that begin as no worker's does. They are not counted.
    invalid: Vec<&'a str>,
}

impl<'a> CompletionJson<'a> {
    pub(super) fn new(completion: &'a Completion) -> Self {
        Self {
            workers: RoleLogs::new(&completion.workers),
            servers: RoleLogs::new(&completion.servers),
            invalid: completion.invalid.iter().map(|path| &**path).collect(),
        }
    }
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct RoleLogs<'a> {
    /// The paths of the logs that reached their end.
    complete: Vec<&'a str>,
    incomplete: Vec<IncompleteLog<'a>>,
}

impl<'a> RoleLogs<'a> {
    fn new(logs: &'a [CheckedLog]) -> Self {
        let mut sorted = Self::default();
        for log in logs {
            if log.is_complete {
                sorted.complete.push(&log.path);
            } else {
                sorted.incomplete.push(IncompleteLog {
                    path: &log.path,
                    line: log.last_line(),
                    last_call: last_call(log),
                });
            }
        }
        sorted
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct IncompleteLog<'a> {
    path: &'a str,
    /// The number of its last line.
    line: Option<u64>,
    /// The call that this line names, or else its text.
    last_call: &'a str,
}
