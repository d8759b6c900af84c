//! What a path says about the run that a log belongs to.

use super::lossy;
use crate::common::pattern::pattern;

#[derive(Debug, PartialEq)]
pub(crate) struct Naming {
    /// The same for all logs of one run.
    pub run: String,
    pub folder: String,
    /// May count within one host only.
    pub rank: Option<u32>,
    pub host: Option<String>,
    /// Which of torchrun's restarts wrote it.
    pub attempt: Option<u32>,
    /// One of several files that one job wrote.
    pub is_part: bool,
}

pub(crate) fn naming(path: &str) -> Naming {
    let path = [".gz", ".zst"]
        .iter()
        .find_map(|ending| path.strip_suffix(ending))
        .unwrap_or(path);
    let number = |text: &[u8]| lossy(text).parse::<u32>().ok();
    let (mut rank, mut host, mut attempt, mut is_part) = (None, None, None, false);
    let mut kept: Vec<String> = Vec::new();
    let parts: Vec<&str> = path.split('/').collect();
    let (name, folders) = parts.split_last().unwrap_or((&"", &[]));
    // Only the nearest folders can stand for a rank or a host; further up, `node1` is just where things are kept.
    for (index, folder) in folders.iter().enumerate() {
        let depth = folders.len() - index;
        // A scan of each node's own files puts this beside those that share a path.
        if let Some(name) = folder.strip_prefix('@').filter(|_| depth == 1) {
            host = Some(name.into());
            continue;
        }
        let found = pattern!(concat!(
            r"(?i)^(attempt_|(?:local_?)?rank[-_.]?|worker[-_.]?|(?:[a-z]+[-_]?)?(?:node|host|machine|compute|dgx|nid)[-_.]?",
            r"|(?:ip-)?(?:\d{1,3}[.-]){3})?(\d+)$"
        ))
            .captures(folder.as_bytes());
        let found = found.filter(|_| depth <= 3).map(|found| {
            (
                found
                    .get(1)
                    .map_or(String::new(), |word| lossy(word.as_bytes()).to_lowercase()),
                number(&found[2]),
            )
        });
        match found
            .as_ref()
            .map(|(word, value)| (word.trim_end_matches(['-', '_', '.']), *value))
        {
            Some(("attempt", value)) => attempt = value,
            Some(("", value)) if attempt.is_some() => rank = value,
            Some((word, value)) if word == "worker" || word.ends_with("rank") => rank = value,
            Some((word, _)) if !word.is_empty() => host = Some((*folder).to_owned()),
            _ => kept.push((*folder).into()),
        }
    }
    let folder = kept.join("/");
    let mut stem = pattern!(r"(?i)([._-](log|txt|out|err|stdout|stderr|jsonl?))+$")
        .replace(name.as_bytes(), &b""[..])
        .into_owned();
    let marker = pattern!(
        r"(?i)(?:^|[._-])(?:(?:local_?)?(rank|workerlog|worker|task|proc|trainer)|node|host)[._-]?(\d+)(?:$|[._-])|^(log|out|err|stdout|stderr)\.(\d+)$"
    );
    // `node3_rank1` has two.
    while let Some(found) = marker.captures(&stem) {
        is_part = true;
        match (found.get(1).or(found.get(3)), found.get(2).or(found.get(4))) {
            (Some(_), Some(digits)) => {
                // `worker-3/workerlog.1`: the folder is a pod.
                let is_in_pod =
                    found[0].starts_with(b"workerlog") || rank != number(digits.as_bytes());
                host = host.or(rank
                    .filter(|_| is_in_pod)
                    .map(|outer| format!("worker {outer}")));
                rank = number(digits.as_bytes());
            }
            _ => host = Some(lossy(&found[0]).trim_matches(['.', '_', '-']).into()),
        }
        stem = lossy(&marker.replace(&stem, &b"."[..]))
            .trim_matches('.')
            .into();
    }
    let mut stem = lossy(&stem).into_owned();
    if matches!(stem.as_str(), "stdout" | "stderr") {
        stem.clear();
    }
    let is_part = is_part || rank.is_some() || host.is_some();
    let run = [folder.as_str(), &stem]
        .iter()
        .filter(|part| !part.is_empty())
        .copied()
        .collect::<Vec<_>>()
        .join("/");
    Naming {
        run,
        folder,
        rank,
        host,
        attempt,
        is_part,
    }
}

/// `train.log`, `workerlog.3`, `slurm-1.out`, `stderr`, `job.o4711`.
pub(crate) fn is_named_log(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let has_job_number = stem.len() + 3 < name.len();
    name.starts_with("log.")
        || ["log", ".out", ".err", "stdout", "stderr", "log.txt"]
            .iter()
            .any(|ending| stem.ends_with(ending))
        || (has_job_number && (stem.ends_with(".o") || stem.ends_with(".e")))
}

/// A file's name in lower case, without the ending of a compressor.
pub(crate) fn plain_name(path: &str) -> String {
    let name = joblens_report::text::file_name(path).to_lowercase();
    [".gz", ".zst", ".zstd"]
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(&name)
        .into()
}

/// Whether `path` is `root` itself, or lies in that folder or archive.
pub(crate) fn is_within(path: &str, root: &str) -> bool {
    path.strip_prefix(root)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_of_one_job_share_a_run_and_repeats_do_not() {
        for (path, run, rank) in [
            ("job/workerlog.13", "job", Some(13)),
            ("job/node2/workerlog.1", "job", Some(1)),
            ("job/attempt_1/3/stderr.log", "job", Some(3)),
            ("job/train_rank07.log.gz", "job/train", Some(7)),
            ("job/rank-2/train.log", "job/train", Some(2)),
            ("job/10.0.0.17/workerlog.1", "job", Some(1)),
            ("job/worker-17/workerlog.1", "job", Some(1)),
            ("job/node3_rank1.log", "job", Some(1)),
            ("slurm-71.err", "slurm-71", None),
            ("a/run2.log", "a/run2", None),
            ("a/20250102/train.log", "a/20250102/train", None),
            ("log.GPT2_gpu_8_bs_16", "log.GPT2_gpu_8_bs_16", None),
        ] {
            let found = naming(path);
            assert_eq!((found.run.as_str(), found.rank), (run, rank), "{path}");
        }
    }
}
