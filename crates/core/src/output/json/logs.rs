//! The JSON's `logs`.

use super::legacy::{each, moved, object};
use super::throughput::throughput;
use crate::Analysis;
use crate::analysis::health::RunHealth as Run;
use crate::analysis::health::completion::{Completion, Outcome};
use crate::log_facts::AnalysedLog;
use serde_json::Value;

// TEMPORARY: each value needs a type.
#[derive(serde::Serialize)]
pub(super) struct Fields<'a> {
    logs: Value,
    runs: Value,
    completion: Value,
    #[serde(skip)]
    borrows: std::marker::PhantomData<&'a ()>,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    Fields {
        logs: (each(&analysis.runs.logs, |one| log(one))).into(),
        runs: (each(&analysis.health.runs, run)).into(),
        completion: (analysis
            .health
            .completion
            .is_shown
            .then(|| completion(&analysis.health.completion)))
        .into(),
        borrows: std::marker::PhantomData,
    }
}

fn log(log: &AnalysedLog) -> Value {
    let headline = log.speed.as_ref().map(|speed| speed.metric);
    let listed = log
        .metrics
        .iter()
        .enumerate()
        .filter(|(index, metric)| metric.is_series() || Some(*index) == headline);
    object! {
        "path": &*log.path,
        "format": log.formats.first().map_or("generic", |format| &format.name),
        "status": log.outcome.status,
        "last_step": log.outcome.last_step,
        "last_time": log.last_time().map(crate::common::clock::format_time),
        "last_line": log.last_line().map(|(line, _)| line),
        "failure": log.outcome.failure.as_ref().map(|failure| object!{"kind": failure.kind, "line": failure.line, "text": failure.text, "rank": failure.rank}),
        "series": moved(each(listed, |(index, metric)| object!{
            "label": metric.title,
            "unit": metric.name.unit,
            "headline": Some(index) == headline,
            "count": metric.total.count,
            "mean": metric.total.mean(),
            "first": metric.first(),
            "last": metric.last(),
        })),
        "throughput": moved(throughput(log)),
    }
}

fn run(run: &Run) -> Value {
    let (verdict, saves) = (&run.verdict, &run.saves);
    let place = |save: &crate::analysis::health::saves::Save| object! {"step": save.step, "epoch": save.epoch, "path": save.location, "log": &*save.log.path, "line": save.line};
    object! {
        "name": run.name,
        "files": each(&run.logs, |log| (&*log.path).into()),
        "status": verdict.status,
        "cause": verdict.cause.as_ref().map(|cause| object!{
            "kind": cause.kind, "path": &*cause.path, "line": cause.line, "rank": cause.rank,
            "host": verdict.host, "rank_is_local": verdict.is_local,
        }),
        "throughput": run.timed_log().and_then(throughput),
        "last_step": verdict.last_step,
        "attempts": run.attempts.len(),
        "ranks": run.rank_table.ranks.len(),
        "world_size": run.rank_table.world_size,
        "errors": each(crate::analysis::health::groups::groups(run), |group| object!{
            "kind": group.first.kind, "text": group.first.text, "path": &*group.first.path, "line": group.first.line,
            "ranks": each(&group.ranks, |rank| rank.number.into()),
        }),
        "slow_rank": crate::analysis::health::slow::slow_rank(run).flatten().map(|slow| slow.rank.number),
        "loss_spikes": each(crate::analysis::health::losses::loss_troubles(run).spikes, |spike| object!{"step": spike.step, "value": spike.value, "line": spike.line}),
        "last_save": saves.resumable().map(place),
        "interrupted_save": saves.interrupted().map(place),
        "lost": saves.lost.map(|lost| object!{"steps": lost.steps, "seconds": lost.seconds}),
        "restarted_from_scratch": saves.started_over.is_some(),
    }
}

fn completion(completion: &Completion) -> Value {
    let side = |outcomes: &[Outcome]| {
        let (complete, incomplete): (Vec<&Outcome>, Vec<&Outcome>) =
            outcomes.iter().partition(|log| log.is_complete);
        object! {
            "complete": each(complete, |log| (&*log.path).into()),
            "incomplete": each(incomplete, |log| object!{"path": &*log.path, "line": log.line, "last_call": log.last_call}),
        }
    };
    object! {"workers": side(&completion.workers), "servers": side(&completion.servers), "invalid": each(&completion.invalid, |log| (&*log.path).into())}
}
