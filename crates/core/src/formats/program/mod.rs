//! TODO

mod format;

pub(crate) use self::format::{ProgramFormat, TensorsFormat};

pub(crate) mod elements;
pub(crate) mod load;
pub(crate) mod model;
pub(crate) mod pir;
pub(crate) mod proto;
pub(crate) mod recognise;
pub(crate) mod tensors;
pub(crate) mod types;
