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
    /// By run, the best first: length, path and input.
    leaders: BTreeMap<String, Vec<(Reverse<u64>, String, String)>>,
}

impl Crowd {
    /// Pools the digest if it is not among the leaders. Gives the input and path of one that it pushes out of them.
    pub(crate) fn admit(&mut self, input: &str, digest: &mut Digest) -> Option<(String, String)> {
        let Content::Log(log) = &digest.content else { return None };
        let leaders = self.leaders.entry(naming(&digest.path).run).or_default();
        leaders.retain(|(_, path, _)| *path != digest.path);
        let entry = (Reverse(log.length()), digest.path.clone(), input.to_owned());
        leaders.insert(leaders.partition_point(|other| *other < entry), entry);
        let (_, path, input) = (leaders.len() > KEPT_WHOLE).then(|| leaders.pop())??;
        if path != digest.path {
            return Some((input, path));
        }
        digest.coarsen();
        None
    }

    #[cfg(feature = "extras")]
    pub(crate) fn rename(&mut self, input: &str, path: &str, new_path: &str) {
        let Some(leaders) = self.leaders.get_mut(&naming(path).run) else { return };
        leaders
            .iter_mut()
            .filter(|leader| leader.1 == path && leader.2 == input)
            .for_each(|leader| leader.1 = new_path.into());
        leaders.sort_unstable();
    }

    pub(crate) fn forget(&mut self, input: &str) {
        self.leaders.values_mut().for_each(|leaders| leaders.retain(|(.., other)| other != input));
    }
}
