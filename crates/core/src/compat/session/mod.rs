//! The questions of smpl's `session.py`.

pub(crate) mod answer;
pub(crate) mod query;

pub use self::answer::Answer;
pub use self::query::Query;
pub use crate::formats::state::store::{Entry, Store};
