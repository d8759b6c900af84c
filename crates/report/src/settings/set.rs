//! Turns what the user typed for a setting into its value.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::{AUTOMATIC, SettingKey, Settings};
use crate::text::printable;

/// A schedule's counts are at most the minutes of a day.
const SCHEDULE_COUNTS: RangeInclusive<usize> = 1..=1440;

/// Why a text is no value of its setting.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{setting} must be {expected}, not “{}”", printable(.text))]
pub struct InvalidSetting {
    setting: &'static str,
    expected: &'static str,
    text: String,
}

/// What the user typed or chose, without the blanks around it.
#[derive(Clone, Copy)]
struct Entered<'a>(&'a str);

type Parsed<T> = Result<Option<T>, InvalidSetting>;

impl Entered<'_> {
    fn text(self) -> Option<String> {
        (!self.0.is_empty()).then(|| self.0.into())
    }

    fn unless_automatic(self) -> Self {
        if self.0 == AUTOMATIC { Self("") } else { self }
    }

    fn parse<T: FromStr>(
        self,
        setting: &'static str,
        expected: &'static str,
        is_valid: impl Fn(&T) -> bool,
    ) -> Parsed<T> {
        let Some(text) = self.text() else {
            return Ok(None);
        };
        match text.parse().ok().filter(is_valid) {
            Some(value) => Ok(Some(value)),
            None => Err(InvalidSetting {
                setting,
                expected,
                text,
            }),
        }
    }

    fn number(self, setting: &'static str) -> Parsed<f64> {
        self.parse(setting, "a number", |number: &f64| number.is_finite())
    }

    fn schedule_count(self, setting: &'static str) -> Parsed<usize> {
        self.parse(setting, "a whole number from 1 to 1440", |count| {
            SCHEDULE_COUNTS.contains(count)
        })
    }

    fn choice<T: FromStr>(self) -> Parsed<T> {
        self.parse("the choice", "one of those in the menu", |_| true)
    }

    fn switch(self) -> Parsed<bool> {
        self.parse("a switch", "true or false", |_| true)
    }

    fn names(self) -> Vec<String> {
        self.0
            .split([',', ' '])
            .filter(|name| !name.is_empty())
            .map(String::from)
            .collect()
    }
}

/// Puts a value into a map, or takes the key out if there is none.
fn put<Key: Ord, Value>(map: &mut BTreeMap<Key, Value>, key: Key, value: Option<Value>) {
    match value {
        Some(value) => map.insert(key, value),
        None => map.remove(&key),
    };
}

