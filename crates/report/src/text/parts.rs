//! Text that knows which of its parts are a file's own words.

use std::fmt;
use std::ops::{Deref, Range};

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Plain parts, which joblens wrote, and quoted parts, which are copied from a file.
///
/// A sender may leave the quoted parts out of a report. `Text` has no `Display`, because `format!`
/// would make them plain: join pieces with [`text!`](crate::text!) instead.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    whole: String,
    /// The byte ranges of the quoted parts, in order and without overlap.
    quotes: Vec<Range<usize>>,
}

/// Joins strings and [`Text`]s into one `Text`.
#[macro_export]
macro_rules! text {
    ($($piece:expr),+ $(,)?) => {{
        let mut joined = $crate::Text::default();
        $(joined.push($piece);)+
        joined
    }};
}

impl Text {
    /// A file's words between quotation marks, to stand in a sentence.
    pub fn quoted(words: &str) -> Self {
        Self::verbatim(format!("“{words}”"))
    }

    /// A file's words without marks, to stand alone.
    pub fn verbatim(words: impl Into<String>) -> Self {
        Self::from_parts([String::new(), words.into()])
    }

    /// The pieces with `separator` between them. Empty pieces are skipped.
    pub fn join(pieces: impl IntoIterator<Item = impl Into<Self>>, separator: &str) -> Self {
        let mut joined = Self::default();
        for piece in pieces
            .into_iter()
            .map(Into::into)
            .filter(|piece| !piece.is_empty())
        {
            if !joined.is_empty() {
                joined.push(separator);
            }
            joined.push(piece);
        }
        joined
    }

    pub fn push(&mut self, piece: impl Into<Self>) {
        let piece = piece.into();
        let shift = self.whole.len();
        self.whole += &piece.whole;
        self.quotes.extend(
            piece
                .quotes
                .iter()
                .map(|quote| quote.start + shift..quote.end + shift),
        );
    }

    /// All parts as they are shown.
    pub fn as_str(&self) -> &str {
        &self.whole
    }

    /// The same text with `stand_in` in place of each quoted part.
    pub fn without_quotes(&self, stand_in: &str) -> Self {
        let parts = self.parts().into_iter().enumerate();
        let kept = parts.map(|(index, part)| if index % 2 == 0 { part } else { stand_in });
        kept.collect::<String>().into()
    }

    /// Replaces byte ranges, which may span parts. One that overlaps an earlier one only extends
    /// it. A replacement belongs to the part in which its range begins.
    pub(crate) fn replace_ranges(&mut self, mut replacements: Vec<Replacement>) {
        if replacements.is_empty() {
            return;
        }
        replacements.sort_by_key(|replacement| (replacement.range.start, replacement.range.end));
        let mut replacements = replacements.into_iter().peekable();
        let mut edited = Vec::new();
        let mut part_end = 0;
        let mut done = 0;
        for part in self.parts() {
            part_end += part.len();
            let mut part = String::new();
            while let Some(Replacement { range, with }) =
                replacements.next_if(|next| next.range.start < part_end)
            {
                if range.start >= done {
                    part.extend([&self.whole[done..range.start], with]);
                }
                done = done.max(range.end);
            }
            if done < part_end {
                part += &self.whole[done..part_end];
                done = part_end;
            }
            edited.push(part);
        }
        *self = Self::from_parts(edited);
    }

    /// Plain and quoted parts in turn, beginning with a plain one, which may be empty.
    fn parts(&self) -> Vec<&str> {
        let mut parts = Vec::new();
        let mut done = 0;
        for quote in &self.quotes {
            parts.extend([&self.whole[done..quote.start], &self.whole[quote.clone()]]);
            done = quote.end;
        }
        if done < self.whole.len() {
            parts.push(&self.whole[done..]);
        }
        parts
    }

    fn from_parts(parts: impl IntoIterator<Item = String>) -> Self {
        let mut text = Self::default();
        for (index, part) in parts.into_iter().enumerate() {
            let start = text.whole.len();
            text.whole += &part;
            if index % 2 == 1 && !part.is_empty() {
                text.quotes.push(start..text.whole.len());
            }
        }
        text
    }
}

/// What is to stand in place of some bytes of a text.
pub(crate) struct Replacement<'a> {
    pub range: Range<usize>,
    pub with: &'a str,
}

impl<'a> Replacement<'a> {
    pub(crate) fn new(range: Range<usize>, with: &'a str) -> Self {
        Self { range, with }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.whole
    }
}

impl From<String> for Text {
    fn from(whole: String) -> Self {
        Self {
            whole,
            quotes: Vec::new(),
        }
    }
}

impl From<&str> for Text {
    fn from(plain: &str) -> Self {
        String::from(plain).into()
    }
}

impl From<&String> for Text {
    fn from(plain: &String) -> Self {
        plain.clone().into()
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.whole == *other
    }
}

/// It is stored as the list of its parts. In JSON, a text without quoted parts is a string.
impl Serialize for Text {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() && self.quotes.is_empty() {
            out.serialize_str(&self.whole)
        } else {
            self.parts().serialize(out)
        }
    }
}

impl<'a> Deserialize<'a> for Text {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Self, D::Error> {
        if input.is_human_readable() {
            input.deserialize_any(TextVisitor)
        } else {
            input.deserialize_seq(TextVisitor)
        }
    }
}

struct TextVisitor;

impl<'a> Visitor<'a> for TextVisitor {
    type Value = Text;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a string or a list of strings")
    }

    fn visit_str<E>(self, plain: &str) -> Result<Text, E> {
        Ok(plain.into())
    }

    fn visit_seq<List: SeqAccess<'a>>(self, mut list: List) -> Result<Text, List::Error> {
        let mut parts = Vec::new();
        while let Some(part) = list.next_element()? {
            parts.push(part);
        }
        Ok(Text::from_parts(parts))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Text {
        text![
            "lr from ",
            Text::quoted("a” b"),
            " to ",
            Text::quoted("c"),
            ", says “joblens”."
        ]
    }

    #[test]
    fn only_quoted_parts_are_left_out_whatever_marks_they_hold() {
        assert_eq!(sample(), "lr from “a” b” to “c”, says “joblens”.");
        assert_eq!(
            sample().without_quotes("…"),
            "lr from … to …, says “joblens”."
        );
    }

    #[test]
    fn parts_survive_json() {
        let json = serde_json::to_string(&[sample(), "plain".into()]).unwrap();
        assert_eq!(
            json,
            r#"[["lr from ","“a” b”"," to ","“c”",", says “joblens”."],"plain"]"#
        );
        assert_eq!(
            serde_json::from_str::<Vec<Text>>(&json).unwrap(),
            [sample(), "plain".into()]
        );
    }

    #[test]
    fn a_replacement_may_span_parts() {
        let mut text = text!["key=", Text::verbatim("abcdef"), " end"];
        let across = Replacement {
            range: 2..6,
            with: "#",
        };
        let inside = Replacement {
            range: 7..8,
            with: "++",
        };
        text.replace_ranges(vec![inside, across]);
        assert_eq!(text, text!["ke#", Text::verbatim("c++ef"), " end"]);
    }
}
