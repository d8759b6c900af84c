//! The JSON's `completion`.

use serde::Serialize;

use crate::analysis::health::completion::{CheckedLog, Completion};
use crate::output::report::health::completion::last_call;

#[derive(Serialize)]
pub(super) struct CompletionJson<'a> {
    workers: RoleLogs<'a>,
    servers: RoleLogs<'a>,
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
struct RoleLogs<'a> {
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
struct IncompleteLog<'a> {
    path: &'a str,
    line: Option<u64>,
    last_call: &'a str,
}
