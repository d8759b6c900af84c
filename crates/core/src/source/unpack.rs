//! Opens compressed files and archives, down to the texts inside.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read, Seek};

use flate2::read::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::encoding::{Decoder, Encoding};
use super::legacy::Legacy;
use super::meter::{Earning, Metered, Rationed, allowance_for, too_far};
use super::{Cursor, Input, ReadAt, lossy, tensorboard, text};
use crate::program::recognise::{is_binary_program, is_tensors};

/// Enough of a file to tell its kind.
const HEAD: usize = 64 << 10;
const DEEPEST_NESTING: u32 = 8;
const MOST_MEMBERS: u64 = 200_000;
/// The index of a zip or Parquet file is at its end, so one inside a stream has to be held in memory.
const LARGEST_HELD: u64 = 512 << 20;
const LARGEST_TAR_HEADER: u64 = 1 << 20;

/// One text, as UTF-8 or something close to it.
pub(crate) struct Member<'a> {
    pub path: &'a str,
    pub head: &'a [u8],
    /// All of the text, head included.
    pub stream: &'a mut dyn Read,
    /// Set when the text is the input itself, byte for byte, and so can be read at any offset.
    pub plain_size: Option<u64>,
}

impl Member<'_> {
    pub(crate) fn head_is_whole(&self) -> bool {
        self.head.len() < HEAD
    }
}

/// A text, or a path and the reason why it holds none.
pub(crate) type Found<'a> = Result<Member<'a>, (&'a str, String)>;

pub(crate) fn walk(path: &str, input: Input, visit: &mut dyn FnMut(Found)) {
    walk_to(path, input, None, visit);
}

/// Opens the one text at `wanted`, which is the input or a member of it.
pub(crate) fn with_text<T>(
    path: &str,
    file: &dyn ReadAt,
    wanted: &str,
    read: impl FnOnce(Member) -> Result<T, String>,
) -> Result<T, String> {
    // Only a digest stands for files that are not under its own path.
    if !wanted.starts_with(path) {
        return Err(super::NO_LINES.into());
    }
    let (mut read, mut result) = (Some(read), Err(format!("{wanted} is no longer in {path}")));
    walk_to(path, Input::File(file), Some(wanted), &mut |found| match (found, read.take()) {
        (Ok(member), Some(read)) => result = read(member),
        (Err((_, reason)), Some(_)) => result = Err(reason),
        _ => {}
    });
    result
}

/// The start of a file that is one text, however it is packed or encoded.
pub fn read_text(input: Input, most_bytes: usize) -> Result<String, String> {
    let mut result = None;
    walk("", input, &mut |found| {
        result.get_or_insert_with(|| {
            let (member, mut bytes) = (found.map_err(|(_, reason)| reason)?, Vec::new());
            member.stream.take(most_bytes as u64).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
            Ok(lossy(&bytes).into())
        });
    });
    result.unwrap_or(Ok(String::new()))
}

/// Like `with_text`, from an offset on. A compressed text is unpacked again to get there.
pub(crate) fn from_offset(
    path: &str,
    file: &dyn ReadAt,
    wanted: &str,
    offset: u64,
    read: &mut dyn FnMut(&mut dyn Read),
) -> Result<(), String> {
    with_text(path, file, wanted, |member| {
        if member.plain_size.is_some() {
            read(&mut Cursor::at(file, offset));
        } else {
            io::copy(&mut member.stream.take(offset), &mut io::sink()).map_err(|error| error.to_string())?;
            read(member.stream);
        }
        Ok(())
    })
}

fn walk_to(path: &str, input: Input, wanted: Option<&str>, visit: &mut dyn FnMut(Found)) {
    let size = if let Input::File(file) = input { file.size() } else { 0 };
    let allowance = Cell::new(allowance_for(size));
    let mut walker = Walker { visit, allowance: &allowance, members: 0, wanted };
    match input {
        Input::Pipe(pipe) => walker.stream(path, &mut Earning { pipe, allowance: &allowance }, 0, None),
        Input::File(file) => {
            let mut cursor = Cursor::buffered(file);
            let mut magic = [0; 4];
            let has_index = cursor.read_exact(&mut magic).is_ok() && has_index_at_end(&magic);
            match cursor.rewind() {
                Ok(()) if !has_index => walker.stream(path, &mut cursor, 0, Some(size)),
                _ => walker.reporting(path, |walker| walker.seekable(path, &magic, &mut cursor, 0)),
            }
        }
    }
}

trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

fn has_binary_reader(head: &[u8]) -> bool {
    [&b"REDIS0"[..], b"VALKEY0", b"\x93NUMPY", super::SHARD_MAGIC].iter().any(|magic| head.starts_with(magic))
        || is_binary_program(head)
        || is_tensors(head)
}

/// Zip and Parquet.
fn has_index_at_end(head: &[u8]) -> bool {
    [b"PK\x03\x04", b"PK\x05\x06", b"PAR1"].iter().any(|magic| head.starts_with(*magic))
}

struct Walker<'a> {
    visit: &'a mut dyn FnMut(Found),
    /// Bytes that may still be unpacked.
    allowance: &'a Cell<u64>,
    members: u64,
    /// The only path to open, if not all are.
    wanted: Option<&'a str>,
}

