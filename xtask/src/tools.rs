//! Finds each tool on PATH, or installs it under `.tools/`, or says what to install.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::files::is_out_of_date;
use crate::process::{bytes_from, text_from};
use crate::wasm::TARGET;
use crate::{command, run};

fn tools_folder() -> PathBuf {
    env::current_dir().unwrap_or_default().join(".tools")
}

/// PATH, with the Redis under `.tools/` in front. That is there only if PATH had none.
pub(crate) fn search_path() -> OsString {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let mut folders = vec![tools_folder().join("redis/bin")];
    folders.extend(env::split_paths(&inherited));
    env::join_paths(folders).unwrap_or(inherited)
}

fn is_installed(program: &str) -> bool {
    bytes_from(command(program).arg("--version")).is_ok()
}

pub(crate) fn wasm_target() -> Result<()> {
    let libraries = text_from(command("rustc --print target-libdir --target").arg(TARGET));
    if libraries.is_ok_and(|folder| Path::new(&folder).exists()) {
        return Ok(());
    }
    run(command("rustup target add").arg(TARGET))
        .with_context(|| format!("install Rust's {TARGET} target"))
}

/// One test reads from a real server.
pub(crate) fn redis() -> Result<()> {
    if !is_installed("redis-server") && is_installed("micromamba") {
        let install = "micromamba create --yes --quiet --channel conda-forge redis-server --prefix";
        run(command(install).arg(tools_folder().join("redis")))?;
    }
    ensure!(
        is_installed("redis-server"),
        "install redis-server: `apt-get install redis-server` or `brew install redis`"
    );
    Ok(())
}

/// Installs Python packages in a virtualenv under `.tools/`, and gives the folder of its programs.
fn pip_install(virtualenv: &str, arguments: &[&str]) -> Result<PathBuf> {
    let folder = tools_folder().join(virtualenv);
    run(command("python3 -m venv").arg(&folder)).context("install Python 3 with venv")?;
    let programs = folder.join("bin");
    let mut pip = Command::new(programs.join("pip"));
    run(pip.args(["install", "--quiet"]).args(arguments))?;
    Ok(programs)
}

/// The Python that has the benchmarks' peers.
pub(crate) fn peers() -> Result<PathBuf> {
    let programs = pip_install("peers", &["--requirement", "tests/bench/requirements.txt"])?;
    Ok(programs.join("python"))
}

/// The program that builds the wheel.
pub(crate) fn maturin() -> Result<PathBuf> {
    if is_installed("maturin") {
        return Ok("maturin".into());
    }
    Ok(pip_install("maturin", &["maturin>=1.9,<2"])?.join("maturin"))
}

pub(crate) fn node_packages() -> Result<()> {
    ensure!(
        is_installed("npm"),
        "the browser tests need Node.js 20 or later: https://nodejs.org"
    );
    if is_out_of_date("node_modules/.package-lock.json", "package-lock.json") {
        run(&mut command("npm ci"))?;
    }
    Ok(())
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
    let mut locate = command("node --print require('@playwright/test').chromium.executablePath()");
    Ok(text_from(locate.env("PLAYWRIGHT_BROWSERS_PATH", browsers))?.into())
}
