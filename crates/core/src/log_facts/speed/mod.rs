//! How fast a log trained, and how sure that is.

pub(crate) mod disturbances;
pub(crate) mod headline;
pub(crate) mod intervals;
#[cfg(test)]
pub(crate) mod tests;

use super::SeriesRef;
use crate::log_facts::step_axis::StepUnit;
use joblens_report::Settings;
use joblens_report::text::counted;

use self::disturbances::{Shift, paces, rate_of};
use self::intervals::{Method, Reading, StepInterval, between_timestamps};
use super::metrics::Metric;
use super::step_axis::StepAxis;
use crate::common::stats;
use crate::common::stats::Estimate;
use crate::formats::log::measure::{Measure, Work};
use crate::formats::log::{Averaging, Framework, Headline, Role, Scope, Series, measure};

/// The throughput of one log.
pub(crate) struct Speed {
    /// Which of the log's variables it comes from.
    pub metric: usize,
    pub series: SeriesRef,
    pub step_axis: StepAxis,
    /// For each launch. The estimate follows the last.
    pub launches: Vec<Vec<StepInterval>>,
    /// How many strides of the last launch are left out.
    pub warmup: usize,
    pub rate: Estimate,
    pub unit: String,
    pub scope: Scope,
    /// Turns steps over a stride's time into `unit`.
    pub factor: f64,
    /// The strides' times are seconds, and the rate is in steps but for `factor`.
    pub is_in_seconds: bool,
    pub shifts: Vec<Shift>,
    pub is_steady: bool,
    /// What was derived or assumed, and why there is no interval.
    pub notes: Vec<String>,
}

/// Seconds, in the steady state.
#[derive(Clone, Copy)]
pub(crate) struct StepTimes {
    pub mean: f64,
    pub median: f64,
    pub p99: f64,
}

impl Speed {
    pub(crate) fn of(
        path: &str,
        metrics: &[Metric],
        formats: &[&Framework],
        settings: &Settings,
    ) -> Option<Self> {
        let (index, known) = headline::choose(
            metrics,
            formats,
            settings
                .throughput
                .series
                .get(path, None)
                .map(String::as_str),
        )?;
        let metric = &metrics[index];
        let series = metric.main();
        let step_axis = StepAxis::of(series);
        let measure = match &known.unit {
            _ if metric.name.role == Role::Bar => Measure::Time {
                seconds: Some(1.0),
                is_explicit: true,
            },
            Some(unit) if matches!(metric.name.unit.as_str(), "" | "/s") => measure::of("", unit),
            _ => metric.measure.clone(),
        };
        let reading = Reading::new(metric, metrics, &step_axis, &measure, &known);
        let method = reading.method;
        let launches: Vec<Vec<StepInterval>> = step_axis
            .launches
            .iter()
            .map(|launch| reading.strides(launch.clone()))
            .collect();
        launches.last().filter(|strides| !strides.is_empty())?;
        let mut speed = Self {
            metric: index,
            series: metric.main_ref().clone(),
            step_axis,
            launches,
            warmup: 0,
            rate: Estimate::bare(0.0),
            unit: String::new(),
            scope: known.scope,
            factor: 1.0,
            is_in_seconds: false,
            shifts: Vec::new(),
            is_steady: true,
            notes: Vec::new(),
        };
        let batch_size = settings
            .throughput
            .batch_size
            .get(path, None)
            .copied()
            .filter(|size| *size > 0.0)
            .or_else(|| batch_size(metrics));
        speed.settle_unit(metric, &measure, method, batch_size);
        let strides = speed.strides();
        speed.warmup = match settings
            .throughput
            .warmup
            .get(path, Some(&speed.unit))
            .copied()
        {
            _ if method == Method::Logged(Averaging::Unrelated) => strides.len() - 1,
            Some(first) => strides
                .partition_point(|stride| speed.step_of(stride) < first)
                .min(strides.len() - 1),
            None => stats::warmup(&paces(strides)),
        };
        speed.drop_wind_down();
        speed.rate = rate_of(speed.steady()).times(speed.factor);
        speed.explain(method, &measure, &known);
        speed.judge_steadiness();
        speed.rate.value.is_normal().then_some(speed)
    }

    /// The very last step often waits for the job's end. If no other step is nearly as slow, it is no recurring stall.
    fn drop_wind_down(&mut self) {
        let paces = paces(self.steady());
        if let [others @ .., last] = &paces[..]
            && others.len() >= 5
            && others.iter().all(|other| *last > 2.0 * other)
        {
            self.launches.last_mut().map(Vec::pop);
            self.notes
                .push("The last step is far slower than any other, and was left out.".into());
        }
    }

