//! Reads protobuf's text format, with the names of either Paddle.

use super::binary::FIELD_NUMBERS;
use super::schema::{Kind, PROGRAM, Schema, field};
use super::{Budget, Message, Value};
use crate::formats::program::types::{Dialect, number_in};
use crate::source::quoted_string;

/// With the dialect, if a name gave it away.
pub(crate) fn from_text(text: &[u8]) -> Result<(Message, Option<Dialect>), String> {
    let mut parser = Parser {
        rest: text,
        dialect: None,
        budget: Budget::default(),
    };
    match parser.message(PROGRAM, None) {
        Ok(message) => Ok((message, parser.dialect)),
        Err(cause) => {
            let line = 1 + text[..text.len() - parser.rest.len()]
                .iter()
                .filter(|byte| **byte == b'\n')
                .count();
            Err(format!("at line {line}, {cause}"))
        }
    }
}

struct Parser<'a> {
    rest: &'a [u8],
    dialect: Option<Dialect>,
    budget: Budget,
}

impl<'a> Parser<'a> {
    fn take_while(&mut self, most: usize, is_wanted: impl Fn(u8) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(
            self.rest
                .iter()
                .take(most)
                .take_while(|byte| is_wanted(**byte))
                .count(),
        );
        self.rest = rest;
        str::from_utf8(taken).unwrap_or_default()
    }

    /// The next byte after white space and comments.
    fn peek(&mut self) -> Option<u8> {
        loop {
            self.rest = self.rest.trim_ascii_start();
            match self.rest.first() {
                Some(b'#') => drop(self.take_while(usize::MAX, |byte| byte != b'\n')),
                next => return next.copied(),
            }
        }
    }

    fn eat(&mut self, mark: u8) -> bool {
        self.peek() == Some(mark) && self.rest.split_off_first().is_some()
    }

    fn expected(&mut self, what: &str) -> String {
        match self.peek() {
            Some(byte) => format!("{what} is expected, not {}", quoted_string(&[byte])),
            None => format!("the text is cut short: {what} is expected"),
        }
    }

