//! `joblens state`.

mod live;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Error, Result, ensure};
use clap::ArgGroup;
use joblens_core::compat::session::{Query as StateQuery, Store as StateStore};
use joblens_report::text::counted;

use crate::inputs::Input;
use crate::{output, warn};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("source").args(["path", "host", "port"]).required(true).multiple(true))]
pub(crate) struct Arguments {
    /// A dump.rdb or a JSON dump, packed or not, or - for standard input
    #[arg(conflicts_with_all = ["host", "port"])]
    path: Option<PathBuf>,
    /// Ask a running server, with the password in REDISCLI_AUTH if it has one [with --port alone: localhost]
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

pub(crate) fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments {
        keys,
        edges,
        sess: session,
        variable,
        property,
        properties,
        ignore,
        minimal,
        size,
        ..
    } = arguments;
    let database = arguments.database.into();
    let query = StateQuery {
        database,
        keys,
        edges,
        session,
        variable,
        size,
        property,
        properties,
        ignore,
        minimal,
    };
    let (mut store, mut problems) = match &arguments.path {
        Some(path) => load(path, &query)?,
        None => {
            let (host, port) = (
                arguments.host.as_deref().unwrap_or("localhost"),
                arguments.port.unwrap_or(6379),
            );
            (
                live::fetch(host, port, &query).with_context(|| format!("{host}:{port}"))?,
                Vec::new(),
            )
        }
    };
    if arguments.path.is_some()
        && !arguments.expired
        && let count @ 1.. = query.drop_expired(&mut store, now_ms())
    {
        problems.push(format!(
            "left out {}; --expired keeps such keys",
            counted(count, "expired key")
        ));
    }
    problems.iter().for_each(|problem| warn(problem));
    match query.answer(&store) {
        Ok(answer) => output::print(&if arguments.json {
            answer.json(&problems)
        } else {
            answer.text()
        })?,
        Err(lack) => {
            warn(&lack);
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn load(path: &Path, query: &StateQuery) -> Result<(StateStore, Vec<String>)> {
    let input = Input::one(path);
    ensure!(
        !path.is_dir(),
        "{} is a folder; name the dump in it",
        input.name
    );
    let loaded = input.with_content(|content| StateStore::load(&input.name, content, query));
    loaded
        .with_context(|| input.name.clone())?
        .map_err(Error::msg)
}

fn now_ms() -> i64 {
    super::now().as_millis() as i64
}
