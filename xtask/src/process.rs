//! Starts other programs.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::tools;

/// The program with its arguments, from words separated by spaces.
pub(crate) fn command(words: &str) -> Command {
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
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let words = words_of(command);
    eprintln!("$ {words}");
    let status = command
        .status()
        .with_context(|| format!("could not start `{words}`"))?;
    ensure!(status.success(), "`{words}` failed");
    Ok(())
}

/// Runs a command quietly, and gives what it prints. It is an error if the command fails.
pub(crate) fn bytes_from(command: &mut Command) -> Result<Vec<u8>> {
    let words = words_of(command);
    let output = command
        .output()
        .with_context(|| format!("could not start `{words}`"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "`{words}` failed: {}",
        complaint.trim()
    );
    Ok(output.stdout)
}

/// Like `bytes_from`, without the white space at either end.
pub(crate) fn text_from(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&bytes_from(command)?).trim().into())
}

fn words_of(command: &Command) -> String {
    let mut words = vec![command.get_program().to_string_lossy()];
    words.extend(command.get_args().map(|word| word.to_string_lossy()));
    words.join(" ")
}
