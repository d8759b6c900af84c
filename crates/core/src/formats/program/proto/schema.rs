//! The fields of Paddle's ProgramDesc, under Paddle 2's names.
//!
//! No message holds itself, directly or not, which bounds the recursion of all readers and writers.

use self::Kind::{Bool, Double, Enum, Float, Int32, Int64, Nested, Text};
use crate::formats::program::types::{EnumNames, Type};

/// The fields of one type of message.
pub(super) type Schema = &'static [Field];

pub(super) struct Field {
    pub number: u32,
    pub name: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Bool,
    Int32,
    Int64,
    Float,
    Double,
    Text,
    Enum(EnumNames),
    Nested(Schema),
}

pub(super) fn by_number(schema: Schema, number: u32) -> Option<&'static Field> {
    schema.iter().find(|field| field.number == number)
}

pub(super) fn by_name(schema: Schema, name: &str) -> Option<&'static Field> {
    schema.iter().find(|field| field.name == name)
}

const fn field(number: u32, name: &'static str, kind: Kind) -> Field {
    Field { number, name, kind }
}

pub(super) const PROGRAM: Schema = &[
    field(1, "blocks", Nested(BLOCK)),
    field(4, "version", Nested(VERSION)),
    field(5, "op_version_map", Nested(OPERATOR_VERSIONS)),
];

const OPERATOR_VERSION: Schema = &[
    field(1, "op_name", Text),
    field(2, "op_version", Nested(SHORT_VERSION)),
];

const BLOCK: Schema = &[
    field(1, "idx", Int32),
    field(2, "parent_idx", Int32),
    field(3, "vars", Nested(VARIABLE)),
    field(4, "ops", Nested(OPERATOR)),
    field(5, "forward_block_idx", Int32),
];

const VARIABLE: Schema = &[
    field(1, "name", Text),
    field(2, "type", Nested(VARIABLE_TYPE)),
    field(3, "persistable", Bool),
    field(4, "need_check_feed", Bool),
    field(5, "is_parameter", Bool),
    field(6, "stop_gradient", Bool),
    field(7, "attrs", Nested(VARIABLE_ATTRIBUTE)),
];

const VARIABLE_ATTRIBUTE: Schema = &[
    field(1, "name", Text),
    field(2, "type", ATTRIBUTE_TYPE),
    field(3, "i", Int32),
    field(4, "s", Text),
    field(5, "ints", Int32),
];

const VARIABLE_TYPE: Schema = &[
    field(1, "type", Enum(Type::NAMES)),
    field(2, "selected_rows", Nested(TENSOR)),
    field(3, "lod_tensor", Nested(LOD_TENSOR)),
    field(4, "tensor_array", Nested(LOD_TENSOR)),
    field(5, "reader", Nested(READER)),
    field(7, "tuple", Nested(TUPLE)),
    field(8, "string", Nested(TENSOR)),
    field(9, "strings", Nested(TENSOR)),
    field(10, "vocab", Nested(TENSOR)),
    field(11, "sparse_coo", Nested(TENSOR)),
    field(12, "sparse_csr", Nested(TENSOR)),
];

const LOD_TENSOR: Schema = &[
    field(1, "tensor", Nested(TENSOR)),
    field(2, "lod_level", Int32),
];

pub(super) const TENSOR: Schema = &[
    field(1, "data_type", Enum(Type::NAMES)),
    field(2, "dims", Int64),
];

const OPERATOR: Schema = &[
    field(1, "inputs", Nested(SLOT)),
    field(2, "outputs", Nested(SLOT)),
    field(3, "type", Text),
    field(4, "attrs", Nested(ATTRIBUTE)),
    field(5, "is_target", Bool),
];

const SLOT: Schema = &[field(1, "parameter", Text), field(2, "arguments", Text)];

const ATTRIBUTE: Schema = &[
    field(1, "name", Text),
    field(2, "type", ATTRIBUTE_TYPE),
    field(3, "i", Int32),
    field(4, "f", Float),
    field(5, "s", Text),
    field(6, "ints", Int32),
    field(7, "floats", Float),
    field(8, "strings", Text),
    field(10, "b", Bool),
    field(11, "bools", Bool),
    field(12, "block_idx", Int32),
    field(13, "l", Int64),
    field(14, "blocks_idx", Int32),
    field(15, "longs", Int64),
    field(16, "float64s", Double),
    field(17, "var_name", Text),
    field(18, "vars_name", Text),
    field(19, "float64", Double),
    field(20, "scalar", Nested(SCALAR)),
    field(21, "scalars", Nested(SCALAR)),
];

const SCALAR: Schema = &[
    field(1, "type", SCALAR_TYPE),
    field(2, "b", Bool),
    field(3, "i", Int64),
    field(4, "r", Double),
    field(5, "c", Nested(COMPLEX)),
];

const VERSION: Schema = &[field(1, "version", Int64)];

const OPERATOR_VERSIONS: Schema = &[field(1, "pair", Nested(OPERATOR_VERSION))];

const SHORT_VERSION: Schema = &[field(1, "version", Int32)];

const READER: Schema = &[field(1, "lod_tensor", Nested(LOD_TENSOR))];

const TUPLE: Schema = &[field(1, "element_type", Enum(Type::NAMES))];

const COMPLEX: Schema = &[field(1, "r", Double), field(2, "i", Double)];

const ATTRIBUTE_TYPE: Kind = Enum(EnumNames(&[
    (0, "INT"),
    (1, "FLOAT"),
    (2, "STRING"),
    (3, "INTS"),
    (4, "FLOATS"),
    (5, "STRINGS"),
    (6, "BOOLEAN"),
    (7, "BOOLEANS"),
    (8, "BLOCK"),
    (9, "LONG"),
    (10, "BLOCKS"),
    (11, "LONGS"),
    (12, "FLOAT64S"),
    (13, "VAR"),
    (14, "VARS"),
    (15, "FLOAT64"),
    (16, "SCALAR"),
    (17, "SCALARS"),
]));

const SCALAR_TYPE: Kind = Enum(EnumNames(&[
    (1, "BOOLEAN"),
    (2, "LONG"),
    (3, "FLOAT64"),
    (4, "COMPLEX128"),
]));
