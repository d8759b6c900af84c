//! Gives a program to the reader of its form.

use std::io::Read;

use super::model::MAX_BYTES;
use super::recognise::{is_binary_program, is_listing};
use super::{Program, pir, prefixed, proto};
use crate::formats::in_memory::{read_at_most, without_byte_order_mark};
use crate::source::{Problem, Problems};

/// A control character among this many first bytes shows that a program is binary.
const BINARY_PROBE_BYTES: usize = 16;

const IS_LISTING: &str = "it is the listing that fleet_util's program_type_trans prints, which is \
    not protobuf text and cannot be read back; use the binary program that it was made from";

pub(super) fn program(stream: &mut dyn Read, problems: &mut Problems) -> Result<Program, Problem> {
    let Some(bytes) = read_at_most(stream, MAX_BYTES as u64)? else {
        let message = format!("a program may be {} MiB at most", MAX_BYTES >> 20);
        return Err(Problem::over_limit(message));
    };
    let content = without_byte_order_mark(&bytes);
    if is_listing(content) {
        return Err(Problem::unsupported(IS_LISTING));
    }
    let program = if is_binary(&bytes) {
        proto::read_binary(content, problems)
    } else {
        let text = without_trailing_zeros(content);
        match text.trim_ascii_start().first() {
            None => return Err(Problem::unsupported("it is empty")),
            Some(b'{') => pir::read(text),
            Some(_) => proto::read_text(text, problems),
        }
    };
    program
        .and_then(checked)
        .map_err(|cause| prefixed("it is no valid Paddle program: ", cause))
}

fn is_binary(bytes: &[u8]) -> bool {
    let mut start = bytes.iter().take(BINARY_PROBE_BYTES);
    is_binary_program(bytes) || start.any(|byte| *byte < b'\t')
}

/// A crash leaves zeros at the end of a file.
fn without_trailing_zeros(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., 0] = text {
        text = rest;
    }
    text
}

fn checked(program: Program) -> Result<Program, Problem> {
    if program.block_count == 0 {
        return Err(Problem::damaged("it has no blocks"));
    }
    if !program.names_fit_an_export() {
        let limit = MAX_BYTES >> 20;
        let message = format!("the names of its operators' inputs take over {limit} MiB");
        return Err(Problem::over_limit(message));
    }
    Ok(program)
}
