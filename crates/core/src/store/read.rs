//! Reads one input into parts for the store. A host runs this on as many threads or workers as it
//! likes, and may carry the parts between them as bytes.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use joblens_report::Settings;
use joblens_report::follow::LastLine;
use serde::{Deserialize, Serialize};

use super::bookmark::{Bookmark, end_of_whole_lines};
use super::detail::{FullDetailLogs, LogRank};
use super::reading_settings::ReadingSettings;
use super::scan::{self, ScanFile};
use crate::formats::{
    self, Content, Fingerprint, Glance, Limits, Measured, ParsedFile, Plan, Refusal, SCAN_MAGIC,
    Source,
};
use crate::source::ancillary::{Ancillary, ancillary_folder_in};
use crate::source::{Extent, HEAD_BYTES, Input, Member, Problem, ReadAt, Unopened};

/// A plain file of lines that is larger than this is cut into ranges of this size.
const RANGE_BYTES: u64 = 32 << 20;
/// A fuzzer's inputs are small, and should be cut into ranges too.
const FUZZING_RANGE_BYTES: u64 = 2 << 10;

/// How inputs are read.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    settings: &'a Settings,
    /// The longest logs that this reader has seen so far.
    full_detail: Option<&'a Mutex<FullDetailLogs>>,
    /// Whether the folders in the path of an input can keep it from being read.
    heeds_folders: bool,
    /// Present if the file may grow, and will then be read further.
    following: Option<LastLine>,
    pub(crate) range_bytes: u64,
    pub(crate) limits: Limits,
}

impl<'a> Options<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            full_detail: None,
            heeds_folders: true,
            following: None,
            range_bytes: if cfg!(fuzzing) {
                FUZZING_RANGE_BYTES
            } else {
                RANGE_BYTES
            },
            limits: if cfg!(fuzzing) {
                Limits::SMALL
            } else {
                Limits::FULL
            },
        }
    }

    /// Pools a log at once if enough longer ones of its run were read, as the store would later.
    /// That makes the parts of a large run smaller, and the report is the same.
    pub fn with_detail_limit(mut self, seen: &'a Mutex<FullDetailLogs>) -> Self {
        self.full_detail = Some(seen);
        self
    }

    /// Reads an input whatever folder it lies in. This is for a host that leaves out folders as it
    /// walks, so that what the user names inside one is read.
    pub fn in_any_folder(mut self) -> Self {
        self.heeds_folders = false;
        self
    }

    /// Remembers where reading stops, for [`FileStore::read_more`](super::FileStore::read_more).
    pub fn following(mut self, last_line: LastLine) -> Self {
        self.following = Some(last_line);
        self
    }

    pub(super) fn last_line(&self) -> LastLine {
        self.following.unwrap_or(LastLine::Counts)
    }
}

/// What came of opening an input.
pub enum Opened {
    Read(Part),
    /// It is too large for one core. Give each range to [`read_range`], in any order.
    Split(Vec<Range>),
}

/// A stretch of a plain file, with the plan that all of its stretches share.
#[derive(Clone, Serialize, Deserialize)]
pub struct Range {
    plan: Plan,
    read_with: ReadingSettings,
    fingerprint: Fingerprint,
    extent: Extent,
    index: usize,
    count: usize,
    /// The first range carries it for all.
    bookmark: Option<Box<Bookmark>>,
    is_being_written: bool,
}

impl Range {
    /// The bytes that `read_range` asks for, unless a very long line ends the range.
    pub fn stretch(&self) -> std::ops::Range<u64> {
        self.extent.first_byte()..self.extent.likely_end()
    }

    /// Cuts up a range that begins with the file.
    fn split(mut self, range_bytes: u64) -> Vec<Self> {
        let mut bookmark = self.bookmark.take();
        let count = self.extent.end.div_ceil(range_bytes) as usize;
        let range = |index: usize| {
            let start = index as u64 * range_bytes;
            let end = self.extent.end.min(start + range_bytes);
            Self {
                extent: Extent { start, end },
                index,
                count,
                bookmark: bookmark.take(),
                ..self.clone()
            }
        };
        (0..count).map(range).collect()
    }
}

