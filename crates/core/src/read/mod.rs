//! From an input to digests: tells each text's kind and runs its reader, over the whole or over one range.

mod crowd;
mod digest;
mod excerpt;
mod preview;
mod search;
mod sniff;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod variants;

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::Mutex;

use joblens_report::Settings;
use serde::{Deserialize, Serialize};

pub use self::crowd::Crowd;
pub(crate) use self::digest::{Content, Digest, Kind};
pub use self::excerpt::{excerpt, timed_excerpt};
pub use self::preview::preview;
pub use self::search::{Matcher, search};
use self::sniff::Plan;
pub(crate) use self::sniff::is_named_log;
use crate::source::{self, Cursor, Extent, Input, LineIndex, Member, Problems, ReadAt, for_each_line};
use crate::{checkpoints, ctr, logs, program, state, trace};

/// How files are read. Tests shrink the sizes.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    settings: &'a Settings,
    /// What this reader has seen so far.
    crowd: Option<&'a Mutex<Crowd>>,
    range_bytes: u64,
    most_rows: u64,
    detail: logs::Detail,
}

impl<'a> Options<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let (range_bytes, most_rows, detail) = if cfg!(fuzzing) {
            // So that a fuzzer's small inputs are split, folded and pooled too.
            (2 << 10, 200, logs::Detail::COARSE)
        } else {
            (32 << 20, ctr::MOST_EXACT_ROWS, logs::Detail::FULL)
        };
        Self { settings, crowd: None, range_bytes, most_rows, detail }
    }

    #[cfg(test)]
    pub(crate) fn keeping(self, most_rows: u64) -> Self {
        Self { most_rows, range_bytes: 500, ..self }
    }

    /// Makes the parts of a large run smaller. The report is the same without it.
    pub fn among(self, crowd: &'a Mutex<Crowd>) -> Self {
        Self { crowd: Some(crowd), ..self }
    }
}

/// What came of opening an input.
pub enum Opened {
    Read(Part),
    /// Too large for one core: give each range to `read_range`, in any order.
    Split(Vec<Range>),
}

/// A stretch of a plain file, with the plan that all of its stretches share.
#[derive(Clone, Serialize, Deserialize)]
pub struct Range {
    plan: Plan,
    extent: Extent,
    index: usize,
    count: usize,
}

impl Range {
    /// The bytes that `read_range` asks for, unless a very long line ends it.
    pub fn stretch(&self) -> std::ops::Range<u64> {
        self.extent.first_byte()..self.extent.likely_end()
    }
}

/// The digests of an input, or of one of its `count` ranges.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub(crate) input: String,
    pub(crate) index: usize,
    pub(crate) count: usize,
    pub(crate) digests: Vec<Digest>,
    pub(crate) shards: Vec<crate::scan::Shard>,
}

impl Part {
    fn new(input: &str, index: usize, count: usize, digests: Vec<Digest>) -> Self {
        Self { input: input.into(), index, count, digests, shards: Vec::new() }
    }

    /// Adds a problem that only the host can see. That of an archive stands beside its members.
    pub fn note(&mut self, problem: &str) {
        match self.digests.iter_mut().find(|digest| digest.path == self.input) {
            Some(digest) => digest.problems.of_file(problem),
            None => self.digests.push(Digest::unread(&self.input, 0, problem)),
        }
    }

    /// Stands for an input that could not be read at all.
    pub fn failed(path: &str, bytes: u64, reason: &str) -> Self {
        Self::new(path, 0, 1, vec![Digest::unread(path, bytes, reason)])
    }
}

/// For handing a `Part` or a `Range` to another worker of the same build.
pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).unwrap_or_default()
}

pub fn from_bytes<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, String> {
    postcard::from_bytes(bytes).map_err(|error| error.to_string())
}

