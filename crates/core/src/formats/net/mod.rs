//! The JSON lines that Paddle's `mlnx_perf` filter writes, one file for each trainer.

mod format;

pub(crate) use self::format::NetFormat;

use std::borrow::Cow;
use std::ops::Range;

use joblens_report::text::{file_name, shortest_names};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::source::{Line, Notation, Problems, quoted_string};

/// 24 bytes each.
const MAX_SAMPLES: usize = 20_000_000;
const UNIX_MILLISECONDS: Range<f64> = 0.0..4e12;
const RATES: Range<f64> = 0.0..1e15;
pub(crate) const DIRECTIONS: [&str; 2] = ["tx", "rx"];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Sample {
    /// Unix microseconds, at the end of the time that the rate is for.
    pub time: i64,
    pub mbit_per_second: f64,
    pub line: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct NetSamples {
    /// tx, then rx.
    pub directions: [Vec<Sample>; 2],
    /// Whole records with a phase, usable or not.
    pub events: u64,
    pub skipped: u64,
}

#[derive(Clone, Deserialize)]
struct Record<'a> {
    #[serde(borrow)]
    name: Option<Cow<'a, str>>,
    ts: Option<Value>,
    ph: Option<serde::de::IgnoredAny>,
    args: Option<Arguments>,
}

#[derive(Clone, Deserialize)]
struct Arguments {
    #[serde(rename = "0")]
    rate: Option<Value>,
}

fn record(line: &[u8]) -> Option<Record<'_>> {
    line.trim_ascii_start()
        .starts_with(b"{")
        .then(|| serde_json::from_slice(line).ok())?
}

pub(crate) fn is_net_record(line: &[u8]) -> bool {
    record(line).is_some_and(|record| {
        record.ts.is_some()
            && record
                .name
                .is_some_and(|name| DIRECTIONS.contains(&&*name.to_lowercase()))
    })
}

impl Record<'_> {
    fn sample(&self, line: u64) -> Result<(usize, Sample), &'static str> {
        let name = self.name.as_ref().ok_or("it has no name")?;
        let direction = DIRECTIONS
            .iter()
            .position(|known| known.eq_ignore_ascii_case(name))
            .ok_or("it is neither tx nor rx")?;
        let milliseconds = self
            .ts
            .as_ref()
            .ok_or("it has no ts")?
            .as_f64()
            .ok_or("its ts is not a number")?;
        if !UNIX_MILLISECONDS.contains(&milliseconds) {
            return Err("its ts is not in milliseconds since 1970");
        }
        let rate = match self.args.as_ref().and_then(|args| args.rate.as_ref()) {
            // The filter writes thousands commas.
            Some(Value::String(text)) => Notation::Point.number(text.as_bytes()),
            other => other.and_then(Value::as_f64),
        };
        let mbit_per_second = rate
            .filter(|rate| RATES.contains(rate))
            .ok_or("it has no rate in args.0")?;
        Ok((
            direction,
            Sample {
                time: (milliseconds * 1e3).round() as i64,
                mbit_per_second,
                line,
            },
        ))
    }
}

#[derive(Default)]
pub(crate) struct NetReader(NetSamples);

impl NetReader {
    pub(crate) fn line(&mut self, line: Line, problems: &mut Problems) {
        if line.text.trim_ascii().is_empty() {
            return;
        }
        let record = record(line.text);
        self.0.events += u64::from(record.as_ref().is_some_and(|record| record.ph.is_some()));
        let broken = if line.ended {
            "it is not one JSON record"
        } else {
            "the file ends in mid-record"
        };
        match record
            .ok_or(broken)
            .and_then(|record| record.sample(line.number))
        {
            Ok((direction, sample)) if self.0.len() <= MAX_SAMPLES => {
                self.0.directions[direction].push(sample)
            }
            Ok(_) => {}
            Err(reason) => {
                self.0.skipped += 1;
                problems.at_line(line.number, || {
                    format!("skipped, as {reason}: {}", quoted_string(line.text))
                });
            }
        }
    }

    pub(crate) fn finish(self) -> NetSamples {
        self.0
    }
}

impl NetSamples {
    pub(crate) fn len(&self) -> usize {
        self.directions.iter().map(Vec::len).sum()
    }

    pub(crate) fn is_consistent(&self) -> bool {
        let is_sound = |sample: &Sample| {
            (0..=UNIX_MILLISECONDS.end as i64 * 1000).contains(&sample.time)
                && RATES.contains(&sample.mbit_per_second)
        };
        self.directions.iter().flatten().all(is_sound)
            && crate::source::are_counts([self.events, self.skipped])
    }

    pub(crate) fn append(&mut self, later: Self, lines_before: u64) {
        if self.len() <= MAX_SAMPLES {
            for (samples, later) in self.directions.iter_mut().zip(later.directions) {
                samples.extend(later.into_iter().map(|sample| Sample {
                    line: sample.line + lines_before,
                    ..sample
                }));
            }
        }
        self.events += later.events;
        self.skipped += later.skipped;
    }

    pub(crate) fn close(&mut self) -> Result<(), String> {
        self.directions
            .iter_mut()
            .for_each(|samples| samples.sort_by_key(|sample| sample.time));
        match self.len() {
            0 => Err("it has no tx or rx record".into()),
            1..=MAX_SAMPLES => Ok(()),
            _ => Err("it has more than 20 million records".into()),
        }
    }
}

pub(crate) struct Trainer<'a> {
    pub name: String,
    pub path: &'a str,
    pub samples: &'a NetSamples,
}

/// Nothing in a record names its trainer, so the last number in the file's name does, as long as those differ.
pub(crate) fn trainers<'a>(files: &[(&'a str, &'a NetSamples)]) -> Vec<Trainer<'a>> {
    let paths: Vec<&str> = files.iter().map(|(path, _)| *path).collect();
    let id = |path: &&str| {
        file_name(path)
            .rsplit(|c: char| !c.is_ascii_digit())
            .find_map(|digits| digits.parse::<u64>().ok())
    };
    let ids: Option<Vec<u64>> = paths.iter().map(id).collect();
    let names: Vec<String> = match ids
        .filter(|ids| ids.iter().collect::<std::collections::BTreeSet<_>>().len() == ids.len())
    {
        Some(ids) => ids.iter().map(|id| format!("trainer {id}")).collect(),
        None => shortest_names(&paths)
            .into_iter()
            .map(String::from)
            .collect(),
    };
    files
        .iter()
        .zip(names)
        .map(|(&(path, samples), name)| Trainer {
            name,
            path,
            samples,
        })
        .collect()
}

/// Microseconds between samples, as a rule.
pub(crate) fn usual_gap(samples: &[Sample]) -> i64 {
    let gaps: Vec<f64> = samples
        .windows(2)
        .map(|pair| (pair[1].time - pair[0].time) as f64)
        .filter(|gap| *gap > 0.0)
        .collect();
    if gaps.is_empty() {
        1_000_000
    } else {
        crate::common::stats::median(&gaps) as i64
    }
}

/// Each sample with the start of the time that it is for. A rate of 0 is not written, so a gap is idle time.
pub(crate) fn stretches(samples: &[Sample]) -> impl Iterator<Item = (i64, &Sample)> {
    let gap = usual_gap(samples);
    let previous = [None]
        .into_iter()
        .chain(samples.iter().map(|sample| Some(sample.time)));
    previous.zip(samples).map(move |(previous, sample)| {
        (
            previous
                .filter(|previous| sample.time - previous <= gap + gap / 2)
                .unwrap_or(sample.time - gap),
            sample,
        )
    })
}
