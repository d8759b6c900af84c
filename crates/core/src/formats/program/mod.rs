//! Paddle's programs and saved variables.
//!
//! A program comes as a ProgramDesc, in protobuf's binary or text form (`proto`), or as Paddle 3's
//! JSON (`pir`). Each gives a [`Program`], which lists variables and operators. A file of saved
//! variables gives [`Tensors`], which has each tensor's layout and a summary of its numbers.

mod format;
mod model;
mod pir;
mod proto;
mod read;
mod recognise;
#[cfg(test)]
pub(crate) mod samples;
mod stored;
mod tensors;
#[cfg(test)]
mod tests;
mod types;

use joblens_report::text;

pub(crate) use self::format::{ProgramFormat, TensorsFormat};
pub(crate) use self::model::{
    Attribute, Form, Links, Operator, Program, Slot, Variable, arguments,
};
pub(crate) use self::proto::binary_to_text;
pub(crate) use self::recognise::{COMBINED_ENDING, is_program_name};
pub(crate) use self::tensors::{FIRST_VALUES, Tensor, Tensors, ValueRange};
pub(crate) use self::types::{Dialect, Layout, Type};
use crate::source::Problem;

/// The same problem, with words before its message that say where it is.
fn prefixed(prefix: impl Into<String>, problem: Problem) -> Problem {
    Problem {
        message: text![prefix.into(), problem.message],
        ..problem
    }
}
