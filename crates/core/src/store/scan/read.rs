//! Reads a scan file, whole or not at all.

use std::io::Read;

use serde::{Deserialize, Serialize};

use super::format::{Decoder, VERSION, parse, torn};
use super::header::Header;
use super::stored::StoredFile;
use super::version_1;
use crate::formats::{Kind, ParsedFile};
use crate::source::{Problem, are_counts};
use crate::store::part::{OpenFile, Part};

/// What is known of a scan file itself.
#[derive(Serialize, Deserialize)]
pub(in crate::store) struct ScanFile {
    pub path: String,
    /// The header, or why nothing of the scan file can be used.
    pub header: Result<Header, Problem>,
    /// The paths of the files in it that this release cannot read.
    pub unread: Vec<String>,
}

/// What every release can read of a file's record.
#[derive(Deserialize)]
struct Label {
    path: String,
    bytes: u64,
}

struct Contents {
    header: Header,
    files: Vec<ParsedFile>,
    unread: Vec<String>,
}

/// Adds a scan file and the files in it to a part. One that is torn is listed as a file that could
/// not be read.
pub(in crate::store) fn read_into(part: &mut Part, path: &str, stream: &mut dyn Read) {
    let path = path.to_owned();
    match read(stream) {
        Ok(Contents {
            header,
            files,
            unread,
        }) => {
            let scan = Some(part.scans.len());
            part.files.extend(files.into_iter().map(|file| OpenFile {
                scan,
                ..file.into()
            }));
            part.scans.push(ScanFile {
                path,
                header: Ok(header),
                unread,
            });
        }
        Err(problem) => {
            part.add_unread(&path, 0, problem.clone());
            part.scans.push(ScanFile {
                path,
                header: Err(problem),
                unread: Vec::new(),
            });
        }
    }
}

fn read(stream: &mut dyn Read) -> Result<Contents, Problem> {
    let mut decoder = Decoder::new(stream)?;
    let first = decoder.required_record()?;
    let mut contents = Contents {
        header: parse_header(&first)?,
        files: Vec::new(),
        unread: Vec::new(),
    };
    let old_header: Option<version_1::Header> =
        (decoder.version == 1).then(|| parse(&first)).transpose()?;
    while let Some(record) = decoder.record()? {
        let restored = match &old_header {
            Some(header) => version_1::restore(&record, &header.vocabulary),
            None => restore(&record, &mut decoder)?,
        };
        match restored {
            Some(file) => contents.files.push(file),
            None => contents.add_unread(parse(&record)?),
        }
    }
    Ok(contents)
}

/// The file of a record and the one after it, or `None` if this release cannot read it.
fn restore(record: &[u8], decoder: &mut Decoder) -> Result<Option<ParsedFile>, Problem> {
    let mut stored: StoredFile = parse(record)?;
    let Some(kind) = stored.kind.take() else {
        return Ok(stored.restore());
    };
    let content = decoder.required_record()?;
    let with_content = |mut file: ParsedFile| {
        file.content = Some(Kind::named(&kind)?.restore(&content, &mut file.problems)?);
        Some(file)
    };
    Ok(stored.restore().and_then(with_content))
}

impl Contents {
    fn add_unread(&mut self, Label { path, bytes }: Label) {
        let bytes = if are_counts([bytes]) { bytes } else { 0 };
        let problem = Problem::damaged("its digest is faulty, or needs a later joblens");
        self.files.push(ParsedFile::unread(&path, bytes, problem));
        self.unread.push(path);
    }
}

fn parse_header(record: &[u8]) -> Result<Header, Problem> {
    let header: Header = parse(record)?;
    if header.task.number >= header.task.count {
        return Err(torn("it is of no task"));
    }
    Ok(header)
}

/// Whether a scan file is whole, and holds what one with the header `wanted` would.
pub fn is_current(stream: &mut dyn Read, wanted: &Header) -> bool {
    let check = |mut decoder: Decoder| {
        let mut found = parse_header(&decoder.required_record()?)?;
        // The next allocation has other nodes, which see the same shared files.
        if !wanted.is_local() {
            found.task.host.clone_from(&wanted.task.host);
        }
        if decoder.version != VERSION || found != *wanted {
            return Ok(false);
        }
        while decoder.record()?.is_some() {}
        Ok(true)
    };
    Decoder::new(stream).and_then(check).unwrap_or(false)
}
