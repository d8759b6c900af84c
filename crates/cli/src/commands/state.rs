//! `joblens state`.

mod live;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Error, Result, ensure};
use clap::ArgGroup;
use joblens_core::compat::session::{self, Loaded, Query};
use joblens_report::text::counted;

use crate::inputs::Input;
use crate::{clock, output, warn};

const DEFAULT_HOST: &str = "localhost";
const DEFAULT_PORT: u16 = 6379;

#[derive(clap::Args)]
#[command(group = source_group())]
pub(crate) struct Arguments {
    /// A dump.rdb or a JSON dump, packed or not, or - for standard input
    #[arg(conflicts_with_all = ["host", "port"])]
    path: Option<PathBuf>,
    /// Ask a running server, with the password in REDISCLI_AUTH if it has one
    /// [with --port alone: localhost]
    #[arg(long)]
    host: Option<String>,
    /// The server's port [with --host alone: 6379]
    #[arg(long)]
    port: Option<u16>,
    /// The number of the database
    #[arg(long, alias = "db", default_value_t = 0, value_name = "N")]
    database: u32,
    /// List the keys, as when nothing else is asked
    #[arg(short, long)]
    keys: bool,
    /// Print the edge counts
    #[arg(short, long)]
    edges: bool,
    /// Print a session object; not needed for a dump of one key
    #[arg(short, long, value_name = "KEY")]
    sess: Option<String>,
    /// Print a value, JSON or not
    #[arg(short, long, value_name = "KEY", conflicts_with = "sess")]
    variable: Option<String>,
    /// Print only this property of the object
    #[arg(short, long, value_name = "NAME")]
    property: Option<String>,
    /// Print only the names of its properties
    #[arg(long)]
    properties: bool,
    /// Leave these properties out
    #[arg(short, long, num_args = 1.., value_name = "NAME")]
    ignore: Vec<String>,
    /// Leave out parameters, gradients and multistep
    #[arg(short, long)]
    minimal: bool,
    /// Also print the stored size of the whole value
    #[arg(short = 'z', long)]
    size: bool,
    /// Keep a dump's keys that have expired by now
    #[arg(long, conflicts_with_all = ["host", "port"])]
    expired: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// A dump or a server must be named.
fn source_group() -> ArgGroup {
    ArgGroup::new("source")
        .args(["path", "host", "port"])
        .required(true)
        .multiple(true)
}

pub(crate) fn run(arguments: Arguments) -> Result<ExitCode> {
    let query = Query {
        database: arguments.database.into(),
        keys: arguments.keys,
        edges: arguments.edges,
        session: arguments.sess,
        variable: arguments.variable,
        size: arguments.size,
        property: arguments.property,
        properties: arguments.properties,
        ignore: arguments.ignore,
        minimal: arguments.minimal,
    };
    let Loaded { keyspace, problems } = match &arguments.path {
        Some(path) if arguments.expired => load_dump(path, &query)?,
        Some(path) => without_expired(load_dump(path, &query)?, &query),
        None => ask_server(arguments.host.as_deref(), arguments.port, &query)?,
    };
    for problem in &problems {
        warn(problem);
    }
    match query.answer(&keyspace) {
        Ok(answer) if arguments.json => output::print(&answer.json(&problems))?,
        Ok(answer) => output::print(&answer.text())?,
        Err(reason) => {
            warn(&reason);
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn load_dump(path: &Path, query: &Query) -> Result<Loaded> {
    let input = Input::one(path);
    let name = &input.name;
    ensure!(!path.is_dir(), "{name} is a folder; name the dump in it");
    input
        .with_content(|content| session::load(name, content, query))
        .with_context(|| name.clone())?
        .map_err(Error::msg)
}

fn without_expired(mut loaded: Loaded, query: &Query) -> Loaded {
    let count = query.drop_expired(&mut loaded.keyspace, now_ms());
    if count > 0 {
        let keys = counted(count, "expired key");
        let problem = format!("left out {keys}; --expired keeps such keys");
        loaded.problems.push(problem);
    }
    loaded
}

fn ask_server(host: Option<&str>, port: Option<u16>, query: &Query) -> Result<Loaded> {
    let host = host.unwrap_or(DEFAULT_HOST);
    let port = port.unwrap_or(DEFAULT_PORT);
    Ok(Loaded {
        keyspace: live::fetch(host, port, query).with_context(|| format!("{host}:{port}"))?,
        problems: Vec::new(),
    })
}

fn now_ms() -> i64 {
    clock::unix_now().as_millis() as i64
}
