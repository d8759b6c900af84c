//! Warns of what the text form cannot say in a way that Paddle reads back.

use joblens_report::text::counted;

use super::message::{Value, View};
use crate::source::{Problem, Problems};

// The bits of a NaN below the one that makes it quiet.
const FLOAT_PAYLOAD: u32 = (1 << 22) - 1;
const DOUBLE_PAYLOAD: u64 = (1 << 51) - 1;

pub(super) fn report(program: View, problems: &mut Problems) {
    let mut losses = Losses::default();
    losses.visit(program, "the program");
    if let Some(UnknownField { number, parent }) = losses.first_unknown {
        problems.of_file(Problem::unsupported(format!(
            "it has {} (the first is number {number} in {parent}); conversions keep such fields, \
             in text by number, which Paddle cannot read",
            counted(losses.unknown_count, "unknown field")
        )));
    }
    if losses.has_nan_payload {
        problems.of_file(Problem::unsupported(
            "an attribute is a NaN with a payload, which the text form writes as a plain NaN",
        ));
    }
}

#[derive(Default)]
struct Losses {
    unknown_count: usize,
    first_unknown: Option<UnknownField>,
    has_nan_payload: bool,
}

struct UnknownField {
    number: u32,
    /// The name of the message that it is in.
    parent: &'static str,
}

impl Losses {
    fn visit(&mut self, message: View, name: &'static str) {
        for item in message.items() {
            let Some(field) = item.field else {
                self.unknown_count += 1;
                self.first_unknown.get_or_insert(UnknownField {
                    number: item.number,
                    parent: name,
                });
                continue;
            };
            match item.as_message() {
                Some(inner) => self.visit(inner, field.name),
                None => self.has_nan_payload |= is_nan_with_payload(item.value),
            }
        }
    }
}

fn is_nan_with_payload(value: &Value) -> bool {
    match *value {
        Value::Fixed32(bits) => f32::from_bits(bits).is_nan() && bits & FLOAT_PAYLOAD != 0,
        Value::Fixed64(bits) => f64::from_bits(bits).is_nan() && bits & DOUBLE_PAYLOAD != 0,
        _ => false,
    }
}
