use proptest::prelude::*;

use super::{NUMBER, cut, short_number_at, token_at};
use crate::testing::seeded;

fn skeleton_of(line: &str) -> Vec<u8> {
    let mut skeleton = Vec::new();
    cut(line.as_bytes(), &mut skeleton, &mut Vec::new());
    skeleton
}

fn values_of(line: &str) -> Vec<f64> {
    let mut values = Vec::new();
    cut(line.as_bytes(), &mut Vec::new(), &mut values);
    values
}

#[test]
fn numbers_in_their_spellings() {
    assert_eq!(
        values_of("a 1,086,377.5 b=4.2e+07, top5: .25 [1,128] end 7."),
        [1_086_377.5, 4.2e7, 0.25, 1.0, 128.0, 7.0]
    );
    assert_eq!(
        skeleton_of("ips: 127.0.0.1 at 0x7f3a9c"),
        b"ips: \x04 at \x04"
    );
    assert_eq!(
        skeleton_of("loss nan | number of nan iterations: 0"),
        b"loss \x01 | number of nan iterations: \x01"
    );
}

#[test]
fn identifiers_make_no_skeletons_of_their_own() {
    for id in [
        "123e4567-e89b-12d3-a456-426614174000",
        "12345678-abcd-12d3-a456-426614174000",
        "FEDCBA98-1234-12D3-A456-426614174000",
        "da39a3ee5e6b4b0d",
        "12345678abcdefab",
    ] {
        let skeleton = skeleton_of(&format!("got {id} of my_shard_12345."));
        assert_eq!(skeleton, b"got \x04 of my_shard_\x04.", "{id}");
    }
    assert_eq!(
        skeleton_of("deadbeef top_5 _a_1234 recall_10000: 1234567e1"),
        b"deadbeef top_5 _a_1234 recall_10000: \x01"
    );
}

#[test]
fn timestamps_in_their_spellings() {
    // `date -ud '2024-05-27 16:55:02' +%s` gives this.
    let expected = 1_716_828_902.0;
    for spelling in [
        "2024-05-27 16:55:02",
        "2024/05/27_16:55:02",
        "2024-05-27T16:55:02Z",
        "27/05/24 16:55:02",
        "05/27/2024 16:55:02",
    ] {
        assert_eq!(values_of(spelling), [expected], "{spelling}");
    }
    assert_eq!(values_of("2024-05-27 16:55:02,250 x"), [expected + 0.25]);
    assert_eq!(values_of("01/02 00:00:05"), [86_405.0]);
    // This day is 4 more than a `u64` holds.
    assert_eq!(
        values_of("2025-03-18446744073709551620 00:00:05")[0],
        2025.0
    );
    assert_eq!(
        values_of("22/889 [01:18<4:03:56"),
        [22.0, 889.0, 78.0, 14_636.0]
    );
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn a_short_number_is_the_token_at_its_place(
        before in "|[a1 ][ ._:,=]",
        number in r"[0-9]{1,17}(\.[0-9]{1,9})?",
        after in "|[ .,:/_e-][ 0-9a]{0,3}",
    ) {
        let line = format!("{before}{number}{after}");
        if let Some(short) = short_number_at(line.as_bytes(), before.len()) {
            let token = token_at(line.as_bytes(), before.len()).unwrap();
            prop_assert_eq!(token.kind, NUMBER);
            prop_assert_eq!(short, (token.value, token.end));
            prop_assert_eq!(Ok(short.0), line[before.len()..short.1].parse());
        }
    }
}
