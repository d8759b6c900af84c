//! When a file had which size, so that a line without a timestamp gets a time.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// This many sizes are kept, and the older they are, the further apart.
const MAX_SIZES: usize = 16;
/// The first sizes are never dropped, since they show when the watching began.
const FIRST_SIZES: usize = 2;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Size {
    bytes: u64,
    /// When it was first seen.
    time: f64,
    /// The seconds for which the file was seen not to change before that.
    pause: f64,
}

/// The size that a file was found with, and some of those that it has had since.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Writes {
    sizes: [Size; MAX_SIZES],
    count: usize,
}

impl Writes {
    pub(super) fn new(bytes: u64, time: f64) -> Self {
        let first = Size {
            bytes,
            time,
            pause: 0.0,
        };
        Self {
            sizes: [first; MAX_SIZES],
            count: 1,
        }
    }

    pub(super) fn add(&mut self, bytes: u64, time: f64, pause: f64) {
        if self.count >= MAX_SIZES {
            let dropped = self.least_needed(time);
            self.sizes.copy_within(dropped + 1.., dropped);
            self.count = MAX_SIZES - 1;
        }
        self.sizes[self.count] = Size { bytes, time, pause };
        self.count += 1;
    }

    /// The position of the size whose neighbours are closest together, for their age.
    fn least_needed(&self, now: f64) -> usize {
        let need = |position: &usize| {
            let before = self.sizes[position - 1].time;
            let after = self.sizes[position + 1].time;
            (after - before) / (now - after)
        };
        let inner = FIRST_SIZES..MAX_SIZES - 1;
        inner
            .min_by(|a, b| need(a).total_cmp(&need(b)))
            .unwrap_or(FIRST_SIZES)
    }

    fn all(&self) -> &[Size] {
        &self.sizes[..self.count.clamp(1, MAX_SIZES)]
    }

    fn seen(&self) -> &[Size] {
        &self.all()[1..]
    }

    /// Whether the size has changed. A new date alone is no write.
    pub fn were_seen(&self) -> bool {
        !self.seen().is_empty()
    }

    /// A time by which the byte at this offset had been written.
    pub fn latest_time_of(&self, offset: u64) -> f64 {
        let all = self.all();
        let having = all.iter().find(|size| size.bytes > offset);
        having.unwrap_or(&all[all.len() - 1]).time
    }

    /// A time at which that byte had not been written yet, unless it was there from the start.
    pub fn earliest_time_of(&self, offset: u64) -> Option<f64> {
        let lacking = self.all().iter().rfind(|size| size.bytes <= offset)?;
        Some(lacking.time)
    }

    /// The bytes that came after the first write that was seen, and the seconds that they took.
    pub fn timed_stretch(&self) -> Option<(Range<u64>, f64)> {
        let [first, .., last] = self.seen() else {
            return None;
        };
        Some((first.bytes..last.bytes, last.time - first.time))
    }

    /// The pauses before some of the writes. Those shorter than the time between two looks are 0.
    pub fn pauses(&self) -> impl Iterator<Item = f64> {
        self.seen().iter().map(|size| size.pause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_of_a_byte_is_known_the_better_the_newer_it_is() {
        // The byte at offset `n` is written at second `n + 1`.
        let mut writes = Writes::new(0, 0.0);
        for second in 1..=100_000 {
            writes.add(second, second as f64, 0.0);
        }
        for age in [0, 1, 10, 1000, 20_000] {
            let offset = 99_999 - age;
            let time = (offset + 1) as f64;
            let earliest = writes.earliest_time_of(offset).unwrap();
            let latest = writes.latest_time_of(offset);
            assert!(earliest < time && time <= latest);
            assert!(latest - earliest <= 1.0 + 5.0 * age as f64, "{age}");
        }
    }
}
