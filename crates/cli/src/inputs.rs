//! Turns the paths on the command line into files.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, ensure};
use joblens_core::Input as Content;
use tempfile::NamedTempFile;
use walkdir::{DirEntry, WalkDir};

use crate::commands::donefile::LOCK_FILE;
use crate::disk::Listed;
use crate::output::warn;

pub(crate) struct Input {
    /// The path as given or as walked, with forward slashes.
    pub name: String,
    pub source: Source,
}

pub(crate) enum Source {
    File(Listed),
    /// A named pipe, as the shell's `<(command)` makes.
    Pipe(PathBuf),
    StandardInput,
    Unreadable(String),
}

impl Input {
    /// For a path that must be one file or a pipe.
    pub(crate) fn one(path: &Path) -> Self {
        let source = match path.metadata() {
            _ if path == Path::new("-") => Source::StandardInput,
            Ok(metadata) if metadata.is_dir() => {
                Source::Unreadable("it is a folder; name a file in it".into())
            }
            Ok(metadata) if metadata.is_file() => Source::File(Listed::new(path.into(), &metadata)),
            Ok(_) => Source::Pipe(path.into()),
            Err(error) => Source::Unreadable(error.to_string()),
        };
        Self {
            name: name_of(path),
            source,
        }
    }

    pub(crate) fn file(&self) -> Option<&Listed> {
        if let Source::File(file) = &self.source {
            Some(file)
        } else {
            None
        }
    }

    /// Turns a pipe into a temporary file, which lasts as long as the result.
    pub(crate) fn spool(&mut self) -> Result<Option<NamedTempFile>> {
        let mut pipe: Box<dyn Read> = match &self.source {
            Source::Pipe(path) => Box::new(File::open(path).with_context(|| self.name.clone())?),
            Source::StandardInput => Box::new(io::stdin()),
            Source::File(_) | Source::Unreadable(_) => return Ok(None),
        };
        let copy =
            NamedTempFile::new().and_then(|mut copy| io::copy(&mut pipe, &mut copy).map(|_| copy));
        let copy =
            copy.with_context(|| format!("could not keep a copy of {} in TMPDIR", self.name))?;
        self.source = Self::one(copy.path()).source;
        Ok(Some(copy))
    }

    /// Warns if the file changed meanwhile.
    pub(crate) fn with_content<T>(&self, read: impl FnOnce(Content) -> T) -> io::Result<T> {
        let result = match &self.source {
            Source::File(file) => read(Content::File(&file.open()?)),
            Source::Pipe(path) => read(Content::Pipe(&mut File::open(path)?)),
            Source::StandardInput => read(Content::Pipe(&mut io::stdin().lock())),
            Source::Unreadable(reason) => return Err(io::Error::other(reason.clone())),
        };
        self.warn_of_change();
        Ok(result)
    }

    pub(crate) fn warn_of_change(&self) {
        self.file()
            .and_then(Listed::change)
            .inspect(|change| warn(&format!("{}: {change}", self.name)));
    }

    /// What `parse` makes of the text, in whatever encoding it is.
    pub(crate) fn parse<T>(
        &self,
        most_bytes: usize,
        parse: fn(&str) -> Result<T, String>,
    ) -> Result<T> {
        let parsed = || {
            let text =
                self.with_content(|content| joblens_core::read_text(content, most_bytes + 1))?;
            let text = text.map_err(Error::msg)?;
            ensure!(
                text.len() <= most_bytes,
                "it is larger than {} MiB, the limit for its kind",
                most_bytes >> 20
            );
            parse(&text).map_err(Error::msg)
        };
        parsed().with_context(|| self.name.clone())
    }
}

pub(crate) fn name_of(path: &Path) -> String {
    let parts = path
        .as_os_str()
        .as_encoded_bytes()
        .split(|byte| char::from(*byte) == MAIN_SEPARATOR);
    parts
        .map(String::from_utf8_lossy)
        .collect::<Vec<_>>()
        .join("/")
}

/// With the first reason, if there is one.
pub(crate) fn nothing_read(reason: Option<&String>) -> Error {
    anyhow!(
        "nothing could be read: {}",
        reason.map_or("there are no files", String::as_str)
    )
}

/// Each file once, however many paths lead to it, so that no row counts twice.
pub(crate) fn list(paths: &[PathBuf]) -> Vec<Input> {
    let mut seen = HashSet::new();
    let mut is_new = |path: &Path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.into()));
    let mut inputs = Vec::new();
    for root in paths {
        if !root.is_dir() || root == Path::new("-") {
            inputs.extend(is_new(root).then(|| Input::one(root)));
            continue;
        }
        let mut walk = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_wanted);
        while let Some(entry) = walk.next() {
            let path = entry
                .as_ref()
                .map_or_else(|error| error.path().unwrap_or(root), DirEntry::path)
                .to_owned();
            let source = match entry.and_then(|entry| entry.metadata()) {
                Ok(metadata) if metadata.is_dir() => {
                    // Links can lead to one folder in exponentially many ways.
                    if !is_new(&path) {
                        walk.skip_current_dir();
                    }
                    continue;
                }
                Ok(_) if !is_new(&path) => continue,
                Ok(metadata) if metadata.is_file() => {
                    Source::File(Listed::new(path.clone(), &metadata))
                }
                Ok(_) => Source::Unreadable("it is a pipe, a socket or a device".into()),
                Err(error) => Source::Unreadable(error.io_error().map_or(
                    "it is a link to a folder above itself".into(),
                    ToString::to_string,
                )),
            };
            inputs.push(Input {
                name: name_of(&path),
                source,
            });
        }
    }
    inputs
}

fn is_wanted(entry: &DirEntry) -> bool {
    entry.depth() == 0
        || ![".git", LOCK_FILE]
            .iter()
            .any(|name| entry.file_name() == *name)
}