impl Walker<'_> {
    fn reporting(&mut self, path: &str, work: impl FnOnce(&mut Self) -> io::Result<()>) {
        if let Err(error) = work(self) {
            (self.visit)(Err((path, error.to_string())));
        }
    }

    fn stream(&mut self, path: &str, stream: &mut dyn Read, depth: u32, plain_size: Option<u64>) {
        self.reporting(path, |walker| walker.open(path, stream, depth, plain_size));
    }

    fn open(&mut self, path: &str, stream: &mut dyn Read, depth: u32, plain_size: Option<u64>) -> io::Result<()> {
        if depth > DEEPEST_NESTING {
            return Err(io::Error::other(format!("it is packed more than {DEEPEST_NESTING} levels deep")));
        }
        let mut rest = Metered::new(stream, self.allowance);
        let head = rest.head(HEAD)?;
        let mut whole = head.as_slice().chain(rest);
        match head[..] {
            [0x1f, 0x8b, ..] => self.open(path, &mut MultiGzDecoder::new(whole), depth + 1, None),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                self.open(path, &mut ZstdFrames { source: BufReader::new(whole), frame: None }, depth + 1, None)
            }
            _ if has_index_at_end(&head) => {
                let mut bytes = Vec::new();
                if whole.take(LARGEST_HELD + 1).read_to_end(&mut bytes)? as u64 > LARGEST_HELD {
                    return Err(io::Error::other(
                        "a zip or Parquet file inside an archive or a pipe may be 512 MiB at most",
                    ));
                }
                self.seekable(path, &head, &mut io::Cursor::new(bytes), depth)
            }
            _ if tensorboard::is_event_file(&head) => {
                self.open(path, &mut tensorboard::Scalars::new(whole), depth + 1, None)
            }
            _ if has_binary_reader(&head) => {
                (self.visit)(Ok(Member { path, head: &head, stream: &mut whole, plain_size }));
                Ok(())
            }
            _ if head.get(257..262) == Some(b"ustar") => self.tar(path, &mut whole, depth),
            _ => {
                if let Some(reason) = foreign_format(&head) {
                    return Err(io::Error::other(reason));
                }
                if let Some(encoding) = Encoding::of(&head) {
                    let mut decoder = Decoder::new(&mut whole, encoding);
                    let mut rest = Metered::new(&mut decoder, self.allowance);
                    let head = rest.head(HEAD)?;
                    return self.text(Member {
                        path,
                        head: &head,
                        stream: &mut head.as_slice().chain(rest),
                        plain_size: None,
                    });
                }
                self.text(Member { path, head: &head, stream: &mut whole, plain_size })
            }
        }
    }

    fn text(&mut self, member: Member) -> io::Result<()> {
        if text::is_binary(member.head) {
            return Err(io::Error::other("it is binary, in no format that joblens reads"));
        }
        (self.visit)(Ok(member));
        Ok(())
    }

    fn member_path(&mut self, archive: &str, name: &str) -> io::Result<String> {
        self.members += 1;
        if self.members > MOST_MEMBERS {
            return Err(io::Error::other("the rest was not read, as it has over 200,000 members"));
        } else if self.allowance.get() == 0 {
            return Err(io::Error::other(format!("the rest was not read, as {}", too_far())));
        }
        Ok(format!("{archive}/{}", name.trim_start_matches("./").trim_start_matches('/')))
    }

    fn skips(&self, member: &str) -> bool {
        let holds =
            |wanted: &str| wanted.strip_prefix(member).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        self.wanted.is_some_and(|wanted| !holds(wanted))
    }

    fn seekable(&mut self, path: &str, head: &[u8], source: &mut dyn Seekable, depth: u32) -> io::Result<()> {
        match head {
            [b'P', b'A', ..] => self.open(path, &mut super::parquet::Table::open(source)?, depth + 1, None),

            _ => self.zip(path, source, depth),
        }
    }

    fn zip(&mut self, path: &str, source: &mut dyn Seekable, depth: u32) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(source).map_err(|error| damaged("zip", error))?;
        let before = self.members;
        for index in 0..archive.len() {
            let name = match archive.by_index_data(index) {
                // Chinese Windows writes names in GBK, where the format has the code page of DOS.
                Ok(entry) if Legacy::of(entry.name_raw()) == Some(Legacy::Gbk) => lossy(entry.name_raw()).into_owned(),
                _ => archive.name_for_index(index).and_then(Result::ok).unwrap_or_default().into_owned(),
            };
            if name.ends_with('/') || is_macos_clutter(&name) {
                continue;
            }
            let member = self.member_path(path, &name)?;
            if !self.skips(&member) {
                self.reporting(&member, |walker| walker.open(&member, &mut archive.by_index(index)?, depth + 1, None));
            }
        }
        self.require_members(before)
    }

    fn tar(&mut self, path: &str, stream: &mut dyn Read, depth: u32) -> io::Result<()> {
        let before = self.members;
        // The library holds a member's long name and attributes in memory, whatever their size.
        let ration = Cell::new(LARGEST_TAR_HEADER);
        for entry in tar::Archive::new(Rationed { stream, left: &ration }).entries()? {
            let mut entry = entry.map_err(|error| damaged("tar", error))?;
            ration.set(entry.size().saturating_add(LARGEST_TAR_HEADER));
            let name = lossy(&entry.path_bytes()).into_owned();
            let kind = entry.header().entry_type();
            if kind.is_dir() || kind.is_pax_global_extensions() || is_macos_clutter(&name) {
                continue;
            }
            let member = self.member_path(path, &name)?;
            if self.skips(&member) {
                continue;
            } else if kind.is_file() || kind.is_gnu_sparse() {
                self.stream(&member, &mut entry, depth + 1, None);
                if self.wanted.is_some() {
                    break;
                }
            } else {
                (self.visit)(Err((
                    &member,
                    "it is a link or a device; pack with `tar -h` to include its content".into(),
                )));
            }
        }
        self.require_members(before)
    }

    fn require_members(&self, before: u64) -> io::Result<()> {
        if self.members > before { Ok(()) } else { Err(io::Error::other("the archive holds no files")) }
    }
}

