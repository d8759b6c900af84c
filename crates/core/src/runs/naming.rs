//! What a path says about the run that a log belongs to.

use crate::pattern::pattern;
use crate::source::lossy;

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
    let path = [".gz", ".zst"].iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path);
    let number = |text: &[u8]| lossy(text).parse::<u32>().ok();
    let (mut rank, mut host, mut attempt, mut is_part) = (None, None, None, false);
    let mut kept: Vec<String> = Vec::new();
    let parts: Vec<&str> = path.split('/').collect();
    let (name, folders) = parts.split_last().unwrap_or((&"", &[]));
    // Only the nearest folders can stand for a rank or a host; further up, `node1` is just where things are kept.
    for (index, folder) in folders.iter().enumerate() {
        let depth = folders.len() - index;
        let found = pattern!(r"(?i)^(attempt_|rank[-_.]?|worker[-_.]?|(?:[a-z]+-)?(?:node|host|machine)[-_.]?)?(\d+)$")
            .captures(folder.as_bytes());
        match found
            .filter(|_| depth <= 3)
            .map(|found| (found.get(1).map_or(0, |word| word.as_bytes()[0] | 0x20), number(&found[2])))
        {
            Some(_) if folder.starts_with("attempt_") => attempt = number(&folder.as_bytes()[8..]),
            Some((0, value)) if attempt.is_some() => rank = value,
            Some((b'r' | b'w', value)) => rank = value,
            Some((1.., _)) => host = Some((*folder).to_owned()),
            _ => kept.push((*folder).into()),
        }
    }
    let folder = kept.join("/");
    let stem = pattern!(r"(?i)([._-](log|txt|out|err|stdout|stderr|jsonl?))+$")
        .replace(name.as_bytes(), &b""[..])
        .into_owned();
    let marker = pattern!(
        r"(?i)(?:^|[._-])(?:(?:local_?)?(rank|workerlog|worker|task|proc|trainer)|node|host)[._-]?(\d+)(?:$|[._-])|^(log|out|err|stdout|stderr)\.(\d+)$"
    );
    let mut stem = match marker.captures(&stem) {
        Some(found) => {
            is_part = true;
            match (found.get(1).or(found.get(3)), found.get(2).or(found.get(4))) {
                (Some(_), Some(digits)) => rank = number(digits.as_bytes()),
                _ => host = Some(lossy(&found[0]).trim_matches(['.', '_', '-']).into()),
            }
            lossy(&marker.replace(&stem, &b"."[..])).trim_matches('.').to_owned()
        }
        None => lossy(&stem).into_owned(),
    };
    if matches!(stem.as_str(), "stdout" | "stderr") {
        stem.clear();
    }
    let is_part = is_part || rank.is_some() || host.is_some();
    let run = [folder.as_str(), &stem].iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join("/");
    Naming { run, folder, rank, host, attempt, is_part }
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
