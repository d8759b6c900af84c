//! Gathers knowledge/ into JSON, so that adding a framework touches one file and the page needs no TOML parser.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=knowledge");
    let mut paths = fs::read_dir("knowledge/formats")?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "toml")
    });
    paths.sort();
    paths.insert(0, "knowledge/signatures.toml".into());
    let read = |path: &PathBuf| -> Result<Value, Box<dyn Error>> {
        toml::from_str(&fs::read_to_string(path)?)
            .map_err(|error| format!("{}: {error}", path.display()).into())
    };
    let mut formats = paths.iter().map(read).collect::<Result<Value, _>>()?;
    let out = env::var("OUT_DIR")?;
    fs::write(
        Path::new(&out).join("with_samples.json"),
        formats.to_string(),
    )?;
    drop_samples(&mut formats);
    Ok(fs::write(
        Path::new(&out).join("knowledge.json"),
        formats.to_string(),
    )?)
}

/// Only tests run them.
fn drop_samples(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_samples),
        Value::Object(fields) => {
            fields.remove("sample");
            fields.values_mut().for_each(drop_samples);
        }
        _ => {}
    }
}
