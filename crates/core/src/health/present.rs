//! The Health tab and its findings.

use joblens_report::text::{counted, file_name, shortest_names};
use joblens_report::{Cell, Control, Evidence, Finding, Input, Knob, Tab, Table, Tone, number};

use super::fate::LASTING_NAN;
use super::{Incident, Status};
use crate::clock;
use crate::logs::FailureKind;
use crate::outline::Outline;
use crate::runs::{Run, Studied};
use crate::source::for_report;

/// Of each status; the table has the rest.
const MOST_SENTENCES: usize = 5;

pub(crate) fn present(runs: &[Run]) -> Outline {
    let mut outline = Outline::new(Tab::Health);
    for (status, verb) in [
        (Status::Failed, "failed"),
        (Status::Incomplete, "stop with no end and no cause"),
        (Status::Complete, "completed"),
    ] {
        let alike: Vec<&Run> = runs.iter().filter(|run| run.verdict.status == status && is_telling(run)).collect();
        if alike.len() > MOST_SENTENCES {
            let text = format!("{} of {} {verb}.", number::count(alike.len() as u64), counted(runs.len(), "run"));
            outline.findings.push(Finding::new(status.tone(), Tab::Health, text));
        }
        if alike.len() <= MOST_SENTENCES || status == Status::Failed {
            outline.findings.extend(alike.iter().take(MOST_SENTENCES).map(|run| finding(run)));
        }
    }
    outline.add_table(log_table(runs));
    outline
}

