//! Masks host names, addresses and home folders. Each known host keeps a number, so that "on the same host" still shows.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::{is_in_name, replace, value_offset, words};
use crate::Text;

const LONGEST_NAME: usize = 253;
const DOMAINS: [&str; 12] = [
    "com", "net", "org", "edu", "gov", "io", "ai", "cloud", "local", "internal", "lan", "cluster",
];

/// Names in order, each with its mask.
pub(super) struct Places<'a>(Vec<(&'a str, String)>);

impl<'a> Places<'a> {
    pub(super) fn new(hosts: impl Iterator<Item = &'a str>) -> Self {
        let mut known: Vec<(&str, String)> = Vec::new();
        for host in hosts.filter(|host| host.contains(|c: char| c.is_ascii_alphabetic())) {
            let mask = format!("[host {}]", known.len() + 1);
            let short = host.split('.').next().unwrap_or(host);
            if let Err(at) = known.binary_search_by(|(name, _)| name.cmp(&short)) {
                known.insert(at, (short, mask));
            }
        }
        Self(known)
    }

    pub(super) fn mask(&self, text: &mut Text) {
        let mut found = Vec::new();
        for (at, word) in words(text, is_in_name) {
            let (word, after) = (word.trim_end_matches('.'), at + word.len());
            let ending = word.rsplit_once('.').map(|(_, ending)| ending);
            let is_host = ending.is_some_and(|ending| DOMAINS.contains(&ending))
                || text[..at].ends_with("://")
                || text[..at].ends_with('@') && word.starts_with(char::is_alphabetic);
            let known = self.parts_of(word);
            if is_host {
                found.push((
                    at,
                    at + word.len(),
                    known.first().map_or("[host]", |part| part.2),
                ));
            } else {
                found.extend(
                    known
                        .into_iter()
                        .map(|(start, end, mask)| (at + start, at + end, mask)),
                );
            }
            let lower = word.to_ascii_lowercase();
            if ["host", "hostname", "addr", "endpoint", "nodelist"]
                .iter()
                .any(|name| lower.ends_with(name))
                && let Some(offset) = value_offset(&text[after..])
                    .filter(|offset| text[after..after + offset].contains(['=', ':']))
                && let Some((0, value)) = words(&text[after + offset..], is_in_name).next()
                && self.parts_of(value).is_empty()
            {
                found.push((after + offset, after + offset + value.len(), "[host]"));
            }
        }
        let addresses = words(text, |byte| byte.is_ascii_digit() || byte == b'.')
            .map(|(at, word)| {
                (
                    at + word.len() - word.trim_start_matches('.').len(),
                    word.trim_matches('.'),
                )
            })
            .filter(|(_, word)| word.parse::<Ipv4Addr>().is_ok())
            .chain(
                words(text, |byte| byte.is_ascii_alphanumeric() || byte == b':').filter(
                    |(_, word)| {
                        word.contains(|c: char| c.is_ascii_digit())
                            && word.parse::<Ipv6Addr>().is_ok()
                    },
                ),
            );
        found.extend(addresses.map(|(at, word)| (at, at + word.len(), "[address]")));
        for (at, folder) in ["/home/", "/Users/", "\\Users\\"]
            .iter()
            .flat_map(|folder| text.match_indices(folder))
        {
            let start = at + folder.len();
            let user = text[start..]
                .split(['/', '\\', ' ', '"', '\'', '”'])
                .next()
                .unwrap_or_default();
            found.push((start, start + user.len(), "[user]"));
        }
        replace(text, found)
    }

    /// The known hosts within a word such as `slurm-node-12.out`.
    fn parts_of(&self, word: &str) -> Vec<(usize, usize, &str)> {
        let pieces: Vec<_> = words(&word[..word.len().min(LONGEST_NAME)], |byte| {
            byte.is_ascii_alphanumeric()
        })
        .collect();
        let mut found = Vec::new();
        for (index, (start, _)) in pieces.iter().enumerate() {
            let mut ends = pieces[index..]
                .iter()
                .rev()
                .map(|(at, piece)| at + piece.len());
            found.extend(ends.find_map(|end| {
                let at = self
                    .0
                    .binary_search_by(|(name, _)| (*name).cmp(&word[*start..end]))
                    .ok()?;
                Some((*start, end, self.0[at].1.as_str()))
            }));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_go_and_numbers_stay() {
        let places = Places::new(["gpu-7.lab.example.org", "gpu-71"].into_iter());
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
