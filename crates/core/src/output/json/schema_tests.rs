//! Generates the JSON Schema of the report, and checks that the one in the docs is current.

use std::{env, fs};

use regex::bytes::Captures;
use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};
use strum::VariantNames;

use super::{Document, to_text};
use crate::common::pattern::pattern;
use crate::formats::Kind;
use crate::source::ancillary::Ancillary;

const STORED: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../docs/reference/report.schema.json"
);

pub(super) fn file_kinds() -> Vec<&'static str> {
    let inputs = Kind::ALL.iter().map(|kind| kind.name());
    let listed = Ancillary::VARIANTS.iter().copied();
    inputs.chain(listed).chain([Kind::UNKNOWN]).collect()
}

/// Takes out what only Rust's types and the layout of comments put into one part of the schema.
fn tidy(schema: &mut Schema) {
    schema.remove("minimum");
    // serde_json writes null for a float that is not finite.
    if schema.remove("format") == Some(json!("double")) {
        schema.insert("type".into(), json!(["number", "null"]));
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}

/// Puts each object and list that has no other inside on one line, so that a field takes one.
fn with_short_layout(json: &str) -> Vec<u8> {
    let innermost = pattern!(r"\{[^{}]*\}|\[[^\[\]{}]*\]");
    let on_one_line = |found: &Captures| pattern!(r"\n *").replace_all(&found[0], b" ").to_vec();
    innermost.replace_all(json.as_bytes(), on_one_line).to_vec()
}

fn generate() -> Vec<u8> {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let generator = settings
        .with_transform(RecursiveTransform(tidy))
        .into_generator();
    let mut schema = generator.into_root_schema_for::<Document>();
    let definitions = schema.get_mut("$defs").unwrap();
    // The comment on an enum of another stage is about the code. Those on its values stay.
    for definition in definitions.as_object_mut().unwrap().values_mut() {
        if definition["type"] != "object" {
            definition
                .as_object_mut()
                .unwrap()
                .shift_remove("description");
        }
    }
    with_short_layout(&to_text(&schema))
}

#[test]
fn the_stored_schema_is_that_of_the_types() {
    let generated = generate();
    if env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(STORED, &generated).unwrap();
    }
    assert!(
        fs::read(STORED).unwrap() == generated,
        "{STORED} is out of date. Run this test with INSTA_UPDATE=always."
    );
}
