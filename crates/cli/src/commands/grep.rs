//! `joblens grep`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Error, Result, ensure};
use joblens_core::output::viewer::{self, Matcher};
use joblens_report::protocol::{Query, Searched};
use joblens_report::text::{match_rate, printable};

use super::{Encoding, exit_code};
use crate::inputs::{self, Input};
use crate::{output, warn};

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
    #[command(flatten)]
    encoding: Encoding,
}

pub(crate) fn run(
    Arguments {
        pattern,
        paths,
        regex,
        ignore_case,
        max_count,
        encoding,
    }: &Arguments,
) -> Result<ExitCode> {
    let query = Query {
        text: pattern.clone(),
        is_regex: *regex,
        is_case_sensitive: !ignore_case,
        encoding: encoding.label(),
    };
    let matcher = Matcher::new(&query).map_err(Error::msg)?;
    let (mut files, mut is_finished) = (Files::default(), false);
    output::print_with(|out| {
        for input in inputs::list(paths) {
            files.search(&input, &matcher, max_count.unwrap_or(u64::MAX), out)?;
        }
        is_finished = true;
        files.sum_up(out)
    })?;
    ensure!(!is_finished || files.count() > 0, "nothing could be read");
    Ok(exit_code(!is_finished || !files.matching.is_empty()))
}

#[derive(Default)]
struct Files {
    matching: Vec<String>,
    others: Vec<String>,
}

impl Files {
    fn count(&self) -> usize {
        self.matching.len() + self.others.len()
    }

    fn search(
        &mut self,
        input: &Input,
        matcher: &Matcher,
        most_hits: u64,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut written = Ok(());
        let mut tell = |found| match found {
            Searched::Hit { .. } if written.is_err() => {}
            Searched::Hit { path, line } => {
                written = writeln!(out, "{}:{}: {}", printable(&path), line.number, line.text)
            }
            Searched::File {
                path,
                hits,
                problem,
            } => {
                problem.inspect(|problem| warn(&format!("{path}: {problem}")));
                match hits {
                    Some(0) => self.others.push(printable(&path)),
                    Some(hits) => self.matching.push(format!("{} ({hits})", printable(&path))),
                    None => {}
                }
            }
        };
        let opened = input.with_content(|content| {
            viewer::search(&input.name, content, matcher, most_hits, &mut tell)
        });
        opened.unwrap_or_else(|error| warn(&format!("{}: {error}", input.name)));
        written.and_then(|()| out.flush())
    }

    fn sum_up(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.count() == 0 {
            return Ok(());
        }
        for (title, files) in [("Matching", &self.matching), ("Not matching", &self.others)] {
            if !files.is_empty() {
                writeln!(out, "\n{title}:\n  {}", files.join("\n  "))?;
            }
        }
        writeln!(out, "\n{}", match_rate(self.matching.len(), self.count()))
    }
}
