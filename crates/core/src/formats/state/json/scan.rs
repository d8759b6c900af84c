//! Checks a text with jiter, and finds where its value and that value's children are.

use std::ops::Range;

use jiter::{Jiter, JiterError, Peek};

use crate::common::pattern::pattern;

/// The limit on nesting, which bounds the recursion of all that walks a value.
const MAX_DEPTH: usize = 64;

/// Why a text is not JSON. The message goes on from a subject, such as "it".
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum SyntaxError {
    #[error("is cut short")]
    CutShort,
    #[error("is not JSON at byte {at}")]
    Unexpected { at: usize },
    #[error("is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
}

impl From<JiterError> for SyntaxError {
    fn from(error: JiterError) -> Self {
        Self::Unexpected { at: error.index }
    }
}

/// Where one child is in the text.
pub(super) struct ChildSpan {
    /// The name of an object's member, with its quotes.
    pub name: Option<Range<usize>>,
    pub value: Range<usize>,
}

type Visit<'a> = &'a mut dyn FnMut(ChildSpan);

/// Gives the span of the text's one value, and visits its children up to an error.
pub(super) fn scan(text: &str, visit: Visit) -> Result<Range<usize>, SyntaxError> {
    let Some(masked) = mask_lone_surrogates(text) else {
        return scan_bytes(text.as_bytes(), visit);
    };
    // A visit may scan its child in turn, so the copy is freed first.
    let mut children = Vec::new();
    let whole = scan_bytes(&masked, &mut |child| children.push(child));
    drop(masked);
    children.into_iter().for_each(visit);
    whole
}

/// Python writes half of a surrogate pair for an undecodable byte in a file's name, and jiter
/// refuses that. If the text has such escapes, this gives a copy with others of the same length.
fn mask_lone_surrogates(text: &str) -> Option<Vec<u8>> {
    // An escaped backslash and a whole pair are matched only so that they are stepped over.
    let escapes = pattern!(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u[dD][89a-fA-F]");
    let mut masked = None;
    for escape in escapes.find_iter(text.as_bytes()) {
        if escape.len() == r"\ud8".len() {
            let copy = masked.get_or_insert_with(|| text.as_bytes().to_vec());
            copy[escape.range()].copy_from_slice(br"\u00");
        }
    }
    masked
}

fn scan_bytes(bytes: &[u8], visit: Visit) -> Result<Range<usize>, SyntaxError> {
    let mut scanner = Scanner {
        bytes,
        jiter: Jiter::new(bytes).with_allow_inf_nan(),
    };
    match scanner.document(visit) {
        Err(SyntaxError::Unexpected { at }) if at >= bytes.len() => Err(SyntaxError::CutShort),
        other => other,
    }
}

struct Scanner<'a> {
    bytes: &'a [u8],
    jiter: Jiter<'a>,
}

impl Scanner<'_> {
    fn document(&mut self, visit: Visit) -> Result<Range<usize>, SyntaxError> {
        let whole = self.value(0, visit)?;
        self.jiter.finish()?;
        Ok(whole)
    }

    /// jiter could skip a whole container, but only with a limit on nesting of its own.
    fn value(&mut self, depth: usize, visit: Visit) -> Result<Range<usize>, SyntaxError> {
        let first = self.jiter.peek()?;
        let start = self.jiter.current_index();
        match first {
            Peek::Array | Peek::Object if depth == MAX_DEPTH => return Err(SyntaxError::TooDeep),
            Peek::Array => self.items(depth, visit)?,
            Peek::Object => self.members(depth, visit)?,
            _ => self.jiter.known_skip(first)?,
        }
        Ok(start..self.jiter.current_index())
    }

    fn items(&mut self, depth: usize, visit: Visit) -> Result<(), SyntaxError> {
        let mut next = self.jiter.known_array()?;
        while next.is_some() {
            let value = self.value(depth + 1, &mut |_| {})?;
            next = self.jiter.array_step()?;
            visit(ChildSpan { name: None, value });
        }
        Ok(())
    }

    fn members(&mut self, depth: usize, visit: Visit) -> Result<(), SyntaxError> {
        let bytes = self.bytes;
        let mut next = self.jiter.next_object_bytes()?;
        while let Some(content) = next {
            let start = content.as_ptr().addr() - bytes.as_ptr().addr();
            let name = Some(start - 1..start + content.len() + 1);
            let value = self.value(depth + 1, &mut |_| {})?;
            // A value counts only if its end is seen: 30 at the end of a text may have been 300.
            if let [b',' | b'}', ..] = bytes[value.end..].trim_ascii_start() {
                visit(ChildSpan { name, value });
            }
            next = self.jiter.next_key_bytes()?;
        }
        Ok(())
    }
}
