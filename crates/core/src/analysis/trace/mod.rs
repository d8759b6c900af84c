//! Traces, network traffic and GPU counters: reading them, putting them on one clock, and exporting them.

pub(crate) mod clocks;
mod log_marks;
pub(crate) mod matching;
pub(crate) mod scene;
pub(crate) mod sets;
pub(crate) mod straggler;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod traffic;

use crate::analysis::legacy::{leak, leaked};
use crate::formats::ParsedFile;
use std::sync::Arc;

use joblens_report::Settings;

use self::scene::Scene;
use crate::formats::dcgm::Gauges;
use crate::formats::net;
use crate::formats::net::NetSamples;
use crate::formats::trace::Trace;
use crate::runs::Run;

/// All that has a place on a timeline, but for the logs.
pub(crate) struct Recordings<'a> {
    pub sets: Vec<sets::Set>,
    pub trainers: Vec<net::Trainer<'a>>,
    pub gauges: &'a [(&'a str, &'a Gauges)],
}

impl<'a> Recordings<'a> {
    pub(crate) fn of(
        traces: &[(&str, &Arc<Trace>)],
        net: &[(&'a str, &'a NetSamples)],
        gauges: &'a [(&'a str, &'a Gauges)],
        settings: &Settings,
    ) -> Self {
        Self {
            sets: sets::sets(traces, settings),
            trainers: net::trainers(net),
            gauges,
        }
    }
}

// TEMPORARY: it must own its result.
pub(crate) struct Traces {
    pub recordings: Recordings<'static>,
    pub scenes: Vec<Scene>,
}

impl Traces {
    pub(crate) fn new(
        files: &[Arc<ParsedFile>],
        runs: &crate::runs::Runs,
        health: &super::health::Health,
        settings: &Settings,
    ) -> Self {
        let traces: Vec<_> = leaked::<crate::formats::trace::TraceFormat>(files)
            .iter()
            .flat_map(|(path, traces)| traces.iter().map(|trace| (*path, trace)))
            .collect();
        let recordings = Recordings::of(
            &traces,
            leaked::<crate::formats::net::NetFormat>(files),
            leaked::<crate::formats::dcgm::DcgmFormat>(files),
            settings,
        );
        let mut scenes = scene::scenes(&recordings.sets, &recordings.trainers, recordings.gauges);
        for scene in &mut scenes {
            log_marks::add(scene, runs, health);
        }
        Self { recordings, scenes }
    }
}
