//! TODO

pub(crate) mod incident;
pub(crate) mod metrics;
pub(crate) mod outcome;
pub(crate) mod speed;
pub(crate) mod step_axis;
