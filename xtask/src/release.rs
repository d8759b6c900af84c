//! Packs a release: the program with the site in it, as a wheel and an archive, and the site alone.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::files::{file_name, files_in};
use crate::{run, site, target_folder, tools};

/// Builds and packs a release. The site must be in dist/ already.
pub(crate) fn build(target: Option<&str>) -> Result<()> {
    let built = target_folder();
    let folder = built.join("archives");
    // What is left of another version must not be published with this one.
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    build_wheel(target, &folder)?;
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

    pack(
        &folder,
        &platform,
        &[program, "README.md".into(), "LICENSE".into(), "docs".into()],
    )?;
    let mut site_files = files_in(Path::new(site::FOLDER))?;
    site_files.push("LICENSE".into());
    pack(&folder, "site", &site_files)
}

/// This also leaves the program where cargo would.
fn build_wheel(target: Option<&str>, folder: &Path) -> Result<()> {
    let mut maturin = Command::new(tools::maturin()?);
    maturin.args(["build", "--release", "--features", "site", "--out"]);
    maturin.arg(folder);
    if let Some(target) = target {
        maturin.args(["--target", target]);
    }
    if target.is_some_and(|target| target.ends_with("musl")) {
        // A static program runs on any Linux, and pip needs a tag for each C library.
        maturin.args(["--compatibility", "manylinux2014", "musllinux_1_1"]);
    }
    run(&mut maturin)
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
        let member = Path::new(&name).join(file_name(path));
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
