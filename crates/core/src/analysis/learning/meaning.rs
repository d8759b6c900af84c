//! What a label says of a metric: what it measures, which way is better, and on which data.

use joblens_report::settings::Goal::{self, Max, Min};

use crate::common::words::{has_word, words};

/// A measure of a model's quality.
#[derive(Debug, PartialEq)]
pub(crate) struct Kind {
    /// The first of these is its name.
    words: &'static [&'static str],
    pub goal: Goal,
    /// It is often printed for the training data too, without saying so.
    pub is_usual_in_training: bool,
}

/// A kind that is seldom printed for the training data.
const fn score(words: &'static [&'static str], goal: Goal) -> Kind {
    Kind {
        words,
        goal,
        is_usual_in_training: false,
    }
}

/// A kind that is often printed for the training data too.
const fn usual(words: &'static [&'static str], goal: Goal) -> Kind {
    Kind {
        words,
        goal,
        is_usual_in_training: true,
    }
}

const LOSS: &[&str] = &["loss", "nll", "ce", "crossentropy"];

/// A run is judged by the first of these that it has. A task's own score comes before the loss.
static KINDS: [Kind; 28] = [
    score(&["auc", "auroc", "rocauc"], Max),
    score(&["map", "ap"], Max),
    score(&["iou", "miou"], Max),
    usual(&["dice", "dsc"], Max),
    score(&["bleu", "sacrebleu"], Max),
    score(&["rouge", "rougel", "rougelsum"], Max),
    score(&["wer"], Min),
    score(&["cer"], Min),
    score(&["ndcg"], Max),
    score(&["mrr"], Max),
    score(&["psnr"], Max),
    score(&["fid"], Min),
    usual(&["accuracy", "acc", "top"], Max),
    usual(&["f1", "fscore"], Max),
    usual(
        &["mcc", "matthews", "pearson", "spearman", "spearmanr"],
        Max,
    ),
    usual(&["bpb", "bpc"], Min),
    usual(LOSS, Min),
    score(&["logloss"], Min),
    usual(&["perplexity", "ppl"], Min),
    usual(&["mae"], Min),
    usual(&["rmse"], Min),
    usual(&["mse"], Min),
    usual(&["mape"], Min),
    usual(&["error", "err"], Min),
    usual(&["ssim"], Max),
    usual(&["recall"], Max),
    usual(&["precision", "prec"], Max),
    usual(&["reward", "return"], Max),
];

const VALIDATION_WORDS: [&str; 9] = [
    "val",
    "vali",
    "valid",
    "validation",
    "validate",
    "eval",
    "evaluation",
    "dev",
    "cv",
];
const TEST_WORDS: [&str; 2] = ["test", "testing"];
const TRAINING_WORDS: [&str; 3] = ["train", "training", "trn"];

/// These words do not make a metric another one.
const FILLERS: [&str; 12] = [
    "/", "mean", "avg", "average", "epoch", "score", "metric", "metrics", "total", "overall",
    "roc", "instance",
];

/// A label with one of these words is a record so far, a cost, a spread or a setting.
const NO_RESULT: [&str; 24] = [
    "best",
    "max",
    "min",
    "far",
    "smoothed",
    "decreased",
    "improved",
    "counter",
    "std",
    "var",
    "time",
    "runtime",
    "second",
    "sec",
    "size",
    "count",
    "num",
    "scale",
    "weight",
    "threshold",
    "target",
    "step",
    "steps",
    "lr",
];

/// The data that a metric is computed on, with the fittest to choose a model by first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Split {
    Validation,
    Test,
    Unstated,
    Training,
}

/// Two labels with the same meaning, such as `val_acc` and `Accuracy/valid`, are one metric.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Meaning {
    pub kind: Option<&'static Kind>,
    pub split: Split,
    /// The label's other words, such as the name of a class.
    qualifiers: Vec<String>,
    /// The 5 of `top5`, or the 10 of `ndcg@10`.
    cutoffs: Vec<u32>,
}

