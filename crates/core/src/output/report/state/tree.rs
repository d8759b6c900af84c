//! A value as a tree that is small enough for a page and a link.

use joblens_report::Tree;
use joblens_report::share::REDACTED;
use joblens_report::text::counted;

use crate::formats::state::json::{Json, Style};
use crate::source::for_report;

const MAX_NODES: usize = 2000;
const MAX_CHILDREN: usize = 100;
const MAX_LEVELS: usize = 12;
const LONGEST_TEXT: usize = 200;
/// A list of plain values up to this long is shown on its branch.
const LONGEST_PREVIEW: usize = 60;

pub(crate) fn shown(text: &str) -> String {
    for_report(text.as_bytes(), LONGEST_TEXT)
}

/// Redaction knows a password by the name before it, and a tree keeps the two apart.
pub(crate) fn names_secret(name: &str) -> bool {
    for_report(format!("{name}: ........").as_bytes(), usize::MAX).ends_with(REDACTED)
}

/// Text that is no JSON becomes a leaf.
pub(crate) fn of_text(name: &str, text: &str, ignored: &[&str]) -> Tree {
    match Json::parse(text) {
        Ok(json) => node(name, json, ignored, MAX_NODES, MAX_LEVELS),
        Err(_) => leaf(name, text),
    }
}

fn leaf(name: &str, text: &str) -> Tree {
    // The start alone: `for_report` would show the end of the part that it looks at as the end of the text.
    let start: String = text.chars().take(4 * LONGEST_TEXT).collect();
    let mut value = for_report(start.as_bytes(), usize::MAX);
    if start.len() < text.len() || value.chars().count() > LONGEST_TEXT {
        value = format!(
            "{}… ({})",
            value.chars().take(LONGEST_TEXT).collect::<String>(),
            counted(text.len(), "byte")
        );
    }
    Tree::leaf(
        shown(name),
        if names_secret(name) {
            REDACTED.into()
        } else {
            value
        },
    )
}

/// `room` is for the nodes below this one.
fn node(name: &str, json: Json, ignored: &[&str], room: usize, levels: usize) -> Tree {
    if json.is_string() {
        return leaf(name, &format!("\"{}\"", json.unquoted()));
    }
    if !json.is_container() || names_secret(name) {
        return leaf(name, json.text());
    }
    let most = if levels == 0 {
        0
    } else {
        room.min(MAX_CHILDREN)
    };
    let (mut kept, mut count, mut hidden) = (Vec::new(), 0, 0);
    json.for_each_child(&mut |name, value| {
        let name = name.map(Json::unquoted);
        if name
            .as_ref()
            .is_some_and(|name| ignored.contains(&name.as_str()))
        {
            hidden += 1;
            return;
        }
        if count < most {
            kept.push((name.unwrap_or_else(|| count.to_string()), value));
        }
        count += 1;
    });
    // Branches take turns at equal shares of what is left, the smallest first, so that a model's parameters neither
    // crowd out their neighbours nor go short of what those do not use.
    let mut order: Vec<usize> = (0..kept.len()).collect();
    order.sort_by_key(|&at| kept[at].1.text().len());
    let mut children = vec![Tree::default(); kept.len()];
    let mut room = room - kept.len();
    for (turn, &at) in order.iter().enumerate() {
        children[at] = node(
            &kept[at].0,
            kept[at].1,
            &[],
            room / (kept.len() - turn),
            levels - 1,
        );
        room = room.saturating_sub(descendants(&children[at]));
    }
    if count > kept.len() {
        children.push(Tree::leaf(
            "…",
            format!("{} not shown", counted(count - kept.len(), noun(json))),
        ));
    }
    let is_short = !json.is_object()
        && json.text().len() <= LONGEST_PREVIEW
        && !json.text()[1..].contains(['{', '"']);
    let value = match hidden {
        _ if is_short => json.written(Style::Stored, &[]),
        0 => counted(count, noun(json)),
        _ => format!("{}, and {hidden} ignored", counted(count, noun(json))),
    };
    Tree {
        label: shown(name),
        value,
        children,
    }
}

fn noun(container: Json) -> &'static str {
    if container.is_object() {
        "field"
    } else {
        "item"
    }
}

pub(crate) fn descendants(tree: &Tree) -> usize {
    tree.children
        .iter()
        .map(|child| 1 + descendants(child))
        .sum()
}
