//! Masks host names, addresses and users' names. Each known host keeps a number, so that a reader
//! still sees what happened on the same host.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use super::pattern::Pattern;
use super::words::{Word, is_in_name, words};
use crate::Text;
use crate::text::Replacement;

const UNKNOWN_HOST: &str = "[host]";
const USER: &str = "[user]";
/// DNS allows no longer name.
const MAX_NAME_BYTES: usize = 253;
/// A word that ends in a dot and one of these is a host.
const DOMAINS: [&str; 12] = [
    "com", "net", "org", "edu", "gov", "io", "ai", "cloud", "local", "internal", "lan", "cluster",
];
/// A word that ends so is a file, although a number follows it as a port does a host.
const SOURCE_ENDINGS: [&str; 12] = [
    ".py", ".c", ".cc", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".log", ".out", ".err", ".txt",
];

/// The places in which programs print a host.
static HOSTS: [Pattern; 9] = [
    Pattern::new(
        &[" on ", "srun: "],
        concat!(
            r"(?:\b(?:JOB|STEP) \S+ ON|\bon (?:node|host):?|\b[Rr]anks? \d+ on",
            r"|hung on|failure on|Pid +\d+ on|srun: error:) +([A-Za-z][\w.-]*\w)",
        ),
        "*** JOB 71 ON «gpu-a017» CANCELLED",
    ),
    Pattern::new(
        &["host", "addr", "endpoint", "node"],
        concat!(
            r#"(?i)(?:host|hostname|addr|endpoint|nodelist|nodename)['"]? *[:=] *['"]?"#,
            r"([a-z][\w.-]*(?:\[[\d,-]+\])?)",
        ),
        "MASTER_ADDR=«boss» host_name",
    ),
    Pattern::new(
        &["("],
        r#"\(['"]?([A-Za-z][\w.-]*)['"]?, \d{4,5}\)"#,
        "trying to connect to («dgx-17», 29500).",
    ),
    Pattern::new(
        &[":", "<"],
        r"\b([A-Za-z][\w-]*[\d.-][\w.-]*)(?::\d{4,7}\b|<\d+>)|\b([A-Za-z]\w+):\d+:\d+ \[\d+\]",
        "connecting to «cache-03.prod.example.cn»:6379 at step:1000",
    ),
    Pattern::new(
        &["connect", "resolve"],
        concat!(
            r"(?i)(?:connect(?:ing|ion)? to|resolve(?: host(?:name)?:?)?)(?: host)? ",
            r#"['"]?([a-z][\w-]*[\d.-][\w.-]*\w)"#,
        ),
        "ssh: connect to host «n07» port 22",
    ),
    Pattern::new(&["ip-"], r"\bip-\d+-\d+-\d+-\d+", "from «ip-10-0-3-17»."),
    Pattern::new(
        &["tfevents."],
        r"tfevents\.\d+\.([A-Za-z][\w-]*(?:\.[A-Za-z][\w-]*)*)",
        "events.out.tfevents.1772445600.«gpu-b204».311.0",
    ),
    Pattern::new(
        &[".pt.trace"],
        r"([A-Za-z][A-Za-z\d.-]*)_\d+\.\d{10,}\.pt\.trace",
        "«gpu7»_4711.1772445600123.pt.trace.json",
    ),
    Pattern::new(
        &["_"],
        r"[A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d_([A-Za-z][A-Za-z\d.-]*)",
        "runs/Mar04_10-00-00_«gpu7»/x",
    ),
];

/// The places in which a user's name stands.
static USERS: [Pattern; 3] = [
    Pattern::new(
        &["home", "user", "scratch", "/u/", "/work/", "nobackup"],
        concat!(
            r"(?i)[/\\](?:[a-z]*homes?\d*|users?|[a-z]*scratch\d*|u|work|nobackup)",
            r#"(?:/(?:users?|home|sd|[a-z]))*[/\\]+([^/\\\s"'”:)]+)"#,
        ),
        "/lustre/scratch/users/«kim»/data.bin",
    ),
    Pattern::new(
        &["user", "logname"],
        r#"(?i)(?:\b|_)(?:user(?:name)?|logname)(?:['"]? ?[:=] ?['"]?| ['"<])([a-z][\w.-]+)"#,
        "denied for user '«kim»' with user_id=7",
    ),
    Pattern::new(
        &["torchinductor_", "@"],
        r"torchinductor_([a-z][\w.-]*)|\b([a-z][\w.-]*)(?::\[redacted\])?@[a-z]",
        "ssh «kim»@login1",
    ),
];

pub(super) struct Places {
    /// For each known host's name up to its first dot, what stands in its place.
    masks: BTreeMap<String, String>,
    users: BTreeSet<String>,
}

