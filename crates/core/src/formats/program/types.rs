//! Paddle's one enumeration for the kinds of variables and the types of their elements.

use serde::{Deserialize, Serialize};

use crate::source::Problem;

/// The limit on the dimensions of a tensor.
const MAX_DIMENSIONS: usize = 32;

/// Paddle 3 renamed some fields and kinds, and neither version reads the other's text.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Dialect {
    Paddle2,
    Paddle3,
}

/// Each name of Paddle 2 that changed, and what it is in Paddle 3.
const RENAMED: [(&str, &str); 4] = [
    ("LOD_TENSOR", "DENSE_TENSOR"),
    ("LOD_TENSOR_ARRAY", "DENSE_TENSOR_ARRAY"),
    ("lod_tensor", "dense_tensor"),
    ("lod_level", "legacy_lod_level"),
];

impl Dialect {
    /// This dialect's word for a name of Paddle 2.
    pub(super) fn translate(self, name: &'static str) -> &'static str {
        match RENAMED.iter().find(|(old, _)| *old == name) {
            Some((_, new)) if self == Self::Paddle3 => new,
            _ => name,
        }
    }

    /// If only one dialect has the word, gives that dialect and Paddle 2's name for the word.
    pub(super) fn recognise(word: &str) -> Option<(Self, &'static str)> {
        for (old, new) in RENAMED {
            if word == old {
                return Some((Self::Paddle2, old));
            }
            if word == new {
                return Some((Self::Paddle3, old));
            }
        }
        None
    }
}

/// The numbers and names of a protobuf enum.
#[derive(Clone, Copy)]
pub(super) struct EnumNames(pub &'static [(i64, &'static str)]);

impl EnumNames {
    pub(super) fn name(self, number: i64) -> Option<&'static str> {
        let (_, name) = self.0.iter().find(|(other, _)| *other == number)?;
        Some(name)
    }

    pub(super) fn number(self, name: &str) -> Option<i64> {
        let (number, _) = self.0.iter().find(|(_, other)| *other == name)?;
        Some(*number)
    }
}

/// The kind of a variable, or the type of its elements. A newer Paddle may use further numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Type(pub(super) i64);

/// Declares a constant of `Type` for each name of Paddle 2, and the list of those names.
macro_rules! types {
    ($($name:ident = $number:literal,)+) => {
        impl Type {
            $(pub(crate) const $name: Self = Self($number);)+

            pub(super) const NAMES: EnumNames =
                EnumNames(&[$((Self::$name.0, stringify!($name))),+]);
        }
    };
}

types! {
    BOOL = 0,
    INT16 = 1,
    INT32 = 2,
    INT64 = 3,
    FP16 = 4,
    FP32 = 5,
    FP64 = 6,
    LOD_TENSOR = 7,
    SELECTED_ROWS = 8,
    FEED_MINIBATCH = 9,
    FETCH_LIST = 10,
    STEP_SCOPES = 11,
    LOD_RANK_TABLE = 12,
    LOD_TENSOR_ARRAY = 13,
    PLACE_LIST = 14,
    READER = 15,
    RAW = 17,
    TUPLE = 18,
    SIZE_T = 19,
    UINT8 = 20,
    INT8 = 21,
    BF16 = 22,
    COMPLEX64 = 23,
    COMPLEX128 = 24,
    STRING = 25,
    STRINGS = 26,
    VOCAB = 27,
    FEED_LIST = 28,
    PSTRING = 29,
    SPARSE_COO = 30,
    SPARSE_CSR = 31,
    FP8_E4M3FN = 32,
    FP8_E5M2 = 33,
    UINT16 = 36,
    UINT32 = 37,
    UINT64 = 38,
}

impl Type {
    /// The name in a program's text, such as `FP32`.
    pub(crate) fn name(self, dialect: Dialect) -> String {
        match Self::NAMES.name(self.0) {
            Some(name) => dialect.translate(name).into(),
            None => format!("TYPE_{}", self.0),
        }
    }

    /// The name in Python, such as `float32`.
    pub(crate) fn element_name(self) -> String {
        if self == Self::BF16 {
            return "bfloat16".into();
        }
        let name = self.name(Dialect::Paddle2).to_ascii_lowercase();
        match name.strip_prefix("fp") {
            Some(bits) => format!("float{bits}"),
            None => name,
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
    pub(super) fn new(element: Type, shape: Vec<i64>) -> Result<Self, Problem> {
        if shape.len() > MAX_DIMENSIONS {
            let message = format!("it has over {MAX_DIMENSIONS} dimensions");
            return Err(Problem::over_limit(message));
        }
        Ok(Self { element, shape })
    }

    /// The shape as a Python tuple.
    pub(crate) fn format_shape(&self) -> String {
        if let [only] = self.shape[..] {
            return format!("({only},)");
        }
        let lengths: Vec<String> = self.shape.iter().map(i64::to_string).collect();
        format!("({})", lengths.join(", "))
    }

    /// The type and the shape, as in `float32 (4, 3)`.
    pub(crate) fn format(&self) -> String {
        format!("{} {}", self.element.element_name(), self.format_shape())
    }

    /// Whether the shapes agree in every length that this one does not leave open.
    pub(crate) fn allows_shape_of(&self, saved: &Self) -> bool {
        let mut lengths = self.shape.iter().zip(&saved.shape);
        self.shape.len() == saved.shape.len()
            && lengths.all(|(declared, saved)| *declared < 0 || declared == saved)
    }
}
