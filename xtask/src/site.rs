//! Builds the site, and holds it to its size.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::example;
use crate::files::{file_name, files_in};
use crate::wasm::{self, Build};

/// The gzipped bytes that a visitor downloads before the empty page works.
const EMPTY_PAGE_BUDGET: usize = 780_000;
/// The gzipped bytes of the whole site, with the worker and all examples.
const SITE_BUDGET: usize = 5_200_000;

pub(crate) const FOLDER: &str = "dist";

/// These go into the site as they are.
const COPIED: [&str; 4] = [
    "public/boot.js",
    "public/icon.svg",
    "public/manifest.webmanifest",
    "style/main.css",
];
/// These get a hash in their names, so that a cache never mixes two releases.
const HASHED: [&str; 5] = [
    "joblens-page.js",
    "joblens-page_bg.wasm",
    "joblens-worker.js",
    "joblens-worker_bg.wasm",
    "main.css",
];
/// It starts the page, which index.html may not do itself under its security policy.
const BOOT_SCRIPT: &str = "boot.js";

pub(crate) fn build(build: Build) -> Result<()> {
    let site = Path::new(FOLDER);
    if site.exists() {
        fs::remove_dir_all(site)?;
    }
    wasm::build(build, site)?;
    for path in COPIED.map(Path::new) {
        fs::copy(path, site.join(file_name(path)))?;
    }
    let mut hashed = HASHED.map(String::from).to_vec();
    for (example, archive) in example::all()? {
        // It is not named .gz, which some servers would unpack on the way.
        let name = format!("example-{example}.bin");
        fs::write(site.join(&name), archive)?;
        hashed.push(name);
    }
    write_page(site, &hashed)?;
    match build {
        Build::Preview => Ok(()),
        Build::Release => check_size(site),
    }
}

/// Renames the files, and writes index.html and the scripts that name them. The release is named
/// by a hash of index.html, which then has all the other hashes in it.
fn write_page(site: &Path, hashed: &[String]) -> Result<()> {
    let mut html = fs::read_to_string("index.html")?;
    let mut boot = fs::read_to_string(site.join(BOOT_SCRIPT))?;
    for name in hashed {
        let new_name = add_hash(site, name)?;
        html = html.replace(name, &new_name);
        boot = boot.replace(name, &new_name);
    }
    fs::write(site.join(BOOT_SCRIPT), boot)?;
    html = html.replace(BOOT_SCRIPT, &add_hash(site, BOOT_SCRIPT)?);
    let release = format!("release-{:08x}", crc32fast::hash(html.as_bytes()));
    write_service_worker(site, &release)?;
    fs::write(site.join("index.html"), html.replace("RELEASE", &release))?;
    Ok(())
}

/// Puts a hash of its content into a file's name, and gives the new name.
fn add_hash(site: &Path, name: &str) -> Result<String> {
    let bytes = fs::read(site.join(name)).with_context(|| format!("{name} was not built"))?;
    let new_name = name.replace('.', &format!("-{:08x}.", crc32fast::hash(&bytes)));
    fs::rename(site.join(name), site.join(&new_name))?;
    Ok(new_name)
}

/// The service worker is told which files to keep for use without a network.
fn write_service_worker(site: &Path, release: &str) -> Result<()> {
    let files: Vec<String> = files_in(site)?.iter().map(|path| file_name(path)).collect();
    let code = fs::read_to_string("public/sw.js")?;
    let script = format!("const RELEASE = {release:?};\nconst FILES = {files:?};\n{code}");
    fs::write(site.join("sw.js"), script)?;
    Ok(())
}

fn gzipped_size(path: &Path) -> Result<usize> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&fs::read(path)?)?;
    Ok(encoder.finish()?.len())
}

/// Fails if the site is over one of its budgets.
fn check_size(site: &Path) -> Result<()> {
    let mut empty_page = 0;
    let mut everything = 0;
    for path in files_in(site)? {
        let size = gzipped_size(&path)?;
        everything += size;
        let name = file_name(&path);
        let is_fetched_later = name.starts_with("example") || name.starts_with("joblens-worker");
        if !is_fetched_later {
            empty_page += size;
        }
    }
    eprintln!(
        "Gzipped: {} kB before the empty page works, {} kB in all.",
        empty_page / 1000,
        everything / 1000
    );
    ensure!(
        empty_page <= EMPTY_PAGE_BUDGET,
        "the empty page is over its budget of {EMPTY_PAGE_BUDGET} bytes"
    );
    ensure!(
        everything <= SITE_BUDGET,
        "the site is over its budget of {SITE_BUDGET} bytes"
    );
    Ok(())
}
