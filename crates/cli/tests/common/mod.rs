//! What the tests of the real program share.

use assert_cmd::Command;

/// Standard output and standard error.
#[track_caller]
pub(crate) fn run(command: &mut Command, code: i32) -> (String, String) {
    let output = command.assert().code(code).get_output().clone();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}
