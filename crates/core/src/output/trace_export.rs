//! The merged timeline as one Chrome trace. Arguments were never loaded, so each rank's file is read again and its
//! events are passed on with new process ids, flow ids and times.

use std::io::{self, Write};

use joblens_report::protocol::{ExportPart, ExportPlan, Selection};
use rustc_hash::FxHashMap;

use crate::analysis::trace::scene::Scene;
use crate::formats::trace::stream::{Event, Sink};
use crate::formats::trace::{PID_BLOCK, stream};
use crate::source;
use crate::source::{Problems, ReadAt, json};

/// Each rank has this many flow ids. With 8,191 ranks they still fit a JavaScript number.
const ID_BLOCK: u64 = 1 << 40;

fn quoted_string(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

fn microseconds(nanoseconds: i64) -> String {
    let (sign, whole, fraction) = (
        if nanoseconds < 0 { "-" } else { "" },
        nanoseconds.unsigned_abs() / 1000,
        nanoseconds.unsigned_abs() % 1000,
    );
    if fraction == 0 {
        format!("{sign}{whole}")
    } else {
        format!("{sign}{whole}.{fraction:03}")
    }
}

fn naming(pid: u64, name: &str) -> String {
    format!(
        r#"{{"name":"process_name","ph":"M","pid":{pid},"args":{{"name":{}}}}}"#,
        quoted_string(name)
    )
}

/// The head holds the counters, which are small and in memory. `input_of` gives the input that holds a path.
pub(crate) fn plan(
    scenes: &[Scene],
    selection: &Selection,
    input_of: &dyn Fn(&str) -> String,
) -> Result<ExportPlan, String> {
    let chosen: Vec<&Scene> = scenes
        .iter()
        .enumerate()
        .filter(|(id, _)| selection.id.is_none_or(|own| own == *id))
        .map(|(_, scene)| scene)
        .collect();
    let first = chosen
        .first()
        .ok_or("none of the files has a trace, tx or rx records, or GPU counters")?;
    let origin = chosen
        .iter()
        .map(|scene| scene.home[0])
        .min()
        .unwrap_or(0)
        .max(0)
        / 1000
        * 1000;
    let range = selection
        .span
        .map(|span| span.map(|seconds| first.time(seconds).saturating_sub(origin)));
    let (mut parts, mut ranks) = (Vec::new(), Vec::new());
    for scene in &chosen {
        for member in scene
            .members
            .iter()
            .filter(|member| selection.ranks.is_empty() || selection.ranks.contains(&member.rank))
        {
            let name = if scenes
                .iter()
                .filter(|scene| !scene.members.is_empty())
                .count()
                > 1
            {
                format!("{} {}", scene.name, member.name())
            } else {
                member.name()
            };
            let (input, path, shift) = (
                input_of(&member.path),
                member.path.clone(),
                member.shift().saturating_sub(origin),
            );
            parts.push(ExportPart {
                input,
                path,
                name,
                shift,
                range,
                from_block: member.trace.block,
                block: parts.len() as u64 + 1,
            });
            ranks.push((member.rank, member.trace.world_size));
        }
    }
    if let Some(rank) = selection
        .ranks
        .iter()
        .find(|rank| ranks.iter().all(|(other, _)| other != *rank))
    {
        return Err(format!("there is no trace of rank {rank}"));
    }
    let mut events = Vec::new();
    let mut panels: Vec<_> = Vec::new();
    for panel in chosen.iter().flat_map(|scene| &scene.panels) {
        panels.extend(
            (!panels
                .iter()
                .any(|known| std::sync::Arc::ptr_eq(known, panel)))
            .then(|| panel.clone()),
        );
    }
    for (pid, panel) in (1..PID_BLOCK).zip(&panels) {
        events.push(naming(pid, &panel.name));
        for counter in &panel.counters {
            let (name, category, key) = match panel.is_traffic {
                true => (quoted_string(&counter.name), "net", "Mbit/s"),
                false => (
                    quoted_string(&format!("{} {}", counter.owner, counter.name)),
                    "dcgm",
                    "value",
                ),
            };
            let points = counter
                .points
                .iter()
                .map(|(time, value)| (time - origin, value));
            for (time, value) in
                points.filter(|(time, _)| range.is_none_or(|[from, to]| (from..=to).contains(time)))
            {
                let time = microseconds(time);
                events.push(format!(r#"{{"name":{name},"cat":"{category}","ph":"C","pid":{pid},"tid":0,"ts":{time},"args":{{"{key}":{value}}}}}"#));
            }
        }
    }
    // Each part begins with a comma, so the head must hold an event.
    events.extend(
        parts
            .first()
            .filter(|_| panels.is_empty())
            .map(|part| naming(PID_BLOCK, &part.name)),
    );
    let ranks = serde_json::to_string(&ranks).unwrap_or_default();
    let head = format!(
        "{{\"displayTimeUnit\":\"ms\",\"baseTimeNanoseconds\":{origin},\"joblensRanks\":{ranks},\"traceEvents\":[\n{}",
        events.join(",\n")
    );
    Ok(ExportPlan {
        head,
        parts,
        tail: "\n]}\n".into(),
    })
}

struct Rewriter<'a> {
    part: &'a ExportPart,
    out: &'a mut dyn Write,
    outcome: io::Result<()>,
    /// Each process's new id, and whether it has been named.
    pids: FxHashMap<Vec<u8>, (u64, bool)>,
    /// With a range, beginnings wait here until their end shows whether they reach into it.
    open: FxHashMap<Vec<u8>, Vec<(i64, Vec<u8>)>>,
}

impl Rewriter<'_> {
    fn write(&mut self, event: &[u8]) {
        if self.outcome.is_ok() {
            self.outcome = self
                .out
                .write_all(b",\n")
                .and_then(|()| self.out.write_all(event));
        }
    }

    fn rewritten(&mut self, event: &Event, time: Option<i64>) -> Vec<u8> {
        let (block, count) = (self.part.block, self.pids.len() as u64);
        let (pid, is_named) = self
            .pids
            .entry(json::unquoted(event.pid).into())
            .or_insert((block * PID_BLOCK + count % PID_BLOCK, false));
        let names_process = event.phase == b'M' && json::unquoted(event.name) == b"process_name";
        *is_named |= names_process;
        let mut text = format!("{{\"pid\":{pid}").into_bytes();
        for (key, value) in json::fields(event.whole) {
            let replaced = match key {
                b"pid" => continue,
                b"ts" => time.map(|time| microseconds(if event.phase == b'M' { 0 } else { time })),
                b"id" | b"bind_id" if event.phase != b'C' => {
                    let id = json::whole_number(value).unwrap_or_else(|| {
                        std::hash::BuildHasher::hash_one(
                            &rustc_hash::FxBuildHasher,
                            json::unquoted(value),
                        )
                    });
                    Some((block * ID_BLOCK + id % ID_BLOCK).to_string())
                }
                b"args" if names_process && self.part.from_block.is_none() => Some(format!(
                    r#"{{"name":{}}}"#,
                    quoted_string(&format!(
                        "{}: {}",
                        self.part.name,
                        json::text_of(json::field(value, "name"))
                    ))
                )),
                _ => None,
            };
            text.extend_from_slice(b",\"");
            text.extend_from_slice(key);
            text.extend_from_slice(b"\":");
            text.extend_from_slice(
                replaced
                    .as_ref()
                    .map_or(value, |replaced| replaced.as_bytes()),
            );
        }
        text.push(b'}');
        if is_valid(&text) {
            text
        } else {
            repaired(&text, 0).into()
        }
    }
}

fn is_valid(text: &[u8]) -> bool {
    str::from_utf8(text)
        .is_ok_and(|text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok())
}

/// The same as valid JSON. What cannot be mended becomes a string, so that nothing is lost.
fn repaired(value: &[u8], depth: u32) -> String {
    match value.first() {
        _ if is_valid(value) => source::lossy(value).into(),
        Some(b'{') if depth < 8 && json::each_field(value, |_, _| ()).is_ok() => {
            let field = |(key, value): (&[u8], &[u8])| {
                format!(
                    "{}:{}",
                    quoted_string(&source::lossy(key)),
                    repaired(value, depth + 1)
                )
            };
            format!(
                "{{{}}}",
                json::fields(value)
                    .into_iter()
                    .map(field)
                    .collect::<Vec<_>>()
                    .join(",")
            )
        }
        _ => quoted_string(&json::text_of(value)),
    }
}

impl Sink for Rewriter<'_> {
    fn event(&mut self, event: &Event) -> Result<(), &'static str> {
        let is_own = self
            .part
            .from_block
            .is_none_or(|block| json::whole_number(event.pid).unwrap_or(0) / PID_BLOCK == block);
        let time = json::nanoseconds(event.time).map(|time| time.saturating_add(self.part.shift));
        if event.phase == 0 || !is_own {
            return Ok(());
        }
        let (Some([from, to]), Some(start)) =
            (self.part.range.filter(|_| event.phase != b'M'), time)
        else {
            let text = self.rewritten(event, time);
            self.write(&text);
            return Ok(());
        };
        let thread = || [json::unquoted(event.pid), b" ", json::unquoted(event.tid)].concat();
        let is_inside = match event.phase {
            b'B' => {
                let text = self.rewritten(event, time);
                self.open.entry(thread()).or_default().push((start, text));
                false
            }
            b'E' => {
                let begun = self
                    .open
                    .get_mut(&thread())
                    .and_then(Vec::pop)
                    .filter(|(begin, _)| *begin <= to && start >= from);
                begun.inspect(|(_, text)| self.write(text)).is_some()
            }
            _ => {
                start <= to
                    && start.saturating_add(json::nanoseconds(event.duration).unwrap_or(0)) >= from
            }
        };
        if is_inside {
            let text = self.rewritten(event, time);
            self.write(&text);
        }
        Ok(())
    }

    fn has_failed(&self) -> bool {
        self.outcome.is_err()
    }
}

