//! Orders names by the values of the numbers in them.

use std::cmp::Ordering;

/// Orders `workerlog.2` before `workerlog.10`.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    sort_keys(a).cmp(sort_keys(b)).then_with(|| a.cmp(b))
}

/// A piece of a name. Numbers stand where ASCII has the digits.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SortKey<'a> {
    BeforeDigits(u8),
    /// A number without its leading zeros, so that a longer one is larger.
    Number {
        length: usize,
        digits: &'a [u8],
    },
    AfterDigits(u8),
}

fn sort_keys(text: &str) -> impl Iterator<Item = SortKey<'_>> {
    let pieces = text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    pieces.map(|piece| match piece[0] {
        b'0'..=b'9' => {
            let zeros = piece.iter().take_while(|&&digit| digit == b'0').count();
            let digits = &piece[zeros..];
            SortKey::Number {
                length: digits.len(),
                digits,
            }
        }
        byte @ ..b'0' => SortKey::BeforeDigits(byte),
        byte => SortKey::AfterDigits(byte),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_names_sort_by_value() {
        let mut names = ["log.10", "log.2", "log.02", "log", "log.a", "log.1/x"];
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(
            names,
            ["log", "log.1/x", "log.02", "log.2", "log.10", "log.a"]
        );
    }
}
