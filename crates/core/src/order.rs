//! Stable sorting through one copy of the algorithm. The standard one is compiled anew for each type and closure,
//! which costs the page's download a kilobyte or two every time.

use std::cmp::Ordering;

pub(crate) trait Order<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn order_by_key<Key: Ord>(&mut self, key: impl Fn(&T) -> Key) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        for (a, b) in swaps(self.len(), &|a, b| compare(&self[a], &self[b])) {
            self.swap(a, b);
        }
    }
}

#[inline(never)]
fn swaps(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut sources: Vec<usize> = (0..length).collect();
    sources.sort_by(|a, b| compare(*a, *b));
    let mut swaps = Vec::new();
    for start in 0..length {
        let mut at = start;
        loop {
            let source = std::mem::replace(&mut sources[at], at);
            if source == start || source == at {
                break;
            }
            swaps.push((at, source));
            at = source;
        }
    }
    swaps
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn orders_as_the_standard_library_does(mut pairs in prop::collection::vec((0..9u8, any::<u8>()), 0..60)) {
            let mut expected = pairs.clone();
            expected.sort_by_key(|pair| pair.0);
            pairs.order_by_key(|pair| pair.0);
            prop_assert_eq!(pairs, expected);
        }
    }
}
