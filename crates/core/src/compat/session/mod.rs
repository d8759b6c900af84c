//! The questions of smpl's `session.py`.
//!
//! [`load`] reads the [`Keyspace`] of a dump, or a host builds one from a running server. A
//! [`Query`] then gives an [`Answer`], which is written for a terminal or as JSON.

mod answer;
mod load;
mod query;

pub use self::answer::Answer;
pub use self::load::{Loaded, load};
pub use self::query::Query;
pub use crate::formats::state::{Entry, Keyspace};
