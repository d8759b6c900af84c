//! Reads protobuf's text format, with the names of either Paddle.

use joblens_report::text;
use prost::encoding::{MAX_TAG, MIN_TAG};

use super::message::{Message, Value};
use super::schema::{self, Kind, PROGRAM, Schema};
use crate::formats::program::model::check_value_count;
use crate::formats::program::{Dialect, prefixed};
use crate::source::{Problem, quoted};

pub(super) struct Parsed {
    pub message: Message,
    /// It is known if the text has a name that only one Paddle uses.
    pub dialect: Option<Dialect>,
}

pub(super) fn program(text: &[u8]) -> Result<Parsed, Problem> {
    let mut parser = Parser {
        rest: text,
        dialect: None,
        value_count: 0,
    };
    match parser.message(PROGRAM, None) {
        Ok(message) => Ok(Parsed {
            message,
            dialect: parser.dialect,
        }),
        Err(cause) => {
            let read = &text[..text.len() - parser.rest.len()];
            let line = 1 + memchr::memchr_iter(b'\n', read).count();
            Err(prefixed(format!("at line {line}, "), cause))
        }
    }
}

struct Parser<'a> {
    rest: &'a [u8],
    dialect: Option<Dialect>,
    value_count: usize,
}

impl<'a> Parser<'a> {
    fn take_while(&mut self, max_bytes: usize, is_wanted: impl Fn(u8) -> bool) -> &'a str {
        let candidates = self.rest.iter().take(max_bytes);
        let length = candidates.take_while(|byte| is_wanted(**byte)).count();
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        str::from_utf8(taken).unwrap_or_default()
    }

    /// Skips white space and comments, and gives the next byte.
    fn peek(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_ascii_start();
        while self.rest.starts_with(b"#") {
            self.take_while(usize::MAX, |byte| byte != b'\n');
            self.rest = self.rest.trim_ascii_start();
        }
        self.rest.first().copied()
    }

    /// Skips the mark if it comes next, and says whether it did.
    fn eat(&mut self, mark: u8) -> bool {
        let is_next = self.peek() == Some(mark);
        if is_next {
            self.rest = &self.rest[1..];
        }
        is_next
    }

    fn expected(&mut self, what: &str) -> Problem {
        Problem::damaged(match self.peek() {
            Some(byte) => text![what, " is expected, not ", quoted(&[byte])],
            None => text!["the text is cut short: ", what, " is expected"],
        })
    }

    /// Takes a name or a number. A name of Paddle 3 comes back as Paddle 2 has it.
    fn word(&mut self, what: &str) -> Result<&'a str, Problem> {
        self.peek();
        let word = self.take_while(usize::MAX, |byte| {
            byte.is_ascii_alphanumeric() || b"_+-.".contains(&byte)
        });
        if word.is_empty() {
            return Err(self.expected(what));
        }
        let Some((dialect, name)) = Dialect::recognise(word) else {
            return Ok(word);
        };
        self.dialect.get_or_insert(dialect);
        Ok(name)
    }

    /// Reads fields up to the mark `close`, or without one up to the end of the text.
    fn message(&mut self, schema: Schema, close: Option<u8>) -> Result<Message, Problem> {
        let mut fields = Vec::new();
        while self.peek() != close {
            let number = self.field_number(schema)?;
            let kind = schema::by_number(schema, number).map(|field| field.kind);
            self.eat(b':');
            if self.eat(b'[') {
                while !self.eat(b']') {
                    fields.push((number, self.value(kind)?));
                    self.eat(b',');
                }
            } else {
                fields.push((number, self.value(kind)?));
            }
            if !self.eat(b',') {
                self.eat(b';');
            }
        }
        if let Some(close) = close {
            self.eat(close);
        }
        Ok(Message(fields))
    }

    /// A field is given by its name or, as unknown fields are printed, by its number.
    fn field_number(&mut self, schema: Schema) -> Result<u32, Problem> {
        let word = self.word("a field or a closing brace")?;
        if let Some(field) = schema::by_name(schema, word) {
            return Ok(field.number);
        }
        match word.parse() {
            Ok(number @ MIN_TAG..=MAX_TAG) => Ok(number),
            _ => Err(wrong_word(word, " is no field of a program here")),
        }
    }

    fn value(&mut self, kind: Option<Kind>) -> Result<Value, Problem> {
        self.value_count += 1;
        check_value_count(self.value_count)?;
        let is_string = matches!(self.peek(), Some(b'"' | b'\''));
        match kind {
            Some(Kind::Nested(schema)) => self.nested(schema).map(Value::Message),
            Some(Kind::Text) | None if is_string => self.string().map(Value::Bytes),
            Some(Kind::Text) => Err(self.expected("a text in quotes")),
            _ => {
                let word = self.word("a value")?;
                let value = match kind {
                    Some(kind) => scalar(word, kind),
                    None => unknown_scalar(word),
                };
                value.ok_or_else(|| wrong_word(word, " is no value for this field"))
            }
        }
    }

    fn nested(&mut self, schema: Schema) -> Result<Message, Problem> {
        if self.eat(b'{') {
            self.message(schema, Some(b'}'))
        } else if self.eat(b'<') {
            self.message(schema, Some(b'>'))
        } else {
            Err(self.expected("an opening brace"))
        }
    }

    /// Reads a string, joined with those that follow it directly.
    fn string(&mut self) -> Result<Vec<u8>, Problem> {
        let mut bytes = Vec::new();
        while let Some(quote @ (b'"' | b'\'')) = self.peek() {
            self.eat(quote);
            loop {
                match self.string_byte()? {
                    b'\\' => self
                        .escape(&mut bytes)
                        .ok_or_else(|| Problem::damaged("a text has an invalid escape"))?,
                    byte if byte == quote => break,
                    byte => bytes.push(byte),
                }
            }
        }
        Ok(bytes)
    }

    fn string_byte(&mut self) -> Result<u8, Problem> {
        match self.rest {
            [] | [b'\n', ..] => Err(Problem::damaged("a text lacks its closing quote")),
            [byte, rest @ ..] => {
                self.rest = rest;
                Ok(*byte)
            }
        }
    }

    /// Appends what the escape after a backslash stands for.
    fn escape(&mut self, bytes: &mut Vec<u8>) -> Option<()> {
        if self.rest.first()?.is_ascii_digit() {
            bytes.push(self.digits(3, 8)?.try_into().ok()?);
            return Some(());
        }
        match *self.rest.split_off_first()? {
            b'x' => bytes.push(self.digits(2, 16)? as u8),
            b'u' => bytes.extend(self.character(4)?.to_string().bytes()),
            b'U' => bytes.extend(self.character(8)?.to_string().bytes()),
            b'a' => bytes.push(0x07),
            b'b' => bytes.push(0x08),
            b't' => bytes.push(b'\t'),
            b'n' => bytes.push(b'\n'),
            b'v' => bytes.push(0x0b),
            b'f' => bytes.push(0x0c),
            b'r' => bytes.push(b'\r'),
            mark @ (b'\\' | b'"' | b'\'' | b'?') => bytes.push(mark),
            _ => return None,
        }
        Some(())
    }

    fn character(&mut self, max_digits: usize) -> Option<char> {
        char::from_u32(self.digits(max_digits, 16)?)
    }

    fn digits(&mut self, max_digits: usize, radix: u32) -> Option<u32> {
        let digits = self.take_while(max_digits, |byte| char::from(byte).is_digit(radix));
        u32::from_str_radix(digits, radix).ok()
    }
}

