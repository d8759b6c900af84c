//! A protobuf message as a tree of numbered fields, and a way to look its fields up by name.

use super::schema::{self, Field, Kind, Schema};

/// The fields in the order in which they came. A repeated field is there several times.
pub(super) struct Message(pub Vec<(u32, Value)>);

/// A value as it is on the wire, so that a field outside the schema is kept too.
pub(super) enum Value {
    Varint(u64),
    Fixed32(u32),
    Fixed64(u64),
    Bytes(Vec<u8>),
    Message(Message),
}

/// A message with its schema. Of a field that is not repeated, the last value holds.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    message: &'a Message,
    schema: Schema,
}

/// One value of a message, with what the schema says about it.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub number: u32,
    /// It is absent if the schema does not have the number.
    pub field: Option<&'static Field>,
    pub value: &'a Value,
}

impl<'a> Item<'a> {
    pub(super) fn kind(self) -> Option<Kind> {
        self.field.map(|field| field.kind)
    }

    pub(super) fn as_message(self) -> Option<View<'a>> {
        match (self.value, self.kind()) {
            (Value::Message(inner), Some(Kind::Nested(schema))) => Some(View::new(inner, schema)),
            _ => None,
        }
    }
}

impl<'a> View<'a> {
    pub(super) fn new(message: &'a Message, schema: Schema) -> Self {
        Self { message, schema }
    }

    pub(super) fn items(self) -> impl Iterator<Item = Item<'a>> {
        self.message.0.iter().map(move |(number, value)| Item {
            number: *number,
            field: schema::by_number(self.schema, *number),
            value,
        })
    }

    fn items_named(self, name: &'static str) -> impl Iterator<Item = Item<'a>> {
        let field = schema::by_name(self.schema, name).expect("only known fields are asked for");
        let values = self.message.0.iter();
        values
            .filter(|(number, _)| *number == field.number)
            .map(move |(number, value)| Item {
                number: *number,
                field: Some(field),
                value,
            })
    }

    pub(super) fn integers(self, name: &'static str) -> impl Iterator<Item = i64> {
        self.items_named(name).filter_map(|item| match item.value {
            Value::Varint(bits) => Some(*bits as i64),
            _ => None,
        })
    }

    pub(super) fn texts(self, name: &'static str) -> impl Iterator<Item = &'a [u8]> {
        self.items_named(name).filter_map(|item| match item.value {
            Value::Bytes(bytes) => Some(bytes.as_slice()),
            _ => None,
        })
    }

    pub(super) fn messages(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.items_named(name).filter_map(Item::as_message)
    }

    pub(super) fn integer(self, name: &'static str) -> Option<i64> {
        self.integers(name).last()
    }

    pub(super) fn text(self, name: &'static str) -> Option<&'a [u8]> {
        self.texts(name).last()
    }

    pub(super) fn message(self, name: &'static str) -> Option<Self> {
        self.messages(name).last()
    }
}
