//! The merged timeline as a Chrome trace that viewers read correctly.

use std::io::{self, Write};

use serde_json::json;

use super::net::{DIRECTIONS, Trainer, stretches};

/// One process for each trainer, with a tx and an rx counter. Times are microseconds after `baseTimeNanoseconds`.
pub(crate) fn write_chrome_trace(trainers: &[Trainer], out: &mut dyn Write) -> io::Result<()> {
    let all = trainers.iter().flat_map(|trainer| &trainer.samples.directions);
    let origin = all.filter_map(|samples| stretches(samples).next()).map(|(start, _)| start).min().unwrap_or(0);
    write!(out, r#"{{"displayTimeUnit":"ms","baseTimeNanoseconds":{},"traceEvents":["#, i128::from(origin) * 1000)?;
    for (pid, trainer) in (1..).zip(trainers) {
        let name = json!({"name": "process_name", "ph": "M", "pid": pid, "args": {"name": trainer.name}});
        write!(out, "{}\n{name}", if pid > 1 { "," } else { "" })?;
        for (direction, samples) in DIRECTIONS.iter().zip(&trainer.samples.directions) {
            let mut counter = |time: i64, rate: f64| {
                let ts = time - origin;
                write!(
                    out,
                    ",\n{{\"name\":\"{direction}\",\"cat\":\"net\",\"ph\":\"C\",\"pid\":{pid},\"tid\":0,\"ts\":{ts},\"args\":{{\"Mbit/s\":{rate}}}}}"
                )
            };
            // A viewer holds a counter until its next value, so each rate goes at the start of its time, and 0 into gaps.
            let mut stretches = stretches(samples).peekable();
            while let Some((start, sample)) = stretches.next() {
                counter(start, sample.mbit_per_second)?;
                if stretches.peek().is_none_or(|(next_start, _)| *next_start > sample.time) {
                    counter(sample.time, 0.0)?;
                }
            }
        }
    }
    out.write_all(b"\n]}\n")
}
