//! Redis's and Valkey's snapshot format, as their `rdb.h` and `rdb.c` lay it out: a header, records, a checksum.

pub(crate) mod lzf;
pub(crate) mod values;
pub(crate) mod wire;

use std::io::Read;

use joblens_report::text::counted;

use self::values::Layouts;
use self::wire::{Outcome, Wire};
use super::store::{Entry, Store};
use crate::source::Problems;

pub(crate) const MAGIC_BYTES: usize = 9;
const FIRST_VERSION_WITH_CHECKSUM: u32 = 5;
const MAX_KEY_BYTES: u64 = 64 << 20;

const STRING: u8 = 0;
const REDIS_HASH_TEMPLATE: u8 = 242;
const VALKEY_SLOT_IMPORT: u8 = 243;
const SLOT_INFO: u8 = 244;
const FUNCTION: u8 = 245;
const MODULE_AUX: u8 = 247;
const IDLE: u8 = 248;
const FREQUENCY: u8 = 249;
const AUX: u8 = 250;
const RESIZE: u8 = 251;
const EXPIRY_MS: u8 = 252;
const EXPIRY_SECONDS: u8 = 253;
const SELECT: u8 = 254;
const END: u8 = 255;

/// Whether it is Valkey's own format, and the version.
fn header(head: &[u8]) -> Option<(bool, u32)> {
    let magic = str::from_utf8(head.get(..MAGIC_BYTES)?).ok()?;
    let version = magic
        .strip_prefix("REDIS")
        .or(magic.strip_prefix("VALKEY"))
        .filter(|rest| rest.starts_with('0'))?;
    Some((magic.starts_with('V'), version.parse().ok()?))
}

pub(crate) fn is_rdb(head: &[u8]) -> bool {
    header(head).is_some()
}

pub(crate) fn read(
    stream: &mut dyn Read,
    is_wanted: &dyn Fn(&Entry) -> bool,
    problems: &mut Problems,
) -> Result<Store, String> {
    let mut wire = Wire::new(stream);
    let (is_valkey, version) =
        header(&wire.array::<MAGIC_BYTES>()?).ok_or("it is not a Redis dump")?;
    let mut reader = Reader {
        wire,
        layouts: Layouts::new(is_valkey),
        is_wanted,
        entries: Vec::new(),
        key_room: MAX_KEY_BYTES,
        value_room: Store::MAX_VALUE_BYTES,
        values_left_out: 0,
    };
    let damage = match reader
        .records()
        .map_err(|reason| format!("{reason} (byte {})", reader.wire.offset()))
    {
        Ok(()) => reader.ending(version >= FIRST_VERSION_WITH_CHECKSUM).err(),
        Err(reason) if reader.entries.is_empty() => return Err(reason),
        Err(reason) => Some(format!(
            "{reason}; {} came before",
            counted(reader.entries.len(), "key")
        )),
    };
    if reader.values_left_out > 0 {
        let (values, limit) = (
            counted(reader.values_left_out, "value"),
            Store::MAX_VALUE_BYTES >> 20,
        );
        problems.of_file(format!(
            "{values} did not fit in the {limit} MiB that joblens keeps"
        ));
    }
    let is_damaged = damage.is_some();
    damage
        .into_iter()
        .for_each(|damage| problems.of_file(damage));
    Ok(Store {
        is_damaged,
        ..Store::new(reader.entries)
    })
}

struct Reader<'a> {
    wire: Wire<'a>,
    layouts: Layouts,
    is_wanted: &'a dyn Fn(&Entry) -> bool,
    entries: Vec<Entry>,
    key_room: u64,
    value_room: u64,
    values_left_out: u64,
}

impl Reader<'_> {
    fn records(&mut self) -> Outcome {
        let (mut database, mut expires_at_ms) = (0, None);
        loop {
            let wire = &mut self.wire;
            match wire.byte()? {
                END => return Ok(()),
                SELECT => database = wire.length()?,
                EXPIRY_SECONDS => {
                    expires_at_ms = Some(i64::from(i32::from_le_bytes(wire.array()?)) * 1000)
                }
                EXPIRY_MS => expires_at_ms = Some(i64::from_le_bytes(wire.array()?)),
                RESIZE => wire.skip_lengths(2)?,
                AUX => wire.skip_strings(2)?,
                FREQUENCY => wire.skip(1)?,
                IDLE => wire.skip_lengths(1)?,
                MODULE_AUX => drop(values::skip_module(wire)?),
                FUNCTION => wire.skip_strings(1)?,
                SLOT_INFO => wire.skip_lengths(3)?,
                VALKEY_SLOT_IMPORT if self.layouts.is_valkey => {
                    wire.skip_strings(1)?;
                    wire.each(&mut |range| range.skip_lengths(2))?;
                }
                REDIS_HASH_TEMPLATE if !self.layouts.is_valkey => {
                    self.layouts.add_template(wire)?
                }
                // Records count down from 255 and value types up from 0. Only the latter begin with a key.
                code @ 128.. => return Err(values::unknown(code)),
                code => self.key(code, database, expires_at_ms.take())?,
            }
        }
    }

    fn key(&mut self, code: u8, database: u64, expires_at_ms: Option<i64>) -> Outcome {
        let key = self
            .wire
            .string(self.key_room)?
            .1
            .filter(|_| self.entries.len() < Store::MAX_KEYS);
        let key = key.ok_or("its keys number over 1,000,000 or take over 64 MiB")?;
        self.key_room -= key.len() as u64;
        let kind = if code == STRING {
            "string".into()
        } else {
            self.layouts.skip(code, &mut self.wire)?
        };
        let mut entry = Entry::new(database, &key, &kind, None, expires_at_ms);
        if code == STRING {
            let is_wanted = (self.is_wanted)(&entry);
            let (bytes, value) = self
                .wire
                .string(if is_wanted { self.value_room } else { 0 })?;
            entry.bytes = Some(bytes);
            match value {
                Some(value) => {
                    self.value_room -= bytes;
                    entry.set_value(value);
                }
                None => self.values_left_out += u64::from(is_wanted),
            }
        }
        self.entries.push(entry);
        Ok(())
    }

    fn ending(&mut self, has_checksum: bool) -> Outcome {
        let computed = self.wire.checksum();
        // A server with `rdbchecksum no` writes zero.
        if has_checksum && ![0, computed].contains(&u64::from_le_bytes(self.wire.array()?)) {
            return Err("its checksum is wrong, so any key or value may be".into());
        }
        if self.wire.is_at_end()? {
            return Ok(());
        }
        Err("more follows the snapshot, as in an append-only file; those later changes were not read".into())
    }
}
