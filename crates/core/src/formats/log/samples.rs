//! The values of one series, in bounded memory.
//!
//! A series is kept exactly up to its capacity. Past that it is *pooled*: the file is divided into
//! buckets of equally many bytes, and each bucket keeps its last point and an [`Aggregate`]. The
//! width of a bucket follows from the file's size alone, so ranges that are read apart are pooled
//! exactly as one pass is. Where the step goes back or the value leaps, the points on both sides
//! stay apart, so that a restart, a spike or a NaN keeps its step and its line.

use std::mem::take;

use serde::{Deserialize, Serialize};

use super::series::Cadence;

/// This many further steps show that a job got past an error. One or two may have been under way.
pub(crate) const STEPS_TO_RECOVER: usize = 3;

/// A value leaps if it is this many times the one before, or the one before is this many times it.
const LEAP_FACTOR: f64 = 3.0;
/// A bucket is cut at a leap only while it has fewer points than this.
const MAX_POINTS_FOR_LEAPS: usize = 4;
/// The same for a step that goes back or a first NaN, which leaps must leave room for.
const MAX_POINTS_IN_BUCKET: usize = 8;

/// One value and where it was printed. NaN stands for what the line did not say.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Point {
    pub offset: u64,
    pub line: u64,
    pub step: f64,
    /// The 100 of `step 5/100`.
    pub total: f32,
    pub epoch: f32,
    pub time: f64,
    pub value: f64,
}

impl Point {
    pub(crate) fn is_at_total(&self) -> bool {
        self.step as f32 == self.total
    }

    pub(super) fn cadence(&self) -> Cadence {
        Cadence::of(self.step.is_finite(), self.epoch.is_finite())
    }

    /// Whether the step goes back after this point, or the value turns NaN.
    #[inline(always)]
    fn breaks_off_before(&self, next: &Self) -> bool {
        next.step < self.step || (!next.value.is_finite() && self.value.is_finite())
    }

    #[inline(always)]
    fn leaps_to(&self, next: &Self) -> bool {
        let (own, other) = (self.value.abs(), next.value.abs());
        other > LEAP_FACTOR * own || own > LEAP_FACTOR * other
    }

    /// The same point, in a file that has this many more lines before it.
    pub(super) fn moved_down(self, lines: u64) -> Self {
        Self {
            line: self.line + lines,
            ..self
        }
    }
}

/// A summary of some finite values.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Aggregate {
    pub count: u64,
    pub sum: f64,
    pub min: f64,
    pub max: f64,
    /// How many of the values are above 0.
    pub positive_count: u64,
    /// The sum of the reciprocals of those, for harmonic means.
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
    fn from_value(value: f64) -> Self {
        if !value.is_finite() {
            return Self::EMPTY;
        }
        Self {
            count: 1,
            sum: value,
            min: value,
            max: value,
            positive_count: u64::from(value > 0.0),
            inverse_sum: if value > 0.0 { value.recip() } else { 0.0 },
        }
    }

    /// The summary of the values of both.
    #[inline(always)]
    pub(crate) fn with(self, other: Self) -> Self {
        // `f64::min` and `f64::max` are slower, since they must handle NaN.
        let lesser = |own: f64, other: f64| if other < own { other } else { own };
        let greater = |own: f64, other: f64| if other > own { other } else { own };
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            min: lesser(self.min, other.min),
            max: greater(self.max, other.max),
            positive_count: self.positive_count + other.positive_count,
            inverse_sum: self.inverse_sum + other.inverse_sum,
        }
    }

    pub(crate) fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    /// The summary of the values times a positive factor.
    pub(crate) fn times(self, factor: f64) -> Self {
        Self {
            sum: self.sum * factor,
            min: self.min * factor,
            max: self.max * factor,
            inverse_sum: self.inverse_sum / factor,
            ..self
        }
    }

    /// The summary of the reciprocals, given that all values are positive.
    pub(crate) fn inverted(self) -> Self {
        Self {
            sum: self.inverse_sum,
            inverse_sum: self.sum,
            min: self.max.recip(),
            max: self.min.recip(),
            ..self
        }
    }
}

/// The values at the end of a series that are all NaN or infinite.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct NonFiniteTail {
    pub first: Point,
    pub count: u64,
}

/// The points of a series, exact or pooled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Samples {
    /// How many values are kept exactly. A pooled series has at most half as many buckets.
    pub(super) capacity: u64,
    /// How many values there were.
    pub(super) count: u64,
    pub(super) first: Option<Point>,
    /// Every point, or the last point of each bucket once the series is pooled.
    pub(super) points: Vec<Point>,
    /// One for each bucket. It is empty while the series is exact.
    pub(super) aggregates: Vec<Aggregate>,
    /// A bucket is `1 << bucket_bits` bytes wide.
    pub(super) bucket_bits: u32,
    /// The offsets of the last values, the latest first, which pooling would lose.
    pub(super) latest_offsets: [u64; STEPS_TO_RECOVER],
    pub(super) non_finite_tail: Option<NonFiniteTail>,
}

