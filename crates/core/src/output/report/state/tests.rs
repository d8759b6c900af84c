//! The State tab, on a dump that a real server saved (see `make.sh` beside it) and on a large one.

use joblens_report::{Block, SettingKey, Settings, Tone, Tree};

use super::{TabContent, present, tree};
use crate::Analysis;
use crate::testing::{fixture, store_of};

fn tab(dump: &[u8], choices: &[(SettingKey, &str)]) -> TabContent {
    let mut settings = Settings::default();
    for (key, value) in choices {
        settings.set(key.clone(), value).unwrap();
    }
    let store = store_of(&[("run/dump.rdb", dump)], &settings);
    present(&Analysis::new(&store, &settings))
}

fn tree_of(dump: &[u8], choices: &[(SettingKey, &str)]) -> Tree {
    for block in tab(dump, choices).blocks {
        if let Block::Tree(tree) = block {
            return tree;
        }
    }
    panic!("there is no tree")
}

fn children(tree: &Tree) -> Vec<String> {
    tree.children
        .iter()
        .map(|child| format!("{} {}", child.label, child.value))
        .collect()
}

#[test]
fn a_dump_gets_a_finding_and_its_edge_counts() {
    let dump = fixture("state/redis-7.0.rdb");
    let content = tab(&dump, &[]);
    assert_eq!(
        content.findings[0].text,
        "dump.rdb holds 20 keys, with 2 sessions: 1 not done, 1 unknown."
    );
    let Block::Figures(figures) = &content.blocks[0] else {
        panic!("there are no edge counts")
    };
    let origin = figures.iter().find(|figure| figure.label == "Origin edges");
    assert_eq!(origin.unwrap().value, "100,000");
    assert_eq!(tab(&dump[..700], &[]).findings[0].tone, Tone::Warning);
}

#[test]
fn the_tree_follows_the_controls() {
    let dump = fixture("state/redis-7.0.rdb");
    let hiding = [
        (SettingKey::StateMinimal, "true"),
        (SettingKey::StateIgnore, "id, absent"),
    ];
    let minimal = tree_of(&dump, &hiding);
    assert_eq!(minimal.value, "2 fields, and 3 ignored");
    assert_eq!(children(&minimal), ["ep_losses [1.5, NaN]", "done false"]);

    let losses = tree_of(&dump, &[(SettingKey::StateProperty, "ep_losses")]);
    assert_eq!(children(&losses), ["0 1.5", "1 NaN"]);

    let other = tree_of(&dump, &[(SettingKey::StateKey, "sess1 (database 2)")]);
    assert_eq!(children(&other), ["id \"other\""]);

    let note = tree_of(&dump, &[(SettingKey::StateKey, "note")]);
    assert_eq!(note.value, "not JSON");
}

#[test]
fn a_tree_is_bounded_and_keeps_no_secret() {
    let row = format!("[{}0]", "0, ".repeat(299));
    let parameters = vec![row; 150].join(", ");
    let party = r#"[{"password": "hunter22", "url": "redis://a:hunter22@b"}]"#;
    let dump = format!(r#"{{"sess1": {{"parameters": [{parameters}], "party": {party}}}}}"#);
    let tree = tree_of(dump.as_bytes(), &[]);
    assert!((1900..2200).contains(&tree::count_descendants(&tree)));
    assert_eq!(
        children(&tree.children[0])[99..],
        ["99 300 items", "… 50 items not shown"]
    );
    assert_eq!(
        children(&tree.children[1].children[0]),
        ["password [redacted]", "url \"redis://a:[redacted]@b\""]
    );
}