/// The files of an input, or one of its `count` ranges.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub(super) input: String,
    pub(super) index: usize,
    pub(super) count: usize,
    pub(super) files: Vec<OpenFile>,
    /// The scan files in the input. What they hold is among `files`.
    pub(super) scans: Vec<ScanFile>,
    pub(super) read_with: Option<ReadingSettings>,
    pub(super) is_being_written: bool,
}

/// A file that is not finished yet, with what the store must know of its past.
#[derive(Serialize, Deserialize)]
pub(super) struct OpenFile {
    pub file: ParsedFile,
    /// It gave up detail to leave room for other files. Reading it again brings that back.
    pub is_reduced: bool,
    /// The position of the scan file that it came in, among those of its input.
    pub scan: Option<usize>,
    pub bookmark: Option<Box<Bookmark>>,
}

impl From<ParsedFile> for OpenFile {
    fn from(file: ParsedFile) -> Self {
        Self {
            file,
            is_reduced: false,
            scan: None,
            bookmark: None,
        }
    }
}

impl OpenFile {
    /// The file with the unfinished line that its bookmark holds.
    pub(super) fn with_last_line(&self) -> Cow<'_, ParsedFile> {
        let bookmark = self.bookmark.as_ref();
        let Some(last_line) = bookmark.and_then(|own| own.last_line.clone()) else {
            return Cow::Borrowed(&self.file);
        };
        let mut whole = Self::from(self.file.clone());
        whole.file.append(last_line);
        if self.is_reduced {
            whole.reduce();
        }
        Cow::Owned(whole.file)
    }

    /// Pools a log's series, or folds rows of predictions into fine buckets.
    pub(super) fn reduce(&mut self) {
        match &mut self.file.content {
            Some(Content::Log(log)) => Arc::make_mut(log).coarsen(self.file.index.bytes),
            Some(Content::Predictions(rows)) => Arc::make_mut(rows).fold(),
            _ => return,
        }
        self.is_reduced = true;
    }
}

impl Part {
    fn new(input: &str, read_with: Option<ReadingSettings>) -> Self {
        Self {
            input: input.into(),
            index: 0,
            count: 1,
            files: Vec::new(),
            scans: Vec::new(),
            read_with,
            is_being_written: false,
        }
    }

    /// Stands for an input that the host could not read at all.
    pub fn failed(path: &str, bytes: u64, reason: &str) -> Self {
        let mut part = Self::new(path, None);
        part.add_unread(path, bytes, Problem::unreadable(reason));
        part
    }

    /// Stands for a folder that the host did not look into.
    pub fn folder(path: &str, kind: Ancillary) -> Self {
        let mut part = Self::new(path, None);
        part.files.push(ParsedFile::listed(path, 0, kind).into());
        part
    }

    /// Why the input itself was only listed, as `path: message`, if it was.
    pub fn skipped(&self) -> Option<String> {
        let mut files = self.files.iter().map(|open| &open.file);
        let file = files.find(|file| file.path == self.input && file.ancillary.is_some())?;
        Some(file.refusal())
    }

    /// Adds a problem that only the host can see. An archive's is listed beside its members.
    pub fn note(&mut self, reason: &str) {
        let problem = Problem::unreadable(reason);
        match self
            .files
            .iter_mut()
            .find(|open| open.file.path == self.input)
        {
            Some(open) => open.file.problems.of_file(problem),
            None => self.add_unread(&self.input.clone(), 0, problem),
        }
    }

    pub(super) fn add_unread(&mut self, path: &str, bytes: u64, problem: Problem) {
        self.files
            .push(ParsedFile::unread(path, bytes, problem).into());
    }

    /// A file that the user gave a kind must not be passed over in silence.
    fn add_unopened(&mut self, unopened: Unopened, settings: &Settings) {
        let chosen = settings.files.kinds.get(unopened.path);
        let as_expected = |kind: &Ancillary| chosen.is_none_or(|name| name == kind.name());
        let file = match unopened.ancillary.filter(as_expected) {
            Some(kind) => ParsedFile {
                glance: unopened
                    .headers
                    .map(|own| Glance::at_checkpoint(unopened.path, &own).into()),
                ..ParsedFile::listed(unopened.path, unopened.bytes, kind)
            },
            None => ParsedFile::unread(unopened.path, unopened.bytes, unopened.problem),
        };
        self.files.push(file.into());
    }

