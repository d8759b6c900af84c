//! `cargo xtask lint`: formatting, lints, types, and the rules of this repository.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::files::rust_files;
use crate::{command, fuzz, run, stages, tools};

/// rustfmt keeps code within this, but leaves comments, strings and macros as they are.
const MAX_COLUMNS: usize = 100;

const RUST_FOLDERS: [&str; 4] = ["crates", "src", "xtask", "fuzz/src"];

pub(crate) fn lint() -> Result<()> {
    stages::check()?;
    check_width()?;
    tools::wasm_target()?;
    tools::node_packages()?;
    run(&mut command("cargo fmt --all --check"))?;
    run(&mut command(
        "cargo clippy --locked --workspace --all-targets -- --deny warnings",
    ))?;
    run(&mut command(
        "cargo clippy --locked --target wasm32-unknown-unknown \
         --package joblens-page --package joblens-worker -- --deny warnings",
    ))?;
    fuzz::lint()?;
    run(&mut command("npx tsc --project tests"))
}

fn check_width() -> Result<()> {
    let mut too_wide = Vec::new();
    for folder in RUST_FOLDERS {
        for file in rust_files(Path::new(folder))? {
            for (number, line) in (1..).zip(fs::read_to_string(&file)?.lines()) {
                if line.chars().count() > MAX_COLUMNS {
                    too_wide.push(format!("{}:{number}", file.display()));
                }
            }
        }
    }
    ensure!(
        too_wide.is_empty(),
        "lines are over {MAX_COLUMNS} columns wide:\n  {}",
        too_wide.join("\n  ")
    );
    Ok(())
}
