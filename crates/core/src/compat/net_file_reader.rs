//! The records of Paddle's NetFileReader, faults and all, for tools that expect them.

use std::io::{self, Write};
use std::ops::ControlFlow;

use serde_json::{Map, Value, json};

use crate::source;
use crate::source::{Extent, Input, Problems, ReadAt, for_each_line, quoted_string};

/// NetFileReader's arguments.
pub struct PaddleGroup {
    pub group: usize,
    pub group_size: usize,
    pub display_size: usize,
    /// Unix nanoseconds.
    pub min_timestamp: i64,
}

/// Writes the trace, and gives a warning for each line that it skips.
pub fn write_paddle_trace<File: ReadAt>(
    paths: &[&str],
    open: impl Fn(&str) -> io::Result<File>,
    group: &PaddleGroup,
    out: &mut dyn Write,
) -> io::Result<Vec<String>> {
    let files = by_trainer(paths).map_err(io::Error::other)?;
    let shown: Vec<_> = files
        .iter()
        .skip(group.group.saturating_mul(group.group_size))
        .take(group.group_size.min(group.display_size))
        .collect();
    if shown.is_empty() {
        return out.write_all(b"{}\n").map(|()| Vec::new());
    }
    let process =
        |pid, name| json!({"name": "process_name", "ph": "M", "pid": pid, "args": {"name": name}});
    write!(
        out,
        "{{\"traceEvents\":[\n{},\n{}",
        process(1, "01_tx"),
        process(2, "02_rx")
    )?;
    let (mut warnings, mut written) = (Vec::new(), Ok(()));
    for &(trainer, path) in shown {
        let mut problems = Problems::default();
        crate::formats::opener(None).walk(
            path,
            Input::File(&open(path)?),
            &mut |found| match found {
                Err((_, reason)) => problems.of_file(reason),
                Ok(member) => drop(for_each_line(
                    member.stream,
                    Extent::ALL,
                    member.plain_size,
                    &mut problems,
                    |line, problems| {
                        match converted(line.text, trainer, group.min_timestamp) {
                            Some(record) if written.is_ok() => written = write!(out, ",\n{record}"),
                            Some(_) => return ControlFlow::Break(()),
                            None => problems.at_line(line.number, || {
                                format!("skipped an invalid record: {}", quoted_string(line.text))
                            }),
                        }
                        ControlFlow::Continue(())
                    },
                )),
            },
        );
        warnings.extend(problems.located(path));
    }
    written?;
    out.write_all(b"\n]}\n").map(|()| warnings)
}

/// The files with a dot in their name, sorted by the number after the last.
fn by_trainer<'a>(paths: &[&'a str]) -> Result<Vec<(u64, &'a str)>, String> {
    let mut files = Vec::new();
    for &path in paths {
        if let Some((_, id)) = source::plain_name(path).rsplit_once('.') {
            files.push((
                id.parse().map_err(|_| {
                    format!(
                        "{path}: the name must end in a dot and the trainer's number, like net.3"
                    )
                })?,
                path,
            ));
        }
    }
    files.sort();
    match files.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => Err(format!(
            "{} and {} are both trainer {}",
            pair[0].1, pair[1].1, pair[0].0
        )),
        None if files.is_empty() => Err("no file is named like net.3".into()),
        None => Ok(files),
    }
}

fn converted(line: &[u8], trainer: u64, min_timestamp: i64) -> Option<Value> {
    let mut record: Map<String, Value> = serde_json::from_slice(line).ok()?;
    let pid = if record.get("name")? == "tx" { 1 } else { 2 };
    // In floats, as the script does, though that is up to 128 ns off.
    let ts = record.get("ts")?.as_f64()? * 1e6 - min_timestamp as f64;
    record.extend([
        ("pid".into(), pid.into()),
        ("ts".into(), ts.into()),
        ("id".into(), trainer.into()),
    ]);
    Some(record.into())
}
