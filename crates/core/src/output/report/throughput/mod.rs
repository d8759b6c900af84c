//! The Throughput tab and its findings.
//!
//! Each run's [`Speed`] goes in. What comes out is the rates with their charts, then what disturbed
//! the runs and where their time went, and last how the logs were read.

mod axis;
mod charts;
mod disturbances;

pub(crate) mod notes;
pub(super) mod ranking;
mod rates;
mod reading;

use joblens_report::{Evidence, Tab};

use super::tab::TabContent;
use crate::Analysis;
use crate::log_facts::AnalysedLog;
use crate::log_facts::speed::Speed;
use crate::runs::Run;

/// A chart has at most as many curves as there are colours.
pub(super) const MAX_CURVES: usize = 8;

/// A run with the log that its throughput comes from.
#[derive(Clone, Copy)]
struct TimedRun<'a> {
    run: &'a Run,
    log: &'a AnalysedLog,
    speed: &'a Speed,
}

impl<'a> TimedRun<'a> {
    fn new(run: &'a Run) -> Option<Self> {
        let log = run.timed_log()?;
        Some(Self {
            run,
            log,
            speed: log.speed.as_ref()?,
        })
    }

    fn series_title(&self) -> &'a str {
        &self.log.metrics[self.speed.metric].title
    }

    /// The line at which the steady state begins.
    fn evidence(&self) -> Evidence {
        Evidence::new(
            &self.log.path,
            self.speed.line_of(self.speed.first_steady()),
        )
    }
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let runs = &analysis.runs.all;
    let settings = &analysis.settings.throughput;
    let mut content = TabContent::new(Tab::Throughput);
    let timed: Vec<TimedRun> = runs.iter().filter_map(TimedRun::new).collect();
    if !timed.is_empty() {
        rates::add(&timed, settings, &mut content);
        disturbances::add(&timed, &mut content);
    }
    content.add_table(reading::meaning_table(&timed));
    content.add_table(reading::loop_table(runs));
    content
}
