//! Finds credentials and e-mail addresses.

use super::{is_in_name, replace, value_offset, words};
use crate::Text;

pub const REDACTED: &str = "[redacted]";

/// How tokens of well-known services begin.
const PREFIXES: [&str; 14] = [
    "hf_",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "sk-",
    "xoxb-",
    "xoxp-",
    "AKIA",
    "ASIA",
    "AIza",
    "eyJ",
];
const OWNERS: [&str; 9] = [
    "api", "access", "auth", "secret", "private", "account", "hf", "hub", "wandb",
];

pub fn redacted(plain: &str) -> String {
    let mut text = Text::from(plain);
    redact(&mut text);
    text.as_str().into()
}

/// Looks at all parts together, since a secret's name may be plain and its value quoted.
pub(super) fn redact(text: &mut Text) {
    let mut found = Vec::new();
    for (at, word) in words(text, is_in_name) {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let token = (0..word.len())
            .filter(|&start| start == 0 || b"._-".contains(&word.as_bytes()[start - 1]))
            .find(|&start| {
                word.len() - start >= 19
                    && PREFIXES
                        .iter()
                        .any(|prefix| word[start..].starts_with(prefix))
                    && (start == 0 || is_random(&word[start..]))
            });
        found.extend(token.map(|start| (at + start, at + word.len())));
        found.extend(
            named_value(word, after)
                .map(|(start, end)| (at + word.len() + start, at + word.len() + end)),
        );
        if before.ends_with('@') && is_domain(word) {
            let local = before[..at - 1]
                .trim_end_matches(|c: char| c.is_alphanumeric() || "._-+%".contains(c))
                .len();
            found.extend((local < at - 1).then(|| (local, at + word.trim_end_matches('.').len())));
        }
    }
    for (at, _) in text.match_indices("://") {
        let authority = text[at + 3..]
            .split(['/', ' ', '"'])
            .next()
            .unwrap_or_default();
        if let Some((user, _)) = authority.rsplit_once('@') {
            let start = at + 3 + user.find(':').map_or(0, |colon| colon + 1);
            found.push((start, at + 3 + user.len()));
        }
    }
    replace(
        text,
        found
            .into_iter()
            .map(|(start, end)| (start, end, REDACTED))
            .collect(),
    )
}

/// Where the value is in `after`, if `name` says that it is secret.
fn named_value(name: &str, after: &str) -> Option<(usize, usize)> {
    let start = value_offset(after)?;
    let value = after[start..]
        .split([' ', '\t', '\n', '"', '\'', ',', '”'])
        .next()?
        .trim_end_matches('\\');
    let lower = name.to_ascii_lowercase();
    let owner = ["key", "token"]
        .iter()
        .find_map(|ending| lower.strip_suffix(ending));
    let is_sure = ["password", "passwd", "secret", "--token", "bearer"]
        .iter()
        .any(|word| lower.ends_with(word))
        || owner.is_some_and(|owner| {
            OWNERS
                .iter()
                .any(|word| owner.trim_end_matches(['_', '-']).ends_with(word))
        });
    // Training logs are full of harmless tokens and keys, so these go by their value.
    let is_possible = owner.is_some()
        || ["basic", "sig", "signature", "credential", "pwd", "pass"]
            .iter()
            .any(|word| lower.ends_with(word));
    let shortest = if after[..start].contains(['=', ':']) {
        3
    } else {
        6
    };
    let is_secret = (is_sure && value.len() >= shortest)
        || (is_possible && value.len() >= 16 && is_random(value));
    (is_secret && !value.starts_with(REDACTED)).then(|| (start, start + value.len()))
}

/// Letters and digits in turn, as in no word, number or path.
fn is_random(value: &str) -> bool {
    let turns = value
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0].is_ascii_alphabetic() && pair[1].is_ascii_digit());
    turns.count() >= 3 && !value.starts_with(['/', '.'])
}

fn is_domain(word: &str) -> bool {
    let ending = word
        .trim_end_matches('.')
        .rsplit_once('.')
        .map_or("", |(_, ending)| ending);
    ending.len() >= 2 && ending.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// String by string, so that it stays JSON.
pub(super) fn redacted_json(json: &str) -> String {
    let (mut result, mut rest) = (String::new(), json);
    while let Some(start) = rest.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else {
            break;
        };
        result.extend([
            &rest[..start],
            &serde_json::to_string(&redacted(&text)).unwrap_or_default(),
        ]);
        rest = &rest[start + strings.byte_offset()..];
    }
    result + &redacted(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go() {
        for (text, left) in [
            ("WANDB_API_KEY=0a1b2c3d4e x", "WANDB_API_KEY=[redacted] x"),
            (
                "https://me:hunter@22@host/x",
                "https://me:[redacted]@host/x",
            ),
            ("got hf_abcdefghijklmnopqrst!", "got [redacted]!"),
            (
                "{'password': 'é x', \"apiKey\": \"abcdef\"}",
                "{'password': 'é x', \"apiKey\": \"[redacted]\"}",
            ),
            (
                "Authorization: Bearer abc.def.ghi",
                "Authorization: Bearer [redacted]",
            ),
            ("CI_JOB_TOKEN=a1b2c3d4e5f6a7b8c9", "CI_JOB_TOKEN=[redacted]"),
            (
                "--password hunter22 “secret=abc”.",
                "--password [redacted] “secret=[redacted]”.",
            ),
            ("mail a.b+c@example.org.", "mail [redacted]."),
        ] {
            assert_eq!(
                (redacted(text).as_str(), redacted(left).as_str()),
                (left, left)
            );
        }
    }

    #[test]
    fn the_words_of_training_stay() {
        let text = "tokens: 1048576 pad_token: <padding> recall@10: 0.5 AUC@0.5 key=encoder.layers.0.weight task-classification-large";
        assert_eq!(redacted(text), text);
    }

    #[test]
    fn json_stays_json() {
        assert_eq!(
            redacted_json(r#"{"a": "password=x\"y\\z1", "b": ["me@example.org"]}"#)
                .matches('"')
                .count(),
            9
        );
        assert_eq!(
            redacted_json(r#"{"n": 1.50, "b": ["me@example.org"]}"#),
            r#"{"n": 1.50, "b": ["[redacted]"]}"#
        );
    }
}
