//! Turns the paths on the command line into files.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use joblens_core::ReadAt;
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use crate::commands::donefile::LOCK_FILE;

pub(crate) struct Input {
    /// The path as given or as walked, with forward slashes.
    pub name: String,
    pub source: Source,
}

pub(crate) enum Source {
    File {
        path: PathBuf,
        bytes: u64,
    },
    /// A named pipe, as the shell's `<(command)` makes.
    Pipe(PathBuf),
    StandardInput,
    Unreadable(String),
}

impl Input {
    /// Turns a pipe into a temporary file, which lasts as long as the result.
    pub(crate) fn spool(&mut self) -> io::Result<Option<NamedTempFile>> {
        let mut pipe: Box<dyn Read> = match &self.source {
            Source::Pipe(path) => Box::new(File::open(path)?),
            Source::StandardInput => Box::new(io::stdin()),
            Source::File { .. } | Source::Unreadable(_) => return Ok(None),
        };
        let mut copy = NamedTempFile::new()?;
        self.source = Source::File { bytes: io::copy(&mut pipe, &mut copy)?, path: copy.path().into() };
        Ok(Some(copy))
    }

    pub(crate) fn with_content(&self, read: &mut dyn FnMut(joblens_core::Input)) -> io::Result<()> {
        use joblens_core::Input as Content;
        match &self.source {
            Source::File { path, .. } => read(Content::File(&DiskFile::open(path)?)),
            Source::Pipe(path) => read(Content::Pipe(&mut File::open(path)?)),
            Source::StandardInput => read(Content::Pipe(&mut io::stdin().lock())),
            Source::Unreadable(reason) => return Err(io::Error::other(reason.clone())),
        }
        Ok(())
    }
}

pub(crate) fn name_of(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// Each file once, however many paths lead to it, so that no row counts twice.
pub(crate) fn list(paths: &[PathBuf]) -> Vec<Input> {
    let mut seen = HashSet::new();
    let mut inputs = Vec::new();
    for root in paths {
        if root == Path::new("-") {
            inputs.extend(seen.insert(root.clone()).then(|| Input { name: "-".into(), source: Source::StandardInput }));
            continue;
        }
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| {
            entry.depth() == 0 || ![".git", LOCK_FILE].iter().any(|name| entry.file_name() == *name)
        }) {
            let (path, source) = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) if entry.file_type().is_file() => {
                    let bytes = entry.metadata().map_or(0, |metadata| metadata.len());
                    (entry.path().to_owned(), Source::File { path: entry.into_path(), bytes })
                }
                Ok(entry) if entry.depth() == 0 => (root.clone(), Source::Pipe(root.clone())),
                Ok(entry) => (entry.into_path(), Source::Unreadable("it is a pipe, a socket or a device".into())),
                Err(error) => {
                    let reason =
                        error.io_error().map_or("it is a link to a folder above itself".into(), ToString::to_string);
                    (error.path().unwrap_or(root).to_owned(), Source::Unreadable(reason))
                }
            };
            if seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
                inputs.push(Input { name: name_of(&path), source });
            }
        }
    }
    inputs
}

/// For one thread: each opens its own.
pub(crate) struct DiskFile {
    file: File,
    size: u64,
}

impl DiskFile {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { size: file.metadata()?.len(), file })
    }

    /// Holds a growing file to the size that it had, so that all of its ranges agree.
    pub(crate) fn with_size(self, size: u64) -> Self {
        Self { size, ..self }
    }
}

impl ReadAt for DiskFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(offset))?;
        file.read(buffer)
    }
}
