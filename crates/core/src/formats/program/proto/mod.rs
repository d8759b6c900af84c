//! Paddle's ProgramDesc, in protobuf's binary form and in its text form.
//!
//! `binary` and `parse` read either form into a [`Message`](message::Message), `convert` makes a
//! [`Program`] of that, and `binary` and `print` write it out again. One `schema` drives them all.
//!
//! prost gives the keys and varints. Its reflection library is not used for the rest, because that
//! prints lists and floats unlike Python's protobuf, does not read unknown fields back from text,
//! puts no limit on the number of values, and does not say at which byte a program is broken.

mod binary;
mod convert;
mod message;
mod parse;
mod print;
mod schema;
mod text_losses;

use self::message::{Message, View};
use self::schema::{PROGRAM, TENSOR};
use super::{Dialect, Form, Layout, Program, prefixed};
use crate::source::{Problem, Problems};

pub(super) fn read_binary(bytes: &[u8], problems: &mut Problems) -> Result<Program, Problem> {
    let message = binary::decode(bytes, PROGRAM)?;
    to_program(&message, Form::Binary, None, problems)
}

pub(super) fn read_text(text: &[u8], problems: &mut Problems) -> Result<Program, Problem> {
    let parsed = parse::program(text)?;
    to_program(&parsed.message, Form::Text, parsed.dialect, problems)
}

fn to_program(
    message: &Message,
    form: Form,
    dialect: Option<Dialect>,
    problems: &mut Problems,
) -> Result<Program, Problem> {
    let view = View::new(message, PROGRAM);
    text_losses::report(view, problems);
    let mut program = convert::program(view, form, dialect)?;
    program.binary = Some(binary::encode(message));
    Ok(program)
}

/// Reads the description that stands before a saved tensor's elements.
pub(super) fn read_layout(bytes: &[u8]) -> Result<Layout, Problem> {
    let message =
        binary::decode(bytes, TENSOR).map_err(|cause| prefixed("in its description, ", cause))?;
    convert::layout(View::new(&message, TENSOR))
}

/// The text form of a binary program, with the names of one Paddle.
pub(crate) fn binary_to_text(bytes: &[u8], dialect: Dialect) -> Result<String, Problem> {
    let message = binary::decode(bytes, PROGRAM)?;
    Ok(print::format_message(View::new(&message, PROGRAM), dialect))
}