    /// The margin of the ratio of two runs that took the same steps. A schedule that both follow cancels out of it.
    pub(crate) fn paired_log_margin(&self, other: &Speed) -> Option<f64> {
        let (own, theirs) = (self.steady(), other.steady());
        let pair = |stride: &StepInterval| {
            let twin = theirs
                .binary_search_by(|twin| other.step_of(twin).total_cmp(&self.step_of(stride)))
                .ok()?;
            Some((stride.time, theirs[twin].pace() * stride.steps))
        };
        let pairs: Vec<(f64, f64)> = own.iter().filter_map(pair).collect();
        (pairs.len() * 100 >= own.len().max(theirs.len()) * 97)
            .then(|| stats::total_ratio(&pairs).log_margin())?
    }

    /// An interval promises that more of the same would fall within it. After a shift or in a drift there is no "same".
    fn judge_steadiness(&mut self) {
        self.shifts = self.find_shifts();
        let reason = match stats::drift(&paces(self.steady())) {
            _ if !self.shifts.is_empty() => "its pace changes for good",
            Some(1.0..) => "it keeps slowing down",
            Some(_) => "it keeps speeding up",
            None => return,
        };
        (self.is_steady, self.rate.interval) = (false, None);
        self.notes.push(format!(
            "No steady state: {reason}, so this is the overall rate."
        ));
    }

    /// How far off the rate may be, as a logarithm. Without an interval, as far as its steps are from each other.
    pub(crate) fn log_margin(&self) -> f64 {
        let logs: Vec<f64> = paces(self.steady()).into_iter().map(f64::ln).collect();
        self.rate.log_margin().unwrap_or_else(|| {
            if logs.len() > 1 {
                stats::t_95(logs.len() as f64 - 1.0) * stats::variance(&logs).sqrt()
            } else {
                0.1
            }
        })
    }

    /// A bar's clock starts anew with each bar.
    pub(crate) fn has_wall_clock(&self) -> bool {
        self.series.name.role != Role::Bar
            && self
                .series
                .samples
                .points()
                .iter()
                .all(|point| point.time.is_finite())
    }

    /// What another series of the log holds during the steady state.
    pub(crate) fn steady_values(&self, other: &Series) -> Vec<f64> {
        let start = self.series.samples.points()[self.steady()[0].index].offset;
        other
            .samples
            .iter()
            .filter(|(point, pool)| point.offset >= start && pool.count > 0)
            .map(|(_, pool)| pool.mean())
            .collect()
    }

    /// From the rate itself, from a step time on the same lines, or from their timestamps.
    pub(crate) fn step_times(&self, metrics: &[Metric]) -> Option<StepTimes> {
        let is_one_steps = |metric: &&Metric| {
            self.step_axis.spacing == 1.0
                || matches!(
                    metric.measure,
                    Measure::Time {
                        is_explicit: true,
                        ..
                    }
                )
        };
        let logged = metrics
            .iter()
            .filter(is_one_steps)
            .find_map(|metric| match metric.measure {
                Measure::Time {
                    seconds: Some(unit),
                    ..
                } if metric.name.cadence == self.series.name.cadence
                    && metric.main().samples.len() == self.series.samples.len() =>
                {
                    Some(
                        self.steady_values(metric.main())
                            .into_iter()
                            .map(|value| value * unit)
                            .collect::<Vec<_>>(),
                    )
                    .filter(|values| !crate::log_facts::speed::intervals::is_stopwatch(values))
                }
                _ => None,
            });
        let mut seconds = match logged {
            _ if self.is_in_seconds => paces(self.steady()),
            Some(logged) => logged,
            None if self.step_axis.unit != StepUnit::Step => return None,
            None => paces(&between_timestamps(
                &self.series,
                &self.step_axis,
                self.steady()[0].index..self.step_axis.last_launch().end,
            )),
        };
        seconds.sort_unstable_by(f64::total_cmp);
        let p99 = *seconds.get((seconds.len() * 99).div_ceil(100).checked_sub(1)?)?;
        Some(StepTimes {
            mean: stats::mean(&seconds),
            median: stats::median(&seconds),
            p99,
        })
    }

    fn settle_unit(
        &mut self,
        metric: &Metric,
        measure: &Measure,
        method: Method,
        batch_size: Option<f64>,
    ) {
        let counts_steps = match measure {
            Measure::Rate { unit, work } if method != Method::Timestamps => {
                self.unit = unit.clone();
                if unit.ends_with("/GPU") {
                    self.scope = Scope::Device;
                }
                *work == Work::Steps
            }
            Measure::Other | Measure::Loss | Measure::DataWait { .. }
                if method != Method::Timestamps =>
            {
                self.unit = metric.title.clone();
                self.notes
                    .push("The series is not known to be a rate, and was taken for one.".into());
                false
            }
            _ => {
                let is_by_epoch = self.step_axis.unit == StepUnit::Epoch
                    && !matches!(
                        measure,
                        Measure::Time {
                            is_explicit: true,
                            ..
                        }
                    );
                self.unit = if is_by_epoch { "epochs/s" } else { "steps/s" }.into();
                !is_by_epoch
            }
        };
        if counts_steps {
            // All ranks take the same steps.
            (self.scope, self.is_in_seconds) = (Scope::Global, true);
            if let Some(batch_size) = batch_size {
                (self.unit, self.factor) = ("samples/s".into(), batch_size);
                self.notes.push(format!(
                    "Steps were converted at a global batch size of {batch_size}."
                ));
            }
        }
    }