pub fn open(path: &str, input: Input, options: Options) -> Opened {
    let file = if let Input::File(file) = input { Some(file) } else { None };
    let (mut part, mut ranges) = (Part::new(path, 0, 1, Vec::new()), Vec::new());
    let digests = &mut part.digests;
    source::walk(path, input, &mut |found| match found {
        Err((path, reason)) => digests.push(Digest::unread(path, 0, &reason)),
        Ok(member) if member.head.starts_with(source::SHARD_MAGIC) => {
            part.shards.push(crate::scan::read(member.path, member.stream, options.settings, digests));
        }
        Ok(member) => {
            let chosen = options.settings.files.kinds.get(member.path).map(String::as_str).and_then(Kind::from_name);
            match (sniff::plan(&member, chosen, options), member.plain_size) {
                (Err(reason), _) => digests.push(Digest::unread(member.path, 0, &reason)),
                (Ok(plan), Some(size)) if size > options.range_bytes && plan.is_by_lines() => {
                    ranges = split(&plan, size, options.range_bytes)
                }
                (Ok(plan), size) => digests.push(whole(path, member, &plan, file.filter(|_| size.is_some()), options)),
            }
        }
    });
    if !ranges.is_empty() {
        return Opened::Split(ranges);
    }
    for digest in digests.iter_mut().filter(|digest| digest.path == path) {
        digest.bytes = file.map_or(digest.bytes, ReadAt::size);
    }
    Opened::Read(part)
}

/// `plain` is the text, where that can be read a second time.
fn whole(input: &str, member: Member, plan: &Plan, plain: Option<&dyn ReadAt>, options: Options) -> Digest {
    let read = |stream: &mut dyn Read, plan: &Plan| digest(member.path, stream, plan, Extent::ALL, member.plain_size);
    let crowd = || options.crowd?.lock().ok();
    // Nearly every log of a crowd is pooled, which is cheaper while reading. A short one pools to the same bits.
    let bar = plain.and_then(|_| crowd()?.bar(input)).filter(|bar| bar.length() <= options.detail.minor);
    let mut digest = match (plan, plain, bar) {
        (Plan::Log(full), Some(file), Some(bar)) => match read(member.stream, &Plan::Log(full.coarse())) {
            follower if bar.is_ahead_of(&follower) => return follower,
            _ => read(&mut Cursor::at(file, 0), plan),
        },
        _ => read(member.stream, plan),
    };
    crowd().and_then(|mut crowd| crowd.admit(input, &mut digest));
    digest
}

fn split(plan: &Plan, size: u64, range_bytes: u64) -> Vec<Range> {
    let count = size.div_ceil(range_bytes) as usize;
    let extent = |index: usize| Extent { start: index as u64 * range_bytes, end: (index as u64 + 1) * range_bytes };
    (0..count).map(|index| Range { plan: plan.clone(), extent: extent(index), index, count }).collect()
}

pub fn read_range(path: &str, file: &dyn ReadAt, range: &Range) -> Part {
    let mut stream = Cursor::at(file, range.extent.first_byte());
    let digest = digest(path, &mut stream, &range.plan, range.extent, Some(file.size()));
    Part::new(path, range.index, range.count, vec![digest])
}

fn digest(path: &str, stream: &mut dyn Read, plan: &Plan, extent: Extent, size: Option<u64>) -> Digest {
    let mut problems = Problems::default();
    // A macro, so that each reader's `line` is inlined into a loop of its own.
    macro_rules! run {
        ($reader:expr, $content:path) => {{
            let mut reader = $reader;
            let index = for_each_line(stream, extent, size, &mut problems, |line, problems| {
                reader.line(line, problems);
                ControlFlow::Continue(())
            });
            ($content(reader.finish()), index)
        }};
    }
    let whole = |content: Result<Content, String>| content.map(|content| (content, LineIndex::default()));
    let outcome = match plan {
        Plan::Log(plan) => Ok(run!(logs::Reader::new(plan, size), Content::Log)),
        Plan::Net => Ok(run!(trace::NetReader::default(), Content::Net)),
        Plan::Predictions(plan) => Ok(run!(ctr::Reader::new(plan), Content::Predictions)),
        Plan::Donefile => Ok(run!(checkpoints::Reader::default(), Content::Donefile)),
        Plan::Dcgm(plan) => Ok(run!(trace::dcgm::Reader::new(plan), Content::Gauges)),
        Plan::Trace => {
            trace::chrome::read(stream, &mut problems).map(|(traces, index)| (Content::Traces(traces), index))
        }
        Plan::Buckets(plan) => whole(plan.read(stream, path, &mut problems).map(Box::new).map(Content::Buckets)),

        Plan::Program => whole(program::read(stream, &mut problems).map(Content::Program)),
        Plan::Tensors => whole(program::read_tensors(stream, &mut problems).map(Content::Tensors)),
        Plan::State => whole(state::read(stream, &source::plain_name(path), &mut problems).map(Content::State)),
    };
    match outcome {
        Ok((content, index)) => {
            Digest { path: path.into(), bytes: size.unwrap_or(index.bytes), index, problems, content }
        }
        Err(reason) => Digest::unread(path, size.unwrap_or(0), &reason),
    }
}
