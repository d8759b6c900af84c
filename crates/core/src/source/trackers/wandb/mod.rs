//! Lists the `.wandb` file of a run of Weights & Biases, and keeps its console output apart.

mod blocks;
mod history;
mod proto;

use std::io::{self, Read};

use jiter::JsonValue;
use prost::Message;

use self::blocks::{MAGIC, Next, Records};
use self::history::Rows;
use self::proto::{Config, Entry, Exit, MAXIMISE, MINIMISE, Metric};
use super::listing::{Aim, Fate, Lister, Listing, Record, Streamed, Tracker};
use crate::source::settings::each_in_json;

/// Past this much console output, the older half is dropped, except its first `KEPT_START_BYTES`.
const MAX_CONSOLE_BYTES: usize = 64 << 20;
const KEPT_START_BYTES: usize = 1 << 20;

/// The exit code that W&B records for Ctrl-C.
const INTERRUPTED: i32 = 255;

pub(in crate::source) fn is_run_file(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

pub(in crate::source) fn list<R: Read>(source: R) -> Streamed<RunFile<R>> {
    let file = RunFile {
        records: Records::new(source),
        rows: Rows::default(),
        console: Vec::new(),
        has_ended: false,
    };
    Streamed::new(Tracker::Wandb, file)
}

pub(in crate::source) struct RunFile<R> {
    records: Records<R>,
    rows: Rows,
    /// What the run printed, as far as the file has been listed.
    pub console: Vec<u8>,
    has_ended: bool,
}

impl<R: Read> Lister for RunFile<R> {
    fn list_more(&mut self, listing: &mut Listing) -> io::Result<bool> {
        if self.has_ended {
            return Ok(false);
        }
        match self.records.next(&mut Vec::new())? {
            Next::Record(bytes) => match Entry::decode(bytes) {
                Ok(entry) => self.list_entry(entry, listing),
                Err(_) => listing.add(Record::Gap("a record is not one of W&B's")),
            },
            Next::Damage => listing.add(Record::Gap(
                "a record's checksum is wrong, so the rest of its block of 32 KiB is lost",
            )),
            Next::End => {
                self.has_ended = true;
                if self.rows.steps_count_calls() {
                    listing.add(Record::StepsCountCalls);
                }
            }
        }
        Ok(true)
    }
}

impl<R> RunFile<R> {
    fn list_entry(&mut self, entry: Entry, listing: &mut Listing) {
        if let Some(run) = &entry.run {
            listing.add(Record::Id(&run.id));
            listing.add(Record::Name(&run.display_name));
        }
        if let Some(config) = entry.config.or(entry.run.and_then(|run| run.config)) {
            list_config(&config, listing);
        }
        if let Some(metric) = entry.metric {
            self.rows.offer_step_key(&metric.step_metric);
            list_selection(&metric, listing);
        }
        if let Some(row) = entry.history {
            self.rows.list(&row, listing);
        }
        if let Some(output) = entry.output_raw.or(entry.output) {
            self.add_output(&output.text, listing);
        }
        if let Some(exit) = entry.exit.filter(|exit| !exit.is_not_complete) {
            list_exit(&exit, listing);
        }
    }

    fn add_output(&mut self, text: &[u8], listing: &mut Listing) {
        self.console.extend_from_slice(text);
        if self.console.len() > MAX_CONSOLE_BYTES {
            let line_end = |from: usize| {
                let length =
                    memchr::memchr2(b'\n', b'\r', &self.console[from..][..KEPT_START_BYTES]);
                from + length.unwrap_or(0)
            };
            let middle = line_end(KEPT_START_BYTES)..line_end(MAX_CONSOLE_BYTES / 2);
            self.console.drain(middle);
            listing.add(Record::Gap(
                "its console output is over 64 MiB, so some of the middle is left out",
            ));
        }
    }
}

fn list_config(config: &Config, listing: &mut Listing) {
    for item in &config.updates {
        let name = item.name();
        if !name.starts_with("_wandb")
            && let Ok(value) = JsonValue::parse(&item.json, true)
        {
            each_in_json(&name, &value, &mut |name, text| {
                listing.add_setting(name, text)
            });
        }
    }
}

fn list_selection(metric: &Metric, listing: &mut Listing) {
    let summary = metric.summary.as_ref().map(|own| (own.min, own.max));
    let aim = match (metric.goal, summary) {
        (MINIMISE, _) => Aim::Min,
        (MAXIMISE, _) => Aim::Max,
        (_, Some((true, false))) => Aim::Min,
        (_, Some((false, true))) => Aim::Max,
        _ => return,
    };
    listing.add(Record::Selects {
        label: &metric.name,
        aim: Some(aim),
    });
}

fn list_exit(exit: &Exit, listing: &mut Listing) {
    let fate = match exit.code {
        0 => Fate::Finished,
        INTERRUPTED => Fate::Interrupted,
        _ => Fate::Failed,
    };
    let words = &format!("W&B recorded the exit code {}", exit.code);
    listing.add(Record::End { fate, words });
}