impl Samples {
    pub(super) fn new(capacity: u64) -> Self {
        Self {
            capacity,
            count: 0,
            first: None,
            points: Vec::new(),
            aggregates: Vec::new(),
            bucket_bits: 0,
            latest_offsets: [0; STEPS_TO_RECOVER],
            non_finite_tail: None,
        }
    }

    /// Adds a point. `size` is the file's, or 0 while that is not known.
    #[inline(always)]
    pub(super) fn push(&mut self, point: Point, size: u64) {
        self.count += 1;
        let [latest, second_latest, _] = self.latest_offsets;
        self.latest_offsets = [point.offset, latest, second_latest];
        if point.value.is_finite() {
            self.non_finite_tail = None;
        } else {
            let new_tail = NonFiniteTail {
                first: point,
                count: 0,
            };
            self.non_finite_tail.get_or_insert(new_tail).count += 1;
        }
        if self.count <= self.capacity {
            self.first.get_or_insert(point);
            self.points.push(point);
            return;
        }
        if !self.is_pooled() || point.offset >> self.bucket_bits >= self.max_buckets() {
            self.pool(size.max(point.offset + 1));
        }
        self.add_to_bucket(point, Aggregate::from_value(point.value));
    }

    #[inline(always)]
    fn add_to_bucket(&mut self, point: Point, aggregate: Aggregate) {
        let bucket = point.offset >> self.bucket_bits;
        // The very first point stays apart, since a range cannot know what came before it.
        if let [.., before, last] = &self.points[..]
            && last.offset >> self.bucket_bits == bucket
            && let Some(pool) = self.aggregates.last()
        {
            // Only single values show what happened between two lines.
            let is_cut = aggregate.count <= 1 && self.has_room_to_cut(last, &point, 0);
            // The value after a cut stays single, so that a wider bucket finds the same cut.
            let follows_cut = pool.count <= 1 && self.has_room_to_cut(before, last, 1);
            if !is_cut && !follows_cut {
                let at = self.points.len() - 1;
                self.aggregates[at] = pool.with(aggregate);
                self.points[at] = point;
                return;
            }
        }
        self.points.push(point);
        self.aggregates.push(aggregate);
    }

    /// Whether two neighbours should stay apart, and the last bucket has room for that. `spare`
    /// more points than usual may be in it.
    #[inline(always)]
    fn has_room_to_cut(&self, earlier: &Point, later: &Point, spare: usize) -> bool {
        let bucket = later.offset >> self.bucket_bits;
        if earlier.breaks_off_before(later) {
            self.has_fewer_points(bucket, MAX_POINTS_IN_BUCKET + spare)
        } else {
            // The room is tested first, since the leaps of a noisy series cannot be predicted.
            self.has_fewer_points(bucket, MAX_POINTS_FOR_LEAPS + spare) && earlier.leaps_to(later)
        }
    }

    /// Whether the last bucket has fewer than `count` points.
    #[inline(always)]
    fn has_fewer_points(&self, bucket: u64, count: usize) -> bool {
        // The very first point does not count, since it is kept apart for another reason.
        let earliest = self.points.len().checked_sub(count).filter(|at| *at > 0);
        earliest.is_none_or(|at| self.points[at].offset >> self.bucket_bits != bucket)
    }

    #[inline(always)]
    fn max_buckets(&self) -> u64 {
        self.capacity / 2
    }

    /// The `bucket_bits` for a file of this size. Buckets never get narrower.
    fn bucket_bits_for(&self, size: u64) -> u32 {
        let width = size.div_ceil(self.max_buckets()).next_power_of_two();
        width.trailing_zeros().max(self.bucket_bits)
    }

    /// Whether the series is past its capacity, and not yet in the buckets of a file of this size.
    pub(super) fn needs_pooling(&self, size: u64) -> bool {
        self.count > self.capacity
            && (!self.is_pooled() || self.bucket_bits_for(size) != self.bucket_bits)
    }

    /// Pools the series for a file of this size, if it needs that.
    #[inline(never)]
    pub(super) fn pool(&mut self, size: u64) {
        if !self.needs_pooling(size) {
            return;
        }
        let finer = Self {
            points: take(&mut self.points),
            aggregates: take(&mut self.aggregates),
            ..*self
        };
        self.bucket_bits = self.bucket_bits_for(size);
        for (point, aggregate) in finer.iter() {
            self.add_to_bucket(*point, aggregate);
        }
    }

