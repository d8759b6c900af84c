//! Keeps a run of thousands of logs in memory: its longest few stay whole, and the others' series are pooled.
//!
//! Which logs those are does not depend on the order in which they arrive. So a reader may pool a log at once if it
//! has seen enough longer ones, and the result is the same.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Content, Digest};
use crate::runs::naming;

const KEPT_WHOLE: usize = 16;

#[derive(Default)]
pub struct Crowd {
    /// By run, the best first.
    leaders: BTreeMap<String, Vec<Leader>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Leader {
    length: Reverse<u64>,
    path: String,
    input: String,
}

impl Leader {
    pub(super) fn length(&self) -> u64 {
        self.length.0
    }

    pub(super) fn is_ahead_of(&self, other: &Digest) -> bool {
        matches!(&other.content, Content::Log(log) if (self.length, &self.path) < (Reverse(log.length()), &other.path))
    }
}

impl Crowd {
    /// Pools the digest if it is not among the leaders. Gives the input and path of one that it pushes out of them.
    pub(crate) fn admit(&mut self, input: &str, digest: &mut Digest) -> Option<(String, String)> {
        let Content::Log(log) = &digest.content else { return None };
        let leaders = self.leaders.entry(naming(&digest.path).run).or_default();
        leaders.retain(|leader| leader.path != digest.path);
        let entry = Leader { length: Reverse(log.length()), path: digest.path.clone(), input: input.into() };
        leaders.insert(leaders.partition_point(|other| *other < entry), entry);
        let Leader { path, input, .. } = (leaders.len() > KEPT_WHOLE).then(|| leaders.pop())??;
        if path != digest.path {
            return Some((input, path));
        }
        digest.coarsen();
        None
    }

    /// The leader that a new log at `path` must beat, if its run has all its leaders.
    pub(super) fn bar(&self, path: &str) -> Option<Leader> {
        let leaders = self.leaders.get(&naming(path).run)?;
        leaders.iter().filter(|leader| leader.path != path).nth(KEPT_WHOLE - 1).cloned()
    }

    pub(crate) fn rename(&mut self, input: &str, path: &str, new_path: &str) {
        let Some(leaders) = self.leaders.get_mut(&naming(path).run) else { return };
        leaders
            .iter_mut()
            .filter(|leader| leader.path == path && leader.input == input)
            .for_each(|leader| leader.path = new_path.into());
        leaders.sort_unstable();
    }

    pub(crate) fn forget(&mut self, input: &str) {
        self.leaders.values_mut().for_each(|leaders| leaders.retain(|leader| leader.input != input));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use joblens_report::Settings;

    use crate::testing::{add, job_of, lines};
    use crate::{Job, Options};

    #[test]
    fn pooling_in_the_reader_changes_no_bit_in_any_order() {
        let log = |rank: u32| {
            let line = |step| format!("step {step} lr {} ips: {}", 1.0 / f64::from(step), 100 + (step + rank) % 7);
            (format!("logs/workerlog.{rank}"), lines(1..100 + rank * 7 % 9, line))
        };
        let (mut files, settings) = ((0..40).map(log).collect::<Vec<_>>(), Settings::default());
        let expected = job_of(&files, &settings).json(&settings);
        for _ in 0..2 {
            let (mut job, crowd) = (Job::default(), Mutex::default());
            for (path, text) in &files {
                add(&mut job, path, &text.as_bytes().to_vec(), Options::new(&settings).among(&crowd));
            }
            assert_eq!(job.json(&settings), expected);
            files.reverse();
        }
    }
}
