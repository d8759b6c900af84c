//! Opens compressed files and archives, down to the files inside.

use std::fmt::Display;
use std::io::{self, Read, Seek};

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;
use joblens_report::text::file_name;

use super::limits::{Budget, ExpansionLimit, OverLimit, PipeBudget, TOO_EXPANDED, TarEntryLimit};
use super::zstd::ZstdFrames;
use super::{
    Cursor, Input, Opener, Problem, ProblemKind, encoding, notebook, parquet, tensorboard, text,
};

/// The bytes of a file that are enough to tell its kind.
const HEAD_BYTES: usize = 64 << 10;
const MAX_NESTING: u32 = 8;
const MAX_MEMBERS: u64 = 200_000;
/// The index of a zip or Parquet file is at its end, so one inside a stream is held in memory.
const MAX_HELD_BYTES: u64 = 512 << 20;

/// Formats that people may drop and joblens does not read, each by its first bytes.
const FOREIGN_FORMATS: [(&[u8], &str); 4] = [
    (b"\xfd7zXZ", "xz"),
    (b"BZh91AY", "bzip2"),
    (b"7z\xbc\xaf", "7z"),
    (b"%PDF-", "PDF"),
];

/// One unpacked file. A text is UTF-8, but for the bytes that could not be decoded.
pub(crate) struct Member<'a> {
    pub path: &'a str,
    pub head: &'a [u8],
    /// All of the file, the head included.
    pub stream: &'a mut dyn Read,
    /// Set when the file is the input itself, byte for byte, and so can be read at any offset.
    pub plain_size: Option<u64>,
    /// It came through a decoder, which put U+FFFD for what it could not decode.
    pub is_decoded: bool,
}

impl Member<'_> {
    pub(crate) fn head_is_whole(&self) -> bool {
        self.head.len() < HEAD_BYTES
    }
}

/// A file, or a path and the reason why it cannot be opened.
pub(crate) type Found<'a> = Result<Member<'a>, (&'a str, Problem)>;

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
    };
    let level = Level {
        depth: 0,
        plain_size: None,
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
    Tar,
    /// A TensorBoard event file, which is read as a table of text.
    Events,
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
        const TAR_MAGIC_AT: usize = 257;
        Some(match head {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Indexed(Indexed::Zip),
            [b'P', b'A', b'R', b'1', ..] => Self::Indexed(Indexed::Parquet),
            _ if tensorboard::is_event_file(head) => Self::Events,
            _ if head.get(TAR_MAGIC_AT..)?.starts_with(b"ustar") => Self::Tar,
            _ => return None,
        })
    }
}

/// What is known of a stream from the containers around it.
#[derive(Clone, Copy)]
struct Level {
    depth: u32,
    plain_size: Option<u64>,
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
}

