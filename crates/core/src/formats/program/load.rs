//! Gives a program to the reader of its form.

use std::io::Read;

use joblens_report::text::counted;

use super::model::{Form, MAX_BYTES, Program};
use super::pir;
use super::proto::print::Oddities;
use super::proto::{binary, desc, parse, schema};
use super::recognise::{is_binary_program, is_listing};
use crate::source::Problems;

pub(crate) fn read(stream: &mut dyn Read, problems: &mut Problems) -> Result<Program, String> {
    let mut bytes = Vec::new();
    stream
        .take(MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| error.to_string())?;
    if bytes.len() > MAX_BYTES {
        return Err(format!("a program may be {} MiB at most", MAX_BYTES >> 20));
    }
    let text = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes);
    if is_listing(text) {
        return Err("it is the listing that fleet_util's program_type_trans prints, which is not protobuf text and \
                    cannot be read back; use the binary program that it was made from"
            .into());
    }
    let is_binary = is_binary_program(&bytes) || bytes.iter().take(16).any(|byte| *byte < b'\t');
    // A crash leaves zeros at the end of a file.
    let padding = if is_binary {
        0
    } else {
        text.iter().rev().take_while(|byte| **byte == 0).count()
    };
    let text = &text[..text.len() - padding];
    let program = match text.trim_ascii_start().first() {
        None => return Err("it is empty".into()),
        Some(b'{') if !is_binary => pir::read(text),
        _ => read_desc(text, is_binary, problems),
    };
    program
        .and_then(within_limits)
        .map_err(|cause| format!("it is no valid Paddle program: {cause}"))
}

fn read_desc(bytes: &[u8], is_binary: bool, problems: &mut Problems) -> Result<Program, String> {
    let (message, dialect) = if is_binary {
        (binary::decode(bytes, schema::PROGRAM)?, None)
    } else {
        parse::from_text(bytes)?
    };
    let Oddities {
        unknown_fields,
        first_unknown,
        has_nan_payload,
    } = Oddities::of(&message);
    if unknown_fields > 0 {
        problems.of_file(format!(
            "it has {} (the first is {first_unknown}); conversions keep such fields, in text by number, which Paddle \
             cannot read",
            counted(unknown_fields, "unknown field")
        ));
    }
    if has_nan_payload {
        problems.of_file(
            "an attribute is a NaN with a payload, which the text form writes as a plain NaN",
        );
    }
    desc::program(
        &message,
        if is_binary { Form::Binary } else { Form::Text },
        dialect,
    )
}

fn within_limits(program: Program) -> Result<Program, String> {
    if !program.names_fit_an_export() {
        return Err(format!(
            "the names of its operators' inputs take over {} MiB",
            MAX_BYTES >> 20
        ));
    }
    Ok(program)
}