/// That a table of metrics has no end marker is no news.
fn is_telling(run: &Run) -> bool {
    run.verdict.status != Status::Incomplete || !run.logs.iter().all(|log| log.log.is_metrics_table())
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

fn finding(run: &Run) -> Finding {
    let verdict = &run.verdict;
    let at_step = verdict.last_step.map_or(String::new(), |step| format!(" at step {}", number::plain(step)));
    let sentence = |text| Finding::new(verdict.status.tone(), Tab::Health, text);
    if let Some(cause) = &verdict.cause {
        let (what, advice) = describe(cause.kind);
        let who = cause.rank.map_or("a process".into(), |rank| format!("rank {rank}"));
        let at_step = if cause.kind == FailureKind::NanLoss { "" } else { &at_step };
        let others = match verdict.followers.len() {
            count @ 1.. if cause.rank.is_some() => format!(" {} also reported errors.", counted(count, "other rank")),
            _ => String::new(),
        };
        let place = format!("{}, line {}", file_name(cause.path), number::count(cause.line));
        let text = format!("{} failed{at_step}: {} ({place}).{others}", run.name, what.replace("WHO", &who));
        return sentence(text).detail(advice).evidence(evidence(cause));
    }
    if let Some((log, line)) = run.logs.iter().find_map(|log| Some((log, log.fate.end_line?))) {
        let late_error = log.fate.incidents.iter().find(|incident| incident.line > line);
        let detail = late_error.map_or(String::new(), |error| {
            format!("An error after the end does not count: line {}.", number::count(error.line))
        });
        return sentence(format!("{} completed{at_step}.", run.name))
            .detail(detail)
            .evidence(Evidence::new(log.path, line));
    }
    let last = run.timed_log().unwrap_or(run.logs[0]);
    sentence(format!("{} stops{at_step} with no end marker and no cause in the log.", run.name))
        .detail("It may still be running, or was stopped from outside.")
        .evidence(last_line(last).map(|(line, _)| Evidence::new(last.path, line)))
}

fn evidence(incident: &Incident) -> Evidence {
    let quote = if incident.text == LASTING_NAN { "" } else { incident.text };
    Evidence::new(incident.path, incident.line).quote(&for_report(quote.as_bytes(), 400))
}

fn last_line(log: &Studied) -> Option<(u64, String)> {
    let voice = log.log.voices.iter().filter(|voice| voice.last_line > 0).max_by_key(|voice| voice.last_line)?;
    Some((voice.last_line, for_report(&voice.last_text, 400)))
}

fn log_table(runs: &[Run]) -> Table {
    let logs: Vec<(&Run, &Studied)> = runs.iter().flat_map(|run| run.logs.iter().map(move |log| (run, *log))).collect();
    let names = shortest_names(&logs.iter().map(|(_, log)| log.path).collect::<Vec<_>>());
    let row = |((run, log), name): (&(&Run, &Studied), &str)| {
        let shown = log.fate.failure.map(|failure| (failure.line, failure.text.to_owned())).or_else(|| last_line(log));
        let last_time = log.log.voices.iter().filter_map(|voice| voice.last_time).max_by_key(|(offset, _)| *offset);
        vec![
            Cell::from(name),
            Cell::from(&run.name).control(Control::new(
                format!("Run of {name}"),
                Knob::Run.of(log.path),
                Input::Text,
                &run.name,
            )),
            log.fate.status.cell(),
            log.fate.last_step.map_or_else(Cell::unknown, |step| Cell::number(step, number::plain(step))),
            last_time.map_or_else(Cell::unknown, |(_, time)| clock::spelled(time).into()),
            shown.as_ref().map_or_else(Cell::unknown, |(line, _)| Cell::line(log.path, *line)),
            joblens_report::text::shortened(&shown.unwrap_or_default().1, 160).into(),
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

/// What happened, with WHO for the rank, and what to try.
fn describe(kind: FailureKind) -> (&'static str, &'static str) {
    use FailureKind::*;
    match kind {
        GpuOom => (
            "WHO ran out of GPU memory",
            "Lower the micro-batch size or the sequence length, or turn on activation checkpointing.",
        ),
        HostOom => (
            "WHO ran out of host memory",
            "Ask for more memory, or use fewer data-loader workers and less prefetching.",
        ),
        CollectiveTimeout => (
            "a collective timed out",
            "These logs do not show which rank the others waited for. Check that all ranks run the same collectives.",
        ),
        CollectiveError => (
            "communication failed on WHO",
            "A peer died or the network failed. Look for a rank whose log is missing, or run with NCCL_DEBUG=WARN.",
        ),
        CudaError => (
            "WHO hit a CUDA error",
            "Kernels report errors late. Run with CUDA_LAUNCH_BLOCKING=1, and check indices such as token ids and labels.",
        ),
        GpuHardware => ("the GPU of WHO failed", "Exclude the node, report it, and resume from the last checkpoint."),
        NodeFailure => ("a node failed", "Resume from the last checkpoint on other nodes."),
        TimeLimit => ("it reached its time limit", "Resume from the last checkpoint, or ask for more time."),
        Preempted => ("it was preempted", "Resume from the last checkpoint."),
        Cancelled => ("it was cancelled", "Someone stopped it, or the scheduler did; `sacct` says who."),
        Signal => (
            "WHO was ended by a signal",
            "SIGKILL often means that the kernel ran out of memory (see `dmesg`), SIGSEGV a fault in native code, and SIGTERM a stop from outside.",
        ),
        NanLoss => (
            "the loss became NaN and stayed so",
            "Resume from before that step with a lower learning rate or gradient clipping, and check the batch.",
        ),
        Exception => ("WHO stopped with an error", "The lines above it show where."),
        Disk => (
            "WHO could not write to disk",
            "Free some space or quota; the checkpoint that was being written may be torn.",
        ),
        Dataloader => (
            "WHO lost a data loader",
            "A killed loader usually ran out of memory or of /dev/shm. Run with num_workers=0 to see its own error.",
        ),
        Hang => (
            "WHO went silent while the others timed out",
            "It alone has no error of its own. Take its stack with `py-spy dump` when it happens again.",
        ),
        MissingRank => ("WHO never joined", "Check that its node started, and that it can reach the master's address."),
    }
}
