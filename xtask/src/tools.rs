//! Finds each tool on PATH, or installs it under `.tools/`, or says what to install.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::{command, run};

const TRUNK_VERSION: &str = "0.21.14";

fn tools_folder() -> PathBuf {
    env::current_dir().unwrap_or_default().join(".tools")
}

/// PATH with the tools under `.tools/` first, since they are there only if PATH had none that fits.
pub(crate) fn search_path() -> OsString {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let ours = ["bin", "conda/bin", "redis/bin"].map(|folder| tools_folder().join(folder));
    env::join_paths(ours.into_iter().chain(env::split_paths(&inherited))).unwrap_or(inherited)
}

fn output_of(words: &str) -> Option<String> {
    let output = command(words)
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}

pub(crate) fn wasm_target() -> Result<()> {
    if output_of("rustc --print target-libdir --target wasm32-unknown-unknown")
        .is_some_and(|folder| Path::new(&folder).exists())
    {
        return Ok(());
    }
    run(&mut command("rustup target add wasm32-unknown-unknown"))
        .context("install Rust's wasm32-unknown-unknown target")
}

/// A debug build, since these tools take far longer to optimise than to run.
fn cargo_install(arguments: &str) -> Result<()> {
    run(command(&format!("cargo install --debug --force {arguments} --root")).arg(tools_folder()))
}

fn has_micromamba() -> bool {
    output_of("micromamba --version").is_some()
}

/// Installs a package from conda-forge into a folder under `.tools/`.
fn conda_install(package: &str, folder: &str) -> Result<()> {
    let mut micromamba = command("micromamba create --yes --quiet --channel conda-forge");
    micromamba.args([package, "--prefix"]);
    run(micromamba.arg(tools_folder().join(folder)))
}

pub(crate) fn trunk() -> Result<()> {
    let fits = || {
        output_of("trunk --version").is_some_and(|version| {
            version.starts_with("trunk 0.21.") || version.starts_with("trunk 0.22.")
        })
    };
    if !fits() && has_micromamba() {
        // This takes seconds where compiling takes minutes. If it fails, Trunk is compiled.
        let _ = conda_install(&format!("trunk={TRUNK_VERSION}"), "conda");
    }
    if fits() {
        return Ok(());
    }
    cargo_install(&format!("trunk --version {TRUNK_VERSION} --locked"))
        .with_context(|| format!("install Trunk {TRUNK_VERSION}"))
}

pub(crate) fn cargo_fuzz() -> Result<()> {
    if output_of("cargo fuzz --version").is_some() {
        return Ok(());
    }
    cargo_install("cargo-fuzz").context("install cargo-fuzz")
}

/// One test reads from a real server.
pub(crate) fn redis() -> Result<()> {
    let is_there = || output_of("redis-server --version").is_some();
    if !is_there() && has_micromamba() {
        conda_install("redis-server", "redis")?;
    }
    ensure!(
        is_there(),
        "install redis-server: `apt-get install redis-server` or `brew install redis`"
    );
    Ok(())
}

/// The Python that has the benchmarks' peers.
pub(crate) fn peers() -> Result<PathBuf> {
    let folder = tools_folder().join("peers");
    run(command("python3 -m venv").arg(&folder))
        .context("the benchmarks need Python 3 with venv")?;
    run(Command::new(folder.join("bin/pip")).args([
        "install",
        "--quiet",
        "--requirement",
        "tests/bench/requirements.txt",
    ]))?;
    Ok(folder.join("bin/python"))
}

/// The program must be of the same version as the crate.
pub(crate) fn wasm_bindgen() -> Result<()> {
    let lock = fs::read_to_string("Cargo.lock")?;
    let entry = lock
        .lines()
        .skip_while(|line| *line != "name = \"wasm-bindgen\"")
        .nth(1);
    let version = entry
        .and_then(|line| line.split('"').nth(1))
        .context("Cargo.lock has no wasm-bindgen")?;
    if output_of("wasm-bindgen --version")
        .is_some_and(|found| found.split(' ').nth(1) == Some(version))
    {
        return Ok(());
    }
    cargo_install(&format!(
        "wasm-bindgen-cli --version {version} --bin wasm-bindgen"
    ))
    .with_context(|| format!("install wasm-bindgen-cli {version}"))
}

pub(crate) fn node_packages() -> Result<()> {
    ensure!(
        output_of("npm --version").is_some(),
        "the browser tests need Node.js 20 or later: https://nodejs.org"
    );
    let modified = |path| {
        fs::metadata(path)
            .and_then(|metadata| metadata.modified())
            .ok()
    };
    if modified("node_modules/.package-lock.json") >= modified("package-lock.json") {
        Ok(())
    } else {
        run(&mut command("npm ci"))
    }
}

/// The program that `variable` names, or else the first of `names` that is on PATH.
fn browser(variable: &str, names: &[&str]) -> Option<PathBuf> {
    let folders: Vec<PathBuf> = env::split_paths(&search_path()).collect();
    let mut places = names
        .iter()
        .flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    env::var_os(variable)
        .map(PathBuf::from)
        .or_else(|| places.find(|path| path.is_file()))
}

pub(crate) fn firefox() -> Option<PathBuf> {
    let found = browser("FIREFOX", &["firefox-esr", "firefox"]);
    if found.is_none() {
        eprintln!(
            "The test in Firefox is skipped. Install it (on Debian: firefox-esr), or set FIREFOX \
             to its program."
        );
    }
    found
}

pub(crate) fn chromium() -> Result<PathBuf> {
    node_packages()?;
    let names = [
        "chromium",
        "chromium-browser",
        "google-chrome",
        "google-chrome-stable",
    ];
    if let Some(path) = browser("CHROMIUM", &names) {
        return Ok(path);
    }
    let browsers = tools_folder().join("browsers");
    let mut install = command("npx playwright install --no-shell chromium");
    run(install.env("PLAYWRIGHT_BROWSERS_PATH", &browsers)).context(
        "install Chromium (on Debian: apt-get install chromium), or set CHROMIUM to a Chrome \
         program",
    )?;
    let asked = command("node --print require('@playwright/test').chromium.executablePath()")
        .env("PLAYWRIGHT_BROWSERS_PATH", browsers)
        .output()?;
    Ok(String::from_utf8(asked.stdout)?.trim().into())
}
