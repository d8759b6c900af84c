//! The text of the records that FleetUtil writes, byte for byte.

use serde_json::json;

use super::append::{Addition, Entry, Xbox};
use crate::compat::python_json;

/// FleetUtil's name for a job: the part of `INSTANCE_ID` from `JOB_ID` up to `--`.
pub fn job_id<'a>(job: &'a str, instance: &'a str) -> &'a str {
    match instance.find(job).zip(instance.find("--")) {
        Some((start, end)) => instance.get(start..end).unwrap_or_default(),
        None => job,
    }
}

/// The addition as text, without the end of its last line.
pub(super) fn format_addition(addition: &Addition) -> String {
    let Addition { day, pass, .. } = *addition;
    let output = addition.output.trim_end_matches('/');
    match &addition.entry {
        Entry::Model { key } => format!("{day}\t{key}\t{output}/{day}/{}/\t{pass}\t0", pass.max(0)),
        Entry::Xbox(xbox) => format_xbox(addition, xbox, output),
        Entry::Cache { parts, keys, .. } => {
            format!("file_prefix:part\npart_num:{parts}\nkey_num:{keys}")
        }
    }
}

fn format_xbox(addition: &Addition, xbox: &Xbox, output: &str) -> String {
    let id = if addition.slot().is_day_start() {
        xbox.key
    } else {
        xbox.now
    };
    let root = with_file_system(output, xbox.fs_name);
    python_json::dumps(&json!({
        "id": id.to_string(),
        "key": xbox.key.to_string(),
        "input": format!("{root}/{}/000", addition.xbox_folder()),
        "record_count": "111111",
        "partition_type": "2",
        "job_name": "default_job_name",
        "ins_tag": "feasign",
        "ins_path": xbox.data_paths.join(","),
        "job_id": xbox.job_id,
        "monitor_data": xbox.monitor_data,
        "monitor_path": format!("{output}/monitor/{}.txt", addition.day),
        "mpi_size": xbox.workers.to_string(),
    }))
}

/// The path with the file system's name in place of its scheme, unless it names a host itself.
fn with_file_system(path: &str, fs_name: &str) -> String {
    let names_host = path
        .split_once("://")
        .is_some_and(|(_, rest)| !rest.starts_with('/'));
    if names_host {
        return path.into();
    }
    let local = path
        .strip_prefix("hdfs:")
        .or(path.strip_prefix("afs:"))
        .unwrap_or(path);
    format!("{fs_name}{local}")
}