impl Places {
    pub(super) fn new<'a>(hosts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut places = Self {
            masks: BTreeMap::new(),
            users: BTreeSet::new(),
        };
        for host in hosts {
            places.add_host(host);
        }
        places
    }

    fn add_host(&mut self, host: &str) {
        // A name without letters is an address, or could be any number.
        if host.contains(|c: char| c.is_ascii_alphabetic()) {
            let mask = format!("[host {}]", self.masks.len() + 1);
            self.masks
                .entry(without_domain(host).into())
                .or_insert(mask);
        }
    }

    /// Takes note of the hosts and users in a text, so that they are masked in every other too. A
    /// host without a digit may be a plain word, and is masked only where it is seen to be a host.
    pub(super) fn learn_from(&mut self, text: &str) {
        for range in hosts_by_pattern(text) {
            let short_name = without_domain(&text[range]);
            if short_name.contains(|c: char| c.is_ascii_digit()) {
                self.add_host(short_name);
            }
        }
        let users = find_all(&USERS, text).into_iter();
        self.users
            .extend(users.map(|range| text[range].to_string()));
    }

    pub(super) fn mask(&self, text: &mut Text) {
        let mut found = Vec::new();
        for range in hosts_by_pattern(text) {
            let short_name = without_domain(&text[range.clone()]);
            let mask = self.masks.get(short_name).map_or(UNKNOWN_HOST, |own| own);
            found.push(Replacement::new(range, mask));
        }
        for word in words(text, is_in_name) {
            let word = word.without_final_dots();
            found.extend(self.hosts_in(word, text));
            let is_folder =
                text[..word.start].ends_with('/') || text[word.end()..].starts_with('/');
            if is_folder && self.users.contains(word.text) {
                found.push(Replacement::new(word.range(), USER));
            }
        }
        found.extend(addresses(text));
        let users = find_all(&USERS, text).into_iter();
        found.extend(users.map(|range| Replacement::new(range, USER)));
        text.replace_ranges(found);
    }

    /// The whole word if it looks like a host, and otherwise the known hosts inside it.
    fn hosts_in(&self, word: Word, text: &str) -> Vec<Replacement<'_>> {
        let known = self.known_hosts_in(word);
        if !looks_like_host(word, text) {
            return known;
        }
        let mask = known.first().map_or(UNKNOWN_HOST, |host| host.with);
        vec![Replacement::new(word.range(), mask)]
    }

    /// The known hosts within a word such as `slurm-node-12.out`. From each piece of the word on,
    /// the longest name counts.
    fn known_hosts_in(&self, word: Word) -> Vec<Replacement<'_>> {
        let head = &word.text[..word.text.len().min(MAX_NAME_BYTES)];
        let pieces: Vec<Word> = words(head, |byte| byte.is_ascii_alphanumeric()).collect();
        let mut found = Vec::new();
        for (index, first) in pieces.iter().enumerate() {
            for last in pieces[index..].iter().rev() {
                if let Some(mask) = self.masks.get(&head[first.start..last.end()]) {
                    let range = word.start + first.start..word.start + last.end();
                    found.push(Replacement::new(range, mask));
                    break;
                }
            }
        }
        found
    }
}

fn without_domain(host: &str) -> &str {
    host.split('.').next().unwrap_or(host)
}

/// Whether a word has a well-known domain, or follows `://` or `user@`.
fn looks_like_host(word: Word, text: &str) -> bool {
    let has_domain = word
        .text
        .rsplit_once('.')
        .is_some_and(|(_, ending)| DOMAINS.contains(&ending));
    let before = &text[..word.start];
    let follows_user = before.ends_with('@') && word.text.starts_with(char::is_alphabetic);
    has_domain || follows_user || before.ends_with("://")
}

fn addresses(text: &str) -> Vec<Replacement<'static>> {
    let ipv4 = words(text, |byte| byte.is_ascii_digit() || byte == b'.')
        .map(Word::without_outer_dots)
        .filter(|word| word.text.parse::<Ipv4Addr>().is_ok());
    // Without a digit, it is more likely a C++ name such as `add::face`.
    let ipv6 = words(text, |byte| byte.is_ascii_alphanumeric() || byte == b':')
        .filter(|word| word.text.contains(|c: char| c.is_ascii_digit()))
        .filter(|word| word.text.parse::<Ipv6Addr>().is_ok());
    ipv4.chain(ipv6)
        .map(|word| Replacement::new(word.range(), "[address]"))
        .collect()
}

fn find_all(patterns: &[Pattern], text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    patterns
        .iter()
        .flat_map(|own| own.find(text, &lower))
        .collect()
}

fn hosts_by_pattern(text: &str) -> Vec<Range<usize>> {
    let mut found = find_all(&HOSTS, text);
    let is_file = |name: &str| SOURCE_ENDINGS.iter().any(|ending| name.ends_with(ending));
    found.retain(|range| !is_file(&text[range.clone()]));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_finds_just_the_marked_part_of_its_sample() {
        for pattern in HOSTS.iter().chain(&USERS) {
            pattern.assert_finds_sample();
        }
    }

    #[test]
    fn a_host_or_a_user_that_was_seen_once_goes_everywhere() {
        let mut places = Places::new([]);
        places.learn_from("*** JOB 7 ON gpu-3 CANCELLED in /home/kim");
        let mut text = Text::from("gpu-3.log in /data/kim/x");
        places.mask(&mut text);
        assert_eq!(text, "[host 1].log in /data/[user]/x");
    }

    #[test]
    fn places_go_and_numbers_stay() {
        let places = Places::new(["gpu-7.lab.example.org", "gpu-71"]);
        let masked = |plain: &str| {
            let mut text = Text::from(plain);
            places.mask(&mut text);
            text
        };
        for (text, left) in [
            (
                "gpu-7:12:34 lost gpu-71 (log-gpu-7.txt)",
                "[host 1]:12:34 lost [host 2] (log-[host 1].txt)",
            ),
            ("on gpu-7.lab.example.org.", "on [host 1]."),
            (
                "to 10.1.2.3:29500 and [fe80::1]",
                "to [address]:29500 and [[address]]",
            ),
            (
                "tcp://boss:1 MASTER_ADDR=boss db.corp.internal",
                "tcp://[host]:1 MASTER_ADDR=[host] [host]",
            ),
            (
                "File \"/home/kim/train.py\" C:\\Users\\kim\\x",
                "File \"/home/[user]/train.py\" C:\\Users\\[user]\\x",
            ),
        ] {
            assert_eq!(masked(text), left);
        }
        let harmless = "12:30:45 c10d::Error 1,234.5 torch 2.1.0 workerlog.3 recall@10";
        assert_eq!(masked(harmless), harmless);
    }
}
