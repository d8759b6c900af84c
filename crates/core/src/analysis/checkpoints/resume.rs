//! From which save a job goes on, and with which pass.

use std::sync::Arc;

use super::{Checkpoints, Listed};
use crate::analysis::passes::Flag;
use crate::formats::donefile::{Product, Record};
use crate::formats::pass_metrics::{Slot, day_after};

/// The last saves of one product. They are chosen by day and pass, where fleet_util takes the last
/// line, which may be stale or torn.
pub(crate) struct LastSaves {
    pub newest: Save,
    /// The newest whose pass is not in trouble.
    pub healthy: Option<Save>,
}

pub(crate) struct Save {
    /// The path of the file that lists it.
    pub donefile: Arc<str>,
    pub record: Record,
    /// What is wrong with the pass that was saved.
    pub trouble: Option<Flag>,
    pub next: NextPass,
}

/// The pass that follows a saved one.
#[derive(Clone, Copy)]
pub(crate) struct NextPass {
    pub slot: Slot,
    pub basis: Basis,
}

/// How the next pass is known.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Basis {
    Certain,
    /// The day is taken to be as long as the earlier ones.
    EarlierDays,
    /// The day may have ended with the saved pass.
    Unknown,
}

impl LastSaves {
    pub(super) fn new(checkpoints: &Checkpoints, product: Product) -> Option<Self> {
        let all = || {
            checkpoints
                .records()
                .filter(|listed| listed.record.product == product)
        };
        let slot = |listed: &Listed| listed.record.slot();
        let healthy = all().filter(|listed| checkpoints.trouble(slot(listed)).is_none());
        let save = |listed: Listed| Save {
            donefile: Arc::clone(listed.donefile),
            record: listed.record.clone(),
            trouble: checkpoints.trouble(slot(&listed)),
            next: next_pass(checkpoints, slot(&listed)),
        };
        Some(Self {
            newest: save(all().max_by_key(slot)?),
            healthy: healthy.max_by_key(slot).map(save),
        })
    }
}

fn next_pass(checkpoints: &Checkpoints, saved: Slot) -> NextPass {
    let same_day = |basis| NextPass {
        slot: Slot::new(saved.day, saved.pass.max(0).saturating_add(1)),
        basis,
    };
    let next_day = |basis| NextPass {
        slot: Slot::new(day_after(saved.day), 1),
        basis,
    };
    match checkpoints.passes_per_day() {
        Some(count) if saved.pass < count => return same_day(Basis::Certain),
        Some(count) if saved.pass == count => return next_day(Basis::Certain),
        _ => {}
    }
    let has_later_pass = checkpoints
        .slots()
        .any(|slot| slot.day == saved.day && slot.pass > saved.pass);
    if saved.pass <= 0 || has_later_pass {
        return same_day(Basis::Certain);
    }
    let earlier_days = checkpoints.slots().filter(|slot| slot.day < saved.day);
    // Of a job that saves every nth pass, the last saved need not be the day's last.
    let follows_a_save = |end: Slot| {
        checkpoints
            .slots()
            .any(|slot| slot == Slot::new(end.day, end.pass - 1))
    };
    match earlier_days.max_by_key(|slot| slot.pass) {
        Some(end) if saved.pass < end.pass => same_day(Basis::EarlierDays),
        Some(end) if saved.pass == end.pass && follows_a_save(end) => next_day(Basis::EarlierDays),
        _ => same_day(Basis::Unknown),
    }
}
