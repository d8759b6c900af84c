//! Joins the ranges of an input in order, however they arrive.

use std::collections::BTreeMap;

use super::part::Part;

/// The ranges of one input that have arrived so far.
#[derive(Default)]
pub(super) struct Assembly {
    /// The first ranges, up to one that is missing.
    joined: Option<Part>,
    joined_count: usize,
    /// The ranges that came ahead of their turn, by their index.
    waiting: BTreeMap<usize, Part>,
}

/// Adds a part to the assembly of its input, and gives the whole input if that completes it.
pub(super) fn assemble(assemblies: &mut BTreeMap<String, Assembly>, part: Part) -> Option<Part> {
    let count = part.count;
    if count == 1 {
        return Some(part);
    }
    let input = part.input.clone();
    let assembly = assemblies.entry(input.clone()).or_default();
    assembly.waiting.insert(part.index, part);
    while let Some(next) = assembly.waiting.remove(&assembly.joined_count) {
        match &mut assembly.joined {
            Some(joined) => joined.append(next),
            None => assembly.joined = Some(next),
        }
        assembly.joined_count += 1;
    }
    if assembly.joined_count < count {
        return None;
    }
    assemblies.remove(&input)?.joined
}
