//! The sentences on learning.

use joblens_report::text::counted;
use joblens_report::{Code, Evidence, Finding, RunId, Tab, Text, Tone, text};

use super::tables::{RANKING, UNRANKED};
use super::{DIGITS, at_place, digits_between, format_value, place_name};
use crate::Analysis;
use crate::analysis::learning::{Entry, Evaluation, Lead, Overfitting, Ranking, RunLearning};
use crate::common::stats::Estimate;
use crate::log_facts::Status;
use crate::output::report::estimates::FormattedEstimate;
use crate::output::report::lists::first_and_more;

const BEST_RUN: Code = Code::new("best-run");
const BEST_VALUE: Code = Code::new("best-value");
const OVERFITS: Code = Code::new("overfits");
const NOT_RANKED: Code = Code::new("runs-not-ranked");
const EARLIER_TRAINING: Code = Code::new("earlier-training");
const METRIC_MISSING: Code = Code::new("metric-missing");

/// So many tasks get a finding. The others have their tables.
const MAX_RANKINGS: usize = 3;
/// More runs that overfit than this share one finding.
const MAX_OVERFITTING: usize = 2;
/// A sentence names up to this many settings that differ. Of more, it names only the most telling.
const MAX_SETTINGS: usize = 3;
/// A sentence lists this many runs or metrics.
const MAX_LISTED: usize = 5;
/// The significant digits of the training loss beside a result that overfits.
const TRAINING_LOSS_DIGITS: i32 = 3;

pub(super) fn all(analysis: &Analysis) -> Vec<Finding> {
    let learning = &analysis.learning;
    let rankings = learning.rankings.iter().enumerate().take(MAX_RANKINGS);
    let mut findings: Vec<Finding> = rankings
        .filter_map(|(position, ranking)| {
            let finding = best_run(analysis, ranking)?.table(RANKING.numbered(position));
            Some(with_doubt(finding, analysis, ranking))
        })
        .collect();
    let judged: Vec<_> = learning.judged().collect();
    match judged[..] {
        [(run, own)] if !own.overfitting.is_plain() => {
            findings.push(best_value(analysis, run, own))
        }
        [_, _, ..] if learning.rankings.is_empty() => findings.push(not_ranked(judged.len())),
        _ => {}
    }
    let overfitting = judged.iter();
    let overfitting: Vec<_> = overfitting
        .filter_map(|(run, own)| overfits(analysis, *run, own))
        .collect();
    if overfitting.len() > MAX_OVERFITTING {
        findings.push(many_overfit(analysis));
    } else {
        findings.extend(overfitting);
    }
    findings.extend(metric_missing(analysis));
    findings.extend(earlier_trainings(analysis));
    findings
}

/// A run is not praised while one that could not be ranked with it has a better value.
fn with_doubt(mut finding: Finding, analysis: &Analysis, ranking: &Ranking) -> Finding {
    if let Some((run, own)) = analysis.learning.better_outside(ranking) {
        finding.tone = Tone::Neutral;
        finding.text.push(format!(
            " {} has {}, but is not known to share that task.",
            analysis.runs[run].name,
            format_value(own.best.value, DIGITS)
        ));
    }
    finding
}

fn earlier_trainings(analysis: &Analysis) -> Option<Finding> {
    let judged = analysis.learning.judged();
    let runs: Vec<RunId> = judged
        .filter(|(_, own)| own.has_earlier_training)
        .map(|(run, _)| run)
        .collect();
    let which = match runs[..] {
        [] => return None,
        [only] => format!("{} begins", analysis.runs[only].name),
        _ => format!("{} begin", counted(runs.len(), "run")),
    };
    let text =
        format!("{which} training again from the start, and only the last training is judged.");
    let finding = Finding::new(EARLIER_TRAINING, Tone::Warning, Tab::Metrics, text);
    Some(finding.detail("An earlier one may have done better. Split the log to compare them."))
}

fn evidence(evaluation: &Evaluation) -> Evidence {
    Evidence::new(&evaluation.path, evaluation.line)
}

/// A name with the settings that tell it from the others, as in "larch (lr 0.002)".
fn with_settings(name: &str, entry: Option<&Entry>) -> Text {
    let settings = entry.iter().flat_map(|entry| &entry.settings);
    let are_few = settings.clone().count() <= MAX_SETTINGS;
    let settings = settings.take(if are_few { MAX_SETTINGS } else { 1 });
    let named = settings.map(|(name, value)| text![name, " ", Text::verbatim(value)]);
    match Text::join(named, ", ") {
        named if named.is_empty() => name.into(),
        named => text![name, " (", named, ")"],
    }
}

