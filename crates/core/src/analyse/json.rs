//! The JSON that programs rely on (docs/cli.md). Add fields freely; rename and remove none.

use joblens_report::Finding;
use serde_json::Value;

use super::Subjects;
use crate::compare::{self, Comparison, Configuration, SweepCell};
use crate::health::{self, Completion, Outcome};
use crate::json::{each, moved, object};
use crate::runs::{Run, Studied};
use crate::stats::Estimate;

impl Subjects<'_> {
    pub(crate) fn to_json(&self, of_scans: &[Finding]) -> String {
        let ledger = self.ledger();
        let report = object! {
            "schema": 1,
            "files": each(self.files, |file| object!{"path": file.path, "kind": file.kind().name(), "bytes": file.bytes, "problems": file.problems.list()}),
            "scan_problems": each(of_scans, |finding| finding.text.as_str().into()),
            "logs": moved(each(self.logs, log)),
            "runs": each(self.runs, run),
            "completion": self.completion.is_shown.then(|| completion(&self.completion)),
            "configurations": each(self.configurations, configuration),
            "comparisons": each(&self.comparisons, comparison),
            "sweep": each(&self.sweep.cells, sweep_cell),
            "pending": each(self.sweep.pending(), |cell| object!{"model": cell.model, "parameters": cell.values}),
            "timeline": self.recordings().to_json(),
            "ctr": self.evaluation().sets_json(),
            "model_comparisons": self.evaluation().pairs_json(),
            "passes": crate::passes::to_json(&ledger.streams),
            "checkpoints": crate::checkpoints::to_json(&ledger),
            "programs": self.programs().map(|study| crate::program::to_json(&study, false)),
        };
        serde_json::to_string_pretty(&report).unwrap_or_default() + "\n"
    }
}

fn ends(estimate: Option<Estimate>) -> [Option<f64>; 2] {
    [0, 1].map(|end| estimate?.interval.map(|ends| ends[end]))
}

fn throughput(log: &Studied) -> Option<Value> {
    let speed = log.speed.as_ref()?;
    let ([low, high], (warmup, count), times) =
        (ends(Some(speed.rate)), speed.counts(), speed.step_times(&log.variables));
    Some(object! {
        "value": speed.rate.value, "low": low, "high": high, "unit": speed.unit, "warmup": warmup, "count": count,
        "notes": speed.notes,
        "steady": speed.is_steady,
        "median_step_s": times.map(|times| times.median),
        "p99_step_s": times.map(|times| times.p99),
        "shifts": each(&speed.shifts, |shift| {
            let [low, high] = ends(Some(shift.ratio));
            object!{"step": shift.step, "line": shift.line, "ratio": shift.ratio.value, "low": low, "high": high}
        }),
        "stalls": speed.stalls().map(|stalls| object!{"count": stalls.count, "period": stalls.period, "share": stalls.share}),
        "restarts": each(speed.restarts(), |restart| object!{"line": restart.line, "from": restart.from, "to": restart.to}),
        "goodput": speed.goodput(log.log).map(|parts| {
            object!{"undisturbed_s": parts.undisturbed, "start_up_s": parts.start_up, "stalls_s": parts.stalls, "repeated_s": parts.repeated}
        }),
    })
}

fn configuration(configuration: &Configuration) -> Value {
    let history = configuration.history.as_ref().map(|history| {
        let first_bad = history.first_bad.map(|night| &history.nights[night].0);
        object!{"nights": history.nights.len(), "trend": history.trend.value, "noise_floor": history.noise_floor, "first_bad": first_bad}
    });
    object! {"name": configuration.name, "runs": each(&configuration.runs, |run| run.name.as_str().into()), "history": history}
}

fn comparison(Comparison { base, other, ratio, outcome, repeats_needed, .. }: &Comparison) -> Value {
    let [low, high] = ends(ratio.clone().ok());
    object! {
        "base": base.name, "other": other.name, "ratio": ratio.as_ref().ok().map(|ratio| ratio.value), "low": low, "high": high,
        "verdict": outcome,
        "reason": ratio.as_ref().err(),
        "repeats_needed": repeats_needed,
        "changes": each(compare::changes(base, other), |change| object!{"name": change.name, "base": change.values[0].0, "other": change.values[1].0}),
    }
}

