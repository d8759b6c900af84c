//! Which files hold the same model's predictions, and what their set is called.

use std::collections::BTreeMap;

use joblens_report::Settings;
use joblens_report::text::{natural_order, shortest_names};
use rustc_hash::FxHashMap;

use super::fingerprint::{Fingerprint, Likeness};
use super::repeats;
use super::sets::Set;
use super::shard_names::ShardName;
use super::workers::{Refusal, RefusalReason, Worker};
use crate::formats::File;
use crate::formats::predictions::Rows;
use crate::runs::group_in_order;

/// Workers are counted from 0 or 1, and a few may be missing. Files whose bare numbers begin above
/// this are of steps or years.
const MAX_FIRST_WORKER: u32 = 63;

/// A set for each column of scores that all files of a group have.
pub(super) fn sets_of_rows(files: &[File<Rows>], settings: &Settings) -> Vec<Set> {
    let groups = group_files(files, settings);
    let group_count = groups.len();
    let mut sets = Vec::new();
    for (group, mut members) in groups {
        // Sets are paired row by row, so `part-2` must come before `part-10` as `part-02` does.
        members.sort_by(|a, b| natural_order(&a.path, &b.path));
        let repeats = repeats::remove(&mut members);
        let model_counts = members.iter().map(|file| file.content.models.len());
        let model_count = model_counts.min().unwrap_or(0);
        for model in 0..model_count {
            let column = &members[0].content.models[model].name;
            let name = if model_count == 1 {
                group.clone()
            } else if group_count == 1 {
                column.clone()
            } else {
                format!("{column} of {group}")
            };
            sets.push(Set::from_rows(name, &group, &members, model, repeats));
        }
    }
    sets
}

/// The files by the name of their group.
fn group_files(files: &[File<Rows>], settings: &Settings) -> Vec<(String, Vec<File<Rows>>)> {
    let files: Vec<&File<Rows>> = files.iter().filter(|file| file.content.len() > 0).collect();
    let names: Vec<ShardName> = files
        .iter()
        .map(|file| ShardName::new(&file.path))
        .collect();
    let mut families: BTreeMap<Vec<&str>, Vec<usize>> = BTreeMap::new();
    for (position, name) in names.iter().enumerate() {
        families.entry(name.frame()).or_default().push(position);
    }
    let mut patterns = vec![String::new(); files.len()];
    for positions in families.into_values() {
        let member = |position: &usize| (&names[*position], &*files[*position].content);
        let kept = marks_of_models(&positions.iter().map(member).collect::<Vec<_>>());
        for position in positions {
            patterns[position] = names[position].pattern(&kept);
        }
    }
    let guesses = guesses(files.iter().map(|file| &*file.path), &patterns);
    let named = files.into_iter().zip(shortest_names(&guesses));
    group_in_order(named.map(|(file, guess)| {
        let chosen = settings.ctr.set_of_file.get(&*file.path);
        let name = chosen.map_or(guess, String::as_str);
        (name.to_string(), file.clone())
    }))
}

/// Each path's pattern, or the path itself if no other has that pattern.
fn guesses<'a>(paths: impl Iterator<Item = &'a str>, patterns: &'a [String]) -> Vec<&'a str> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for pattern in patterns {
        *counts.entry(pattern).or_default() += 1;
    }
    let guess = |(path, pattern): (&'a str, &'a String)| match counts[pattern.as_str()] {
        1 => path,
        _ => pattern.as_str(),
    };
    paths.zip(patterns).map(guess).collect()
}

/// Among files whose paths differ only in their marks, the positions of the marks that tell models
/// apart. Shards share no rows, so those are the marks in which files of the same rows differ.
fn marks_of_models(family: &[(&ShardName, &Rows)]) -> Vec<usize> {
    let [(first, _), _, ..] = family else {
        return Vec::new();
    };
    let numbers = family.iter().flat_map(|(name, _)| name.marks());
    let least_number = numbers.filter_map(|mark| mark.parse::<u32>().ok()).min();
    if !first.is_explicit && least_number > Some(MAX_FIRST_WORKER) {
        return vec![0];
    }
    let needed = if first.is_explicit {
        Likeness::Same
    } else {
        Likeness::Possible
    };
    let prints: Vec<Fingerprint> = family
        .iter()
        .map(|(_, rows)| Fingerprint::new(&[rows]))
        .collect();
    let mut first_with_key: FxHashMap<u64, usize> = FxHashMap::default();
    let mut kept = Vec::new();
    for (position, &(name, rows)) in family.iter().enumerate() {
        for key in prints[position].keys() {
            let earlier = *first_with_key.entry(key).or_insert(position);
            let (earlier_name, earlier_rows) = family[earlier];
            // Workers that each scored all rows are one model, and their ids count once.
            let is_copy = first.is_explicit && is_copy(rows, earlier_rows);
            if !is_copy && prints[position].likeness(&prints[earlier]) >= needed {
                let marks = name.marks().zip(earlier_name.marks()).enumerate();
                kept.extend(marks.filter(|(_, (a, b))| a != b).map(|(mark, _)| mark));
            }
        }
    }
    kept.sort_unstable();
    kept.dedup();
    kept
}

/// Whether two files with ids have the very same scores, as far as their sums show.
fn is_copy(first: &Rows, second: &Rows) -> bool {
    let sums = |rows: &Rows| rows.models[0].sums.map(|sums| sums.score as f32);
    first.has_ids() && second.has_ids() && sums(first) == sums(second)
}

/// A set for each group of workers that have the same number of buckets.
pub(super) fn sets_of_workers(workers: Vec<Worker>, refusals: &mut Vec<Refusal>) -> Vec<Set> {
    let patterns: Vec<String> = workers
        .iter()
        .map(|worker| ShardName::new(&worker.name).pattern(&[]))
        .collect();
    let guesses = guesses(workers.iter().map(|worker| &*worker.name), &patterns);
    let names: Vec<String> = shortest_names(&guesses)
        .into_iter()
        .map(String::from)
        .collect();

    // The first worker of each name gives the usual number of buckets.
    let mut bucket_counts: FxHashMap<String, usize> = FxHashMap::default();
    let mut named = Vec::new();
    for (worker, mut name) in workers.into_iter().zip(names) {
        let own = worker.positives().len();
        let usual = *bucket_counts.entry(name.clone()).or_insert(own);
        if own != usual {
            name = format!("{name} ({own} buckets)");
            refusals.push(Refusal {
                worker: worker.name.clone(),
                reason: RefusalReason::OtherSize { own, usual },
            });
        }
        named.push((name, worker));
    }
    group_in_order(named)
        .into_iter()
        .map(|(name, workers)| Set::from_workers(name, &workers))
        .collect()
}
