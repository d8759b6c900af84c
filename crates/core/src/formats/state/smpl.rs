//! The keys and properties that have a meaning to smpl's parameter server.

use super::Json;

/// The properties of a session that hold whole models.
const BULKY_PROPERTIES: [&str; 3] = ["parameters", "gradients", "multistep"];

/// One of the server's counters.
#[derive(Clone, Copy)]
pub(crate) enum EdgeCount {
    Origin,
    Current,
    Hyperedges,
}

impl EdgeCount {
    pub(crate) const ALL: [Self; 3] = [Self::Origin, Self::Current, Self::Hyperedges];

    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Origin => "origin_edges",
            Self::Current => "curr_edges",
            Self::Hyperedges => "hyperedges",
        }
    }
}

/// The properties to leave out of a value: the ignored ones, and in a minimal view the bulky ones.
pub(crate) fn hidden_properties(ignored: &[String], is_minimal: bool) -> Vec<&str> {
    let mut hidden: Vec<&str> = ignored.iter().map(String::as_str).collect();
    if is_minimal {
        hidden.extend(BULKY_PROPERTIES);
    }
    hidden
}

/// A session's key is `sess` and a number.
pub(super) fn is_session_key(key: &str) -> bool {
    key.strip_prefix("sess")
        .is_some_and(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit()))
}

/// What a session's property `done` says, if anything.
pub(super) fn is_done(session: &str) -> Option<bool> {
    match Json::parse(session).ok()?.property("done")?.text() {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}
