//! The JSON's `passes`.

use crate::Analysis;
use serde_json::Value;

// TEMPORARY: each value needs a type.
#[derive(serde::Serialize)]
pub(super) struct Fields<'a> {
    passes: Value,
    #[serde(skip)]
    borrows: std::marker::PhantomData<&'a ()>,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    Fields {
        passes: (crate::analysis::passes::streams::to_json(&analysis.checkpoints.ledger.streams))
            .into(),
        borrows: std::marker::PhantomData,
    }
}