fn damaged(format: &str, error: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the {format} archive is cut short or damaged ({error})"))
}

fn is_macos_clutter(name: &str) -> bool {
    name.starts_with("__MACOSX/") || joblens_report::text::file_name(name).starts_with("._")
}

fn foreign_format(head: &[u8]) -> Option<String> {
    const KNOWN: [(&[u8], &str); 4] =
        [(b"\xfd7zXZ", "xz"), (b"BZh91AY", "bzip2"), (b"7z\xbc\xaf", "7z"), (b"%PDF-", "PDF")];
    let (_, format) = KNOWN.iter().find(|(magic, _)| head.starts_with(magic))?;
    Some(format!("joblens does not read {format} files"))
}

/// ruzstd's own reader stops after one frame; `pzstd` and `cat` make many.
struct ZstdFrames<R> {
    source: BufReader<R>,
    frame: Option<FrameDecoder>,
}

impl<R: Read> Read for ZstdFrames<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while !out.is_empty() {
            if let Some(frame) = &mut self.frame {
                while frame.can_collect() == 0 && !frame.is_finished() {
                    let strategy = BlockDecodingStrategy::UptoBytes(out.len());
                    frame.decode_blocks(&mut self.source, strategy).map_err(io::Error::other)?;
                }
                if let count @ 1.. = frame.read(out)? {
                    return Ok(count);
                }
                if frame.get_checksum_from_data().is_some_and(|sum| Some(sum) != frame.get_calculated_checksum()) {
                    return Err(io::Error::other("wrong zstd checksum"));
                }
                self.frame = None;
            }
            if self.source.fill_buf()?.is_empty() {
                break;
            }
            let mut frame = FrameDecoder::new();
            match frame.init(&mut self.source) {
                Ok(()) => self.frame = Some(frame),
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                    io::copy(&mut self.source.by_ref().take(length.into()), &mut io::sink())?;
                }
                Err(error) => return Err(io::Error::other(error)),
            }
        }
        Ok(0)
    }
}
