//! Runs side by side: repeats, comparisons, histories and sweeps.

mod changes;
mod comparison;
mod configuration;
mod history;
mod names;
mod present;
mod present_sweep;
mod sweep;
#[cfg(test)]
mod tests;

pub(crate) use self::changes::changes;
pub(crate) use self::comparison::{Comparison, comparisons};
pub(crate) use self::configuration::{Configuration, configurations};
pub(crate) use self::present::present;
pub use self::present::{CHANGES, COMPARISON};
pub use self::present_sweep::{PENDING, SWEEP};
pub(crate) use self::sweep::{Sweep, SweepCell};
