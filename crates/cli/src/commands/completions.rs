//! `joblens completions`.

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Command, output};

pub(crate) fn run(shell: Shell) -> Result<ExitCode> {
    // The script is made in memory, since the generator panics at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "joblens", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(ExitCode::SUCCESS)
}
