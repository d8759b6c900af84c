//! ProgramDesc as a tree of numbered fields. One schema drives the binary form and the text form.

pub(crate) mod binary;
pub(crate) mod desc;
pub(crate) mod parse;
pub(crate) mod print;
pub(crate) mod schema;

use super::model::MAX_VALUES;

/// Fields in the order in which they came; a repeated one is there several times.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Message(Vec<(u32, Value)>);

/// As on the wire, so that a field outside the schema is kept too.
#[derive(Debug, PartialEq)]
enum Value {
    Varint(u64),
    Fixed32(u32),
    Fixed64(u64),
    Bytes(Vec<u8>),
    Message(Message),
}

impl Message {
    fn all(&self, number: u32) -> impl Iterator<Item = &Value> {
        self.0
            .iter()
            .filter(move |(other, _)| *other == number)
            .map(|(_, value)| value)
    }

    fn integers(&self, number: u32) -> impl Iterator<Item = i64> {
        self.all(number).filter_map(|value| {
            if let Value::Varint(bits) = value {
                Some(*bits as i64)
            } else {
                None
            }
        })
    }

    fn texts(&self, number: u32) -> impl Iterator<Item = &[u8]> {
        self.all(number).filter_map(|value| {
            if let Value::Bytes(bytes) = value {
                Some(&bytes[..])
            } else {
                None
            }
        })
    }

    fn messages(&self, number: u32) -> impl Iterator<Item = &Self> {
        self.all(number).filter_map(|value| {
            if let Value::Message(inner) = value {
                Some(inner)
            } else {
                None
            }
        })
    }

    fn integer(&self, number: u32) -> Option<i64> {
        self.integers(number).last()
    }

    fn message(&self, number: u32) -> Option<&Self> {
        self.messages(number).last()
    }
}

/// Counts what a reader keeps, since two bytes of input take forty of memory.
#[derive(Default)]
struct Budget(usize);

impl Budget {
    fn spend(&mut self) -> Result<(), String> {
        self.0 += 1;
        if self.0 > MAX_VALUES {
            Err("a program may have 4,000,000 values at most".into())
        } else {
            Ok(())
        }
    }
}
