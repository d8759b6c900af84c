//! Traces, network traffic and GPU counters: reading them, putting them on one clock, and exporting them.

pub(crate) mod chrome;
mod clocks;
mod counter;
mod cover;
pub(crate) mod dcgm;
mod export;
mod frame;
mod inspect;
mod json;
mod matching;
mod net;
mod paddle;
mod present;
mod present_counters;
mod scene;
mod sets;
mod straggler;
mod tables;
#[cfg(test)]
mod tests;
mod traffic;

use std::sync::Arc;

use joblens_report::Settings;

pub(crate) use self::chrome::Trace;
pub(crate) use self::dcgm::Gauges;
pub(crate) use self::export::plan as export_plan;
pub use self::export::{arguments_at, export_part};
pub(crate) use self::net::{NetReader, NetSamples, is_net_record};
pub use self::paddle::{PaddleGroup, write_paddle_trace};
pub(crate) use self::present::present;
pub use self::scene::Scene;
use crate::runs::Run;

/// All that has a place on a timeline, but for the logs.
pub(crate) struct Recordings<'a> {
    sets: Vec<sets::Set>,
    trainers: Vec<net::Trainer<'a>>,
    gauges: &'a [(&'a str, &'a Gauges)],
}

impl<'a> Recordings<'a> {
    pub(crate) fn of(
        traces: &[(&str, &Arc<Trace>)],
        net: &[(&'a str, &'a NetSamples)],
        gauges: &'a [(&'a str, &'a Gauges)],
        settings: &Settings,
    ) -> Self {
        Self { sets: sets::sets(traces, settings), trainers: net::trainers(net), gauges }
    }

    pub(crate) fn scenes(&self, runs: &[Run]) -> Vec<Scene> {
        scene::scenes(&self.sets, &self.trainers, self.gauges, runs)
    }
}
