//! Opens compressed files and archives, down to the files inside.

mod members;
mod tar;
mod trackers;
mod xz;
mod zip;
mod zstd;

use std::io::{self, Read, Seek};

use bzip2::read::MultiBzDecoder;
use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use self::tar::TarSource;
use self::xz::XzStreams;
use self::zstd::ZstdFrames;
use super::ancillary::{self, Ancillary, Headers};
use super::limits::{Budget, ExpansionLimit, OverLimit, PipeBudget};
use super::naming::without_compressor;
use super::trackers::{mlflow, tensorboard, trainer_state, wandb};
use super::{
    Cursor, Input, Opener, Problem, ProblemKind, encoding, notebook, parquet, sqlite, text,
};

/// The bytes of a file that are enough to tell its kind.
pub(crate) const HEAD_BYTES: usize = 64 << 10;
const MAX_NESTING: u32 = 8;
/// The index of a zip or Parquet file is at its end, so one inside a stream is held in memory.
const MAX_HELD_BYTES: u64 = 512 << 20;

/// Formats that people may drop and joblens does not read, each by its first bytes.
const FOREIGN_FORMATS: [(&[u8], &str); 3] = [
    (b"7z\xbc\xaf", "7z"),
    (b"Rar!\x1a\x07", "RAR"),
    (b"\x04\x22\x4d\x18", "LZ4"),
];

/// One unpacked file. A text is UTF-8, but for the bytes that could not be decoded.
pub(crate) struct Member<'a> {
    pub path: &'a str,
    pub head: &'a [u8],
    /// All of the file, the head included.
    pub stream: &'a mut dyn Read,
    /// Set when the file is the input itself, byte for byte, and so can be read at any offset.
    pub plain_size: Option<u64>,
    /// Its size as the archive around it states it, or 0.
    pub stated_size: u64,
    /// It came through a decoder, which put U+FFFD for what it could not decode.
    pub is_decoded: bool,
}

impl Member<'_> {
    pub(crate) fn head_is_whole(&self) -> bool {
        self.head.len() < HEAD_BYTES
    }

    /// Only a file whose reader wants its bytes as they are can be binary.
    pub(crate) fn is_binary(&self) -> bool {
        text::is_binary(self.head)
    }
}

/// A file that is not given out, and the reason.
#[derive(Debug)]
pub(crate) struct Unopened<'a> {
    pub path: &'a str,
    /// Its size as the archive around it states it, or 0.
    pub bytes: u64,
    pub problem: Problem,
    /// Set if nothing is wrong, and the file is merely no input.
    pub ancillary: Option<Ancillary>,
    /// Set if it is a checkpoint.
    pub headers: Option<Headers>,
}

pub(crate) type Found<'a> = Result<Member<'a>, Unopened<'a>>;

/// An error from the host's file means that it is unreadable. Any other comes from a library that
/// unpacks it.
impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        let message = error.to_string();
        if error.get_ref().is_some_and(|inner| inner.is::<OverLimit>()) {
            Self::over_limit(message)
        } else if error.raw_os_error().is_some() {
            Self::unreadable(message)
        } else {
            Self::damaged(message)
        }
    }
}

/// Gives `visit` each file of an input, or only the one at `wanted`.
pub(super) fn walk(
    opener: Opener,
    path: &str,
    input: Input,
    wanted: Option<&str>,
    visit: &mut dyn FnMut(Found),
) {
    let size = match input {
        Input::File(file) => file.size(),
        Input::Pipe(_) => 0,
    };
    let budget = Budget::for_size(size);
    let mut walker = Walker {
        opener,
        visit,
        budget: &budget,
        members: 0,
        wanted,
        has_found_wanted: false,
    };
    let level = Level {
        depth: 0,
        plain_size: None,
        stated_size: 0,
        encoding: opener.encoding,
    };
    let outcome = match input {
        Input::Pipe(pipe) => walker.open(
            path,
            &mut PipeBudget {
                pipe,
                budget: &budget,
            },
            level,
        ),
        Input::File(file) => {
            let plain_size = Some(size);
            walker.open_file(
                path,
                &mut Cursor::buffered(file),
                Level {
                    plain_size,
                    ..level
                },
            )
        }
    };
    walker.report(path, outcome);
}

/// What wraps the files or the text inside a stream.
#[derive(Clone, Copy)]
enum Container {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
    Tar,
    /// A TensorBoard event file, which is read as a listing.
    Events,
    Wandb,
    Database,
    Indexed(Indexed),
}

/// The containers whose index is at their end.
#[derive(Clone, Copy)]
enum Indexed {
    Zip,
    /// It is read as a table of text.
    Parquet,
}

