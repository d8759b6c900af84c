//! Keeps users' text harmless in a terminal, in Markdown and in CSV.

use crate::share::redacted;

/// Replaces what a terminal would obey, and the marks that reorder text.
pub fn printable(text: &str) -> String {
    let harmless = |c: char| match c {
        '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().map(harmless).collect()
}

/// A CSV field without secrets, which a spreadsheet will not run as a formula.
pub(crate) fn csv_field(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula { "'" } else { "" };
    let content = printable(&redacted(text)).replace('"', "\"\"");
    format!("\"{guard}{content}\"")
}

/// Text that Markdown shows as it is, and that mentions nobody.
pub fn markdown(text: &str) -> String {
    let escaped = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '#' | '$' => {
            format!("\\{c}")
        }
        '@' => "@\u{2060}".into(),
        _ => c.into(),
    };
    printable(text).chars().map(escaped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_act() {
        assert_eq!(printable("a\x1b[2Jb\u{9b}c"), "a�[2Jb�c");
        assert_eq!(markdown("a|<b>[c](d)"), r"a\|\<b\>\[c\](d)");
        assert_eq!(csv_field("=1+\"2\""), "\"'=1+\"\"2\"\"\"");
    }
}
