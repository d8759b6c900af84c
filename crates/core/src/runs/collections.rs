//! Groups and picks the items of collections.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// The values of each key, with the keys in the order in which they first appear.
pub(crate) fn group_in_order<K: Clone + Eq + Hash, V>(
    pairs: impl IntoIterator<Item = (K, V)>,
) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    let mut positions: FxHashMap<K, usize> = FxHashMap::default();
    for (key, value) in pairs {
        let position = *positions.entry(key.clone()).or_insert(groups.len());
        match groups.get_mut(position) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

/// The same groups without their keys.
pub(crate) fn groups_in_order<K: Clone + Eq + Hash, V>(
    pairs: impl IntoIterator<Item = (K, V)>,
) -> Vec<Vec<V>> {
    let groups = group_in_order(pairs).into_iter();
    groups.map(|(_, values)| values).collect()
}

/// The item, if there is exactly one.
pub(crate) fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

/// All items but the one at `position`.
pub(crate) fn all_but<T>(items: &[T], position: usize) -> impl Iterator<Item = &T> {
    items[..position].iter().chain(&items[position + 1..])
}
