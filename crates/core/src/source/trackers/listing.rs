//! The text that stands for a tracker's file. Each line is one record, with tabs between its cells.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

/// The first line is this, and then the tracker's name.
const HEADING: &str = "time, step, epoch, name and value of each metric, from ";
/// A stream lists about this much at once, since each read costs its reader more than a line.
const BATCH_BYTES: usize = 16 << 10;

/// Who wrote a file. Scan files hold these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
pub(crate) enum Tracker {
    TensorBoard,
    #[strum(serialize = "W&B")]
    Wandb,
    #[strum(serialize = "MLflow")]
    Mlflow,
    #[strum(serialize = "Hugging Face Trainer")]
    Trainer,
}

impl Tracker {
    /// The tracker whose listing begins with this line.
    pub(crate) fn of_heading(line: &[u8]) -> Option<Self> {
        let name = str::from_utf8(line.strip_prefix(HEADING.as_bytes())?).ok()?;
        name.parse().ok()
    }
}

/// Which end of a metric's range a run strives for. Scan files hold these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Aim {
    Min,
    Max,
}

/// How a tracker says that a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Fate {
    Finished,
    Failed,
    Interrupted,
}

/// When a value was logged. NaN stands for what the tracker does not say.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub time: f64,
    pub step: f64,
    pub epoch: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Record<'a> {
    Name(&'a str),
    Id(&'a str),
    /// The user has deleted the run.
    Deleted,
    Setting {
        name: &'a str,
        value: &'a str,
    },
    /// The run keeps its best value of this metric.
    Selects {
        label: &'a str,
        aim: Option<Aim>,
    },
    PlannedSteps(f64),
    /// The run came to this step, whether or not it logged a value there.
    ReachedStep(u64),
    /// The steps may only count the calls of the logger.
    StepsCountCalls,
    Value {
        moment: Moment,
        label: &'a str,
        value: f64,
    },
    End {
        fate: Fate,
        words: &'a str,
    },
    /// Some of the file could not be read, for this reason.
    Gap(&'a str),
}

impl<'a> Record<'a> {
    pub(crate) fn parse(line: &'a str) -> Option<Self> {
        let mut ends = memchr::memchr_iter(b'\t', line.as_bytes());
        let mut start = 0;
        // `split` takes several times as long for each cell.
        let mut next = || {
            let end = ends.next().unwrap_or(line.len());
            let cell = line.get(start..end).unwrap_or_default();
            start = end + 1;
            cell
        };
        Some(match next() {
            "name" => Self::Name(next()),
            "id" => Self::Id(next()),
            "deleted" => Self::Deleted,
            "setting" => Self::Setting {
                name: next(),
                value: next(),
            },
            "selects" => Self::Selects {
                label: next(),
                aim: next().parse().ok(),
            },
            "planned steps" => Self::PlannedSteps(next().parse().ok()?),
            "reached step" => Self::ReachedStep(next().parse().ok()?),
            "steps count calls" => Self::StepsCountCalls,
            "end" => Self::End {
                fate: next().parse().ok()?,
                words: next(),
            },
            "gap" => Self::Gap(next()),
            time => Self::Value {
                moment: Moment {
                    time: stated_in(time)?,
                    step: stated_in(next())?,
                    epoch: stated_in(next())?,
                },
                label: next(),
                value: fast_float2::parse(next()).ok()?,
            },
        })
    }

    fn write(self, out: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Name(name) => writeln!(out, "name\t{}", cell(name)),
            Self::Id(id) => writeln!(out, "id\t{}", cell(id)),
            Self::Deleted => writeln!(out, "deleted"),
            Self::Setting { name, value } => {
                writeln!(out, "setting\t{}\t{}", cell(name), cell(value))
            }
            Self::Selects { label, aim } => {
                let aim: &str = aim.map_or("", Into::into);
                writeln!(out, "selects\t{}\t{aim}", cell(label))
            }
            Self::PlannedSteps(steps) => writeln!(out, "planned steps\t{steps}"),
            Self::ReachedStep(step) => writeln!(out, "reached step\t{step}"),
            Self::StepsCountCalls => writeln!(out, "steps count calls"),
            Self::End { fate, words } => {
                writeln!(out, "end\t{}\t{}", <&str>::from(fate), cell(words))
            }
            Self::Gap(reason) => writeln!(out, "gap\t{}", cell(reason)),
            Self::Value {
                moment,
                label,
                value,
            } => {
                for number in [moment.time, moment.step, moment.epoch] {
                    match number.is_finite() {
                        true => write_number(number, out),
                        false => out.push(b'-'),
                    }
                    out.push(b'\t');
                }
                out.extend_from_slice(cell(label).as_bytes());
                out.push(b'\t');
                write_number(value, out);
                out.write_all(b"\n")
            }
        }
    }
}

/// Writes the shortest digits that give the same number again.
fn write_number(number: f64, out: &mut Vec<u8>) {
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format(number).as_bytes();
    out.extend_from_slice(digits.strip_suffix(b".0").unwrap_or(digits));
}

fn stated_in(cell: &str) -> Option<f64> {
    match cell {
        "-" => Some(f64::NAN),
        _ => fast_float2::parse(cell)
            .ok()
            .filter(|number: &f64| number.is_finite()),
    }
}

/// A text that neither ends its cell nor its line, and is far below the limit of a line.
fn cell(text: &str) -> Cow<'_, str> {
    const MAX_BYTES: usize = 4096;
    let text = &text[..text.floor_char_boundary(MAX_BYTES)];
    match text.contains(char::is_control) {
        true => text.replace(char::is_control, " ").into(),
        false => text.into(),
    }
}

