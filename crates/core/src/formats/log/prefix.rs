//! The rank and host prefixes that launchers put before each line.

use serde::{Deserialize, Serialize};

const DATE: usize = "Tue Jun 14 15:39:42 2022".len();

/// Who printed a line, as far as its prefixes say.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct ProcessId<Host = String> {
    /// pdsh's host, kubectl's pod or Ray's process. Empty if there is none.
    pub host: Host,
    /// From `srun -l`; may stand for a whole node.
    pub task: Option<u32>,
    /// From torchrun's `--tee`; counts within one host.
    pub local_rank: Option<u32>,
    pub rank: Option<u32>,
}

impl<Host> ProcessId<Host> {
    pub(crate) fn best_rank(&self) -> Option<u32> {
        self.rank.or(self.local_rank).or(self.task)
    }

    pub(super) fn with_host<Other>(&self, host: Other) -> ProcessId<Other> {
        ProcessId {
            host,
            task: self.task,
            local_rank: self.local_rank,
            rank: self.rank,
        }
    }
}

pub(super) struct Prefixed<'a> {
    pub process_id: ProcessId<&'a [u8]>,
    /// The date that mpirun writes before its tag.
    pub date: &'a [u8],
    pub body: &'a [u8],
}

/// `with_tasks`: a leading `2: ` names a task, and not a step.
#[inline(always)]
pub(super) fn split(line: &[u8], with_tasks: bool) -> Prefixed<'_> {
    let bare = Prefixed {
        process_id: ProcessId::default(),
        date: &[],
        body: line,
    };
    if may_have_prefix(line) {
        split_any(bare, with_tasks)
    } else {
        bare
    }
}

/// Most lines that have none show that in a few bytes.
#[inline(always)]
fn may_have_prefix(line: &[u8]) -> bool {
    let is_dated = line.get(DATE) == Some(&b'[');
    is_dated
        || match line {
            [b'[', b'A'..=b'Z', ..] | [b'A'..=b'Z', ..] => false,
            // A year, where mpirun has a job's number and a comma.
            [
                b'[',
                b'0'..=b'9',
                b'0'..=b'9',
                b'0'..=b'9',
                b'0'..=b'9',
                b'-' | b'/',
                ..,
            ] => false,
            _ => true,
        }
}

