//! The plain values that a pickle is made of. A JSON dump of the flight recorder uses them too.
//!
//! A value only points at its text or its items. So a value that a pickle shares is never copied,
//! and no nesting is too deep to build or to drop.

use std::ops::Range;

/// A file may have this many values. A dump's entry has about 60, and one more for each frame.
const MAX_VALUES: usize = 8_000_000;

/// Why a file gives no values.
#[derive(Clone, Copy, Debug)]
pub(in crate::formats) enum Fault {
    CutShort,
    BrokenAt(usize),
    NamesClass,
    TooManyValues,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::formats) enum Value {
    /// Python's `None`, or a number that no field of use can hold.
    Nothing,
    Bool(bool),
    Integer(i64),
    Float(f64),
    /// The bytes of the tree's text that it takes.
    Text {
        start: u32,
        end: u32,
    },
    /// A list or a tuple, by the position of its items.
    List(u32),
    /// The same for a dictionary, whose items are keys and values in turn.
    Dict(u32),
}

#[derive(Default)]
pub(in crate::formats) struct Tree {
    text: Vec<u8>,
    /// The items of all containers, since a vector for each would take most of the time.
    items: Vec<Value>,
    containers: Vec<Container>,
    values: usize,
}

/// A container's place among the tree's items.
struct Container {
    start: u32,
    length: u32,
    capacity: u32,
}

impl Container {
    fn range(&self) -> Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }
}

impl Tree {
    /// Counts one more value against the limit.
    pub(in crate::formats) fn count_value(&mut self) -> Result<(), Fault> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(Fault::TooManyValues);
        }
        Ok(())
    }

    pub(in crate::formats) fn add_text(&mut self, text: &[u8]) -> Value {
        let start = self.text.len() as u32;
        self.text.extend_from_slice(text);
        let end = self.text.len() as u32;
        Value::Text { start, end }
    }

    /// Gives the position for a `List` or a `Dict`.
    pub(in crate::formats) fn add_container(&mut self, items: &[Value]) -> u32 {
        self.containers.push(Container {
            start: self.items.len() as u32,
            length: items.len() as u32,
            capacity: items.len() as u32,
        });
        self.items.extend_from_slice(items);
        self.containers.len() as u32 - 1
    }

    /// Adds to a list or a dictionary, and gives `None` for any other value.
    pub(in crate::formats) fn extend(&mut self, container: Value, items: &[Value]) -> Option<()> {
        let (Value::List(position) | Value::Dict(position)) = container else {
            return None;
        };
        let container = &mut self.containers[position as usize];
        let earlier = container.range();
        container.length += items.len() as u32;
        if earlier.end == self.items.len() {
            container.capacity = container.length;
            self.items.extend_from_slice(items);
            return Some(());
        }
        if container.length > container.capacity {
            // It moves to the end. Doubling its room keeps such moves rare.
            container.capacity = container.length.max(2 * container.capacity);
            container.start = self.items.len() as u32;
            self.items.extend_from_within(earlier.clone());
            let end = container.start + container.capacity;
            self.items.resize(end as usize, Value::Nothing);
        }
        self.items[container.range()][earlier.len()..].copy_from_slice(items);
        Some(())
    }

    /// It is empty for a value that is no text.
    pub(in crate::formats) fn text(&self, value: Value) -> &[u8] {
        match value {
            Value::Text { start, end } => &self.text[start as usize..end as usize],
            _ => &[],
        }
    }

    /// It is empty for a value that is no container.
    pub(in crate::formats) fn items(&self, value: Value) -> &[Value] {
        match value {
            Value::List(position) | Value::Dict(position) => {
                &self.items[self.containers[position as usize].range()]
            }
            _ => &[],
        }
    }

    /// A whole number from 0 up. JSON dumps write some of theirs as text.
    pub(in crate::formats) fn number(&self, value: Value) -> Option<u64> {
        const MAX_DIGITS: usize = 20;
        if let Value::Integer(number) = value {
            return number.try_into().ok();
        }
        let digits = Some(self.text(value)).filter(|text| text.len() <= MAX_DIGITS)?;
        str::from_utf8(digits).ok()?.parse().ok()
    }

    /// The value of a dictionary's key, or `Nothing`.
    #[inline(always)]
    pub(in crate::formats) fn field(&self, dict: Value, key: &str) -> Value {
        let mut pairs = self.items(dict).chunks_exact(2);
        let is_key = |value: Value| {
            matches!(value, Value::Text { start, end } if (end - start) as usize == key.len())
                && self.text(value) == key.as_bytes()
        };
        let found = pairs.find(|pair| is_key(pair[0]));
        found.map_or(Value::Nothing, |pair| pair[1])
    }
}
