//! The completion check: which workers and parameter servers reached their end.

use crate::formats::ParsedFile;
use crate::output::report::health::completion::COMPLETION;
use crate::source::is_named_log;
use joblens_report::text::{counted, file_name, shortest_names};
use joblens_report::{
    Block, Cell, Control, Evidence, Figure, Finding, SettingKey, Settings, Tab, Table, TableId,
    Tone, number,
};

use super::Status;
use crate::common::pattern::pattern;
use crate::formats::log::{EventKind, Framework, Log};
use crate::output::report::tab::TabContent;
use crate::runs::AnalysedLog;
use crate::source::{lossy, plain_name};

/// One of these is in the first line of each of smpl's workers.
const SMPL_OPENINGS: [&str; 2] = ["train_hyperedge", "api:establish_session"];

/// What a log is for, where each must print an end of its own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ProcessRole {
    Worker,
    Server,
    /// It does not begin as a worker's log must.
    Invalid,
}

fn is_server(name: &str, settings: &Settings) -> bool {
    match settings.completion.server_name.as_deref() {
        Some(text) => name.contains(text),
        None => pattern!(r"(?i)(^|[^a-z])(ps|p?server(log)?)($|[^a-z])").is_match(name.as_bytes()),
    }
}

fn is_smpl(formats: &[&Framework]) -> bool {
    formats.iter().any(|format| format.name == "smpl")
}

fn opens_well(log: &Log, is_smpl: bool, settings: &Settings) -> bool {
    let first = lossy(log.first_line.as_deref().unwrap_or_default());
    match settings.completion.first_line.as_deref() {
        Some(text) => first.contains(text),
        None => !is_smpl || SMPL_OPENINGS.iter().any(|text| first.contains(text)),
    }
}

impl ProcessRole {
    pub(crate) fn of(
        name: &str,
        log: &Log,
        formats: &[&Framework],
        settings: &Settings,
    ) -> Option<Self> {
        let (role, marker) = match is_server(name, settings) {
            true => (Self::Server, &settings.completion.server_marker),
            false if opens_well(log, is_smpl(formats), settings) => {
                (Self::Worker, &settings.completion.worker_marker)
            }
            false => (Self::Invalid, &settings.completion.worker_marker),
        };
        (is_smpl(formats) || marker.is_some()).then_some(role)
    }

    pub(crate) fn end(self) -> EventKind {
        if self == Self::Server {
            EventKind::ServerEnd
        } else {
            EventKind::WorkerEnd
        }
    }
}

pub(crate) struct Outcome<'a> {
    pub path: &'a str,
    pub is_complete: bool,
    pub line: Option<u64>,
    /// The function that printed the last line, or else that line.
    pub last_call: String,
}

#[derive(Default)]
pub(crate) struct Completion<'a> {
    pub workers: Vec<Outcome<'a>>,
    pub servers: Vec<Outcome<'a>>,
    pub invalid: Vec<&'a AnalysedLog<'a>>,
    pub is_shown: bool,
}

impl<'a> Completion<'a> {
    pub(crate) fn of(
        logs: &'a [AnalysedLog<'a>],
        files: &[&'a ParsedFile],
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
                path: log.path,
                is_complete,
                line,
                last_call: call.unwrap_or(text.clone()),
            };
            match is_server(file_name(log.path), settings) {
                true => found.servers.push(outcome),
                false if opens_well(log.log, has_smpl, settings) => found.workers.push(outcome),
                false => found.invalid.push(log),
            }
        }
        let unread = files
            .iter()
            .filter(|file| file.content.is_none() && is_named_log(&plain_name(&file.path)));
        let outcome = |file: &&'a ParsedFile| Outcome {
            path: &file.path,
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
                file_name(open.path),
                open.last_call
            )
        });
        let evidence = open.and_then(|open| Some(Evidence::new(open.path, open.line?)));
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
            .map(|(_, outcome)| outcome.path)
            .chain(self.invalid.iter().map(|log| log.path));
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
                last_call.evidence(outcome.line.map(|line| Evidence::new(outcome.path, line))),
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
