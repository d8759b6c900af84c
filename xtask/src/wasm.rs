//! Compiles the page and the worker, and writes their modules with the JavaScript that binds them.

use std::path::Path;
use std::thread;

use anyhow::{Result, anyhow};
use wasm_bindgen_cli_support::Bindgen;

use crate::{command, run, target_folder, tools};

pub(crate) const TARGET: &str = "wasm32-unknown-unknown";

const PAGE: &str = "joblens-page";
const WORKER: &str = "joblens-worker";

/// What a build is good at. Cargo.toml has the profiles.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Build {
    /// It is soon done, but the site is larger and slower.
    Preview,
    Release,
}

pub(crate) fn build(build: Build, site: &Path) -> Result<()> {
    tools::wasm_target()?;
    let page = |profile| bind(Bindgen::new().web(true)?, PAGE, profile, site);
    // A worker that starts from a blob cannot import a module.
    let worker = |profile| bind(Bindgen::new().no_modules(true)?, WORKER, profile, site);
    match build {
        Build::Preview => {
            compile(&[PAGE, WORKER], "preview")?;
            side_by_side(|| page("preview"), || worker("preview"))
        }
        Build::Release => side_by_side(
            || compile(&[PAGE], "page").and_then(|()| page("page")),
            || compile(&[WORKER], "worker").and_then(|()| worker("worker")),
        ),
    }
}

/// The last steps of a module's build use only one core each.
fn side_by_side(
    first: impl FnOnce() -> Result<()> + Send,
    second: impl FnOnce() -> Result<()>,
) -> Result<()> {
    thread::scope(|scope| {
        let first = scope.spawn(first);
        second()?;
        first.join().map_err(|_| anyhow!("a build crashed"))?
    })
}

fn compile(packages: &[&str], profile: &str) -> Result<()> {
    let mut cargo = command(&format!(
        "cargo build --locked --target {TARGET} --profile {profile}"
    ));
    run(cargo.args(packages.iter().flat_map(|package| ["--package", package])))
}

fn bind(bindgen: &mut Bindgen, package: &str, profile: &str, site: &Path) -> Result<()> {
    let module = target_folder().join(format!("{TARGET}/{profile}/{package}.wasm"));
    bindgen.input_path(module).generate(site)
}
