//! A nested value, for a view that opens and closes its branches.

use serde::{Deserialize, Serialize};

use crate::is_default;

/// A branch or a leaf. Whoever makes a tree limits its size, and ends a branch that was cut with a
/// child that says how much is missing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tree {
    pub label: String,
    /// A leaf's value, or what a closed branch shows of itself.
    pub value: String,
    #[serde(skip_serializing_if = "is_default")]
    pub children: Vec<Tree>,
}

impl Tree {
    pub fn leaf(label: impl Into<String>, value: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            value: value.into(),
            children: Vec::new(),
        }
    }
}
