//! What the tests of the real program share.

use std::path::Path;

use assert_cmd::Command;

pub(crate) const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures");
pub(crate) const JOBLENS: &str = env!("CARGO_BIN_EXE_joblens");

/// A relative folder is one of the fixtures.
pub(crate) fn joblens_in(folder: impl AsRef<Path>, words: &str) -> Command {
    let mut command = Command::new(JOBLENS);
    command
        .current_dir(Path::new(FIXTURES).join(folder))
        .env_remove("REDISCLI_AUTH")
        .args(words.split_whitespace());
    command
}

/// Standard output and standard error.
#[track_caller]
pub(crate) fn run(command: &mut Command, code: i32) -> (String, String) {
    let output = command.assert().code(code).get_output().clone();
    (
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}
