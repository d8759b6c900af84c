//! Finds the checkpoints among the listed files, and tells whole ones from torn ones by their
//! names, sizes and headers.

use std::collections::BTreeMap;
use std::sync::Arc;

use joblens_report::text::{file_name, natural_order};

use super::folders::{nearest_folders, parent};
use super::{group_in_order, groups_in_order};
use crate::common::pattern::pattern;
use crate::common::words::without_digits;
use crate::formats::ParsedFile;
use crate::formats::log::Selection;
use crate::source::{Ancillary, lossy};

/// A checkpoint's files lie at most this many folders below its own.
const MAX_DEPTH: usize = 2;
/// A file whose headers say nothing is cut if it has less than this share of its size in the
/// checkpoint before.
const MIN_SHARE_OF_EARLIER: f64 = 0.9;

/// A checkpoint on disk, which is one file or a folder.
#[derive(Clone)]
pub(crate) struct Stored {
    pub path: Arc<str>,
    pub step: Option<f64>,
    pub epoch: Option<f64>,
    /// A number in its name that may be a step or an epoch.
    pub(super) bare_number: Option<f64>,
    pub bytes: u64,
    /// It is absent if the checkpoint is whole.
    pub tear: Option<Tear>,
    /// Its headers, or a file that is written last, show that it is whole.
    pub is_confirmed: bool,
    pub selection: Option<Selection>,
}

/// What shows that a checkpoint was not written to its end. Files are named within it.
#[derive(Clone)]
pub(crate) enum Tear {
    Cut(String),
    /// The file is smaller than in the checkpoint before.
    Short(String),
    Lacks(String),
    /// It still has the name that it is written under.
    Temporary(String),
}

/// The files of one checkpoint, by their names within it.
struct Parts<'a> {
    path: &'a str,
    files: BTreeMap<&'a str, &'a ParsedFile>,
}

/// All checkpoints, with those of one folder in the order of their numbers.
pub(super) fn find(files: &[Arc<ParsedFile>]) -> Vec<Stored> {
    let placed = files
        .iter()
        .filter_map(|file| Some((checkpoint_of(file)?, &**file)));
    let all = group_in_order(placed).into_iter().map(|(path, files)| {
        let named = files.into_iter().map(|file| {
            let within = file.path[path.len()..].strip_prefix('/');
            (within.unwrap_or(file_name(path)), file)
        });
        let files = named.collect();
        Parts { path, files }
    });
    let all = all.filter(Parts::is_checkpoint);
    let mut found = Vec::new();
    for mut family in groups_in_order(all.map(|parts| (family_of(parts.path), parts))) {
        family.sort_by(|a, b| natural_order(a.path, b.path));
        let mut last_whole = None;
        for parts in &family {
            let stored = parts.judged(last_whole);
            if stored.tear.is_none() {
                last_whole = Some(parts);
            }
            found.push(stored);
        }
    }
    found
}

/// Checkpoints are alike if their paths differ only in the numbers of their names.
fn family_of(path: &str) -> (&str, String) {
    (parent(path), without_digits(file_name(path)))
}

/// The path of the checkpoint that a file may be a part of.
fn checkpoint_of(file: &ParsedFile) -> Option<&str> {
    let of_folder = pattern!(
        r"(?ix) ^ (?: (?:tmp[-_.])? (?: checkpoint | ckpt | (?:global_?)?step | iter | epoch )
                      [-_=]? \d+
                      (?: [-_.] (?: tmp | partial | unfinished ) )?
                    | .* step=\d+ .* ) $"
    );
    let near = nearest_folders(parent(&file.path), MAX_DEPTH);
    let folders = near.filter(|folder| of_folder.is_match(file_name(folder).as_bytes()));
    let of_file = pattern!(
        r"(?ix) (?: (?: last | best | final | ckpt | checkpoint | epoch | step | iter ) [^/]*
                 | ^ (?:model[-_.]?)? \d+ )
                \. (?: pt | pth | ckpt | tar | safetensors | pdparams | keras | h5 )
                (?:\.tmp|\.part)? $
              | \.ckpt $"
    );
    let name = file_name(&file.path);
    let is_alone = is_weights(name, file) && of_file.is_match(name.as_bytes()) && !is_shard(name);
    folders.last().or(is_alone.then_some(&file.path))
}

fn is_binary_part(file: &ParsedFile) -> bool {
    file.ancillary == Some(Ancillary::Checkpoint)
}

fn is_weights(name: &str, file: &ParsedFile) -> bool {
    let others = pattern!(
        r"(?i)training_args|rng|random_state|sched|scaler|optim|sampler|metadata|pretrain"
    );
    is_binary_part(file) && !others.is_match(file_name(name).as_bytes())
}

fn is_shard(name: &str) -> bool {
    pattern!(r"-\d+-of-\d+\.|rank[-_]?\d").is_match(name.as_bytes())
}

fn is_temporary(name: &str) -> bool {
    let temporary = pattern!(r"^\.?tmp[-_.]|^\.tmp\w+$|[-_.](?:tmp|part|partial|unfinished)$");
    temporary.is_match(file_name(name).as_bytes())
}

fn is_whole(file: &ParsedFile) -> Option<bool> {
    file.glance.as_ref()?.is_whole
}

