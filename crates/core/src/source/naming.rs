//! What a path says about its file, and about the run that a log belongs to.

use joblens_report::text::file_name;

use super::lossy;
use crate::common::pattern::pattern;

/// Only this many of the nearest folders can stand for a rank or a host. Further up, `node1` is
/// just where things are kept.
const MAX_TELLING_DEPTH: usize = 3;

/// A scheduler's job number has at least this many digits, as in `job.o4711`.
const MIN_JOB_DIGITS: usize = 4;

/// What a log's path says about it.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Naming {
    /// The path without what differs between the logs of one run.
    pub run: String,
    /// The same, without the file's name.
    pub folder: String,
    /// It may count within one host only.
    pub rank: Option<u32>,
    /// The machine's name.
    pub host: Option<String>,
    /// What tells its node from the job's others, where that is no machine's name.
    pub node: Option<String>,
    /// The scheduler's number for the job.
    pub job_id: Option<u64>,
    /// It is named as the console output of a scheduler or a launcher is.
    pub is_console: bool,
    /// Which of torchrun's restarts wrote it.
    pub attempt: Option<u32>,
    /// It is one of several files that one job wrote.
    pub is_part: bool,
    /// It repeats the lines of the ranks' own files, as torchrun's `--tee` does. No path shows
    /// that, so it is found when logs are joined.
    pub is_echo: bool,
}

pub(crate) fn naming(path: &str) -> Naming {
    let mut folders: Vec<&str> = without_compressor(path).split('/').collect();
    let name = folders.pop().unwrap_or_default();

    let mut naming = Naming::default();
    let mut kept = Vec::new();
    for (index, folder) in folders.iter().enumerate() {
        if !naming.take_folder(folder, folders.len() - index) {
            kept.push(*folder);
        }
    }
    naming.folder = kept.join("/");

    naming.job_id = job_id(name).or_else(|| folders.iter().rev().find_map(|own| job_id(own)));
    let console = pattern!(r"(?i)^(slurm|nohup|torchrun|launch|srun|mpirun|console)|\.[oe]\d{4}");
    naming.is_console = console.is_match(name.as_bytes())
        || (job_id(name).is_some() && (name.ends_with(".out") || name.ends_with(".err")));
    let stem = naming.take_file_name(name);
    naming.is_part |= naming.rank.is_some() || naming.host.is_some();
    naming.run = match (naming.folder.as_str(), stem.as_str()) {
        (folder, "" | "stdout" | "stderr" | "out" | "err" | "output" | "error") => folder.into(),
        ("", stem) => stem.into(),
        (folder, stem) => format!("{folder}/{stem}"),
    };
    naming
}

impl Naming {
    /// Takes what a folder says, and tells whether it stands for a rank, a host or an attempt.
    /// `depth` is 1 for the folder that the file is in.
    fn take_folder(&mut self, folder: &str, depth: usize) -> bool {
        // A scan of each node's own files puts `@host` beside those that share a path.
        if let Some(host) = folder.strip_prefix('@').filter(|_| depth == 1) {
            self.host = Some(host.into());
            return true;
        }
        // A job's two streams may each have a folder.
        if depth == 1 && matches!(folder, "out" | "err" | "stdout" | "stderr") {
            return true;
        }
        if depth > MAX_TELLING_DEPTH {
            return false;
        }
        let numbered = pattern!(
            r"(?ix) ^ (?:
                (?<attempt> attempt_ )
              | (?<rank> (?:local_?)? rank [-_.]? | worker [-_.]? )
              | (?<host> (?:[a-z]+[-_]?)? (?:node|host|machine|compute|dgx|nid) [-_.]?
                       | (?:ip-)? (?:\d{1,3}[.-]){3} )
            )? (?<number> \d+ ) $"
        );
        let Some(found) = numbered.captures(folder.as_bytes()) else {
            return false;
        };
        let number = parse_number(&found["number"]);
        if found.name("attempt").is_some() {
            self.attempt = number;
        } else if found.name("host").is_some() {
            self.host = Some(folder.into());
        } else if found.name("rank").is_some() || self.attempt.is_some() {
            // Below an attempt, torchrun names a rank's folder by its bare number.
            self.rank = number;
        } else {
            return false;
        }
        true
    }

    /// Takes the rank and the host out of a file's name, and gives the rest without its endings.
    fn take_file_name(&mut self, name: &str) -> String {
        let of_submitit = pattern!(r"^(?<job>\d+(?:_\d+)?)_(?<task>\d+)_log\.(?:out|err)$");
        if let Some(found) = of_submitit.captures(name.as_bytes()) {
            self.rank = parse_number(&found["task"]);
            self.is_console = false;
            return lossy(&found["job"]).into();
        }
        let mut stem = without_stream(name);
        let marker = pattern!(
            r"(?ix)
              (?:^|[._-])
              (?: (?:local_?)? (?:rank|workerlog|worker|task|proc|trainer) [._-]? (?<rank>\d+)
                | (?:node|host) [._-]? \d+ )
              (?:$|[._-])
            | ^ (?:log|out|err|stdout|stderr) \. (?<suffix>\d+) $"
        );
        // LoRA's rank is a setting.
        if stem.to_ascii_lowercase().contains("lora_rank") {
            return stem;
        }
        // A name may have several, as `node3_rank1` has.
        while let Some(found) = marker.captures(stem.as_bytes()) {
            self.is_part = true;
            match found.name("rank").or(found.name("suffix")) {
                Some(digits) => {
                    let is_paddles = found[0].starts_with(b"workerlog");
                    self.take_rank(parse_number(digits.as_bytes()), is_paddles);
                }
                None => self.host = Some(lossy(&found[0]).trim_matches(['.', '_', '-']).into()),
            }
            stem = lossy(&marker.replace(stem.as_bytes(), b"."))
                .trim_matches('.')
                .into();
        }
        stem
    }

    /// In `worker-3/workerlog.1` the file's name gives the rank, so the folder stands for a node.
    fn take_rank(&mut self, rank: Option<u32>, counts_within_host: bool) {
        if let Some(of_folder) = self.rank
            && self.host.is_none()
            && (counts_within_host || self.rank != rank)
        {
            self.node = Some(format!("worker {of_folder}"));
        }
        self.rank = rank;
    }
}

