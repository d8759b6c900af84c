//! Steps over the values that are no strings. None states its size, so each type's layout has to
//! be followed.

use rustc_hash::FxHashMap;

use super::Server;
use super::wire::{Error, Result, Wire};

const FLOAT_BYTES: u64 = 4;
const DOUBLE_BYTES: u64 = 8;
const TIME_BYTES: u64 = 8;
const STREAM_ID_BYTES: u64 = 16;
/// The limit on the hash templates of one snapshot, each of which has to be remembered.
const MAX_TEMPLATES: usize = 1_000_000;

const MODULE: u8 = 7;
/// From this type on, Valkey and Redis mean different things by one number.
const FIRST_DIVERGENT_TYPE: u8 = 22;

pub(super) struct ValueSkipper {
    server: Server,
    /// How many fields each hash template has, by its id.
    templates: FxHashMap<u64, u64>,
}

impl ValueSkipper {
    pub(super) fn new(server: Server) -> Self {
        Self {
            server,
            templates: FxHashMap::default(),
        }
    }

    pub(super) fn read_template(&mut self, wire: &mut Wire) -> Result {
        let id = wire.length()?;
        let fields = wire.length()?;
        self.templates.insert(id, fields);
        if self.templates.len() > MAX_TEMPLATES {
            return Err(Error::TooManyTemplates);
        }
        wire.skip_strings(fields)
    }

    /// Skips a value of the type `code`, and gives Redis's name for that type.
    pub(super) fn skip(&self, code: u8, wire: &mut Wire) -> Result<String> {
        if code == MODULE {
            return skip_module(wire);
        }
        if self.server == Server::Valkey && code >= FIRST_DIVERGENT_TYPE {
            return skip_valkey_value(code, wire);
        }
        let (name, skipped) = match code {
            1 | 14 => ("list", wire.skip_list(|item| item.skip_strings(1))),
            2 => ("set", wire.skip_list(|member| member.skip_strings(1))),
            3 => ("zset", wire.skip_list(skip_member_with_text_score)),
            4 => ("hash", wire.skip_list(|field| field.skip_strings(2))),
            5 => ("zset", wire.skip_list(skip_member_with_binary_score)),
            18 => ("list", wire.skip_list(skip_numbered_string)),
            28 => ("array", skip_array(wire)),
            // Small collections are packed into one string.
            10 => ("list", wire.skip_strings(1)),
            11 | 20 => ("set", wire.skip_strings(1)),
            12 | 17 => ("zset", wire.skip_strings(1)),
            9 | 13 | 16 => ("hash", wire.skip_strings(1)),
            // Streams have had five layouts.
            15 => ("stream", skip_stream(wire, 1)),
            19 => ("stream", skip_stream(wire, 2)),
            21 => ("stream", skip_stream(wire, 3)),
            26 => ("stream", skip_stream(wire, 4)),
            27 => ("stream", skip_stream(wire, 5)),
            // The fields of these hashes expire. The last two begin with the earliest expiry.
            22 => ("hash", wire.skip_list(skip_expiring_field)),
            23 => ("hash", wire.skip_strings(1)),
            24 => {
                wire.skip(TIME_BYTES)?;
                ("hash", wire.skip_list(skip_expiring_field))
            }
            25 => {
                wire.skip(TIME_BYTES)?;
                ("hash", wire.skip_strings(1))
            }
            // These hashes take their field names from a template.
            30 => ("hash", wire.skip_strings(1)),
            32 => ("hash", self.skip_template_values(wire)),
            _ => return Err(Error::UnknownType(code)),
        };
        skipped?;
        Ok(name.into())
    }

    fn skip_template_values(&self, wire: &mut Wire) -> Result {
        let fields = self.templates.get(&wire.length()?);
        wire.skip_strings(*fields.ok_or(Error::Invalid("a hash's template"))?)
    }
}

/// Valkey's only type of its own is a hash whose fields expire.
fn skip_valkey_value(code: u8, wire: &mut Wire) -> Result<String> {
    if code != FIRST_DIVERGENT_TYPE {
        return Err(Error::UnknownType(code));
    }
    wire.skip_list(|field| {
        field.skip_strings(2)?;
        field.skip(TIME_BYTES)
    })?;
    Ok("hash".into())
}

