//! Steps over the values that are no strings. None states its size, so each type's layout has to be followed.

use rustc_hash::FxHashMap;

use super::wire::{Outcome, Wire, damaged};

const TIME_BYTES: u64 = 8;
const STREAM_ID_BYTES: u64 = 16;
const MAX_TEMPLATES: usize = 1_000_000;

pub(crate) fn unknown(code: u8) -> String {
    format!(
        "it has a record of type {code}, which joblens does not know: it is damaged, or from a newer server"
    )
}

pub(crate) struct Layouts {
    /// From type 22 on, Valkey and Redis mean different things by one number.
    pub is_valkey: bool,
    /// How many fields each hash template has.
    templates: FxHashMap<u64, u64>,
}

impl Layouts {
    pub(crate) fn new(is_valkey: bool) -> Self {
        Self {
            is_valkey,
            templates: FxHashMap::default(),
        }
    }

    pub(crate) fn add_template(&mut self, wire: &mut Wire) -> Outcome {
        let (id, fields) = (wire.length()?, wire.length()?);
        self.templates.insert(id, fields);
        if self.templates.len() > MAX_TEMPLATES {
            return Err("it has over 1,000,000 hash templates".into());
        }
        wire.skip_strings(fields)
    }

    /// Gives the type's name.
    pub(crate) fn skip(&self, code: u8, wire: &mut Wire) -> Outcome<String> {
        let (kind, skipped) = match code {
            1 | 14 => ("list", wire.each(&mut |item| item.skip_strings(1))),
            2 => ("set", wire.each(&mut |member| member.skip_strings(1))),
            3 => ("zset", wire.each(&mut skip_member_with_text_score)),
            4 => ("hash", wire.each(&mut |field| field.skip_strings(2))),
            5 => (
                "zset",
                wire.each(&mut |member| member.skip_strings(1).and_then(|()| member.skip(8))),
            ),
            7 => return skip_module(wire),
            // Small collections are packed into one string.
            10 => ("list", wire.skip_strings(1)),
            11 | 20 => ("set", wire.skip_strings(1)),
            12 | 17 => ("zset", wire.skip_strings(1)),
            9 | 13 | 16 => ("hash", wire.skip_strings(1)),
            18 => (
                "list",
                wire.each(&mut |node| node.skip_lengths(1).and_then(|()| node.skip_strings(1))),
            ),
            15 => ("stream", skip_stream(wire, 1)),
            19 => ("stream", skip_stream(wire, 2)),
            21 => ("stream", skip_stream(wire, 3)),
            // Hashes whose fields expire.
            22 if self.is_valkey => (
                "hash",
                wire.each(&mut |field| field.skip_strings(2).and_then(|()| field.skip(TIME_BYTES))),
            ),
            _ if self.is_valkey => return Err(unknown(code)),
            22 => ("hash", wire.each(&mut skip_expiring_field)),
            23 => ("hash", wire.skip_strings(1)),
            24 => (
                "hash",
                wire.skip(TIME_BYTES)
                    .and_then(|()| wire.each(&mut skip_expiring_field)),
            ),
            25 => (
                "hash",
                wire.skip(TIME_BYTES).and_then(|()| wire.skip_strings(1)),
            ),
            26 => ("stream", skip_stream(wire, 4)),
            27 => ("stream", skip_stream(wire, 5)),
            28 => ("array", skip_array(wire)),
            // Hashes that take their field names from a template.
            30 => ("hash", wire.skip_strings(1)),
            32 => {
                let fields = self
                    .templates
                    .get(&wire.length()?)
                    .ok_or_else(|| damaged("a hash's template"))?;
                ("hash", wire.skip_strings(*fields))
            }
            _ => return Err(unknown(code)),
        };
        skipped.map(|()| kind.into())
    }
}

fn skip_member_with_text_score(wire: &mut Wire) -> Outcome {
    wire.skip_strings(1)?;
    match wire.byte()? {
        // NaN and the infinities have no text.
        253.. => Ok(()),
        length => wire.skip(length.into()),
    }
}

fn skip_expiring_field(wire: &mut Wire) -> Outcome {
    wire.skip_lengths(1)?;
    wire.skip_strings(2)
}

/// Gives the name of the module's type, which its id spells in nine letters of six bits.
pub(crate) fn skip_module(wire: &mut Wire) -> Outcome<String> {
    const LETTERS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    let id = wire.length()?;
    loop {
        match wire.length()? {
            0 => {
                return Ok((1..=9)
                    .map(|at| char::from(LETTERS[(id >> (64 - 6 * at)) as usize % 64]))
                    .collect());
            }
            1 | 2 => wire.skip_lengths(1),
            3 => wire.skip(4),
            4 => wire.skip(8),
            5 => wire.skip_strings(1),
            _ => Err(damaged("a module's value")),
        }?;
    }
}

fn skip_stream(wire: &mut Wire, version: u8) -> Outcome {
    wire.each(&mut |node| node.skip_strings(2))?;
    // The length and the last id; later also the first id, the last deleted id and the count of all additions.
    wire.skip_lengths(if version >= 2 { 8 } else { 3 })?;
    wire.each(&mut |group| skip_consumer_group(group, version))?;
    if version >= 4 {
        // Idempotent producers: two settings, each producer's ids, two counters.
        wire.skip_lengths(2)?;
        wire.each(&mut |producer| {
            producer.skip_strings(1)?;
            producer.each(&mut |id| id.skip_strings(1).and_then(|()| id.skip_lengths(2)))
        })?;
        wire.skip_lengths(2)?;
    }
    Ok(())
}

fn skip_consumer_group(wire: &mut Wire, version: u8) -> Outcome {
    wire.skip_strings(1)?;
    wire.skip_lengths(if version >= 2 { 3 } else { 2 })?;
    wire.each(&mut |pending| {
        pending
            .skip(STREAM_ID_BYTES + TIME_BYTES)
            .and_then(|()| pending.skip_lengths(1))
    })?;
    wire.each(&mut |consumer| {
        consumer.skip_strings(1)?;
        consumer.skip(if version >= 3 {
            2 * TIME_BYTES
        } else {
            TIME_BYTES
        })?;
        consumer.each(&mut |pending| pending.skip(STREAM_ID_BYTES))
    })?;
    if version >= 5 {
        wire.each(&mut |given_back| given_back.skip(STREAM_ID_BYTES))
    } else {
        Ok(())
    }
}

fn skip_array(wire: &mut Wire) -> Outcome {
    let count = wire.length()?;
    let has_insertion_point = wire.length()? != 0;
    wire.skip_lengths(has_insertion_point.into())?;
    (0..count).try_for_each(|_| {
        wire.skip_lengths(1)?;
        match wire.length()? {
            0 | 3 => wire.skip_strings(1),
            1 | 2 => wire.skip(8),
            _ => Err(damaged("an array's element")),
        }
    })
}
