//! Cuts labels and names into words.

/// The words of a label in lower case: `train.CurrSamplesPerSec` has five.
pub(crate) fn words(label: &str) -> Vec<String> {
    let (mut words, mut start, mut previous) = (Vec::new(), 0, ' ');
    for (at, c) in label.char_indices().chain([(label.len(), ' ')]) {
        if !c.is_alphanumeric() || (c.is_uppercase() && previous.is_lowercase()) {
            words.extend((start < at).then(|| label[start..at].to_lowercase()));
            words.extend((c == '/').then(|| "/".into()));
            start = if c.is_alphanumeric() {
                at
            } else {
                at + c.len_utf8()
            };
        }
        previous = c;
    }
    words
}

pub(crate) fn has_word(words: &[String], any_of: &[&str]) -> bool {
    words.iter().any(|word| any_of.contains(&word.as_str()))
}