impl Meaning {
    pub(crate) fn of(label: &str) -> Self {
        // Ultralytics' `metrics/mAP50-95(B)` is the usual mAP of boxes, on the validation data.
        let label = match label
            .strip_prefix("metrics/")
            .and_then(|rest| rest.strip_suffix("(B)"))
        {
            Some(of_boxes) => format!("val {}", of_boxes.replace("50-95", "")),
            None => label.into(),
        };
        // `words` would cut these in two.
        let label = label.replace("mIoU", "miou").replace("IoU", "iou");
        let label = label.replace("mAP", "map").replace("nDCG", "ndcg");
        let mut label_words = words(&label);
        let split = Split::named_in(&label_words);
        let of_splits = [&VALIDATION_WORDS[..], &TEST_WORDS, &TRAINING_WORDS].concat();
        label_words.retain(|word| !of_splits.contains(&&**word) && !FILLERS.contains(&&**word));
        let names = |kind: &Kind, word: &str| {
            kind.words.contains(&word) || kind.words.contains(&without_cutoff(word))
        };
        let is_named = |kind: &&Kind| label_words.iter().any(|word| names(kind, word));
        // A `dice_loss` is a loss, and a `top1_error` is an error.
        let mut named = KINDS.iter().filter(is_named);
        let kind = named.clone().find(|kind| kind.goal == Min).or(named.next());
        let mut meaning = Self {
            kind,
            split,
            qualifiers: Vec::new(),
            cutoffs: Vec::new(),
        };
        for word in label_words {
            let stem = without_cutoff(&word);
            if kind.is_some_and(|kind| kind.words.contains(&&*word)) {
                continue;
            } else if stem.is_empty() || kind.is_some_and(|kind| names(kind, stem)) {
                let cutoff = word[stem.len()..].parse::<u32>().ok();
                meaning.cutoffs.extend(cutoff.filter(|cutoff| *cutoff != 1));
            } else {
                meaning.qualifiers.push(word);
            }
        }
        meaning
    }

    /// Whether it may be the quality of the model as it was when the value was printed.
    pub(super) fn may_be_result(&self) -> bool {
        self.split != Split::Training && !has_word(&self.qualifiers, &NO_RESULT)
    }

    pub(crate) fn is_loss(&self) -> bool {
        self.kind.is_some_and(|kind| kind.words == LOSS)
    }

    /// Whether a value can be a result. A loss of exactly 0 stands for a validation that was
    /// skipped, and an accuracy above 100 is a count of right answers.
    pub(super) fn allows(&self, value: f64) -> bool {
        let is_skipped = self.is_loss() && value == 0.0;
        let is_count = self.has_kind("accuracy") && value > 100.0;
        !is_skipped && !is_count
    }

    fn has_kind(&self, word: &str) -> bool {
        self.kind.is_some_and(|kind| kind.words.contains(&word))
    }

    /// Whether it names a known measure, and nothing else but the data.
    pub(super) fn is_plain(&self) -> bool {
        self.kind.is_some() && self.qualifiers.is_empty()
    }

    /// Whether it is one of a model's likelihoods, which depend on its vocabulary.
    pub(super) fn is_likelihood(&self) -> bool {
        self.is_loss() || self.has_kind("ppl")
    }

    /// What it measures, on whichever data. It is empty for a label such as `total`.
    pub(crate) fn name(&self) -> String {
        let mut words = self.qualifiers.clone();
        words.extend(self.kind.map(|kind| kind.words[0].into()));
        words.extend(self.cutoffs.iter().map(u32::to_string));
        words.join(" ")
    }

    /// Whether the two measure the same, on whichever data.
    pub(super) fn measures_as(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.qualifiers == other.qualifiers
            && self.cutoffs == other.cutoffs
    }

    /// The fittest metric to judge a run by sorts first. That of one class or part comes late.
    pub(super) fn preference(&self) -> impl Ord + use<> {
        let kind = KINDS.iter().position(|kind| Some(kind) == self.kind);
        let qualifiers = self.qualifiers.len();
        let cutoffs = self.cutoffs.clone();
        (qualifiers > 0, self.split, kind, qualifiers, cutoffs)
    }
}

impl Split {
    fn named_in(words: &[String]) -> Self {
        if has_word(words, &TRAINING_WORDS) && !has_word(words, &VALIDATION_WORDS) {
            Self::Training
        } else if has_word(words, &TEST_WORDS) {
            Self::Test
        } else if has_word(words, &VALIDATION_WORDS) {
            // `eval_train_loss` is on the training data, and `train/val_loss` is not.
            let mut backwards = words.iter().rev().map(String::as_str);
            let last = backwards
                .find(|word| TRAINING_WORDS.contains(word) || VALIDATION_WORDS.contains(word));
            match last {
                Some(word) if TRAINING_WORDS.contains(&word) => Self::Training,
                _ => Self::Validation,
            }
        } else {
            Self::Unstated
        }
    }
}

fn without_cutoff(word: &str) -> &str {
    word.trim_end_matches(|character: char| character.is_ascii_digit())
}
