//! What the tests share.

use joblens_report::Settings;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::{FileStore, Input, Opened, Options, ReadAt, from_bytes, open, read_range, to_bytes};

pub(crate) fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Reads as a host does: parts travel as bytes, and ranges arrive out of order.
pub(crate) fn add(job: &mut FileStore, path: &str, file: &dyn ReadAt, options: Options) {
    let parts = match open(path, Input::File(file), options) {
        Opened::Read(part) => vec![part],
        Opened::Split(ranges) => ranges
            .iter()
            .rev()
            .map(|range| read_range(path, file, range))
            .collect(),
    };
    parts
        .iter()
        .for_each(|part| job.add(from_bytes(&to_bytes(part)).unwrap()));
}

pub(crate) fn job_of(
    files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
    settings: &Settings,
) -> FileStore {
    let mut job = FileStore::default();
    for (path, bytes) in files {
        add(
            &mut job,
            path.as_ref(),
            &bytes.as_ref().to_vec(),
            Options::new(settings),
        );
    }
    job
}

pub(crate) fn json_of(job: &FileStore, settings: &Settings) -> Value {
    serde_json::from_str(&job.json(settings)).unwrap()
}

pub(crate) fn report(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Value {
    json_of(&job_of(files, &Settings::default()), &Settings::default())
}

/// The JSON of one log.
pub(crate) fn log(text: &str) -> Value {
    report(&[("train.log", text)])["logs"][0].clone()
}

/// One line for each of the numbers.
pub(crate) fn lines<T>(numbers: impl IntoIterator<Item = T>, line: impl Fn(T) -> String) -> String {
    numbers
        .into_iter()
        .map(|number| line(number) + "\n")
        .collect()
}

#[track_caller]
pub(crate) fn assert_near(found: &Value, expected: f64, share: f64) {
    let is_near = found
        .as_f64()
        .is_some_and(|found| (found - expected).abs() <= share * expected.abs());
    assert!(is_near, "{found} is not {expected}");
}

/// Equal, but for the order in which floats were added.
#[track_caller]
pub(crate) fn assert_same(a: &Value, b: &Value) {
    fn is_same(a: &Value, b: &Value) -> bool {
        match (a, b) {
            (Value::Array(a), Value::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
            }
            (Value::Object(a), Value::Object(b)) => {
                a.len() == b.len() && a.iter().all(|(key, a)| is_same(a, &b[key]))
            }
            _ => {
                a == b
                    || a.as_f64()
                        .zip(b.as_f64())
                        .is_some_and(|(a, b)| (a - b).abs() <= 1e-9 * a.abs())
            }
        }
    }
    assert!(is_same(a, b), "{a:#}\ndiffers from\n{b:#}");
}

/// Short ways for tests to ask one question of a store.
impl FileStore {
    pub(crate) fn analyse(&self, settings: &Settings) -> joblens_report::Report {
        crate::output::report_with_json(&crate::Analysis::new(self, settings))
    }

    pub(crate) fn json(&self, settings: &Settings) -> String {
        crate::output::json(&crate::Analysis::new(self, settings))
    }

    pub(crate) fn breach(&self, settings: &Settings, gate: crate::output::Gate) -> Option<String> {
        crate::output::breach(&crate::Analysis::new(self, settings), gate)
    }

    pub(crate) fn download(
        &self,
        settings: &Settings,
        path: &str,
        name: &str,
    ) -> Result<Vec<u8>, String> {
        crate::output::program_export::download(&crate::Analysis::new(self, settings), path, name)
    }

    pub(crate) fn export_plan(
        &self,
        settings: &Settings,
        selection: &joblens_report::protocol::Selection,
    ) -> Result<joblens_report::protocol::ExportPlan, String> {
        crate::output::trace_export::export_plan(&crate::Analysis::new(self, settings), selection)
    }
}

impl Options<'_> {
    /// Folds predictions past this many rows, and reads files of over 500 bytes in ranges.
    pub(crate) fn keeping(mut self, exact_rows: u64) -> Self {
        self.limits.exact_rows = exact_rows;
        self.range_bytes = 500;
        self
    }
}