/// The lines that have been written and not yet read.
pub(in crate::source) struct Listing(io::Cursor<Vec<u8>>);

impl Listing {
    pub(super) fn new(tracker: Tracker) -> Self {
        let heading = format!("{HEADING}{}\n", <&str>::from(tracker));
        Self(io::Cursor::new(heading.into()))
    }

    pub(super) fn add(&mut self, record: Record) {
        // Writing to memory does not fail.
        _ = record.write(self.0.get_mut());
    }

    /// Adds empty lines, so that the next record is on this line. Nothing may have been read yet.
    pub(super) fn skip_to_line(&mut self, line: u64) {
        let text = self.0.get_mut();
        let next_line = memchr::memchr_iter(b'\n', text).count() as u64 + 1;
        text.extend((next_line..line).map(|_| b'\n'));
    }

    pub(super) fn add_setting(&mut self, name: &str, value: &str) {
        self.add(Record::Setting { name, value });
    }
}

impl Read for Listing {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(out)?;
        if self.0.position() == self.0.get_ref().len() as u64 {
            self.0.get_mut().clear();
            self.0.set_position(0);
        }
        Ok(count)
    }
}

/// A file that is turned into a listing bit by bit, so that it is never held whole.
pub(in crate::source) trait Lister {
    /// Lists some more of the file, and tells whether there was any.
    fn list_more(&mut self, listing: &mut Listing) -> io::Result<bool>;
}

/// The listing of a [`Lister`] as a stream.
pub(in crate::source) struct Streamed<L> {
    pub lister: L,
    listing: Listing,
    /// Why the lister stopped. It is given once the lines before it have been read.
    failure: Option<io::Error>,
}

impl<L> Streamed<L> {
    pub(super) fn new(tracker: Tracker, lister: L) -> Self {
        Self {
            lister,
            listing: Listing::new(tracker),
            failure: None,
        }
    }
}

impl<L: Lister> Read for Streamed<L> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.listing.read(out)?;
        if count > 0 || out.is_empty() {
            return Ok(count);
        }
        while self.failure.is_none() && self.listing.0.get_ref().len() < BATCH_BYTES {
            match self.lister.list_more(&mut self.listing) {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => self.failure = Some(error),
            }
        }
        match self.listing.read(out)? {
            0 => self.failure.take().map_or(Ok(0), Err),
            count => Ok(count),
        }
    }
}
