//! Builds the JSON that programs rely on. `json!` expands in place for every field, which makes the page's download large.

use std::cell::Cell;

use serde::Serialize;
use serde_json::Value;

/// A field whose value is made only when the object is.
pub(crate) trait Field {
    fn to_value(&self) -> Value;
}

impl<T: Serialize> Field for T {
    fn to_value(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

/// A large field, which goes into its object without being copied.
pub(crate) struct Moved(Cell<Value>);

pub(crate) fn moved(value: impl Into<Value>) -> Moved {
    Moved(Cell::new(value.into()))
}

impl Field for Moved {
    fn to_value(&self) -> Value {
        self.0.take()
    }
}

#[inline(never)]
pub(crate) fn object_of(fields: &[(&str, &dyn Field)]) -> Value {
    fields
        .iter()
        .map(|(key, field)| (*key, field.to_value()))
        .collect()
}

macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::output::json::legacy::object_of(&[$(($key, &$value)),*])
    };
}
pub(crate) use object;

pub(crate) fn each<T>(
    items: impl IntoIterator<Item = T>,
    convert: impl FnMut(T) -> Value,
) -> Value {
    items.into_iter().map(convert).collect()
}