    fn explain(&mut self, method: Method, measure: &Measure, known: &Headline) {
        let how = match method {
            Method::Logged(Averaging::Running) => {
                "The log gives a running average, which was differenced."
            }
            Method::Logged(Averaging::Smoothed) => {
                "The log gives a moving average, so no interval is honest."
            }
            Method::Logged(Averaging::Unrelated) => {
                "Rows are message sizes and not steps; this is the largest."
            }
            Method::Logged(Averaging::OneStep) if self.step_axis.spacing > 1.0 => {
                "Only some steps are timed; the others are taken to be as usual."
            }
            Method::Logged(Averaging::Window)
                if known.covers.is_none()
                    && self.step_axis.spacing > 1.0
                    && !self.has_wall_clock()
                    && matches!(
                        measure,
                        Measure::Time {
                            is_explicit: false,
                            ..
                        }
                    ) =>
            {
                "The time was taken for one step's; it may be that of all steps since the line before."
            }
            Method::Logged(_) => "",
            Method::Lap => {
                "By the timestamps, the time is that of all steps since the line before."
            }
            Method::Elapsed => "The log gives the time so far, which was differenced.",
            Method::BarClock => {
                "From the bar's steps and elapsed time, since its own rate is smoothed."
            }
            Method::Timestamps => "Derived from the steps and their timestamps.",
        };
        self.notes.extend((!how.is_empty()).then(|| how.into()));
        if method == Method::Logged(Averaging::Smoothed) {
            self.rate.interval = None;
        } else if self.rate.interval.is_none() && method != Method::Logged(Averaging::Unrelated) {
            self.notes.push(format!(
                "{} cannot give an interval.",
                counted(self.steady().len(), "value")
            ));
        }
        if matches!(measure, Measure::Time { seconds: None, .. }) && known.unit.is_none() {
            self.notes
                .push("The time has no unit; seconds were assumed.".into());
        }
        let total = self.series.samples.total();
        let unusable = self.series.samples.len() - total.positive_count;
        if unusable > 0 && matches!(method, Method::Logged(_)) {
            self.notes.push(format!(
                "Left out, as 0, negative or NaN: {}.",
                counted(unusable, "value")
            ));
        }
        if self.series.samples.is_pooled() {
            self.notes.push(
                "The series is long, so neighbouring values were pooled; every value counts."
                    .into(),
            );
        }
    }

    pub(crate) fn strides(&self) -> &[StepInterval] {
        self.launches.last().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn steady(&self) -> &[StepInterval] {
        &self.strides()[self.warmup..]
    }

    pub(crate) fn step_of(&self, stride: &StepInterval) -> f64 {
        self.step_axis.steps[stride.index]
    }

    pub(crate) fn line_of(&self, stride: &StepInterval) -> u64 {
        self.series.samples.points()[stride.index].line
    }

    /// How many logged values of the last launch were left out as warm-up, and how many were used.
    pub(crate) fn counts(&self) -> (u64, u64) {
        let launch = self.step_axis.last_launch();
        let first_steady = self
            .warmup
            .checked_sub(1)
            .map_or(launch.start, |last| self.strides()[last].index + 1);
        let count = |indexes: std::ops::Range<usize>| {
            indexes
                .map(|index| self.series.samples.pool_at(index).count)
                .sum()
        };
        (
            count(launch.start..first_steady),
            count(
                first_steady
                    ..self
                        .steady()
                        .last()
                        .map_or(launch.end, |last| last.index + 1),
            ),
        )
    }
}

/// Only a size that is said to be global: a plain `batch_size` may be one device's.
fn batch_size(metrics: &[Metric]) -> Option<f64> {
    let is_global = |metric: &&Metric| {
        let words = crate::common::words::words(&metric.name.label).join(" ");
        words.ends_with("global batch size")
            && metric.total.min == metric.total.max
            && metric.total.min >= 1.0
    };
    let mut sizes = metrics
        .iter()
        .filter(is_global)
        .map(|metric| metric.total.min);
    let ramps = metrics.iter().any(|metric| {
        metric.name.label == "global batch size" && metric.total.min != metric.total.max
    });
    sizes
        .next()
        .filter(|first| !ramps && sizes.all(|size| size == *first))
}
