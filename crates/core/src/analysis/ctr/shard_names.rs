//! The parts of a path that may only tell one shard of a table from another.

use std::ops::Range;

use crate::common::pattern::pattern;
use crate::source::lossy;
use crate::source::naming::without_compressor;

/// A longer number in a file's name is a date or a time, and does not count workers.
const MAX_WORKER_DIGITS: usize = 5;
/// A number after the worker's may be a GPU's if it has at most this many digits.
const MAX_GPU_DIGITS: usize = 2;

/// A path, cut into what all shards have in common and the marks in which they may differ.
pub(super) struct ShardName<'a> {
    path: &'a str,
    /// They are in order, and do not overlap.
    marks: Vec<Range<usize>>,
    /// The path calls its file a shard, as `rank3` and `3-of-8` do and `preds_3` does not.
    pub is_explicit: bool,
}

impl<'a> ShardName<'a> {
    pub(super) fn new(path: &'a str) -> Self {
        let path = without_compressor(path);
        let mut marks = explicit_marks(path);
        let is_explicit = !marks.is_empty();
        if !is_explicit {
            marks.extend(last_number(path));
        }
        Self {
            path,
            marks,
            is_explicit,
        }
    }

    pub(super) fn marks(&self) -> impl Iterator<Item = &'a str> {
        self.marks.iter().map(|mark| &self.path[mark.clone()])
    }

    /// The text around the marks, which is the same in the paths of all shards.
    pub(super) fn frame(&self) -> Vec<&'a str> {
        let starts = [0]
            .into_iter()
            .chain(self.marks.iter().map(|mark| mark.end));
        let ends = self.marks.iter().map(|mark| mark.start);
        let ends = ends.chain([self.path.len()]);
        starts
            .zip(ends)
            .map(|(start, end)| &self.path[start..end])
            .collect()
    }

    /// The path with `*` for its marks, but for those at the positions in `kept`.
    pub(super) fn pattern(&self, kept: &[usize]) -> String {
        let mut marks = self.marks().enumerate();
        let mut text = String::new();
        for piece in self.frame() {
            text += piece;
            text += match marks.next() {
                Some((position, mark)) if kept.contains(&position) => mark,
                Some(_) => "*",
                None => "",
            };
        }
        lossy(&pattern!(r"\*(?:[._-]\*)+").replace_all(text.as_bytes(), b"*")).into()
    }
}

/// The 4 of `results-00001-of-00004`.
pub(super) fn stated_shard_count(path: &str) -> Option<usize> {
    let found = pattern!(r"\d[-_]of[-_](\d+)[^/]*$").captures(path.as_bytes())?;
    lossy(&found[1]).parse().ok()
}

/// The numbers after a word for a worker or before "of", and the random name that Spark, Delta Lake
/// and Arrow give to each part.
fn explicit_marks(path: &str) -> Vec<Range<usize>> {
    let of_writer = pattern!(concat!(
        r"(?:tid-\d+-)?(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32})",
        r"(?:[._-]c?\d+)*"
    ));
    let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
    let is_part = path[name_start..].starts_with("part-") || path.ends_with(".parquet");
    let random = of_writer.find_at(path.as_bytes(), name_start);
    let random = random.filter(|_| is_part).map(|found| found.range());

    // A later number counts too if it is short or padded, as a GPU's is and a step's is not.
    let numbered = pattern!(concat!(
        r"(?i)(?:^|[^a-z])(?:worker|rank|part|shard|trainer|node|host|gpu|chunk|split|task)",
        r"[._-]?(?:[rm]-)?(\d+(?:[._-]\d+)*)|(\d+)[-_]of[-_]\d"
    ));
    let before_random = &path.as_bytes()[..random.as_ref().map_or(path.len(), |mark| mark.start)];
    let mut marks = Vec::new();
    for found in numbered.captures_iter(before_random) {
        let Some(numbers) = found.get(1).or(found.get(2)) else {
            continue;
        };
        let is_of_count = stated_shard_count(&path[numbers.end() - 1..]).is_some();
        let each = pattern!(r"\d+").find_iter(numbers.as_bytes()).enumerate();
        for (position, number) in each {
            let is_short = number.len() <= MAX_GPU_DIGITS || number.as_bytes().starts_with(b"0");
            if position == 0 || is_short || is_of_count {
                marks.push(numbers.start() + number.start()..numbers.start() + number.end());
            }
        }
    }
    marks.extend(random);
    marks
}

/// The last number of a file's name, unless it is that of a model, a time or a setting.
fn last_number(path: &str) -> Option<Range<usize>> {
    let last_number = pattern!(concat!(
        r"(?i)^.*?(?<noun>\d\.|\de-|",
        r"(?:model|epoch|step|day|pass|ckpt|checkpoint|iter|run|exp|seed|fold|trial|lr|dim|depth",
        r"|layers|(?:^|[^a-z])(?:v|bs|ep|wd))[._=-]?)?",
        r"(?<digits>\d+)[^\d/]*$"
    ));
    let found = last_number.captures(path.as_bytes())?;
    let digits = found.name("digits")?;
    (found.name("noun").is_none() && digits.len() <= MAX_WORKER_DIGITS).then(|| digits.range())
}

#[cfg(test)]
mod tests {
    use super::ShardName;

    #[test]
    fn workers_merge_and_models_do_not() {
        let uuid = "0f8fad5b-d9cb-469f-a165-70867728950e";
        for (path, pattern) in [
            ("day3/worker-12.csv", "day3/worker-*.csv"),
            ("rank1/pred.tsv.gz", "rank*/pred.tsv"),
            ("out/part-003-00001", "out/part-*"),
            ("preds_7.csv", "preds_*.csv"),
            ("model_2.csv", "model_2.csv"),
            ("preds-20250102.csv", "preds-20250102.csv"),
            ("preds_rank3_2000.csv", "preds_rank*_2000.csv"),
            ("preds_lr0.1.csv", "preds_lr0.1.csv"),
            ("preds_1e-4.csv", "preds_1e-4.csv"),
            ("out-00002-of-00004", "out-*-of-00004"),
            ("shard-2-of-4.csv", "shard-*-of-4.csv"),
            (
                &format!("t/part-00007-{uuid}-c000.parquet"),
                "t/part-*.parquet",
            ),
            (&format!("{uuid}/p.parquet"), &format!("{uuid}/p.parquet")),
        ] {
            assert_eq!(ShardName::new(path).pattern(&[]), pattern);
        }
    }
}
