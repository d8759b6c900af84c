//! Ranks by host, each with its state.

use serde::{Deserialize, Serialize};

use crate::{SettingKey, is_default};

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
    /// Tells a rank from those of the same number on other hosts.
    pub fn key(host: &str, rank: u32) -> String {
        if host.is_empty() {
            rank.to_string()
        } else {
            format!("{rank} on {host}")
        }
    }
}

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
    pub const ALL: [Self; 5] = [
        Self::Cause,
        Self::Followed,
        Self::Complete,
        Self::Quiet,
        Self::Absent,
    ];

    /// A style's name, a symbol and the meaning.
    pub fn looks(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Cause => ("bad", "✕", "the cause"),
            Self::Followed => ("warning", "!", "failed as a consequence"),
            Self::Complete => ("good", "✓", "completed"),
            Self::Quiet => ("neutral", "•", "no error and no end"),
            Self::Absent => ("absent", "", "no log"),
        }
    }
}

impl Grid {
    /// The states that occur, each with its number of ranks.
    pub fn tally(&self) -> Vec<(RankState, usize)> {
        let count = |state| {
            self.hosts
                .iter()
                .flat_map(|host| &host.ranks)
                .filter(|rank| rank.1 == state)
                .count()
        };
        RankState::ALL
            .into_iter()
            .map(|state| (state, count(state)))
            .filter(|(_, count)| *count > 0)
            .collect()
    }
}
