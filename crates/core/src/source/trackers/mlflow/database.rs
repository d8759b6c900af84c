//! Reads the runs of MLflow's SQLite database.

use std::collections::BTreeMap;
use std::io::{Read, Seek};

use rustc_hash::FxHashMap;

use super::list_status;
use crate::source::sqlite::{Tables, number, text};
use crate::source::trackers::listing::{Listing, Moment, Record, Tracker};
use crate::source::{Problem, plain_name};

/// A database with more values than this, in all of its runs, is refused.
const MAX_VALUES: usize = 20_000_000;
const MAX_RUNS: usize = 100_000;

const TABLES: [&str; 3] = ["runs", "params", "metrics"];

/// MLflow samples the machine under names that begin so. Their steps count the samples.
const OF_MACHINE: &str = "system/";
const MILLISECONDS: f64 = 1e3;

/// Whether its name or its first bytes suggest MLflow. Only then is a database in an archive or a
/// pipe read into memory.
pub(in crate::source) fn may_be_mlflows(path: &str, head: &[u8]) -> bool {
    plain_name(path).contains("mlflow") || memchr::memmem::find(head, b"run_uuid").is_some()
}

/// The runs that are not deleted.
pub(in crate::source) struct Database {
    /// By their ids.
    runs: BTreeMap<String, Run>,
    /// The names of all metrics.
    labels: Vec<String>,
}

#[derive(Default)]
struct Run {
    name: String,
    status: String,
    parameters: Vec<(String, String)>,
    values: Vec<Value>,
}

struct Value {
    milliseconds: f64,
    step: f64,
    number: f64,
    /// The position of its name.
    label: usize,
}

impl Database {
    /// Gives `None` for a database that is not MLflow's. `is_likely` says that it seems to be, so
    /// that damage to its list of tables is a problem.
    pub(in crate::source) fn open(
        file: impl Read + Seek,
        is_likely: bool,
    ) -> Result<Option<Self>, Problem> {
        let are_mlflows =
            |tables: &Tables<_>| TABLES.iter().all(|own| tables.has_column(own, "run_uuid"));
        let tables = match Tables::open(file) {
            Ok(tables) if are_mlflows(&tables) => tables,
            Err(problem) if is_likely => return Err(problem),
            _ => return Ok(None),
        };
        let mut database = Self {
            runs: BTreeMap::new(),
            labels: Vec::new(),
        };
        database.read_runs(&tables)?;
        database.read_parameters(&tables)?;
        database.read_values(&tables)?;
        Ok(Some(database).filter(|own| !own.runs.is_empty()))
    }

    pub(in crate::source) fn ids(&self) -> impl Iterator<Item = &str> {
        self.runs.keys().map(String::as_str)
    }

    /// `id` must be one of [`Self::ids`].
    pub(in crate::source) fn list(&self, id: &str) -> Listing {
        let run = &self.runs[id];
        let mut listing = Listing::new(Tracker::Mlflow);
        listing.add(Record::Id(id));
        listing.add(Record::Name(&run.name));
        for (name, value) in &run.parameters {
            listing.add_setting(name, value);
        }
        // A value that is logged without a step gets 0.
        let has_steps = run.values.iter().any(|value| value.step != 0.0);
        for value in &run.values {
            listing.add(Record::Value {
                moment: Moment {
                    time: value.milliseconds / MILLISECONDS,
                    step: if has_steps { value.step } else { f64::NAN },
                    epoch: f64::NAN,
                },
                label: &self.labels[value.label],
                value: value.number,
            });
        }
        list_status(&run.status, &mut listing);
        listing
    }

    fn read_runs(&mut self, tables: &Tables<impl Read + Seek>) -> Result<(), Problem> {
        let columns = ["run_uuid", "name", "status", "lifecycle_stage"];
        tables.each_row("runs", columns, |[id, name, status, stage]| {
            if self.runs.len() >= MAX_RUNS {
                return Err(Problem::over_limit("it has more than 100,000 runs"));
            }
            let is_id = text(id).bytes().all(|byte| byte.is_ascii_alphanumeric());
            if is_id && !text(id).is_empty() && text(stage) != "deleted" {
                let run = Run {
                    name: text(name).into(),
                    status: text(status).into(),
                    ..Run::default()
                };
                self.runs.insert(text(id).into(), run);
            }
            Ok(())
        })
    }

    fn read_parameters(&mut self, tables: &Tables<impl Read + Seek>) -> Result<(), Problem> {
        tables.each_row(
            "params",
            ["run_uuid", "key", "value"],
            |[id, key, value]| {
                if let Some(run) = self.runs.get_mut(text(id)) {
                    run.parameters.push((text(key).into(), text(value).into()));
                }
                Ok(())
            },
        )
    }

    fn read_values(&mut self, tables: &Tables<impl Read + Seek>) -> Result<(), Problem> {
        let mut positions: FxHashMap<String, usize> = FxHashMap::default();
        let mut count = 0;
        let columns = ["run_uuid", "key", "value", "timestamp", "step", "is_nan"];
        tables.each_row(
            "metrics",
            columns,
            |[id, key, value, time, step, is_nan]| {
                let run = self.runs.get_mut(text(id));
                let Some(run) = run.filter(|_| !text(key).starts_with(OF_MACHINE)) else {
                    return Ok(());
                };
                count += 1;
                if count > MAX_VALUES {
                    return Err(Problem::over_limit("it has more than 20 million values"));
                }
                let label = positions.get(text(key)).copied().unwrap_or_else(|| {
                    positions.insert(text(key).into(), self.labels.len());
                    self.labels.push(text(key).into());
                    self.labels.len() - 1
                });
                run.values.push(Value {
                    milliseconds: number(time),
                    step: number(step),
                    number: logged_number(number(value), number(is_nan) == 1.0),
                    label,
                });
                Ok(())
            },
        )?;
        for run in self.runs.values_mut() {
            run.values.sort_by(|a, b| {
                let by_time = a.milliseconds.total_cmp(&b.milliseconds);
                by_time.then(a.step.total_cmp(&b.step))
            });
        }
        Ok(())
    }
}

/// MLflow stores NaN as 0 with a flag, and infinity as the largest number.
fn logged_number(stored: f64, is_nan: bool) -> f64 {
    match stored {
        _ if is_nan => f64::NAN,
        f64::MAX => f64::INFINITY,
        f64::MIN => f64::NEG_INFINITY,
        _ => stored,
    }
}