impl Container {
    fn detect(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..] if is_bzip2_block(rest) => Self::Bzip2,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Indexed(Indexed::Zip),
            [b'P', b'A', b'R', b'1', ..] => Self::Indexed(Indexed::Parquet),
            _ if tensorboard::is_event_file(head) => Self::Events,
            _ if wandb::is_run_file(head) => Self::Wandb,
            _ if sqlite::is_database(head) => Self::Database,
            _ if tar::is_tar(head) => Self::Tar,
            _ => return None,
        })
    }
}

/// Whether a block or the end of the stream comes next.
fn is_bzip2_block(bytes: &[u8]) -> bool {
    bytes.starts_with(b"1AY&SY") || bytes.starts_with(b"\x17\x72\x45\x38\x50\x90")
}

/// What is known of a stream from the containers around it.
#[derive(Clone, Copy)]
struct Level {
    depth: u32,
    plain_size: Option<u64>,
    stated_size: u64,
    encoding: &'static Encoding,
}

impl Level {
    fn inner(self) -> Self {
        Self {
            depth: self.depth + 1,
            plain_size: None,
            ..self
        }
    }

    fn member(self, stated_size: u64) -> Self {
        Self {
            stated_size,
            ..self.inner()
        }
    }

    /// The level of a table that joblens itself writes, always in UTF-8.
    fn converted(self) -> Self {
        Self {
            encoding: UTF_8,
            ..self.inner()
        }
    }
}

trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

type Outcome = Result<(), Problem>;

struct Walker<'a> {
    opener: Opener,
    visit: &'a mut dyn FnMut(Found),
    budget: &'a Budget,
    /// How many members of archives have been met.
    members: u64,
    /// The only path to open, if not all are.
    wanted: Option<&'a str>,
    has_found_wanted: bool,
}

