//! `cargo xtask`: builds, serves and tests joblens, and installs what that needs.

mod baseline;
mod example;
mod files;
mod fuzz;
mod imports;
mod lint;
mod process;
mod release;
mod site;
mod stages;
mod suites;
mod tools;
mod wasm;

use std::path::Path;

use anyhow::Result;
use clap::Parser;

use crate::files::target_folder;
use crate::process::{command, run};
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
    Fuzz(fuzz::Arguments),
    /// Check formatting, lints, types and the direction of imports
    Lint,
}

fn main() -> Result<()> {
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    match Task::parse() {
        Task::Serve { port, no_build } => {
            if !no_build {
                site::build(Build::Preview)?;
            }
            serve(port)
        }
        Task::Test => suites::test(),
        Task::Dist { target, site_only } => {
            site::build(Build::Release)?;
            if site_only {
                return Ok(());
            }
            release::build(target.as_deref())
        }
        Task::Bench { only, against } => suites::bench(only.as_deref(), against.as_deref()),
        Task::Fuzz(arguments) => fuzz::fuzz(&arguments),
        Task::Lint => lint::lint(),
    }
}

/// Serves the site under a sub-path, as GitHub Pages does.
fn serve(port: u16) -> Result<()> {
    joblens_serve::serve(port, "/joblens/", |name| {
        std::fs::read(Path::new(site::FOLDER).join(name)).ok()
    })
}
