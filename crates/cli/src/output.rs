//! Writes results, whole or not at all, and never over an input.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::inputs::{Input, Source};

/// A closed pipe is no error, so that a gate's exit code still stands.
pub(crate) fn print(text: &str) -> io::Result<()> {
    io::stdout()
        .lock()
        .write_all(text.as_bytes())
        .or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

pub(crate) fn write<T>(
    path: &Path,
    inputs: &[Input],
    content: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> Result<T> {
    if path == Path::new("-") {
        return Ok(buffered(io::stdout().lock(), content)?);
    }
    let existing = path.canonicalize().ok();
    let is_same =
        |input: &Input| matches!(&input.source, Source::File { path, .. } if path.canonicalize().ok() == existing);
    if existing.is_some() && inputs.iter().any(is_same) {
        bail!("{} is one of the inputs; choose another output", path.display());
    }
    let failed = || format!("could not write {}", path.display());
    // A device or a pipe must be written to, not replaced.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return buffered(File::create(path).with_context(failed)?, content).with_context(failed);
    }
    let target = existing.as_deref().unwrap_or(path);
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made like any other file, since a temporary one would be private to its owner.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path)).with_context(failed)?;
    let result = if path.extension().is_some_and(|extension| extension == "gz") {
        let mut packer = GzEncoder::new(&mut draft, Compression::default());
        buffered(&mut packer, content).and_then(|result| packer.try_finish().map(|()| result))
    } else {
        buffered(&mut draft, content)
    };
    let result = result.with_context(failed)?;
    draft.persist(target).with_context(failed)?;
    Ok(result)
}

fn buffered<T>(out: impl Write, content: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
    let mut out = BufWriter::new(out);
    let result = content(&mut out)?;
    out.flush().map(|()| result)
}
