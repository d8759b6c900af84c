//! Redis's and Valkey's snapshot format, as their `rdb.h` and `rdb.c` lay it out: a header,
//! records, and a checksum.
//!
//! A stream goes in, and its keys come out, as far as it can be read. Only strings are kept.

mod values;
mod wire;

use std::io::Read;

use joblens_report::text::counted;

use self::values::ValueSkipper;
use self::wire::{Error, Wire};
use super::read::reading_stopped;
use super::{Entry, Keyspace};
use crate::source::{Problem, Problems};

/// The header is `REDIS` or `VALKEY`, filled up to this length by the version.
pub(super) const MAGIC_BYTES: usize = 9;
const REDIS_OPENING: &str = "REDIS0";
const VALKEY_OPENING: &str = "VALKEY0";
const FIRST_VERSION_WITH_CHECKSUM: u32 = 5;
/// A server with `rdbchecksum no` writes this in place of the checksum.
const NO_CHECKSUM: u64 = 0;
/// The limit on the names of all keys together.
const MAX_KEY_BYTES: u64 = 64 << 20;

// A record's first byte is a value's type, counting up from 0, or an opcode, counting down from
// 255. Only a type is followed by a key.
const STRING: u8 = 0;
const FIRST_OPCODE: u8 = 128;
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

/// Whose format a snapshot is in.
#[derive(Clone, Copy, PartialEq)]
enum Server {
    Redis,
    Valkey,
}

struct Header {
    server: Server,
    version: u32,
}

impl Header {
    fn parse(head: &[u8]) -> Option<Self> {
        let magic = str::from_utf8(head.get(..MAGIC_BYTES)?).ok()?;
        let (server, digits) = match magic.strip_prefix(REDIS_OPENING) {
            Some(digits) => (Server::Redis, digits),
            None => (Server::Valkey, magic.strip_prefix(VALKEY_OPENING)?),
        };
        let version = digits.parse().ok()?;
        Some(Self { server, version })
    }
}

pub(super) fn has_opening(head: &[u8]) -> bool {
    head.starts_with(REDIS_OPENING.as_bytes()) || head.starts_with(VALKEY_OPENING.as_bytes())
}

pub(super) fn is_rdb(head: &[u8]) -> bool {
    Header::parse(head).is_some()
}

pub(super) fn read(
    stream: &mut dyn Read,
    is_wanted: &dyn Fn(&Entry) -> bool,
    problems: &mut Problems,
) -> Result<Keyspace, Problem> {
    let mut wire = Wire::new(stream);
    let header = Header::parse(&wire.array::<MAGIC_BYTES>()?)
        .ok_or_else(|| Problem::unsupported("it is not a Redis dump"))?;
    let mut reader = Reader {
        wire,
        skipper: ValueSkipper::new(header.server),
        header,
        is_wanted,
        entries: Vec::new(),
        key_room: MAX_KEY_BYTES,
        value_room: Keyspace::MAX_VALUE_BYTES,
        values_left_out: 0,
    };
    let damage = reader.read_all()?;
    if reader.values_left_out > 0 {
        let values = counted(reader.values_left_out, "value");
        let limit = Keyspace::MAX_VALUE_BYTES >> 20;
        let message = format!("{values} did not fit in the {limit} MiB that joblens keeps");
        problems.of_file(Problem::over_limit(message));
    }
    let mut keyspace = Keyspace::new(reader.entries);
    if let Some(damage) = damage {
        problems.of_file(damage);
        keyspace.is_damaged = true;
    }
    Ok(keyspace)
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Io(error) => reading_stopped(error),
            Error::CutShort | Error::Invalid(_) | Error::WrongChecksum => Self::damaged(message),
            Error::UnknownType(_) | Error::MoreFollows => Self::unsupported(message),
            Error::TooManyKeys | Error::TooManyTemplates => Self::over_limit(message),
        }
    }
}

