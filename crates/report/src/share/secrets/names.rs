//! The values that are secrets because of the name before them.

use std::ops::Range;

use super::REDACTED;
use super::random::{has_both_cases_and_digits, looks_random};
use crate::share::words::{Word, is_in_name, words};

/// A name with none of these tells of no secret.
const KEYWORDS: [&str; 12] = [
    "pass", "pw", "secret", "token", "key", "auth", "cred", "ugi", "sig", "sk", "ak", "api",
];
/// A name is a password's if it has one of these words anywhere.
const PASSWORDS: &str = "password passwords passwd passphrase passcode secret secrets ugi apikey \
                         accesskey secretkey authtoken pgpassword";
/// A name that ends so is about a secret, and holds none.
const ABOUT_SECRETS: &str = "file path dir name id ids length len size type env url required \
                             enabled manager count version prompt policy";
/// A `key`, a `token` or a short form of `password` is a secret after one of these.
const OWNERS: &str = "api access auth private account license encryption signing master \
                      app client service wandb aws openai comet db sql mysql redis smtp ftp proxy \
                      user admin mail ssh";
/// A `token` is a tokenizer's after one of these.
const TOKENIZER_WORDS: &str = "pad eos bos unk sep cls mask special start end stop per next first \
                               last new image video audio unexpected invalid unknown";
/// Training logs use names that end so for harmless values too.
const SUSPECTS: &str = "key keys pass pwd pw sig signature sk ak api";
/// These say that there is no value.
const NO_VALUES: &str = "none null nil true false yes no required optional str redacted";

/// The shortest value of a password, and of a token.
const MIN_PASSWORD_BYTES: usize = 3;
const MIN_TOKEN_BYTES: usize = 8;
/// The shortest secret in `password value`, where a short word is more likely prose.
const MIN_UNASSIGNED_BYTES: usize = 6;
/// The shortest secret under a name that training logs use for harmless values.
const MIN_RANDOM_BYTES: usize = 16;
/// No name is longer.
const MAX_NAME_BYTES: usize = 100;

/// How strongly a name suggests that its value is a secret, from the least to the most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Suspicion {
    /// Only a random value is a secret.
    Weak,
    /// Any long word is one, but no number.
    Token,
    Password,
}

/// A secret under a name.
pub(super) struct Named {
    pub range: Range<usize>,
    /// It may be the next word of a sentence, as in `wrong password: expected`.
    pub may_be_prose: bool,
}

/// Whether any value of this name is a secret, even a number.
pub fn is_password_name(name: &str) -> bool {
    suspicion_of(name) == Some(Suspicion::Password)
}

/// `lower` is the text in ASCII's lower case.
pub(super) fn find(text: &str, lower: &str) -> Vec<Named> {
    let has_keyword = |text: &str| KEYWORDS.iter().any(|word| text.contains(word));
    if !has_keyword(lower) {
        return Vec::new();
    }
    let mut found: Vec<Named> = Vec::new();
    for name in words(text, is_in_name) {
        let is_in_value = found.last().is_some_and(|last| name.start < last.range.end);
        if !is_in_value && has_keyword(&lower[name.range()]) {
            found.extend(secret_after(name.without_final_dots(), text));
        }
    }
    found
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own.eq_ignore_ascii_case(word))
}

/// Gives `wandb`, `Api` and `Key` for `--wandb_ApiKey`.
fn words_of(name: &str) -> Vec<&str> {
    let mut all = Vec::new();
    for piece in name.split(|own: char| !own.is_ascii_alphabetic()) {
        let is_same_word = |a: &u8, b: &u8| !(a.is_ascii_lowercase() && b.is_ascii_uppercase());
        let chunks = piece.as_bytes().chunk_by(is_same_word);
        all.extend(chunks.filter_map(|chunk| str::from_utf8(chunk).ok()));
    }
    all
}

fn suspicion_of(name: &str) -> Option<Suspicion> {
    let words = words_of(name.get(..MAX_NAME_BYTES).unwrap_or(name));
    let (last, before) = words.split_last()?;
    if is_listed(ABOUT_SECRETS, last) {
        return None;
    }
    if words.iter().any(|word| is_listed(PASSWORDS, word)) {
        return Some(Suspicion::Password);
    }
    let follows = |list| before.last().is_some_and(|word| is_listed(list, word));
    let is_variable = !before.is_empty() && !name.contains(|own: char| own.is_ascii_lowercase());
    match last.to_ascii_lowercase().as_str() {
        "key" | "pass" | "pwd" | "pw" | "token" if follows(OWNERS) => Some(Suspicion::Password),
        "token" if follows(TOKENIZER_WORDS) => None,
        "token" | "auth" | "credential" | "credentials" => Some(Suspicion::Token),
        "pass" | "pwd" if is_variable => Some(Suspicion::Token),
        _ if follows("credentials") => Some(Suspicion::Token),
        last => is_listed(SUSPECTS, last).then_some(Suspicion::Weak),
    }
}

