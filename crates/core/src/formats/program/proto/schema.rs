//! The fields of Paddle's ProgramDesc, under Paddle 2's names. No message holds itself, which bounds all recursion.

use self::Kind::{Bool, Double, Enum, Float, Int32, Int64, Nested, Text};
use crate::formats::program::types::TYPE_NAMES;

pub(crate) type Schema = &'static [(u32, &'static str, Kind)];

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Bool,
    Int32,
    Int64,
    Float,
    Double,
    Text,
    /// The names by number.
    Enum(&'static str),
    Nested(Schema),
}

pub(crate) fn field(schema: Schema, number: u32) -> Option<(&'static str, Kind)> {
    schema
        .iter()
        .find(|field| field.0 == number)
        .map(|&(_, name, kind)| (name, kind))
}

pub(crate) const PROGRAM: Schema = &[
    (1, "blocks", Nested(BLOCK)),
    (4, "version", Nested(&[(1, "version", Int64)])),
    (
        5,
        "op_version_map",
        Nested(&[(1, "pair", Nested(OPERATOR_VERSION))]),
    ),
];

const OPERATOR_VERSION: Schema = &[
    (1, "op_name", Text),
    (2, "op_version", Nested(&[(1, "version", Int32)])),
];

const BLOCK: Schema = &[
    (1, "idx", Int32),
    (2, "parent_idx", Int32),
    (3, "vars", Nested(VARIABLE)),
    (4, "ops", Nested(OPERATOR)),
    (5, "forward_block_idx", Int32),
];

const VARIABLE: Schema = &[
    (1, "name", Text),
    (2, "type", Nested(VARIABLE_TYPE)),
    (3, "persistable", Bool),
    (4, "need_check_feed", Bool),
    (5, "is_parameter", Bool),
    (6, "stop_gradient", Bool),
    (7, "attrs", Nested(VARIABLE_ATTRIBUTE)),
];

const VARIABLE_ATTRIBUTE: Schema = &[
    (1, "name", Text),
    (2, "type", ATTRIBUTE_TYPE),
    (3, "i", Int32),
    (4, "s", Text),
    (5, "ints", Int32),
];

const VARIABLE_TYPE: Schema = &[
    (1, "type", Enum(TYPE_NAMES)),
    (2, "selected_rows", Nested(TENSOR)),
    (3, "lod_tensor", Nested(LOD_TENSOR)),
    (4, "tensor_array", Nested(LOD_TENSOR)),
    (
        5,
        "reader",
        Nested(&[(1, "lod_tensor", Nested(LOD_TENSOR))]),
    ),
    (7, "tuple", Nested(&[(1, "element_type", Enum(TYPE_NAMES))])),
    (8, "string", Nested(TENSOR)),
    (9, "strings", Nested(TENSOR)),
    (10, "vocab", Nested(TENSOR)),
    (11, "sparse_coo", Nested(TENSOR)),
    (12, "sparse_csr", Nested(TENSOR)),
];

const LOD_TENSOR: Schema = &[(1, "tensor", Nested(TENSOR)), (2, "lod_level", Int32)];

pub(crate) const TENSOR: Schema = &[(1, "data_type", Enum(TYPE_NAMES)), (2, "dims", Int64)];

const OPERATOR: Schema = &[
    (1, "inputs", Nested(SLOT)),
    (2, "outputs", Nested(SLOT)),
    (3, "type", Text),
    (4, "attrs", Nested(ATTRIBUTE)),
    (5, "is_target", Bool),
];

const SLOT: Schema = &[(1, "parameter", Text), (2, "arguments", Text)];

const ATTRIBUTE_TYPE: Kind = Enum(
    "INT FLOAT STRING INTS FLOATS STRINGS BOOLEAN BOOLEANS BLOCK LONG BLOCKS LONGS FLOAT64S VAR VARS FLOAT64 SCALAR \
     SCALARS",
);

pub(crate) const ATTRIBUTE: Schema = &[
    (1, "name", Text),
    (2, "type", ATTRIBUTE_TYPE),
    (3, "i", Int32),
    (4, "f", Float),
    (5, "s", Text),
    (6, "ints", Int32),
    (7, "floats", Float),
    (8, "strings", Text),
    (10, "b", Bool),
    (11, "bools", Bool),
    (12, "block_idx", Int32),
    (13, "l", Int64),
    (14, "blocks_idx", Int32),
    (15, "longs", Int64),
    (16, "float64s", Double),
    (17, "var_name", Text),
    (18, "vars_name", Text),
    (19, "float64", Double),
    (20, "scalar", Nested(SCALAR)),
    (21, "scalars", Nested(SCALAR)),
];

const SCALAR: Schema = &[
    (1, "type", Enum("- BOOLEAN LONG FLOAT64 COMPLEX128")),
    (2, "b", Bool),
    (3, "i", Int64),
    (4, "r", Double),
    (5, "c", Nested(&[(1, "r", Double), (2, "i", Double)])),
];