impl Settings {
    /// Sets one value from text. An empty text gives the choice back to joblens, and a text that is
    /// no value changes nothing.
    pub fn set(&mut self, key: SettingKey, text: &str) -> Result<(), InvalidSetting> {
        use SettingKey as Key;

        let entered = Entered(text.trim());
        let Self {
            files,
            runs,
            metrics,
            throughput,
            learning,
            compare,
            completion,
            traces,
            ctr,
            schedule,
            programs,
            state,
            ..
        } = self;
        match key {
            Key::FileKind(path) => put(&mut files.kinds, path, entered.text()),
            Key::Removed(path) => {
                match entered.switch()? {
                    Some(true) => files.removed.insert(path),
                    _ => files.removed.remove(&path),
                };
            }
            Key::Encoding => files.encoding = entered.text(),

            Key::RunOfLog(path) => put(&mut runs.run_of_log, path, entered.text()),
            Key::RunName(run) => put(&mut runs.names, run, entered.text()),
            Key::InspectedRun => runs.inspected_run = entered.text(),
            Key::InspectedRank(run) => put(&mut runs.inspected_ranks, run, entered.text()),
            Key::ShownRun(run) => put(&mut runs.shown, run, entered.switch()?),
            Key::AllRunsShown => {
                runs.hides_others = entered.switch()? == Some(false);
                runs.shown.clear();
            }
            Key::RunFilter => runs.filter = entered.text(),
            Key::GroupRunsBy => runs.grouped_by = entered.text(),

            Key::MetricFilter => metrics.filter = entered.text(),
            Key::MetricPage => metrics.page = entered.text(),
            Key::MetricAxis => metrics.axis = entered.choice()?.unwrap_or_default(),
            Key::Smoothing => metrics.smoothing = entered.choice()?.unwrap_or_default(),
            Key::LogScale => metrics.has_log_scale = entered.switch()? == Some(true),
            Key::RepeatsAsBand => metrics.has_single_repeats = entered.switch()? == Some(false),

            Key::Series(scope) => throughput.series.set(scope, entered.text()),
            Key::TrainingLoop(scope) => throughput.training_loop.set(scope, entered.text()),
            Key::Meaning(scope) => throughput.meaning.set(scope, entered.choice()?),
            Key::RateUnit(scope) => throughput.unit.set(scope, entered.text()),
            Key::RateScope(scope) => throughput.scope.set(scope, entered.choice()?),
            Key::Warmup(scope) => throughput
                .warmup
                .set(scope, entered.number("the first steady step")?),
            Key::BatchSize(scope) => throughput
                .batch_size
                .set(scope, entered.number("the batch size")?),
            Key::XAxis => throughput.x_axis = entered.choice()?.unwrap_or_default(),

            Key::Metric => learning.metric = entered.unless_automatic().text(),
            Key::Goal => learning.goal = entered.unless_automatic().choice()?,
            Key::OneTask => learning.is_one_task = entered.switch()? == Some(true),

            Key::Configuration(run) => put(&mut compare.configuration_of_run, run, entered.text()),
            Key::Baseline => compare.baseline = entered.unless_automatic().text(),
            Key::NoiseFloor => compare.noise_floor = entered.number("the noise floor")?,
            Key::SweepMethod => compare.sweep_method = entered.choice()?,

            Key::CheckCompletion => completion.is_asked = entered.switch()?,
            Key::WorkerMarker => completion.worker_marker = entered.text(),
            Key::ServerMarker => completion.server_marker = entered.text(),
            Key::FirstLine => completion.first_line = entered.text(),
            Key::ServerName => completion.server_name = entered.text(),

            Key::TraceSet(path) => put(&mut traces.set_of_file, path, entered.text()),
            Key::InspectedSet => traces.inspected_set = entered.text(),
            Key::ClockOffset { path, rank } => {
                let offset = entered.number("the offset")?;
                put(traces.clock_offsets.entry(path).or_default(), rank, offset);
            }
            Key::AlignClocks => traces.keeps_own_clocks = entered.switch()? == Some(false),

            Key::PredictionSet(path) => put(&mut ctr.set_of_file, path, entered.text()),
            Key::Column(role) => put(&mut ctr.columns, role, entered.text()),
            Key::Buckets => {
                ctr.buckets = entered.parse("the buckets", "a whole number", |_| true)?
            }
            Key::BaseModel => ctr.base_model = entered.text(),
            Key::PaddleMetrics => ctr.shows_paddle = entered.switch()?,

            Key::Hours => schedule.hours = entered.text(),
            Key::SplitInterval => {
                schedule.split_minutes = entered.schedule_count("the split interval")?
            }
            Key::SplitsPerPass => {
                schedule.splits_per_pass = entered.schedule_count("the splits per pass")?
            }
            Key::HourlyData => schedule.is_hourly = entered.switch()? == Some(true),

            Key::TrainingProgram(path) => put(
                &mut programs.training_program.of_path,
                path,
                entered.choice()?,
            ),
            Key::SavedProgram(path) => {
                put(&mut programs.saved_program.of_path, path, entered.choice()?)
            }
            Key::ShownProgram => programs.shown = entered.text(),
            Key::ProgramSearch => programs.search = entered.text(),
            Key::ProgramSelection(path) => put(&mut programs.selections, path, entered.text()),
            Key::ProgramDialect => programs.dialect = entered.choice()?,

            Key::StateKey => state.key = entered.text(),
            Key::StateProperty => state.property = entered.text(),
            Key::StateIgnore => state.ignored = entered.names(),
            Key::StateMinimal => state.is_minimal = entered.switch()? == Some(true),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::LogScope;

    #[test]
    fn a_text_that_is_no_value_is_refused_and_changes_nothing() {
        let mut settings = Settings::default();
        settings.set(SettingKey::NoiseFloor, " 2.5 ").unwrap();
        let refusal = settings.set(SettingKey::NoiseFloor, "2,5%").unwrap_err();
        assert_eq!(
            refusal.to_string(),
            "the noise floor must be a number, not “2,5%”"
        );
        assert_eq!(settings.compare.noise_floor, Some(2.5));

        settings.set(SettingKey::NoiseFloor, "").unwrap();
        assert_eq!(settings, Settings::default());
    }

    #[test]
    fn of_overlapping_scopes_the_one_set_last_applies() {
        let mut settings = Settings::default();
        settings
            .set(SettingKey::Warmup(LogScope::Log("a.log".into())), "5")
            .unwrap();
        settings
            .set(SettingKey::Warmup(LogScope::Unit("steps/s".into())), "9")
            .unwrap();
        let warmup = &settings.throughput.warmup;
        assert_eq!(warmup.get("a.log", Some("steps/s")), Some(&9.0));
        assert_eq!(warmup.get("a.log", Some("tokens/s")), Some(&5.0));
        assert_eq!(warmup.get("b.log", None), None);
    }
}
