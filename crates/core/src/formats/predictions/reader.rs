//! Reads rows of predictions into chunks.

use std::hash::{DefaultHasher, Hasher};

use joblens_report::settings::ColumnRole as Role;
use rustc_hash::FxHashMap;

use super::chunk::Chunk;
use super::columns::{Plan, label};
use super::dialect::Dialect;
use super::rows::{MAX_SEGMENTS, Rows};
use crate::source::decimal::number_at;
use crate::source::{Line, Problems, for_report, quoted_string};

/// Small enough that its sums are taken while it is still in the cache.
const CHUNK_ROWS: usize = 1 << 16;

pub(crate) struct Reader<'a> {
    plan: &'a Plan,
    /// For each column.
    roles: Vec<Option<Role>>,
    /// The separator of a table of nothing but a label and then a score.
    bare_separator: Option<u8>,
    chunk: Chunk,
    segments: FxHashMap<Vec<u8>, u16>,
    rows: Rows,
}

fn hash(cell: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(cell);
    hasher.finish()
}

impl<'a> Reader<'a> {
    pub(crate) fn new(plan: &'a Plan) -> Self {
        let roles: Vec<_> = (0..plan.names.len())
            .map(|column| {
                Role::ALL
                    .into_iter()
                    .find(|role| plan.column(*role) == Some(column))
            })
            .collect();
        let bare_separator = match (plan.dialect, &roles[..]) {
            (Dialect::Delimited(separator), [Some(Role::Label), Some(Role::Score)]) => {
                Some(separator)
            }
            _ => None,
        };
        Self {
            plan,
            roles,
            bare_separator,
            chunk: Chunk::default(),
            segments: FxHashMap::default(),
            rows: Rows::new(plan),
        }
    }

    #[inline(always)]
    pub(crate) fn line(&mut self, line: Line, problems: &mut Problems) {
        // Most rows of the largest files are just this.
        if let [label @ (b'0' | b'1'), separator, b'0'..=b'9', ..] = line.text
            && Some(*separator) == self.bare_separator
            && let (score, end) = number_at(line.text, 2)
            && end == line.text.len()
            && score.is_finite()
            && line.offset >= self.plan.first_row
        {
            self.chunk.labels.0.push(label - b'0');
            self.chunk.scores[0].0.push(score);
        } else {
            self.any_line(line, problems);
        }
        if self.chunk.labels.0.len() == CHUNK_ROWS {
            self.rows.push(std::mem::take(&mut self.chunk));
        }
    }

    #[inline(never)]
    fn any_line(&mut self, line: Line, problems: &mut Problems) {
        let plan = self.plan;
        if line.offset < plan.first_row || !plan.is_usable() {
            return;
        }
        let outcome = match plan.dialect {
            Dialect::Delimited(separator) if separator != b' ' && !line.text.contains(&b'"') => {
                self.row(
                    &mut line
                        .text
                        .split(|byte| *byte == separator)
                        .map(<[u8]>::trim_ascii),
                )
            }
            dialect => self.row(
                &mut dialect
                    .cells(line.text, &plan.names)
                    .iter()
                    .map(|cell| &cell[..]),
            ),
        };
        let Err(reason) = outcome else { return };
        let is_blank = line
            .text
            .iter()
            .all(|byte| b",;|\"".contains(byte) || byte.is_ascii_whitespace());
        if !is_blank && plan.header.as_deref() != Some(line.text) {
            self.rows.skipped += 1;
            problems.at_line(line.number, || {
                format!("skipped, as {reason}: {}", quoted_string(line.text))
            });
        }
    }

    fn row(&mut self, cells: &mut dyn Iterator<Item = &[u8]>) -> Result<(), &'static str> {
        let (mut by_role, mut width) = ([None::<&[u8]>; Role::ALL.len()], 0);
        for (column, cell) in cells.enumerate() {
            if let Some(Some(role)) = self.roles.get(column) {
                by_role[*role as usize] = Some(cell);
            }
            width += usize::from(column < self.roles.len() || !cell.is_empty());
        }
        if width != self.roles.len() {
            return Err("it has other fields than the rest");
        }
        let cell = |role: Role| by_role[role as usize];
        let value = |role, reason| {
            cell(role)
                .map(|cell| self.plan.number(role, cell, reason))
                .transpose()
        };
        let label = cell(Role::Label)
            .and_then(label)
            .ok_or("its label is not 0, 1 or -1")?;
        let scores = [
            value(Role::Score, "its score is not a number")?,
            value(Role::SecondScore, "its second score is not a number")?,
        ];
        let (weight, q) = (
            value(Role::Weight, "its weight is not a number")?,
            value(Role::Q, "its q is not a number")?,
        );
        if scores[0].is_none() || weight.is_some_and(|weight| !(0.0..1e100).contains(&weight)) {
            return Err(if scores[0].is_none() {
                "one column is both its label and its score"
            } else {
                "its weight is negative or absurd"
            });
        }
        let chunk = &mut self.chunk;
        chunk.labels.0.push(label);
        for (column, score) in chunk.scores.iter_mut().zip(scores) {
            // Adding 0 makes -0 equal to 0 in a total order.
            column.0.extend(score.map(|score| score + 0.0));
        }
        chunk.weights.0.extend(weight);
        chunk
            .users
            .0
            .extend(cell(Role::User).map(|user| if user.is_empty() { 0 } else { hash(user) }));
        chunk.ids.0.extend(cell(Role::Id).map(hash));
        self.rows.q[usize::from(label)] += weight.unwrap_or(1.0) * q.unwrap_or(0.0);
        if let Some(name) = cell(Role::Segment) {
            let position = self.segments.get(name).copied().unwrap_or_else(|| {
                let is_full = self.segments.len() >= MAX_SEGMENTS;
                let position = self.rows.segment(&if is_full {
                    "(others)".into()
                } else {
                    for_report(name, 60)
                });
                self.segments
                    .extend((!is_full).then(|| (name.into(), position)));
                position
            });
            chunk.segments.0.push(position);
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Box<Rows> {
        self.rows.push(self.chunk);
        Box::new(self.rows)
    }
}

#[cfg(test)]
mod tests {
    /// Digests store these hashes, and Rust does not promise to keep its hasher. The value is Python's, with seed 0.
    #[test]
    fn ids_are_hashed_by_siphash_1_3() {
        assert_eq!(super::hash(b"user-17"), 6_735_206_746_499_410_829);
    }
}
