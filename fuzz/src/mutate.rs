//! Changes that keep an input well-formed, which libFuzzer's own changes of bytes seldom do.

use fastrand::Rng;
use rmpv::Value;

use crate::seal;

/// Gives a changed input, or `None` to let libFuzzer change bytes.
pub(crate) type Mutator = fn(&[u8], &mut Rng) -> Option<Vec<u8>>;

/// The edges of the integer types, of times in each unit, and of floats.
const EDGES: &str = "0 1 -1 2 3 63 64 255 65535 65536 1000000 99999999 99991231 2147483647 \
    -2147483648 4294967295 4294967296 3999999999999999 -3999999999999999 9007199254740993 \
    3999999999999999999 -3999999999999999999 4611686018427387903 9223372036854775807 \
    -9223372036854775808 18446744073709551615 0.5 -0.0 1e-9 1e-300 5e-324 1e18 1e38 1e300 \
    1.7e308 -1.7e308 1e999 nan inf -inf";

const STRINGS: [&str; 7] = ["", "?", "é/é", "0", "a/b.log", "images/s", "“"];

/// The most times that an item is repeated.
const MAX_REPEATS: usize = 40;

/// Changes the input in the buffer's first `size` bytes, and gives its new size.
pub(crate) fn apply(
    mutator: Mutator,
    buffer: &mut [u8],
    size: usize,
    max_size: usize,
    seed: u32,
) -> usize {
    let mut random = Rng::with_seed(seed.into());
    match mutator(&buffer[..size], &mut random) {
        Some(changed) if changed.len() <= max_size => {
            buffer[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(buffer, size, max_size),
    }
}

fn one_in(times: u8, random: &mut Rng) -> bool {
    random.u8(..times) == 0
}

fn edge(random: &mut Rng) -> &'static str {
    random.choice(EDGES.split(' ').collect::<Vec<_>>()).unwrap()
}

fn float_edge(random: &mut Rng) -> Option<f64> {
    edge(random).parse().ok()
}

/// Drops, repeats or swaps items.
fn rearrange<T: Clone>(items: &mut Vec<T>, random: &mut Rng) -> Option<()> {
    let at = random.choice(0..items.len())?;
    let other = random.choice(0..items.len())?;
    match random.u8(..6) {
        0 => items.truncate(at),
        1 => drop(items.remove(at)),
        2 => items.swap(at, other),
        3 => {
            let copies = vec![items[at].clone(); random.usize(..MAX_REPEATS)];
            items.splice(at..at, copies);
        }
        _ => items.insert(other, items[at].clone()),
    }
    Some(())
}

/// Leaves all changes to libFuzzer.
pub(crate) fn bytes(_: &[u8], _: &mut Rng) -> Option<Vec<u8>> {
    None
}

/// Rearranges lines, or puts an edge in the place of a number.
pub(crate) fn text(input: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    if random.bool() {
        return None;
    }
    if one_in(4, random) {
        let mut lines: Vec<&[u8]> = input.split_inclusive(|byte| *byte == b'\n').collect();
        return rearrange(&mut lines, random).map(|()| lines.concat());
    }
    let is_in_number = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let mut runs: Vec<&[u8]> = input
        .chunk_by(|a, b| is_in_number(a) == is_in_number(b))
        .collect();
    let numbers = (0..runs.len()).filter(|at| runs[*at][0].is_ascii_digit());
    let at = random.choice(numbers.collect::<Vec<_>>())?;
    runs[at] = edge(random).as_bytes();
    Some(runs.concat())
}

/// Changes one value in the JSON of one line.
pub(crate) fn records(input: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    if one_in(8, random) {
        return None;
    }
    let mut lines: Vec<String> = str::from_utf8(input)
        .ok()?
        .lines()
        .map(String::from)
        .collect();
    let line = random.choice(&mut lines)?;
    let (tag, json) = line.split_once(' ')?;
    let mut value = serde_json::from_str(json).ok()?;
    change_within(&mut value, random)?;
    *line = format!("{tag} {}", serde_json::to_string(&value).ok()?);
    Some(lines.join("\n").into())
}

/// Changes one value in one record, and seldom in the header.
pub(crate) fn message_pack(input: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    if one_in(16, random) {
        return None;
    }
    let (version, values) = input.split_at_checked(1)?;
    let mut records = seal::message_pack_values(values);
    let first = if one_in(20, random) { 0 } else { 1 };
    let at = random.choice(first..records.len())?;
    let mut value = rmpv::decode::read_value(&mut records[at]).ok()?;
    change_within(&mut value, random)?;
    let mut changed = Vec::new();
    rmpv::encode::write_value(&mut changed, &value).ok()?;
    records[at] = &changed;
    if one_in(20, random) {
        rearrange(&mut records, random)?;
    }
    Some([version, &records.concat()].concat())
}

/// Finds every field, but of each list only one item, so that a long list does not draw all changes
/// to itself.
fn candidates<'a>(value: &'a mut Value, random: &mut Rng, found: &mut Vec<&'a mut Value>) {
    let takes_whole_list = value
        .as_array()
        .is_some_and(|items| items.is_empty() || one_in(6, random));
    match value {
        _ if takes_whole_list => found.push(value),
        Value::Map(fields) => fields
            .iter_mut()
            .for_each(|(_, field)| candidates(field, random, found)),
        Value::Array(items) => candidates(random.choice(items).unwrap(), random, found),
        _ => found.push(value),
    }
}

fn change_within(whole: &mut Value, random: &mut Rng) -> Option<()> {
    let mut found = Vec::new();
    candidates(whole, random, &mut found);
    let value = random.choice(found)?;
    match value {
        Value::Array(items) => rearrange(items, random).unwrap_or_default(),
        _ if one_in(16, random) => *value = Value::Nil,
        Value::Boolean(flag) => *flag = !*flag,
        Value::String(_) => *value = random.choice(STRINGS)?.into(),
        Value::Binary(bytes) if bytes.len() < size_of::<f64>() || one_in(4, random) => {
            bytes.truncate(random.usize(..=bytes.len()))
        }
        // Binary values are taken for packed floats.
        Value::Binary(bytes) => {
            let (floats, _) = bytes.as_chunks_mut();
            *random.choice(floats)? = float_edge(random)?.to_le_bytes();
        }
        Value::F32(_) | Value::F64(_) => *value = float_edge(random)?.into(),
        _ => *value = std::iter::repeat_with(|| edge(random)).find_map(integer)?,
    }
    Some(())
}

fn integer(text: &str) -> Option<Value> {
    let unsigned = text.parse::<u64>().map(Value::from);
    unsigned.or(text.parse::<i64>().map(Value::from)).ok()
}
