//! Lays a value out anew. Its numbers keep the digits that they were written with.

use super::Json;

const NOT_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// One line, spaced as Python's `json.dumps` does it.
    Python,
    /// Indented, with characters in place of their `\u` escapes.
    Readable,
    /// One line that any parser takes: numbers that are not finite become strings.
    Strict,
}

/// `text` as a JSON string.
pub(crate) fn json_string(text: &str) -> String {
    serde_json::to_string(text).expect("any string can be written")
}

impl Json<'_> {
    /// The value without those of its own properties that are `hidden`.
    pub(crate) fn format(self, style: Style, hidden: &[&str]) -> String {
        let out = String::new();
        let mut printer = Printer { style, out };
        printer.value(self, hidden, 0);
        printer.out
    }
}

struct Printer {
    style: Style,
    out: String,
}

impl Printer {
    fn value(&mut self, json: Json, hidden: &[&str], depth: usize) {
        if json.is_container() {
            self.container(json, hidden, depth);
        } else {
            self.scalar(json);
        }
    }

    fn scalar(&mut self, json: Json) {
        let text = json.text();
        if self.style == Style::Strict && NOT_FINITE.contains(&text) {
            self.out += &json_string(text);
        } else if self.style == Style::Readable
            && json.is_string()
            && let Ok(content) = serde_json::from_str::<String>(text)
        {
            self.out += &json_string(&content);
        } else {
            self.out += text;
        }
    }

    fn container(&mut self, json: Json, hidden: &[&str], depth: usize) {
        let (open, rest) = json.text().split_at(1);
        let (inside, close) = rest.split_at(rest.len() - 1);
        // A row of numbers reads best on one line.
        let is_multiline = self.style == Style::Readable && inside.contains(['{', '[', '"']);
        let mut is_empty = true;
        self.out += open;
        json.for_each_child(&mut |child| {
            if child.is_among(hidden) {
                return;
            }
            if !is_empty {
                self.out += if is_multiline { "," } else { ", " };
            }
            is_empty = false;
            if is_multiline {
                self.new_line(depth + 1);
            }
            if let Some(name) = child.name {
                self.scalar(name);
                self.out += ": ";
            }
            self.value(child.value, &[], depth + 1);
        });
        if is_multiline && !is_empty {
            self.new_line(depth);
        }
        self.out += close;
    }

    fn new_line(&mut self, depth: usize) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", depth));
    }
}