fn secret_after(name: Word, text: &str) -> Option<Named> {
    let suspicion = suspicion_of(name.text)?;
    let value = Value::after(name, text, suspicion)?;
    let own = &text[value.range.clone()];
    let is_placeholder = is_listed(NO_VALUES, own)
        || own.starts_with(REDACTED)
        || own.starts_with("${")
        || own.starts_with("<|")
        || own.bytes().all(|byte| byte == b'*');
    let is_in_token = |byte: u8| byte.is_ascii_alphanumeric() || b"_-+/=.:%&!@#~".contains(&byte);
    let is_token = own.len() >= MIN_TOKEN_BYTES
        && own.bytes().all(is_in_token)
        && own.parse::<f64>().is_err()
        && !own.starts_with(['/', '.']);
    let is_word = own
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || byte == b'.');
    let is_secret = match suspicion {
        Suspicion::Password if value.is_assigned => own.len() >= MIN_PASSWORD_BYTES,
        Suspicion::Password => own.len() >= MIN_UNASSIGNED_BYTES && !is_word,
        _ if value.is_assigned && has_mixed_word(own) => true,
        Suspicion::Token if value.is_assigned => is_token,
        _ => is_token && own.len() >= MIN_RANDOM_BYTES && looks_random(own),
    };
    (is_secret && !is_placeholder).then_some(Named {
        may_be_prose: is_word && text[name.end()..value.range.start] == *": ",
        range: value.range,
    })
}

/// Whether a value, or an item of its list, mixes both cases with digits as no name or path does.
fn has_mixed_word(value: &str) -> bool {
    value.split([',', ' ', '[', ']', '\'', '"']).any(|word| {
        word.len() >= MIN_TOKEN_BYTES
            && !word.contains(['_', '.', '(', '/'])
            && has_both_cases_and_digits(word.as_bytes())
    })
}

struct Value {
    range: Range<usize>,
    /// More than a blank ties it to its name, or the name is a flag.
    is_assigned: bool,
}

impl Value {
    /// Reads `name=value`, `name ..... value`, `"name": "value"` and `'--name', 'value'`.
    fn after(name: Word, text: &str, suspicion: Suspicion) -> Option<Self> {
        let is_flag = name.text.starts_with('-');
        let after_name = text[name.end()..].trim_start_matches(['"', '\'', '\\', ']']);
        let is_quoted_name = after_name.len() < text.len() - name.end();
        let spaced = after_name.trim_start_matches([' ', '\t']);
        let rest = match spaced.as_bytes() {
            [b'=', b'>', ..] => &spaced[2..],
            [b'=' | b':', ..] => &spaced[1..],
            [b'.', b'.', b'.', ..] => spaced.trim_start_matches('.'),
            // In a list of a dictionary's keys, the next item is no value.
            [b',', ..] if is_quoted_name && (is_flag || opens_pair(name, text)) => &spaced[1..],
            _ if spaced.len() < after_name.len() => spaced,
            _ => return None,
        };
        let is_assigned = rest.len() < spaced.len();
        // In `PASSWORD= USER=me` the value is empty.
        let is_empty = after_name.starts_with("= ");
        let rest = without_wrapper(rest.trim_start_matches([' ', '\t']));
        let start = text.len() - rest.len();
        // A line that is only a password's setting may have blanks in its value.
        let is_whole_line = suspicion == Suspicion::Password
            && name.text.to_ascii_lowercase().contains("pass")
            && is_assigned
            && text[..name.start].trim().is_empty()
            && !rest.contains(['=', ':']);
        let range = match within_quotes(rest) {
            Some(inside) => start + inside.start..start + inside.end,
            None if is_empty && rest.contains('=') => return None,
            None if is_whole_line => start..start + rest.lines().next()?.trim_end().len(),
            None => start..start + bare_length(rest),
        };
        let is_next_flag = is_flag && text[range.clone()].starts_with("--");
        (!is_next_flag).then_some(Self {
            range,
            is_assigned: is_assigned || is_flag,
        })
    }
}

/// Whether the name begins a tuple, as in `('api_key', 'value')`.
fn opens_pair(name: Word, text: &str) -> bool {
    text[..name.start]
        .trim_end_matches(['"', '\''])
        .ends_with('(')
}

/// Skips the `b` of `b'value'`, and the `SecretStr(` of `SecretStr('value')`.
fn without_wrapper(text: &str) -> &str {
    let after_word = text.trim_start_matches(|own: char| own.is_ascii_alphabetic());
    let inside = match after_word.strip_prefix(['(', '[']) {
        Some(inside) => inside,
        None if text.len() - after_word.len() == 1 && text.starts_with(['b', 'r', 'u']) => {
            after_word
        }
        None => return text,
    };
    if inside.starts_with(['"', '\'']) {
        inside
    } else {
        text
    }
}

/// What stands within the quotes that a text begins with. A cut line may lack the closing one.
fn within_quotes(text: &str) -> Option<Range<usize>> {
    let marks = [
        ("\\\"", "\\\""),
        ("\\'", "\\'"),
        ("\"", "\""),
        ("'", "'"),
        ("“", "”"),
    ];
    let (opening, closing) = marks.into_iter().find(|(own, _)| text.starts_with(own))?;
    let inside = &text[opening.len()..];
    let mut ends = inside.match_indices(closing).map(|(at, _)| at);
    let end = ends.find(|at| !inside[..*at].ends_with('\\'));
    Some(opening.len()..opening.len() + end.unwrap_or(inside.len()))
}

/// A bare value ends at a blank. The marks that close its sentence or its list are no part of it.
fn bare_length(text: &str) -> usize {
    let word = text
        .split([' ', '\t', '\n', '”'])
        .next()
        .unwrap_or_default();
    if word.starts_with(REDACTED) {
        return REDACTED.len();
    }
    word.trim_end_matches([',', ';', ')', ']', '}', '"', '\'', '\\'])
        .len()
}
