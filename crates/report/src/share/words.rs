//! Splits a text into the words in which secrets and places are looked for.

use std::ops::Range;

/// A piece of a text, with the offset at which it begins.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub start: usize,
    pub text: &'a str,
}

impl<'a> Word<'a> {
    /// The piece of `text` from `start` to the first of `delimiters`, or to the end.
    pub(super) fn until(text: &'a str, start: usize, delimiters: &[char]) -> Self {
        let text = text[start..].split(delimiters).next().unwrap_or_default();
        Self { start, text }
    }

    pub(super) fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub(super) fn range(self) -> Range<usize> {
        self.start..self.end()
    }

    /// The word without the full stop that may end its sentence.
    pub(super) fn without_final_dots(self) -> Self {
        Self {
            text: self.text.trim_end_matches('.'),
            ..self
        }
    }

    pub(super) fn without_outer_dots(self) -> Self {
        let text = self.text.trim_start_matches('.');
        let start = self.end() - text.len();
        Self { start, text }.without_final_dots()
    }
}

/// The longest runs of the bytes that `belongs` accepts. It must accept only ASCII.
pub(super) fn words(text: &str, belongs: fn(u8) -> bool) -> impl Iterator<Item = Word<'_>> {
    let runs = text
        .as_bytes()
        .chunk_by(move |a, b| belongs(*a) == belongs(*b));
    let mut end = 0;
    runs.filter_map(move |run| {
        let start = end;
        end += run.len();
        belongs(run[0]).then(|| Word {
            start,
            text: &text[start..end],
        })
    })
}

/// Whether a byte may be in the name of a variable, a flag or a host.
pub(super) fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-".contains(&byte)
}

pub(super) fn ends_with_any(text: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| text.ends_with(ending))
}

/// Where the value of a name begins, as in `name value`, `name=value` or `"name": "value"`.
pub(super) struct ValueStart {
    pub offset: usize,
    /// A `=` or a `:` stands before the value, and not only a blank.
    pub is_assigned: bool,
}

impl ValueStart {
    pub(super) fn after(name: Word, text: &str) -> Option<Self> {
        let rest = text[name.end()..].trim_start_matches(['"', '\'', '\\', ' ', '=', ':']);
        let offset = text.len() - rest.len();
        let separator = &text[name.end()..offset];
        let is_assigned = separator.contains(['=', ':']);
        (is_assigned || separator.contains(' ')).then_some(Self {
            offset,
            is_assigned,
        })
    }
}
