//! `joblens grep`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use joblens_core::Matcher;
use joblens_report::protocol::{Query, Searched};
use joblens_report::text::{match_rate, printable};

use crate::{inputs, warn};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Plain text, unless --regex is given
    pattern: String,
    /// Files, folders, archives, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Take the pattern for a regex
    #[arg(short = 'E', long)]
    regex: bool,
    /// Match in any letter case
    #[arg(short, long)]
    ignore_case: bool,
    /// Print at most this many lines of each file; all are counted
    #[arg(short, long, value_name = "N")]
    max_count: Option<u64>,
}

pub(crate) fn run(Arguments { pattern, paths, regex, ignore_case, max_count }: &Arguments) -> Result<ExitCode> {
    let query = Query { text: pattern.clone(), is_regex: *regex, is_case_sensitive: !ignore_case };
    let matcher = Matcher::new(&query).map_err(|reason| anyhow!(reason))?;
    let mut out = BufWriter::new(io::stdout().lock());
    let (mut matching, mut others, mut written) = (Vec::new(), Vec::new(), Ok(()));
    for input in inputs::list(paths) {
        let mut tell = |found| match found {
            Searched::Hit { .. } if written.is_err() => {}
            Searched::Hit { path, line } => {
                written = writeln!(out, "{}:{}: {}", printable(&path), line.number, line.text)
            }
            Searched::File { path, hits, problem } => {
                problem.inspect(|problem| warn(&format!("{path}: {problem}")));
                match hits {
                    Some(0) => others.push(printable(&path)),
                    Some(hits) => matching.push(format!("{} ({hits})", printable(&path))),
                    None => {}
                }
            }
        };
        let most = max_count.unwrap_or(u64::MAX);
        let opened =
            input.with_content(&mut |content| joblens_core::search(&input.name, content, &matcher, most, &mut tell));
        opened.unwrap_or_else(|error| warn(&format!("{}: {error}", input.name)));
        std::mem::replace(&mut written, Ok(())).and_then(|()| out.flush())?;
    }
    ensure!(matching.len() + others.len() > 0, "nothing could be read");
    for (title, files) in
        [("Matching", &matching), ("Not matching", &others)].into_iter().filter(|(_, files)| !files.is_empty())
    {
        writeln!(out, "\n{title}:\n  {}", files.join("\n  "))?;
    }
    writeln!(out, "\n{}", match_rate(matching.len(), matching.len() + others.len()))?;
    out.flush()?;
    Ok(if matching.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
