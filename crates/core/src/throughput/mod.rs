//! How fast a log trained, and how sure that is.

mod course;
mod headline;
mod present;
mod strides;
#[cfg(test)]
mod tests;

use joblens_report::text::counted;
use joblens_report::{Knob, Settings};

pub(crate) use self::course::Course;
pub(crate) use self::headline::progress;
pub(crate) use self::present::present;
use self::strides::{Method, Reading, Stride};
use crate::logs::measure::{self, Measure, Work};
use crate::logs::{Covers, Format, Headline, Role, Scope, Series, Variable};
use crate::stats::{self, Estimate};

/// The throughput of one log.
pub(crate) struct Speed<'a> {
    /// Which of the log's variables it comes from.
    pub variable: usize,
    pub series: &'a Series,
    pub course: Course,
    /// For each launch. The estimate follows the last.
    launches: Vec<Vec<Stride>>,
    /// How many strides of the last launch are left out.
    warmup: usize,
    pub rate: Estimate,
    pub unit: String,
    pub scope: Scope,
    /// Turns steps over a stride's time into `unit`.
    factor: f64,
    /// What was derived or assumed, and why there is no interval.
    pub notes: Vec<String>,
}

impl<'a> Speed<'a> {
    pub(crate) fn of(path: &str, variables: &[Variable<'a>], formats: &[&Format], settings: &Settings) -> Option<Self> {
        let (index, known) = headline::choose(variables, formats, settings.get(Knob::Series, path))?;
        let variable = &variables[index];
        let series = variable.main();
        let course = Course::of(series);
        let measure = match &known.unit {
            _ if variable.name.role == Role::Bar => Measure::Time { seconds: Some(1.0), is_explicit: true },
            Some(unit) if variable.name.unit.is_empty() => measure::of("", unit),
            _ => variable.measure.clone(),
        };
        let reading = Reading::new(variable, variables, &course, &measure, &known);
        let method = reading.method;
        let launches: Vec<Vec<Stride>> = course.launches.iter().map(|launch| reading.strides(launch.clone())).collect();
        let strides = launches.last().filter(|strides| !strides.is_empty())?;
        let warmup = match settings.number(Knob::Warmup, path) {
            _ if method == Method::Logged(Covers::Unrelated) => strides.len() - 1,
            Some(first) => strides.partition_point(|stride| course.steps[stride.index] < first).min(strides.len() - 1),
            None => stats::warmup(&strides.iter().map(Stride::pace).collect::<Vec<_>>()),
        };
        let rate =
            stats::total_ratio(&strides[warmup..].iter().map(|stride| (stride.steps, stride.time)).collect::<Vec<_>>());
        let mut speed = Self {
            variable: index,
            series,
            course,
            launches,
            warmup,
            rate,
            unit: String::new(),
            scope: known.scope,
            factor: 1.0,
            notes: Vec::new(),
        };
        speed.settle_unit(variable, &measure, method, batch_size(variables));
        speed.explain(method, &measure, &known);
        speed.rate.value.is_normal().then_some(speed)
    }

    fn settle_unit(&mut self, variable: &Variable, measure: &Measure, method: Method, batch_size: Option<f64>) {
        let counts_steps = match measure {
            Measure::Rate { unit, work } if method != Method::Timestamps => {
                self.unit = unit.clone();
                if unit.ends_with("/GPU") {
                    self.scope = Scope::Device;
                }
                *work == Work::Steps
            }
            Measure::Other | Measure::Loss | Measure::DataWait { .. } if method != Method::Timestamps => {
                self.unit = variable.title.clone();
                self.notes.push("The series is not known to be a rate, and was taken for one.".into());
                false
            }
            _ => {
                let is_by_epoch =
                    self.course.noun == "epoch" && !matches!(measure, Measure::Time { is_explicit: true, .. });
                self.unit = if is_by_epoch { "epochs/s" } else { "steps/s" }.into();
                !is_by_epoch
            }
        };
        if counts_steps {
            // All ranks take the same steps.
            self.scope = Scope::Global;
            if let Some(batch_size) = batch_size {
                (self.unit, self.factor, self.rate) = ("samples/s".into(), batch_size, self.rate.times(batch_size));
                self.notes.push(format!("Steps were converted at a global batch size of {batch_size}."));
            }
        }
    }

    fn explain(&mut self, method: Method, measure: &Measure, known: &Headline) {
        let how = match method {
            Method::Logged(Covers::Running) => "The log gives a running average, which was differenced.",
            Method::Logged(Covers::Smoothed) => "The log gives a moving average, so no interval is honest.",
            Method::Logged(Covers::Unrelated) => "Rows are message sizes and not steps; this is the largest.",
            Method::Logged(Covers::OneStep) if self.course.spacing > 1.0 => {
                "Only some steps are timed; the others are taken to be as usual."
            }
            Method::Logged(_) => "",
            Method::Elapsed => "The log gives the time so far, which was differenced.",
            Method::BarClock => "From the bar's steps and elapsed time, since its own rate is smoothed.",
            Method::Timestamps => "Derived from the steps and their timestamps.",
        };
        self.notes.extend((!how.is_empty()).then(|| how.into()));
        if method == Method::Logged(Covers::Smoothed) {
            self.rate.interval = None;
        } else if self.rate.interval.is_none() && method != Method::Logged(Covers::Unrelated) {
            self.notes.push(format!("{} cannot give an interval.", counted(self.steady().len(), "value")));
        }
        if matches!(measure, Measure::Time { seconds: None, .. }) && known.unit.is_none() {
            self.notes.push("The time has no unit; seconds were assumed.".into());
        }
        let total = self.series.samples.total();
        let unusable = self.series.samples.len() - total.positive_count;
        if unusable > 0 && matches!(method, Method::Logged(_)) {
            self.notes.push(format!("Left out, as 0, negative or NaN: {}.", counted(unusable, "value")));
        }
        if self.series.samples.is_pooled() {
            self.notes.push("The series is long, so neighbouring values were pooled; every value counts.".into());
        }
    }

    fn strides(&self) -> &[Stride] {
        self.launches.last().map_or(&[], Vec::as_slice)
    }

    fn steady(&self) -> &[Stride] {
        &self.strides()[self.warmup..]
    }

    fn step_of(&self, stride: &Stride) -> f64 {
        self.course.steps[stride.index]
    }

    fn line_of(&self, stride: &Stride) -> u64 {
        self.series.samples.points()[stride.index].line
    }

    /// How many logged values of the last launch were left out as warm-up, and how many were used.
    pub(crate) fn counts(&self) -> (u64, u64) {
        let launch = self.course.last_launch();
        let first_steady = self.warmup.checked_sub(1).map_or(launch.start, |last| self.strides()[last].index + 1);
        let count =
            |indexes: std::ops::Range<usize>| indexes.map(|index| self.series.samples.pool_at(index).count).sum();
        (count(launch.start..first_steady), count(first_steady..launch.end))
    }
}

/// Only a size that is said to be global: a plain `batch_size` may be one device's.
fn batch_size(variables: &[Variable]) -> Option<f64> {
    let is_global = |variable: &&Variable| {
        let words = measure::words(&variable.name.label).join(" ");
        words.ends_with("global batch size") && variable.total.min == variable.total.max && variable.total.min >= 1.0
    };
    let mut sizes = variables.iter().filter(is_global).map(|variable| variable.total.min);
    let ramps = variables
        .iter()
        .any(|variable| variable.name.label == "global batch size" && variable.total.min != variable.total.max);
    sizes.next().filter(|first| !ramps && sizes.all(|size| size == *first))
}
