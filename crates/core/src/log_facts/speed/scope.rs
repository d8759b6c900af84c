//! Whether a rate is one device's or all devices', and what the user says of that and of its unit.

use joblens_report::settings::{RateScope, ThroughputSettings};

use super::{Note, Speed, Unit};
use crate::formats::log::Scope;
use crate::formats::log::measure::Measure;
use crate::log_facts::metrics::Metric;

/// Two rates differ by a number of devices if their ratio is within this share of a whole number.
const WHOLE_NUMBER_SHARE: f64 = 0.01;

impl Speed {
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
}
