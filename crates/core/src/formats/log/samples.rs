//! The values of one series, in bounded memory.
//!
//! A series is kept whole up to a cap. Past it, values pool by their offset in the file, in stretches whose width
//! follows from the file's size alone. So ranges that are read apart pool exactly as one pass does.

use serde::{Deserialize, Serialize};

/// This many further steps show that a job got past an error. One or two may have been under way.
const LATEST: usize = 3;

/// NaN stands for what the line did not say.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Point {
    pub offset: u64,
    pub line: u64,
    pub step: f64,
    pub epoch: f32,
    pub time: f64,
    pub value: f64,
}

/// The finite values of a stretch.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Aggregate {
    pub count: u64,
    pub sum: f64,
    pub min: f64,
    pub max: f64,
    /// Of the values above 0, for harmonic means.
    pub positive_count: u64,
    pub inverse_sum: f64,
}

impl Aggregate {
    pub(crate) const EMPTY: Self = Self {
        count: 0,
        sum: 0.0,
        min: f64::INFINITY,
        max: f64::NEG_INFINITY,
        positive_count: 0,
        inverse_sum: 0.0,
    };

    #[inline(always)]
    fn of(value: f64) -> Self {
        if !value.is_finite() {
            return Self::EMPTY;
        }
        let inverse_sum = if value > 0.0 { value.recip() } else { 0.0 };
        Self {
            count: 1,
            sum: value,
            min: value,
            max: value,
            positive_count: u64::from(value > 0.0),
            inverse_sum,
        }
    }