impl Walker<'_> {
    fn report(&mut self, path: &str, outcome: Outcome) {
        if let Err(problem) = outcome {
            (self.visit)(Err(Unopened {
                path,
                bytes: 0,
                problem,
                ancillary: None,
                headers: None,
            }));
        }
    }

    /// Opens the input itself, in which an index at the end can be reached without holding it all.
    fn open_file(&mut self, path: &str, file: &mut Cursor, level: Level) -> Outcome {
        let mut head = Vec::new();
        let mut start = file.take(tar::BLOCK_BYTES as u64);
        start.read_to_end(&mut head)?;
        file.rewind()?;
        if let Some(kind) = ancillary_archive(path, &head) {
            let headers = (kind == Ancillary::Checkpoint).then(|| Headers::of_file(path, file));
            self.list_with(path, kind, level.stated_size, headers.and_then(Result::ok));
            return Ok(());
        }
        match Container::detect(&head) {
            Some(Container::Database) => self.open_database(path, file, &head, level),
            Some(Container::Indexed(indexed)) => self.open_indexed(path, indexed, file, level),
            Some(Container::Tar) => self.open_tar(path, TarSource::File(file), level),
            _ => self.open(path, file, level),
        }
    }

    fn open(&mut self, path: &str, stream: &mut dyn Read, level: Level) -> Outcome {
        if level.depth > MAX_NESTING {
            let message = format!("it is packed more than {MAX_NESTING} levels deep");
            return Err(Problem::over_limit(message));
        }
        let mut rest = ExpansionLimit::new(stream, self.budget);
        let head = rest.head(HEAD_BYTES)?;
        let mut whole = head.as_slice().chain(rest);
        if let Some(kind) = ancillary_archive(path, &head) {
            self.list_stream(path, kind, &mut whole, level.plain_size, level.stated_size);
            return Ok(());
        }
        match Container::detect(&head) {
            Some(Container::Gzip) => {
                self.open(path, &mut MultiGzDecoder::new(whole), level.inner())
            }
            Some(Container::Zstd) => self.open(path, &mut ZstdFrames::new(whole), level.inner()),
            Some(Container::Xz) => self.open(path, &mut XzStreams::new(whole), level.inner()),
            Some(Container::Bzip2) => {
                self.open(path, &mut MultiBzDecoder::new(whole), level.inner())
            }
            Some(Container::Tar) => self.open_tar(path, TarSource::Stream(&mut whole), level),
            Some(Container::Events) => {
                self.open(path, &mut tensorboard::list(whole), level.converted())
            }
            Some(Container::Wandb) => self.open_wandb(path, &mut whole, level),
            Some(Container::Database) if mlflow::may_be_mlflows(path, &head) => {
                self.open_database(path, &mut held_in_memory(whole)?, &head, level)
            }
            Some(Container::Indexed(indexed)) => {
                self.open_indexed(path, indexed, &mut held_in_memory(whole)?, level)
            }
            None if notebook::is_notebook(&head) => {
                let outputs = notebook::outputs(held_in_memory(whole)?)?;
                self.open(path, &mut outputs.as_slice(), level.converted())
            }
            None if trainer_state::is_state(&head) => {
                self.open(path, &mut trainer_state::list(whole)?, level.converted())
            }
            None if mlflow::is_meta_of_run(path, &head) => {
                self.open(path, &mut mlflow::list_meta(&head), level.converted())
            }
            None | Some(Container::Database) => {
                let member = Member {
                    path,
                    head: &head,
                    stream: &mut whole,
                    plain_size: level.plain_size,
                    stated_size: level.stated_size,
                    is_decoded: false,
                };
                self.decode(member, level.encoding)
            }
        }
    }

    /// Passes on a file that is no container: as it is if its reader wants that, or else as text.
    fn decode(&mut self, member: Member, chosen: &'static Encoding) -> Outcome {
        if (self.opener.keeps_bytes)(member.head) {
            (self.visit)(Ok(member));
            return Ok(());
        }
        if let Some(kind) = ancillary::of_file(member.path, member.head) {
            let Member {
                path,
                stream,
                plain_size,
                stated_size,
                ..
            } = member;
            self.list_stream(path, kind, stream, plain_size, stated_size);
            return Ok(());
        }
        let foreign = FOREIGN_FORMATS
            .iter()
            .find(|(magic, _)| member.head.starts_with(magic));
        if let Some((_, format)) = foreign {
            return Err(Problem::unsupported(format!(
                "joblens does not read {format} files"
            )));
        }
        let Some(encoding) = encoding::foreign(member.head, chosen) else {
            return self.visit_text(member);
        };
        let mut decoder = encoding::decoder(member.stream, encoding);
        let mut rest = ExpansionLimit::new(&mut decoder, self.budget);
        let head = rest.head(HEAD_BYTES)?;
        self.visit_text(Member {
            path: member.path,
            head: &head,
            stream: &mut head.as_slice().chain(rest),
            plain_size: None,
            stated_size: member.stated_size,
            is_decoded: true,
        })
    }

    /// Lists a file, and looks at its headers if it is a checkpoint.
    fn list_stream(
        &mut self,
        path: &str,
        kind: Ancillary,
        stream: &mut dyn Read,
        plain_size: Option<u64>,
        stated_size: u64,
    ) {
        // An archive states the size of a compressed member as it is packed.
        let is_stated = stated_size > 0 && without_compressor(path) == path;
        let size = plain_size.or(is_stated.then_some(stated_size));
        let is_checkpoint = kind == Ancillary::Checkpoint;
        let headers = is_checkpoint.then(|| Headers::of_stream(path, stream, size));
        self.list_with(path, kind, stated_size, headers.and_then(Result::ok));
    }

    fn visit_text(&mut self, member: Member) -> Outcome {
        if text::is_binary(member.head) {
            return Err(Problem::binary());
        }
        if text::has_alternate_zeros(member.head) {
            return Err(Problem::new(
                ProblemKind::Undecodable,
                "every other byte is 0; if it is UTF-16, give utf-16le or utf-16be with \
                 --encoding or in the Files tab",
            ));
        }
        (self.visit)(Ok(member));
        Ok(())
    }

    fn open_indexed(
        &mut self,
        path: &str,
        indexed: Indexed,
        source: &mut dyn Seekable,
        level: Level,
    ) -> Outcome {
        match indexed {
            Indexed::Zip => self.open_zip(path, source, level),
            Indexed::Parquet => {
                self.open(path, &mut parquet::Table::open(source)?, level.converted())
            }
        }
    }
}

/// The kind of an archive that is only listed, such as a checkpoint or a wheel.
fn ancillary_archive(path: &str, head: &[u8]) -> Option<Ancillary> {
    match Container::detect(head)? {
        Container::Tar | Container::Indexed(Indexed::Zip) => ancillary::of_archive(path, head),
        _ => None,
    }
}

/// Of a stream that is cut short this gives the start, and its reader then finds the cut.
fn held_in_memory(stream: impl Read) -> Result<io::Cursor<Vec<u8>>, Problem> {
    let mut bytes = Vec::new();
    let read = stream.take(MAX_HELD_BYTES + 1).read_to_end(&mut bytes);
    if let Err(error) = read
        && error.kind() != io::ErrorKind::UnexpectedEof
    {
        return Err(error.into());
    }
    if bytes.len() as u64 > MAX_HELD_BYTES {
        let message =
            "a zip, Parquet or SQLite file inside an archive or a pipe may be 512 MiB at most";
        return Err(Problem::over_limit(message));
    }
    Ok(io::Cursor::new(bytes))
}
