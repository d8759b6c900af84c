//! Bucket arrays as scan files hold them.

use serde::{Deserialize, Serialize};

use super::Arrays;

/// The values of stat_pos, stat_neg, sqrerr, abserr, prob, q, pos_num and ins_num, in this order.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredArrays([Vec<f64>; 8]);

impl From<Arrays> for StoredArrays {
    fn from(arrays: Arrays) -> Self {
        Self(arrays.0)
    }
}

impl StoredArrays {
    pub(super) fn restore(self) -> Option<Arrays> {
        let arrays = Arrays(self.0);
        (arrays.holds_counts() && !arrays.is_over_limit()).then_some(arrays)
    }
}
