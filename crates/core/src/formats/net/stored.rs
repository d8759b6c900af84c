//! A trainer's network samples as scan files hold them.

use serde::{Deserialize, Serialize};

use super::{ByDirection, NetLog, RATES, Sample, UNIX_MILLISECONDS};
use crate::source::are_counts;

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredLog {
    /// The samples of tx, and then those of rx.
    directions: [Vec<StoredSample>; 2],
    events: u64,
    skipped: u64,
}

#[derive(Serialize, Deserialize)]
struct StoredSample {
    time: i64,
    mbit_per_second: f64,
    line: u64,
}

impl StoredLog {
    pub(super) fn new(open: NetLog) -> Self {
        let store = |samples: Vec<Sample>| samples.into_iter().map(StoredSample::new).collect();
        Self {
            directions: [open.samples.tx, open.samples.rx].map(store),
            events: open.events,
            skipped: open.skipped,
        }
    }

    pub(super) fn restore(self) -> Option<NetLog> {
        let restore = |samples: Vec<StoredSample>| -> Option<Vec<Sample>> {
            samples.into_iter().map(StoredSample::restore).collect()
        };
        let [tx, rx] = self.directions.map(restore);
        are_counts([self.events, self.skipped]).then_some(NetLog {
            samples: ByDirection { tx: tx?, rx: rx? },
            events: self.events,
            skipped: self.skipped,
        })
    }
}

impl StoredSample {
    fn new(sample: Sample) -> Self {
        Self {
            time: sample.time,
            mbit_per_second: sample.mbit_per_second,
            line: sample.line,
        }
    }

    fn restore(self) -> Option<Sample> {
        let unix_microseconds = 0..=UNIX_MILLISECONDS.end as i64 * 1000;
        let is_sound = unix_microseconds.contains(&self.time)
            && RATES.contains(&self.mbit_per_second)
            && are_counts([self.line]);
        is_sound.then_some(Sample {
            time: self.time,
            mbit_per_second: self.mbit_per_second,
            line: self.line,
        })
    }
}
