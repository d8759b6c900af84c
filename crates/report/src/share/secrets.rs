//! Finds credentials and e-mail addresses.

use std::ops::Range;

use super::words::{ValueStart, Word, ends_with_any, is_in_name, words};
use crate::Text;
use crate::text::Replacement;

pub const REDACTED: &str = "[redacted]";

/// How tokens of well-known services begin.
const TOKEN_PREFIXES: [&str; 14] = [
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
/// A key or a token is a secret if one of these stands before that word, as in `WANDB_API_KEY`.
const KEY_OWNERS: [&str; 9] = [
    "api", "access", "auth", "secret", "private", "account", "hf", "hub", "wandb",
];

/// The value of a name with one of these endings is a secret.
const SECRET_NAMES: [&str; 5] = ["password", "passwd", "secret", "--token", "bearer"];
/// Training logs are full of harmless values with these names, so only random ones are secrets.
const SUSPECT_NAMES: [&str; 8] = [
    "key",
    "token",
    "basic",
    "sig",
    "signature",
    "credential",
    "pwd",
    "pass",
];

/// No token of a well-known service is shorter, with its prefix.
const MIN_TOKEN_BYTES: usize = 19;
/// The shortest secret in `password=value`.
const MIN_ASSIGNED_BYTES: usize = 3;
/// The shortest secret in `password value`, where a short word is more likely prose.
const MIN_UNASSIGNED_BYTES: usize = 6;
/// The shortest secret with a suspect name.
const MIN_RANDOM_BYTES: usize = 16;
/// In a random value, a digit follows a letter at least this often.
const MIN_LETTER_DIGIT_PAIRS: usize = 3;

/// The text with [`REDACTED`] in place of each credential and e-mail address.
pub fn redacted(plain: &str) -> String {
    let mut text = Text::from(plain);
    redact(&mut text);
    text.as_str().into()
}

/// Looks at all parts together, since a secret's name may be plain and its value quoted.
pub(super) fn redact(text: &mut Text) {
    let mut secrets = Vec::new();
    for word in words(text, is_in_name) {
        secrets.extend(service_token(word));
        secrets.extend(secret_value(word, text));
        secrets.extend(email_address(word, text));
    }
    for (at, separator) in text.match_indices("://") {
        secrets.extend(url_credential(text, at + separator.len()));
    }
    let replacements = secrets
        .into_iter()
        .map(|range| Replacement::new(range, REDACTED));
    text.replace_ranges(replacements.collect());
}

/// The token of a well-known service that a word is, or that it ends with after a `.`, `_` or `-`.
fn service_token(word: Word) -> Option<Range<usize>> {
    let is_token = |start: usize| {
        let rest = &word.text[start..];
        rest.len() >= MIN_TOKEN_BYTES
            && TOKEN_PREFIXES.iter().any(|prefix| rest.starts_with(prefix))
            && (start == 0 || looks_random(rest))
    };
    let inner_starts = word
        .text
        .match_indices(['.', '_', '-'])
        .map(|(at, _)| at + 1);
    let start = [0]
        .into_iter()
        .chain(inner_starts)
        .find(|start| is_token(*start))?;
    Some(word.start + start..word.end())
}

/// The value that follows `name`, if the two show that it is a secret.
fn secret_value(name: Word, text: &str) -> Option<Range<usize>> {
    let start = ValueStart::after(name, text)?;
    let value = Word::until(text, start.offset, &[' ', '\t', '\n', '"', '\'', ',', '”']);
    let value = value.text.trim_end_matches('\\');
    let min_bytes = if start.is_assigned {
        MIN_ASSIGNED_BYTES
    } else {
        MIN_UNASSIGNED_BYTES
    };
    let name = name.text.to_ascii_lowercase();
    let is_secret_by_name = is_secret_name(&name) && value.len() >= min_bytes;
    let is_secret_by_value = ends_with_any(&name, &SUSPECT_NAMES)
        && value.len() >= MIN_RANDOM_BYTES
        && looks_random(value);
    let is_secret = (is_secret_by_name || is_secret_by_value) && !value.starts_with(REDACTED);
    is_secret.then(|| start.offset..start.offset + value.len())
}

fn is_secret_name(lower_name: &str) -> bool {
    let owner = lower_name
        .strip_suffix("key")
        .or_else(|| lower_name.strip_suffix("token"));
    match owner {
        Some(owner) if ends_with_any(owner.trim_end_matches(['_', '-']), &KEY_OWNERS) => true,
        _ => ends_with_any(lower_name, &SECRET_NAMES),
    }
}

/// Whether letters and digits alternate as they do in no word, number or path.
fn looks_random(value: &str) -> bool {
    let pairs = value
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0].is_ascii_alphabetic() && pair[1].is_ascii_digit());
    pairs.count() >= MIN_LETTER_DIGIT_PAIRS && !value.starts_with(['/', '.'])
}

/// The e-mail address that ends with `domain`, if there is one.
fn email_address(domain: Word, text: &str) -> Option<Range<usize>> {
    let before = text[..domain.start].strip_suffix('@')?;
    let domain = domain.without_final_dots();
    let (_, ending) = domain.text.rsplit_once('.')?;
    if ending.len() < 2 || !ending.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return None;
    }
    let is_in_user_name = |c: char| c.is_alphanumeric() || "._-+%".contains(c);
    let start = before.trim_end_matches(is_in_user_name).len();
    (start < before.len()).then(|| start..domain.end())
}

/// The password in `user:password@host`, or the token in `token@host`, which begins at `start`.
fn url_credential(text: &str, start: usize) -> Option<Range<usize>> {
    let authority = Word::until(text, start, &['/', ' ', '"']);
    let (user_info, _) = authority.text.rsplit_once('@')?;
    let secret_offset = user_info.find(':').map_or(0, |colon| colon + 1);
    Some(start + secret_offset..start + user_info.len())
}

/// Redacts string by string, so that the result is still JSON with the same layout.
pub(super) fn redacted_json(json: &str) -> String {
    let mut result = String::new();
    let mut rest = json;
    while let Some(start) = rest.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<String>();
        let Some(Ok(string)) = strings.next() else {
            break;
        };
        result += &rest[..start];
        result += &serde_json::to_string(&redacted(&string)).unwrap_or_default();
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
            assert_eq!(redacted(text), left);
            assert_eq!(redacted(left), left);
        }
    }

    #[test]
    fn the_words_of_training_stay() {
        let text = "tokens: 1048576 pad_token: <padding> recall@10: 0.5 AUC@0.5 \
                    key=encoder.layers.0.weight task-classification-large";
        assert_eq!(redacted(text), text);
    }

    #[test]
    fn json_stays_json() {
        let with_escapes = r#"{"a": "password=x\"y\\z1", "b": ["me@example.org"]}"#;
        assert_eq!(redacted_json(with_escapes).matches('"').count(), 9);
        assert_eq!(
            redacted_json(r#"{"n": 1.50, "b": ["me@example.org"]}"#),
            r#"{"n": 1.50, "b": ["[redacted]"]}"#
        );
    }
}