fn split_any(mut found: Prefixed<'_>, with_tasks: bool) -> Prefixed<'_> {
    let line = found.body;
    if with_tasks && let Some((task, rest)) = task(line) {
        (found.process_id.task, found.body) = (Some(task), rest);
    } else if let Some((host, rest)) = host(line) {
        (found.process_id.host, found.body) = (host, rest);
    } else if let Some((rank, rest)) = mpirun_tag(line) {
        (found.process_id.rank, found.body) = (Some(rank), rest);
    } else if let Some((rank, rest)) = line.get(DATE..).and_then(mpirun_tag) {
        (found.process_id.rank, found.date, found.body) = (Some(rank), &line[..DATE], rest);
    }
    while let Some((is_global, number, rest)) = torch_tag(found.body) {
        *(if is_global {
            &mut found.process_id.rank
        } else {
            &mut found.process_id.local_rank
        }) = Some(number);
        found.body = rest;
    }
    found
}

fn number(text: &[u8]) -> Option<(u32, &[u8])> {
    let length = text
        .iter()
        .take(8)
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    let value = text[..length]
        .iter()
        .fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
    (length > 0).then_some((value, &text[length..]))
}

fn after_colon(text: &[u8]) -> Option<&[u8]> {
    if text == b":" {
        Some(&[])
    } else {
        text.strip_prefix(b": ")
    }
}

/// ` 12: `
pub(super) fn task(line: &[u8]) -> Option<(u32, &[u8])> {
    let (task, rest) = number(line.trim_ascii_start())?;
    Some((task, after_colon(rest)?))
}

/// `[1,0]<stdout>:`
fn mpirun_tag(text: &[u8]) -> Option<(u32, &[u8])> {
    let (_, rest) = number(text.strip_prefix(b"[")?)?;
    let (rank, rest) = number(rest.strip_prefix(b",")?)?;
    Some((
        rank,
        rest.strip_prefix(b"]<stdout>:")
            .or_else(|| rest.strip_prefix(b"]<stderr>:"))?,
    ))
}

/// A traceback's `[rank2]: ` is a global rank. `--tee` writes `[default2]:` or `[rank2]:`, which count within a host.
fn torch_tag(text: &[u8]) -> Option<(bool, u32, &[u8])> {
    let text = text.strip_prefix(b"[")?;
    let role = [&b"rank"[..], b"default", b"trainer", b"worker"]
        .into_iter()
        .find(|role| text.starts_with(role))?;
    let (number, rest) = number(&text[role.len()..])?;
    let rest = rest.strip_prefix(b"]:")?;
    let is_global = role == b"rank" && (rest.is_empty() || rest.starts_with(b" "));
    Some((is_global, number, rest.strip_prefix(b" ").unwrap_or(rest)))
}

/// `[pod/NAME/CONTAINER] `, `(Worker pid=7) ` or `vm-07-14: `
fn host(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let until = |text: &'_ [u8], end: u8| text.iter().take(200).position(|&byte| byte == end);
    if let Some(rest) = line.strip_prefix(b"[pod/") {
        return Some((
            &rest[..until(rest, b'/')?],
            rest[until(rest, b']')? + 1..].trim_ascii_start(),
        ));
    }
    if let Some(rest) = line.strip_prefix(b"(") {
        let (name, rest) = rest.split_at(until(rest, b')')?);
        return memchr::memmem::find(name, b"pid=")
            .and(rest.strip_prefix(b") "))
            .map(|rest| (name, rest));
    }
    let length = line
        .iter()
        .take(64)
        .take_while(|&&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-'))
        .count();
    let (name, rest) = (&line[..length], after_colon(&line[length..])?);
    let is_address = name.iter().filter(|&&byte| byte == b'.').count() == 3;
    let is_counter = [
        "epoch", "step", "iter", "batch", "round", "fold", "layer", "top", "python",
    ]
    .iter()
    .any(|word| {
        name.get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
    });
    let is_name = name.first().is_some_and(u8::is_ascii_lowercase)
        && name.iter().any(u8::is_ascii_digit)
        && !is_counter;
    // `f1: 0.83` is a value, but `node1:  50%|` is a host's progress bar.
    let is_value = rest.first().is_some_and(u8::is_ascii_digit) && name.len() <= 4;
    ((is_address || is_name) && !is_value).then_some((name, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_launcher() {
        for (line, host, rank) in [
            ("[rank2]: x", "", Some(2)),
            ("[default3]:x", "", Some(3)),
            ("[default3]:[rank11]: x", "", Some(11)),
            ("  7: x", "", Some(7)),
            ("1: [rank9]: x", "", Some(9)),
            ("[1,5]<stderr>:x", "", Some(5)),
            ("Mon Feb  3 04:05:06 2025[1,4]<stdout>:x", "", Some(4)),
            ("gpu-a-03: x", "gpu-a-03", None),
            ("10.0.0.7: [rank1]: x", "10.0.0.7", Some(1)),
            (
                "(Trainer pid=71, ip=10.0.0.2) x",
                "Trainer pid=71, ip=10.0.0.2",
                None,
            ),
            ("[pod/job-worker-1/main] x", "job-worker-1", None),
        ] {
            let found = split(line.as_bytes(), true);
            assert_eq!(
                (
                    found.process_id.host,
                    found.process_id.best_rank(),
                    found.body
                ),
                (host.as_bytes(), rank, &b"x"[..]),
                "{line}"
            );
        }
    }

    #[test]
    fn labels_are_no_hosts() {
        for line in [
            "loss: 0.3",
            "f1: 0.83",
            "epoch3: loss 0.2",
            "INFO: x",
            "12:30:01 x",
            "(a) b",
        ] {
            assert_eq!(split(line.as_bytes(), true).body, line.as_bytes());
        }
    }
}