pub fn export_part(file: &dyn ReadAt, part: &ExportPart, out: &mut dyn Write) -> io::Result<()> {
    let mut rewriter = Rewriter {
        part,
        out,
        outcome: Ok(()),
        pids: FxHashMap::default(),
        open: FxHashMap::default(),
    };
    // The trace's faults were reported when it was first read.
    crate::formats::opener(None)
        .with_member(&part.input, file, &part.path, |member| {
            Ok(stream::walk(
                member.stream,
                &mut rewriter,
                &mut Problems::default(),
            ))
        })
        .map_err(String::from)
        .map_err(|reason| io::Error::other(format!("{}: {reason}", part.path)))?;
    // A map's order differs between the page and the command line.
    let mut rest: std::collections::BTreeSet<Vec<u8>> = Default::default();
    for (pid, (new, _)) in rewriter.pids.iter().filter(|(_, (_, is_named))| !is_named) {
        rest.insert(
            naming(
                *new,
                format!("{}: {}", part.name, source::lossy(pid)).trim_end_matches([':', ' ']),
            )
            .into(),
        );
    }
    let unended = rewriter
        .open
        .drain()
        .flat_map(|(_, open)| open)
        .filter(|(start, _)| part.range.is_some_and(|[_, to]| *start <= to));
    rest.extend(unended.map(|(_, text)| text));
    rest.iter().for_each(|event| rewriter.write(event));
    rewriter.outcome
}

/// The arguments of the event at an offset, each as it is written.
pub fn arguments_at(
    file: &dyn ReadAt,
    input: &str,
    path: &str,
    offset: u64,
) -> Result<Vec<(String, String)>, String> {
    let mut text = Vec::new();
    crate::formats::opener(None).at_offset(input, file, path, offset, &mut |stream| {
        drop(io::Read::read_to_end(
            &mut io::Read::take(stream, 1 << 20),
            &mut text,
        ))
    })?;
    let shown = |text: &[u8]| source::for_report(json::text_of(text).as_bytes(), 2000);
    Ok(json::fields(json::field(&text, "args"))
        .into_iter()
        .map(|(key, value)| (shown(key), shown(value)))
        .collect())
}

pub fn export_plan(
    analysis: &crate::Analysis,
    selection: &Selection,
) -> Result<ExportPlan, String> {
    let input_of = |path: &str| {
        analysis
            .find(path)
            .map_or(path, |(input, _)| input)
            .to_owned()
    };
    plan(&analysis.traces().scenes, selection, &input_of)
}
