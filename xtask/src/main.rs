//! `cargo xtask`: builds, serves and tests joblens, and installs what that needs.

mod baseline;
mod example;
mod fuzz;
mod imports;
mod lint;
mod release;
mod site;
mod stages;
mod tools;
mod wasm;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::wasm::Build;

/// Builds, serves and tests joblens.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Make a quick build of the site, and serve it on this computer
    Serve {
        #[arg(long, default_value_t = 8080)]
        port: u16,
        /// Serve dist/ as it is
        #[arg(long)]
        no_build: bool,
    },
    /// Run all tests, native and in Chromium and Firefox
    Test,
    /// Write the site to dist/, check its size, and pack a wheel and archives in target/archives/
    Dist {
        /// Build the release's program for this target, such as x86_64-unknown-linux-musl
        #[arg(long, value_name = "TRIPLE")]
        target: Option<String>,
        /// Pack no release
        #[arg(long, conflicts_with = "target")]
        site_only: bool,
    },
    /// Time the page and the CLI beside their peers
    Bench {
        /// Only the benchmarks whose file or title has this text
        only: Option<String>,
        /// Time this earlier commit too
        #[arg(long, value_name = "COMMIT")]
        against: Option<String>,
    },
    /// Fuzz the parsers, one after another
    Fuzz {
        #[arg(value_parser = fuzz::TARGETS)]
        target: Option<String>,
        /// For each target
        #[arg(long, default_value_t = 300)]
        seconds: u32,
    },
    /// Check formatting, lints, types and the direction of imports
    Lint,
}

fn main() -> Result<()> {
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    match Task::parse() {
        Task::Serve {
            port,
            no_build: true,
        } => serve(port),
        Task::Serve {
            port,
            no_build: false,
        } => site::build(Build::Preview).and_then(|()| serve(port)),
        Task::Test => test(),
        Task::Dist {
            site_only: true, ..
        } => site::build(Build::Release),
        Task::Dist { target, .. } => {
            site::build(Build::Release).and_then(|()| release::build(target.as_deref()))
        }
        Task::Bench { only, against } => bench(only.as_deref(), against.as_deref()),
        Task::Fuzz { target, seconds } => fuzz::fuzz(target.as_deref(), seconds),
        Task::Lint => lint::lint(),
    }
}

/// Serves the site under a sub-path, as GitHub Pages does.
fn serve(port: u16) -> Result<()> {
    joblens_serve::serve(port, "/joblens/", |name| {
        std::fs::read(Path::new(site::FOLDER).join(name)).ok()
    })
}

/// The program with its arguments, from words separated by spaces.
fn command(words: &str) -> Command {
    let mut words = words.split(' ');
    let program = words.next().unwrap_or_default();
    let is_script = cfg!(windows) && matches!(program, "npm" | "npx");
    let mut command = Command::new(if is_script {
        format!("{program}.cmd")
    } else {
        program.into()
    });
    command.args(words).env("PATH", tools::search_path());
    command
}

/// Shows a command and runs it. It is an error if the command fails.
fn run(command: &mut Command) -> Result<()> {
    let mut words = vec![command.get_program().to_string_lossy()];
    words.extend(command.get_args().map(|word| word.to_string_lossy()));
    let words = words.join(" ");
    eprintln!("$ {words}");
    let status = command
        .status()
        .with_context(|| format!("could not start `{words}`"))?;
    ensure!(status.success(), "`{words}` failed");
    Ok(())
}

/// Where cargo puts what it builds.
fn target_folder() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or("target".into(), PathBuf::from)
}

/// The Rust files under a folder, in the order of their paths.
fn rust_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    Ok(files)
}

fn bench(only: Option<&str>, against: Option<&str>) -> Result<()> {
    let chromium = tools::chromium()?;
    let python = tools::peers()?;
    let mut playwright = in_browser(&chromium)?;
    playwright.env("BENCH", "1").env("PEER_PYTHON", python);
    if let Some(commit) = against {
        playwright.env("BASELINE", baseline::build(commit)?);
    }
    if let Some(only) = only {
        playwright.args(["--grep", only]);
    }
    run(&mut playwright)
}

fn test() -> Result<()> {
    // A missing browser should show before the long builds, not after.
    let chromium = tools::chromium()?;
    tools::redis()?;
    run(&mut command(
        "cargo test --locked --workspace --exclude joblens-page --exclude joblens-worker \
         --features joblens-report/svg",
    ))?;
    run(in_browser(&chromium)?.envs(tools::firefox().map(|firefox| ("FIREFOX", firefox))))
}

/// Builds the page and the CLI, which the browser tests compare, and gives the command that runs
/// those tests.
fn in_browser(chromium: &Path) -> Result<Command> {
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
