//! The GPU counters that `dcgmi dmon` writes, with the timestamps that Paddle's wrapper adds.

use serde::{Deserialize, Serialize};

use super::counter::Counter;
use crate::source::{Line, Problems, lossy, quoted};

const MOST_COUNTERS: usize = 10_000;

/// The columns after the entity and its number.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan(Vec<String>);

fn words(line: &[u8]) -> Vec<&[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect()
}

impl Plan {
    /// `None` for another kind of file.
    pub(crate) fn sniff(lines: &[&[u8]]) -> Option<Result<Self, String>> {
        let header = lines.iter().take(20).find_map(|line| {
            let words = words(line.trim_ascii_start().strip_prefix(b"#")?);
            words.first()?.eq_ignore_ascii_case(b"entity").then_some(words)
        })?;
        let names: Vec<String> = header[1..].iter().map(|name| lossy(name).to_uppercase()).collect();
        let missing = "it has DCGM counters but no TIMESTAMP column, so they have no place on the timeline";
        Some(if names.iter().any(|name| name == "TIMESTAMP") { Ok(Self(names)) } else { Err(missing.into()) })
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Gauges(pub Vec<Counter>);

impl Gauges {
    fn counter(&mut self, owner: &str, name: &str) -> Option<&mut Counter> {
        let position =
            self.0.iter().position(|counter| counter.name == name && counter.owner == owner).unwrap_or(self.0.len());
        if position == self.0.len() && position < MOST_COUNTERS {
            self.0.push(Counter::new(name.into(), owner.into()));
        }
        self.0.get_mut(position)
    }

    pub(crate) fn append(&mut self, later: Self) {
        for later in later.0 {
            self.counter(&later.owner, &later.name)
                .into_iter()
                .for_each(|counter| counter.points.extend(&later.points));
        }
    }

    pub(crate) fn close(&mut self) -> Result<(), String> {
        self.0.iter_mut().for_each(Counter::settle);
        if self.0.is_empty() { Err("it has no row of DCGM counters".into()) } else { Ok(()) }
    }
}

pub(crate) struct Reader<'a> {
    names: &'a [String],
    gauges: Gauges,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(plan: &'a Plan) -> Self {
        Self { names: &plan.0, gauges: Gauges::default() }
    }

    pub(crate) fn line(&mut self, line: Line, problems: &mut Problems) {
        let words = words(line.text);
        if !words.first().is_some_and(|word| word.to_ascii_uppercase().starts_with(b"GPU")) {
            return;
        }
        let number = |text: &[u8]| fast_float2::parse::<f64, _>(text).ok().filter(|value| value.is_finite());
        let cells = || self.names.iter().zip(words.get(2..).unwrap_or_default());
        let seconds = cells().find(|(name, _)| *name == "TIMESTAMP").and_then(|(_, cell)| number(cell));
        let Some(seconds) =
            seconds.filter(|seconds| (1e9..4e9).contains(seconds) && words.len() == self.names.len() + 2)
        else {
            return problems.at_line(line.number, || {
                format!("skipped, as it lacks a column or its Unix time: {}", quoted(line.text))
            });
        };
        let owner = format!("{} {}", lossy(words[0]).to_uppercase(), lossy(words[1]));
        for (name, cell) in cells().filter(|(name, cell)| *name != "TIMESTAMP" && !cell.eq_ignore_ascii_case(b"N/A")) {
            match (number(cell), self.gauges.counter(&owner, name)) {
                (Some(value), Some(counter)) => counter.points.push(((seconds * 1e6).round() as i64 * 1000, value)),
                _ => problems.at_line(line.number, || format!("its {name} was skipped: {}", quoted(cell))),
            }
        }
    }

    pub(crate) fn finish(mut self) -> Gauges {
        self.gauges.0.retain(|counter| !counter.points.is_empty());
        self.gauges
    }
}
