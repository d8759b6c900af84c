//! The Health tab, and the verdict on each run.

pub(crate) mod advice;
pub(crate) mod completion;
pub(crate) mod ranks;
pub(crate) mod saves;

use crate::Analysis;
use joblens_report::text::{counted, file_name, shortened, shortest_names};
use joblens_report::{
    Cell, Control, Evidence, Finding, SettingKey, Settings, Tab, Table, TableId, Tone, number,
};

use super::tab::TabContent;
use crate::analysis::health::RunHealth as Run;
use crate::analysis::health::completion::Completion;
use crate::analysis::health::groups;
use crate::analysis::health::losses::loss_troubles;
use crate::common::clock;
use crate::formats::log::FailureKind;
use crate::log_facts::AnalysedLog;
use crate::log_facts::Status;
use crate::log_facts::incident::Incident;
use crate::log_facts::outcome::LASTING_NAN;
use crate::runs::Rank;
use crate::source::for_report;

/// Of each status; the table has the rest.
const MAX_SENTENCES: usize = 5;

fn content(runs: &[Run], completion: &Completion, settings: &Settings) -> TabContent {
    let mut content = TabContent::new(Tab::Health);
    if runs.is_empty() {
        return content;
    }
    for (status, verb) in [
        (Status::Failed, "failed"),
        (Status::Incomplete, "stop with no end and no cause"),
        (Status::Complete, "completed"),
    ] {
        let alike: Vec<&Run> = runs
            .iter()
            .filter(|run| run.verdict.status == status && is_telling(run))
            .collect();
        if alike.len() > MAX_SENTENCES {
            let which = if alike.len() == runs.len() {
                "All".into()
            } else {
                number::count(alike.len() as u64) + " of"
            };
            let text = format!("{which} {} {verb}.", counted(runs.len(), "run"));
            content.findings.push(Finding::new(
                joblens_report::Code::UNKNOWN,
                status.tone(),
                Tab::Health,
                text,
            ));
        }
        if alike.len() <= MAX_SENTENCES || status == Status::Failed {
            for run in alike.iter().take(MAX_SENTENCES) {
                // With one run, the sentence above has named it.
                let name = (runs.len() > 1).then_some(run.name.as_str());
                content.findings.push(finding(run));
                content
                    .findings
                    .extend(crate::output::report::health::saves::findings(run, name));
                content.findings.extend(
                    loss_findings(run)
                        .into_iter()
                        .chain(crate::output::report::health::ranks::slow_finding(run)),
                );
            }
        }
    }
    if completion.is_shown {
        completion.add_to(&mut content, settings);
    }
    crate::output::report::health::ranks::add(runs, settings, &mut content);
    content.add_table(log_table(runs));
    if !completion.is_shown && runs.iter().flat_map(|run| &run.logs).count() > 1 {
        completion.add_to(&mut content, settings);
    }
    content
}

/// That a table of metrics has no end marker is no news, and the completion check speaks for its logs.
fn is_telling(run: &Run) -> bool {
    match run.verdict.status {
        Status::Failed => true,
        _ if run.logs.iter().any(|log| log.role.is_some()) => false,
        Status::Incomplete => !run.logs.iter().all(|log| log.log.is_metrics_table()),
        Status::Complete => true,
    }
}

impl Status {
    pub(crate) fn tone(self) -> Tone {
        match self {
            Self::Complete => Tone::Good,
            Self::Failed => Tone::Bad,
            Self::Incomplete => Tone::Warning,
        }
    }

    pub(crate) fn cell(self) -> Cell {
        Cell::from(format!("{self:?}").to_lowercase()).tone(self.tone())
    }
}

/// "These are 8 of 256 logs."
fn coverage(run: &Run) -> Option<String> {
    let (found, size) = (run.rank_table.ranks.len(), run.rank_table.world_size?);
    let is_partial = found < size as usize && run.rank_table.has_file_each();
    is_partial.then(|| {
        format!(
            "This is from {} of {}.",
            number::count(found as u64),
            counted(size, "log")
        )
    })
}

