//! Reads one input into parts for the store. A host runs this on as many threads or workers as it
//! likes.

use std::io;
use std::sync::Arc;

use joblens_report::follow::LastLine;
use serde::{Deserialize, Serialize};

use super::bookmark::{Bookmark, end_of_whole_lines};
use super::detail::LogRank;
use super::options::Options;
use super::part::{OpenFile, Part};
use super::reading_settings::ReadingSettings;
use super::scan;
use crate::formats::{
    self, Fingerprint, Glance, Measured, ParsedFile, Plan, Refusal, SCAN_MAGIC, Source,
};
use crate::source::ancillary::{Ancillary, ancillary_folder_in};
use crate::source::{Extent, HEAD_BYTES, Input, Member, ReadAt};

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

/// Whether [`open`] lists a folder above this file, and reads nothing of it.
pub fn is_in_left_out_folder(path: &str) -> bool {
    left_out_folder(path).is_some()
}

/// The names in the path decide alone, since a reader cannot look into the folders.
fn left_out_folder(path: &str) -> Option<(&str, Ancillary)> {
    ancillary_folder_in(path, |_| false)
}

/// The engine's entry point: unpacks the input at `path`, and reads each file in it by its format.
/// A large plain file is not read yet, but cut into ranges.
pub fn open(path: &str, input: Input, options: Options) -> Opened {
    if options.heeds_folders
        && let Some((folder, kind)) = left_out_folder(path)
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
                    file.glance =
                        Glance::at_configuration(&member, &mut file.problems).map(Arc::new);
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
