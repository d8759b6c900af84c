//! From which model a job goes on, and with which pass.

use super::ledger::{Filed, Ledger};
use crate::formats::donefile::Product;
use crate::formats::pass_metrics::slots::{Slot, day_after};

/// How the pass after a saved one is known.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Basis {
    Certain,
    /// The day is taken to be as long as the earlier ones.
    EarlierDays,
    /// The day may have ended with the saved pass.
    Unknown,
}

impl<'a> Ledger<'a> {
    pub(crate) fn newest_healthy(&self, product: Product) -> Option<Filed<'a>> {
        self.newest_that(&|record| {
            record.product == product && self.trouble(record.slot()).is_none()
        })
    }

    pub(crate) fn next_pass(&self, (day, pass): Slot) -> (Slot, Basis) {
        let (same_day, next_day) = ((day, pass.max(0).saturating_add(1)), (day_after(day), 1));
        if let Some(count) = self.scheduled_passes().filter(|count| pass <= *count) {
            return (
                if pass == count { next_day } else { same_day },
                Basis::Certain,
            );
        }
        let slots = || self.records().map(|(_, record)| record.slot());
        if pass <= 0 || slots().any(|other| other.0 == day && other.1 > pass) {
            return (same_day, Basis::Certain);
        }
        let longest = slots()
            .filter(|other| other.0 < day)
            .max_by_key(|other| other.1);
        match longest {
            Some((_, count)) if pass < count => (same_day, Basis::EarlierDays),
            // Of a job that saves every nth pass, the last saved need not be the day's last.
            Some((other, count))
                if pass == count && slots().any(|slot| slot == (other, count - 1)) =>
            {
                (next_day, Basis::EarlierDays)
            }
            _ => (same_day, Basis::Unknown),
        }
    }
}
