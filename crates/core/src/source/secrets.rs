//! Keeps credentials out of the text that a report quotes, since reports are made to be passed on.

use super::lossy;
use crate::pattern::pattern;

pub(super) fn redacted(text: &str) -> String {
    let secret = pattern!(concat!(
        r#"(?i)((?:^|[^a-z])(?:api|access|auth|secret|private|hf|hub|wandb)[_-]?(?:key|token)|passw(?:or)?d|secret|--token)(["']?(?: *[=:] *| +)["']?)[^\s"',]{6,}"#,
        r"|(://[^/\s:@]*:|bearer +)[^\s@]{4,}",
        r"|\b(?:hf_|gh[pous]_|sk-|xox[bp]-|(?-i:AKIA))[\w-]{16,}",
    ));
    lossy(&secret.replace_all(text.as_bytes(), &b"${1}${2}${3}[redacted]"[..])).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_and_token_counts_stay() {
        let text = "WANDB_API_KEY=0a1b2c3d4e https://me:hunter22@host/x hf_abcdefghijklmnopqrst tokens: 1048576 pad_token: <padding>";
        assert_eq!(
            redacted(text),
            "WANDB_API_KEY=[redacted] https://me:[redacted]@host/x [redacted] tokens: 1048576 pad_token: <padding>"
        );
    }
}
