//! Runs and lints the fuzz targets, which are a workspace of their own. See
//! docs/contributing/fuzzing.md.

use std::fs;
use std::path::{self, Path};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::files::is_out_of_date;
use crate::process::text_from;
use crate::{command, run, target_folder};

const LIBFUZZER_FLAGS: [&str; 6] = [
    // Inputs grow slowly and quick ones are preferred, which keeps the runs short.
    "-len_control=2000",
    "-entropic_scale_per_exec_time=1",
    // No other process adds to the corpus.
    "-reload=0",
    // An input that takes this many seconds is a find.
    "-timeout=10",
    "-verbosity=0",
    "-print_final_stats=1",
];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Only this target
    target: Option<String>,
    /// Take the targets that run the whole pipeline, and not one parser
    #[arg(long)]
    pipeline: bool,
    /// The number of inputs to try on each target
    #[arg(long, default_value_t = 1_000_000)]
    runs: u32,
    /// Stop a target after this time, even if it has runs left
    #[arg(long)]
    seconds: Option<u32>,
}

/// Runs the targets one after another, and fails if any has a find.
pub(crate) fn fuzz(arguments: &Arguments) -> Result<()> {
    let program = match arguments.pipeline {
        true => "pipeline",
        false => "parsers",
    };
    share_lock_file()?;
    run(&mut cargo("build", program)?)?;
    // A program that is given no target lists them.
    let listing = text_from(&mut cargo("run", program)?)?;
    let mut targets: Vec<&str> = listing.lines().collect();
    if let Some(only) = arguments.target.as_deref() {
        ensure!(targets.contains(&only), "the targets are:\n{listing}");
        targets = vec![only];
    }
    let mut failed = Vec::new();
    for target in targets {
        if !fuzz_target(program, target, arguments)? {
            failed.push(target);
        }
    }
    ensure!(
        failed.is_empty(),
        "these targets failed, and any finds are in fuzz/artifacts/{program}: {}",
        failed.join(", ")
    );
    Ok(())
}

/// `cargo build` or `cargo run`, with libFuzzer's counters. Naming a target lets instrument.sh tell
/// build scripts from the program. There are no sanitizers, since they need a nightly compiler and
/// joblens has no unsafe code for them to watch.
fn cargo(action: &str, program: &str) -> Result<Command> {
    let mut cargo = command(&format!(
        "cargo {action} --release --manifest-path fuzz/Cargo.toml --target host-tuple \
         --bin {program}"
    ));
    cargo.env("RUSTC_WRAPPER", path::absolute("fuzz/instrument.sh")?);
    cargo.env("RUSTFLAGS", "--cfg fuzzing");
    Ok(cargo)
}

/// Fuzzes one target, and tells whether it passed. It tries the finds of earlier runs again.
fn fuzz_target(program: &str, target: &str, arguments: &Arguments) -> Result<bool> {
    let corpus = format!("fuzz/corpus/{program}/{target}");
    let finds = format!("fuzz/artifacts/{program}/{target}");
    fs::create_dir_all(&corpus)?;
    fs::create_dir_all(&finds)?;
    for find in fs::read_dir(&finds)? {
        let find = find?;
        fs::rename(find.path(), Path::new(&corpus).join(find.file_name()))?;
    }
    let mut fuzzer = cargo("run", program)?;
    fuzzer
        .env("FUZZ_TARGET", target)
        .env("FUZZ_CORPUS", &corpus)
        .env("FUZZ_FINDS", &finds)
        .args(["--", &corpus])
        .args(LIBFUZZER_FLAGS)
        .arg(format!("-artifact_prefix={finds}/"))
        .arg(format!("-runs={}", arguments.runs));
    if let Some(seconds) = arguments.seconds {
        fuzzer.arg(format!("-max_total_time={seconds}"));
    }
    eprintln!("Fuzzing {target}");
    let has_ended_well = run(&mut fuzzer).is_ok();
    Ok(has_ended_well && fs::read_dir(&finds)?.next().is_none())
}

pub(crate) fn lint() -> Result<()> {
    share_lock_file()?;
    run(&mut command(
        "cargo fmt --manifest-path fuzz/Cargo.toml --check",
    ))?;
    let mut clippy = command("cargo clippy --manifest-path fuzz/Cargo.toml --no-default-features");
    clippy.arg("--target-dir").arg(target_folder());
    run(clippy.args(["--", "--deny", "warnings"]))
}

/// Copies the lock file, so that the versions that are fuzzed are those that ship.
fn share_lock_file() -> Result<()> {
    if is_out_of_date("fuzz/Cargo.lock", "Cargo.lock") {
        fs::copy("Cargo.lock", "fuzz/Cargo.lock")?;
    }
    Ok(())
}