    #[inline(always)]
    pub(crate) fn with(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            min: if other.min < self.min {
                other.min
            } else {
                self.min
            },
            max: if other.max > self.max {
                other.max
            } else {
                self.max
            },
            positive_count: self.positive_count + other.positive_count,
            inverse_sum: self.inverse_sum + other.inverse_sum,
        }
    }

    pub(crate) fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    /// The pool of the reciprocals, given that all values are positive.
    fn inverted(self) -> Self {
        Self {
            sum: self.inverse_sum,
            inverse_sum: self.sum,
            min: self.max.recip(),
            max: self.min.recip(),
            ..self
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Samples {
    pub(super) cap: u64,
    seen: u64,
    first: Option<Point>,
    /// Once pooled, the last point of each stretch.
    points: Vec<Point>,
    /// Empty while the series is whole.
    pools: Vec<Aggregate>,
    /// A stretch is `1 << shift` bytes.
    shift: u32,
    /// The offsets of the last values, the latest first, which pooling would blur.
    latest: [u64; LATEST],
    /// The first of the values up to the last that are all NaN or infinite, and their number.
    bad_tail: Option<(Point, u64)>,
}

impl Samples {
    pub(super) fn new(cap: u64) -> Self {
        Self {
            cap,
            seen: 0,
            first: None,
            points: Vec::new(),
            pools: Vec::new(),
            shift: 0,
            latest: [0; LATEST],
            bad_tail: None,
        }
    }

    /// `size` is the file's, or 0 while that is not known.
    #[inline(always)]
    pub(super) fn push(&mut self, point: Point, size: u64) {
        self.seen += 1;
        self.latest = [point.offset, self.latest[0], self.latest[1]];
        if point.value.is_finite() {
            self.bad_tail = None;
        } else {
            self.bad_tail.get_or_insert((point, 0)).1 += 1;
        }
        if self.seen <= self.cap {
            self.first.get_or_insert(point);
            self.points.push(point);
            return;
        }
        if self.pools.is_empty() || point.offset >> self.shift >= self.cap / 2 {
            self.pool(size.max(point.offset + 1));
        }
        self.add(point, Aggregate::of(point.value));
    }

    #[inline(always)]
    fn add(&mut self, point: Point, pool: Aggregate) {
        match (self.points.last_mut(), self.pools.last_mut()) {
            (Some(last), Some(last_pool))
                if last.offset >> self.shift == point.offset >> self.shift =>
            {
                (*last, *last_pool) = (point, last_pool.with(pool));
            }
            _ => {
                self.points.push(point);
                self.pools.push(pool);
            }
        }
    }

    /// Pools into at most half the cap, if the series is past its cap.
    #[inline(never)]
    pub(super) fn pool(&mut self, size: u64) {
        let shift = size
            .div_ceil(self.cap / 2)
            .next_power_of_two()
            .trailing_zeros()
            .max(self.shift);
        if self.seen > self.cap && (self.pools.is_empty() || shift != self.shift) {
            let fine = Self {
                points: std::mem::take(&mut self.points),
                pools: std::mem::take(&mut self.pools),
                ..*self
            };
            self.shift = shift;
            fine.iter().for_each(|(point, pool)| self.add(*point, pool));
        }
    }

    pub(super) fn append(&mut self, later: &Self, lines_before: u64, size: u64) {
        let moved = |point: &Point| Point {
            line: point.line + lines_before,
            ..*point
        };
        self.first = self.first.or(later.first.as_ref().map(moved));
        self.seen += later.seen;
        let new = later.seen.min(LATEST as u64) as usize;
        self.latest.rotate_right(new);
        self.latest[..new].copy_from_slice(&later.latest[..new]);
        self.bad_tail = match (self.bad_tail, later.bad_tail) {
            (tail, _) if later.seen == 0 => tail,
            (Some((first, count)), Some((_, more))) if more == later.seen => {
                Some((first, count + more))
            }
            (_, tail) => tail.map(|(first, count)| (moved(&first), count)),
        };
        if self.seen <= self.cap {
            self.points.extend(later.points.iter().map(moved));
        } else {
            self.pool(size);
            later
                .iter()
                .for_each(|(point, pool)| self.add(moved(point), pool));
        }
    }

    pub(super) fn is_consistent(&self) -> bool {
        self.cap >= 2
            && self.shift < u64::BITS
            && (self.pools.is_empty() || self.pools.len() == self.points.len())
            && self
                .pools
                .iter()
                .all(|pool| pool.positive_count <= pool.count)
    }

    pub(super) fn coarsen(&mut self, cap: u64, size: u64) {
        self.cap = self.cap.min(cap);
        self.pool(size);
        self.points.shrink_to_fit();
    }

    /// An error before this offset is one that the job got past.
    pub(crate) fn recovered_until(&self) -> u64 {
        self.latest[LATEST - 1]
    }

    pub(crate) fn bad_tail(&self) -> Option<(Point, u64)> {
        self.bad_tail
    }

    pub(super) fn invert(&mut self) {
        self.points
            .iter_mut()
            .chain(&mut self.first)
            .for_each(|point| point.value = point.value.recip());
        self.pools
            .iter_mut()
            .for_each(|pool| *pool = pool.inverted());
    }

    /// Each point, with the values that it stands for.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Point, Aggregate)> {
        self.points
            .iter()
            .enumerate()
            .map(|(index, point)| (point, self.pool_at(index)))
    }

    pub(crate) fn pool_at(&self, index: usize) -> Aggregate {
        self.pools
            .get(index)
            .copied()
            .unwrap_or_else(|| Aggregate::of(self.points[index].value))
    }

    pub(crate) fn points(&self) -> &[Point] {
        &self.points
    }

    pub(crate) fn first(&self) -> Option<&Point> {
        self.first.as_ref()
    }

    pub(crate) fn last(&self) -> Option<&Point> {
        self.points.last()
    }

    pub(crate) fn len(&self) -> u64 {
        self.seen
    }

    pub(crate) fn is_pooled(&self) -> bool {
        !self.pools.is_empty()
    }

    pub(crate) fn total(&self) -> Aggregate {
        self.iter()
            .fold(Aggregate::EMPTY, |total, (_, pool)| total.with(pool))
    }
}
