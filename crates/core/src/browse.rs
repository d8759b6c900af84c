//! Where the log viewer finds things, from what was kept of each file.

use joblens_report::Settings;
use joblens_report::protocol::{FileMap, Merge, Place};

use crate::logs::Meaning;
use crate::read::{Content, Digest};
use crate::{Job, clock};

/// Each is read from disk for every page of a merge.
const MOST_MERGED: usize = 64;
/// Seconds shown before the line that a merge starts from.
const LEAD: f64 = 1.0;

fn place(input: &str, digest: &Digest, line: u64) -> Place {
    let (known_offset, known_line) = digest.index.before(line);
    Place { input: input.into(), path: digest.path.clone(), line, known_offset, known_line }
}

fn moments(digest: &Digest) -> Vec<(f64, u64)> {
    let Content::Log(log) = &digest.content else { return Vec::new() };
    log.moments().into_iter().map(|(time, line)| (clock::without_year(time), line)).collect()
}

impl Job {
    pub fn locate(&self, path: &str, line: u64) -> Option<Place> {
        self.find(path).map(|(input, digest)| place(input, digest, line))
    }

    pub fn map_of(&self, path: &str) -> Option<FileMap> {
        let (_, digest) = self.find(path)?;
        let mut errors: Vec<u64> = match &digest.content {
            Content::Log(log) => {
                let events = log.events.of(&|cue| cue.kind.is_some() || cue.means == Meaning::Traceback);
                events.iter().map(|event| event.line).collect()
            }
            _ => digest.problems.list().iter().filter_map(|problem| problem.line).collect(),
        };
        errors.dedup();
        Some(FileMap { lines: digest.index.line_feeds + 1, errors, is_log: matches!(digest.content, Content::Log(_)) })
    }

    /// Where to start reading each log of a line's run, for what was printed from `time` on, or else around that line.
    pub fn merge(&self, settings: &Settings, path: &str, line: u64, time: Option<f64>) -> Option<Merge> {
        let paths: Vec<String> = crate::analyse::with_subjects(&self.files(settings), settings, &|subjects| {
            let run = subjects.runs.iter().find(|run| run.logs.iter().any(|log| log.path == path));
            let others = run.into_iter().flat_map(|run| &run.logs).map(|log| log.path).filter(|other| *other != path);
            [path].into_iter().chain(others).map(String::from).collect()
        });
        let logs = paths.iter().filter_map(|path| self.find(path));
        let timed = logs.map(|(input, digest)| (input, digest, moments(digest))).filter(|log| !log.2.is_empty());
        let timed: Vec<_> = timed.take(MOST_MERGED).collect();
        let (_, first, own) = timed.first()?;
        // A file without times, such as a traceback's, is taken to belong at the run's end.
        let is_before = |moment: &&(f64, u64)| first.path != path || moment.1 <= line;
        let nearest = own.iter().filter(is_before).max_by_key(|moment| moment.1).unwrap_or(&own[0]);
        let from = time.unwrap_or(nearest.0 - LEAD);
        let start = |(input, digest, moments): &(&str, &Digest, Vec<(f64, u64)>)| {
            let reached = moments.iter().filter(|moment| moment.0 >= from).map(|moment| moment.1).min();
            let earlier = moments.iter().map(|moment| moment.1).filter(|line| reached.is_none_or(|at| *line < at));
            place(input, digest, earlier.max().filter(|_| reached.is_some()).unwrap_or(1))
        };
        let places = timed.iter().filter(|log| log.2.iter().any(|moment| moment.0 >= from)).map(start).collect();
        Some(Merge { from, places, merged: timed.len(), logs: paths.len() })
    }
}
