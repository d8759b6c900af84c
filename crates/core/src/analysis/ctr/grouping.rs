//! Which files hold the same model's predictions, and what their set is called.

use joblens_report::Settings;
use joblens_report::text::shortest_names;
use regex::bytes::Regex;

use super::sets::Set;
use super::workers::{Refusal, RefusalReason, Worker};
use crate::common::pattern::pattern;
use crate::formats::File;
use crate::formats::predictions::Rows;
use crate::source::lossy;

/// A longer number in a file's name is a date or a time, and does not count workers.
const MAX_WORKER_DIGITS: usize = 5;

struct Group<Member> {
    name: String,
    members: Vec<Member>,
}

fn add_to_group<Member>(groups: &mut Vec<Group<Member>>, name: &str, member: Member) {
    match groups.iter_mut().find(|group| group.name == name) {
        Some(group) => group.members.push(member),
        None => groups.push(Group {
            name: name.into(),
            members: vec![member],
        }),
    }
}

/// A set for each column of scores that all files of a group have.
pub(super) fn sets_of_rows(files: &[File<Rows>], settings: &Settings) -> Vec<Set> {
    let groups = group_files(files, settings);
    let mut sets = Vec::new();
    for group in &groups {
        let model_counts = group.members.iter().map(|file| file.content.models.len());
        let model_count = model_counts.min().unwrap_or(0);
        for model in 0..model_count {
            let column = &group.members[0].content.models[model].name;
            let name = if model_count == 1 {
                group.name.clone()
            } else if groups.len() == 1 {
                column.clone()
            } else {
                format!("{column} of {}", group.name)
            };
            sets.push(Set::from_rows(name, &group.name, &group.members, model));
        }
    }
    sets
}

fn group_files(files: &[File<Rows>], settings: &Settings) -> Vec<Group<File<Rows>>> {
    let files: Vec<&File<Rows>> = files
        .iter()
        .filter(|file| file.content.plan.is_usable())
        .collect();
    let patterns: Vec<String> = files.iter().map(|file| path_pattern(&file.path)).collect();
    let mut guesses: Vec<&str> = Vec::new();
    for (file, pattern) in files.iter().zip(&patterns) {
        let alike = files
            .iter()
            .zip(&patterns)
            .filter(|(_, other)| *other == pattern);
        let alike: Vec<&Rows> = alike.map(|(other, _)| &*other.content).collect();
        let stands_alone = alike.len() == 1 || is_numbered_model(file, &alike);
        guesses.push(if stands_alone { &file.path } else { pattern });
    }
    let mut groups = Vec::new();
    for (file, guess) in files.into_iter().zip(shortest_names(&guesses)) {
        let chosen = settings.ctr.set_of_file.get(&*file.path);
        add_to_group(
            &mut groups,
            chosen.map_or(guess, String::as_str),
            file.clone(),
        );
    }
    groups
}

/// Files with the same ids are different models, unless their names call them workers. `alike` has
/// all files whose path has this one's pattern, itself included.
fn is_numbered_model(file: &File<Rows>, alike: &[&Rows]) -> bool {
    let rows = &file.content;
    let with_same_ids = alike.iter().filter(|other| other.least_id == rows.least_id);
    rows.has_ids()
        && rows.len() > 1
        && with_same_ids.count() > 1
        && !worker_number().is_match(file.path.as_bytes())
}

/// A set for each group of workers that have the same number of buckets.
pub(super) fn sets_of_workers(workers: Vec<Worker>, refusals: &mut Vec<Refusal>) -> Vec<Set> {
    let patterns: Vec<String> = workers
        .iter()
        .map(|worker| path_pattern(&worker.name))
        .collect();
    let mut guesses: Vec<&str> = Vec::new();
    for (worker, pattern) in workers.iter().zip(&patterns) {
        let stands_alone = patterns.iter().filter(|other| *other == pattern).count() == 1;
        guesses.push(if stands_alone { &worker.name } else { pattern });
    }
    let names: Vec<String> = shortest_names(&guesses)
        .into_iter()
        .map(String::from)
        .collect();

    let mut groups: Vec<Group<Worker>> = Vec::new();
    for (worker, mut name) in workers.into_iter().zip(names) {
        let own = worker.positives().len();
        let group = groups.iter().find(|group| group.name == name);
        let usual = group.map_or(own, |group| group.members[0].positives().len());
        if own != usual {
            name = format!("{name} ({own} buckets)");
            refusals.push(Refusal {
                worker: worker.name.clone(),
                reason: RefusalReason::OtherSize { own, usual },
            });
        }
        add_to_group(&mut groups, &name, worker);
    }
    groups
        .into_iter()
        .map(|group| Set::from_workers(group.name, &group.members))
        .collect()
}

/// Matches a word for a worker, which is the first group, and the numbers after it.
fn worker_number() -> &'static Regex {
    pattern!(concat!(
        r"(?i)((?:^|[^a-z])",
        r"(?:worker|rank|part|shard|trainer|node|host|gpu|chunk|split|task)[._-]?)",
        r"\d+(?:[._-]\d+)*"
    ))
}

/// The path with `*` for the numbers that count workers. Those of a model, an epoch or a day stay.
fn path_pattern(path: &str) -> String {
    let path = [".gz", ".zst"]
        .iter()
        .find_map(|ending| path.strip_suffix(ending))
        .unwrap_or(path);
    if worker_number().is_match(path.as_bytes()) {
        return lossy(&worker_number().replace_all(path.as_bytes(), b"${1}*")).into();
    }
    let last_number = pattern!(concat!(
        r"(?i)^(?<before>.*?)",
        r"(?<noun>(?:model|epoch|step|day|pass|ckpt|checkpoint|iter|run|exp|seed|fold|[^a-z]v)",
        r"[._-]?)?",
        r"(?<digits>\d+)(?<after>[^\d/]*)$"
    ));
    match last_number.captures(path.as_bytes()) {
        Some(found)
            if found.name("noun").is_none() && found["digits"].len() <= MAX_WORKER_DIGITS =>
        {
            format!("{}*{}", lossy(&found["before"]), lossy(&found["after"]))
        }
        _ => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::path_pattern;

    #[test]
    fn workers_merge_and_models_do_not() {
        for (path, pattern) in [
            ("day3/worker-12.csv", "day3/worker-*.csv"),
            ("rank1/pred.tsv.gz", "rank*/pred.tsv"),
            ("out/part-003-00001", "out/part-*"),
            ("preds_7.csv", "preds_*.csv"),
            ("model_2.csv", "model_2.csv"),
            ("preds-20250102.csv", "preds-20250102.csv"),
        ] {
            assert_eq!(path_pattern(path), pattern);
        }
    }
}