/// A file's name without its endings, and without what tells its stdout from its stderr.
pub(crate) fn without_stream(name: &str) -> String {
    let endings = pattern!(r"(?i)([._-](log|txt|out|err|stdout|stderr|output|error|jsonl?))+$");
    let stem = endings.replace(name.as_bytes(), b"");
    // These are as in `job.o4711` and `err_4711.txt`.
    let before_job_number = pattern!(
        r"(?i)(?:(\.)[oe]|(^|[._-])(?:std)?(?:out|output|err|error)[._-]?)(\d{3,}(?:[._-]\d+)?)$"
    );
    lossy(&before_job_number.replace(&stem, b"$1$2$3")).into_owned()
}

/// The number in a name such as `slurm-71.out`, `job.o4711`, `train_4711.err` or `4711_0_log.out`.
fn job_id(name: &str) -> Option<u64> {
    let numbered = pattern!(
        r"(?x) ^ slurm[-_.] (\d+) (?:$|[-_.]) | \.[oe] (\d{4,}) $ | ^ (\d{4,}) _[\d_]+log\.
             | (?:^|[a-zA-Z][-_.]) (\d{4,}) (?:_\d+)? \.(?:out|err) $"
    );
    let found = numbered.captures(name.as_bytes())?;
    let digits = found.iter().skip(1).flatten().next()?;
    lossy(digits.as_bytes()).parse().ok()
}

fn parse_number(digits: &[u8]) -> Option<u32> {
    lossy(digits).parse().ok()
}

/// Whether a name is like `train.log`, `workerlog.3`, `slurm-1.out`, `stderr` or `job.o4711`.
pub(crate) fn is_named_log(name: &str) -> bool {
    const ENDINGS: [&str; 6] = ["log", ".out", ".err", "stdout", "stderr", "log.txt"];
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let has_job_number = name.len() - stem.len() >= MIN_JOB_DIGITS;
    let is_of_scheduler = has_job_number && (stem.ends_with(".o") || stem.ends_with(".e"));
    name.starts_with("log.")
        || (ENDINGS.iter().any(|ending| stem.ends_with(ending)) && stem != "changelog")
        || is_of_scheduler
}

/// A file's name in lower case, without the ending of a compressor.
pub(crate) fn plain_name(path: &str) -> String {
    without_compressor(&file_name(path).to_lowercase()).into()
}

/// A path without the ending of a compressor.
pub(crate) fn without_compressor(path: &str) -> &str {
    [".gz", ".zst", ".zstd", ".xz", ".bz2"]
        .iter()
        .find_map(|ending| path.strip_suffix(ending))
        .unwrap_or(path)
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
            ("job/@gpu7/workerlog.1", "job", Some(1)),
            ("slurm-71.err", "slurm-71", None),
            ("logs/4711_3_2_log.err", "logs/4711_3", Some(2)),
            ("job.e4711", "job.4711", None),
            ("logs/error_4711.txt", "logs/4711", None),
            ("a/run2.log", "a/run2", None),
            ("a/20250102/train.log", "a/20250102/train", None),
            ("log.GPT2_gpu_8_bs_16", "log.GPT2_gpu_8_bs_16", None),
        ] {
            let found = naming(path);
            assert_eq!((found.run.as_str(), found.rank), (run, rank), "{path}");
        }
    }
}