    /// `tar -r` adds a later state of a member behind the earlier, which it replaces.
    fn keep_last_states(&mut self) {
        let mut counts: HashMap<String, u32> = HashMap::new();
        for open in self.files.iter_mut().filter(|open| open.scan.is_none()) {
            let count = counts.entry(open.file.path.clone()).or_default();
            open.file.earlier_states = *count;
            *count += 1;
        }
        self.files.retain(|open| {
            let count = counts.get(&open.file.path);
            open.scan.is_some() || count == Some(&(open.file.earlier_states + 1))
        });
    }

    /// Tests and fuzzers hold the formats to this: whatever a reader makes, a scan file can hold.
    #[cfg(any(test, fuzzing))]
    pub fn assert_can_be_stored(&self) {
        for file in self.files.iter().map(|open| &open.file) {
            let Some(content) = file.content.clone() else {
                continue;
            };
            let kind = content.kind();
            let restored = kind.restore(&content.store().unwrap(), &mut Default::default());
            assert!(restored.is_some(), "a scan would refuse {}", file.path);
        }
    }

    /// Takes the range that follows. A range has exactly one file.
    pub(super) fn append(&mut self, later: Self) {
        for (open, later) in self.files.iter_mut().zip(later.files) {
            open.file.append(later.file);
        }
    }
}

/// Packs a [`Part`] or a [`Range`] for another worker of the same build.
pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).unwrap_or_default()
}

pub fn from_bytes<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, String> {
    postcard::from_bytes(bytes).map_err(|error| error.to_string())
}

/// Whether [`open`] lists a folder above this file, and reads nothing of it.
pub fn is_in_left_out_folder(path: &str) -> bool {
    ancillary_folder_in(path, |_| false).is_some()
}

/// The engine's entry point: unpacks the input at `path`, and reads each file in it by its format.
/// A large plain file is not read yet, but cut into ranges.
pub fn open(path: &str, input: Input, options: Options) -> Opened {
    if options.heeds_folders
        && let Some((folder, kind)) = ancillary_folder_in(path, |_| false)
    {
        return Opened::Read(Part {
            input: path.into(),
            ..Part::folder(folder, kind)
        });
    }
    let settings = options.settings;
    let seekable = match input {
        Input::File(file) => Some(file),
        Input::Pipe(_) => None,
    };
    let read_with = ReadingSettings::of_formats(settings).for_input(path, settings);
    let mut part = Part::new(path, Some(read_with.clone()));
    part.is_being_written = options.last_line() == LastLine::Waits;
    let mut ranges = Vec::new();
    let opener = formats::opener(settings.files.encoding.as_deref());
    opener.walk(path, input, &mut |found| {
        let member = match found {
            Ok(member) => member,
            Err(unopened) => return part.add_unopened(unopened, settings),
        };
        if member.head.starts_with(SCAN_MAGIC) {
            return scan::read_into(&mut part, member.path, member.stream);
        }
        if settings.files.removed.contains(member.path) {
            return;
        }
        let plan = match formats::plan(&member, settings, options.limits) {
            Ok(plan) => plan,
            Err(Refusal::Problem(problem)) => {
                return part.add_unread(member.path, member.stated_size, problem);
            }
            Err(Refusal::Ancillary(kind)) => {
                let mut file = ParsedFile::listed(member.path, member.stated_size, kind);
                if kind == Ancillary::Configuration {
                    file.glance = Glance::at_configuration(&member).map(Arc::new);
                }
                return part.files.push(file.into());
            }
        };
        let lines = seekable.filter(|_| member.plain_size.is_some() && plan.has_ranges());
        let (extent, bookmark) = lines
            .and_then(|file| whole_lines(path, file, &plan, options.following?))
            .unwrap_or((Extent::ALL, None));
        match lines.map(|file| file.size().min(extent.end)) {
            Some(end) if end > options.range_bytes => {
                let all = Range {
                    plan,
                    read_with: read_with.clone(),
                    fingerprint: Fingerprint::new(&member),
                    extent: Extent { start: 0, end },
                    index: 0,
                    count: 1,
                    bookmark,
                    is_being_written: part.is_being_written,
                };
                ranges = all.split(options.range_bytes);
            }
            _ => part.files.push(OpenFile {
                bookmark,
                ..read_measured(path, seekable, member, extent, &plan, options)
            }),
        }
    });
    if !ranges.is_empty() {
        return Opened::Split(ranges);
    }
    if part.files.len() > 1 {
        part.keep_last_states();
    }
    if let Some(file) = seekable {
        for open in part.files.iter_mut().filter(|open| open.file.path == path) {
            open.file.bytes = file.size();
        }
    }
    Opened::Read(part)
}