fn run_with_settings(analysis: &Analysis, run: RunId) -> Text {
    let rankings = analysis.learning.rankings.iter();
    let mut entries = rankings.flat_map(|ranking| &ranking.entries);
    let entry = entries.find(|entry| entry.runs.contains(&run));
    with_settings(&analysis.runs[run].name, entry)
}

fn best_run(analysis: &Analysis, ranking: &Ranking) -> Option<Finding> {
    let [first, second, ..] = &ranking.entries[..] else {
        return None;
    };
    let own = analysis.learning.of(ranking.best_run())?;
    let digits = digits_between(first.mean(), second.mean());
    let [name, next_name] = [first, second].map(|entry| with_settings(&entry.name, Some(entry)));
    let [value, next_value] = [first, second].map(|entry| format_value(entry.mean(), digits));
    let count = ranking.runs().count();
    let among = match ranking.is_of_repeats {
        true => counted(count, "repeat"),
        false if count < analysis.learning.judged().count() => format!("{count} runs of one task"),
        false => counted(count, "run"),
    };
    let result = match first.runs.len() {
        1 => format!("{} {value}{}", own.curve.label, at_place(own.best.place)),
        repeats => format!(
            "{} {value} on average over {repeats} repeats",
            own.curve.label
        ),
    };
    let (tone, text) = match ranking.lead {
        Lead::Tie => (
            Tone::Neutral,
            text![
                name,
                " ties with ",
                next_name.clone(),
                format!(" for the best of {among}: {} {value}.", own.curve.label)
            ],
        ),
        Lead::WithinNoise(_) => (
            Tone::Neutral,
            text![
                name,
                format!(" leads {among}, but within the noise: {result}.")
            ],
        ),
        Lead::BeyondNoise(_) => (
            Tone::Good,
            text![
                name,
                format!(" is best of {among}, beyond the noise: {result}.")
            ],
        ),
        Lead::Untested => (
            Tone::Good,
            text![name, format!(" is best of {among}: {result}.")],
        ),
    };
    let next = text!["Next is ", next_name, format!(" with {next_value}")];
    let mut details = vec![match ranking.lead {
        Lead::Tie => Text::default(),
        Lead::Untested if ranking.is_of_repeats => text![next, "."],
        Lead::Untested => text![next, "; repeats would show whether that lead is noise."],
        Lead::BeyondNoise(lead) | Lead::WithinNoise(lead) => text![next, lead_clause(lead)],
    }];
    details.extend(keep_sentence(own));
    details.extend(stopped_sentence(analysis, ranking));
    if ranking.is_by_likeness {
        details
            .push("The files name no data set, so the runs are ranked as they look alike.".into());
    }
    let has_interval = matches!(ranking.lead, Lead::BeyondNoise(_) | Lead::WithinNoise(_));
    let finding = Finding::new(BEST_RUN, tone, Tab::Metrics, text)
        .detail(Text::join(details, " "))
        .run(ranking.best_run())
        .evidence(evidence(&own.best))
        .with_interval(has_interval);
    Some(finding)
}

fn lead_clause(lead: Estimate) -> String {
    let FormattedEstimate { value, interval } = FormattedEstimate::new(lead);
    format!(
        ", which is {value} behind (95% CI {}).",
        interval.unwrap_or_default()
    )
}

/// A run that stopped while it was still improving may have been beaten only by that.
fn stopped_sentence(analysis: &Analysis, ranking: &Ranking) -> Option<Text> {
    let end = |run: RunId| {
        let place = analysis.learning.of(run)?.curve.last().place;
        place.step.or(place.epoch)
    };
    let was_cut_short = |run: &RunId| {
        let own = analysis.learning.of(*run);
        analysis.health.of(*run).verdict.status != Status::Complete
            && !analysis.is_running(*run)
            && end(*run) < end(ranking.best_run())
            && own.is_some_and(|own| own.best.line == own.curve.last().line)
    };
    let names = ranking.runs().filter(was_cut_short);
    let names: Vec<&str> = names.map(|run| &*analysis.runs[run].name).collect();
    (!names.is_empty()).then(|| {
        format!(
            "{} stopped earlier, while still improving.",
            first_and_more(&names, MAX_LISTED)
        )
        .into()
    })
}

