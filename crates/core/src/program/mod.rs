//! Paddle's programs and saved variables: what is in them, and whether they fit each other.

mod checks;
mod contents;
mod counters;
mod elements;
mod export;
mod json;
mod load;
mod model;
mod pir;
mod present;
mod proto;
pub(crate) mod recognise;
mod saved;
mod shelf;
mod study;
mod tensors;
#[cfg(test)]
mod tests;
mod types;

pub(crate) use self::export::download;
pub(crate) use self::json::to_json;
pub(crate) use self::load::read;
pub(crate) use self::model::Program;
pub(crate) use self::present::present;
pub use self::shelf::Shelf;
pub(crate) use self::study::Study;
pub(crate) use self::tensors::{Tensors, read as read_tensors};
