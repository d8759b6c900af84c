//! The tables that say how each log was read, in which the user can overrule that.

use joblens_report::settings::{LogScope, RateScope};
use joblens_report::{Cell, Control, SettingKey, Table, number};

use super::TimedRun;
use super::rates::only_its_log;
use crate::formats::log::Scope;
use crate::log_facts::AnalysedLog;
use crate::log_facts::loops::{Loop, LoopRole, Reason};
use crate::runs::Run;

/// The table shows this many loops of one log at most, and the training loop.
const MAX_LOOPS: usize = 12;

/// The choice in the menu of training loops where the log has none.
const NO_LOOP: &str = "";

pub(super) fn rate_scope(scope: Scope) -> RateScope {
    match scope {
        Scope::Global => RateScope::Global,
        Scope::Device => RateScope::PerDevice,
        Scope::Thread => RateScope::PerThread,
        Scope::Unknown => RateScope::AsLogged,
    }
}

pub(super) fn meaning_table(timed: &[TimedRun]) -> Table {
    let columns = ["Run", "Series", "Its values are", "Unit", "Scope"];
    Table::new(
        "How the rate was read",
        &columns,
        timed.iter().map(meaning_row),
    )
}

fn meaning_row(timed: &TimedRun) -> Vec<Cell> {
    let TimedRun { run, speed, .. } = timed;
    let label = |what: &str| format!("{what} of {}", run.name);
    let unit = speed.unit.to_string();
    let scope = rate_scope(speed.scope);
    let meaning_key = SettingKey::Meaning(only_its_log(timed));
    let unit_key = SettingKey::RateUnit(only_its_log(timed));
    let scope_key = SettingKey::RateScope(only_its_log(timed));
    vec![
        Cell::from(&run.name),
        Cell::from(timed.series_title()).evidence(timed.evidence()),
        Cell::from(<&str>::from(speed.meaning)).control(Control::variant(
            label("Meaning"),
            meaning_key,
            speed.meaning,
        )),
        Cell::from(&unit).control(Control::text(label("Unit"), unit_key, &unit)),
        Cell::from(<&str>::from(scope)).control(Control::variant(label("Scope"), scope_key, scope)),
    ]
}

/// The loops of each run that has a choice of them, or whose only loop is no training.
pub(super) fn loop_table(runs: &[Run]) -> Table {
    let mut rows = Vec::new();
    for run in runs {
        let logs = run.last_attempt().logs.iter().map(|log| &**log);
        let with_most_loops = logs.max_by_key(|log| log.loops.all.len());
        if let Some(log) = run.timed_log().or(with_most_loops)
            && other_loops(log).next().is_some()
        {
            rows.extend(loop_rows(run, log));
        }
    }
    let columns = [
        "Run",
        "Training loop",
        "Loop",
        "Role",
        "Why",
        "Got to",
        "Line",
    ];
    Table::new("Loops in the logs", &columns, rows).note(format!(
        "A loop is a counter of steps. The step, the rate and the end follow the training loop. \
         At most {MAX_LOOPS} of a log's loops are shown."
    ))
}

/// The loops beside the training loop, without the numbers that only look like counters.
fn other_loops(log: &AnalysedLog) -> impl Iterator<Item = &Loop> {
    let training = log.loops.training().map(|training| training.lead);
    let all = log.loops.all.iter();
    all.filter(move |one| one.is_substantial() && Some(one.lead) != training)
}

fn loop_rows(run: &Run, log: &AnalysedLog) -> Vec<Vec<Cell>> {
    let title = |one: &Loop| log.metrics[one.lead].title.clone();
    let training = log.loops.training();
    let mut shown: Vec<&Loop> = other_loops(log).collect();
    shown.sort_by_key(|one| std::cmp::Reverse(one.series.samples.len()));
    shown.splice(..0, training);
    shown.truncate(MAX_LOOPS);

    let chosen = training.map_or(NO_LOOP.into(), title);
    let mut choices: Vec<String> = shown.iter().map(|one| title(one)).collect();
    choices.splice(..0, training.is_none().then(|| NO_LOOP.into()));
    let key = SettingKey::TrainingLoop(LogScope::Log(log.path.to_string()));
    let menu = Control::choice(
        format!("Training loop of {}", run.name),
        key,
        choices,
        &chosen,
    );
    let mut first_cells = Some([Cell::from(&run.name), Cell::from(chosen).control(menu)]);
    let row = |one: &Loop| {
        let reasons: Vec<&str> = one.reasons.iter().copied().map(format_reason).collect();
        let mut cells = Vec::from(first_cells.take().unwrap_or_default());
        cells.extend([
            Cell::from(title(one)),
            Cell::from(format_role(one.role)),
            Cell::from(reasons.join("; ")),
            Cell::from(format_count(one)),
            Cell::line(&log.path, one.last().line),
        ]);
        cells
    };
    shown.into_iter().map(row).collect()
}

fn format_count(one: &Loop) -> String {
    let step = number::plain(one.last().step);
    match one.series.steps_planned {
        total if total.is_finite() => format!("{step} of {}", number::plain(total)),
        _ => step,
    }
}

fn format_role(role: LoopRole) -> &'static str {
    match role {
        LoopRole::Training => "training",
        LoopRole::Evaluation => "evaluation",
        LoopRole::Preparation => "preparation",
        LoopRole::Other => "other",
    }
}

fn format_reason(reason: Reason) -> &'static str {
    match reason {
        Reason::Chosen => "you chose it",
        Reason::CarriesLoss => "has a loss",
        Reason::CarriesLearningRate => "has a learning rate",
        Reason::CarriesRate => "has a rate or a step time",
        Reason::CarriesValues => "has metrics",
        Reason::BesideLoss => "a training loss is printed while it runs",
        Reason::MatchesPlan => "its total is the planned number of steps",
        Reason::CalledTraining => "is called training",
        Reason::CalledSteps => "counts steps by name",
        Reason::RunsEachEpoch => "runs in each epoch",
        Reason::OnlyLoop => "no other loop is likelier",
        Reason::CountsLikeTraining => "counts the same steps as the training loop",
        Reason::NamesTrainingStep => "names the training step at which it ran",
        Reason::EarlierTraining => "belongs to an earlier stage or launch",
        Reason::CalledEvaluation => "is called evaluation, or runs within an epoch of training",
        Reason::CalledPreparation => "its title is about data or weights",
        Reason::RunsWhileTrainingPauses => "runs while training pauses",
        Reason::FollowedByValidation => "results of validation follow it",
        Reason::EndsBeforeTraining => "ends before training begins",
        Reason::BeginsAfterTraining => "begins after training has ended",
        Reason::TooFast => "is too fast to be training",
        Reason::TooLittleEvidence => "nothing shows that it is training",
    }
}
