//! Builds an earlier commit, so that a benchmark can time it in the same run.

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};

use crate::process::{bytes_from, text_from};
use crate::{command, run};

/// Gives the folder that holds the commit's files, with its `dist/` and its `target/`.
pub(crate) fn build(commit: &str) -> Result<PathBuf> {
    let mut resolve = command("git rev-parse --short=7 --verify --end-of-options");
    let hash = text_from(resolve.arg(commit)).with_context(|| format!("{commit} is no commit"))?;
    let folder = path::absolute("target/bench")?.join(&hash);
    if !folder.exists() {
        check_out(&hash, &folder)?;
    }
    for words in [
        "cargo xtask dist --site-only",
        "cargo build --locked --release --package joblens-cli",
    ] {
        run(command(words)
            .current_dir(&folder)
            .env_remove("CARGO_TARGET_DIR"))?;
    }
    Ok(folder)
}

/// The folder appears whole or not at all. In one without a Cargo.toml, cargo would look further
/// up, and build the working tree.
fn check_out(hash: &str, folder: &Path) -> Result<()> {
    let archive = bytes_from(command("git archive").arg(hash))?;
    let unfinished = folder.with_extension("part");
    fs::create_dir_all(&unfinished)?;
    tar::Archive::new(&archive[..]).unpack(&unfinished)?;
    fs::rename(unfinished, folder)?;
    Ok(())
}
