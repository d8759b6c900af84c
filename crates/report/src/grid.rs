//! Ranks by host, each with its state.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{SettingKey, Tone, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub title: String,
    pub note: String,
    pub hosts: Vec<GridHost>,
    /// The setting that a click on a rank changes, and its value now.
    #[serde(default, skip_serializing_if = "is_default")]
    pub choice: Option<(SettingKey, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GridHost {
    /// Empty where the logs do not say.
    pub name: String,
    pub ranks: Vec<(u32, RankState)>,
}

impl GridHost {
    /// Names a rank so that it differs from those of the same number on other hosts.
    pub fn key(host: &str, rank: u32) -> String {
        if host.is_empty() {
            rank.to_string()
        } else {
            format!("{rank} on {host}")
        }
    }
}

/// How a rank ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RankState {
    Cause,
    Followed,
    Complete,
    Quiet,
    Absent,
}

impl RankState {
    /// A rank without a log has no tone.
    fn tone(self) -> Option<Tone> {
        match self {
            Self::Cause => Some(Tone::Bad),
            Self::Followed => Some(Tone::Warning),
            Self::Complete => Some(Tone::Good),
            Self::Quiet => Some(Tone::Neutral),
            Self::Absent => None,
        }
    }

    pub fn css_class(self) -> &'static str {
        self.tone().map_or("absent", Tone::name)
    }

    pub fn symbol(self) -> &'static str {
        self.tone().map_or("", Tone::symbol)
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Cause => "the cause",
            Self::Followed => "failed as a consequence",
            Self::Complete => "completed",
            Self::Quiet => "no error and no end",
            Self::Absent => "no log",
        }
    }

    /// Its CSS class, its symbol and its meaning.
    pub fn looks(self) -> (&'static str, &'static str, &'static str) {
        (self.css_class(), self.symbol(), self.meaning())
    }
}

impl Grid {
    /// The states that occur, each with its number of ranks.
    pub fn tally(&self) -> Vec<(RankState, usize)> {
        let mut counts = BTreeMap::new();
        for (_, state) in self.hosts.iter().flat_map(|host| &host.ranks) {
            *counts.entry(*state).or_default() += 1;
        }
        counts.into_iter().collect()
    }
}
