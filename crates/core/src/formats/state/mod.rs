//! The state of smpl's parameter server.
//!
//! A Redis or Valkey snapshot (`rdb`) or a JSON dump (`json_dump`) goes in, and a [`Keyspace`]
//! comes out: every key with its type and expiry, and the text of those that are strings. Values
//! stay text, and [`Json`] looks into one when it is asked for.

mod format;
mod json;
mod json_dump;
mod keyspace;
mod rdb;
mod read;
mod smpl;
mod stored;
#[cfg(test)]
mod tests;

pub(crate) use self::format::StateFormat;
pub(crate) use self::json::{Json, Style, json_string};
pub use self::keyspace::{Entry, Keyspace};
pub(crate) use self::read::{is_dump, read_dump};
pub(crate) use self::smpl::{EdgeCount, hidden_properties};
