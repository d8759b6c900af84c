//! What the trainers' tx and rx rates say: who is slow, who is silent, and how even the load is.
//!
//! Times are Unix microseconds, and rates are Mbit/s.

use std::collections::BTreeSet;
use std::sync::Arc;

use joblens_report::text::{file_name, shortest_names};

use crate::common::stats::{median, median_of};
use crate::formats::File;
use crate::formats::counter::Curve;
use crate::formats::net::{ByDirection, NetLog, Sample};
use crate::formats::trace::{Interval, joined};
use crate::runs::all_but;

/// The time between samples is taken to be a second if the file does not show it.
const DEFAULT_GAP: i64 = 1_000_000;
/// A trainer is slow if its busy rate is under this share of the others'.
const MAX_SLOW_RATE_SHARE: f64 = 0.6;
/// One that moves under this share of the usual volume is quiet, and not slow.
const MIN_SLOW_VOLUME_SHARE: f64 = 0.5;
/// A trainer is silent if its longest pause is over this many times the others'.
const MIN_SILENCE_RATIO: f64 = 2.0;
/// That pause must also be longer than this many gaps between samples.
const MIN_SILENT_GAPS: i64 = 10;
/// A burst reaches this many gaps between samples to each side of the peak.
const BURST_GAPS: i64 = 20;

/// The traffic of all trainers.
pub(crate) struct Network {
    pub trainers: Vec<Trainer>,
    /// The time from the first sample of any trainer to the last.
    pub seconds: f64,
    /// The trainers with a low busy rate, the worst first.
    pub slow: Vec<Outlier>,
    /// The trainers with a long silence, the worst first.
    pub silent: Vec<Outlier>,
    /// The busiest trainer's volume over the mean, if there are several trainers.
    pub imbalance: Option<f64>,
}

/// A trainer that differs from the others in one measure.
pub(crate) struct Outlier {
    /// Its position among the trainers.
    pub trainer: usize,
    /// The median of that measure among the others.
    pub usual: f64,
}

#[derive(Clone)]
pub(crate) enum TrainerName {
    /// The last number in its file's name. No record names its trainer.
    Number(u64),
    /// The part of its path that tells it from the others, where the numbers do not.
    Path(String),
}

pub(crate) struct Trainer {
    pub name: TrainerName,
    pub file: File<NetLog>,
    /// The rates over time in nanoseconds, with 0 for the time without a record.
    pub rates: Arc<ByDirection<Curve>>,
    pub mean_rates: ByDirection<f64>,
    pub peaks: ByDirection<Option<Sample>>,
    /// The mean of its rates, each weighted by the bits that were moved at it. A slow link moves as
    /// much as the others in the end, so the plain mean hides it.
    pub busy_rate: f64,
    /// The longest time without traffic.
    pub silence: Interval,
    /// The time around its highest rate.
    pub burst: Interval,
    /// The Mbit that it sent and received.
    volume: f64,
    usual_tx_gap: i64,
}

impl Network {
    pub(super) fn new(files: Vec<File<NetLog>>) -> Option<Self> {
        let all_samples: Vec<ByDirection<Samples>> = files
            .iter()
            .map(|file| ByDirection::from_fn(|way| Samples::new(&file.content.samples[way])))
            .collect();
        let directions = all_samples.iter().flat_map(ByDirection::iter);
        let span = joined(directions.filter_map(Samples::span))?;
        let trainers: Vec<Trainer> = names(&files)
            .into_iter()
            .zip(files.iter().zip(&all_samples))
            .map(|(name, (file, samples))| Trainer::new(name, file, samples, span))
            .collect();
        Some(Self {
            seconds: seconds(span),
            slow: find_slow(&trainers),
            silent: find_silent(&trainers),
            imbalance: imbalance(&trainers),
            trainers,
        })
    }

    pub(crate) fn is_slow(&self, trainer: usize) -> bool {
        self.slow.iter().any(|slow| slow.trainer == trainer)
    }
}

fn seconds([from, to]: Interval) -> f64 {
    (to - from) as f64 / 1e6
}

fn names(files: &[File<NetLog>]) -> Vec<TrainerName> {
    let paths: Vec<&str> = files.iter().map(|file| &*file.path).collect();
    let numbers: Vec<u64> = paths.iter().filter_map(|path| last_number(path)).collect();
    if BTreeSet::from_iter(&numbers).len() == paths.len() {
        numbers.into_iter().map(TrainerName::Number).collect()
    } else {
        let names = shortest_names(&paths).into_iter();
        names.map(|name| TrainerName::Path(name.into())).collect()
    }
}

fn last_number(path: &str) -> Option<u64> {
    file_name(path)
        .rsplit(|c: char| !c.is_ascii_digit())
        .find_map(|digits| digits.parse().ok())
}

impl Trainer {
    /// `span` is the time that all trainers together cover.
    fn new(
        name: TrainerName,
        file: &File<NetLog>,
        samples: &ByDirection<Samples>,
        span: Interval,
    ) -> Self {
        let mbit = ByDirection::from_fn(|way| samples[way].integral(|rate| rate));
        let squares = ByDirection::from_fn(|way| samples[way].integral(|rate| rate * rate));
        let volume = mbit.tx + mbit.rx;
        let peaks = ByDirection::from_fn(|way| samples[way].peak());
        let peak_time = peaks.tx.or(peaks.rx).map_or(span[0], |peak| peak.time);
        let reach = BURST_GAPS * samples.tx.usual_gap;
        Self {
            name,
            file: file.clone(),
            rates: Arc::new(ByDirection::from_fn(|way| samples[way].curve())),
            mean_rates: ByDirection::from_fn(|way| mbit[way] / seconds(span)),
            peaks,
            busy_rate: (squares.tx + squares.rx) / volume.max(f64::MIN_POSITIVE),
            silence: longest_silence(samples, span),
            burst: [peak_time - reach, peak_time + reach],
            volume,
            usual_tx_gap: samples.tx.usual_gap,
        }
    }

