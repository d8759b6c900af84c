//! How much each process printed into a log, and when.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::prefix::ProcessId;
use crate::source::Line;

/// How a line gives its time. The two may be in different time zones.
#[derive(Clone, Copy)]
pub(super) enum Clock {
    Written = 0,
    Unix = 1,
}

/// One process's part in a log.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ProcessStats {
    pub process_id: ProcessId,
    /// How many of its lines have words in them.
    pub lines: u64,
    /// The number of the last line with words in it, or 0 if there is none.
    pub last_line: u64,
    pub last_text: Vec<u8>,
    /// For each [`Clock`], the offset and the time of the first line that uses it.
    pub first_times: [Option<(u64, f64)>; 2],
    /// The offset and the time of the last line that has a time.
    pub last_time: Option<(u64, f64)>,
}

impl ProcessStats {
    pub(super) fn new(process_id: ProcessId) -> Self {
        Self {
            process_id,
            lines: 0,
            last_line: 0,
            last_text: Vec::new(),
            first_times: [None; 2],
            last_time: None,
        }
    }

    /// Counts a line, of which `text` is kept. `time` is NaN if the line has none.
    #[inline]
    pub(super) fn record_line(&mut self, line: Line, text: &[u8], time: f64, clock: Clock) {
        self.lines += 1;
        self.last_line = line.number;
        self.last_text.clear();
        self.last_text.extend_from_slice(text);
        if time.is_finite() {
            self.last_time = Some((line.offset, time));
            self.first_times[clock as usize].get_or_insert((line.offset, time));
        }
    }

    fn append(&mut self, later: &Self, lines_before: u64) {
        self.lines += later.lines;
        if later.last_line > 0 {
            self.last_line = later.last_line + lines_before;
            self.last_text.clone_from(&later.last_text);
        }
        for (first, later_first) in self.first_times.iter_mut().zip(later.first_times) {
            *first = first.or(later_first);
        }
        self.last_time = later.last_time.or(self.last_time);
    }
}

/// Adds the processes of the range that follows, and gives the position that each of them now has.
pub(super) fn append_processes(
    processes: &mut Vec<ProcessStats>,
    later: &[ProcessStats],
    lines_before: u64,
) -> Vec<usize> {
    let known: FxHashMap<ProcessId, usize> = processes
        .iter()
        .map(|process| process.process_id.clone())
        .zip(0..)
        .collect();
    let mut positions = Vec::new();
    for process in later {
        let position = match known.get(&process.process_id) {
            Some(&position) => position,
            None => {
                processes.push(ProcessStats::new(process.process_id.clone()));
                processes.len() - 1
            }
        };
        processes[position].append(process, lines_before);
        positions.push(position);
    }
    positions
}
