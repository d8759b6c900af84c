//! `cargo xtask test` and `cargo xtask bench`, which both run Playwright on a release build.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::wasm::Build;
use crate::{baseline, command, run, site, tools};

pub(crate) fn bench(only: Option<&str>, against: Option<&str>) -> Result<()> {
    let chromium = tools::chromium()?;
    let python = tools::peers()?;
    let mut playwright = prepare_playwright(&chromium)?;
    playwright.env("BENCH", "1").env("PEER_PYTHON", python);
    if let Some(commit) = against {
        playwright.env("BASELINE", baseline::build(commit)?);
    }
    if let Some(only) = only {
        playwright.args(["--grep", only]);
    }
    run(&mut playwright)
}

pub(crate) fn test() -> Result<()> {
    // A missing browser should show before the long builds, not after.
    let chromium = tools::chromium()?;
    tools::redis()?;
    run(&mut command(
        "cargo test --locked --workspace --exclude joblens-page --exclude joblens-worker \
         --features joblens-report/svg",
    ))?;
    let mut playwright = prepare_playwright(&chromium)?;
    if let Some(firefox) = tools::firefox() {
        playwright.env("FIREFOX", firefox);
    }
    run(&mut playwright)
}

/// Builds the page and the CLI, which the browser tests compare, and gives the command that runs
/// those tests.
fn prepare_playwright(chromium: &Path) -> Result<Command> {
    run(&mut command(
        "cargo build --locked --release --package joblens-cli",
    ))?;
    site::build(Build::Release)?;
    let mut playwright = command("npx playwright test --config tests");
    playwright
        .env("CHROMIUM", chromium)
        .env("XTASK", std::env::current_exe()?);
    Ok(playwright)
}
