//! Asks a running server for what a query needs, with commands that change nothing.

use std::collections::BTreeSet;
use std::env;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use joblens_core::compat::session::{
    Entry as StateEntry, Query as StateQuery, Store as StateStore,
};
use redis::{
    Client, Connection, IntoConnectionInfo, RedisConnectionInfo, RedisError, RedisResult, cmd, pipe,
};

use super::now_ms;

const PATIENCE: Duration = Duration::from_secs(10);
/// Keys in one round trip: few enough not to hold up a server that is in use.
const BATCH: usize = 1000;

pub(super) fn fetch(host: &str, port: u16, query: &StateQuery) -> Result<StateStore> {
    let needed = query
        .needed_keys()
        .ok_or_else(|| anyhow!("name a key with --sess; --keys lists them"))?;
    let mut server = connect(host, port, query.database).map_err(explained)?;
    let mut keys: BTreeSet<Vec<u8>> = needed.iter().map(|key| key.as_bytes().into()).collect();
    if query.lists_keys() {
        scan(&mut server, &mut keys)?;
    }
    let mut entries = Vec::new();
    for batch in Vec::from_iter(keys).chunks(BATCH) {
        entries.extend(describe(&mut server, batch, query.database, &needed).map_err(explained)?);
    }
    Ok(StateStore::new(entries))
}

fn connect(host: &str, port: u16, database: u64) -> RedisResult<Connection> {
    let mut settings = RedisConnectionInfo::default()
        .set_db(database as i64)
        .set_skip_set_lib_name();
    if let Some(password) = env::var("REDISCLI_AUTH")
        .ok()
        .filter(|password| !password.is_empty())
    {
        settings = settings.set_password(password);
    }
    let client = Client::open(
        (host, port)
            .into_connection_info()?
            .set_redis_settings(settings),
    )?;
    let mut server = client.get_connection_with_timeout(PATIENCE)?;
    server.set_read_timeout(Some(PATIENCE))?;
    server.set_write_timeout(Some(PATIENCE))?;
    // A refusal comes plainly here, and not once for each command of a pipeline.
    cmd("PING").exec(&mut server)?;
    Ok(server)
}

fn explained(error: RedisError) -> anyhow::Error {
    match error.code() {
        Some("NOAUTH") => anyhow!("the server wants a password; put it in REDISCLI_AUTH"),
        _ if error.is_timeout() => anyhow!("no answer in {} s", PATIENCE.as_secs()),
        _ => anyhow!("{error}"),
    }
}

fn scan(server: &mut Connection, keys: &mut BTreeSet<Vec<u8>>) -> Result<()> {
    let mut cursor = 0;
    loop {
        let (next, found): (u64, Vec<Vec<u8>>) = cmd("SCAN")
            .arg(cursor)
            .arg("COUNT")
            .arg(BATCH)
            .query(server)
            .map_err(explained)?;
        keys.extend(found);
        ensure!(
            keys.len() <= StateStore::MAX_KEYS,
            "there are over 1,000,000 keys, too many to list"
        );
        if next == 0 {
            return Ok(());
        }
        cursor = next;
    }
}

/// Leaves out the keys that do not exist, or no longer do.
fn describe(
    server: &mut Connection,
    keys: &[Vec<u8>],
    database: u64,
    needed: &[&str],
) -> RedisResult<Vec<StateEntry>> {
    let mut questions = pipe();
    for key in keys {
        questions
            .cmd("TYPE")
            .arg(key)
            .cmd("PTTL")
            .arg(key)
            .cmd("STRLEN")
            .arg(key);
    }
    // STRLEN fails for all but strings.
    let replies: Vec<redis::Value> = questions.ignore_errors().query(server)?;
    let mut entries = Vec::new();
    for (key, [kind, left_ms, bytes]) in keys.iter().zip(replies.as_chunks().0) {
        let kind: String = redis::from_redis_value(kind.clone().extract_error()?)?;
        if kind == "none" {
            continue;
        }
        let number = |reply: &redis::Value| {
            if let redis::Value::Int(number @ 0..) = reply {
                Some(*number)
            } else {
                None
            }
        };
        let bytes = number(bytes).map(i64::unsigned_abs);
        let expires_at_ms = number(left_ms).map(|left| now_ms().saturating_add(left));
        let mut entry = StateEntry::new(database, key, &kind, bytes, expires_at_ms);
        let fits = bytes.is_none_or(|bytes| bytes <= StateStore::MAX_VALUE_BYTES);
        if kind == "string" && fits && needed.contains(&entry.key()) {
            let Some(value) = cmd("GET").arg(key).query(server)? else {
                continue;
            };
            entry.set_value(value);
        }
        entries.push(entry);
    }
    Ok(entries)
}
