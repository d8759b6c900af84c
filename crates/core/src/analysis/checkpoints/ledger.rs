//! All donefiles together, with the schedule and what the metrics say of each pass.

use joblens_report::Settings;

use super::audit;
use super::audit::Fault;
use super::schedule::Schedule;
use crate::analysis::passes::flags::Flag;
use crate::analysis::passes::streams::Stream;
use crate::formats::donefile::{Donefile, Product, Record, slot_of_folder};
use crate::formats::pass_metrics::slots::Slot;

/// A record, and the donefile that it is in.
pub(crate) type Filed<'a> = (&'a str, &'a Record);

pub(crate) struct Ledger<'a> {
    pub(crate) files: &'a [(&'a str, &'a Donefile)],
    pub(crate) schedule: Result<Option<Schedule>, String>,
    pub(crate) faults: Vec<Fault<'a>>,
    /// Those of the logs, and from `logged` on those of `monitor_data`.
    pub streams: Vec<Stream<'a>>,
    logged: usize,
    troubles: Vec<(Slot, Option<Flag>)>,
}

/// A sparse_cache.meta. Only the folder that it is in tells its slot and table.
pub(crate) struct Cache<'a> {
    pub path: &'a str,
    pub slot: Option<Slot>,
    pub table: Option<u64>,
    pub prefix: Option<&'a str>,
    pub parts: Option<u64>,
    pub keys: Option<u64>,
}

impl<'a> Ledger<'a> {
    pub(crate) fn of(
        files: &'a [(&'a str, &'a Donefile)],
        mut streams: Vec<Stream<'a>>,
        settings: &Settings,
    ) -> Self {
        let logged = streams.len();
        streams.extend(crate::analysis::passes::streams::streams(
            &files
                .iter()
                .map(|(path, file)| (*path, &file.monitored[..]))
                .collect::<Vec<_>>(),
        ));
        let (schedule, troubles) = (
            Schedule::of(settings),
            crate::analysis::passes::streams::troubles(&streams),
        );
        let mut ledger = Self {
            files,
            schedule,
            faults: Vec::new(),
            streams,
            logged,
            troubles,
        };
        ledger.faults = audit::faults(&ledger);
        ledger
    }

    pub(crate) fn monitored(&self) -> &[Stream<'a>] {
        &self.streams[self.logged..]
    }

    pub(crate) fn logged(&self) -> &[Stream<'a>] {
        &self.streams[..self.logged]
    }

    pub(crate) fn valid_schedule(&self) -> Option<&Schedule> {
        self.schedule.as_ref().ok()?.as_ref()
    }

    pub(crate) fn scheduled_passes(&self) -> Option<i32> {
        self.valid_schedule()
            .map(|schedule| schedule.passes.len() as i32)
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = Filed<'a>> + use<'a> {
        self.files
            .iter()
            .flat_map(|(path, file)| file.records.iter().map(move |record| (*path, record)))
    }

    /// By day and pass. fleet_util takes the last line, which may be stale or torn.
    pub(crate) fn newest(&self, product: Product) -> Option<Filed<'a>> {
        self.newest_that(&|record| record.product == product)
    }

    pub(crate) fn newest_that(&self, is_wanted: &dyn Fn(&Record) -> bool) -> Option<Filed<'a>> {
        self.records()
            .filter(|(_, record)| is_wanted(record))
            .max_by_key(|(_, record)| record.slot())
    }

    /// What is wrong with the pass that was saved. A day starts with the model that the day before ended with.
    pub(crate) fn trouble(&self, slot: Slot) -> Option<Flag> {
        let (measured, flag) =
            self.troubles[..self.troubles.partition_point(|(other, _)| *other <= slot)].last()?;
        flag.filter(|_| {
            *measured == slot
                || (slot.1 < 0
                    && crate::formats::pass_metrics::slots::day_after(measured.0) == slot.0)
        })
    }

    pub(crate) fn caches(&self) -> Vec<Cache<'a>> {
        let cache = |&(path, file): &(&'a str, &'a Donefile)| {
            let [prefix, parts, keys] = file
                .cache
                .each_ref()
                .map(|field| field.as_ref().map(|(_, value)| value.as_str()));
            let folders = path
                .rsplit_once("_cache/")
                .map(|(start, _)| start.rsplit_once('/').unwrap_or(("", start)));
            let number = |text: Option<&str>| text?.parse().ok();
            let (slot, table) = (
                folders.and_then(|(folder, _)| slot_of_folder(folder)),
                folders.map(|(_, table)| table),
            );
            Cache {
                path,
                slot,
                table: number(table),
                prefix,
                parts: number(parts),
                keys: number(keys),
            }
        };
        self.files
            .iter()
            .filter(|(_, file)| file.is_cache())
            .map(cache)
            .collect()
    }
}
