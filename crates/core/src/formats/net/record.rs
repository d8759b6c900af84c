//! Reads one line, such as `{"name": "tx", "args": {"0": "1,250"}, "ts": 1700000000000}`.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Direction, RATES, Sample, UNIX_MILLISECONDS};
use crate::source::Notation;

#[derive(Deserialize)]
pub(super) struct Record<'a> {
    #[serde(borrow)]
    name: Option<Cow<'a, str>>,
    ts: Option<Value>,
    ph: Option<IgnoredAny>,
    args: Option<Arguments>,
}

#[derive(Deserialize)]
struct Arguments {
    #[serde(rename = "0")]
    rate: Option<Value>,
}

pub(super) fn is_net_record(line: &[u8]) -> bool {
    Record::parse(line).is_some_and(|record| record.ts.is_some() && record.direction().is_ok())
}

// Each error is a clause that says why the line is skipped.
impl<'a> Record<'a> {
    pub(super) fn parse(line: &'a [u8]) -> Option<Self> {
        // Serde would also take an array for a struct.
        if !line.trim_ascii_start().starts_with(b"{") {
            return None;
        }
        serde_json::from_slice(line).ok()
    }

    pub(super) fn has_phase(&self) -> bool {
        self.ph.is_some()
    }

    pub(super) fn sample(&self, line: u64) -> Result<(Direction, Sample), &'static str> {
        let direction = self.direction()?;
        let sample = Sample {
            time: self.microseconds()?,
            mbit_per_second: self.rate().ok_or("it has no rate in args.0")?,
            line,
        };
        Ok((direction, sample))
    }

    fn direction(&self) -> Result<Direction, &'static str> {
        let name = self.name.as_ref().ok_or("it has no name")?;
        Direction::BOTH
            .into_iter()
            .find(|direction| direction.name().eq_ignore_ascii_case(name))
            .ok_or("it is neither tx nor rx")
    }

    fn microseconds(&self) -> Result<i64, &'static str> {
        let ts = self.ts.as_ref().ok_or("it has no ts")?;
        let milliseconds = ts.as_f64().ok_or("its ts is not a number")?;
        if !UNIX_MILLISECONDS.contains(&milliseconds) {
            return Err("its ts is not in milliseconds since 1970");
        }
        Ok((milliseconds * 1e3).round() as i64)
    }

    fn rate(&self) -> Option<f64> {
        let rate = match self.args.as_ref()?.rate.as_ref()? {
            // The filter writes commas between the thousands.
            Value::String(text) => Notation::Point.number(text.as_bytes())?,
            other => other.as_f64()?,
        };
        RATES.contains(&rate).then_some(rate)
    }
}
