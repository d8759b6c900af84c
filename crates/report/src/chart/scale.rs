//! The mapping between data and pixels along one axis.

use super::Span;

/// How many ticks an axis aims for, however short or long it is.
const MIN_TICKS: f64 = 2.0;
const MAX_TICKS: f64 = 20.0;
/// A logarithmic axis of fewer decades is almost straight, and gets evenly spaced ticks.
const MIN_DECADES: f64 = 0.7;
/// A round step may be this share of the step that was asked for.
const STEP_TOLERANCE: f64 = 0.8;
/// Ends the ticks of an axis whose step is too small to change its numbers.
const MAX_EVEN_TICKS: u32 = 32;

/// The multiples of a power of ten that a logarithmic axis has ticks for, if there is room.
const DECADE_FACTORS: [f64; 3] = [1.0, 2.0, 5.0];
/// There is room if that gives at most this many ticks more than were asked for.
const MAX_EXTRA_TICKS: f64 = 2.0;
/// The share of a step by which rounding may put the last tick past the end.
const ROUNDING_ERROR: f64 = 1e-9;

/// Maps the values of `span` to `pixels`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub span: Span,
    pub pixels: Span,
    pub log: bool,
}

impl Scale {
    /// The value, or its logarithm, so that pixels are proportional to it.
    fn linearized(&self, value: f64) -> f64 {
        if self.log {
            value.max(f64::MIN_POSITIVE).log10()
        } else {
            value
        }
    }

    pub fn to_pixel(&self, value: f64) -> f64 {
        let [from, to] = self.span.map(|end| self.linearized(end));
        let [first_pixel, last_pixel] = self.pixels;
        let share = (self.linearized(value) - from) / (to - from);
        first_pixel + share * (last_pixel - first_pixel)
    }

    pub fn to_value(&self, pixel: f64) -> f64 {
        let [from, to] = self.span.map(|end| self.linearized(end));
        let [first_pixel, last_pixel] = self.pixels;
        let share = (pixel - first_pixel) / (last_pixel - first_pixel);
        let linear = from + share * (to - from);
        if self.log { 10f64.powf(linear) } else { linear }
    }

    /// Round values, about `spacing` pixels apart or more.
    pub fn ticks(&self, spacing: f64) -> Vec<f64> {
        let length = (self.pixels[1] - self.pixels[0]).abs();
        let count = (length / spacing).clamp(MIN_TICKS, MAX_TICKS);
        let [from, to] = self.span.map(|end| self.linearized(end));
        if self.log && to - from >= MIN_DECADES {
            self.decade_ticks(count)
        } else {
            self.even_ticks(count)
        }
    }

    /// About `count` powers of ten, with their doubles and fivefolds if there is room.
    fn decade_ticks(&self, count: f64) -> Vec<f64> {
        let [from, to] = self.span.map(|end| self.linearized(end));
        let decades = to - from;
        let has_room = decades * DECADE_FACTORS.len() as f64 <= count + MAX_EXTRA_TICKS;
        let factors: &[f64] = if has_room { &DECADE_FACTORS } else { &[1.0] };
        let first_power = from.floor() as i32;
        let last_power = to.ceil().min(f64::MAX_10_EXP.into()) as i32;
        let step = (decades / count).ceil().max(1.0) as usize;
        let mut ticks = Vec::new();
        for power in (first_power..=last_power).step_by(step) {
            ticks.extend(factors.iter().map(|factor| factor * 10f64.powi(power)));
        }
        ticks.retain(|tick| (self.span[0]..=self.span[1]).contains(tick));
        ticks
    }

    /// About `count` multiples of 1, 2 or 5 times a power of ten.
    fn even_ticks(&self, count: f64) -> Vec<f64> {
        let [from, to] = self.span;
        let wanted_step = (to - from) / count;
        let unit = 10f64.powf(wanted_step.log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .into_iter()
            .map(|factor| factor * unit)
            .find(|step| *step >= wanted_step * STEP_TOLERANCE);
        let Some(step) = step.filter(|step| step.is_normal()) else {
            return Vec::new();
        };
        let first_multiple = (from / step).ceil();
        let end = to + step * ROUNDING_ERROR;
        (0..MAX_EVEN_TICKS)
            .map(|index| (first_multiple + f64::from(index)) * step)
            .take_while(|tick| *tick <= end)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn log_scales_map_both_ways_and_tick_at_decades() {
        let scale = Scale {
            span: [0.001, 10.0],
            pixels: [400.0, 0.0],
            log: true,
        };
        assert!((scale.to_pixel(0.1) - 200.0).abs() < 1e-9);
        assert!((scale.to_value(100.0) - 1.0).abs() < 1e-9);
        assert_eq!(scale.ticks(80.0), [0.001, 0.01, 0.1, 1.0, 10.0]);
    }

    #[test]
    fn linear_ticks_are_round() {
        let scale = Scale {
            span: [3.0, 98.0],
            pixels: [0.0, 500.0],
            log: false,
        };
        assert_eq!(scale.ticks(100.0), [20.0, 40.0, 60.0, 80.0]);
    }
}
