//! Reads the progress bars of tqdm, such as this one:
//!
//! `Epoch 3:  25%|██▍ | 222/889 [01:18<03:56, 2.82it/s, loss=0.2]`

use super::numbers::Number;
use super::{Field, Layout, MAX_SLOTS, says_evaluation, slot_at};
use crate::common::pattern::pattern;
use crate::formats::log::series::{Cadence, Phase, Role};
use crate::source::lossy;

/// Lightning calls its trial of the validation loop "Sanity Checking" or "Validation sanity check".
const SANITY_CHECK: &str = "anity";

impl Layout {
    /// Takes the numbers of a bar, if the line has one, and gives the first slot after the bar.
    pub(super) fn take_bar(&mut self, skeleton: &[u8], numbers: &mut Vec<Number>) -> Option<usize> {
        // In a skeleton, \x01 is a number and \x03 is a time.
        let bar = pattern!(concat!(
            r"(?P<step>\x01)(?:/(?P<total>\x01)| ?[a-z]+) ",
            r"\[(?P<elapsed>\x03)(?:<[^,]*)?, +",
            r"(?:(?P<speed>\x01) ?(?:s/(?P<time_noun>\w+)|(?P<rate_noun>\w+)/s)|\?)",
            r"[^\]]*",
        ));
        let found = bar.captures(skeleton)?;
        let whole = found.get(0)?;
        let slot_of = |group: &str| Some(slot_at(skeleton, found.name(group)?.start()));
        let end = slot_at(skeleton, whole.end());
        if end >= MAX_SLOTS {
            return None;
        }
        self.step = slot_of("step");
        self.steps_planned = slot_of("total");
        self.bar_elapsed = slot_of("elapsed");
        self.epoch = self.epoch.filter(|&epoch| epoch < end);

        let title = title_in(&skeleton[..whole.start()]);
        let speed = slot_of("speed");
        let own_slots = slot_at(skeleton, title.len())..=speed.or(self.bar_elapsed)?;
        numbers.retain(|number| !own_slots.contains(&number.slot));

        if let Some(slot) = speed {
            let rate_noun = found.name("rate_noun");
            let noun = rate_noun.or(found.name("time_noun"))?;
            self.fields.push(Field {
                role: Role::Bar,
                phase: phase(&lossy(title), noun.as_bytes()),
                cadence: Cadence::Step,
                is_bar_rate: rate_noun.is_some(),
                ..Field::new(slot, "progress bar", "s/it")
            });
        }
        Some(end)
    }
}

/// The text before a bar's count, without the percentage and the drawing.
fn title_in(lead: &[u8]) -> &[u8] {
    match pattern!(r"\x01%\|").find(lead) {
        Some(percentage) => &lead[..percentage.start()],
        None => lead,
    }
}

/// The phase of a bar, by its title and by what it counts.
fn phase(title: &str, noun: &[u8]) -> Phase {
    let training = pattern!(r"(?i)train|epoch|\bsteps?\b|\biter");
    // "Generating train split" is no training.
    let data_set = pattern!(r"(?i)split|dataset");
    let preparation = pattern!(concat!(
        r"(?i)load|fetch|\bmap\b|filter|tokeni|generat|shard|extract|convert|process|cach|sav|writ",
        r"|pack|group|format|scan|read|build|encod|resolv|captur|sampl|predict",
        // A download's title is the name of its file.
        r"|\.\w+: *$",
    ));
    let step_noun = pattern!("^(it|iters?|batch(es)?|steps?|epochs?)$");

    if title.contains(SANITY_CHECK) || says_evaluation(title) {
        Phase::Evaluation
    } else if training.is_match(title.as_bytes()) && !data_set.is_match(title.as_bytes()) {
        Phase::Train
    } else if preparation.is_match(title.as_bytes()) || !step_noun.is_match(noun) {
        Phase::Preparation
    } else {
        Phase::Train
    }
}
