//! What a rate counts: its unit, and whether it is one device's or all devices'. The user may
//! correct both.

use joblens_report::settings::{RateScope, ThroughputSettings};

use super::method::Method;
use super::{Note, Speed, Unit};
use crate::common::words::words;
use crate::formats::log::measure::{Measure, Work};
use crate::formats::log::{Role, Scope};
use crate::log_facts::metrics::Metric;
use crate::log_facts::step_axis::StepUnit;

/// Two rates differ by a number of devices if their ratio is within this share of a whole number.
const WHOLE_NUMBER_SHARE: f64 = 0.01;

impl Speed {
    pub(super) fn set_unit(&mut self, metric: &Metric, measure: &Measure, method: Method) {
        let uses_values = method != Method::Timestamps;
        let is_bar = self.series.name.role == Role::Bar;
        let is_step_time = matches!(
            measure,
            Measure::Time {
                is_explicit: true,
                ..
            }
        );
        match measure {
            Measure::Rate { unit, work, .. } if uses_values => {
                self.unit = Unit::from_spelling(unit);
                self.is_in_seconds = *work == Work::Steps;
            }
            Measure::Other | Measure::Loss | Measure::DataWait { .. } if uses_values => {
                self.unit = Unit::unknown(&metric.title);
                self.notes.push(Note::NotKnownAsRate);
            }
            _ if self.step_axis.unit == StepUnit::Epoch
                && (!is_step_time || !uses_values || is_bar) =>
            {
                self.unit = Unit::epochs();
            }
            _ if self.step_axis.counts_samples(&self.series)
                && !matches!(method, Method::Logged(_)) =>
            {
                self.unit = Unit::samples();
            }
            _ => {
                self.unit = Unit::steps();
                self.is_in_seconds = true;
            }
        }
        if self.is_in_seconds {
            // All ranks take the same steps.
            self.scope = Scope::Global;
        } else if self.unit.is_per_device() {
            self.scope = Scope::Device;
        }
    }

    /// Of two rates of the same work on one line, of which one is a multiple of the other, the
    /// smaller is one device's.
    pub(super) fn settle_scope(&mut self, metrics: &[Metric]) {
        if self.scope != Scope::Unknown {
            return;
        }
        let own_unit = self.unit.for_all_devices();
        let ratio_to = |other: &Metric| {
            let Measure::Rate { unit, .. } = &other.measure else {
                return None;
            };
            let is_same_work = Unit::from_spelling(unit).for_all_devices() == own_unit;
            let (own, theirs) = (self.series.samples.last()?, other.main().samples.last()?);
            let mean_ratio =
                self.series.samples.total().mean() / other.main().samples.total().mean();
            let ratio = own.value / theirs.value;
            let is_constant = (ratio / mean_ratio - 1.0).abs() < WHOLE_NUMBER_SHARE;
            (is_same_work && own.offset == theirs.offset && is_constant).then_some(ratio)
        };
        let is_devices = |ratio: f64| {
            ratio.round() >= 2.0 && (ratio / ratio.round() - 1.0).abs() < WHOLE_NUMBER_SHARE
        };
        for ratio in metrics.iter().filter_map(ratio_to) {
            if is_devices(ratio) {
                self.scope = Scope::Global;
            } else if is_devices(ratio.recip()) {
                self.scope = Scope::Device;
            }
        }
    }

    pub(super) fn apply_users_unit(&mut self, path: &str, settings: &ThroughputSettings) {
        if let Some(spelling) = settings.unit.get(path, None) {
            self.unit = Unit::from_user(spelling);
            self.is_in_seconds = self.unit == Unit::steps();
            self.notes.retain(|note| *note != Note::NotKnownAsRate);
        }
        let scope = match settings.scope.get(path, None) {
            Some(RateScope::Global) => Scope::Global,
            Some(RateScope::PerDevice) => Scope::Device,
            Some(RateScope::PerThread) => Scope::Thread,
            Some(RateScope::AsLogged) => Scope::Unknown,
            None if self.unit.is_per_device() => Scope::Device,
            None => return,
        };
        self.scope = scope;
        if scope != Scope::Device {
            self.unit = self.unit.for_all_devices();
        }
    }

    /// Turns a rate of steps into one of samples, if the user or the log gives the batch size.
    pub(super) fn convert_to_samples(
        &mut self,
        path: &str,
        settings: &ThroughputSettings,
        metrics: &[Metric],
    ) {
        if !self.is_in_seconds {
            return;
        }
        let given = settings.batch_size.get(path, None).copied();
        let given = given.filter(|size| *size > 0.0);
        if let Some(batch_size) = given.or_else(|| global_batch_size(metrics)) {
            self.unit = Unit::samples();
            self.batch_size = Some(batch_size);
            self.notes.push(Note::ConvertedToSamples { batch_size });
        }
    }
}

/// The batch size, if the log says that it is global and it never changes. A plain `batch_size` may
/// be one device's.
fn global_batch_size(metrics: &[Metric]) -> Option<f64> {
    const LABEL: &str = "global batch size";
    let is_constant = |metric: &Metric| metric.total.min == metric.total.max;
    let is_ramped = |metric: &Metric| metric.name.label == LABEL && !is_constant(metric);
    if metrics.iter().any(is_ramped) {
        return None;
    }
    let mut sizes = metrics
        .iter()
        .filter(|metric| is_constant(metric) && metric.total.min >= 1.0)
        .filter(|metric| words(&metric.name.label).join(" ").ends_with(LABEL))
        .map(|metric| metric.total.min);
    let first = sizes.next()?;
    sizes.all(|size| size == first).then_some(first)
}
