//! The completion check: which workers and parameter servers reached their end.

use crate::formats::ParsedFile;
use crate::log_facts::role::{is_server, is_smpl, opens_well};
use crate::output::report::health::completion::COMPLETION;
use crate::source::is_named_log;
use joblens_report::text::{counted, file_name, shortest_names};
use joblens_report::{
    Block, Cell, Control, Evidence, Figure, Finding, SettingKey, Settings, Tab, Table, TableId,
    Tone, number,
};
use std::sync::Arc;

use crate::common::pattern::pattern;
use crate::log_facts::Status;

use crate::log_facts::AnalysedLog;
use crate::output::report::tab::TabContent;
use crate::source::{lossy, plain_name};

pub(crate) struct Outcome {
    pub path: Arc<str>,
    pub is_complete: bool,
    pub line: Option<u64>,
    /// The function that printed the last line, or else that line.
    pub last_call: String,
}

#[derive(Default)]
pub(crate) struct Completion {
    pub workers: Vec<Outcome>,
    pub servers: Vec<Outcome>,
    pub invalid: Vec<Arc<AnalysedLog>>,
    pub is_shown: bool,
}

impl Completion {
    pub(crate) fn of(
        logs: &[Arc<AnalysedLog>],
        files: &[Arc<ParsedFile>],
        settings: &Settings,
    ) -> Self {
        let is_asked = settings.completion.is_asked == Some(true)
            || settings.completion.first_line.is_some()
            || settings.completion.server_name.is_some();
        let mut found = Self {
            is_shown: is_asked || logs.iter().any(|log| log.role.is_some()),
            ..Self::default()
        };
        if !found.is_shown {
            return found;
        }
        // An empty log shows no format of its own.
        let has_smpl = logs.iter().any(|log| is_smpl(&log.formats));
        for log in logs {
            let (line, text) = log.last_line().unzip();
            let text = text.unwrap_or_default();
            let call = pattern!(r"([\w.]+\(\))\]")
                .captures(text.as_bytes())
                .map(|found| lossy(&found[1]).into_owned());
            let is_complete = log.outcome.status == Status::Complete;
            let outcome = Outcome {
                path: log.path.clone(),
                is_complete,
                line,
                last_call: call.unwrap_or(text.clone()),
            };
            match is_server(file_name(&*log.path), settings) {
                true => found.servers.push(outcome),
                false if opens_well(&log.log, has_smpl, settings) => found.workers.push(outcome),
                false => found.invalid.push(log.clone()),
            }
        }
        let unread = files
            .iter()
            .filter(|file| file.content.is_none() && is_named_log(&plain_name(&file.path)));
        let outcome = |file: &Arc<ParsedFile>| Outcome {
            path: file.path.as_str().into(),
            is_complete: false,
            line: None,
            last_call: "(could not be read)".into(),
        };
        found.workers.extend(unread.map(outcome));
        found
    }

    pub(crate) fn is_all_complete(&self) -> bool {
        !self.workers.is_empty()
            && self
                .workers
                .iter()
                .chain(&self.servers)
                .all(|outcome| outcome.is_complete)
    }

    pub(crate) fn add_to(&self, content: &mut TabContent, settings: &Settings) {
        let text = |label: &str, key: SettingKey, value: &Option<String>| {
            Control::text(label, key, value.as_deref().unwrap_or_default())
        };
        let switch = Control::switch(
            "Check that every log completed",
            SettingKey::CheckCompletion,
            self.is_shown,
        );
        if !self.is_shown {
            return content.blocks.push(Block::Controls(vec![switch]));
        }
        let sides = [
            ("worker", &self.workers),
            ("parameter server", &self.servers),
        ];
        let sides = sides
            .into_iter()
            .filter(|(noun, outcomes)| *noun == "worker" || !outcomes.is_empty());
        let (mut parts, mut figures) = (Vec::new(), Vec::new());
        for (noun, outcomes) in sides {
            let done = outcomes
                .iter()
                .filter(|outcome| outcome.is_complete)
                .count();
            let share = number::percent(done as f64 / outcomes.len().max(1) as f64);
            parts.push(format!(
                "{} of {} ({share})",
                number::count(done as u64),
                counted(outcomes.len(), noun)
            ));
            figures.push(Figure::new(
                format!("Complete {noun}s"),
                format!("{done}/{} ({share})", outcomes.len()),
                "",
            ));
        }
        let open = self
            .workers
            .iter()
            .chain(&self.servers)
            .find(|outcome| !outcome.is_complete);
        let tone = if self.is_all_complete() {
            Tone::Good
        } else {
            Tone::Warning
        };
        let detail = open.map(|open| {
            format!(
                "{} is incomplete; its last call: “{}”",
                file_name(&*open.path),
                open.last_call
            )
        });
        let evidence = open.and_then(|open| Some(Evidence::new(&*open.path, open.line?)));
        let finding = Finding::new(
            joblens_report::Code::UNKNOWN,
            tone,
            Tab::Health,
            format!("{} completed.", parts.join(" and ")),
        );
        content.findings.push(
            finding
                .detail(detail.unwrap_or_default())
                .evidence(evidence),
        );
        content
            .blocks
            .extend([Block::Heading("Completion".into()), Block::Figures(figures)]);
        let mut controls = vec![
            text(
                "A worker’s end",
                SettingKey::WorkerMarker,
                &settings.completion.worker_marker,
            ),
            text(
                "A server’s end",
                SettingKey::ServerMarker,
                &settings.completion.server_marker,
            ),
            text(
                "In a worker’s first line",
                SettingKey::FirstLine,
                &settings.completion.first_line,
            ),
            text(
                "In a server’s file name",
                SettingKey::ServerName,
                &settings.completion.server_name,
            ),
        ];
        controls.extend(settings.completion.is_asked.map(|_| switch));
        content.blocks.push(Block::Controls(controls));
        content.add_table(self.table());
    }

    /// The incomplete first.
    fn table(&self) -> Table {
        let roles = self
            .workers
            .iter()
            .map(|outcome| ("worker", outcome))
            .chain(
                self.servers
                    .iter()
                    .map(|outcome| ("parameter server", outcome)),
            );
        let (done, open): (Vec<_>, Vec<_>) = roles.partition(|(_, outcome)| outcome.is_complete);
        let listed: Vec<(&str, &Outcome)> = open.into_iter().chain(done).collect();
        let paths = listed
            .iter()
            .map(|(_, outcome)| &*outcome.path)
            .chain(self.invalid.iter().map(|log| &*log.path));
        let names = shortest_names(&paths.collect::<Vec<_>>());
        let rows = listed.iter().zip(&names).map(|((role, outcome), name)| {
            let last_call = if outcome.is_complete {
                Cell::default()
            } else {
                Cell::quote(&outcome.last_call)
            };
            let status = if outcome.is_complete {
                Status::Complete
            } else {
                Status::Incomplete
            };
            vec![
                (*name).into(),
                (*role).into(),
                status.cell(),
                last_call.evidence(outcome.line.map(|line| Evidence::new(&*outcome.path, line))),
            ]
        });
        let invalid = names[listed.len()..].iter().map(|name| {
            vec![
                (*name).into(),
                Cell::unknown(),
                "invalid".into(),
                Cell::default(),
            ]
        });
        Table::new(
            "Completion",
            &["Log", "Role", "Status", "Last call"],
            rows.chain(invalid),
        )
        .id(COMPLETION)
        .note("An invalid log does not begin as a worker’s must. It is listed, and not counted.")
    }
}
