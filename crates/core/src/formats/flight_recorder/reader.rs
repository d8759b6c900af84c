//! Picks the groups and the entries out of a dump's values.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::dump::{
    Call, Dump, Entry, Group, MAX_ENTRIES, MAX_MEMBERS, MAX_OWN_FRAMES, MAX_RANKS, MAX_WORD, State,
    Tensors, Word,
};
use crate::formats::pickle::{Tree, Value};
use crate::formats::stacks::Frame;
use crate::source::{Problem, for_report, lossy};

/// The items and the bytes of text that are read of a dump. A shared value counts at each use.
const MAX_EXPANDED_SIZE: usize = if cfg!(test) { 4_000_000 } else { 100_000_000 };

pub(super) fn read(tree: &Tree, root: Value) -> Result<Dump, Problem> {
    let mut reader = Reader {
        tree,
        dump: Dump::default(),
        expanded_size: 0,
        members: 0,
        words: FxHashMap::default(),
        groups: FxHashMap::default(),
        local_ids: FxHashMap::default(),
        calls: FxHashMap::default(),
        frames: FxHashMap::default(),
        frame_dicts: FxHashMap::default(),
    };
    let entries = tree.items(tree.field(root, "entries"));
    if entries.len() > MAX_ENTRIES {
        return Err(Problem::over_limit("it has more than 200,000 entries"));
    }
    let configs = tree.field(root, "pg_config");
    if entries.is_empty() && configs == Value::Nothing {
        return Err(Problem::unsupported(super::NO_DUMP));
    }
    for pair in tree.items(configs).chunks_exact(2) {
        reader.add_config(pair[0], pair[1])?;
    }
    reader.dump.entries.reserve_exact(entries.len());
    for entry in entries {
        reader.add_entry(*entry)?;
    }
    for pair in tree.items(tree.field(root, "pg_status")).chunks_exact(2) {
        reader.add_status(pair[0], pair[1])?;
    }
    Ok(reader.dump)
}

/// Each map leads to a position in the dump.
struct Reader<'a> {
    tree: &'a Tree,
    dump: Dump,
    expanded_size: usize,
    /// How many members the groups have so far.
    members: usize,
    words: FxHashMap<Vec<u8>, Word>,
    groups: FxHashMap<&'a [u8], u32>,
    /// The groups by the ids that they have on this rank alone.
    local_ids: FxHashMap<u64, u32>,
    calls: FxHashMap<Call, u32>,
    frames: FxHashMap<Frame, u32>,
    /// The frames by their dictionaries, which a pickle shares. A library's frame is `None`.
    frame_dicts: FxHashMap<u32, Option<u32>>,
}

impl<'a> Reader<'a> {
    fn add_config(&mut self, name: Value, config: Value) -> Result<(), Problem> {
        let tree = self.tree;
        self.items(config)?;
        let group = self.group(name, tree.field(config, "desc"))?;
        let listed = self.text(tree.field(config, "ranks"))?;
        let members = ranks_in(&lossy(listed)).unwrap_or_default();
        self.members += members.iter().map(Range::len).sum::<usize>();
        if self.members > MAX_MEMBERS {
            return Err(Problem::over_limit(
                "its groups have over 2 million members",
            ));
        }
        self.dump.groups[group as usize].members = members;
        Ok(())
    }

    fn add_status(&mut self, local_id: Value, status: Value) -> Result<(), Problem> {
        let tree = self.tree;
        self.items(status)?;
        let local_id = tree.number(local_id);
        if let Some(position) = local_id.and_then(|id| self.local_ids.get(&id)) {
            let group = &mut self.dump.groups[*position as usize];
            group.last_enqueued = tree.number(tree.field(status, "last_enqueued_collective"));
            group.last_completed = tree.number(tree.field(status, "last_completed_collective"));
        }
        Ok(())
    }

    fn add_entry(&mut self, dict: Value) -> Result<(), Problem> {
        let tree = self.tree;
        self.items(dict)?;
        let field = |key| tree.field(dict, key);
        let is_point_to_point = field("is_p2p") == Value::Bool(true);
        let counter = if is_point_to_point {
            "p2p_seq_id"
        } else {
            "collective_seq_id"
        };
        let sequence = tree.number(field(counter)).ok_or_else(|| lacks(counter))?;
        let [group_name, description] = *tree.items(field("process_group")) else {
            return Err(lacks("process_group"));
        };
        let name = self.text(field("profiling_name"))?;
        let call = Call {
            group: self.group(group_name, description)?,
            name: self.word(name),
            is_point_to_point,
            input: self.tensors(field("input_sizes"), field("input_dtypes"))?,
            output: self.tensors(field("output_sizes"), field("output_dtypes"))?,
            frames: self.own_frames(field("frames"))?,
        };
        if let Some(local_id) = tree.number(field("pg_id")) {
            self.local_ids.insert(local_id, call.group);
        }
        let call = *self.calls.entry(call).or_insert_with_key(|call| {
            self.dump.calls.push(call.clone());
            self.dump.calls.len() as u32 - 1
        });
        self.dump.entries.push(Entry {
            call,
            record: tree.number(field("record_id")).unwrap_or_default(),
            sequence,
            created: tree.number(field("time_created_ns")).unwrap_or_default(),
            state: match tree.text(field("state")) {
                b"completed" => State::Completed,
                b"started" => State::Started,
                _ => State::Scheduled,
            },
            is_retired: field("retired") == Value::Bool(true),
        });
        Ok(())
    }

