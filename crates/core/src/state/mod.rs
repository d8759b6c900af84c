//! A parameter server's state: the keys of a Redis dump or a JSON dump, and questions about them.

mod answer;
mod json;
mod json_dump;
mod load;
mod present;
mod query;
mod rdb;
mod store;
#[cfg(test)]
mod tests;
mod tree;

pub use self::answer::Answer;
pub(crate) use self::load::{is_dump, read};
pub(crate) use self::present::present;
pub use self::query::Query;
pub use self::store::{Entry, Store};
