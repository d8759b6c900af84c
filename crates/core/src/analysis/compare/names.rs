//! What a run's name says: its configuration, its date and its parameters.

use std::collections::BTreeMap;

use crate::common::pattern::pattern;
use crate::source::lossy;

pub(crate) const GPUS: &str = "gpus";
pub(crate) const NODES: &str = "nodes";
pub(crate) const BATCH_SIZE: &str = "batch_size";

fn tidied(name: &[u8]) -> String {
    let parts: Vec<String> = lossy(name)
        .split('/')
        .map(|part| part.trim_matches(['-', '_', '.', ' ']).into())
        .collect();
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("/")
}

/// Without a file's ending and without what only counts repeats.
pub(crate) fn without_repeat(name: &str) -> String {
    let stem =
        pattern!(r"(?i)(\.(log|txt|out|err|csv|jsonl|gz|zst))+$|/?events\.out\.tfevents[^/]*$")
            .replace(name.as_bytes(), &b""[..]);
    let repeat = pattern!(
        r"(?i)(?:(^|/)|[._-])(?:run|rep|repeat|seed|trial|try|take|version)[._-]?\d+($|[._/-])"
    );
    let stem = repeat.replace_all(&stem, &b"$1$2"[..]);
    // `rn50_fp32_2` and `base/2` count repeats, but `bs_2` does not.
    tidied(&pattern!(r"(^|/|[a-zA-Z]\d+[_-])\d$").replace(&stem, &b"$1"[..]))
}

/// The name without its date, and that date as `2025-01-02`.
pub(crate) fn without_date(name: &str) -> Option<(String, String)> {
    let date = pattern!(
        r"(^|\D)(20\d\d)[._-]?(0[1-9]|1[0-2])[._-]?([0-2]\d|3[01])(?:[T_-]\d\d[.:-]?\d\d(?:[.:-]?\d\d)?)?($|\D)"
    );
    let found = date.captures(name.as_bytes())?;
    Some((
        tidied(&date.replace(name.as_bytes(), &b"$1$5"[..])),
        format!(
            "{}-{}-{}",
            lossy(&found[2]),
            lossy(&found[3]),
            lossy(&found[4])
        ),
    ))
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Parameters {
    /// All of the name that is no parameter.
    pub model: String,
    pub values: BTreeMap<String, String>,
}

fn known_key(word: &str) -> Option<&'static str> {
    match word.to_lowercase().as_str() {
        "gpu" | "gpus" | "ngpu" | "ngpus" | "card" | "cards" | "np" | "devices" => Some(GPUS),
        "node" | "nodes" | "nnodes" => Some(NODES),
        "bs" | "b" | "batch" | "batchsize" | "bsz" | "gbs" => Some(BATCH_SIZE),
        "mbs" => Some("mbs"),
        "tp" => Some("tp"),
        "pp" => Some("pp"),
        "seq" | "seqlen" => Some("seq"),
        _ => None,
    }
}

impl Parameters {
    pub(crate) fn of(name: &str) -> Self {
        let mut found = Self::default();
        let folders: Vec<String> = name
            .replace("batch_size", "bs")
            .split('/')
            .map(|part| found.take_from(part))
            .collect();
        found.model = tidied(folders.join("/").as_bytes());
        found
    }

    /// Takes the parameters out of one part of a path, and gives the rest.
    fn take_from(&mut self, part: &str) -> String {
        let part = part.strip_prefix("log.").unwrap_or(part);
        let words: Vec<&str> = part.split_inclusive(['_', '-', '=', ',']).collect();
        let bare = |index: usize| {
            words
                .get(index)
                .map_or("", |word| word.trim_end_matches(['_', '-', '=', ',']))
        };
        let (mut rest, mut index) = (String::new(), 0);
        while index < words.len() {
            let (word, next) = (bare(index), bare(index + 1));
            let is_key = known_key(word).is_some()
                || (index > 0
                    && !words[index].ends_with('-')
                    && word.chars().all(char::is_alphabetic));
            if words[index].ends_with('=')
                || (word == "type" && index > 0)
                || (is_key && next.parse::<f64>().is_ok_and(f64::is_finite))
            {
                self.values
                    .insert(known_key(word).unwrap_or(word).into(), next.into());
                index += 1;
            } else if !self.take_glued(word) && !matches!(word, "log" | "logs") {
                rest += words[index];
            }
            index += 1;
        }
        rest
    }

