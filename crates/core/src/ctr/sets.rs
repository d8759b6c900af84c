//! Which files hold the same model's predictions.

use joblens_report::text::shortest_names;
use joblens_report::{Knob, Settings};

use super::{Metrics, Rows};
use crate::pattern::pattern;
use crate::source::lossy;

pub(crate) struct Set<'a> {
    pub name: String,
    pub files: Vec<(&'a str, &'a Rows)>,
    pub metrics: Metrics,
}

/// The path with `*` for the numbers that count workers; those of a model, an epoch or a day stay.
fn shared_name(path: &str) -> String {
    let path = [".gz", ".zst"].iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path);
    let worker = pattern!(
        r"(?i)((?:^|[^a-z])(?:worker|rank|part|shard|trainer|node|host|gpu|chunk|split|task)[._-]?)\d+(?:[._-]\d+)*"
    );
    let masked = worker.replace_all(path.as_bytes(), &b"${1}*"[..]);
    if *masked != *path.as_bytes() {
        return lossy(&masked).into();
    }
    let last_number = pattern!(
        r"(?i)^(.*?)((?:model|epoch|step|day|pass|ckpt|checkpoint|iter|run|exp|seed|fold|[^a-z]v)[._-]?)?(\d+)([^\d/]*)$"
    );
    match last_number.captures(path.as_bytes()) {
        Some(found) if found.get(2).is_none() && found[3].len() < 6 => {
            format!("{}*{}", lossy(&found[1]), lossy(&found[4]))
        }
        _ => path.into(),
    }
}

pub(crate) fn sets<'a>(files: &[(&'a str, &'a Rows)], settings: &Settings) -> Vec<Set<'a>> {
    let guessed: Vec<String> = files.iter().map(|(path, _)| shared_name(path)).collect();
    let guessed = shortest_names(&guessed.iter().map(String::as_str).collect::<Vec<_>>());
    let mut groups: Vec<(&str, Vec<(&str, &Rows)>)> = Vec::new();
    for (&file, guess) in files.iter().zip(guessed) {
        let name = settings.get(Knob::PredictionSet, file.0).unwrap_or(guess);
        match groups.iter_mut().find(|(other, _)| *other == name) {
            Some((_, members)) => members.push(file),
            None => groups.push((name, vec![file])),
        }
    }
    let set = |(name, files): (&str, Vec<(&'a str, &'a Rows)>)| {
        let metrics = Metrics::of(&files.iter().map(|(_, rows)| *rows).collect::<Vec<_>>());
        Set { name: name.into(), files, metrics }
    };
    groups.into_iter().map(set).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workers_merge_and_models_do_not() {
        for (path, name) in [
            ("day3/worker-12.csv", "day3/worker-*.csv"),
            ("rank1/pred.tsv.gz", "rank*/pred.tsv"),
            ("out/part-003-00001", "out/part-*"),
            ("preds_7.csv", "preds_*.csv"),
            ("model_2.csv", "model_2.csv"),
            ("preds-20250102.csv", "preds-20250102.csv"),
        ] {
            assert_eq!(shared_name(path), name);
        }
    }
}
