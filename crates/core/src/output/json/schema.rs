//! Generates the JSON Schema of the report, and checks that the one in the docs is current.

use std::{env, fs};

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};
use strum::VariantNames;

use super::{Document, to_text};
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

#[test]
fn the_stored_schema_is_that_of_the_types() {
    let mut settings = SchemaSettings::draft2020_12().for_serialize();
    settings.inline_subschemas = true;
    let generator = settings
        .with_transform(RecursiveTransform(tidy))
        .into_generator();
    let generated = to_text(&generator.into_root_schema_for::<Document>());
    if env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(STORED, &generated).unwrap();
    }
    assert!(
        fs::read_to_string(STORED).unwrap() == generated,
        "{STORED} is out of date. Run this test with INSTA_UPDATE=always."
    );
}
