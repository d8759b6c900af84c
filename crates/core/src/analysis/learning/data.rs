//! What a run's settings and its name say of the data that it learned from.

use crate::common::pattern::pattern;
use crate::common::words::{has_word, words};
use crate::source::lossy;

/// A setting with one of these words names a data set.
const DATA_SET_WORDS: [&str; 4] = ["dataset", "datasets", "corpus", "benchmark"];
/// A setting with one of these words bears on the task, but may be equal for different tasks.
const TASK_WORDS: [&str; 12] = [
    "data",
    "task",
    "env",
    "fold",
    "class",
    "classes",
    "category",
    "categories",
    "labels",
    "horizon",
    "pred",
    "lang",
];
/// A setting with one of these words changes what a loss means.
const LOSS_WORDS: [&str; 5] = ["loss", "criterion", "tokenizer", "vocab", "smoothing"];
const VALIDATION_WORDS: [&str; 6] = ["val", "valid", "validation", "eval", "dev", "test"];
const FILE_WORDS: [&str; 4] = ["data", "file", "files", "set"];
const FOLDER_WORDS: [&str; 2] = ["dir", "root"];
/// The name of a setting about the task has no words but those above and these.
const NEUTRAL_WORDS: [&str; 16] = [
    "name", "id", "path", "config", "args", "train", "num", "n", "len", "source", "target", "type",
    "fn", "size", "label", "/",
];
/// This many parts at the end of a path tell one data set from another.
const COMPARED_PATH_PARTS: usize = 2;

/// A setting that bears on the task.
pub(super) struct DataSetting {
    pub value: String,
    /// It names a data set or the validation's file.
    pub is_telling: bool,
    /// It is a folder or the training's file, which may differ where the validation is the same.
    pub is_minor: bool,
}

impl DataSetting {
    pub(super) fn new(name: &str, value: &str, is_likelihood: bool) -> Option<Self> {
        let name_words = words(name);
        let names_data_set = has_word(&name_words, &DATA_SET_WORDS);
        let is_file = has_word(&name_words, &FILE_WORDS);
        let is_validation_file = is_file && has_word(&name_words, &VALIDATION_WORDS);
        let is_training_file = is_file && has_word(&name_words, &["train"]);
        let bears_on_task = names_data_set
            || is_validation_file
            || is_training_file
            || has_word(&name_words, &TASK_WORDS)
            || (is_likelihood && has_word(&name_words, &LOSS_WORDS));
        let known: [&[&str]; 7] = [
            &DATA_SET_WORDS,
            &TASK_WORDS,
            &LOSS_WORDS,
            &VALIDATION_WORDS,
            &FILE_WORDS,
            &FOLDER_WORDS,
            &NEUTRAL_WORDS,
        ];
        let is_known = |word: &String| known.iter().any(|list| list.contains(&word.as_str()));
        if !bears_on_task || !name_words.iter().all(is_known) {
            return None;
        }
        let is_minor = is_training_file || has_word(&name_words, &FOLDER_WORDS);
        let is_name =
            !pattern!(r"(?i)^(none|null|true|false|[\d.]*|\[\]|\{.*)$").is_match(value.as_bytes());
        Some(Self {
            value: comparable(value),
            is_telling: (names_data_set || is_validation_file) && !is_minor && is_name,
            is_minor,
        })
    }
}

/// The end of a path, without the hashes and job ids that differ between copies of the same data.
fn comparable(value: &str) -> String {
    let incidental = pattern!(r"[_-][0-9a-f]{8}\b|/\d{5,}\b");
    let value = lossy(&incidental.replace_all(value.as_bytes(), b"")).to_lowercase();
    let parts = value
        .rsplit('/')
        .filter(|part| !matches!(*part, "" | "." | ".."));
    parts
        .take(COMPARED_PATH_PARTS)
        .collect::<Vec<_>>()
        .join("/")
}

/// The well-known data sets in a run's name.
pub(super) fn data_sets_in(name: &str) -> Vec<String> {
    let well_known = pattern!(concat!(
        r"^(cifar\d*|[a-z]*mnist|svhn|[a-z]*imagenet\w*|coco\d*|voc\d*|cityscapes|ade20k",
        r"|criteo|avazu|movielens\w*|frappe|kkbox|taobao\w*|yelp\d*|gowalla",
        r"|cola|sst\d|mrpc|qqp|stsb|mnli|qnli|rte|wnli|squad\w*|imdb|wikitext\d*|ett[hm]\d",
        r"|cora|citeseer|pubmed|fold\d+)$",
    ));
    let name = name.to_lowercase();
    let name = name.replace("cifar-", "cifar").replace("fold_", "fold");
    let mut name_words = words(&name);
    name_words.retain(|word| well_known.is_match(word.as_bytes()));
    name_words.sort_unstable();
    name_words.dedup();
    name_words
}