    pub(crate) fn silent_seconds(&self) -> f64 {
        seconds(self.silence)
    }
}

fn longest_silence(samples: &ByDirection<Samples>, [start, end]: Interval) -> Interval {
    let mut active: Vec<Interval> = samples
        .iter()
        .flat_map(Samples::periods)
        .filter(|period| period.rate > 0.0)
        .map(|period| [period.start, period.end])
        .collect();
    active.sort_unstable();
    active.push([end, end]);

    let mut longest = [start, start];
    let mut active_until = start;
    for [from, to] in active {
        if from - active_until > longest[1] - longest[0] {
            longest = [active_until, from];
        }
        active_until = active_until.max(to);
    }
    longest
}

fn find_slow(trainers: &[Trainer]) -> Vec<Outlier> {
    let volumes = trainers.iter().map(|trainer| trainer.volume);
    let min_volume = MIN_SLOW_VOLUME_SHARE * median_of(volumes);
    let is_slow = |trainer: &Trainer, usual: f64| {
        trainer.busy_rate < MAX_SLOW_RATE_SHARE * usual && trainer.volume >= min_volume
    };
    outliers(trainers, |trainer| trainer.busy_rate, is_slow)
}

fn find_silent(trainers: &[Trainer]) -> Vec<Outlier> {
    let is_silent = |trainer: &Trainer, usual: f64| {
        let [from, to] = trainer.silence;
        trainer.silent_seconds() > MIN_SILENCE_RATIO * usual
            && to - from > MIN_SILENT_GAPS * trainer.usual_tx_gap
    };
    outliers(trainers, Trainer::silent_seconds, is_silent)
}

/// The trainers that `is_off` picks, given the others' median. The furthest off come first.
fn outliers(
    trainers: &[Trainer],
    measure: fn(&Trainer) -> f64,
    is_off: impl Fn(&Trainer, f64) -> bool,
) -> Vec<Outlier> {
    if trainers.len() < 2 {
        return Vec::new();
    }
    let values: Vec<f64> = trainers.iter().map(measure).collect();
    let mut found = Vec::new();
    for (position, trainer) in trainers.iter().enumerate() {
        let usual = median_of(all_but(&values, position).copied());
        if is_off(trainer, usual) {
            found.push(Outlier {
                trainer: position,
                usual,
            });
        }
    }
    let distance = |outlier: &Outlier| (values[outlier.trainer] / outlier.usual).ln().abs();
    found.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
    found
}

fn imbalance(trainers: &[Trainer]) -> Option<f64> {
    let volumes = || trainers.iter().map(|trainer| trainer.volume);
    let total: f64 = volumes().sum();
    let highest = volumes().fold(0.0, f64::max);
    (trainers.len() > 1 && total > 0.0).then(|| highest * trainers.len() as f64 / total)
}

/// One trainer's samples of one direction.
struct Samples<'a> {
    all: &'a [Sample],
    /// The median time between two samples.
    usual_gap: i64,
}

/// The time that one sample's rate is for.
struct Period {
    start: i64,
    end: i64,
    rate: f64,
}

impl<'a> Samples<'a> {
    fn new(all: &'a [Sample]) -> Self {
        let gaps: Vec<f64> = all
            .windows(2)
            .map(|pair| (pair[1].time - pair[0].time) as f64)
            .filter(|gap| *gap > 0.0)
            .collect();
        let usual_gap = if gaps.is_empty() {
            DEFAULT_GAP
        } else {
            median(&gaps) as i64
        };
        Self { all, usual_gap }
    }

    /// A period begins at the sample before it, if that is at most one and a half usual gaps away.
    /// A rate of 0 is not written, so the rest of a longer gap is idle time.
    fn periods(&self) -> impl Iterator<Item = Period> {
        let max_gap = self.usual_gap + self.usual_gap / 2;
        self.all.iter().enumerate().map(move |(index, sample)| {
            let start = match self.all[..index].last() {
                Some(previous) if sample.time - previous.time <= max_gap => previous.time,
                _ => sample.time - self.usual_gap,
            };
            Period {
                start,
                end: sample.time,
                rate: sample.mbit_per_second,
            }
        })
    }

    fn span(&self) -> Option<Interval> {
        Some([self.periods().next()?.start, self.all.last()?.time])
    }

    /// The integral of a function of the rate, over seconds.
    fn integral(&self, function: fn(f64) -> f64) -> f64 {
        self.periods()
            .map(|period| function(period.rate) * (period.end - period.start) as f64 / 1e6)
            .sum()
    }

    fn peak(&self) -> Option<Sample> {
        let samples = self.all.iter().copied();
        samples.max_by(|a, b| a.mbit_per_second.total_cmp(&b.mbit_per_second))
    }

    fn curve(&self) -> Curve {
        let mut curve = Curve::default();
        let mut periods = self.periods().peekable();
        while let Some(period) = periods.next() {
            curve.push(period.start * 1000, period.rate);
            if periods.peek().is_none_or(|next| next.start > period.end) {
                curve.push(period.end * 1000, 0.0);
            }
        }
        curve.sort();
        curve
    }
}
