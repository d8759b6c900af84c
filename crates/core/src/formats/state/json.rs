//! JSON as Python writes it, with `NaN`, `Infinity` and integers of any length, which serde_json refuses or rounds.
//! A value is a checked piece of its text, so millions of parameters cost no memory and keep their digits.

use std::fmt;

const DEEPEST_NESTING: usize = 64;
const NOT_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

#[derive(Clone, Copy)]
pub(crate) struct Json<'a>(&'a str);

/// Takes a member with its name, or an item without one.
type Visit<'v, 'a> = &'v mut dyn FnMut(Option<Json<'a>>, Json<'a>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    Cut,
    Unexpected { at: usize },
    TooDeep,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cut => out.write_str("is cut short"),
            Self::Unexpected { at } => write!(out, "is not JSON at byte {at}"),
            Self::TooDeep => write!(out, "is nested more than {DEEPEST_NESTING} levels deep"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// One line, spaced as `json.dumps` does it.
    Stored,
    /// Indented, with `\u` escapes spelled out.
    Readable,
    /// One line that any parser takes: numbers that are not finite become strings.
    Strict,
}

impl<'a> Json<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self, Fault> {
        Self::parse_visiting(text, &mut |_, _| {})
    }

    /// Visits the outermost value's children, up to a fault.
    pub(crate) fn parse_visiting(text: &'a str, visit: Visit<'_, 'a>) -> Result<Self, Fault> {
        let mut scanner = Scanner { text, at: 0 };
        let value = scanner.value(0, visit)?;
        if scanner.next_token().is_some() {
            Err(scanner.fault())
        } else {
            Ok(value)
        }
    }

    pub(crate) fn text(self) -> &'a str {
        self.0
    }

    pub(crate) fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub(crate) fn is_container(self) -> bool {
        self.0.starts_with(['{', '['])
    }

    pub(crate) fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    /// A string's content. One with half a surrogate pair stays escaped.
    pub(crate) fn unquoted(self) -> String {
        serde_json::from_str(self.0).unwrap_or_else(|_| self.0.trim_matches('"').into())
    }

    pub(crate) fn for_each_child(self, visit: Visit<'_, 'a>) {
        let checked = Self::parse_visiting(self.0, visit);
        debug_assert!(checked.is_ok());
    }

    pub(crate) fn properties(self) -> Vec<(String, Self)> {
        let mut properties = Vec::new();
        self.for_each_child(&mut |name, value| {
            properties.extend(name.map(|name| (name.unquoted(), value)))
        });
        properties
    }

    /// The last of that name, as in Python.
    pub(crate) fn property(self, name: &str) -> Option<Self> {
        self.properties()
            .into_iter()
            .rfind(|(other, _)| other == name)
            .map(|(_, value)| value)
    }

    /// Without the outermost properties that are `ignored`.
    pub(crate) fn written(self, style: Style, ignored: &[&str]) -> String {
        let mut out = String::new();
        self.write(style, ignored, 0, &mut out);
        out
    }

    fn write(self, style: Style, ignored: &[&str], depth: usize, out: &mut String) {
        if !self.is_container() {
            return match style {
                Style::Strict if NOT_FINITE.contains(&self.0) => out.push_str(&string(self.0)),
                Style::Readable if self.is_string() => out.push_str(
                    &serde_json::from_str(self.0)
                        .map_or(self.0.into(), |text: String| string(&text)),
                ),
                _ => out.push_str(self.0),
            };
        }
        // A row of numbers reads best on one line.
        let is_tall = style == Style::Readable && self.0[1..].contains(['{', '[', '"']);
        let new_line = |out: &mut String, depth| {
            out.extend(["\n"].into_iter().chain(std::iter::repeat_n("  ", depth)))
        };
        let mut is_empty = true;
        out.push_str(&self.0[..1]);
        self.for_each_child(&mut |name, value| {
            if name.is_some_and(|name| ignored.contains(&name.unquoted().as_str())) {
                return;
            }
            if !std::mem::take(&mut is_empty) {
                out.push_str(if is_tall { "," } else { ", " });
            }
            if is_tall {
                new_line(out, depth + 1);
            }
            if let Some(name) = name {
                name.write(style, &[], depth, out);
                out.push_str(": ");
            }
            value.write(style, &[], depth + 1, out);
        });
        if is_tall && !is_empty {
            new_line(out, depth);
        }
        out.push_str(&self.0[self.0.len() - 1..]);
    }
}

