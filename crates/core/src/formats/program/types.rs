//! Paddle's one enumeration for the kinds of variables and the types of their elements.

use serde::{Deserialize, Serialize};

/// Paddle 3 renamed some fields and kinds, and neither version reads the other's text.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Dialect {
    Paddle2,
    Paddle3,
}

const RENAMED: [(&str, &str); 4] = [
    ("LOD_TENSOR", "DENSE_TENSOR"),
    ("LOD_TENSOR_ARRAY", "DENSE_TENSOR_ARRAY"),
    ("lod_tensor", "dense_tensor"),
    ("lod_level", "legacy_lod_level"),
];

impl Dialect {
    /// From Paddle 2's name.
    pub(crate) fn spell(self, name: &'static str) -> &'static str {
        RENAMED
            .iter()
            .find(|(old, _)| self == Self::Paddle3 && *old == name)
            .map_or(name, |(_, new)| new)
    }

    /// Paddle 2's name, and the dialect if the word gives it away.
    pub(crate) fn understand(word: &str) -> (&str, Option<Self>) {
        match RENAMED
            .iter()
            .find(|(old, new)| *old == word || *new == word)
        {
            Some((old, _)) => (
                old,
                Some(if *old == word {
                    Self::Paddle2
                } else {
                    Self::Paddle3
                }),
            ),
            None => (word, None),
        }
    }
}

/// By number, with `-` for a number that is not in use.
pub(crate) const TYPE_NAMES: &str = "BOOL INT16 INT32 INT64 FP16 FP32 FP64 LOD_TENSOR SELECTED_ROWS FEED_MINIBATCH \
    FETCH_LIST STEP_SCOPES LOD_RANK_TABLE LOD_TENSOR_ARRAY PLACE_LIST READER - RAW TUPLE SIZE_T UINT8 INT8 BF16 \
    COMPLEX64 COMPLEX128 STRING STRINGS VOCAB FEED_LIST PSTRING SPARSE_COO SPARSE_CSR FP8_E4M3FN FP8_E5M2 - - UINT16 \
    UINT32 UINT64";

pub(crate) fn name_in(names: &'static str, number: i64) -> Option<&'static str> {
    names
        .split(' ')
        .nth(number.try_into().ok()?)
        .filter(|name| *name != "-")
}

pub(crate) fn number_in(names: &str, name: &str) -> Option<i64> {
    names
        .split(' ')
        .position(|other| other == name && name != "-")
        .map(|number| number as i64)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Type(pub i64);

impl Type {
    pub(crate) const INT64: Self = Self(3);
    pub(crate) const TENSOR: Self = Self(7);
    pub(crate) const SELECTED_ROWS: Self = Self(8);
    pub(crate) const FEED: Self = Self(9);
    pub(crate) const FETCH: Self = Self(10);
    pub(crate) const TENSOR_ARRAY: Self = Self(13);
    pub(crate) const READER: Self = Self(15);
    pub(crate) const RAW: Self = Self(17);
    pub(crate) const TUPLE: Self = Self(18);

    pub(crate) fn name(self, dialect: Dialect) -> String {
        name_in(TYPE_NAMES, self.0).map_or_else(
            || format!("TYPE_{}", self.0),
            |name| dialect.spell(name).into(),
        )
    }

    /// As Python has it: `float32`.
    pub(crate) fn element_name(self) -> String {
        let name = self.name(Dialect::Paddle2).to_ascii_lowercase();
        match name.as_bytes() {
            [b'f', b'p', ..] => format!("float{}", &name[2..]),
            b"bf16" => "bfloat16".into(),
            _ => name,
        }
    }
}

/// A tensor's element type and shape. A negative length is left open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub element: Type,
    pub shape: Vec<i64>,
}

impl Layout {
    pub(crate) const MAX_DIMENSIONS: usize = 32;

    pub(crate) fn new(element: Type, shape: Vec<i64>) -> Result<Self, String> {
        if shape.len() > Self::MAX_DIMENSIONS {
            return Err(format!("it has over {} dimensions", Self::MAX_DIMENSIONS));
        }
        Ok(Self { element, shape })
    }

    /// As a Python tuple.
    pub(crate) fn shape_text(&self) -> String {
        let lengths: Vec<String> = self.shape.iter().map(i64::to_string).collect();
        format!(
            "({}{})",
            lengths.join(", "),
            if lengths.len() == 1 { "," } else { "" }
        )
    }

    pub(crate) fn text(&self) -> String {
        format!("{} {}", self.element.element_name(), self.shape_text())
    }

    pub(crate) fn allows_shape_of(&self, saved: &Self) -> bool {
        self.shape.len() == saved.shape.len()
            && self
                .shape
                .iter()
                .zip(&saved.shape)
                .all(|(declared, saved)| *declared < 0 || declared == saved)
    }
}
