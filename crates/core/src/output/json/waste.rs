//! The JSON's `waste`, and what each of its `runs` used.

use serde::Serialize;

use crate::Analysis;
use crate::analysis::waste::{Cause, Parts, Usage};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Fields {
    /// The GPU-hours of all runs that did not go into kept training, the largest first.
    waste: Vec<Wasted>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Wasted {
    cause: Cause,
    gpu_hours: f64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct RunFields {
    /// The GPUs that it used. Each rank counts as one.
    devices: Option<u64>,
    /// Over all attempts, without the time between them.
    duration_s: Option<f64>,
    /// The duration times the devices.
    gpu_hours: Option<f64>,
    /// The rate of all devices together, if that is known.
    total_throughput: Option<Rate>,
    /// The GPU-hours that did not go into kept training, the largest first.
    waste: Vec<Wasted>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Rate {
    value: f64,
    unit: String,
}

pub(super) fn fields(analysis: &Analysis) -> Fields {
    Fields {
        waste: by_cause(&analysis.waste.total),
    }
}

impl RunFields {
    pub(super) fn new(usage: &Usage) -> Self {
        Self {
            devices: usage.devices,
            duration_s: usage.seconds,
            gpu_hours: usage.gpu_hours(),
            total_throughput: usage.total_rate.as_ref().map(|rate| Rate {
                value: rate.value,
                unit: rate.unit.to_string(),
            }),
            waste: usage.hours.as_ref().map(by_cause).unwrap_or_default(),
        }
    }
}

fn by_cause(parts: &Parts) -> Vec<Wasted> {
    let wasted = |cause| Wasted {
        cause,
        gpu_hours: parts[cause],
    };
    parts.causes().into_iter().map(wasted).collect()
}