/// `text` as a JSON string.
pub(crate) fn string(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        let is_there = self.peek().is_some_and(|byte| any_of.contains(&byte));
        self.at += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, any_of: &[u8]) -> Result<(), Fault> {
        if self.eat(any_of) {
            Ok(())
        } else {
            Err(self.fault())
        }
    }

    fn next_token(&mut self) -> Option<u8> {
        while matches!(self.peek(), Some(b' ' | b'\t' | b'\r' | b'\n')) {
            self.at += 1;
        }
        self.peek()
    }

    fn fault(&self) -> Fault {
        if self.at < self.text.len() {
            Fault::Unexpected { at: self.at }
        } else {
            Fault::Cut
        }
    }

    fn value(&mut self, depth: usize, visit: Visit<'_, 'a>) -> Result<Json<'a>, Fault> {
        let first = self.next_token();
        let start = self.at;
        match first {
            Some(b'{' | b'[') if depth == DEEPEST_NESTING => Err(Fault::TooDeep),
            Some(b'{') => self.children(b'}', depth, visit),
            Some(b'[') => self.children(b']', depth, visit),
            Some(b'"') => self.string(),
            Some(b't') => self.word(b"true"),
            Some(b'f') => self.word(b"false"),
            Some(b'n') => self.word(b"null"),
            Some(b'N') => self.word(b"NaN"),
            _ => self.number(),
        }?;
        Ok(Json(&self.text[start..self.at]))
    }

    fn children(&mut self, close: u8, depth: usize, visit: Visit<'_, 'a>) -> Result<(), Fault> {
        self.at += 1;
        self.next_token();
        let mut is_closed = self.eat(&[close]);
        while !is_closed {
            let name = if close == b'}' {
                Some(self.name()?)
            } else {
                None
            };
            let value = self.value(depth + 1, &mut |_, _| {})?;
            is_closed = self.next_token() == Some(close);
            // Before the visit, because 30 at the end of a cut text may have been 300.
            self.expect(&[b',', close])?;
            visit(name, value);
        }
        Ok(())
    }

    fn name(&mut self) -> Result<Json<'a>, Fault> {
        self.next_token();
        let start = self.at;
        self.string()?;
        let name = Json(&self.text[start..self.at]);
        self.next_token();
        self.expect(b":").map(|()| name)
    }

    fn string(&mut self) -> Result<(), Fault> {
        self.expect(b"\"")?;
        loop {
            match self.peek() {
                None | Some(..b' ') => return Err(self.fault()),
                Some(b'"') => return self.expect(b"\""),
                Some(b'\\') => {
                    self.at += 1;
                    if self.eat(b"u") {
                        (0..4).try_for_each(|_| self.expect(b"0123456789abcdefABCDEF"))?;
                    } else {
                        self.expect(b"\"\\/bfnrt")?;
                    }
                }
                Some(_) => self.at += 1,
            }
        }
    }

    fn word(&mut self, word: &[u8]) -> Result<(), Fault> {
        word.iter().try_for_each(|&letter| self.expect(&[letter]))
    }

    fn number(&mut self) -> Result<(), Fault> {
        self.eat(b"-");
        if self.peek() == Some(b'I') {
            return self.word(b"Infinity");
        }
        if !self.eat(b"0") {
            self.digits()?;
        }
        if self.eat(b".") {
            self.digits()?;
        }
        if self.eat(b"eE") {
            self.eat(b"+-");
            self.digits()?;
        }
        Ok(())
    }

    fn digits(&mut self) -> Result<(), Fault> {
        let count = self.text.as_bytes()[self.at..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        self.at += count;
        if count > 0 { Ok(()) } else { Err(self.fault()) }
    }
}