fn sentences(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn finding(run: &Run) -> Finding {
    let verdict = &run.verdict;
    let at = |step: Option<f64>| {
        step.map_or(String::new(), |step| {
            format!(" at step {}", number::plain(step))
        })
    };
    let sentence = |text| {
        Finding::new(
            joblens_report::Code::UNKNOWN,
            verdict.status.tone(),
            Tab::Health,
            text,
        )
    };
    let attempts = (run.attempts.len() > 1).then(|| {
        format!(
            "This is the last of {}.",
            counted(run.attempts.len(), "attempt")
        )
    });
    if let Some(cause) = &verdict.cause {
        let (what, remedy) = advice::describe(cause.kind);
        let step = if cause.kind == FailureKind::NanLoss {
            cause.number.or(verdict.last_step)
        } else {
            verdict.last_step
        };
        let node = verdict
            .host
            .as_ref()
            .map_or("a node".into(), |host| format!("the node {host}"));
        let what = what
            .replace("a node", &node)
            .replace("WHO", &culprit(run, cause));
        let place = format!(
            "{}, line {}",
            file_name(&*cause.path),
            number::count(cause.line)
        );
        let text = format!(
            "{} failed{}: {what} ({place}).{}",
            run.name,
            at(step),
            followers(run)
        );
        let frame = cause
            .frame
            .as_ref()
            .map(|frame| format!("It was raised under “{}”.", frame.text));
        let caveat = verdict
            .caveat
            .as_ref()
            .map(|caveat| advice::caveat(caveat, &run.rank_table));
        let remedy = frame
            .filter(|_| cause.kind == FailureKind::Exception)
            .or(Some(remedy.into()));
        return sentence(text)
            .table(TableId::new("errors"))
            .detail(sentences([caveat, remedy, coverage(run), attempts]))
            .evidence(evidence(cause));
    }
    let at_step = at(verdict.last_step);
    let current = run.attempts.last().map_or(&[][..], Vec::as_slice);
    if let Some((log, line)) = current
        .iter()
        .find_map(|log| Some((log, log.outcome.end_line?)))
    {
        let late_error = log
            .outcome
            .incidents
            .iter()
            .find(|incident| incident.line > line);
        let late_error = late_error.map(|error| {
            format!(
                "An error after the end does not count: line {}.",
                number::count(error.line)
            )
        });
        let detail = sentences([late_error, coverage(run), attempts]);
        return sentence(format!("{} completed{at_step}.", run.name))
            .detail(detail)
            .evidence(Evidence::new(&*log.path, line));
    }
    let last = current
        .iter()
        .max_by_key(|log| log.log.length())
        .unwrap_or(&run.logs[0]);
    let guess = Some("It may still be running, or was stopped from outside.".into());
    // An online job has no end, so its passes are the news.
    let tone = if run.logs.iter().all(|log| log.log.passes.lines.is_empty()) {
        Tone::Warning
    } else {
        Tone::Neutral
    };
    Finding::new(
        joblens_report::Code::UNKNOWN,
        tone,
        Tab::Health,
        format!(
            "{} stops{at_step} with no end marker and no cause in the log.",
            run.name
        ),
    )
    .detail(sentences([guess, coverage(run), attempts]))
    .evidence(
        last.last_line()
            .map(|(line, _)| Evidence::new(&*last.path, line)),
    )
}

pub(crate) fn culprit(run: &Run, cause: &Incident) -> String {
    let (verdict, rank_table) = (&run.verdict, &run.rank_table);
    let ranks: Vec<&Rank> = verdict
        .culprits
        .iter()
        .map(|seat| &rank_table.ranks[*seat])
        .collect();
    let on_host = verdict
        .host
        .as_ref()
        .map_or(String::new(), |host| format!(" on {host}"));
    match (ranks.len(), cause.rank) {
        (2.., _) if ranks.len() == rank_table.ranks.len() => {
            format!("all {}{on_host}", counted(ranks.len(), "rank"))
        }
        (2.., _) => match groups::spelled(&ranks).split_once(": ") {
            Some((count, numbers)) => format!("{count} ({numbers})"),
            None => groups::spelled(&ranks),
        },
        (_, Some(rank)) => format!(
            "{}rank {rank}{on_host}",
            if verdict.is_local { "local " } else { "" }
        ),
        (_, None) if cause.kind == FailureKind::MissingRank => "a rank".into(),
        (_, None) => format!("a process{on_host}"),
    }
}

/// " 63 other ranks then timed out."
fn followers(run: &Run) -> String {
    let verdict = &run.verdict;
    let endings = verdict
        .endings
        .iter()
        .enumerate()
        .filter(|(seat, _)| !verdict.culprits.contains(seat));
    let endings: Vec<&Incident> = endings.filter_map(|(_, ending)| ending.as_ref()).collect();
    let all_are = |kind| endings.iter().all(|ending| ending.kind == kind);
    let what = match () {
        () if all_are(FailureKind::CollectiveTimeout) => "timed out",
        () if all_are(FailureKind::CollectiveError) => "lost the connection",
        () => "failed or were stopped",
    };
    match endings.len() {
        0 => String::new(),
        1 if verdict.culprits.is_empty() => String::new(),
        count if verdict.culprits.is_empty() => format!(" {} {what}.", counted(count, "rank")),
        count => format!(
            " {} then {}.",
            counted(count, "other rank"),
            what.replace("were", if count == 1 { "was" } else { "were" })
        ),
    }
}

fn loss_findings(run: &Run) -> Vec<Finding> {
    let troubles = loss_troubles(run);
    let finding = |text: String, count: usize, what: &str, line| {
        let more = if count > 1 {
            format!("There are {} in all.", counted(count, what))
        } else {
            String::new()
        };
        Finding::new(
            joblens_report::Code::UNKNOWN,
            Tone::Warning,
            Tab::Health,
            text,
        )
        .detail(more)
        .evidence(Evidence::new(troubles.path, line))
    };
    let worst = troubles
        .spikes
        .iter()
        .max_by(|a, b| (a.value - a.usual).total_cmp(&(b.value - b.usual)));
    let spike = worst.map(|spike| {
        let ([value, usual], step) = (
            [spike.value, spike.usual].map(|loss| number::significant(loss, 3)),
            number::plain(spike.step),
        );
        let text = format!(
            "The loss of {} spikes at {} {step}, from about {usual} to {value}.",
            run.name, troubles.noun
        );
        finding(text, troubles.spikes.len(), "spike", spike.line)
    });
    let nan = troubles.passing_nans.first().map(|nan| {
        let text = format!(
            "The loss of {} is not finite at {} {}.",
            run.name,
            troubles.noun,
            number::plain(nan.step)
        );
        finding(text, troubles.passing_nans.len(), "such value", nan.line)
    });
    spike.into_iter().chain(nan).collect()
}

pub(crate) fn evidence(incident: &Incident) -> Evidence {
    let quote = if incident.text == LASTING_NAN {
        ""
    } else {
        &incident.text
    };
    Evidence::new(&*incident.path, incident.line).quote(&for_report(quote.as_bytes(), 400))
}

fn log_table(runs: &[Run]) -> Table {
    let logs: Vec<(&Run, &AnalysedLog)> = runs
        .iter()
        .flat_map(|run| run.logs.iter().map(move |log| (run, &**log)))
        .collect();
    let names = shortest_names(&logs.iter().map(|(_, log)| &*log.path).collect::<Vec<_>>());
    let row = |((run, log), name): (&(&Run, &AnalysedLog), &str)| {
        let shown = log
            .outcome
            .failure
            .as_ref()
            .map(|failure| (failure.line, failure.text.to_owned()))
            .or_else(|| log.last_line());
        vec![
            Cell::from(name),
            Cell::from(&run.name).control(Control::text(
                format!("Run of {name}"),
                SettingKey::RunOfLog(log.path.to_string()),
                &run.name,
            )),
            log.outcome.status.cell(),
            log.outcome.last_step.map_or_else(Cell::unknown, |step| {
                Cell::number(step, number::plain(step))
            }),
            log.last_time()
                .map_or_else(Cell::unknown, |time| clock::format_time(time).into()),
            shown
                .as_ref()
                .map_or_else(Cell::unknown, |(line, _)| Cell::line(&*log.path, *line)),
            Cell::quote(shortened(&shown.unwrap_or_default().1, 160)),
        ]
    };
    Table::new(
        "Logs",
        &["Log", "Run", "Status", "Last step", "Last time", "Line", "The error, or the last line"],
        logs.iter().zip(names).map(row),
    )
    .note(
        "Incomplete: the log has neither an end marker nor a failure. Logs with the same run are the ranks of one job.",
    )
    .without_empty_columns()
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    content(
        &analysis.health.runs,
        &analysis.health.completion,
        &analysis.settings,
    )
}

pub(crate) fn host_names(analysis: &Analysis) -> Vec<String> {
    let logs = &analysis.runs.logs;
    let of_ranks = analysis
        .health
        .runs
        .iter()
        .flat_map(|run| &run.rank_table.ranks)
        .map(|rank| &rank.host);
    let mut hosts: Vec<String> = of_ranks
        .chain(logs.iter().flat_map(|log| &log.naming.host))
        .cloned()
        .collect();
    hosts.extend(
        logs.iter()
            .flat_map(|log| log.log.events.of(&|_| true))
            .filter_map(|event| event.host.clone()),
    );
    hosts.dedup();
    hosts
}

pub(crate) fn failure_breach(analysis: &Analysis) -> Option<String> {
    let failed = analysis
        .health
        .runs
        .iter()
        .filter(|run| run.verdict.status == Status::Failed);
    let names: Vec<&str> = failed.map(|run| run.name.as_str()).collect();
    (!names.is_empty()).then(|| format!("failed: {}", names.join(", ")))
}

pub(crate) fn completion_breach(analysis: &Analysis) -> Option<String> {
    (!analysis.health.completion.is_all_complete()).then(|| "the job is not complete".into())
}
