//! Linux's signals, by their numbers and by the words that programs print for them.

use super::pattern::{parsed, pattern};

/// The signal with which a watchdog ends its own process.
pub(crate) const SIGABRT: u32 = 6;
pub(crate) const SIGKILL: u32 = 9;
/// The signal with which a launcher ends the ranks that are left.
pub(crate) const SIGTERM: u32 = 15;

/// A shell adds this to a signal's number to make an exit code.
const EXIT_CODE_BASE: u32 = 128;

/// The number, the name, and how the messages of shells and libraries about it begin.
const SIGNALS: [(u32, &str, &[&str]); 14] = [
    (1, "SIGHUP", &["Hangup"]),
    (2, "SIGINT", &[]),
    (3, "SIGQUIT", &[]),
    (4, "SIGILL", &["Illegal instruction"]),
    (SIGABRT, "SIGABRT", &["Abort", "double free", "terminate c"]),
    (7, "SIGBUS", &["Bus error"]),
    (8, "SIGFPE", &["Floating point", "Floating-point"]),
    (SIGKILL, "SIGKILL", &["Killed"]),
    (10, "SIGUSR1", &[]),
    (11, "SIGSEGV", &["Segmentation fault"]),
    (12, "SIGUSR2", &[]),
    (13, "SIGPIPE", &[]),
    (SIGTERM, "SIGTERM", &["Terminated", "Termination signal"]),
    (24, "SIGXCPU", &[]),
];

/// Gives `SIGKILL` for 9.
pub(crate) fn name(number: u32) -> Option<&'static str> {
    let (_, name, _) = SIGNALS.iter().find(|(own, ..)| *own == number)?;
    Some(name)
}

/// Gives 9 both for the signal 9 and for a shell's exit code 137.
pub(crate) fn from_number(number: u32) -> u32 {
    number % EXIT_CODE_BASE
}

/// The signal that a line names.
pub(crate) fn named_in(line: &str) -> Option<u32> {
    let has_words = |name: &str, words: &[&str]| {
        line.contains(name) || words.iter().any(|word| line.contains(word))
    };
    let by_words = SIGNALS
        .iter()
        .find(|(_, name, words)| has_words(name, words));
    by_words.map(|(number, ..)| *number).or_else(|| {
        let numbered =
            pattern!(r"signal:? (\d+)|Received (\d+) death").captures(line.as_bytes())?;
        let digits = numbered.get(1).or(numbered.get(2))?;
        parsed(digits.as_bytes())
    })
}
