//! What the trainers' tx and rx rates say: who is slow, who is silent, and how evenly the load is spread.

use crate::common::stats::median;
use crate::formats::counter::Counter;
use crate::formats::net::{DIRECTIONS, Sample, Trainer, stretches, usual_gap};

pub(crate) struct Traffic<'a> {
    pub trainer: &'a Trainer<'a>,
    /// By direction.
    pub mbit: [f64; 2],
    pub peaks: [Option<&'a Sample>; 2],
    /// Mbit/s at which its usual bit was moved. A slow link moves as much as the others, so the mean hides it.
    pub busy_rate: f64,
    /// Unix microseconds: the longest time without a record.
    pub silence: [i64; 2],
    /// The stretch of its highest rate.
    pub burst: [i64; 2],
}

impl Traffic<'_> {
    pub(crate) fn volume(&self) -> f64 {
        self.mbit[0] + self.mbit[1]
    }

    pub(crate) fn silent_seconds(&self) -> f64 {
        (self.silence[1] - self.silence[0]) as f64 / 1e6
    }
}

/// Unix microseconds.
pub(crate) fn span(trainers: &[Trainer]) -> Option<[i64; 2]> {
    let all = || {
        trainers
            .iter()
            .flat_map(|trainer| &trainer.samples.directions)
    };
    let start = all()
        .filter_map(|samples| stretches(samples).next())
        .map(|(start, _)| start)
        .min()?;
    Some([
        start,
        all()
            .filter_map(|samples| samples.last())
            .map(|sample| sample.time)
            .max()?,
    ])
}

pub(crate) fn traffic<'a>(trainers: &'a [Trainer<'a>]) -> Vec<Traffic<'a>> {
    let [start, end] = span(trainers).unwrap_or_default();
    let of = |trainer: &'a Trainer<'a>| {
        let directions = trainer.samples.directions.each_ref();
        let moment = |samples: &Vec<Sample>, power| {
            stretches(samples)
                .map(|(from, sample)| {
                    sample.mbit_per_second.powi(power) * (sample.time - from) as f64 / 1e6
                })
                .sum::<f64>()
        };
        let (mbit, squares) = (
            directions.map(|samples| moment(samples, 1)),
            directions.map(|samples| moment(samples, 2)),
        );
        let mut active: Vec<[i64; 2]> = directions
            .iter()
            .flat_map(|samples| stretches(samples))
            .filter(|(_, sample)| sample.mbit_per_second > 0.0)
            .map(|(from, sample)| [from, sample.time])
            .collect();
        active.sort_unstable();
        let (mut silence, mut heard_until) = ([start; 2], start);
        for [from, to] in active.into_iter().chain([[end; 2]]) {
            silence = if from - heard_until > silence[1] - silence[0] {
                [heard_until, from]
            } else {
                silence
            };
            heard_until = heard_until.max(to);
        }
        let peaks = directions.map(|samples| {
            samples
                .iter()
                .max_by(|a, b| a.mbit_per_second.total_cmp(&b.mbit_per_second))
        });
        let (top, gap) = (
            peaks[0].or(peaks[1]).map_or(start, |peak| peak.time),
            usual_gap(directions[0]),
        );
        let busy_rate = (squares[0] + squares[1]) / (mbit[0] + mbit[1]).max(f64::MIN_POSITIVE);
        Traffic {
            trainer,
            mbit,
            peaks,
            busy_rate,
            silence,
            burst: [top - 20 * gap, top + 20 * gap],
        }
    };
    trainers.iter().map(of).collect()
}

/// Each with what is usual among the others, the furthest off first.
fn outliers<'a>(
    all: &'a [Traffic<'a>],
    measure: fn(&Traffic) -> f64,
    is_off: &dyn Fn(&Traffic, f64) -> bool,
) -> Vec<(&'a Traffic<'a>, f64)> {
    let values: Vec<f64> = all.iter().map(measure).collect();
    let usual = |at: usize| median(&[&values[..at], &values[at + 1..]].concat());
    let with_usual = (0..all.len())
        .filter(|_| all.len() > 1)
        .map(|at| (&all[at], usual(at)));
    let mut found: Vec<_> = with_usual
        .filter(|(own, usual)| is_off(own, *usual))
        .collect();
    let distance = |(own, usual): &(&Traffic, f64)| (measure(own) / usual).ln().abs();
    found.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
    found
}

/// One that moves far less than the others is quiet, and not slow.
pub(crate) fn slow<'a>(all: &'a [Traffic<'a>]) -> Vec<(&'a Traffic<'a>, f64)> {
    let volume = median(&all.iter().map(Traffic::volume).collect::<Vec<_>>());
    outliers(all, |own| own.busy_rate, &|own, usual| {
        own.busy_rate < 0.6 * usual && own.volume() >= 0.5 * volume
    })
}

pub(crate) fn silent<'a>(all: &'a [Traffic<'a>]) -> Vec<(&'a Traffic<'a>, f64)> {
    let is_long = |own: &Traffic| {
        own.silence[1] - own.silence[0] > 10 * usual_gap(&own.trainer.samples.directions[0])
    };
    outliers(all, |own| own.silent_seconds(), &|own, usual| {
        own.silent_seconds() > 2.0 * usual && is_long(own)
    })
}

/// The busiest trainer's volume over the mean.
pub(crate) fn imbalance(all: &[Traffic]) -> Option<f64> {
    let total: f64 = all.iter().map(Traffic::volume).sum();
    (all.len() > 1 && total > 0.0)
        .then(|| all.iter().map(Traffic::volume).fold(0.0, f64::max) * all.len() as f64 / total)
}

/// tx and rx in Mbit/s, with 0 for the time without a record.
pub(crate) fn counters(trainer: &Trainer) -> [Counter; 2] {
    [0, 1].map(|direction| {
        let mut counter = Counter::new(DIRECTIONS[direction].into(), trainer.name.clone());
        let mut stretches = stretches(&trainer.samples.directions[direction]).peekable();
        while let Some((start, sample)) = stretches.next() {
            counter.points.push((start * 1000, sample.mbit_per_second));
            if stretches
                .peek()
                .is_none_or(|(next_start, _)| *next_start > sample.time)
            {
                counter.points.push((sample.time * 1000, 0.0));
            }
        }
        counter.settle();
        counter
    })
}
