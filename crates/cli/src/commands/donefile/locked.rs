//! Adds to a file so that writers take turns, and a reader sees all of an addition or none.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::output;

/// The donefile cannot carry the lock, since it is replaced, so this file beside it does. It is
/// never removed, because that would let two writers in.
pub(crate) const LOCK_FILE: &str = ".joblens.lock";

pub(super) struct Locked {
    path: PathBuf,
    content: Option<Vec<u8>>,
    /// The system releases it when the process ends, however that happens.
    _lock: File,
}

impl Locked {
    /// Waits until no other writer has the lock, and then reads the file.
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        // A link is written through, not replaced.
        let path = if path.is_symlink() {
            path.canonicalize()?
        } else {
            path.into()
        };
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let lock_path = folder.join(LOCK_FILE);
        // Another user's lock file can still be locked, though not written.
        let lock = File::options()
            .write(true)
            .truncate(false)
            .create(true)
            .open(&lock_path)
            .or_else(|error| File::open(&lock_path).or(Err(error)))?;
        lock.lock()?;
        let content = match fs::metadata(&path) {
            Ok(metadata) if !metadata.is_file() => {
                return Err(io::Error::other("it is not a plain file"));
            }
            Ok(metadata) if metadata.permissions().readonly() => {
                return Err(io::Error::other("it is read-only"));
            }
            Ok(_) => Some(fs::read(&path)?),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        Ok(Self {
            path,
            content,
            _lock: lock,
        })
    }

    /// The file's bytes, if it exists.
    pub(super) fn content(&self) -> Option<&[u8]> {
        self.content.as_deref()
    }

    pub(super) fn append(self, text: &str) -> io::Result<()> {
        output::replace(&self.path, |mut draft| {
            draft.write_all(self.content().unwrap_or_default())?;
            draft.write_all(text.as_bytes())
        })
    }
}
