//! A parameter server's state: the keys of a Redis dump or a JSON dump, and questions about them.

mod format;

pub(crate) use self::format::StateFormat;

pub(crate) mod json;
pub(crate) mod json_dump;
pub(crate) mod load;
pub(crate) mod rdb;
pub(crate) mod store;
#[cfg(test)]
pub(crate) mod tests;
