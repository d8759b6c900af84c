//! Masks host names, addresses and home folders. Each known host keeps a number, so that a reader
//! still sees what happened on the same host.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, Ipv6Addr};

use super::words::{ValueStart, Word, ends_with_any, is_in_name, words};
use crate::Text;
use crate::text::Replacement;

const UNKNOWN_HOST: &str = "[host]";
/// DNS allows no longer name.
const MAX_NAME_BYTES: usize = 253;
/// A word that ends in a dot and one of these is a host.
const DOMAINS: [&str; 12] = [
    "com", "net", "org", "edu", "gov", "io", "ai", "cloud", "local", "internal", "lan", "cluster",
];
/// The value of a name that ends in one of these is a host.
const HOST_SETTINGS: [&str; 5] = ["host", "hostname", "addr", "endpoint", "nodelist"];
/// A user's name follows each of these.
const HOME_FOLDERS: [&str; 3] = ["/home/", "/Users/", "\\Users\\"];

pub(super) struct Places<'a> {
    /// For each known host's name up to its first dot, what stands in its place.
    masks: BTreeMap<&'a str, String>,
}

impl<'a> Places<'a> {
    pub(super) fn new(hosts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut masks = BTreeMap::new();
        for host in hosts {
            // A name without letters is an address, or could be any number.
            if host.contains(|c: char| c.is_ascii_alphabetic()) {
                let short_name = host.split('.').next().unwrap_or(host);
                let mask = format!("[host {}]", masks.len() + 1);
                masks.entry(short_name).or_insert(mask);
            }
        }
        Self { masks }
    }

    pub(super) fn mask(&self, text: &mut Text) {
        let mut found = Vec::new();
        for word in words(text, is_in_name) {
            found.extend(self.hosts_in(word.without_final_dots(), text));
            found.extend(self.host_assigned_to(word, text));
        }
        found.extend(addresses(text));
        found.extend(user_names(text));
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

    /// The value in `MASTER_ADDR=value`, unless it is masked as a known host.
    fn host_assigned_to(&self, name: Word, text: &str) -> Option<Replacement<'_>> {
        let lower_name = name.without_final_dots().text.to_ascii_lowercase();
        if !ends_with_any(&lower_name, &HOST_SETTINGS) {
            return None;
        }
        let start = ValueStart::after(name, text)
            .filter(|start| start.is_assigned)?
            .offset;
        let value = words(&text[start..], is_in_name).next()?;
        let is_unknown_host = value.start == 0 && self.known_hosts_in(value).is_empty();
        is_unknown_host.then(|| Replacement::new(start..start + value.end(), UNKNOWN_HOST))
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

fn user_names(text: &str) -> Vec<Replacement<'static>> {
    let mut found = Vec::new();
    for folder in HOME_FOLDERS {
        for (at, _) in text.match_indices(folder) {
            let user = Word::until(text, at + folder.len(), &['/', '\\', ' ', '"', '\'', '”']);
            found.push(Replacement::new(user.range(), "[user]"));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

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