impl Walker<'_> {
    fn report(&mut self, path: &str, outcome: Outcome) {
        if let Err(problem) = outcome {
            (self.visit)(Err((path, problem)));
        }
    }

    /// Opens the input itself, in which an index at the end can be reached without holding it all.
    fn open_file(&mut self, path: &str, file: &mut Cursor, level: Level) -> Outcome {
        let mut magic = [0; 4];
        let container = file
            .read_exact(&mut magic)
            .ok()
            .and_then(|()| Container::detect(&magic));
        file.rewind()?;
        match container {
            Some(Container::Indexed(indexed)) => self.open_indexed(path, indexed, file, level),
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
        match Container::detect(&head) {
            Some(Container::Gzip) => {
                self.open(path, &mut MultiGzDecoder::new(whole), level.inner())
            }
            Some(Container::Zstd) => self.open(path, &mut ZstdFrames::new(whole), level.inner()),
            Some(Container::Tar) => self.open_tar(path, &mut whole, level),
            Some(Container::Events) => self.open(
                path,
                &mut tensorboard::Scalars::new(whole),
                level.converted(),
            ),
            Some(Container::Indexed(indexed)) => {
                self.open_indexed(path, indexed, &mut held_in_memory(whole)?, level)
            }
            None if notebook::is_notebook(&head) => {
                let outputs = notebook::outputs(held_in_memory(whole)?)?;
                self.open(path, &mut outputs.as_slice(), level.converted())
            }
            None => {
                let member = Member {
                    path,
                    head: &head,
                    stream: &mut whole,
                    plain_size: level.plain_size,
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
            is_decoded: true,
        })
    }

    fn visit_text(&mut self, member: Member) -> Outcome {
        if text::is_binary(member.head) {
            return Err(Problem::unsupported(
                "it is binary, in no format that joblens reads",
            ));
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

    fn open_zip(&mut self, path: &str, source: &mut dyn Seekable, level: Level) -> Outcome {
        let mut archive = zip::ZipArchive::new(source).map_err(|error| damaged("zip", error))?;
        let members_before = self.members;
        for index in 0..archive.len() {
            let name = match archive.by_index_data(index) {
                // Windows writes names in its own encoding, where the format has that of DOS.
                Ok(entry) if level.encoding != UTF_8 => member_name(entry.name_raw(), level),
                _ => archive
                    .name_for_index(index)
                    .and_then(Result::ok)
                    .unwrap_or_default()
                    .into_owned(),
            };
            if name.ends_with('/') || is_macos_clutter(&name) {
                continue;
            }
            let member = self.count_member(path, &name)?;
            if self.is_wanted(&member) {
                let outcome = match archive.by_index(index) {
                    Ok(mut entry) => self.open(&member, &mut entry, level.inner()),
                    Err(error) => Err(io::Error::from(error).into()),
                };
                self.report(&member, outcome);
            }
        }
        self.require_members(members_before)
    }

    fn open_tar(&mut self, path: &str, stream: &mut dyn Read, level: Level) -> Outcome {
        let members_before = self.members;
        let limit = TarEntryLimit::new();
        for entry in tar::Archive::new(limit.applied_to(stream)).entries()? {
            let mut entry = entry.map_err(|error| damaged("tar", error))?;
            limit.allow_member(entry.size());
            let name = member_name(&entry.path_bytes(), level);
            let kind = entry.header().entry_type();
            if kind.is_dir() || kind.is_pax_global_extensions() || is_macos_clutter(&name) {
                continue;
            }
            let member = self.count_member(path, &name)?;
            if !self.is_wanted(&member) {
                continue;
            }
            if !kind.is_file() && !kind.is_gnu_sparse() {
                let advice = "it is a link or a device; pack with `tar -h` to include its content";
                self.report(&member, Err(Problem::unsupported(advice)));
                continue;
            }
            let outcome = self.open(&member, &mut entry, level.inner());
            self.report(&member, outcome);
            if self.wanted.is_some() {
                break;
            }
        }
        self.require_members(members_before)
    }

    /// Counts one more member against the limits, and gives its path.
    fn count_member(&mut self, archive: &str, name: &str) -> Result<String, Problem> {
        self.members += 1;
        if self.members > MAX_MEMBERS {
            return Err(Problem::over_limit(
                "the rest was not read, as it has over 200,000 members",
            ));
        }
        if self.budget.is_spent() {
            return Err(Problem::over_limit(format!(
                "the rest was not read, as {TOO_EXPANDED}"
            )));
        }
        let name = name.trim_start_matches("./").trim_start_matches('/');
        Ok(format!("{archive}/{name}"))
    }

    fn is_wanted(&self, member: &str) -> bool {
        self.wanted
            .is_none_or(|wanted| super::is_within(wanted, member))
    }

    fn require_members(&self, members_before: u64) -> Outcome {
        if self.members == members_before {
            return Err(Problem::unsupported("the archive holds no files"));
        }
        Ok(())
    }
}

fn held_in_memory(stream: impl Read) -> Result<io::Cursor<Vec<u8>>, Problem> {
    let mut bytes = Vec::new();
    let length = stream.take(MAX_HELD_BYTES + 1).read_to_end(&mut bytes)?;
    if length as u64 > MAX_HELD_BYTES {
        let message = "a zip or Parquet file inside an archive or a pipe may be 512 MiB at most";
        return Err(Problem::over_limit(message));
    }
    Ok(io::Cursor::new(bytes))
}

/// A name that is UTF-8 stays so, since the encoding was chosen for the files' contents.
fn member_name(bytes: &[u8], level: Level) -> String {
    if level.encoding == UTF_8 || str::from_utf8(bytes).is_ok() {
        return encoding::escaped_name(bytes);
    }
    let (name, _) = level.encoding.decode_without_bom_handling(bytes);
    name.into()
}

fn damaged(format: &str, error: impl Display) -> Problem {
    Problem::damaged(format!(
        "the {format} archive is cut short or damaged ({error})"
    ))
}

fn is_macos_clutter(name: &str) -> bool {
    name.starts_with("__MACOSX/") || file_name(name).starts_with("._")
}