fn skip_member_with_text_score(wire: &mut Wire) -> Result {
    wire.skip_strings(1)?;
    match wire.byte()? {
        // NaN and the infinities have no text.
        253.. => Ok(()),
        length => wire.skip(length.into()),
    }
}

fn skip_member_with_binary_score(wire: &mut Wire) -> Result {
    wire.skip_strings(1)?;
    wire.skip(DOUBLE_BYTES)
}

fn skip_numbered_string(wire: &mut Wire) -> Result {
    wire.skip_lengths(1)?;
    wire.skip_strings(1)
}

fn skip_expiring_field(wire: &mut Wire) -> Result {
    wire.skip_lengths(1)?;
    wire.skip_strings(2)
}

/// Skips a module's value, in which each part follows a tag, and gives the name of its type.
pub(super) fn skip_module(wire: &mut Wire) -> Result<String> {
    let id = wire.length()?;
    loop {
        match wire.length()? {
            0 => return Ok(module_type_name(id)),
            1 | 2 => wire.skip_lengths(1)?,
            3 => wire.skip(FLOAT_BYTES)?,
            4 => wire.skip(DOUBLE_BYTES)?,
            5 => wire.skip_strings(1)?,
            _ => return Err(Error::Invalid("a module's value")),
        }
    }
}

/// The id of a module's type begins with its name, as nine letters of six bits.
fn module_type_name(id: u64) -> String {
    const LETTERS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    (1..=9)
        .map(|position| (id >> (64 - 6 * position)) % 64)
        .map(|letter| char::from(LETTERS[letter as usize]))
        .collect()
}

fn skip_stream(wire: &mut Wire, version: u8) -> Result {
    wire.skip_list(|node| node.skip_strings(2))?;
    // These are the length and the last id, which takes two numbers.
    wire.skip_lengths(3)?;
    if version >= 2 {
        // These are the first id, the last deleted id and the count of all additions.
        wire.skip_lengths(5)?;
    }
    wire.skip_list(|group| skip_consumer_group(group, version))?;
    if version >= 4 {
        // Idempotent producers stand between two settings and two counters.
        wire.skip_lengths(2)?;
        wire.skip_list(skip_producer)?;
        wire.skip_lengths(2)?;
    }
    Ok(())
}

fn skip_producer(wire: &mut Wire) -> Result {
    wire.skip_strings(1)?;
    wire.skip_list(|id| {
        id.skip_strings(1)?;
        id.skip_lengths(2)
    })
}

fn skip_consumer_group(wire: &mut Wire, version: u8) -> Result {
    wire.skip_strings(1)?;
    wire.skip_lengths(if version >= 2 { 3 } else { 2 })?;
    wire.skip_list(|pending| {
        pending.skip(STREAM_ID_BYTES + TIME_BYTES)?;
        pending.skip_lengths(1)
    })?;
    let times = if version >= 3 { 2 } else { 1 };
    wire.skip_list(|consumer| {
        consumer.skip_strings(1)?;
        consumer.skip(times * TIME_BYTES)?;
        consumer.skip_list(|pending| pending.skip(STREAM_ID_BYTES))
    })?;
    if version >= 5 {
        wire.skip_list(|given_back| given_back.skip(STREAM_ID_BYTES))?;
    }
    Ok(())
}

/// Each element of an array has an index, a tag, and a string or a number of eight bytes.
fn skip_array(wire: &mut Wire) -> Result {
    let count = wire.length()?;
    let has_insertion_point = wire.length()? != 0;
    if has_insertion_point {
        wire.skip_lengths(1)?;
    }
    for _ in 0..count {
        wire.skip_lengths(1)?;
        match wire.length()? {
            0 | 3 => wire.skip_strings(1)?,
            1 | 2 => wire.skip(DOUBLE_BYTES)?,
            _ => return Err(Error::Invalid("an array's element")),
        }
    }
    Ok(())
}
