//! The ways to open an input: all of its files, or one of them again.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};

use super::unpack::{self, Found, Member};
use super::{Cursor, Input, Problem, ReadAt, encoding, lossy};

/// The error when the lines of a file in a scan file are asked for.
pub const NO_LINES: &str = "a digest has no lines; open the original file to see them";

/// How the files inside an input are decoded.
#[derive(Clone, Copy)]
pub(crate) struct Opener {
    /// The encoding of texts without a byte order mark.
    pub(super) encoding: &'static Encoding,
    /// Says of a file's first bytes whether its reader wants them as they are. Any other file is
    /// decoded, and refused if it is not text.
    pub(super) keeps_bytes: fn(&[u8]) -> bool,
    /// How many members at the wanted path come before the one that is meant.
    pub(super) earlier_states: u32,
}

impl Opener {
    /// An absent or unknown label stands for UTF-8.
    pub(crate) fn new(encoding_label: Option<&str>, keeps_bytes: fn(&[u8]) -> bool) -> Self {
        let encoding = encoding_label.and_then(encoding::named).unwrap_or(UTF_8);
        Self {
            encoding,
            keeps_bytes,
            earlier_states: 0,
        }
    }

    /// For opening a member that `tar -r` added again, after so many earlier states of it.
    pub(crate) fn after(self, earlier_states: u32) -> Self {
        Self {
            earlier_states,
            ..self
        }
    }

    /// Gives `visit` each file of the input at `path`, or the reason why it cannot be opened.
    pub(crate) fn walk(self, path: &str, input: Input, visit: &mut dyn FnMut(Found)) {
        unpack::walk(self, path, input, None, visit);
    }

    /// Opens the one file at `wanted`, which is the input at `path` or a member of it.
    pub(crate) fn with_member<T>(
        self,
        path: &str,
        file: &dyn ReadAt,
        wanted: &str,
        read: impl FnOnce(Member) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        // Only a scan file stands for files that are not under its own path.
        if !wanted.starts_with(path) {
            return Err(Problem::unsupported(NO_LINES));
        }
        let mut read = Some(read);
        let mut result = Err(Problem::unreadable(format!(
            "{wanted} is no longer in {path}"
        )));
        unpack::walk(self, path, Input::File(file), Some(wanted), &mut |found| {
            if let Some(read) = read.take() {
                result = found.map_err(|unopened| unopened.problem).and_then(read);
            }
        });
        result
    }

    /// Like `with_member`, from an offset on. A compressed file is unpacked again to get there.
    pub(crate) fn at_offset(
        self,
        path: &str,
        file: &dyn ReadAt,
        wanted: &str,
        offset: u64,
        read: &mut dyn FnMut(&mut dyn Read),
    ) -> Result<(), Problem> {
        self.with_member(path, file, wanted, |member| {
            if member.plain_size.is_some() {
                read(&mut Cursor::at(file, offset));
            } else {
                io::copy(&mut member.stream.take(offset), &mut io::sink())?;
                read(member.stream);
            }
            Ok(())
        })
    }
}

/// The first `max_bytes` of an input that is one text, however it is packed.
pub fn read_text(input: Input, max_bytes: usize) -> Result<String, String> {
    let read = |found: Found| -> Result<String, Problem> {
        let member = found.map_err(|unopened| unopened.problem)?;
        let mut bytes = Vec::new();
        member
            .stream
            .take(max_bytes as u64)
            .read_to_end(&mut bytes)?;
        Ok(lossy(&bytes).into())
    };
    let mut first = None;
    Opener::new(None, |_| false).walk("", input, &mut |found| {
        first.get_or_insert_with(|| read(found));
    });
    Ok(first.transpose()?.unwrap_or_default())
}
