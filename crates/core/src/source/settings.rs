//! Flattens settings in JSON and YAML to names and texts. Nested names are joined by points.
//!
//! Values are written as Python prints them, so that those of a file and of a log can be compared.

use jiter::JsonValue;
use saphyr_parser::{Event, Parser, ScalarStyle};

/// What is nested deeper than this is left out.
const MAX_DEPTH: usize = 8;
/// What has a longer name than this is left out, which bounds the text that nesting can make.
const MAX_NAME_BYTES: usize = 512;

/// What is said of a file that is past either of these.
pub(crate) const TOO_NESTED: &str = "settings are left out that are nested too deep \
     (8 levels in YAML, 200 in JSON) or have names of over 512 bytes";

/// Python writes an exponent for a number outside this range.
const PLAIN_NUMBERS: std::ops::Range<f64> = 1e-4..1e16;

/// One setting of a YAML document.
pub(crate) struct Assignment {
    pub name: String,
    pub value: String,
    pub line: u64,
}

/// A whole number has no point, since some trackers keep every number as a float.
pub(crate) fn number_text(number: f64) -> String {
    let size = number.abs();
    if size == 0.0 || !size.is_finite() || PLAIN_NUMBERS.contains(&size) {
        return number.to_string();
    }
    let text = format!("{number:e}");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    format!("{digits}e{:+03}", exponent.parse().unwrap_or(0))
}

pub(crate) fn truth_text(is_true: bool) -> &'static str {
    if is_true { "True" } else { "False" }
}

/// Gives `None` for a name that is too long.
pub(crate) fn nested_name(outer: &str, inner: &str) -> Option<String> {
    (outer.len() + inner.len() < MAX_NAME_BYTES).then(|| match outer {
        "" => inner.into(),
        _ => format!("{outer}.{inner}"),
    })
}

/// Gives `visit` each setting in a value that is called `name`, which is empty for a document.
/// Tells whether all of them are within the limit.
pub(crate) fn each_in_json(
    name: &str,
    value: &JsonValue,
    visit: &mut dyn FnMut(&str, &str),
) -> bool {
    let mut is_whole = true;
    match value {
        JsonValue::Object(fields) => {
            for (key, inner) in fields.iter() {
                let name = nested_name(name, key);
                is_whole &= name.is_some_and(|name| each_in_json(&name, inner, visit));
            }
        }
        _ if name.is_empty() => {}
        _ => visit(name, &json_text(value)),
    }
    is_whole
}

fn json_text(value: &JsonValue) -> String {
    match value {
        JsonValue::Null => "None".into(),
        JsonValue::Bool(is_true) => truth_text(*is_true).into(),
        JsonValue::Int(number) => number.to_string(),
        JsonValue::Float(number) => number_text(*number),
        JsonValue::Str(text) => text.to_string(),
        JsonValue::Array(items) => list_text(&Vec::from_iter(items.iter().map(json_text))),
        JsonValue::Object(_) => "{…}".into(),
    }
}

pub(crate) fn list_text(items: &[String]) -> String {
    format!("[{}]", items.join(", "))
}

/// A mapping or a sequence whose end has not come yet.
enum Open {
    Mapping {
        /// It is absent if what the mapping holds is left out.
        name: Option<String>,
        /// The key whose value comes next, and its line.
        key: Option<(String, u64)>,
    },
    Sequence(Vec<String>),
}

/// The settings of a text's first document, as far as it is valid, and whether all of them are
/// within the limits. No alias is expanded.
pub(crate) fn in_yaml(text: &str) -> (Vec<Assignment>, bool) {
    let mut found = Vec::new();
    let mut is_whole = true;
    let mut open: Vec<Open> = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        is_whole &= !is_past_limit(&open);
        // A value that is no setting, such as a mapping that has ended, is `None`.
        let value = match event {
            Event::Scalar(text, style, ..) => Some((text.into_owned(), style)),
            Event::MappingStart(..) => {
                let name = name_of_next(&open).filter(|_| open.len() < MAX_DEPTH);
                open.push(Open::Mapping { name, key: None });
                continue;
            }
            Event::SequenceStart(..) => {
                open.push(Open::Sequence(Vec::new()));
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => match open.pop() {
                Some(Open::Sequence(items)) if open.len() < MAX_DEPTH => {
                    Some((list_text(&items), ScalarStyle::Literal))
                }
                _ => None,
            },
            Event::Alias(_) => None,
            Event::DocumentEnd => break,
            _ => continue,
        };
        let name = name_of_next(&open);
        match open.last_mut() {
            Some(Open::Sequence(items)) => items.push(value.map_or("…".into(), yaml_text)),
            Some(Open::Mapping { key, .. }) => match key.take() {
                None => {
                    *key = Some((
                        value.unzip().0.unwrap_or_default(),
                        span.start.line() as u64,
                    ))
                }
                Some((_, line)) => found.extend(name.zip(value).map(|(name, value)| Assignment {
                    name,
                    value: yaml_text(value),
                    line,
                })),
            },
            None => {}
        }
    }
    (found, is_whole)
}

fn is_past_limit(open: &[Open]) -> bool {
    let awaits_named_value = matches!(
        open.last(),
        Some(Open::Mapping {
            name: Some(_),
            key: Some(_)
        })
    );
    open.len() > MAX_DEPTH || (awaits_named_value && name_of_next(open).is_none())
}

/// The name of the value that comes next, if it is a setting or holds some.
fn name_of_next(open: &[Open]) -> Option<String> {
    match open.last() {
        None => Some(String::new()),
        Some(Open::Mapping { name, key }) => nested_name(name.as_ref()?, &key.as_ref()?.0),
        Some(Open::Sequence(_)) => None,
    }
}

fn yaml_text((text, style): (String, ScalarStyle)) -> String {
    if style != ScalarStyle::Plain {
        return text;
    }
    match text.as_str() {
        "" | "~" | "null" => "None".into(),
        "true" | "false" => truth_text(text == "true").into(),
        _ if text.contains('.') || text.contains("e-") => text.parse().map_or(text, number_text),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_python_does() {
        let texts = [3e-4, 5e-5, 1.5e-10, 128.0, 0.0, 1e20].map(number_text);
        assert_eq!(texts, ["0.0003", "5e-05", "1.5e-10", "128", "0", "1e+20"]);
    }

    #[test]
    fn yaml_is_flattened_and_keeps_its_lines() {
        let text = "base: &b\n  lr: 1.0e-05\nsame: *b\nsizes: !!python/tuple\n- 3\n- {a: 1}\n\
                    amp: true\nname: '1.10'\nbroken: [\n";
        let found = in_yaml(text).0.into_iter();
        let found: Vec<_> = found
            .map(|own| format!("{}:{}={}", own.line, own.name, own.value))
            .collect();
        assert_eq!(
            found,
            [
                "2:base.lr=1e-05",
                "4:sizes=[3, …]",
                "7:amp=True",
                "8:name=1.10"
            ]
        );
    }
}