fn keep_sentence(own: &RunLearning) -> Option<Text> {
    let keep = own.keep.as_ref()?;
    let name = match (&keep.location, place_name(keep.evaluation.place)) {
        (Some(location), _) => Text::verbatim(location),
        (None, Some(place)) => format!("the checkpoint of {place}").into(),
        (None, None) => return None,
    };
    Some(if keep.evaluation.value == own.best.value {
        text!["Keep ", name, "."]
    } else {
        let value = keep.evaluation.value;
        let value = format_value(value, digits_between(value, own.best.value));
        text![
            "The best checkpoint that is known to be left is ",
            name,
            format!(", with {value}.")
        ]
    })
}

fn best_value(analysis: &Analysis, run: RunId, own: &RunLearning) -> Finding {
    let RunLearning { curve, best, .. } = own;
    let last = curve.last();
    let digits = digits_between(best.value, last.value);
    let result = format!(
        "{} {}{}",
        curve.label,
        format_value(best.value, digits),
        at_place(best.place)
    );
    let name = &analysis.runs[run].name;
    let text = if curve.evaluations.len() == 1 {
        format!("{name} has {result}, its only evaluation.")
    } else if last.value == best.value {
        format!("{name} ends at its best: {result}.")
    } else {
        format!(
            "{name} was best with {result}, and ends at {}.",
            format_value(last.value, digits)
        )
    };
    Finding::new(BEST_VALUE, Tone::Neutral, Tab::Metrics, text)
        .detail(keep_sentence(own).unwrap_or_default())
        .run(run)
        .evidence(evidence(best))
}

fn not_ranked(count: usize) -> Finding {
    let text = format!("The {count} runs with results of validation are not ranked.");
    Finding::new(NOT_RANKED, Tone::Neutral, Tab::Metrics, text)
        .detail(
            "They differ in their metric or their data, or nothing shows that they share a task.",
        )
        .table(UNRANKED)
}

fn overfits(analysis: &Analysis, run: RunId, own: &RunLearning) -> Option<Finding> {
    let Overfitting::Plain { training_loss } = own.overfitting else {
        return None;
    };
    let from = place_name(own.best.place).map_or_else(String::new, |name| format!(" from {name}"));
    let [best, last] = [&own.best, own.curve.last()].map(|at| format_value(at.value, DIGITS));
    let course = format!(
        " overfits{from}: {} went from {best} to {last}.",
        own.curve.label
    );
    let [before, after] = training_loss.map(|loss| format_value(loss, TRAINING_LOSS_DIGITS));
    let training = format!("Meanwhile the training loss fell from {before} to {after}.");
    let details = [training.into()].into_iter().chain(keep_sentence(own));
    let text = text![run_with_settings(analysis, run), course];
    let finding = Finding::new(OVERFITS, Tone::Warning, Tab::Metrics, text)
        .detail(Text::join(details, " "))
        .run(run)
        .evidence(evidence(&own.best));
    Some(finding)
}

fn many_overfit(analysis: &Analysis) -> Finding {
    let judged = analysis.learning.judged();
    let overfitting = judged.filter(|(_, own)| own.overfitting.is_plain());
    let names: Vec<String> = overfitting
        .map(|(run, own)| match place_name(own.best.place) {
            Some(place) => format!("{} from {place}", analysis.runs[run].name),
            None => analysis.runs[run].name.clone(),
        })
        .collect();
    let text = format!(
        "{} runs overfit: {}.",
        names.len(),
        first_and_more(&names, MAX_LISTED)
    );
    Finding::new(OVERFITS, Tone::Warning, Tab::Metrics, text)
        .detail("Their validation got worse while their training loss went on falling.")
}

fn metric_missing(analysis: &Analysis) -> Option<Finding> {
    let learning = &analysis.learning;
    let metric = analysis.settings.learning.metric.as_ref()?;
    let text = format!("No run has results of validation that are called “{metric}”.");
    let detail = match &learning.labels[..] {
        [] => String::new(),
        labels => format!(
            "Each is judged by its own metric. There are {}.",
            first_and_more(labels, MAX_LISTED)
        ),
    };
    let finding = Finding::new(METRIC_MISSING, Tone::Warning, Tab::Metrics, text).detail(detail);
    (!learning.has_chosen_metric).then_some(finding)
}
