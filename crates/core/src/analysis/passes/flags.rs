//! What can be the matter with a pass.

use serde::Serialize;
use strum::VariantArray;

/// Its name is that in the JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, VariantArray)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) enum Flag {
    AucDrop,
    /// The COPC has moved away from 1.
    CalibrationShift,
    /// A metric is `nan` or `None`.
    NoValue,
    /// The pass has far fewer rows than usual.
    LowVolume,
    /// The pass has no rows.
    EmptyPass,
    /// All rows have the same label.
    OneClass,
    /// The line also counts the rows of earlier passes.
    NotReset,
    /// An earlier line is about the same day and pass.
    RepeatedAfterRestart,
}

impl Flag {
    /// Whether the model or its data is in doubt, and not just the bookkeeping.
    pub(super) fn is_trouble(self) -> bool {
        !matches!(self, Self::NotReset | Self::RepeatedAfterRestart)
    }

    /// Whether the job has something to mend. A restart alone is no fault.
    pub(crate) fn is_fault(self) -> bool {
        self != Self::RepeatedAfterRestart
    }
}

/// A flag that a pass has.
#[derive(Clone, Copy)]
pub(super) struct RaisedFlag {
    pub flag: Flag,
    /// The AUC, the COPC or the rows that were to be expected, for the flags that compare these.
    pub expected: Option<f64>,
}

impl From<Flag> for RaisedFlag {
    fn from(flag: Flag) -> Self {
        Self {
            flag,
            expected: None,
        }
    }
}
