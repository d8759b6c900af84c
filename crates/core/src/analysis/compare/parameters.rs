//! The model, the size and the other parameters that a run's name gives.

use std::collections::BTreeMap;

use super::names::tidy;
use crate::common::pattern::pattern;
use crate::source::lossy;

// These are the keys of the parameters that a sweep understands, as the JSON has them.
pub(super) const GPUS: &str = "gpus";
pub(super) const NODES: &str = "nodes";
pub(super) const BATCH_SIZE: &str = "batch_size";

const WORD_SEPARATORS: [char; 4] = ['_', '-', '=', ','];
/// `b` with a smaller number, as in `efficientnet-b0`, is a model's size and not a batch's.
const MIN_BATCH_SIZE_AFTER_B: u64 = 8;

/// The model and the settings that a name gives, such as `bert_bs96_8gpu`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Parameters {
    /// All of the name that is no parameter.
    pub model: String,
    pub values: BTreeMap<String, String>,
}

impl Parameters {
    pub(super) fn from_name(name: &str) -> Self {
        let mut parameters = Self::default();
        let other_words: Vec<String> = name
            .replace("batch_size", "bs")
            .split('/')
            .map(|part| parameters.take_from(part))
            .collect();
        parameters.model = tidy(&other_words.join("/"));
        parameters
    }

    pub(crate) fn gpus(&self) -> Option<u64> {
        self.count(GPUS)
    }

    pub(super) fn nodes(&self) -> Option<u64> {
        self.count(NODES)
    }

    pub(super) fn batch_size(&self) -> Option<u64> {
        self.count(BATCH_SIZE)
    }

    /// The GPUs, the nodes and the batch size.
    pub(super) fn size(&self) -> [Option<u64>; 3] {
        [self.gpus(), self.nodes(), self.batch_size()]
    }

    /// Whether the GPUs, the nodes or the batch size are given.
    pub(super) fn has_size(&self) -> bool {
        self.size().iter().any(Option::is_some)
    }

    pub(super) fn with_value(&self, key: &str, value: &str) -> Self {
        let mut parameters = self.clone();
        parameters.set(key, value);
        parameters
    }

    fn set(&mut self, key: &str, value: impl ToString) {
        self.values.insert(key.into(), value.to_string());
    }

    fn count(&self, key: &str) -> Option<u64> {
        let count = self.values.get(key)?.parse().ok()?;
        (count > 0).then_some(count)
    }

    /// Takes the parameters out of one part of a path, and gives the rest.
    fn take_from(&mut self, part: &str) -> String {
        let part = part.strip_prefix("log.").unwrap_or(part);
        let mut pieces = part.split_inclusive(WORD_SEPARATORS).enumerate().peekable();
        let mut rest = String::new();
        while let Some((position, piece)) = pieces.next() {
            let word = word_of(piece);
            let next_word = pieces.peek().map_or("", |(_, next)| word_of(next));
            if is_key(piece, position == 0, next_word) {
                self.set(known_key(word).unwrap_or(word), next_word);
                pieces.next();
            } else if let Some(cluster) = Cluster::from_word(word) {
                self.set(NODES, cluster.nodes);
                self.set(GPUS, cluster.gpus);
            } else if let Some((key, value)) = key_and_number(word) {
                self.set(key, value);
            } else if !matches!(word, "log" | "logs") {
                rest += piece;
            }
        }
        rest
    }
}

/// A piece of a name is a word with the separator that follows it.
fn word_of(piece: &str) -> &str {
    piece.trim_end_matches(WORD_SEPARATORS)
}

/// Whether this piece of a name is a key, and the next word its value.
fn is_key(piece: &str, is_first: bool, next_word: &str) -> bool {
    let word = word_of(piece);
    // PatrickStar's names have `type_GPT`, which is their only value that is no number.
    if piece.ends_with('=') || (word == "type" && !is_first) {
        return true;
    }
    // The first word, and a word before a hyphen as in `gpt-2`, are the model's.
    let may_be_key = !is_first && !piece.ends_with('-') && word.chars().all(char::is_alphabetic);
    (may_be_key || known_key(word).is_some()) && next_word.parse().is_ok_and(f64::is_finite)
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

/// Splits a known key and its number that are one word, as in `bs64` and `8gpu`.
fn key_and_number(word: &str) -> Option<(&'static str, &str)> {
    let is_digit = |character: char| character.is_ascii_digit();
    let number = word.trim_matches(|character: char| character.is_ascii_alphabetic());
    if number.is_empty() || !number.chars().all(is_digit) {
        return None;
    }
    let key = word.strip_suffix(number).or(word.strip_prefix(number))?;
    if key.eq_ignore_ascii_case("b") {
        // `7b` is a model's size, too.
        let is_batch_size = word.ends_with(is_digit)
            && number
                .parse()
                .is_ok_and(|size: u64| size >= MIN_BATCH_SIZE_AFTER_B);
        return is_batch_size.then_some((BATCH_SIZE, number));
    }
    Some((known_key(key)?, number))
}

/// The size of a job, where one word gives both of its numbers.
struct Cluster {
    nodes: u64,
    gpus: u64,
}

impl Cluster {
    /// Reads `2n8g`, which counts the GPUs of each node, and `N4C32`, which counts all cards.
    fn from_word(word: &str) -> Option<Self> {
        let of_each_node = pattern!(r"(?i)^(?<nodes>\d{1,5})n(?<gpus>\d{1,5})g$");
        let in_all = pattern!(r"(?i)^n(?<nodes>\d{1,5})c(?<gpus>\d{1,5})$");
        let count = |digits: &[u8]| lossy(digits).parse::<u64>().ok();
        if let Some(found) = of_each_node.captures(word.as_bytes()) {
            let nodes = count(&found["nodes"])?;
            let gpus = nodes * count(&found["gpus"])?;
            return Some(Self { nodes, gpus });
        }
        let found = in_all.captures(word.as_bytes())?;
        Some(Self {
            nodes: count(&found["nodes"])?,
            gpus: count(&found["gpus"])?,
        })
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
            let found = Parameters::from_name(name);
            assert_eq!(found.model, model);
            assert_eq!(found.gpus(), gpus, "{name}");
            assert_eq!(found.batch_size(), batch_size, "{name}");
        }
    }
}