    fn group(&mut self, name: Value, description: Value) -> Result<u32, Problem> {
        let name = self.text(name)?;
        let description = self.text(description)?;
        Ok(*self.groups.entry(name).or_insert_with(|| {
            self.dump.groups.push(Group {
                name: for_report(name, MAX_WORD),
                description: for_report(description, MAX_WORD),
                ..Group::default()
            });
            self.dump.groups.len() as u32 - 1
        }))
    }

    fn tensors(&mut self, sizes: Value, types: Value) -> Result<Tensors, Problem> {
        let tree = self.tree;
        let mut shapes = String::with_capacity(MAX_WORD);
        let mut elements: u64 = 0;
        for shape in self.items(sizes)? {
            let lengths = self.items(*shape)?.iter();
            let lengths = lengths.filter_map(|length| tree.number(*length));
            if shapes.len() <= MAX_WORD {
                write_shape(lengths.clone().take(MAX_WORD), &mut shapes);
            }
            elements = elements.saturating_add(lengths.fold(1, u64::saturating_mul));
        }
        let first_type = self.tree.items(types).first();
        let element_type = self.text(first_type.copied().unwrap_or(Value::Nothing))?;
        Ok(Tensors {
            shapes: self.word(shapes.as_bytes()),
            element_type: self.word(element_type),
            elements,
        })
    }

    fn own_frames(&mut self, frames: Value) -> Result<Vec<u32>, Problem> {
        let mut own = Vec::new();
        for dict in self.items(frames)? {
            own.extend(self.own_frame(*dict)?);
            if own.len() == MAX_OWN_FRAMES {
                break;
            }
        }
        Ok(own)
    }

    fn own_frame(&mut self, dict: Value) -> Result<Option<u32>, Problem> {
        let Value::Dict(identity) = dict else {
            return Ok(None);
        };
        if let Some(known) = self.frame_dicts.get(&identity) {
            return Ok(*known);
        }
        let tree = self.tree;
        let line = tree.number(tree.field(dict, "line"));
        let frame = Frame::new(
            self.text(tree.field(dict, "name"))?,
            self.text(tree.field(dict, "filename"))?,
            line.and_then(|line| line.try_into().ok()),
        );
        let position = frame.is_own_code().then(|| {
            *self.frames.entry(frame).or_insert_with_key(|frame| {
                self.dump.frames.push(frame.clone());
                self.dump.frames.len() as u32 - 1
            })
        });
        self.frame_dicts.insert(identity, position);
        Ok(position)
    }

    fn word(&mut self, text: &[u8]) -> Word {
        if let Some(word) = self.words.get(text) {
            return *word;
        }
        let word = Word(self.dump.words.len() as u32);
        self.dump.words.push(for_report(text, MAX_WORD));
        self.words.insert(text.into(), word);
        word
    }

    /// A container's items, which count against the limit.
    fn items(&mut self, value: Value) -> Result<&'a [Value], Problem> {
        let items = self.tree.items(value);
        self.count(items.len()).map(|()| items)
    }

    /// A text, whose bytes count against the limit.
    fn text(&mut self, value: Value) -> Result<&'a [u8], Problem> {
        let text = self.tree.text(value);
        self.count(text.len()).map(|()| text)
    }

    fn count(&mut self, size: usize) -> Result<(), Problem> {
        self.expanded_size += size;
        if self.expanded_size > MAX_EXPANDED_SIZE {
            let message = "its shared values expand to over 100 million items and characters";
            return Err(Problem::over_limit(message));
        }
        Ok(())
    }
}

/// Writes `[2, 32] `. A job has millions of shapes, for which `write!` is too slow.
fn write_shape(lengths: impl Iterator<Item = u64>, out: &mut String) {
    out.push('[');
    for (position, length) in lengths.enumerate() {
        if position > 0 {
            out.push_str(", ");
        }
        out.push_str(itoa::Buffer::new().format(length));
    }
    out.push_str("] ");
}

/// Reads a list such as `[0, 1, 2, 8]`, and joins neighbours.
fn ranks_in(list: &str) -> Option<Vec<Range<u32>>> {
    let mut ranges: Vec<Range<u32>> = Vec::new();
    for digits in list
        .trim_matches(['[', ']'])
        .split(',')
        .take(MAX_MEMBERS + 1)
    {
        let rank: u32 = digits
            .trim()
            .parse()
            .ok()
            .filter(|rank| *rank < MAX_RANKS)?;
        match ranges.last_mut() {
            Some(last) if last.end == rank => last.end += 1,
            _ => ranges.push(rank..rank + 1),
        }
    }
    Some(ranges)
}

fn lacks(key: &str) -> Problem {
    Problem::unsupported(format!(
        "an entry has no {key}, so the dump is damaged or from an old PyTorch"
    ))
}