/// Reads the lines that begin in one range of the file that [`open`] cut up.
pub fn read_range(path: &str, file: &dyn ReadAt, range: &Range) -> Part {
    let parsed = ParsedFile {
        fingerprint: Some(range.fingerprint),
        ..ParsedFile::read_extent(&range.plan, path, file, range.extent)
    };
    Part {
        index: range.index,
        count: range.count,
        files: vec![OpenFile {
            bookmark: range.bookmark.clone(),
            ..parsed.into()
        }],
        is_being_written: range.is_being_written,
        ..Part::new(path, Some(range.read_with.clone()))
    }
}

/// The extent of a followed file's whole lines, and its bookmark. Gives `None` if the file is to be
/// read to its end as any other.
fn whole_lines(
    path: &str,
    file: &dyn ReadAt,
    plan: &Plan,
    last_line: LastLine,
) -> Option<(Extent, Option<Box<Bookmark>>)> {
    let has_final_plan = file.size() >= HEAD_BYTES as u64;
    if !has_final_plan && last_line == LastLine::Counts {
        return None;
    }
    let end = end_of_whole_lines(file)?;
    let bookmark = if has_final_plan {
        Some(Bookmark::new(path, file, plan, end, last_line)?.into())
    } else {
        None
    };
    Some((Extent { start: 0, end }, bookmark))
}

/// Reads a file whole, and takes its fingerprint.
fn read_measured(
    input: &str,
    seekable: Option<&dyn ReadAt>,
    member: Member,
    extent: Extent,
    plan: &Plan,
    options: Options,
) -> OpenFile {
    let fingerprint = Fingerprint::new(&member);
    if member.plain_size.is_some() {
        let mut open = read_whole(input, seekable, member, extent, plan, options);
        open.file.fingerprint = Some(fingerprint);
        return open;
    }
    let mut measured = Measured {
        stream: member.stream,
        fingerprint,
    };
    let member = Member {
        stream: &mut measured,
        ..member
    };
    let mut open = read_whole(input, seekable, member, extent, plan, options);
    if open.file.content.is_some() && !measured.fingerprint.is_cut {
        // A reader may stop before the end. A failure here is noted in the fingerprint.
        let _ = io::copy(&mut measured, &mut io::sink());
    }
    open.file.fingerprint = Some(measured.fingerprint);
    open
}

/// Reads a file in one pass, and reduces it if the reader has seen enough longer logs of its run.
fn read_whole(
    input: &str,
    seekable: Option<&dyn ReadAt>,
    member: Member,
    extent: Extent,
    plan: &Plan,
    options: Options,
) -> OpenFile {
    let (Plan::Log(log_plan), Some(full_detail)) = (plan, options.full_detail) else {
        return ParsedFile::read(plan, Source::whole(member).within(extent)).into();
    };
    // Nearly every log of a large run is pooled, which is cheaper while it is read. That gives the
    // same bits as pooling it later, as long as the full detail would have kept every value.
    let plain = seekable.filter(|_| member.plain_size.is_some());
    let cutoff = plain.and_then(|_| full_detail.lock().ok()?.cutoff(input));
    let cutoff = cutoff.filter(|cutoff| cutoff.length() <= options.limits.minor_values);
    let mut open: OpenFile = match plain.zip(cutoff) {
        Some((file, cutoff)) => {
            let pooled = ParsedFile::read(
                &Plan::Log(log_plan.coarse()),
                Source::whole(member).within(extent),
            );
            if cutoff.is_ahead_of(&pooled) {
                return OpenFile {
                    is_reduced: true,
                    ..pooled.into()
                };
            }
            ParsedFile::read_extent(plan, input, file, extent).into()
        }
        None => ParsedFile::read(plan, Source::whole(member).within(extent)).into(),
    };
    if let Some(rank) = LogRank::new(input, &open.file) {
        let last = full_detail
            .lock()
            .ok()
            .and_then(|mut seen| seen.admit(&rank));
        if last == Some(rank) {
            open.reduce();
        }
    }
    open
}
