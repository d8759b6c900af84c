//! The places in a log at which it saved a checkpoint or printed its opening lines again.
//!
//! Events keep only the first and last few of a kind. These places take so little memory that all
//! of them are kept.

use serde::{Deserialize, Serialize};

/// Places past this many of one kind are left out.
pub(crate) const MAX_LANDMARKS: usize = 50_000;

/// How many of a log's first lines are looked for again.
pub(super) const OPENING_LINES: usize = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Landmarks {
    /// For each of the log's opening lines, the offsets of the lines that are like it.
    pub openings: [Vec<u64>; OPENING_LINES],
    pub saves: Vec<SaveMark>,
    /// The last training step that was printed so far.
    pub(super) latest_step: Option<f64>,
}

/// A line about a save.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct SaveMark {
    pub offset: u64,
    /// The last training step that was printed before it, which pooling may lose.
    pub step: Option<f64>,
}

impl Landmarks {
    pub(super) fn add_opening(&mut self, position: usize, offset: u64) {
        push_within_limit(&mut self.openings[position], offset);
    }

    pub(super) fn add_save(&mut self, offset: u64) {
        let step = self.latest_step;
        push_within_limit(&mut self.saves, SaveMark { offset, step });
    }

    /// Takes the places of the range that follows.
    pub(super) fn append(&mut self, later: &Self) {
        for (position, offsets) in later.openings.iter().enumerate() {
            for &offset in offsets {
                self.add_opening(position, offset);
            }
        }
        for save in &later.saves {
            let step = save.step.or(self.latest_step);
            push_within_limit(&mut self.saves, SaveMark { step, ..*save });
        }
        self.latest_step = later.latest_step.or(self.latest_step);
    }
}

fn push_within_limit<T>(list: &mut Vec<T>, item: T) {
    if list.len() < MAX_LANDMARKS {
        list.push(item);
    }
}
