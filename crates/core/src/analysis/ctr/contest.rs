//! Which of several models on the same rows has the highest AUC.

use super::paired::Pair;
use super::sets::Set;
use crate::runs::groups_in_order;

/// Two models have their paired test, and need no ranking.
const MIN_MODELS: usize = 3;

/// Models that were scored on the same rows.
pub(crate) struct Contest {
    /// Their positions among the sets, from the highest AUC down.
    pub sets: Vec<usize>,
    /// The first against the second, if their rows can be matched.
    pub lead: Option<Pair>,
}

/// Sets have the same rows if they were paired, or else if they agree in their rows and clicks.
pub(super) fn contests(sets: &[Set], pairs: &[Pair]) -> Vec<Contest> {
    let auc = |set: usize| Some(sets[set].metrics.auc?.value);
    let rows_of = |set: usize| {
        let pair = pairs.iter().find(|pair| pair.other == set);
        let whole = pair.filter(|pair| pair.left_out == 0);
        let metrics = &sets[whole.map_or(set, |pair| pair.base)].metrics;
        let clicks = metrics.actual_ctr? * metrics.rows() as f64;
        Some(((metrics.rows(), clicks.round() as u64), set))
    };
    let scored = (0..sets.len()).filter(|set| auc(*set).is_some());
    let mut groups = groups_in_order(scored.filter_map(rows_of));
    groups.retain(|members| members.len() >= MIN_MODELS);
    let contest = |mut members: Vec<usize>| {
        let value = |set: &usize| auc(*set).unwrap_or(0.0);
        members.sort_by(|a, b| value(b).total_cmp(&value(a)));
        Contest {
            lead: Pair::between(sets, members[1], members[0]),
            sets: members,
        }
    };
    groups.into_iter().map(contest).collect()
}
