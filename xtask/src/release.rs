//! Packs a release: the program with the site in it, and the site alone.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::{command, run};

/// Builds and packs a release. The site must be in dist/ already.
pub(crate) fn build(target: Option<&str>) -> Result<()> {
    let mut cargo = command("cargo build --locked --release --package joblens-cli --features site");
    run(cargo.args(target.iter().flat_map(|target| ["--target", target])))?;
    let built = env::var_os("CARGO_TARGET_DIR").map_or("target".into(), PathBuf::from);
    let is_windows = target.map_or(cfg!(windows), |target| target.contains("windows"));
    let name = if is_windows { "joblens.exe" } else { "joblens" };
    let program = built
        .join(target.unwrap_or_default())
        .join("release")
        .join(name);
    let platform = target.map_or_else(
        || format!("{}-{}", env::consts::ARCH, env::consts::OS),
        String::from,
    );

    let folder = built.join("archives");
    pack(
        &folder,
        &platform,
        &[program, "README.md".into(), "LICENSE".into(), "docs".into()],
    )?;
    let mut site = fs::read_dir("dist")?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    site.retain(|path| path.is_file());
    site.sort();
    site.push("LICENSE".into());
    pack(&folder, "site", &site)
}

/// The archive unpacks to one folder of its own name.
fn pack(folder: &Path, label: &str, paths: &[PathBuf]) -> Result<()> {
    let name = format!("joblens-{}-{label}", env!("CARGO_PKG_VERSION"));
    let archive = folder.join(format!("{name}.tar.gz"));
    fs::create_dir_all(folder)?;
    let mut tar = tar::Builder::new(GzEncoder::new(
        File::create(&archive)?,
        Compression::default(),
    ));
    tar.mode(tar::HeaderMode::Deterministic);
    for path in paths {
        let member = Path::new(&name).join(path.file_name().unwrap_or_default());
        let added = if path.is_dir() {
            tar.append_dir_all(member, path)
        } else {
            tar.append_path_with_name(path, member)
        };
        added.with_context(|| format!("could not pack {}", path.display()))?;
    }
    tar.into_inner()?.finish()?;
    eprintln!("Packed {}.", archive.display());
    Ok(())
}
