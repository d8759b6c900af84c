//! Configurations in the order of their speed, for when none of them is the baseline.

use std::sync::Arc;

use joblens_report::settings::CompareSettings;

use super::batch::StepShape;
use super::comparison::{NoRatio, Ratio, unit_for_all_devices};
use super::configuration::Configuration;
use crate::common::stats::Estimate;
use crate::log_facts::Status;
use crate::log_facts::speed::Unit;
use crate::runs::Runs;

#[derive(Default)]
pub(crate) struct Standings {
    /// The largest comes first.
    pub leagues: Vec<League>,
    pub unranked: Vec<(Arc<Configuration>, Unranked)>,
}

/// Two or more configurations whose rates count the same work, with the fastest first.
pub(crate) struct League {
    pub unit: Unit,
    pub places: Vec<Placed>,
}

pub(crate) struct Placed {
    pub configuration: Arc<Configuration>,
    /// In the league's unit.
    pub rate: Estimate,
    /// Its rate over the fastest one's. The fastest has none.
    pub ratio: Option<Ratio>,
}

/// Why a configuration has no rank.
pub(crate) enum Unranked {
    Failed,
    NoRate(NoRatio),
    /// No other configuration counts the same work.
    Alone,
}

/// Rates are ranked together if they agree in this.
#[derive(Clone, PartialEq)]
struct Work {
    unit: Unit,
    /// It is there unless the rate is known for all devices together, in a unit of fixed size.
    gpus: Option<u64>,
    knows_batch: bool,
    /// It is there for a rate of steps.
    step_shape: Option<StepShape>,
}

impl Standings {
    pub(super) fn new(all: &[Arc<Configuration>], runs: &Runs, settings: &CompareSettings) -> Self {
        let mut standings = Self::default();
        let mut groups: Vec<(Work, Vec<&Arc<Configuration>>)> = Vec::new();
        for one in all {
            let work = match Work::of(one, runs) {
                Ok(work) => work,
                Err(reason) => {
                    standings.unranked.push((Arc::clone(one), reason));
                    continue;
                }
            };
            match groups.iter_mut().find(|(known, _)| *known == work) {
                Some((_, members)) => members.push(one),
                None => groups.push((work, vec![one])),
            }
        }
        for (work, members) in groups {
            match members[..] {
                [only] => standings.unranked.push((Arc::clone(only), Unranked::Alone)),
                _ => standings
                    .leagues
                    .push(League::new(work, &members, runs, settings)),
            }
        }
        let size = |league: &League| std::cmp::Reverse(league.places.len());
        standings.leagues.sort_by_key(size);
        standings
    }

    /// It counts from 1 within its league.
    pub(crate) fn rank_of(&self, configuration: &Configuration) -> Option<usize> {
        let is_own = |place: &Placed| place.configuration.name == configuration.name;
        let mut leagues = self.leagues.iter();
        leagues.find_map(|league| Some(league.places.iter().position(is_own)? + 1))
    }
}

impl Work {
    fn of(one: &Configuration, runs: &Runs) -> Result<Self, Unranked> {
        if one.status == Status::Failed {
            return Err(Unranked::Failed);
        }
        let unit = unit_for_all_devices(one, runs).map_err(Unranked::NoRate)?;
        let batch = one.measured.batch;
        let has_fixed_size = unit != Unit::steps() || batch.is_some_and(|batch| batch.is_global);
        Ok(Self {
            gpus: one.gpus.filter(|_| !has_fixed_size),
            knows_batch: batch.is_some(),
            step_shape: (unit == Unit::steps()).then_some(one.step_shape),
            unit: match one.devices() {
                Some(_) => unit,
                None => unit.for_one_device(),
            },
        })
    }
}

impl League {
    fn new(
        work: Work,
        members: &[&Arc<Configuration>],
        runs: &Runs,
        settings: &CompareSettings,
    ) -> Self {
        let samples = |one: &Configuration| one.measured.batch.map_or(1, |batch| batch.samples);
        let counts_samples = members
            .iter()
            .any(|one| samples(one) != samples(members[0]));
        let placed = |one: &&Arc<Configuration>| {
            let of_step = if counts_samples { samples(one) } else { 1 };
            let factor = one.devices().unwrap_or(1.0) * of_step as f64;
            Some(Placed {
                configuration: Arc::clone(one),
                rate: one.rate()?.times(factor),
                ratio: None,
            })
        };
        let mut places: Vec<Placed> = members.iter().filter_map(placed).collect();
        places.sort_by(|a, b| b.rate.value.total_cmp(&a.rate.value));
        if let [fastest, others @ ..] = &mut places[..] {
            for other in others {
                let [base, own] = [&fastest.configuration, &other.configuration];
                other.ratio = Ratio::new(base, own, runs, settings).ok();
            }
        }
        Self {
            unit: if counts_samples {
                Unit::samples()
            } else {
                work.unit
            },
            places,
        }
    }
}