fn wrong_word(word: &str, predicate: &str) -> Problem {
    Problem::damaged(text![quoted(word.as_bytes()), predicate])
}

/// The value of an unknown field is fixed in width if it is hexadecimal, and else a varint.
fn unknown_scalar(word: &str) -> Option<Value> {
    match word.strip_prefix("0x") {
        Some(hex) if hex.len() <= 8 => u32::from_str_radix(hex, 16).ok().map(Value::Fixed32),
        Some(hex) => u64::from_str_radix(hex, 16).ok().map(Value::Fixed64),
        None => word.parse().ok().map(Value::Varint),
    }
}

fn scalar(word: &str, kind: Kind) -> Option<Value> {
    // A float's sign is set apart, since a NaN may lose it in a cast.
    let is_negative = word.starts_with('-');
    let varint = |number: i64| Value::Varint(number as u64);
    match kind {
        Kind::Float => {
            let magnitude = (float(word)? as f32).abs().to_bits();
            Some(Value::Fixed32(magnitude | u32::from(is_negative) << 31))
        }
        Kind::Double => {
            let magnitude = float(word)?.abs().to_bits();
            Some(Value::Fixed64(magnitude | u64::from(is_negative) << 63))
        }
        Kind::Bool => match word {
            "false" | "False" | "f" | "0" => Some(varint(0)),
            "true" | "True" | "t" | "1" => Some(varint(1)),
            _ => None,
        },
        Kind::Enum(names) => names.number(word).or_else(|| int32(word)).map(varint),
        Kind::Int32 => int32(word).map(varint),
        Kind::Int64 => int64(word).map(varint),
        Kind::Text | Kind::Nested(_) => None,
    }
}

fn float(word: &str) -> Option<f64> {
    let without_suffix = word.trim_end_matches(['f', 'F']);
    word.parse().or_else(|_| without_suffix.parse()).ok()
}

fn int32(word: &str) -> Option<i64> {
    int64(word).filter(|number| i32::try_from(*number).is_ok())
}

/// Reads a decimal, hexadecimal or octal number, as C writes them.
fn int64(word: &str) -> Option<i64> {
    let digits = word.strip_prefix('-').unwrap_or(word);
    let magnitude = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16),
        [b'0', _, ..] => u64::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    if word.starts_with('-') {
        0_i64.checked_sub_unsigned(magnitude.ok()?)
    } else {
        magnitude.ok()?.try_into().ok()
    }
}