    fn word(&mut self, what: &str) -> Result<&'a str, String> {
        self.peek();
        let word = self.take_while(usize::MAX, |byte| {
            byte.is_ascii_alphanumeric() || b"_+-.".contains(&byte)
        });
        let (word, dialect) = Dialect::understand(word);
        self.dialect = self.dialect.or(dialect);
        if word.is_empty() {
            Err(self.expected(what))
        } else {
            Ok(word)
        }
    }

    fn message(&mut self, schema: Schema, close: Option<u8>) -> Result<Message, String> {
        let mut fields = Vec::new();
        while self.peek() != close {
            let word = self.word("a field or a closing brace")?;
            let named = schema
                .iter()
                .find(|field| field.1 == word)
                .map(|field| field.0);
            let number = named
                .or_else(|| {
                    word.parse()
                        .ok()
                        .filter(|number| FIELD_NUMBERS.contains(&u64::from(*number)))
                })
                .ok_or_else(|| {
                    format!(
                        "{} is no field of a program here",
                        quoted_string(word.as_bytes())
                    )
                })?;
            let kind = field(schema, number).map(|(_, kind)| kind);
            self.eat(b':');
            if self.eat(b'[') {
                while !self.eat(b']') {
                    fields.push((number, self.value(kind)?));
                    self.eat(b',');
                }
            } else {
                fields.push((number, self.value(kind)?));
            }
            let _ = self.eat(b',') || self.eat(b';');
        }
        self.rest.split_off_first();
        Ok(Message(fields))
    }

    fn value(&mut self, kind: Option<Kind>) -> Result<Value, String> {
        self.budget.spend()?;
        match (kind, self.peek()) {
            (Some(Kind::Nested(schema)), _) if self.eat(b'{') => {
                self.message(schema, Some(b'}')).map(Value::Message)
            }
            (Some(Kind::Nested(schema)), _) if self.eat(b'<') => {
                self.message(schema, Some(b'>')).map(Value::Message)
            }
            (Some(Kind::Nested(_)), _) => Err(self.expected("an opening brace")),
            (Some(Kind::Text) | None, Some(b'"' | b'\'')) => self.string().map(Value::Bytes),
            (Some(Kind::Text), _) => Err(self.expected("a text in quotes")),
            _ => {
                let word = self.word("a value")?;
                scalar(word, kind).ok_or_else(|| {
                    format!(
                        "{} is no value for this field",
                        quoted_string(word.as_bytes())
                    )
                })
            }
        }
    }

    /// Neighbouring strings are one.
    fn string(&mut self) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        while let Some(quote @ (b'"' | b'\'')) = self.peek() {
            self.eat(quote);
            loop {
                let byte = *self
                    .rest
                    .first()
                    .filter(|byte| **byte != b'\n')
                    .ok_or("a text lacks its closing quote")?;
                self.rest = &self.rest[1..];
                match byte {
                    b'\\' => self
                        .escape(&mut bytes)
                        .ok_or("a text has an invalid escape")?,
                    _ if byte == quote => break,
                    _ => bytes.push(byte),
                }
            }
        }
        Ok(bytes)
    }

    fn escape(&mut self, bytes: &mut Vec<u8>) -> Option<()> {
        if self.rest.first()?.is_ascii_digit() {
            bytes.push(self.digits(3, 8)?.try_into().ok()?);
            return Some(());
        }
        match *self.rest.split_off_first()? {
            b'x' => bytes.push(self.digits(2, 16)? as u8),
            letter @ (b'u' | b'U') => {
                let character =
                    char::from_u32(self.digits(if letter == b'u' { 4 } else { 8 }, 16)?)?;
                bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
            }
            mark @ (b'\\' | b'"' | b'\'' | b'?') => bytes.push(mark),
            letter => bytes.push(7 + b"abtnvfr".iter().position(|other| *other == letter)? as u8),
        }
        Some(())
    }

    fn digits(&mut self, most: usize, radix: u32) -> Option<u32> {
        u32::from_str_radix(
            self.take_while(most, |byte| char::from(byte).is_digit(radix)),
            radix,
        )
        .ok()
    }
}

fn scalar(word: &str, kind: Option<Kind>) -> Option<Value> {
    let float = || {
        word.parse::<f64>()
            .or_else(|_| word.trim_end_matches(['f', 'F']).parse())
            .ok()
    };
    let narrow = || integer(word).filter(|number| i32::try_from(*number).is_ok());
    // The sign of a NaN need not survive a cast.
    let sign = u8::from(word.starts_with('-'));
    let number = match (kind, word.strip_prefix("0x")) {
        (None, Some(digits)) if digits.len() <= 8 => {
            return u32::from_str_radix(digits, 16).ok().map(Value::Fixed32);
        }
        (None, Some(digits)) => return u64::from_str_radix(digits, 16).ok().map(Value::Fixed64),
        (None, None) => return word.parse().ok().map(Value::Varint),
        (Some(Kind::Float), _) => {
            return Some(Value::Fixed32(
                (float()? as f32).abs().to_bits() | u32::from(sign) << 31,
            ));
        }
        (Some(Kind::Double), _) => {
            return Some(Value::Fixed64(
                float()?.abs().to_bits() | u64::from(sign) << 63,
            ));
        }
        (Some(Kind::Bool), _) => number_in("false true False True f t 0 1", word)? % 2,
        (Some(Kind::Enum(names)), _) => number_in(names, word).or_else(narrow)?,
        (Some(Kind::Int32), _) => narrow()?,
        _ => integer(word)?,
    };
    Some(Value::Varint(number as u64))
}

fn integer(word: &str) -> Option<i64> {
    let (sign, digits) = word
        .strip_prefix('-')
        .map_or((1, word), |digits| (-1, digits));
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', _, ..] => (8, digits),
        _ => (10, digits),
    };
    (sign * i128::from(u64::from_str_radix(digits, radix).ok()?))
        .try_into()
        .ok()
}
