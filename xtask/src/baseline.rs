//! Builds an earlier commit, so that a benchmark can time it in the same run.

use std::fs;
use std::path::{self, PathBuf};

use anyhow::{Result, ensure};

use crate::{command, run};

/// Gives the folder that holds the commit's files, with its `dist/` and its `target/`.
pub(crate) fn build(commit: &str) -> Result<PathBuf> {
    let found = command("git rev-parse --short=7 --verify --end-of-options")
        .arg(commit)
        .output()?;
    ensure!(found.status.success(), "{commit} is no commit");
    let hash = String::from_utf8(found.stdout)?;
    let hash = hash.trim();
    let folder = path::absolute("target/bench")?.join(hash);
    if !folder.exists() {
        let files = command("git archive").arg(hash).output()?.stdout;
        fs::create_dir_all(&folder)?;
        tar::Archive::new(&files[..]).unpack(&folder)?;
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