    /// Takes the samples of the range that follows.
    pub(super) fn append(&mut self, later: &Self, lines_before: u64, size: u64) {
        if later.count == 0 {
            return self.pool(size);
        }
        let moved = |point: &Point| point.moved_down(lines_before);
        self.first = self.first.or(later.first.as_ref().map(moved));
        self.count += later.count;

        let newer = later.count.min(STEPS_TO_RECOVER as u64) as usize;
        self.latest_offsets.rotate_right(newer);
        self.latest_offsets[..newer].copy_from_slice(&later.latest_offsets[..newer]);

        self.non_finite_tail = later
            .non_finite_tail
            .map(|tail| match self.non_finite_tail {
                Some(earlier) if tail.count == later.count => NonFiniteTail {
                    first: earlier.first,
                    count: earlier.count + tail.count,
                },
                _ => NonFiniteTail {
                    first: moved(&tail.first),
                    count: tail.count,
                },
            });

        if self.count <= self.capacity {
            self.points.extend(later.points.iter().map(moved));
        } else {
            self.pool(size);
            for (point, aggregate) in later.iter() {
                self.add_to_bucket(moved(point), aggregate);
            }
        }
    }

    /// Samples of the same kind with other points, which must be in the order of the file.
    pub(super) fn with_points(&self, points: impl IntoIterator<Item = (Point, Aggregate)>) -> Self {
        let mut samples = Self::new(u64::MAX);
        let mut aggregates = Vec::new();
        for (point, aggregate) in points {
            samples.push(point, 0);
            aggregates.push(aggregate);
        }
        if aggregates.iter().any(|aggregate| aggregate.count > 1) {
            let counts = aggregates.iter().map(|aggregate| aggregate.count.max(1));
            samples.count = counts.sum();
            samples.aggregates = aggregates;
            if samples.latest_offsets[0] == self.latest_offsets[0] {
                samples.latest_offsets = self.latest_offsets;
                samples.non_finite_tail = self.non_finite_tail;
            }
        }
        samples
    }

    /// Changes all but the offset and the value of each point.
    pub(super) fn change_points(&mut self, change: &mut dyn FnMut(Point) -> Point) {
        let tail = self.non_finite_tail.as_mut().map(|tail| &mut tail.first);
        for point in self.first.iter_mut().chain(&mut self.points).chain(tail) {
            *point = change(*point);
        }
    }

    /// Lowers the capacity, and frees the memory that this saves.
    pub(super) fn coarsen(&mut self, capacity: u64, size: u64) {
        self.capacity = self.capacity.min(capacity);
        self.pool(size);
        self.points.shrink_to_fit();
    }

    /// Replaces each value by its reciprocal.
    pub(super) fn invert(&mut self) {
        for point in self.points.iter_mut().chain(&mut self.first) {
            point.value = point.value.recip();
        }
        for aggregate in &mut self.aggregates {
            *aggregate = aggregate.inverted();
        }
    }

    /// An error before this offset is one that the job got past.
    pub(crate) fn recovered_until(&self) -> u64 {
        self.latest_offsets[STEPS_TO_RECOVER - 1]
    }

    /// If the series ends in values that are NaN or infinite, the first of them and their number.
    pub(crate) fn bad_tail(&self) -> Option<(Point, u64)> {
        self.non_finite_tail.map(|tail| (tail.first, tail.count))
    }

    /// Each point, with the values that it stands for.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Point, Aggregate)> {
        self.points
            .iter()
            .enumerate()
            .map(|(index, point)| (point, self.pool_at(index)))
    }

    /// The values that the point at `index` stands for.
    pub(crate) fn pool_at(&self, index: usize) -> Aggregate {
        match self.aggregates.get(index) {
            Some(aggregate) => *aggregate,
            None => Aggregate::from_value(self.points[index].value),
        }
    }

    pub(crate) fn points(&self) -> &[Point] {
        &self.points
    }

    /// The very first point, which `points` lacks once the series is pooled.
    pub(crate) fn first(&self) -> Option<&Point> {
        self.first.as_ref()
    }

    pub(crate) fn last(&self) -> Option<&Point> {
        self.points.last()
    }

    /// How many values there were, kept exactly or not.
    pub(crate) fn len(&self) -> u64 {
        self.count
    }

    #[inline(always)]
    pub(crate) fn is_pooled(&self) -> bool {
        !self.aggregates.is_empty()
    }

    /// The summary of all finite values.
    pub(crate) fn total(&self) -> Aggregate {
        let aggregates = self.iter().map(|(_, aggregate)| aggregate);
        aggregates.fold(Aggregate::EMPTY, Aggregate::with)
    }
}
