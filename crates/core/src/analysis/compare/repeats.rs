//! Finds the runs that are repeats, where only their neighbours' names show that.

use std::collections::BTreeSet;

use super::changes::{have_same_settings, is_chosen_setting, is_tuned_setting};
use super::names::{DatedName, tidy, without_ending};
use super::parameters::Parameters;
use crate::common::pattern::pattern;
use crate::common::words::without_digits;
use crate::runs::{Run, group_in_order, groups_in_order, only};

/// Gives a name without what may only count repeats, and that count if it is one.
type Stem = fn(&str) -> Option<(String, Option<u32>)>;

const STEMS: [Stem; 3] = [without_count, without_job_id, without_date];

/// Runs are repeats by their settings alone if they state at least this many.
const MIN_SETTINGS: usize = 2;

fn settings_where(run: &Run, counts: impl Fn(&str) -> bool) -> Vec<(&str, &str)> {
    let settings = run.settings().into_iter();
    let kept = settings.filter(|(name, _)| is_chosen_setting(name) && counts(name));
    kept.map(|(name, setting)| (name, setting.value)).collect()
}

/// The name of repeats whose own names share no stem.
fn name_after_first(members: &[usize], runs: &[Run]) -> String {
    let first = without_ending(&runs[members[0]].name);
    match members.len() - 1 {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// Splits the runs of one name that were tuned differently, as `run1` and `run2` may be. Loggers
/// and tuners number their versions and trials whatever changed, so there every setting counts.
pub(super) fn split_by_settings(names: &mut [String], runs: &[Run]) {
    let sets = groups_in_order(names.iter().cloned().zip(0..));
    for members in sets.into_iter().filter(|members| members.len() > 1) {
        let first: &Run = &runs[members[0]];
        let is_numbered = pattern!(r"(?i)(version|trial)[._-]?\d").is_match(first.name.as_bytes());
        let counts = |name: &str| is_numbered || is_tuned_setting(name);
        let keyed = members
            .iter()
            .map(|&at| (settings_where(&runs[at], counts), at));
        // A run that failed before it printed its settings stays with its name.
        let parts = groups_in_order(keyed.filter(|(settings, _)| !settings.is_empty()));
        if parts.len() < 2 {
            continue;
        }
        for part in &parts {
            for &position in part {
                names[position] = name_after_first(part, runs);
            }
        }
    }
}

/// Gives one name to runs that differ only in their seed. Two changes of code may differ so too,
/// so their names must be alike, or there must be several such sets.
pub(super) fn join_seeds(names: &mut [String], runs: &[Run]) {
    let by_name: Vec<Vec<usize>> = groups_in_order(names.iter().zip(0..));
    let seeded = by_name.into_iter().filter_map(only).filter_map(|position| {
        let run = &runs[position];
        let seed = run.settings().get("seed")?.value;
        let settings = settings_where(run, |_| true);
        let has_enough = settings.len() >= MIN_SETTINGS;
        let key = (settings, run.rank_table.world_size);
        has_enough.then_some((key, (position, seed)))
    });
    let mut sets = groups_in_order(seeded);
    sets.retain(|members| {
        let seeds: BTreeSet<&str> = members.iter().map(|(_, seed)| *seed).collect();
        members.len() > 1 && seeds.len() == members.len()
    });
    for members in &sets {
        let members: Vec<usize> = members.iter().map(|(position, _)| *position).collect();
        let families: BTreeSet<_> = members
            .iter()
            .map(|at| without_digits(&names[*at]))
            .collect();
        if sets.len() > 1 || families.len() == 1 {
            for &position in &members {
                names[position] = name_after_first(&members, runs);
            }
        }
    }
}

/// Gives the runs of a set of repeats one name. A set has the same settings, and its counts begin
/// at 0 or 1 and leave none out. That alone also fits `layers_1` and `layers_2`, so there must be a
/// second set, or nothing that the number could be the value of.
pub(super) fn join_names(names: &mut [String], runs: &[Run]) {
    for stem in STEMS {
        let stems = names.iter().enumerate().filter_map(|(position, name)| {
            let (stem, count) = stem(name)?;
            Some((stem, (position, count)))
        });
        let mut sets = group_in_order(stems);
        sets.retain(|(_, members)| {
            let runs: Vec<&Run> = members
                .iter()
                .map(|(position, _)| &runs[*position])
                .collect();
            members.len() > 1 && are_in_a_row(members) && have_same_settings(&runs)
        });
        let has_several = sets.len() > 1;
        for (stem, members) in sets {
            let is_counted = members[0].1.is_some();
            if has_several || (is_counted && is_bare_count(&names[members[0].0])) {
                for (position, _) in members {
                    names[position].clone_from(&stem);
                }
            }
        }
    }
}

/// Whether the members' counts begin at 0 or 1 and leave none out, or there are no counts.
fn are_in_a_row(members: &[(usize, Option<u32>)]) -> bool {
    let counts: BTreeSet<u32> = members.iter().filter_map(|(_, count)| *count).collect();
    let ends = counts.first().zip(counts.last());
    ends.is_none_or(|(first, last)| *first <= 1 && (last - first) as usize + 1 == counts.len())
}

/// The number in `base/2` or `rn50_fp32_2` follows no word that it could be the value of.
fn is_bare_count(name: &str) -> bool {
    pattern!(r"(^|/|\d[_-])\d+$").is_match(name.as_bytes())
}

fn without_count(name: &str) -> Option<(String, Option<u32>)> {
    let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
    let is_apart = stem.is_empty() || stem.ends_with(['_', '-', '/']);
    let is_size = Parameters::from_name(name).size() != Parameters::from_name(stem).size();
    let count = name[stem.len()..]
        .parse()
        .ok()
        .filter(|_| is_apart && !is_size)?;
    Some((tidy(stem), Some(count)))
}

fn without_job_id(name: &str) -> Option<(String, Option<u32>)> {
    let id = pattern!(r"(^|/)slurm-\d+$|[._-]o?\d{5,}$").find(name.as_bytes())?;
    Some((tidy(&name[..id.start()]), None))
}

fn without_date(name: &str) -> Option<(String, Option<u32>)> {
    Some((DatedName::new(name)?.rest, None))
}
