//! The JSON lines that Paddle's `mlnx_perf` filter writes, in one file for each trainer.
//!
//! Records of a rate at a time go in. The samples of each direction come out, sorted by time.

mod record;
mod stored;

use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use joblens_report::text;
use serde::{Deserialize, Serialize};

use self::record::Record;
use super::{Confidence, Detection, Format, Head, Source};
use crate::source::{Line, LineIndex, Problem, Problems, quoted};

/// A file with more samples than this is refused. Each takes 24 bytes.
const MAX_SAMPLES: usize = 20_000_000;
/// The times that a record may have, which reach up to the year 2096.
const UNIX_MILLISECONDS: Range<f64> = 0.0..4e12;
/// The rates in Mbit/s that a record may have. Sums of their squares stay finite.
const RATES: Range<f64> = 0.0..1e15;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Tx,
    Rx,
}

impl Direction {
    pub(crate) const BOTH: [Self; 2] = [Self::Tx, Self::Rx];

    /// The name that its records have.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Tx => "tx",
            Self::Rx => "rx",
        }
    }
}

/// One value for what is sent, and one for what is received.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ByDirection<T> {
    pub tx: T,
    pub rx: T,
}

impl<T> ByDirection<T> {
    pub(crate) fn from_fn(value: impl Fn(Direction) -> T) -> Self {
        Self {
            tx: value(Direction::Tx),
            rx: value(Direction::Rx),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        [&self.tx, &self.rx].into_iter()
    }
}

impl<T> Index<Direction> for ByDirection<T> {
    type Output = T;

    fn index(&self, direction: Direction) -> &T {
        match direction {
            Direction::Tx => &self.tx,
            Direction::Rx => &self.rx,
        }
    }
}

impl<T> IndexMut<Direction> for ByDirection<T> {
    fn index_mut(&mut self, direction: Direction) -> &mut T {
        match direction {
            Direction::Tx => &mut self.tx,
            Direction::Rx => &mut self.rx,
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Sample {
    /// The end of the time that the rate is for, in Unix microseconds.
    pub time: i64,
    pub mbit_per_second: f64,
    pub line: u64,
}

/// What is kept of one trainer's file. Once it is finished, it has at least one sample.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct NetLog {
    pub samples: ByDirection<Vec<Sample>>,
    /// How many whole records have a phase, whether they are usable or not.
    pub events: u64,
    /// How many lines gave no sample.
    pub skipped: u64,
}

impl NetLog {
    pub(crate) fn sample_count(&self) -> usize {
        self.samples.tx.len() + self.samples.rx.len()
    }

    fn read_line(&mut self, line: Line, problems: &mut Problems) {
        if line.text.trim_ascii().is_empty() {
            return;
        }
        let found = match Record::parse(line.text) {
            Some(record) => {
                self.events += u64::from(record.has_phase());
                record.sample(line.number)
            }
            None if line.ended => Err("it is not one JSON record"),
            None => Err("the file ends in mid-record"),
        };
        match found {
            Ok(_) if self.sample_count() > MAX_SAMPLES => {}
            Ok((direction, sample)) => self.samples[direction].push(sample),
            Err(reason) => {
                self.skipped += 1;
                problems.at_line(line.number, || {
                    Problem::bad_record(text!["skipped, as ", reason, ": ", quoted(line.text)])
                });
            }
        }
    }
}

pub(crate) struct NetFormat;

impl Format for NetFormat {
    const NAME: &'static str = "net";
    const HAS_RANGES: bool = true;

    type Plan = ();
    type Content = NetLog;
    type Stored = stored::StoredLog;

    fn detect(head: &Head) -> Option<Detection<()>> {
        let is_own = head.most_lines_are(record::is_net_record);
        is_own.then(|| Confidence::Content.with(()))
    }

    fn assume(_: &Head) -> Result<(), Problem> {
        Ok(())
    }

    fn read(_: &(), source: &mut Source) -> Result<NetLog, Problem> {
        let mut log = NetLog::default();
        source.for_each_line(|line, problems| log.read_line(line, problems));
        Ok(log)
    }

    fn append(open: &mut NetLog, later: NetLog, lines_before: u64) {
        open.events += later.events;
        open.skipped += later.skipped;
        if open.sample_count() > MAX_SAMPLES {
            return;
        }
        let renumbered = |sample: &Sample| Sample {
            line: sample.line + lines_before,
            ..*sample
        };
        for direction in Direction::BOTH {
            open.samples[direction].extend(later.samples[direction].iter().map(renumbered));
        }
    }

    fn finish(
        open: &Arc<NetLog>,
        _index: &LineIndex,
        _problems: &mut Problems,
    ) -> Result<Arc<NetLog>, Problem> {
        if open.sample_count() == 0 {
            return Err(Problem::unsupported("it has no tx or rx record"));
        }
        if open.sample_count() > MAX_SAMPLES {
            return Err(Problem::over_limit("it has more than 20 million records"));
        }
        let mut finished = Arc::clone(open);
        for direction in Direction::BOTH {
            if !open.samples[direction].is_sorted_by_key(|sample| sample.time) {
                Arc::make_mut(&mut finished).samples[direction].sort_by_key(|sample| sample.time);
            }
        }
        Ok(finished)
    }

    fn store(open: NetLog) -> Self::Stored {
        stored::StoredLog::new(open)
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<NetLog> {
        stored.restore()
    }
}
