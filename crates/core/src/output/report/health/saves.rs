//! What the Health tab says of checkpoints in the logs.

use joblens_report::text::{counted, file_name};
use joblens_report::{Cell, Evidence, Finding, Tab, Table, TableId, Tone, number};

use crate::analysis::health::RunHealth as Run;
use crate::analysis::health::saves::Save;
use crate::formats::log::EventKind;
use crate::log_facts::Status;

fn of_step(save: &Save) -> String {
    let (noun, count) = if save.epoch.is_some() {
        ("epoch", save.epoch)
    } else {
        ("step", save.step)
    };
    count.map_or(String::new(), |count| {
        format!(" of {noun} {}", number::plain(count))
    })
}

fn title(run: &Run) -> String {
    format!("Checkpoints in the logs of {}", run.name)
}

/// `name` is the run's, where there are several.
pub(crate) fn findings(run: &Run, name: Option<&str>) -> Vec<Finding> {
    let saves = &run.saves;
    let finding = |tone, text: String, path, line| {
        Finding::new(joblens_report::Code::UNKNOWN, tone, Tab::Health, text)
            .table(TableId::new("saves"))
            .evidence(Evidence::new(path, line))
    };
    let mut findings = Vec::new();
    if let Some((path, line, step)) = &saves.started_over {
        let text = format!(
            "{} started again from scratch, though step {} had been saved.",
            run.name,
            number::plain(*step)
        );
        let detail =
            "Check the path that it loads from, before it overwrites the older checkpoints.";
        findings.push(finding(Tone::Bad, text, &**path, *line).detail(detail));
    } else if let Some((log, event)) = run
        .logs
        .iter()
        .find_map(|log| Some((log, *log.log.events.meaning(&[EventKind::Scratch]).last()?)))
    {
        let text = format!(
            "{} looked for a checkpoint, found none and started from scratch.",
            run.name
        );
        let has_resumed = log
            .log
            .events
            .meaning(&[EventKind::Resume])
            .iter()
            .any(|resume| resume.line > event.line);
        let detail = "That is as it should be for a first launch, but not for a resume.";
        findings.extend(
            (!has_resumed && run.attempts.len() == 1)
                .then(|| finding(Tone::Neutral, text, &*log.path, event.line).detail(detail)),
        );
    }
    if run.verdict.status == Status::Complete {
        return findings;
    }
    let of_run = name.map_or(String::new(), |name| format!(" {name}"));
    let interrupted = saves
        .interrupted()
        .map(|save| format!("The save{} did not finish; do not load it.", of_step(save)));
    if let Some(save) = saves.resumable() {
        let location = save
            .location
            .as_ref()
            .map_or(String::new(), |location| format!(" ({location})"));
        let lost = saves.lost.map_or(String::new(), |lost| {
            match (lost.steps as u64, lost.seconds) {
                (0, _) => " No step is lost.".into(),
                (steps, Some(seconds)) => {
                    format!(
                        " That loses {} and {}.",
                        counted(steps, "step"),
                        number::duration(seconds)
                    )
                }
                (steps, None) => format!(" That loses {}.", counted(steps, "step")),
            }
        });
        let text = format!(
            "Resume{of_run} from the checkpoint{}{location}.{lost}",
            of_step(save)
        );
        findings.push(
            finding(Tone::Warning, text, &*save.log.path, save.line)
                .detail(interrupted.unwrap_or_default()),
        );
    } else if let Some(save) = saves.all.last() {
        let text = format!("The logs show no sound checkpoint to resume{of_run} from.");
        let detail =
            interrupted.unwrap_or("Those that were saved come after the loss became NaN.".into());
        findings.push(finding(Tone::Warning, text, &*save.log.path, save.line).detail(detail));
    }
    findings
}

pub(crate) fn table(run: &Run) -> Table {
    let saved = run.saves.all.iter().map(|save| {
        let what = if save.is_complete {
            Cell::from("saved").tone(Tone::Good)
        } else {
            Cell::from("not finished").tone(Tone::Bad)
        };
        (
            &*save.log.path,
            save.line,
            what,
            save.step,
            save.location.clone().unwrap_or_default(),
        )
    });
    let loads = run.attempts.iter().filter_map(|logs| {
        logs.iter()
            .map(|log| {
                (
                    log,
                    log.log
                        .events
                        .meaning(&[EventKind::Resume, EventKind::Scratch]),
                )
            })
            .find(|(_, events)| !events.is_empty())
    });
    let loaded = loads.flat_map(|(log, events)| {
        events.into_iter().map(|event| match event.cue().means {
            EventKind::Resume => (
                &*log.path,
                event.line,
                "loaded".into(),
                crate::analysis::health::saves::step_in(&event.text),
                String::new(),
            ),
            _ => (
                &*log.path,
                event.line,
                Cell::from("found none").tone(Tone::Warning),
                None,
                String::new(),
            ),
        })
    });
    let attempt = |path: &str| {
        run.attempts
            .iter()
            .position(|logs| logs.iter().any(|log| &*log.path == path))
    };
    let in_order: std::collections::BTreeMap<_, _> = saved
        .chain(loaded)
        .map(|row| ((attempt(row.0), row.1), row))
        .collect();
    let rows = in_order
        .into_values()
        .map(|(path, line, what, step, location)| {
            let step = step.map_or_else(Cell::unknown, |step| {
                Cell::number(step, number::plain(step))
            });
            vec![
                what,
                step,
                location.into(),
                file_name(path).into(),
                Cell::line(path, line),
            ]
        });
    Table::new(title(run), &["What", "Step", "Where", "Log", "Line"], rows)
        .id(TableId::new("saves"))
        .note("Of many saves, the first and the last twelve are listed.")
        .without_empty_columns()
}
