//! What a log collector puts around every line: a time, a host, a stream's name, or JSON.
//!
//! The first lines of a file show which [`Envelope`] it has. A line without it is left as it is,
//! since a collector sees the drawings of a progress bar as one line and wraps only the first.

use jiff::Timestamp;
use jiff::civil::DateTime;
use memchr::{memchr, memmem};
use serde::{Deserialize, Serialize};

use super::text::strip_escapes;
use crate::common::clock::seconds_of;
use crate::common::pattern::pattern;

/// How many of a file's first lines show its envelope.
const LINES_JUDGED: usize = 20;
/// An envelope is on at least this percentage of them.
const MIN_PERCENT_WRAPPED: usize = 60;

/// The length of `2025-03-04T09:00:00Z`.
const MIN_TIME_LENGTH: usize = 20;
/// A time with nanoseconds and an offset is no longer than this.
const MAX_TIME_LENGTH: usize = 40;
/// The length of `Mar  4 09:00:00`.
const SYSLOG_TIME_LENGTH: usize = 15;
/// The digits of a Unix time in milliseconds.
const MILLISECOND_DIGITS: usize = 13;
/// A pod, a service or a log stream is named within this many bytes.
const MAX_NAME_LENGTH: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Envelope {
    /// `{"log":"text\n","stream":"stdout","time":"2025-03-04T09:00:00Z"}`
    DockerJson,
    /// `2025-03-04T09:00:00Z stdout F text`
    Cri,
    /// `Mar  4 09:00:00 host python[7]: text`, or the same with a full time.
    Syslog,
    /// `2025-03-04T09:00:00.000000+00:00 stream text`, from `aws logs tail`.
    CloudWatchTail,
    /// `1741078800000,text`, from CloudWatch's export.
    CloudWatchExport,
    /// `job<tab>step<tab>2025-03-04T09:00:00Z text`, from `gh run view --log`.
    GitHubRun,
    /// `worker-1  | text`, with or without a time before the text.
    Compose,
    /// `2025-03-04T09:00:00Z text` of kubectl, Docker and GitHub Actions, with or without the pod
    /// before it, and `[2025-03-04T09:00:00Z] text` of Jenkins.
    Time,
}

/// A line without its envelope.
pub(crate) struct Unwrapped<'a> {
    /// The pod, service or host that printed the line. It is empty if there is none.
    pub host: &'a [u8],
    /// When the collector got the line, as a Unix time. It is NaN if the envelope has none.
    pub time: f64,
    pub text: &'a [u8],
}

impl<'a> Unwrapped<'a> {
    pub(crate) fn bare(text: &'a [u8]) -> Self {
        Self {
            host: &[],
            time: f64::NAN,
            text,
        }
    }
}

impl Envelope {
    /// They are tried in this order, so the more specific ones come first.
    const ALL: [Self; 8] = [
        Self::DockerJson,
        Self::Cri,
        Self::Syslog,
        Self::CloudWatchTail,
        Self::CloudWatchExport,
        Self::GitHubRun,
        Self::Compose,
        Self::Time,
    ];

    /// The envelope of most lines of a file that begins with `head`, if they have one.
    pub(crate) fn detect(head: &[u8]) -> Option<Self> {
        let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
        let lines = head
            .split(|&byte| byte == b'\n')
            .map(<[u8]>::trim_ascii_end);
        let lines = lines.filter(|line| !line.is_empty());
        let lines: Vec<&[u8]> = lines.take(LINES_JUDGED).collect();
        let mut buffer = Vec::new();
        Self::ALL.into_iter().find(|envelope| {
            let is_wrapped = |line: &&&[u8]| envelope.open(line, &mut buffer).is_some();
            let wrapped = lines.iter().filter(is_wrapped).count();
            wrapped > 0 && wrapped * 100 >= lines.len() * MIN_PERCENT_WRAPPED
        })
    }

    /// Takes the envelope off a line. Text that must be unescaped goes to `buffer`.
    pub(crate) fn open<'a>(self, line: &'a [u8], buffer: &'a mut Vec<u8>) -> Option<Unwrapped<'a>> {
        match self {
            Self::DockerJson => docker_json(line, buffer),
            Self::Cri => cri(line),
            Self::Syslog => syslog(line, buffer),
            Self::CloudWatchTail => cloudwatch_tail(line),
            Self::CloudWatchExport => cloudwatch_export(line),
            Self::GitHubRun => leading_time(line.splitn(3, |&byte| byte == b'\t').nth(2)?),
            Self::Compose => compose(line),
            Self::Time => timed(line),
        }
    }
}

fn unix_time(text: &[u8]) -> Option<f64> {
    // This is far quicker than a failed parse, and keeps out a logger's own `2025-03-04 09:00`.
    if text.len() < MIN_TIME_LENGTH || text[10] != b'T' {
        return None;
    }
    let time: Timestamp = str::from_utf8(text).ok()?.parse().ok()?;
    Some(time.as_duration().as_secs_f64())
}

/// The text before the first `end`, which must come within `limit` bytes, and the text after it.
fn split_at_byte(text: &[u8], end: u8, limit: usize) -> Option<(&[u8], &[u8])> {
    match memchr(end, &text[..text.len().min(limit)]) {
        Some(at) => Some((&text[..at], &text[at + 1..])),
        None => (end == b' ' && text.len() < limit).then_some((text, &[])),
    }
}

