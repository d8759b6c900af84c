//! Looks into the pickle at the start of what `torch.save` wrote. Nothing in it is ever run.

use crate::common::pattern::{parsed, pattern};
use crate::formats::log::{Arguments, Selection};
use crate::formats::pickle::{self, Objects, Tree, Value};
use crate::source::settings::{list_text, nested_name, number_text, truth_text};
use crate::source::{for_report, lossy};

/// The attributes of nested objects are settings down to this depth.
const MAX_DEPTH: usize = 3;
/// The attributes that are looked at in all, since a pickle may share one object many times.
const MAX_ATTRIBUTES: usize = 4000;
/// The items of a list that are shown.
const MAX_ITEMS: usize = 32;
const MAX_TEXT_BYTES: usize = 1024;
const MAX_LABEL: usize = 200;

/// Where the header of a zip archive's member has the lengths of its name and of its extra fields.
const ZIP_LENGTHS_AT: usize = 26;
const ZIP_HEADER_BYTES: usize = 30;

/// The pickle and what follows it. It is the archive's first member, and is not compressed.
fn pickle_in(opening: &[u8]) -> Option<&[u8]> {
    let [a, b, c, d] = *opening.get(ZIP_LENGTHS_AT..)?.first_chunk()?;
    let lengths = [[a, b], [c, d]].map(|bytes| usize::from(u16::from_le_bytes(bytes)));
    opening.get(ZIP_HEADER_BYTES + lengths[0] + lengths[1]..)
}

/// Adds the attributes of the one object in a file, such as the Trainer's arguments.
pub(super) fn add_attributes(opening: &[u8], settings: &mut Arguments) {
    let mut tree = Tree::default();
    let bytes = pickle_in(opening).unwrap_or_default();
    let Ok(root) = pickle::parse(bytes, &mut tree, Objects::AsData) else {
        return;
    };
    let mut objects = vec![(String::new(), root, 1)];
    let mut left = MAX_ATTRIBUTES;
    while let Some((outer, object, depth)) = objects.pop() {
        for pair in tree.items(object).chunks_exact(2).take(left) {
            left -= 1;
            let key = text_of(&tree, pair[0]);
            let Some(name) = nested_name(&outer, &key).filter(|_| !key.starts_with('_')) else {
                continue;
            };
            match pair[1] {
                Value::Dict(_) if depth < MAX_DEPTH => objects.push((name, pair[1], depth + 1)),
                Value::Dict(_) => {}
                Value::List(_) => {
                    let items = tree.items(pair[1]).iter().take(MAX_ITEMS);
                    let items = Vec::from_iter(items.map(|item| text_of(&tree, *item)));
                    settings.set(&name, &list_text(&items), 1);
                }
                value => settings.set(&name, &text_of(&tree, value), 1),
            }
        }
    }
}

fn text_of(tree: &Tree, value: Value) -> String {
    match value {
        Value::Nothing => "None".into(),
        Value::Bool(is_true) => truth_text(is_true).into(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number_text(number),
        Value::Text { .. } => {
            let text = tree.text(value);
            lossy(&text[..text.len().min(MAX_TEXT_BYTES)]).into()
        }
        Value::List(_) | Value::Dict(_) => "…".into(),
    }
}

/// Lightning's checkpoint has its epoch and its step as its first two entries.
pub(super) fn global_step(opening: &[u8]) -> Option<u64> {
    // After the key and its memo, `K`, `M` or `J` begins an integer of one, two or four bytes.
    let entry = pattern!(r"(?s)^.{0,40}global_stepq.(?:K(.)|M(..)|J(...[\x00-\x7f]))");
    let found = entry.captures(pickle_in(opening)?)?;
    let bytes = found.iter().skip(1).flatten().next()?.as_bytes().iter();
    Some(bytes.rfold(0, |number, byte| number << 8 | u64::from(*byte)))
}

/// Lightning keeps the state of a callback under a key that has its arguments.
pub(super) fn monitored(opening: &[u8]) -> Option<Selection> {
    let key = pattern!(
        r"(?:ModelCheckpoint|EarlyStopping)\{'monitor': '([^']{1,200})', 'mode': '(min|max)'"
    );
    let found = key.captures(opening)?;
    Some(Selection {
        label: for_report(&found[1], MAX_LABEL),
        aim: parsed(&found[2]),
    })
}
