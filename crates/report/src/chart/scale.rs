//! The mapping between data and pixels along one axis.

use super::Span;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub span: Span,
    pub pixels: Span,
    pub log: bool,
}

impl Scale {
    fn straight(&self, value: f64) -> f64 {
        if self.log {
            value.max(f64::MIN_POSITIVE).log10()
        } else {
            value
        }
    }

    pub fn to_pixel(&self, value: f64) -> f64 {
        let [from, to] = self.span.map(|end| self.straight(end));
        self.pixels[0]
            + (self.straight(value) - from) / (to - from) * (self.pixels[1] - self.pixels[0])
    }

    pub fn to_value(&self, pixel: f64) -> f64 {
        let [from, to] = self.span.map(|end| self.straight(end));
        let straight =
            from + (pixel - self.pixels[0]) / (self.pixels[1] - self.pixels[0]) * (to - from);
        if self.log {
            10f64.powf(straight)
        } else {
            straight
        }
    }

    /// Round values, about `spacing` pixels apart or more.
    pub fn ticks(&self, spacing: f64) -> Vec<f64> {
        let most = ((self.pixels[1] - self.pixels[0]).abs() / spacing).clamp(2.0, 20.0);
        let [from, to] = self.span;
        let decades = self.straight(to) - self.straight(from);
        if self.log && decades >= 0.7 {
            let mantissas: &[f64] = if decades * 3.0 <= most + 2.0 {
                &[1.0, 2.0, 5.0]
            } else {
                &[1.0]
            };
            let powers = (self.straight(from).floor() as i32
                ..=self.straight(to).ceil().min(308.0) as i32)
                .step_by((decades / most).ceil().max(1.0) as usize);
            let ticks = powers.flat_map(|power| {
                mantissas
                    .iter()
                    .map(move |mantissa| mantissa * 10f64.powi(power))
            });
            return ticks.filter(|tick| (from..=to).contains(tick)).collect();
        }
        let least = (to - from) / most;
        let unit = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .into_iter()
            .map(|factor| factor * unit)
            .find(|step| *step >= least * 0.8);
        let Some(step) = step.filter(|step| step.is_normal()) else {
            return Vec::new();
        };
        let ticks = (0..32).map(|index| ((from / step).ceil() + f64::from(index)) * step);
        ticks.take_while(|tick| *tick <= to + step * 1e-9).collect()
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
