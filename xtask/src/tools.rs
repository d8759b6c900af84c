//! Finds each tool on PATH, or installs it under `.tools/`, or says what to install.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::files::is_out_of_date;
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

fn output_of(words: &str) -> Option<String> {
    let output = command(words)
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}

pub(crate) fn wasm_target() -> Result<()> {
    if output_of(&format!("rustc --print target-libdir --target {TARGET}"))
        .is_some_and(|folder| Path::new(&folder).exists())
    {
        return Ok(());
    }
    run(&mut command(&format!("rustup target add {TARGET}")))
        .with_context(|| format!("install Rust's {TARGET} target"))
}

/// One test reads from a real server.
pub(crate) fn redis() -> Result<()> {
    let is_there = || output_of("redis-server --version").is_some();
    if !is_there() && output_of("micromamba --version").is_some() {
        let install = "micromamba create --yes --quiet --channel conda-forge redis-server --prefix";
        run(command(install).arg(tools_folder().join("redis")))?;
    }
    ensure!(
        is_there(),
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
    if output_of("maturin --version").is_some() {
        return Ok("maturin".into());
    }
    Ok(pip_install("maturin", &["maturin>=1.9,<2"])?.join("maturin"))
}

pub(crate) fn node_packages() -> Result<()> {
    ensure!(
        output_of("npm --version").is_some(),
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
    let asked = command("node --print require('@playwright/test').chromium.executablePath()")
        .env("PLAYWRIGHT_BROWSERS_PATH", browsers)
        .output()?;
    Ok(String::from_utf8(asked.stdout)?.trim().into())
}