    /// `bs64`, `8gpu`, `2n8g` (GPUs on each node) and `N4C32` (cards in all).
    fn take_glued(&mut self, word: &str) -> bool {
        let Some(found) = pattern!(
            r"(?i)^(?:(\d{1,5})n(\d{1,5})g|n(\d{1,5})c(\d{1,5})|([a-z]+)(\d+)|(\d+)([a-z]{2,}))$"
        )
        .captures(word.as_bytes()) else {
            return false;
        };
        let text = |groups: [usize; 2]| {
            groups
                .into_iter()
                .find_map(|group| found.get(group))
                .map(|group| lossy(group.as_bytes()).into_owned())
        };
        let count = |groups| text(groups).and_then(|digits| digits.parse::<u64>().ok());
        if let (Some(nodes), Some(gpus)) = (count([1, 3]), count([2, 4])) {
            let gpus = if found.get(1).is_some() {
                nodes * gpus
            } else {
                gpus
            };
            self.values.extend([
                (NODES.into(), nodes.to_string()),
                (GPUS.into(), gpus.to_string()),
            ]);
            return true;
        }
        // `b0` is a model's size, not a batch's.
        let key = text([5, 8])
            .filter(|key| !key.eq_ignore_ascii_case("b") || count([6, 7]) >= Some(8))
            .and_then(|key| known_key(&key));
        key.zip(text([6, 7]))
            .map(|(key, value)| self.values.insert(key.into(), value))
            .is_some()
    }

    pub(crate) fn number(&self, key: &str) -> Option<u64> {
        self.values
            .get(key)?
            .parse()
            .ok()
            .filter(|number| *number > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_come_from_file_and_folder_names() {
        for (name, model, gpus, batch_size) in [
            (
                "log.GPT2small_gpu_8_cs_64_bs_16",
                "GPT2small",
                Some(8),
                Some(16),
            ),
            (
                "log.GPT2small_type_GPT_gpu_1_cs_64_bs_4_cpueb_0",
                "GPT2small",
                Some(1),
                Some(4),
            ),
            ("2n8g/rn50_b128_fp32", "rn50_fp32", Some(16), Some(128)),
            ("bert_bs96_N4C32_log", "bert", Some(32), Some(96)),
            ("efficientnet-b0-4gpu", "efficientnet-b0", Some(4), None),
            ("vit/batch_size=64,gpus=2", "vit", Some(2), Some(64)),
        ] {
            let found = Parameters::of(name);
            assert_eq!(
                (
                    found.model.as_str(),
                    found.number(GPUS),
                    found.number(BATCH_SIZE)
                ),
                (model, gpus, batch_size)
            );
        }
    }

    #[test]
    fn repeats_lose_their_count_and_values_keep_theirs() {
        let names = [
            "a-8gpu-run2.log",
            "a/seed_3/train.log",
            "rn50_fp32_2.log",
            "base/2.log",
            "a_bs_2.log",
            "slurm-71.out",
        ];
        assert_eq!(
            names.map(without_repeat),
            [
                "a-8gpu",
                "a/train",
                "rn50_fp32",
                "base",
                "a_bs_2",
                "slurm-71"
            ]
        );
        assert_eq!(
            without_date("nightly/20250102_0300/bert"),
            Some(("nightly/bert".into(), "2025-01-02".into()))
        );
    }
}