fn sweep_cell(cell: &SweepCell) -> Value {
    let ([low, high], configuration) = (ends(cell.rate), cell.configuration);
    object! {
        "model": configuration.parameters.model, "batch_size": cell.batch_size(), "gpus": configuration.gpus, "status": configuration.status(),
        "mean": cell.rate.map(|rate| rate.value), "low": low, "high": high,
        "unit": cell.unit,
        "total": cell.total.map(|total| total.value),
        "efficiency": cell.efficiency,
        "runs": configuration.runs.len(),
        "parameters": configuration.parameters.values,
    }
}

fn log(log: &Studied) -> Value {
    let headline = log.speed.as_ref().map(|speed| speed.variable);
    let listed =
        log.variables.iter().enumerate().filter(|(index, variable)| variable.is_series() || Some(*index) == headline);
    object! {
        "path": log.path,
        "format": log.formats.first().map_or("generic", |format| &format.name),
        "status": log.fate.status,
        "last_step": log.fate.last_step,
        "last_time": log.last_time().map(crate::clock::spelled),
        "last_line": log.last_line().map(|(line, _)| line),
        "failure": log.fate.failure.map(|failure| object!{"kind": failure.kind, "line": failure.line, "text": failure.text, "rank": failure.rank}),
        "series": moved(each(listed, |(index, variable)| object!{
            "label": variable.title,
            "unit": variable.name.unit,
            "headline": Some(index) == headline,
            "count": variable.total.count,
            "mean": variable.total.mean(),
            "first": variable.first(),
            "last": variable.last(),
        })),
        "throughput": moved(throughput(log)),
    }
}

fn run(run: &Run) -> Value {
    let (verdict, saves) = (&run.verdict, &run.saves);
    let place = |save: &health::Save| object! {"step": save.step, "epoch": save.epoch, "path": save.location, "log": save.log.path, "line": save.line};
    object! {
        "name": run.name,
        "files": each(&run.logs, |log| log.path.into()),
        "status": verdict.status,
        "cause": verdict.cause.map(|cause| object!{
            "kind": cause.kind, "path": cause.path, "line": cause.line, "rank": cause.rank,
            "host": verdict.host, "rank_is_local": verdict.is_local,
        }),
        "throughput": run.timed_log().and_then(throughput),
        "last_step": verdict.last_step,
        "attempts": run.attempts.len(),
        "ranks": run.roster.ranks.len(),
        "world_size": run.roster.world_size,
        "errors": each(health::groups(run), |group| object!{
            "kind": group.first.kind, "text": group.first.text, "path": group.first.path, "line": group.first.line,
            "ranks": each(&group.ranks, |rank| rank.number.into()),
        }),
        "slow_rank": health::slow_rank(run).flatten().map(|slow| slow.rank.number),
        "loss_spikes": each(health::loss_troubles(run).spikes, |spike| object!{"step": spike.step, "value": spike.value, "line": spike.line}),
        "last_save": saves.resumable().map(place),
        "interrupted_save": saves.interrupted().map(place),
        "lost": saves.lost.map(|lost| object!{"steps": lost.steps, "seconds": lost.seconds}),
        "restarted_from_scratch": saves.started_over.is_some(),
    }
}

fn completion(completion: &Completion) -> Value {
    let side = |outcomes: &[Outcome]| {
        let (complete, incomplete): (Vec<&Outcome>, Vec<&Outcome>) = outcomes.iter().partition(|log| log.is_complete);
        object! {
            "complete": each(complete, |log| log.path.into()),
            "incomplete": each(incomplete, |log| object!{"path": log.path, "line": log.line, "last_call": log.last_call}),
        }
    };
    object! {"workers": side(&completion.workers), "servers": side(&completion.servers), "invalid": each(&completion.invalid, |log| log.path.into())}
}