struct Reader<'a> {
    wire: Wire<'a>,
    header: Header,
    skipper: ValueSkipper,
    is_wanted: &'a dyn Fn(&Entry) -> bool,
    entries: Vec<Entry>,
    /// How many more bytes of keys may be kept.
    key_room: u64,
    /// How many more bytes of values may be kept.
    value_room: u64,
    /// How many wanted values there was no room for.
    values_left_out: u64,
}

impl Reader<'_> {
    /// Gives what is wrong with the snapshot, if anything. That is an error if it stopped the
    /// reading before the first key.
    fn read_all(&mut self) -> Result<Option<Problem>, Problem> {
        let Err(error) = self.read_records() else {
            return Ok(self.check_end().err().map(Problem::from));
        };
        let mut problem = Problem::from(error);
        let offset = self.wire.offset();
        problem.message.push(format!(" (byte {offset})"));
        if self.entries.is_empty() {
            return Err(problem);
        }
        let keys = counted(self.entries.len(), "key");
        problem.message.push(format!("; {keys} came before"));
        Ok(Some(problem))
    }

    fn read_records(&mut self) -> Result<(), Error> {
        let server = self.header.server;
        let mut database = 0;
        let mut expires_at_ms = None;
        loop {
            let wire = &mut self.wire;
            match wire.byte()? {
                END => return Ok(()),
                SELECT => database = wire.length()?,
                EXPIRY_SECONDS => {
                    let seconds = i32::from_le_bytes(wire.array()?);
                    expires_at_ms = Some(i64::from(seconds) * 1000);
                }
                EXPIRY_MS => expires_at_ms = Some(i64::from_le_bytes(wire.array()?)),
                RESIZE => wire.skip_lengths(2)?,
                AUX => wire.skip_strings(2)?,
                FREQUENCY => wire.skip(1)?,
                IDLE => wire.skip_lengths(1)?,
                MODULE_AUX => {
                    values::skip_module(wire)?;
                }
                FUNCTION => wire.skip_strings(1)?,
                SLOT_INFO => wire.skip_lengths(3)?,
                VALKEY_SLOT_IMPORT if server == Server::Valkey => {
                    wire.skip_strings(1)?;
                    wire.skip_list(|range| range.skip_lengths(2))?;
                }
                REDIS_HASH_TEMPLATE if server == Server::Redis => {
                    self.skipper.read_template(wire)?;
                }
                code @ FIRST_OPCODE.. => return Err(Error::UnknownType(code)),
                code => {
                    let entry = self.read_entry(code, database, expires_at_ms.take())?;
                    self.entries.push(entry);
                }
            }
        }
    }

    fn read_entry(
        &mut self,
        code: u8,
        database: u64,
        expires_at_ms: Option<i64>,
    ) -> Result<Entry, Error> {
        let key = match self.wire.string(self.key_room)?.bytes {
            Some(key) if self.entries.len() < Keyspace::MAX_KEYS => key,
            _ => return Err(Error::TooManyKeys),
        };
        self.key_room -= key.len() as u64;
        if code != STRING {
            let kind = self.skipper.skip(code, &mut self.wire)?;
            return Ok(Entry::new(database, &key, &kind, None, expires_at_ms));
        }
        let mut entry = Entry::new(database, &key, Entry::STRING, None, expires_at_ms);
        let is_wanted = (self.is_wanted)(&entry);
        let room = if is_wanted { self.value_room } else { 0 };
        let value = self.wire.string(room)?;
        entry.bytes = Some(value.length);
        if let Some(bytes) = value.bytes {
            self.value_room -= value.length;
            entry.set_value(bytes);
        } else if is_wanted {
            self.values_left_out += 1;
        }
        Ok(entry)
    }

    fn check_end(&mut self) -> Result<(), Error> {
        if self.header.version >= FIRST_VERSION_WITH_CHECKSUM {
            let computed = self.wire.checksum();
            let stated = u64::from_le_bytes(self.wire.array()?);
            if stated != NO_CHECKSUM && stated != computed {
                return Err(Error::WrongChecksum);
            }
        }
        if !self.wire.is_at_end()? {
            return Err(Error::MoreFollows);
        }
        Ok(())
    }
}