impl Parts<'_> {
    /// A copy of a folder may have been made without its weights. That is no checkpoint, and was
    /// not torn.
    fn is_checkpoint(&self) -> bool {
        let mut files = self.files.iter();
        let is_unfinished = |name: &str| !self.has_end_marker() && is_temporary(name);
        files.any(|(name, file)| is_weights(name, file) || is_unfinished(name))
    }

    /// Whether it has the file that the Trainer, or PyTorch's distributed checkpoint, writes last.
    fn has_end_marker(&self) -> bool {
        let state = self.files.get("trainer_state.json");
        let mut names = self.files.keys();
        state.is_some_and(|state| !state.is_unknown())
            || names.any(|name| file_name(name) == ".metadata")
    }

    fn judged(&self, earlier: Option<&Self>) -> Stored {
        let name = file_name(self.path);
        let number = |found: Option<regex::bytes::Captures>| lossy(&found?[1]).parse::<f64>().ok();
        let of_step = pattern!(r"(?i)(?:step|iter(?:ation)?|update)s?[-_=]?(\d{1,15})");
        let of_epoch = pattern!(r"(?i)(?:epoch|(?:^|[-_])ep)[-_=]?(\d{1,15})");
        let of_either = pattern!(r"(?i)(?:^|ckpt|checkpoint|model)[-_.]?(\d{1,9})(?:$|\.[a-z])");
        let glances = || {
            self.files
                .values()
                .filter_map(|file| file.glance.as_deref())
        };
        let stated = glances()
            .find_map(|glance| glance.step)
            .map(|step| step as f64);
        let bare_number = number(of_either.captures(name.as_bytes()));
        let of_trainer = bare_number.filter(|_| self.is_of_trainer());
        let mut binary_parts = self.files.values().filter(|file| is_binary_part(file));
        let is_one_file = self.is_one_file();
        Stored {
            path: self.path.into(),
            step: number(of_step.captures(name.as_bytes()))
                .or(stated)
                .or(of_trainer),
            epoch: number(of_epoch.captures(name.as_bytes())),
            bare_number,
            bytes: self.files.values().map(|file| file.bytes).sum(),
            tear: self.tear(earlier),
            is_confirmed: self.has_end_marker()
                || (is_one_file && binary_parts.all(|file| is_whole(file) == Some(true))),
            selection: glances().find_map(|glance| glance.selection.clone()),
        }
    }

    fn is_one_file(&self) -> bool {
        self.files.values().all(|file| file.path == self.path)
    }

    fn is_of_trainer(&self) -> bool {
        let names = ["trainer_state.json", "training_args.bin", "config.json"];
        names.iter().any(|name| self.files.contains_key(name))
    }

    fn tear(&self, earlier: Option<&Self>) -> Option<Tear> {
        let is_cut = |name: &str, file: &ParsedFile| {
            is_whole(file) == Some(false) || (name == "trainer_state.json" && file.is_unknown())
        };
        if let Some((name, _)) = self.files.iter().find(|(name, file)| is_cut(name, file)) {
            return Some(Tear::Cut(name.to_string()));
        }
        let mut names = self
            .files
            .keys()
            .copied()
            .filter(|_| !self.has_end_marker());
        let temporary = names.find(|name| is_temporary(name));
        if let Some(name) = temporary.or(Some(self.path).filter(|path| is_temporary(path))) {
            return Some(Tear::Temporary(file_name(name).into()));
        }
        let missing = self.missing_shard().or_else(|| self.missing_end_marker());
        missing
            .map(Tear::Lacks)
            .or_else(|| self.tear_against(earlier?))
    }

    /// The first of `model-00001-of-00003.safetensors` and its like that is not there.
    fn missing_shard(&self) -> Option<String> {
        self.files.keys().find_map(|name| {
            let found = pattern!(r"^(.*-)\d{5}(-of-(\d{5})\.\w+)$").captures(name.as_bytes())?;
            let count: usize = lossy(&found[3]).parse().ok()?;
            let shard = |number| format!("{}{number:05}{}", lossy(&found[1]), lossy(&found[2]));
            let is_there = |name: &String| self.files.contains_key(name.as_str());
            // TensorFlow counts its shards from 0.
            let first = usize::from(!is_there(&shard(0)));
            (first..first + count)
                .map(shard)
                .find(|name| !is_there(name))
        })
    }

    fn missing_end_marker(&self) -> Option<String> {
        let has = |name: &str| self.files.contains_key(name);
        let marker = if self.files.keys().any(|name| name.ends_with(".distcp")) {
            ".metadata"
        } else if has("training_args.bin") && has("optimizer.pt") {
            "trainer_state.json"
        } else {
            return None;
        };
        (!self.has_end_marker()).then(|| marker.into())
    }

    /// A tear that shows only in comparison with the last whole checkpoint before it.
    fn tear_against(&self, earlier: &Self) -> Option<Tear> {
        let is_essential =
            |name: &str, file: &ParsedFile| is_binary_part(file) || name == "trainer_state.json";
        let is_one_file = self.is_one_file();
        let essential = earlier
            .files
            .iter()
            .filter(|(name, file)| is_essential(name, file));
        // A run that was resumed on other devices names and sizes its shards differently.
        let has_new_part = self.files.iter().any(|(name, file)| {
            !is_one_file && is_binary_part(file) && !earlier.files.contains_key(name)
        });
        if self.has_end_marker() || has_new_part {
            return None;
        }

        for (name, before) in essential {
            let counterpart = if is_one_file {
                self.files.first_key_value()
            } else {
                self.files.get_key_value(name)
            };
            let Some((name, file)) = counterpart else {
                return Some(Tear::Lacks(name.to_string()));
            };
            let is_short = (file.bytes as f64) < MIN_SHARE_OF_EARLIER * before.bytes as f64;
            let is_unchecked = is_binary_part(file) && is_whole(file).is_none();
            if is_short && is_unchecked {
                return Some(Tear::Short(name.to_string()));
            }
        }
        None
    }
}
