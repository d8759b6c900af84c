//! The horizontal axis of the charts that follow a run.

use joblens_report::chart::Axis;
use joblens_report::settings::{ThroughputSettings, XAxis};

use crate::common::clock;
use crate::formats::log::Series;
use crate::log_facts::step_axis::{StepAxis, StepUnit};

const SECONDS_IN_MINUTE: f64 = 60.0;

/// The axis is time only if that was asked for and every series has it.
pub(super) fn choose<'a>(
    settings: &ThroughputSettings,
    series: impl IntoIterator<Item = &'a Series>,
) -> XAxis {
    let mut points = series
        .into_iter()
        .flat_map(|series| series.samples.points());
    if settings.x_axis == XAxis::Time && points.all(|point| point.time.is_finite()) {
        XAxis::Time
    } else {
        XAxis::Step
    }
}

/// Where the point at `index` lies on the axis.
pub(super) fn position(axis: XAxis, series: &Series, step_axis: &StepAxis, index: usize) -> f64 {
    match axis {
        XAxis::Step => step_axis.steps[index],
        XAxis::Time => {
            let points = series.samples.points();
            clock::between(points[0].time, points[index].time) / SECONDS_IN_MINUTE
        }
    }
}

pub(super) fn titled(axis: XAxis, unit: StepUnit) -> Axis {
    Axis::titled(match axis {
        XAxis::Step => unit.noun(),
        XAxis::Time => "wall clock (minutes since the first value)",
    })
}
