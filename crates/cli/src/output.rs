//! Writes results, whole or not at all, and never over an input.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Error, Result, bail};
use flate2::Compression;
use flate2::write::GzEncoder;
use joblens_report::text::printable;

use crate::inputs::Input;

/// Between the name of a file and the random end of its draft's.
pub(crate) const DRAFT: &str = ".draft-";

pub(crate) fn warn(message: &str) {
    // Where standard error is closed or full there is nobody to tell.
    let _ = writeln!(io::stderr(), "joblens: {}", printable(message));
}

pub(crate) fn print(text: &str) -> Result<()> {
    print_with(|out| out.write_all(text.as_bytes()))
}

/// A closed pipe is said but is no error, so that a gate's exit code still stands.
pub(crate) fn print_with(content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    match buffered(io::stdout().lock(), content) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            warn("standard output was closed before the end")
        }
        written => written.context("could not write to standard output")?,
    }
    Ok(())
}

/// To a file, gzipped if it ends in `.gz`, or for `-` to standard output.
pub(crate) fn write(
    path: &Path,
    inputs: &[Input],
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if path == Path::new("-") {
        return print_with(content);
    }
    let failed = |error| Error::new(error).context(format!("could not write {}", path.display()));
    let target = match path.canonicalize() {
        // A device or a pipe must be written to, not replaced.
        _ if path.metadata().is_ok_and(|metadata| !metadata.is_file()) => {
            return File::create(path)
                .and_then(|device| buffered(device, content))
                .map_err(failed);
        }
        Ok(existing) => {
            let is_same = |path: &Path| path.canonicalize().is_ok_and(|real| real == existing);
            if inputs
                .iter()
                .filter_map(Input::file)
                .any(|input| is_same(&input.path))
            {
                bail!(
                    "{} is one of the inputs; choose another output",
                    path.display()
                );
            }
            existing
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => path.into(),
        Err(error) => return Err(failed(error)),
    };
    let is_packed = path.extension().is_some_and(|extension| extension == "gz");
    let written = replace(&target, |draft| match is_packed {
        true => {
            let mut packer = GzEncoder::new(draft, Compression::default());
            buffered(&mut packer, content).and_then(|()| packer.try_finish())
        }
        false => buffered(draft, content),
    });
    written.map_err(failed)
}

/// Writes a draft beside the file, and gives it the file's name and permissions once all of it is on the disk.
pub(crate) fn replace(
    path: &Path,
    content: impl FnOnce(&File) -> io::Result<()>,
) -> io::Result<()> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    // A name may be too long to add to.
    let name: String = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .chars()
        .take(60)
        .collect();
    // Made like any other file, since a temporary one would be private to its owner.
    let draft = tempfile::Builder::new()
        .prefix(&(name + DRAFT))
        .make_in(folder, |path| File::create_new(path))?;
    if let Ok(metadata) = path.metadata() {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    content(draft.as_file())?;
    // A network file system may tell of a full disk no sooner than this.
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    // Makes the name outlast a power cut. The file is in place even where a folder cannot be synced.
    File::open(folder)
        .and_then(|folder| folder.sync_all())
        .or(Ok(()))
}

fn buffered(
    out: impl Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    content(&mut out).and_then(|()| out.flush())
}
