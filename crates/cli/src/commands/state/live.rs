//! Asks a running server for what a query needs, with commands that change nothing.

use std::collections::BTreeSet;
use std::env;
use std::time::Duration;

use anyhow::{Error, Result, anyhow, ensure};
use joblens_core::compat::session::{Entry, Keyspace, Query};
use joblens_report::number;
use redis::{
    Client, Connection, IntoConnectionInfo, RedisConnectionInfo, RedisError, RedisResult, Value,
    cmd, pipe,
};

use super::now_ms;

/// How long the server may take to connect, and to answer each command.
const TIMEOUT: Duration = Duration::from_secs(10);
/// The keys in one round trip, which are few enough not to hold up a server that is in use.
const BATCH_KEYS: usize = 1000;
/// What `TYPE` says of a key that does not exist.
const NO_SUCH_KEY: &str = "none";

pub(super) fn fetch(host: &str, port: u16, query: &Query) -> Result<Keyspace> {
    let needed = query.needed_keys().map_err(Error::msg)?;
    let mut server = connect(host, port, query.database).map_err(explained)?;
    let mut keys: BTreeSet<Vec<u8>> = needed.iter().map(|key| key.as_bytes().into()).collect();
    if query.lists_keys() {
        add_all_keys(&mut server, &mut keys)?;
    }
    let mut entries = Vec::new();
    for batch in Vec::from_iter(keys).chunks(BATCH_KEYS) {
        let found = fetch_entries(&mut server, batch, query.database, &needed);
        entries.extend(found.map_err(explained)?);
    }
    Ok(Keyspace::new(entries))
}

fn connect(host: &str, port: u16, database: u64) -> RedisResult<Connection> {
    let mut settings = RedisConnectionInfo::default()
        .set_db(database as i64)
        .set_skip_set_lib_name();
    if let Ok(password) = env::var("REDISCLI_AUTH")
        && !password.is_empty()
    {
        settings = settings.set_password(password);
    }
    let address = (host, port).into_connection_info()?;
    let client = Client::open(address.set_redis_settings(settings))?;
    let mut server = client.get_connection_with_timeout(TIMEOUT)?;
    server.set_read_timeout(Some(TIMEOUT))?;
    server.set_write_timeout(Some(TIMEOUT))?;
    // A server that refuses us then says so once, and not for each command of a pipeline.
    cmd("PING").exec(&mut server)?;
    Ok(server)
}

fn explained(error: RedisError) -> Error {
    match error.code() {
        Some("NOAUTH") => anyhow!("the server wants a password; put it in REDISCLI_AUTH"),
        _ if error.is_timeout() => anyhow!("no answer in {} s", TIMEOUT.as_secs()),
        _ => anyhow!("{error}"),
    }
}

fn add_all_keys(server: &mut Connection, keys: &mut BTreeSet<Vec<u8>>) -> Result<()> {
    let mut cursor = 0;
    loop {
        let (next, found): (u64, Vec<Vec<u8>>) = cmd("SCAN")
            .arg(cursor)
            .arg("COUNT")
            .arg(BATCH_KEYS)
            .query(server)
            .map_err(explained)?;
        keys.extend(found);
        ensure!(
            keys.len() <= Keyspace::MAX_KEYS,
            "there are over {} keys, too many to list",
            number::count(Keyspace::MAX_KEYS as u64)
        );
        if next == 0 {
            return Ok(());
        }
        cursor = next;
    }
}

/// Gives an entry for each of the keys that still exists, with its value if it is `needed`.
fn fetch_entries(
    server: &mut Connection,
    keys: &[Vec<u8>],
    database: u64,
    needed: &[&str],
) -> RedisResult<Vec<Entry>> {
    let mut questions = pipe();
    for key in keys {
        questions.cmd("TYPE").arg(key);
        questions.cmd("PTTL").arg(key);
        questions.cmd("STRLEN").arg(key);
    }
    // STRLEN fails for all but strings.
    let replies: Vec<Value> = questions.ignore_errors().query(server)?;
    let (replies, _) = replies.as_chunks();
    let mut entries = Vec::new();
    for (key, [kind, left_ms, bytes]) in keys.iter().zip(replies) {
        let kind: String = redis::from_redis_value(kind.clone().extract_error()?)?;
        if kind == NO_SUCH_KEY {
            continue;
        }
        let bytes = non_negative(bytes).map(i64::unsigned_abs);
        let expires_at_ms = non_negative(left_ms).map(|left| now_ms().saturating_add(left));
        let mut entry = Entry::new(database, key, &kind, bytes, expires_at_ms);
        let fits = bytes.is_none_or(|bytes| bytes <= Keyspace::MAX_VALUE_BYTES);
        if kind == Entry::STRING && fits && needed.contains(&entry.key()) {
            let Some(value) = cmd("GET").arg(key).query(server)? else {
                continue;
            };
            entry.set_value(value);
        }
        entries.push(entry);
    }
    Ok(entries)
}

fn non_negative(reply: &Value) -> Option<i64> {
    match reply {
        Value::Int(number @ 0..) => Some(*number),
        _ => None,
    }
}
