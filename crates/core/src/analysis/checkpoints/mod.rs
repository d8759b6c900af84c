//! Paddle's donefiles: which models, bases and patches were published, and where to resume.
//!
//! All donefiles go in as one job's, with the judged passes and the schedule that the user gave.
//! Out come the newest [`Save`] of each product, the newest whose pass was healthy, the [`Fault`]s
//! of the files, and the sparse caches.

mod audit;
mod caches;
mod lateness;
mod resume;
mod schedule;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use joblens_report::Settings;
use strum::VariantArray;

pub(crate) use self::audit::{Fault, FaultKind, RecordFault};
pub(crate) use self::caches::Cache;
pub(crate) use self::resume::{Basis, LastSaves, Save};
pub(crate) use self::schedule::{Schedule, ScheduleError, WHOLE_DAY};
use super::passes::{Flag, Passes};
use crate::formats::donefile::{Donefile, DonefileFormat, Product, Record};
use crate::formats::pass_metrics::{Slot, day_after};
use crate::formats::{File, ParsedFile, files_of};

pub(crate) struct Checkpoints {
    /// The donefiles and the cache files.
    pub files: Vec<File<Donefile>>,
    /// There is none until the user gives the split interval.
    pub schedule: Result<Option<Schedule>, ScheduleError>,
    /// One for each product that has a record, in the order of the products.
    pub last_saves: Vec<LastSaves>,
    /// In the order of the files and their lines.
    pub faults: Vec<Fault>,
    pub caches: Vec<Cache>,
    /// Each slot that has metrics, with what is wrong there.
    trouble_by_slot: BTreeMap<Slot, Option<Flag>>,
}

/// A record, and the path of the donefile that lists it.
#[derive(Clone, Copy)]
pub(crate) struct Listed<'a> {
    pub donefile: &'a Arc<str>,
    pub record: &'a Record,
}

impl Checkpoints {
    pub(crate) fn new(files: &[Arc<ParsedFile>], passes: &Passes, settings: &Settings) -> Self {
        let files = files_of::<DonefileFormat>(files);
        let mut checkpoints = Self {
            caches: files.iter().filter_map(Cache::new).collect(),
            files,
            schedule: Schedule::new(&settings.schedule),
            last_saves: Vec::new(),
            faults: Vec::new(),
            trouble_by_slot: passes.trouble_by_slot(),
        };
        checkpoints.faults = audit::find_faults(&checkpoints.files, checkpoints.passes_per_day());
        checkpoints.last_saves = Product::VARIANTS
            .iter()
            .filter_map(|product| LastSaves::new(&checkpoints, *product))
            .collect();
        checkpoints
    }

    pub(crate) fn last_saves_of(&self, product: Product) -> Option<&LastSaves> {
        self.last_saves
            .iter()
            .find(|saves| saves.newest.record.product == product)
    }

    pub(crate) fn valid_schedule(&self) -> Option<&Schedule> {
        self.schedule.as_ref().ok()?.as_ref()
    }

    pub(crate) fn passes_per_day(&self) -> Option<i32> {
        Some(self.valid_schedule()?.passes.len() as i32)
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = Listed<'_>> {
        self.files.iter().flat_map(|file| {
            let records = file.content.records.iter();
            records.map(|record| Listed {
                donefile: &file.path,
                record,
            })
        })
    }

    /// The first record of a save's product in another file, which may be another job's.
    pub(crate) fn listed_elsewhere(&self, save: &Save) -> Option<Listed<'_>> {
        self.records().find(|listed| {
            listed.record.product == save.record.product && *listed.donefile != save.donefile
        })
    }

    /// The newest slot with a record whose pass the schedule does not have.
    pub(crate) fn beyond_schedule(&self) -> Option<Slot> {
        let count = self.passes_per_day()?;
        self.slots().filter(|slot| slot.pass > count).max()
    }

    /// What is wrong with the pass that was saved in a slot.
    pub(crate) fn trouble(&self, slot: Slot) -> Option<Flag> {
        let (measured, flag) = self.trouble_by_slot.range(..=slot).next_back()?;
        // A day starts with the model that the day before ended with.
        let is_overnight = slot.is_day_start() && day_after(measured.day) == slot.day;
        flag.filter(|_| *measured == slot || is_overnight)
    }

    fn slots(&self) -> impl Iterator<Item = Slot> {
        self.records().map(|listed| listed.record.slot())
    }
}
