//! What can be the matter with a pass.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flag {
    AucDrop,
    CalibrationShift,
    NoValue,
    LowVolume,
    EmptyPass,
    OneClass,
    NotReset,
    RepeatedAfterRestart,
}

impl Flag {
    pub(crate) const ALL: [Self; 8] = [
        Self::AucDrop,
        Self::CalibrationShift,
        Self::NoValue,
        Self::LowVolume,
        Self::EmptyPass,
        Self::OneClass,
        Self::NotReset,
        Self::RepeatedAfterRestart,
    ];

    /// For programs, and for people.
    pub(crate) fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::AucDrop => ("auc_drop", "AUC drop"),
            Self::CalibrationShift => ("calibration_shift", "COPC drift"),
            Self::NoValue => ("no_value", "no value"),
            Self::LowVolume => ("low_volume", "few rows"),
            Self::EmptyPass => ("empty_pass", "no rows"),
            Self::OneClass => ("one_class", "one label only"),
            Self::NotReset => ("not_reset", "not reset"),
            Self::RepeatedAfterRestart => ("repeated_after_restart", "repeated"),
        }
    }

    /// The model or its data is in doubt, and not just the bookkeeping.
    pub(crate) fn is_trouble(self) -> bool {
        !matches!(self, Self::NotReset | Self::RepeatedAfterRestart)
    }
}
