//! The GPU counters that `dcgmi dmon` writes, with the timestamps that Paddle's wrapper adds.

mod format;

pub(crate) use self::format::DcgmFormat;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::formats::counter::Counter;
use crate::source::{Line, MAX_TITLES, Notation, Problems, lossy, quoted_string};

const MAX_COUNTERS: usize = 10_000;

/// The columns after the entity and its number.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    names: Vec<String>,
    notation: Notation,
}

fn words(line: &[u8]) -> Vec<&[u8]> {
    line.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
        .collect()
}

impl Plan {
    /// `None` for another kind of file.
    pub(crate) fn sniff(lines: &[&[u8]]) -> Option<Result<Self, String>> {
        let header = lines.iter().take(MAX_TITLES + 1).find_map(|line| {
            let words = words(line.trim_ascii_start().strip_prefix(b"#")?);
            words
                .first()?
                .eq_ignore_ascii_case(b"entity")
                .then_some(words)
        })?;
        let names: Vec<String> = header[1..]
            .iter()
            .map(|name| lossy(name).to_uppercase())
            .collect();
        let missing =
            "it has DCGM counters but no TIMESTAMP column, so they have no place on the timeline";
        let notation = Notation::of(&mut lines.iter().flat_map(|line| words(line)));
        Some(if names.iter().any(|name| name == "TIMESTAMP") {
            Ok(Self { names, notation })
        } else {
            Err(missing.into())
        })
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Gauges(pub Vec<Counter>);

impl Gauges {
    pub(crate) fn append(&mut self, later: Self) {
        let key = |counter: &Counter| (counter.owner.clone(), counter.name.clone());
        let known: FxHashMap<_, usize> = self.0.iter().map(key).zip(0..).collect();
        for later in later.0 {
            match known.get(&key(&later)) {
                Some(position) => self.0[*position].points.extend(later.points),
                None if self.0.len() <= MAX_COUNTERS => self.0.push(later),
                None => {}
            }
        }
    }

    pub(crate) fn close(&mut self) -> Result<(), String> {
        let count = self.0.len();
        self.0.retain(|counter| !counter.points.is_empty());
        self.0.iter_mut().for_each(Counter::settle);
        if count > MAX_COUNTERS {
            return Err("it has more than 10,000 counters".into());
        }
        if self.0.is_empty() {
            Err("it has no row of DCGM counters".into())
        } else {
            Ok(())
        }
    }
}

pub(crate) struct Reader<'a> {
    plan: &'a Plan,
    gauges: Gauges,
    /// Where the counters of each GPU begin: one for each column.
    firsts: FxHashMap<String, usize>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(plan: &'a Plan) -> Self {
        Self {
            plan,
            gauges: Gauges::default(),
            firsts: FxHashMap::default(),
        }
    }

    pub(crate) fn line(&mut self, line: Line, problems: &mut Problems) {
        let words = words(line.text);
        if !words
            .first()
            .is_some_and(|word| word.to_ascii_uppercase().starts_with(b"GPU"))
        {
            return;
        }
        let Plan { names, notation } = self.plan;
        let number = |text: &[u8]| notation.number(text);
        let cells = || names.iter().zip(words.get(2..).unwrap_or_default());
        let seconds = cells()
            .find(|(name, _)| *name == "TIMESTAMP")
            .and_then(|(_, cell)| number(cell));
        let Some(seconds) = seconds
            .filter(|seconds| (1e9..4e9).contains(seconds) && words.len() == names.len() + 2)
        else {
            return problems.at_line(line.number, || {
                format!(
                    "skipped, as it lacks a column or its Unix time: {}",
                    quoted_string(line.text)
                )
            });
        };
        let owner = format!("{} {}", lossy(words[0]).to_uppercase(), lossy(words[1]));
        let (counters, columns) = (&mut self.gauges.0, || {
            cells().filter(|(name, _)| *name != "TIMESTAMP")
        });
        if counters.len() > MAX_COUNTERS {
            return;
        }
        let first = *self.firsts.entry(owner).or_insert_with_key(|owner| {
            let first = counters.len();
            counters.extend(columns().map(|(name, _)| Counter::new(name.clone(), owner.clone())));
            first
        });
        for ((name, cell), counter) in columns().zip(&mut counters[first..]) {
            match number(cell) {
                Some(value) => counter
                    .points
                    .push(((seconds * 1e6).round() as i64 * 1000, value)),
                None if cell.eq_ignore_ascii_case(b"N/A") => {}
                None => problems.at_line(line.number, || {
                    format!("its {name} was skipped: {}", quoted_string(cell))
                }),
            }
        }
    }

    pub(crate) fn finish(self) -> Gauges {
        self.gauges
    }
}