/// Reads `2025-03-04T09:00:00Z text`.
fn leading_time(line: &[u8]) -> Option<Unwrapped<'_>> {
    let (time, text) = split_at_byte(line, b' ', MAX_TIME_LENGTH)?;
    Some(Unwrapped {
        time: unix_time(time)?,
        ..Unwrapped::bare(text)
    })
}

fn timed(line: &[u8]) -> Option<Unwrapped<'_>> {
    let Some(bracketed) = line.strip_prefix(b"[") else {
        return leading_time(line);
    };
    let (inside, rest) = split_at_byte(bracketed, b']', MAX_NAME_LENGTH)?;
    let rest = rest.strip_prefix(b" ").unwrap_or(rest);
    if let Some(pod) = inside.strip_prefix(b"pod/") {
        let (host, _container) = split_at_byte(pod, b'/', MAX_NAME_LENGTH)?;
        return leading_time(rest).map(|found| Unwrapped { host, ..found });
    }
    // Some CI systems name the source of the line before the time.
    let time = inside.rsplit(|&byte| byte == b' ').next()?;
    Some(Unwrapped {
        time: unix_time(time)?,
        ..Unwrapped::bare(rest)
    })
}

fn cri(line: &[u8]) -> Option<Unwrapped<'_>> {
    let found = leading_time(line)?;
    let (stream, rest) = split_at_byte(found.text, b' ', MAX_NAME_LENGTH)?;
    let (tag, text) = split_at_byte(rest, b' ', MAX_NAME_LENGTH)?;
    let is_cri = matches!(stream, b"stdout" | b"stderr") && matches!(tag, b"F" | b"P");
    is_cri.then_some(Unwrapped { text, ..found })
}

fn docker_json<'a>(line: &[u8], buffer: &'a mut Vec<u8>) -> Option<Unwrapped<'a>> {
    #[derive(Deserialize)]
    struct Entry<'a> {
        log: String,
        /// A program's own JSON lines may have the other two keys.
        #[serde(rename = "stream")]
        _stream: &'a str,
        time: &'a str,
    }
    let entry: Entry = serde_json::from_slice(line).ok()?;
    let time = unix_time(entry.time.as_bytes())?;
    strip_escapes(entry.log.as_bytes(), buffer);
    Some(Unwrapped {
        time,
        ..Unwrapped::bare(buffer.trim_ascii_end())
    })
}

/// A short syslog time has no year, and counts as one of 1970 like any other such time.
fn syslog<'a>(line: &'a [u8], buffer: &'a mut Vec<u8>) -> Option<Unwrapped<'a>> {
    let short_time = pattern!(r"^[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d ");
    let source = pattern!(r"^[A-Za-z][\w.-]* [\w.@/-]+\[\d+\]:(?: |$)");
    let found = if short_time.is_match(line) {
        Unwrapped::bare(&line[SYSLOG_TIME_LENGTH + 1..])
    } else {
        leading_time(line)?
    };
    let text = &found.text[source.find(found.text)?.end()..];
    let (host, _) = split_at_byte(found.text, b' ', MAX_NAME_LENGTH)?;
    let time = if found.time.is_nan() {
        buffer.clear();
        buffer.extend_from_slice(b"1970 ");
        buffer.extend_from_slice(&line[..SYSLOG_TIME_LENGTH]);
        let time = DateTime::strptime("%Y %b %e %H:%M:%S", &buffer).ok();
        time.map_or(f64::NAN, seconds_of)
    } else {
        found.time
    };
    Some(Unwrapped { host, time, text })
}

/// The AWS CLI writes microseconds and `+00:00`, and a stream's name has a `/` or a digit in it.
fn cloudwatch_tail(line: &[u8]) -> Option<Unwrapped<'_>> {
    let start = pattern!(r"^\S{19}(?:\.\d{6})?\+00:00 [\w.-]+/[\w./\[\]$-]+(?: |$)");
    let found = start.is_match(line).then(|| leading_time(line))??;
    let (stream, text) = split_at_byte(found.text, b' ', MAX_NAME_LENGTH)?;
    Some(Unwrapped {
        host: stream.rsplit(|&byte| byte == b'/').next()?,
        text,
        ..found
    })
}

fn cloudwatch_export(line: &[u8]) -> Option<Unwrapped<'_>> {
    // What follows the time in a table of metrics is a number.
    let start = pattern!(r"^1\d{12}[,\t](?:$|.*[A-Za-z]{2})");
    if !start.is_match(line) {
        return None;
    }
    let (digits, rest) = line.split_at(MILLISECOND_DIGITS);
    let milliseconds: f64 = fast_float2::parse(digits).ok()?;
    let text = &rest[1..];
    let unquoted = text
        .strip_prefix(b"\"")
        .and_then(|text| text.strip_suffix(b"\""));
    Some(Unwrapped {
        time: milliseconds / 1e3,
        ..Unwrapped::bare(unquoted.unwrap_or(text))
    })
}

/// Compose names a container after its service, with a number.
fn compose(line: &[u8]) -> Option<Unwrapped<'_>> {
    let start = pattern!(r"^[a-z][\w.-]*[a-z][-_]\d+ +\|(?: |$)");
    let end = start.find(line)?.end();
    let host = &line[..memmem::find(line, b" ")?];
    let counter = pattern!(r"^(?:epoch|step|iter|batch|round|fold)");
    if counter.is_match(host) {
        return None;
    }
    let text = &line[end..];
    let found = leading_time(text).unwrap_or(Unwrapped::bare(text));
    Some(Unwrapped { host, ..found })
}
