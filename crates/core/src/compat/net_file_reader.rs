//! The records of Paddle's NetFileReader, faults and all, for tools that expect them.
//!
//! The trainers' files of tx and rx records go in, and one Chrome trace comes out.

use std::io::{self, Write};
use std::ops::ControlFlow;

use joblens_report::text;
use serde_json::{Map, Value};

use crate::formats::opener;
use crate::output::trace_export::process_name_event;
use crate::source::{
    Extent, Input, Line, Member, Problem, Problems, ReadAt, for_each_line, plain_name, quoted,
};

/// The process ids that the script gives the two directions.
const TX_PID: u64 = 1;
const RX_PID: u64 = 2;

/// NetFileReader's arguments.
pub struct PaddleGroup {
    /// Which group of trainers to write, counted from 0.
    pub group: usize,
    /// How many trainers a group has.
    pub group_size: usize,
    /// How many of the group's first trainers to write.
    pub display_size: usize,
    /// The Unix nanoseconds to subtract from every time.
    pub min_timestamp: i64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TrainerFile<'a> {
    trainer: u64,
    path: &'a str,
}

/// Writes the trace, and gives a warning for each line that it skips.
pub fn write_paddle_trace<File: ReadAt>(
    paths: &[&str],
    open: impl Fn(&str) -> io::Result<File>,
    group: &PaddleGroup,
    out: &mut dyn Write,
) -> io::Result<Vec<String>> {
    let shown: Vec<TrainerFile> = trainer_files(paths)?
        .into_iter()
        .skip(group.group.saturating_mul(group.group_size))
        .take(group.group_size.min(group.display_size))
        .collect();
    let mut warnings = Vec::new();
    if shown.is_empty() {
        out.write_all(b"{}\n")?;
        return Ok(warnings);
    }

    let tx = process_name_event(TX_PID, "01_tx");
    let rx = process_name_event(RX_PID, "02_rx");
    write!(out, "{{\"traceEvents\":[\n{tx},\n{rx}")?;
    for TrainerFile { trainer, path } in shown {
        let converter = Converter {
            trainer,
            min_timestamp: group.min_timestamp,
        };
        let problems = converter.write_file(path, &open(path)?, out)?;
        warnings.extend(problems.located(path));
    }
    out.write_all(b"\n]}\n")?;
    Ok(warnings)
}

/// The files with a dot in their names, sorted by the number after the last dot.
fn trainer_files<'a>(paths: &[&'a str]) -> io::Result<Vec<TrainerFile<'a>>> {
    let mut files = Vec::new();
    for &path in paths {
        let name = plain_name(path);
        let Some((_, ending)) = name.rsplit_once('.') else {
            continue;
        };
        let Ok(trainer) = ending.parse() else {
            return Err(io::Error::other(format!(
                "{path}: the name must end in a dot and the trainer's number, like net.3"
            )));
        };
        files.push(TrainerFile { trainer, path });
    }
    if files.is_empty() {
        return Err(io::Error::other("no file is named like net.3"));
    }
    files.sort();
    for (file, next) in files.iter().zip(&files[1..]) {
        if file.trainer == next.trainer {
            return Err(io::Error::other(format!(
                "{} and {} are both trainer {}",
                file.path, next.path, file.trainer
            )));
        }
    }
    Ok(files)
}

/// Turns the lines of one trainer into the script's records.
struct Converter {
    trainer: u64,
    min_timestamp: i64,
}

impl Converter {
    /// An error is one of `out`. What is wrong with the file is among the problems.
    fn write_file(
        &self,
        path: &str,
        file: &dyn ReadAt,
        out: &mut dyn Write,
    ) -> io::Result<Problems> {
        let mut problems = Problems::default();
        let mut written = Ok(());
        opener(None).walk(path, Input::File(file), &mut |found| match found {
            Ok(member) if written.is_ok() => {
                written = self.write_member(member, out, &mut problems);
            }
            Ok(_) => {}
            Err(unopened) => problems.of_file(unopened.problem),
        });
        written.map(|()| problems)
    }

    fn write_member(
        &self,
        member: Member,
        out: &mut dyn Write,
        problems: &mut Problems,
    ) -> io::Result<()> {
        let mut written = Ok(());
        let write_line = |line: Line, problems: &mut Problems| {
            match self.convert(line.text) {
                Some(record) => written = write!(out, ",\n{record}"),
                None => problems.at_line(line.number, || {
                    Problem::bad_record(text!["skipped an invalid record: ", quoted(line.text)])
                }),
            }
            match written {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            }
        };
        let size = member.plain_size;
        for_each_line(member.stream, Extent::ALL, size, problems, write_line);
        written
    }

    /// A record keeps whatever other fields it has, in their order.
    fn convert(&self, line: &[u8]) -> Option<Value> {
        let mut record: Map<String, Value> = serde_json::from_slice(line).ok()?;
        let pid = if record.get("name")? == "tx" {
            TX_PID
        } else {
            RX_PID
        };
        // The script computes this in floats, although that is up to 128 ns off.
        let ts = record.get("ts")?.as_f64()? * 1e6 - self.min_timestamp as f64;
        record.insert("pid".into(), pid.into());
        record.insert("ts".into(), ts.into());
        record.insert("id".into(), self.trainer.into());
        Some(record.into())
    }
}
